"""Who owes what, worked out whenever it is asked. Nothing of it is stored, so no order of loading can change it."""

from dataclasses import replace
from datetime import date
from functools import lru_cache

from factstore import Store
from factstore_formats import without_garbage_collection

from .invoices import relate_invoices
from .linking import link_payments
from .model import Invoice, Ledger, Party, Payment, Share, Suggestion
from .payments import read_order_payments
from .reading import read_ledger
from .settling import settle
from .suggestions import suggest

__all__ = [
    "Invoice",
    "Ledger",
    "Party",
    "Payment",
    "Share",
    "Suggestion",
    "ledger_of",
    "suggest",
]


def ledger_of(
    store: Store, as_of: int, until: date | None = None, *, with_order_payments: bool = True
) -> Ledger:
    """With `until`, later invoices and payments are left out. Callers may add warnings, and change nothing else.

    The latest is kept until the next write, since one question about money is usually followed by others.
    """
    ledger = _worked_out(store, store.head(), as_of, until, with_order_payments)
    return replace(ledger, parties=dict(ledger.parties), warnings=list(ledger.warnings))


@lru_cache(1)
@without_garbage_collection()
def _worked_out(store: Store, head: int, as_of: int, until: date | None, with_order_payments: bool) -> Ledger:
    ledger = read_ledger(store, as_of, until)
    if with_order_payments:
        ledger.payments += read_order_payments(store, as_of, until)
    relate_invoices(ledger)
    link_payments(ledger)
    settle(ledger)
    return ledger
