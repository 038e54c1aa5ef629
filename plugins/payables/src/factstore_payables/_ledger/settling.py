"""Shares each payment out among the invoices that it names."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from itertools import pairwise

from .currencies import assume_currencies
from .model import ZERO, Invoice, Ledger, Payment, Share
from .on_orders import Repeats, is_only_on_an_order
from .stated import count_stated_payments_once
from .words import number_key

_DAYS_TO_BOOK = 10
_ORDER = ("person", "number", "contract", "order")
_HOW = {
    "person": "recorded as match/settles",
    "number": "reference and party",
    "contract": "contract, party and amount",
    "order": "order and party",
}


def settle(ledger: Ledger) -> None:
    """Payments that name an invoice come first, so that a deposit on an order goes where they leave room."""
    linked = [
        (payment, payment.link) for payment in ledger.payments if payment.link and payment.link.invoices
    ]
    assumed = assume_currencies(ledger.payments, ledger.warnings)
    stated = {invoice: invoice.said_paid for invoice in ledger.invoices if invoice.said_paid > 0}
    lacking, repeats = [], Repeats([payment for payment, _ in linked])
    linked.sort(key=lambda one: (is_only_on_an_order(one[0]), _ORDER.index(one[1].by), one[0].place))
    for payment, (invoices, by) in linked:
        currency = payment.currency or assumed.get((payment.source, payment.account))
        first = next((one for one in invoices if one.currency == currency), invoices[0])
        same = [one for one in invoices if (one.currency, one.is_ours) == (first.currency, first.is_ours)]
        amount, how = payment.toward(first), _HOW[by]
        if payment.original and payment.original[1] == first.currency:
            amount = payment.original[0].copy_sign(amount)
        elif currency and first.currency and currency != first.currency:
            if payment.currency is None and (by == "person" or abs(amount) == first.open):
                how += f", taken to be in {first.currency}"
            elif rate := ledger.rates.on(currency, first.currency, payment.day or date.max):
                amount, how = rate.convert(amount, first.currency), f"{how}, converted at {rate}"
            else:
                lacking.append(
                    f"{payment.amount} {currency} on {payment.day} for {first.name}, in {first.currency}"
                )
                continue
        if doubt := repeats.doubt(payment, same, amount) or _share_out(payment, same, amount, by, how):
            payment.doubts = [*payment.doubts, *((invoice, doubt) for invoice in same[-3:])]
    ledger.warn(
        "Payments that are not counted, for want of a rate", lacking, "Record one with `factstore rate`."
    )
    count_stated_payments_once(ledger, stated)
    _warn_of_excess(ledger, [payment for payment, _ in linked])
    _warn_of_advices(ledger, [payment for payment, _ in linked if payment.source.is_document])


def _warn_of_excess(ledger: Ledger, linked: list[Payment]) -> None:
    ledger.warn(
        "Not counted, since it seems to be for invoices that the store lacks",
        [
            f"{one.excess} of the payment of {one.day}, {one.text.strip()[:60]}"
            for one in linked
            if one.excess
        ],
        "Record them, or count it with `factstore settle`.",
    )
    ledger.warn(
        "Paid more than their total, which is deducted as a credit",
        [
            f"{one.name}, {_paid(one)} for {one.total}"
            for one in ledger.invoices
            if one.open < 0 <= one.total < _paid(one)
        ],
        "If a payment is for something else or is there twice, rule it out with `factstore settle --no`.",
    )


def _warn_of_advices(ledger: Ledger, advices: list[Payment]) -> None:
    twice = [
        f"{abs(advice.amount)} for {invoice.name}, on {advice.day} and on {line.day}"
        for advice in advices
        if advice.link and not advice.copies
        for invoice in advice.link.invoices[:1]
        for line, *_ in invoice.shares
        if isinstance(line, Payment) and line.amount == advice.amount
        if not any(one.source.is_document for one in (line, *line.copies))
    ]
    ledger.warn(
        "An advice and a bank line both count, since their days are far apart",
        twice,
        "If they are one payment, rule one out with `factstore settle --no`.",
    )


def _paid(invoice: Invoice) -> Decimal:
    return sum((share.amount for share in invoice.shares if isinstance(share.of, Payment)), ZERO)


def _share_out(payment: Payment, invoices: list[Invoice], amount: Decimal, by: str, how: str) -> str | None:
    """Returns why it was not, if it wasn't."""
    if amount < 0 and by == "person" and not any(map(_room_to_refund, invoices)):
        amount = -amount  # a card's statement may write purchases above zero
    if amount < 0:
        return _refund(payment, invoices, amount, by, how)
    if by == "contract":
        # The contract's earlier fees may have no invoices here, so only an exact amount for one that exists counts.
        due = [one for one in invoices if one.open == amount and not payment.precedes(one)]
        if not due:
            return "it names the contract, but no invoice for that amount was open" if amount else None
        invoices = due[:1]
    if not (debts := [invoice for invoice in invoices if invoice.total >= 0]):
        return "it names only a credit note"
    if by != "order":
        _set_off(invoices, amount)
    left = _fill(payment, debts, amount, how)
    if left and by == "order":
        payment.deposit = left
    elif left and by == "number" and _may_pay_others(payment, invoices):
        payment.excess = left
    elif left:
        credited = (one for one in debts if any(isinstance(share.of, Invoice) for share in one.shares))
        _give(payment, next(credited, debts[-1]), left, how)
    payment.is_applied = amount not in (payment.deposit, payment.excess)
    return None


def _may_pay_others(payment: Payment, invoices: list[Invoice]) -> bool:
    """Whether it has a further number of their series, or only a payment reference, which later ones may share."""
    words = number_key(payment.text)
    numbers = [
        one.number_key for invoice in invoices for one in (invoice, *invoice.replaces) if one.number_key
    ]
    if any(one.payment_reference for one in invoices) and not any(number[-1] in words for number in numbers):
        return True
    credits = (share.of for one in invoices for share in one.shares if isinstance(share.of, Invoice))
    known = {word for number in (*numbers, *(one.number_key for one in credits)) for word in number}
    return any(
        (before,) == number[-2:-1] or (len(word) == len(number[-1]) > 2 and word[:-2] == number[-1][:-2])
        for before, word in pairwise(("", *words))
        if word.isdecimal() and word not in known
        for number in numbers
    )


def _is_a_deposit(payment: Payment, invoice: Invoice, amount: Decimal) -> bool:
    """Whether it is likely to be what the invoice itself says was paid."""
    if not (payment.day and invoice.issued_on) or payment.precedes(invoice):
        return bool(payment.day and invoice.issued_on) or amount == invoice.said_paid != invoice.open
    return (
        payment.day - invoice.issued_on
    ).days <= _DAYS_TO_BOOK and amount == invoice.said_paid != invoice.open


def _fill(payment: Payment, invoices: list[Invoice], left: Decimal, how: str) -> Decimal:
    """Oldest first: deposits that they state, then what is open, then anything else that they say was paid."""

    def back(invoice: Invoice) -> Decimal:
        amount = min(left, max(ZERO, invoice.said_paid))
        invoice.said_paid, invoice.open = invoice.said_paid - amount, invoice.open + amount
        return _give(payment, invoice, amount, how)

    # A deposit that has an invoice of its own pays that, and not the one that deducts it.
    deducted = {invoice.said_paid for invoice in invoices} if invoices[1:] else ()
    for invoice in invoices:
        if invoice.total in deducted and invoice.open == left:
            left -= _give(payment, invoice, left, how)
    for invoice in invoices:
        if invoice.said_paid and _is_a_deposit(payment, invoice, left):
            left -= back(invoice)
    exact = [invoice for invoice in invoices if invoice.open == left] if invoices[1:] else ()
    for invoice in (*exact[:1], *invoices):
        left -= _give(payment, invoice, min(left, max(ZERO, invoice.open)), how)
    for invoice in invoices:
        if left and invoice.said_paid:
            left -= back(invoice)
    return left


def _give(payment: Payment, invoice: Invoice, amount: Decimal, how: str) -> Decimal:
    if amount and invoice.shares and invoice.shares[-1].of is payment:
        invoice.open -= amount
        invoice.shares[-1] = Share(payment, invoice.shares[-1].amount + amount, how)
    elif amount:
        invoice.reduce(payment, amount, how)
    return amount


def _set_off(invoices: Sequence[Invoice], amount: Decimal) -> None:
    """A payment may name a credit note, or an overpaid invoice, that it deducts from the others."""
    short = sum(invoice.open for invoice in invoices if invoice.open > 0) - amount
    for credit in (one for one in invoices if one.open < 0):
        for debt in invoices:
            if (part := min(-credit.open, debt.open, short)) > 0:
                debt.reduce(credit, part, "set off in a payment")
                credit.reduce(debt, -part, "set off in a payment")
                short -= part


def _room_to_refund(invoice: Invoice) -> Decimal:
    return max(ZERO, -invoice.open, _paid(invoice) + invoice.said_paid)


def _refund(payment: Payment, invoices: list[Invoice], amount: Decimal, by: str, how: str) -> str | None:
    """Money that goes the other way repays a credit, or returns an earlier payment."""
    room = {one: _room_to_refund(one) for one in invoices}
    if by != "person" and (by != "number" or sum(room.values()) < -amount):
        return "the money goes the other way. A card's statement may write purchases above zero"
    for invoice in sorted(invoices, key=lambda one: one.open):
        amount -= _give(payment, invoice, max(amount, -room[invoice]), f"{how}, paid back")
    _give(payment, invoices[-1], amount, f"{how}, paid back")
    payment.is_applied = True
    return None
