"""Invoices that agents recorded under attributes of their own, before the store had this pack.

The pack's names start with `trade_` so that it installs beside these, whatever their types.
"""

import re

from factstore import Store

from ._pack import is_installed

_INVOICES = re.compile(r"(?:\w+_)?(?:invoice|bill|inv)s?").fullmatch
# Usual names for what `owed` needs, by the pack's attribute and type.
_USUAL = {
    ("trade_invoice/number", "string"): "number no invoice_no invoice_number",
    ("trade_invoice/total", "decimal"): "total gross total_gross gross_amount total_amount amount",
    ("trade_invoice/issuer", "ref"): "issuer supplier vendor seller from",
    (
        "trade_invoice/issuer_name",
        "string",
    ): "issuer supplier vendor seller issuer_name supplier_name vendor_name",
    ("trade_invoice/buyer", "ref"): "buyer customer client to",
    ("trade_invoice/issued_on", "date"): "issued_on date issue_date invoice_date issued",
    ("trade_invoice/due_on", "date"): "due_on due due_date",
    ("core/currency", "string"): "currency",
}


def own_attributes_advice(store: Store) -> list[str]:
    attributes = {ident: one for ident, one in store.attributes().items() if not one.replaced_by}
    namespaces = {ident.partition("/")[0] for ident in attributes} - {"trade_invoice"}
    advice = []
    for namespace in sorted(filter(_INVOICES, namespaces)):
        moves: dict[str, str] = {}
        for (new, type), names in _USUAL.items():
            idents = (f"{namespace}/{name}" for name in names.split())
            types = ["ref"] if type == "ref" else [type, "string"]  # a move converts text
            if old := next(
                (one for one in idents if one in attributes and attributes[one].type in types), None
            ):
                moves[old] = new
        total = next((old for old, new in moves.items() if new == "trade_invoice/total"), None)
        sql = f'select count(*) from "{total}" where core.survivor(e) not in (select e from kinds.invoices)'
        if total and (count := store.rows(sql)[0][0]):
            commands = "; ".join(
                f"factstore move-attribute {old} {new} --store {store.name}" for old, new in moves.items()
            )
            advice.append(
                f"Not counted: {count:,} entities have {total}, which is not the pack's. If they are invoices, move "
                f"them with their sources: {commands}. A mark such as a status of paid is not read: load the bank "
                "statements, or record trade_invoice/prepaid."
            )
    return advice


def advice_for_agents(store: Store) -> list[str]:
    """Lest they invent a vocabulary for invoices, in a new store or in one where that has begun."""
    if is_installed(store):
        return own_attributes_advice(store)
    attributes = store.attributes()
    declared = {one["ident"] for manifest in store.manifests().values() for one in manifest["attributes"]}
    own = {ident.partition("/")[0] for ident in attributes.keys() - declared} - {"fs"}
    is_new = not own and all(kind.name in ("documents", "exchange_rates") for kind in store.kinds().values())
    advice = (
        f"For invoices, payments or contracts, have the user run: factstore install {store.name} payables"
    )
    return [advice] if is_new or any(map(_INVOICES, own)) else []
