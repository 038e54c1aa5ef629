"""What other packs ask: what is invoiced and paid on our orders, and the duty that forwarders bill again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from factstore import Store

from ._ledger import Invoice, Ledger, Payment, ledger_of
from ._ledger.invoices import relate_invoices
from ._ledger.reading import read_ledger
from ._ledger.references import References
from ._ledger.words import number_key, tokens_of
from ._pack import is_installed

Key = tuple[str, str | None, str | None]  # an order, a currency and a party

_PASSED_ON = """
    select e, passes_on, net, reference, part_of from kinds.invoice_lines
    where passes_on is not null and part_of is not null
"""


def orders(store: Store, order_numbers: Sequence[str], as_of: int) -> list[dict[str, Any]]:
    if not is_installed(store):
        return []
    ledger, wanted = ledger_of(store, as_of), {number_key(number): number for number in order_numbers}
    rows: dict[Key, dict[str, Any]] = defaultdict(
        lambda: {"invoiced": Decimal(0), "invoices": [], "entities": [], "text": ""}
    )
    paid: dict[Key, dict[Payment | Invoice, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    billed: dict[Key, list[Invoice]] = defaultdict(list)
    for invoice in ledger.counted:
        if not invoice.is_ours and (number := wanted.get(number_key(_order_of(invoice)))):
            billed[number, invoice.currency, invoice.party.name].append(invoice)
    for key, invoices in billed.items():
        payments = [share for one in invoices for share in one.shares if isinstance(share.of, Payment)]
        stated = sum(_deposit_invoiced(one, invoices) for one in invoices)
        rows[key]["invoiced"] += sum(one.total - one.written_off for one in invoices) - stated
        for share in payments:
            paid[key][share.of] += share.amount
        for one in invoices:
            paid[key][one] += one.said_paid - _deposit_invoiced(one, invoices)
        rows[key]["invoices"] += [one.number for one in invoices]
        rows[key]["entities"] += dict.fromkeys(
            [*(one.e for one in invoices), *(share.of.e for share in payments)]
        )
    for key, amount, payment in _deposits(ledger, wanted):
        paid[key][payment] += amount
        rows[key]["entities"].append(payment.e)
        rows[key]["text"] += f"{payment.counterparty or ''} {payment.text} " * (key[2] is None)
    for key, row in rows.items():
        row["paid"] = sum(paid[key].values(), Decimal(0))
        row["payments"] = [
            {"amount": amount} | ({"on": one.day} if isinstance(one, Payment) else {"by": one.issued_on})
            for one, amount in paid[key].items()
            if amount
        ]
    return [
        dict(zip(("order_number", "currency", "party"), key, strict=True)) | row for key, row in rows.items()
    ]


def _order_of(invoice: Invoice) -> str:
    """A final invoice may leave that to its proforma, and a credit note to its invoice."""
    credited = (share.of for share in invoice.shares if isinstance(share.of, Invoice) and invoice.total < 0)
    return next((one.order_number for one in (invoice, *invoice.replaces, *credited) if one.order_number), "")


def _deposit_invoiced(invoice: Invoice, others: list[Invoice]) -> Decimal:
    """What it says was paid, if that is an invoice of its own, as a deposit's may be."""
    has_one = any(other is not invoice and other.total == invoice.said_paid for other in others)
    return invoice.said_paid if has_one else Decimal(0)


def _deposits(ledger: Ledger, wanted: dict[tuple[str, ...], str]) -> Iterator[tuple[Key, Decimal, Payment]]:
    references: References[str] = References()
    for number in wanted.values():
        references.add(number, 1, number)
    names = {party.family: party.name for party in ledger.parties.values()}
    for payment in ledger.payments:
        if payment.deposit and payment.link:
            first = payment.link.invoices[0]
            if ours := wanted.get(number_key(_order_of(first))):
                yield (ours, first.currency, first.party.name), payment.deposit, payment
        elif not payment.is_applied and payment.amount < 0 and payment.source.is_bank:
            tokens = tokens_of(payment.text)
            hits = [hit for hit in references.find(payment.text, tokens, [1]) if hit.strength == 2]
            # A bare number may be anything, and a payment for several orders doesn't say how much is for each.
            named = {n for hit in hits for n in hit.items if hit.end - hit.start == len(number_key(n))}
            if len(named) == 1:
                amount, currency = payment.original or (payment.amount, payment.currency)
                party = next((names.get(family) for family in payment.families), None)
                yield (named.pop(), currency, party), -amount, payment


def passed_on(store: Store, as_of: int) -> list[dict[str, Any]]:
    if not (is_installed(store) and (lines := store.rows(_PASSED_ON, as_of=as_of))):
        return []
    relate_invoices(ledger := read_ledger(store, as_of, None))
    invoices = {invoice.e: invoice for invoice in ledger.counted if not invoice.is_ours}
    return [
        {
            "e": e,
            "passes_on": what,
            "amount": -abs(amount) if amount is not None and invoice.total < 0 else amount,
            "currency": invoice.currency,
            "reference": reference,
            "invoice": invoice.number,
            "issuer": invoice.issuer.name,
            "order_number": _order_of(invoice) or None,
        }
        for e, what, amount, reference, wholes in lines
        if (invoice := invoices.get(wholes[0]))
    ]
