"""What an invoice says was paid may be a payment after its date.

Billing programs print a partly paid invoice again under its first date, with "Less amount paid".
"""

from decimal import Decimal
from itertools import accumulate

from .model import ZERO, Invoice, Ledger, Payment


def count_stated_payments_once(ledger: Ledger, stated: dict[Invoice, Decimal]) -> None:
    """`stated` is what each invoice said was paid, before any payment was shared out."""
    found = {one: paid for one in stated if one.said_paid and (paid := _paid_again(one, stated[one]))}
    # A deposit that has an invoice of its own was paid on that.
    billed = {(one.party.family, one.total) for one in ledger.counted} if found else ()
    once, twice = [], []
    for invoice, paid in found.items():
        if (invoice.party.family, paid) in billed:
            continue
        if (invoice.open, invoice.said_paid) == (ZERO, paid):  # as with half ahead and half after
            twice.append(f"{paid} on {invoice.name}")
        else:
            invoice.open, invoice.said_paid = invoice.open + invoice.said_paid, ZERO
            once.append(f"{paid} on {invoice.name}")
    ledger.warn(
        "Counted once, since later payments are just what the invoice says was paid",
        once,
        "If they came on top of that, confirm them with `factstore settle`.",
    )
    ledger.warn(
        "Taken as settled, by what the invoice says was paid and as much again later",
        twice,
        "Confirm the later payment with `factstore settle`, or if the two are one, rule it out with --no.",
    )


def _paid_again(invoice: Invoice, stated: Decimal) -> Decimal | None:
    """What no earlier payment explains, if the first later ones add up to that and no person confirmed them."""
    later = []
    for payment, amount, _ in invoice.shares:
        if not isinstance(payment, Payment):
            continue
        if payment.precedes(invoice):
            stated -= amount
        elif payment.link and payment.link.by != "person":
            later.append((payment.place, amount))
    return stated if stated in accumulate(amount for _, amount in sorted(later)) else None
