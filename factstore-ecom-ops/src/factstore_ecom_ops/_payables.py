"""Asks the payables pack, and answers it, through its hooks. Without it there are no answers."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from factstore import Store, plugin_manager
from factstore_formats import name_likeness, name_words

from ._model import Order
from ._names import ORDER_NAMES, bare
from ._snapshot import Snapshot
from ._supply import Supply


def ask_payables(snapshot: Snapshot, hook: str, **arguments: object) -> list[Mapping[str, Any]]:
    call = getattr(plugin_manager().hook, hook, None)
    answers = call(store=snapshot.store, as_of=snapshot.as_of, **arguments) if call else []
    return [row for rows in answers for row in rows]


def order_payments(store: Store, as_of: int) -> list[dict[str, Any]]:
    if not (snapshot := Snapshot(store, as_of)).rows("po_payment/amount"):
        return []
    supply = Supply(snapshot)
    numbers: dict[int, list[str]] = defaultdict(list)
    for order in supply.orders.values():
        numbers[supply.successor(order.e)] += supply.order_names.all_of(order.e)
    return [
        {
            "e": payment.e,
            "key": payment.name,
            "attribute": "po_payment/amount",
            "amount": payment.money.amount,
            "currency": payment.money.currency,
            "on": payment.day,
            "order_numbers": numbers[supply.successor(order.e)],
            "party_names": supply.supplier_names.all_of(order.supplier.e) if order.supplier else [],
        }
        for order in supply.orders.values()
        for payment in order.payments
        if payment.money
    ]


def booked_by_order(supply: Supply) -> dict[int, list[Mapping[str, Any]]]:
    """What each order's supplier has invoiced and been paid. What is left out becomes a warning on the order."""
    numbers, booked = _orders_by_number(supply), defaultdict(list)
    for entry in ask_payables(supply.snapshot, "payables_orders", order_numbers=sorted(numbers)):
        named = {numbers.get(number, 0) for number in entry.get("shared_by", [entry["order_number"]])}
        payments = entry.get("shared", ())
        paid = sum(one["amount"] for one in payments)
        entry = {**entry, "payments": payments, "paid": paid} if payments else entry
        for order in filter(None, map(supply.orders.get, sorted(named))):
            if doubt := _not_the_suppliers(supply, order, entry):
                order.item_warnings.append(doubt)
            elif len(named) > 1:
                order.item_warnings.append(
                    f"{paid} was paid for {' and '.join(entry['shared_by'])} together, and is not counted. "
                    "Record each order's part as a po_payment, if it is none yet."
                )
            else:
                order.item_warnings += entry.get("warnings", ())
                booked[order.e].append(entry)
    return booked


def _orders_by_number(supply: Supply) -> dict[str, int]:
    """A supplier may want its proforma's number on a transfer. That counts if no other order has it."""
    ours, theirs = (
        {
            (held.v, supply.successor(e))
            for e, values in supply.snapshot.all_held(ident).items()
            for held in values
        }
        for ident in ORDER_NAMES
    )
    uses = Counter(bare(number) for number, _ in ours | theirs)
    return {number: e for number, e in theirs if uses[bare(number)] == 1} | dict(sorted(ours))


def _not_the_suppliers(supply: Supply, order: Order, entry: Mapping[str, Any]) -> str | None:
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
