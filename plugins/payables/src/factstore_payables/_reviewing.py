"""For the review queue: payments that may settle an invoice."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from factstore import Store

from ._deciding import decision
from ._ledger import Suggestion, ledger_of, suggest
from ._pack import is_installed

_SOURCES = """
    select source from factstore.claims(%s, array[%s::bigint]) where source is not null order by rank desc limit 1
"""


def payment_items(store: Store) -> Iterator[dict[str, Any]]:
    for place, suggestion in enumerate(
        suggest(ledger_of(store, store.head())) if is_installed(store) else ()
    ):
        payment, invoice, reason = suggestion
        amount = f"{payment.amount} {payment.currency or ''}".strip()
        yield {
            "kind": "payment",
            "identity": (payment.e, invoice.e),
            "weight": 0.7 - place / 1e7,  # they come with the likeliest first
            "e": payment.e,
            "name": f"Payment of {amount} on {payment.day}",
            "a": "match/settles",
            "v": invoice.e,
            "reason": f"It may pay this invoice, on which {invoice.open} is open, but {reason}.",
            "verdicts": ("accept", "reject"),
            "sources": partial(_sources, store, suggestion),
            "decide": partial(_decide, store, payment.e, invoice.e),
        }


def _sources(store: Store, suggestion: Suggestion) -> Iterator[dict[str, Any]]:
    payment, invoice, _ = suggestion
    for (source,) in store.rows(_SOURCES, [payment.source.amount_attribute, payment.e]):
        yield {"document": source, "passage": payment.wording}
    for (source,) in store.rows(_SOURCES, ["trade_invoice/total", invoice.e]):
        yield {
            "document": source,
            "passage": f"{invoice.name}, {invoice.total} {invoice.currency or ''}".strip(),
        }


def _decide(
    store: Store, payment: int, invoice: int, verdict: str, value: object, stamp: list[dict[str, Any]]
) -> int | None:
    return store.transact(decision(payment, invoice, settles=verdict == "accept") + stamp).tx
