"""Asks the payables pack, through its hooks. Without it there are no answers."""

from collections.abc import Mapping
from typing import Any

from factstore import plugin_manager
from factstore_formats import name_likeness, name_words

from ._model import Order
from ._snapshot import Snapshot
from ._supply import Supply


def ask_payables(snapshot: Snapshot, hook: str, **arguments: object) -> list[Mapping[str, Any]]:
    call = getattr(plugin_manager().hook, hook, None)
    answers = call(store=snapshot.store, as_of=snapshot.as_of, **arguments) if call else []
    return [row for rows in answers for row in rows]


def not_the_suppliers(supply: Supply, order: Order, entry: Mapping[str, Any]) -> str | None:
    """A warning, if what names the order is someone else's, such as a forwarder's invoice."""
    party, text = entry.get("party"), entry.get("text", "").strip()
    if order.supplier is None or not (party or text):
        return None
    names = supply.supplier_names.all_of(order.supplier.e)
    if any(name_likeness(name, party) if party else _is_in(name, text) for name in names):
        return None
    if party:
        return (
            f"{party} is not the supplier of {order.name}, so its invoices don't count. If it is, merge them."
        )
    return f"A payment of {entry['paid']} names {order.name} but not its supplier, and is not counted: {text[:100]}"


def _is_in(name: str, text: str) -> bool:
    """A bank may cut a name short."""
    return "".join(name_words(name))[:12] in "".join(name_words(text))
