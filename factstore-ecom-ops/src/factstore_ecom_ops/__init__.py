"""The factstore-ecom-ops pack. Its attributes and its simpler checks are in manifest.json."""

from collections.abc import Iterable, Mapping
from typing import Any

import factstore


class EcomOpsHooks:
    @factstore.hookspec
    def ecom_ops_supplier_names(self) -> Iterable[str] | None:
        """Return further string attributes by which the tools may find and name a supplier."""

    @factstore.hookspec
    def ecom_ops_receipt_lines(
        self, store: "factstore.Store", as_of: int
    ) -> Iterable[Mapping[str, Any]] | None:
        """Return the lines of warehouse receipts as of that transaction, with IDs as they were written.

        Each has `e`, `sku`, `quantity` and `day`; and its `receipt`, with that one's `name` and the lists of
        `orders`, `shipments` and `containers` (numbers) that it names. `sku` and `day` may be None.
        """


@factstore.hookimpl
def register_hookspecs() -> Iterable[object]:
    return [EcomOpsHooks]


@factstore.hookimpl
def register_validators() -> Iterable["factstore.Validator"]:
    from ._standards import check_barcode, check_container, check_port

    ports = ["supplier/port", "shipment/origin", "shipment/destination"]
    return [
        factstore.Validator("container", ["shipment/container_no"], check_value=check_container),
        factstore.Validator("barcode", ["sku/upc"], check_value=check_barcode),
        factstore.Validator("port", ports, check_value=check_port),
    ]


@factstore.hookimpl
def register_tools() -> Iterable["factstore.Tool"]:
    from ._tools import TOOLS

    return TOOLS


@factstore.hookimpl(optionalhook=True)
def core_kindred_kinds() -> Iterable[Iterable[str]]:
    return [("suppliers", "parties")]


@factstore.hookimpl(optionalhook=True)
def payables_order_payments(store: "factstore.Store", as_of: int) -> Iterable[Mapping[str, Any]]:
    if "po_payment/amount" not in store.attributes():
        return []
    from ._payables import order_payments

    return order_payments(store, as_of)
