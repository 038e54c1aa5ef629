"""Payments on an order that settle no invoice, such as a deposit before there is one."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from ._ledger import Invoice, Ledger, Payment
from ._ledger.copies import is_advice_of
from ._ledger.references import References
from ._ledger.words import number_key, tokens_of

Wanted = dict[tuple[str, ...], str]  # orders' numbers, by their `number_key`


class Key(NamedTuple):
    numbers: tuple[str, ...]  # several if one payment names them all
    currency: str | None
    party: str | None


def order_of(invoice: Invoice) -> str:
    """A final invoice may leave that to its proforma, and a credit note to its invoice."""
    return next((one.order_number for one in _related(invoice) if one.order_number), "")


def wanted_order(invoice: Invoice, wanted: Wanted) -> str | None:
    """An order may also be known by its proforma's number."""
    numbers = [order_of(invoice), *(one.number for one in _related(invoice) if one.type == "proforma")]
    return next(filter(None, map(wanted.get, map(number_key, numbers))), None)


def _related(invoice: Invoice) -> list[Invoice]:
    credited = [share.of for share in invoice.shares if isinstance(share.of, Invoice) and invoice.total < 0]
    return [one for own in (invoice, *credited) for one in (own, *own.replaces)]


def deposits(ledger: Ledger, wanted: Wanted, invoiced: set[str]) -> Iterator[tuple[Key, Decimal, Payment]]:
    """Money that comes back counts below zero, on an order that is invoiced or paid."""
    for payment in ledger.payments:
        if payment.deposit and payment.link:
            first = payment.link.invoices[0]
            if not first.is_ours and (number := wanted_order(first, wanted)):
                yield Key((number,), first.currency, first.party.name), payment.deposit, payment
    names = {party.family: party.name for party in ledger.parties.values()}
    found = _naming_orders(ledger, wanted)
    known = invoiced | {
        n for numbers, own in found.items() for n in numbers if any(p.amount < 0 for p in own)
    }
    for numbers, payments in found.items():
        for payment in _without_advised(payments):
            if payment.amount < 0 or not known.isdisjoint(numbers):
                amount, currency = payment.original or (payment.amount, payment.currency)
                party = next((names.get(family) for family in payment.families), None)
                yield Key(numbers, currency, party), -amount, payment


def _naming_orders(ledger: Ledger, wanted: Wanted) -> dict[tuple[str, ...], list[Payment]]:
    references: References[str] = References()
    for number in wanted.values():
        references.add(number, 1, number)
    found = defaultdict(list)
    for payment in ledger.payments:
        if not (payment.is_applied or payment.deposit) and payment.source.is_bank:
            hits = [h for h in references.find(payment.text, tokens_of(payment.text), [1]) if h.strength == 2]
            # A bare number may be anything.
            if named := {n for hit in hits for n in hit.items if hit.end - hit.start == len(number_key(n))}:
                found[tuple(sorted(named))].append(payment)
    return found


def _without_advised(payments: list[Payment]) -> list[Payment]:
    """A bank line that an advice reports may have a fee in it, or be in the account's currency."""
    lines = [one for one in payments if not one.source.is_document and not one.copies]
    advised = set()
    for advice in (one for one in payments if one.source.is_document and not one.copies):
        advised.add(next((one for one in lines if one not in advised and is_advice_of(advice, one)), None))
    return [one for one in payments if one not in advised]
