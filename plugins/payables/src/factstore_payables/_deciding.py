"""A person's decision on whether a payment settles an invoice."""

from typing import Any

from factstore import FactstoreError, Store

from ._ledger import ledger_of
from ._pack import require_pack


def decision(payment: int, invoice: int, *, settles: bool) -> list[dict[str, Any]]:
    yes, no = ("assert", "retract") if settles else ("retract", "assert")
    return [
        {"e": payment, "a": "match/settles", "v": invoice, "op": yes},
        {"e": payment, "a": "match/does_not_settle", "v": invoice, "op": no},
    ]


def decide(store: Store, payment: int, invoice: int, *, settles: bool) -> str:
    """Returns what is now open, in a sentence."""
    require_pack(store)
    ledger = ledger_of(store, store.head())
    if not any(one.e == payment for kept in ledger.payments for one in (kept, *kept.copies)):
        raise FactstoreError(f"{payment} is no payment or bank line. `factstore owed` shows their IDs.")
    if not any(one.e == invoice for one in ledger.counted):
        raise FactstoreError(f"{invoice} is no invoice that counts. `factstore owed --json` shows their IDs.")
    tx = store.transact(decision(payment, invoice, settles=settles)).tx
    after = next(one for one in ledger_of(store, store.head()).counted if one.e == invoice)
    done = f"Recorded in transaction {tx}" if tx else "That was recorded already"
    return f"{done}. Open on {after.name}: {after.open} {after.currency or ''}".strip()
