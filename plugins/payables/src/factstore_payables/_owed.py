"""`owed`: what is open, by party and currency, in both directions."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from iso4217 import Currency

from factstore import FactstoreError, Point, Store
from factstore_formats import without_garbage_collection

from ._ledger import Invoice, Ledger, suggest
from ._view import UNKNOWN, View, direction_of, totals_of

AGES = ("not_due", "1-30", "31-60", "61-90", "over_90", "no_due_date", "credit")
_MOST_SUGGESTIONS, _MOST_UNMATCHED = 10, 3


@without_garbage_collection()
def owed(
    store: Store,
    *,
    party: str | None = None,
    on: date | str | None = None,
    currency: str | None = None,
    as_of: Point | None = None,
    limit: int = 100,
) -> dict[str, Any]:
    """What we owe, as `totals`, and what is `owed_to_us`: an amount for each currency, and the `parties` behind them.

    `party` is a name or a part of one, and also lists the invoices that are settled. `on` leaves out later invoices
    and payments. `currency` adds the totals at recorded rates. Up to `limit` invoices are shown, with their sources.
    """
    view = View(store, party, on, as_of)
    ledger, groups = view.ledger, defaultdict(list)
    for invoice in view.invoices:
        if invoice.open or party is not None:
            groups[invoice.is_ours, invoice.currency or UNKNOWN, invoice.party].append(invoice)
    balances = sorted(
        groups.items(),
        key=lambda one: (*one[0][:2], -sum(invoice.open for invoice in one[1]), one[0][2].name),
    )
    rows, room = [], max(0, limit)
    for place, (_, invoices) in enumerate(balances):
        # Every party gets a share of the room, so that the first doesn't take it all.
        shown = min(len(invoices), room, max(3, room // (len(balances) - place)))
        rows.append(_balance(view, invoices, shown))
        room -= shown
    suggestions = [one for one in suggest(ledger) if view.includes(one.invoice.party)]
    answer: dict[str, Any] = {
        "as_of": ledger.as_of,
        "on": view.today,
        "totals": totals_of(invoice for invoice in view.invoices if not invoice.is_ours),
        "owed_to_us": totals_of(invoice for invoice in view.invoices if invoice.is_ours),
        "statements_to": _statement_ends(ledger),
    }
    if currency is not None:
        answer["converted"] = _converted(view, answer, currency.strip().upper())
    answer |= {
        "warnings": ledger.warnings,
        "suggestions": [view.citations.suggestion(one) for one in suggestions[:_MOST_SUGGESTIONS]],
        "more_suggestions": len(suggestions[_MOST_SUGGESTIONS:]),
        "parties": rows,
    }
    view.citations.fill_in()
    return answer


def _age(invoice: Invoice, today: date) -> str:
    if invoice.open < 0 or invoice.due_on is None:
        return "credit" if invoice.open < 0 else "no_due_date"
    return AGES[min(4, max(0, ((today - invoice.due_on).days + 29) // 30))]


def _balance(view: View, invoices: list[Invoice], shown: int) -> dict[str, Any]:
    first, ageing = invoices[0], defaultdict[str, Decimal](Decimal)
    for invoice in invoices:
        ageing[_age(invoice, view.today)] += invoice.open
    listed = sorted(invoices, key=lambda invoice: not invoice.open)[:shown]
    row = {
        "party": first.party.name,
        "e": first.party.e,
        "direction": direction_of(first),
        "currency": first.currency or UNKNOWN,
        "open": sum(invoice.open for invoice in invoices),
        "ageing": {age: ageing[age] for age in AGES if ageing[age]},
        "invoices": [view.citations.invoice(invoice, view.today) for invoice in listed],
        "more_invoices": len(invoices) - shown,
    }
    if recent := view.unmatched(invoices):
        row["unmatched_count"] = len(recent)
        row["unmatched_payments"] = [
            view.citations.payment(one) for one in recent[: _MOST_UNMATCHED * bool(shown)]
        ]
    return row


def _statement_ends(ledger: Ledger) -> dict[str, date]:
    """The last day of each source's lines. What was paid later is not known."""
    days = {(one.source, one.account, one.day) for one in ledger.payments}
    days |= {(one.source, one.account, one.day) for payment in ledger.payments for one in payment.copies}
    ends: dict[str, date] = {}
    for source, account, day in days:
        if day and not source.is_document:
            name = f"{source.name} {account or ''}".strip()
            ends[name] = max(day, ends.get(name, day))
    return dict(sorted(ends.items()))


def _converted(view: View, answer: dict[str, Any], currency: str) -> dict[str, Any]:
    """A sum is None unless every one of its currencies has a rate."""
    try:
        Currency(currency)
    except ValueError:
        raise FactstoreError(f"{currency[:20]!r} is not a currency's code, such as EUR.") from None
    sides: Sequence[tuple[str, dict[str, Decimal]]] = (
        ("total", answer["totals"]),
        ("owed_to_us", answer["owed_to_us"]),
    )
    used = sorted({own for _, totals in sides for own, amount in totals.items() if amount})
    rates = {own: rate for own in used if (rate := view.ledger.rates.on(own, currency, view.today))}
    converted: dict[str, Any] = {"currency": currency}
    for name, totals in sides:
        parts = [
            rates[own].convert(amount, currency) if own in rates else None
            for own, amount in totals.items()
            if amount
        ]
        converted[name] = None if None in parts else sum(filter(None, parts), Decimal(0))
    view.ledger.warn(
        f"No sum in {currency}, for want of a rate by {view.today}",
        [own for own in used if own not in rates],
        f"Record one with: factstore rate FROM {currency} RATE --on DAY",
    )
    return converted | {"rates": {rate.key: rate.recorded for rate in rates.values() if rate.key}}
