"""Which invoices each payment names. It takes a reference and a party: an amount only chooses among those."""

from collections import Counter
from collections.abc import Collection, Sequence

from .copies import drop_copies
from .fees import take_out_fees
from .invoices import standing_for
from .model import NO_BANK, Invoice, Ledger, Link, Payment
from .names import Names
from .references import LONG, Hit, References
from .words import bare, number_key, tokens_of

Named = tuple[Invoice, str]  # with what it is named by: number, order, contract, or a reference of its own

_DAYS_AHEAD = 90  # a payment this long before an invoice may be for an earlier one with that number
_DAYS_TO_INVOICE = 10  # after a payment in advance


def link_payments(ledger: Ledger) -> None:
    linker, by_entity = _Linker(ledger), {invoice.e: invoice for invoice in ledger.invoices}
    for payment in ledger.payments if ledger.invoices else ():
        linker.link(payment)
    for payment in (one for one in ledger.payments if one.e in ledger.settles) if ledger.settles else ():
        if chosen := [by_entity[e] for e in ledger.settles[payment.e] if e in by_entity]:
            named = payment.link.invoices if payment.link and payment.link.by == "number" else ()
            payment.link, payment.doubts = Link(standing_for([*chosen, *named]), "person"), ()
    take_out_fees(ledger)
    drop_copies(ledger)
    for payment in ledger.payments:
        if payment.not_for:
            payment.not_for = {*payment.not_for} | {
                one.e for one in standing_for(by_entity[e] for e in payment.not_for if e in by_entity)
            }
            if payment.link:
                allowed = [one for one in payment.link.invoices if one.e not in payment.not_for]
                payment.link = Link(allowed, payment.link.by) if allowed else None


class _Linker:
    def __init__(self, ledger: Ledger) -> None:
        self._names = Names(ledger.invoices, ledger.parties.values(), ledger.us)
        self._references: References[Named] = References()
        # A reference that several invoices ask for is a customer's number, and says as little as a contract's.
        asked = Counter(
            one.payment_reference for one in ledger.invoices if one.payment_reference and not one.is_replaced
        )
        for invoice in ledger.invoices:
            family, reference = invoice.party.family, invoice.payment_reference
            self._references.add(invoice.number, family, (invoice, "number"))
            if reference and number_key(reference) != invoice.number_key:
                self._references.add(
                    reference, family, (invoice, "contract" if asked[reference] > 1 else "own")
                )
            if invoice.order_number:
                self._references.add(invoice.order_number, family, (invoice, "order"))
            if invoice.contract_number:
                self._references.add(invoice.contract_number, family, (invoice, "contract"))

    def link(self, payment: Payment) -> None:
        text = f"{payment.counterparty} | {payment.text}" if payment.counterparty else payment.text
        tokens = tokens_of(text)
        likely: Collection[int] = ()
        if payment.counterparty and not payment.families:
            payment.families = self._names.find(tokens_of(payment.counterparty))[0]
        if not payment.families:
            payment.families, likely = self._names.find(tokens)
        hits = self._references.find(text, tokens, payment.families or likely)
        if not (hits or payment.families or likely):
            return
        doubts = [] if hits else self._for_others(payment, text, tokens)
        found: dict[str, list[Invoice]] = {}
        for hit in hits:
            by, invoices = _narrowed(payment, hit)
            if doubt := _doubt(payment, hit, by, invoices, is_likely=bool(likely)):
                doubts += [(invoice, doubt) for invoice in invoices[:3]]
            else:
                found.setdefault("number" if by == "own" else by, []).extend(invoices)
        for by in ("number", "order", "contract"):
            if found.get(by):
                payment.link = Link(standing_for(found[by]), by)
                break
        # A payment for an invoice that is in doubt must not go to the order's others.
        if doubts and payment.link and payment.link.by != "number":
            payment.link = None
        payment.doubts = doubts

    def _for_others(self, payment: Payment, text: str, tokens: list[str]) -> list[tuple[Invoice, str]]:
        """A parent company or a payment provider may stand where the party would."""
        return [
            (invoice, "it has the reference and the amount, but names another party")
            for hit in self._references.find(text, tokens, ())
            for invoice in standing_for(invoice for invoice, _ in hit.items)
            if _fits(payment, invoice)
        ]


def _fits(payment: Payment, invoice: Invoice) -> bool:
    wanted = abs(invoice.total), abs(invoice.open)
    if payment.original and payment.currency != invoice.currency:
        return abs(payment.original[0]) in wanted
    return abs(payment.amount) in wanted or abs(payment.amount + payment.fee) in wanted


def _narrowed(payment: Payment, hit: Hit[Named]) -> tuple[str, list[Invoice]]:
    """Two parties, or a party and we, may have used one number."""
    if len(hit.items) == 1:
        return hit.items[0][1], standing_for([hit.items[0][0]])
    by = min((by for _, by in hit.items), key=("number", "own", "order", "contract").index)
    invoices = standing_for(invoice for invoice, own in hit.items if own == by)
    tests = (
        lambda one: payment.toward(one) * (1 if one.total >= 0 else -1) > 0,
        lambda one: bare(one.party.name) in bare(f"{payment.counterparty or ''} {payment.text}"),
        lambda one: _fits(payment, one),
    )
    for test in tests:
        if _are_of_several(invoices):
            invoices = list(filter(test, invoices)) or invoices
    return by, invoices


def _are_of_several(invoices: Sequence[Invoice]) -> bool:
    return len({(invoice.party, invoice.is_ours) for invoice in invoices}) > 1


def _doubt(
    payment: Payment, hit: Hit[Named], by: str, invoices: list[Invoice], *, is_likely: bool
) -> str | None:
    if not invoices:
        return None
    first, fits = invoices[0], any(_fits(payment, invoice) for invoice in invoices)
    days_early = (first.issued_on - payment.day).days if payment.day and first.issued_on else 0
    if not (payment.families or is_likely):
        # A long reference that the invoice asks for, such as a QR bill's, stands for its issuer too.
        is_enough = by == "own" and fits and len(bare(first.payment_reference or "")) >= LONG
        if not is_enough:
            return "it has the reference, but doesn't name the party"
    if hit.strength == 0 or (hit.strength == 1 and not (fits or payment.source.is_document)):
        return "it has something like the reference"
    if by in ("number", "own") and _are_of_several(invoices):
        return "several parties have an invoice with that number"
    if is_likely and (by != "number" or hit.strength < 2):
        return "it has the reference, but only a part of the party's name"
    if days_early > _DAYS_AHEAD and by == "number" and first.number.isdecimal() and len(first.number) < 5:
        return "it has the number, but is much older than the invoice"
    if by == "own" and days_early > _DAYS_TO_INVOICE and not first.replaces:
        return "it is older than the invoice, whose payment reference may be a customer's number"
    # A list of sales with a credit note in it has debits too.
    is_the_sale = first.is_ours and (payment.day, payment.amount) == (first.issued_on, first.total)
    if is_the_sale and payment.source.is_presumed:
        return NO_BANK.format(payment.source.name)
    return payment.source.doubt
