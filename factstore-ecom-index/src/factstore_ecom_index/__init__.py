"""The factstore-ecom-index pack. Its attributes are in manifest.json, and its export layouts in mappings/."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import factstore

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable


@factstore.hookimpl(optionalhook=True)
def catalogue_mappings() -> Iterable["Traversable"]:
    from importlib.resources import files

    return [file for file in (files(__name__) / "mappings").iterdir() if file.name.endswith(".toml")]


@factstore.hookimpl(optionalhook=True)
def ecom_ops_supplier_names() -> Iterable[str]:
    return ["quickbooks/vendor"]


@factstore.hookimpl(optionalhook=True)
def core_kindred_kinds() -> Iterable[Iterable[str]]:
    return [("vendors", "suppliers", "parties")]


@factstore.hookimpl(optionalhook=True)
def ecom_ops_receipt_lines(store: "factstore.Store", as_of: int) -> Iterable[dict[str, Any]]:
    from ._receipts import receipt_lines

    return receipt_lines(store, as_of)
