"""Payments that may settle an open invoice, for a person to decide. None of them changes a balance."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator
from datetime import date, timedelta

from .model import Invoice, Ledger, Payment, Suggestion

_MOST_FOR_AN_INVOICE = 3
_DAYS_BEFORE, _DAYS_AFTER = 45, 400


def suggest(ledger: Ledger) -> list[Suggestion]:
    """Those with a reference first, and the largest first among each."""
    doubts = [
        Suggestion(payment, invoice, reason)
        for payment in ledger.payments
        for invoice, reason in dict(payment.doubts).items()
        if invoice.open and invoice.e not in payment.not_for
        if not (payment.is_applied and payment.link and invoice in payment.link.invoices)
    ]
    seen = {one[:2] for one in doubts}
    equal = [one for one in _equal_amounts(ledger) if one[:2] not in seen]
    doubts.sort(key=lambda one: (-abs(one.payment.amount), one.invoice.place, one.payment.place))
    equal.sort(key=lambda one: (not one.payment.families, -abs(one.payment.amount), one.invoice.place))
    return doubts + equal


def _equal_amounts(ledger: Ledger) -> Iterator[Suggestion]:
    wanted = [(one.open if one.is_ours else -one.open, one) for one in ledger.counted if one.open]
    amounts = {amount for amount, _ in wanted}
    # A payment that plainly went to another party is no candidate.
    free: dict[Hashable, list[Payment]] = defaultdict(list)
    for payment in ledger.payments:
        if not payment.is_applied and payment.amount in amounts:
            for family in payment.families or [0]:
                free[payment.amount, family].append(payment)
    for payments in free.values():
        payments.sort(key=lambda payment: payment.place)
    for amount, invoice in wanted:
        if named := _near(invoice, free.get((amount, invoice.party.family), [])):
            yield from (
                Suggestion(one, invoice, "the party and the amount fit, but it has no reference")
                for one in named
            )
        else:
            others = _near(invoice, free.get((amount, 0), []))
            yield from (Suggestion(one, invoice, "only the amount is the same") for one in others)


def _near(invoice: Invoice, payments: list[Payment]) -> list[Payment]:
    if not payments:
        return []
    first, last = date.min, date.max
    if (day := invoice.issued_on) and date.min.year < day.year < date.max.year - 2:
        first, last = day - timedelta(_DAYS_BEFORE), day + timedelta(_DAYS_AFTER)
    start = bisect_left(payments, first, key=lambda payment: payment.place[0])
    fitting = [
        payment
        for payment in payments[start : start + 10 * _MOST_FOR_AN_INVOICE]
        if (payment.day or last) <= last and invoice.e not in payment.not_for
        if None in (payment.currency, invoice.currency) or payment.currency == invoice.currency
    ]
    if day:
        fitting.sort(key=lambda payment: (payment.place[0] < day, abs(payment.place[0] - day)))
    return fitting[:_MOST_FOR_AN_INVOICE]
