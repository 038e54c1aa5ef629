"""What `factstore sync` says of money at its end. It loads nothing here: the other plugins have."""

from collections.abc import Iterator

from factstore import Store

from ._ledger import Ledger, ledger_of, suggest
from ._pack import is_installed
from ._view import totals_of


def after_sync(store: Store, since: int) -> Iterator[tuple[str, str]]:
    if not is_installed(store):
        return
    before = ledger_of(store, since)  # first, since only the latest ledger is kept
    ledger = ledger_of(store, store.head())
    if ledger.as_of != since:
        for what, is_ours in ("We owe", False), ("We are owed", True):
            if (now := _in_words(ledger, is_ours)) != (earlier := _in_words(before, is_ours)):
                yield "changed", f"{what} {now}. Before, it was {earlier}."
    if count := len(suggest(ledger)):
        yield (
            "waiting",
            f"Payments that may settle an invoice, for a person to decide: {count:,}. See `factstore review`.",
        )
    yield from (("waiting", warning) for warning in ledger.warnings)


def _in_words(ledger: Ledger, is_ours: bool) -> str:
    totals = totals_of(invoice for invoice in ledger.counted if invoice.is_ours == is_ours)
    return (
        " and ".join(f"{amount:,} {currency}" for currency, amount in totals.items() if amount) or "nothing"
    )
