"""One payment may be in a CSV export, a bank's own format and a remittance advice. It counts once."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from .currencies import assume_currencies
from .model import Ledger, Payment
from .words import bare

_DAYS_BETWEEN_BANK_DATES, _DAYS_TO_BOOK = 3, 10
_LARGEST_FEE = Decimal("0.03")  # as a share of the amount


def drop_copies(ledger: Ledger) -> None:
    if len({payment.source for payment in ledger.payments}) < 2:
        return
    if assumed := assume_currencies(ledger.payments, []):
        for payment in ledger.payments:
            payment.likely_currency = assumed.get((payment.source, payment.account))
    dropped: set[Payment] = set()
    for group in filter(None, map(_near_another_source, _groups(ledger.payments))):
        by_day = defaultdict(list)
        for payment in sorted(group, key=lambda one: one.place):
            by_day[payment.day and payment.day.toordinal()].append(payment)
        best_first = sorted(group, key=_rank)
        for gap in range(_DAYS_TO_BOOK + 1):  # the nearest pair up first
            for kept in best_first:
                days = {kept.day.toordinal() + step for step in (gap, -gap)} if kept.day else by_day.keys()
                for other in (one for day in days for one in by_day.get(day, ())):
                    if (
                        not {kept, other} & dropped
                        and _rank(kept) < _rank(other)
                        and _are_one(kept, other, gap)
                    ):
                        dropped.add(other)
                        kept.copies = [*kept.copies, other, *other.copies]
                        kept.not_for = {*kept.not_for, *other.not_for}
                        if not _amounts(kept).isdisjoint(_amounts(other)):
                            kept.currency = kept.currency or other.currency
                        if other.fee and not kept.fee and other.booked == kept.amount:
                            kept.amount, kept.fee = other.amount, other.fee
                        if other.source.is_document and other.currency and not kept.source.is_document:
                            kept.original = kept.original or (other.amount, other.currency)
    ledger.payments = [payment for payment in ledger.payments if payment not in dropped]


def _groups(payments: list[Payment]) -> Iterator[list[Payment]]:
    """By amount; and then, for a document whose amount is without the bank's fee, by what is paid."""
    by_amount, by_invoice = defaultdict(list), defaultdict(list)
    for payment in payments:
        for amount in _amounts(payment):
            by_amount[amount].append(payment)
        if payment.link and payment.link.invoices:
            by_invoice[payment.link.invoices[0]].append(payment)
    return (group for group in (*by_amount.values(), *by_invoice.values()) if len(group) > 1)


def _near_another_source(group: list[Payment]) -> list[Payment]:
    """Only these can pair up, and most of a long statement's lines are not among them."""
    if len({payment.source for payment in group}) < 2:
        return []
    if not all(payment.day for payment in group):
        return group
    periods = [(one.day or date.min).toordinal() // _DAYS_TO_BOOK for one in group]
    sources = defaultdict(set)
    for payment, period in zip(group, periods, strict=True):
        for near in (period - 1, period, period + 1):
            sources[near].add(payment.source)
    return [one for one, period in zip(group, periods, strict=True) if len(sources[period]) > 1]


def _amounts(payment: Payment) -> set[Decimal]:
    return {payment.amount, payment.booked or payment.amount}


def _rank(payment: Payment) -> tuple[object, ...]:
    """The one that says most comes first."""
    by = ("person", "number", "order", "contract", None).index(payment.link and payment.link.by)
    return by, not payment.source.is_document, not payment.families, payment.source.name, payment.place


def _are_one(kept: Payment, other: Payment, gap: int) -> bool:
    if any(
        one.source is other.source or one.source in (c.source for c in other.copies)
        for one in (kept, *kept.copies)
    ):
        return False
    has_document = kept.source.is_document or other.source.is_document
    same_invoice = kept.link and other.link and not set(kept.link.invoices).isdisjoint(other.link.invoices)
    same_party = not set(kept.families).isdisjoint(other.families)
    if kept.link and other.link and not same_invoice and kept.link.by == other.link.by:
        return False
    if (kept.families and other.families and not same_party) or _are_two_accounts(kept, other):
        return False
    is_converted = bool(kept.currency and other.currency and kept.currency != other.currency)
    if _amounts(kept).isdisjoint(_amounts(other)) or is_converted:
        return bool(has_document and same_invoice and is_advice_of(kept, other))
    if same_invoice or (same_party and has_document):
        return gap <= (_DAYS_TO_BOOK if has_document else _DAYS_BETWEEN_BANK_DATES)
    return gap == 0


def is_advice_of(one: Payment, other: Payment) -> bool:
    """Whether a document and a bank line that pay the same thing differ only by a fee or a conversion."""
    ratio = other.amount / one.amount if one.amount else Decimal(0)
    currencies = {payment.currency or payment.likely_currency for payment in (one, other)} - {None}
    is_alike = ratio > 0 and (len(currencies) > 1 or abs(ratio - 1) <= _LARGEST_FEE)
    return is_alike and are_near(one, other)


def are_near(one: Payment, other: Payment) -> bool:
    return not (one.day and other.day) or abs((one.day - other.day).days) <= _DAYS_TO_BOOK


def _are_two_accounts(one: Payment, other: Payment) -> bool:
    """A name that a user gave can't be compared with a number, and one format may give only a part of an IBAN."""
    if not (one.account and other.account):
        return False
    short, long = sorted((bare(one.account), bare(other.account)), key=len)
    numbers = [sum(map(str.isdecimal, account)) > 4 for account in (short, long)]
    if not any(numbers):
        return short != long
    return all(numbers) and short.rstrip("abcdefghijklmnopqrstuvwxyz")[-5:] not in long
