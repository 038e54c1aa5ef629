"""The lines of warehouse receipts, for the tools of ecom-ops."""

from collections import defaultdict
from typing import Any

from factstore import Store

_LINKS = {"orders": "receipt/po", "shipments": "receipt/shipment", "containers": "receipt/container_no"}
# It starts from the receipts and probes for the rest, since sales lines share these attributes by the million.
_LINES = """
    select part.e, receipt.e, receipt.v, quantity.v,
           (select min(v) from "line/sku" where e = part.e), (select min(v) from "line/moved_on" where e = part.e)
    from "tpl/receipt_no" receipt,
         lateral (select e from "core/part_of" where v = receipt.e offset 0) part,
         lateral (select v from "line/quantity" where e = part.e offset 0) quantity
"""
_KEYS = ("e", "receipt", "name", "quantity", "sku", "day")


def receipt_lines(store: Store, as_of: int) -> list[dict[str, Any]]:
    if (manifest := store.manifests().get("factstore-ecom-index")) is None:
        return []
    declared = {spec["ident"] for spec in manifest["attributes"]}
    lines = [dict(zip(_KEYS, row, strict=True)) for row in store.rows(_LINES, as_of=as_of)]
    for key, ident in _LINKS.items():
        named = defaultdict(list)
        for e, v in (
            store.rows(f'select e, v from "{ident}"', as_of=as_of) if lines and ident in declared else ()
        ):
            named[e].append(v)
        for line in lines:
            line[key] = named[line["receipt"]]
    return lines
