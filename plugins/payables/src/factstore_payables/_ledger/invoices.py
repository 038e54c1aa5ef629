"""How invoices bear on each other: copies, corrections, proformas and credit notes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import combinations

from factstore_formats import name_likeness

from .model import ZERO, Invoice, Ledger
from .words import number_key

_DAYS_TO_FINAL = 365


def relate_invoices(ledger: Ledger) -> None:
    _drop_copies(ledger)
    by_number = grouped(ledger.invoices, lambda one: (one.issuer.family, one.number_key))

    def preceding(invoice: Invoice, *types: str) -> list[Invoice]:
        """Those that it names, or else one that has its own number."""
        numbers = invoice.preceding or [invoice.number] * bool(invoice.number)
        found = (
            one
            for number in numbers
            for one in by_number.get((invoice.issuer.family, number_key(number)), ())
        )
        return [one for one in found if one is not invoice and one.type in types and one.total >= 0]

    _warn_of_namesakes(ledger, by_number.values())
    _apply_corrections(ledger, preceding)
    _replace_proformas(ledger, preceding)
    for credit in ledger.counted:
        if credit.total < 0:
            _apply_credit(credit, preceding(credit, "invoice", "correction") or preceding(credit, "proforma"))


def grouped(invoices: Iterable[Invoice], key: Callable[[Invoice], Hashable]) -> dict[Hashable, list[Invoice]]:
    groups = defaultdict(list)
    for invoice in invoices:
        groups[key(invoice)].append(invoice)
    return groups


def standing_for(invoices: Iterable[Invoice]) -> list[Invoice]:
    """Those that count in their place, oldest first."""
    found, seen, waiting = [], set(), list(invoices)
    if len(waiting) == 1 and not (waiting[0].successors or waiting[0].is_replaced):
        return waiting
    while waiting:
        if (invoice := waiting.pop()) not in seen:
            seen.add(invoice)
            waiting += invoice.successors
            found += [] if invoice.is_replaced or invoice.successors else [invoice]
    return sorted(found, key=lambda invoice: invoice.place) if found[1:] else found


def _replace(old: Invoice, successors: list[Invoice]) -> None:
    old.is_replaced, old.successors = True, successors
    for new in successors:
        new.replaces = [*new.replaces, old]


def _drop_copies(ledger: Ledger) -> None:
    """One invoice may have been recorded under two keys, or under two spellings of its issuer."""
    differing, respelled = [], []
    numbered = [invoice for invoice in ledger.counted if invoice.number]
    for same in grouped(numbered, lambda one: (one.issuer, one.type, one.number_key)).values():
        for copy in same[:-1]:
            _replace_copy(copy, same[-1])
            if (copy.total, copy.currency) != (same[-1].total, same[-1].currency):
                differing.append(f"{copy.name}, {copy.total} and {same[-1].total}")
    standing = [invoice for invoice in numbered if not invoice.is_replaced]
    for same in grouped(standing, lambda one: (one.total, one.currency, one.type, one.number_key)).values():
        for place, copy in enumerate(same[:-1]):
            if other := next((one for one in same[place + 1 :][:5] if _may_be_one(copy, one)), None):
                _replace_copy(copy, other)
                respelled.append(f"{copy.name} and of {other.issuer.name}")
    ledger.warn(
        "Recorded twice with different totals, and the later counts", differing, "Withdraw the wrong one."
    )
    ledger.warn(
        "Counted once, since number and total are the same", respelled, "If the parties are one, merge them."
    )


def _replace_copy(copy: Invoice, kept: Invoice) -> None:
    """What only one of the two records says still holds."""
    _replace(copy, [kept])
    _pass_on_what_is_paid(copy, kept)
    for name in ("due_on", "order_number", "contract_number", "payment_reference", "preceding"):
        setattr(kept, name, getattr(kept, name) or getattr(copy, name))


def _pass_on_what_is_paid(old: Invoice, new: Invoice) -> None:
    if old.currency == new.currency:
        new.said_paid, new.written_off = new.said_paid or old.said_paid, new.written_off or old.written_off
        new.open = new.total - new.said_paid - new.written_off


def _may_be_one(one: Invoice, other: Invoice) -> bool:
    if one.issued_on and other.issued_on and one.issued_on != other.issued_on:
        return False
    return one.issuer.family == other.issuer.family or bool(name_likeness(one.issuer.name, other.issuer.name))


def _warn_of_namesakes(ledger: Ledger, groups: Iterable[list[Invoice]]) -> None:
    twice = [
        f"{one.name} and of {other.issuer.name}"
        for same in groups
        if same[1:] and same[0].number
        for one, other in combinations([one for one in same if not one.is_replaced], 2)
        if one.type == other.type
    ]
    ledger.warn("Both count, though they have one number", twice, "If they are one, withdraw the wrong one.")


def _apply_corrections(ledger: Ledger, preceding: Callable[..., list[Invoice]]) -> None:
    loose = []
    for correction in (one for one in ledger.counted if one.type == "correction" and one.total >= 0):
        named = preceding(correction, "invoice", "correction")
        # An earlier correction of the same invoice gives way too.
        earlier = [
            one
            for one in standing_for(named)
            if one in named or one.type != "correction" or one.place < correction.place
            if one not in standing_for([correction])  # in a ring of corrections, one must stay
        ]
        for old in earlier:
            _replace(old, [correction])
        loose += [] if correction.preceding or named else [correction.name]
    ledger.warn(
        "Corrections that name no invoice, so that the original may count too",
        loose,
        "Record trade_invoice/preceding_number.",
    )


def _replace_proformas(ledger: Ledger, preceding: Callable[..., list[Invoice]]) -> None:
    if not (proformas := [one for one in ledger.counted if one.type == "proforma" and one.total >= 0]):
        return
    families = {one.issuer.family for one in proformas}
    billed = [one for one in ledger.counted if one.issuer.family in families and one.total >= 0]
    finals = defaultdict(list)
    for later in billed:
        for named in standing_for(preceding(later, "proforma")):
            if later.type != "proforma" or named.place < later.place or not preceding(named, "proforma"):
                finals[named].append(later)
    billed = [one for one in billed if one.type != "proforma"]
    by_order = grouped(billed, _order_of)
    for proforma in proformas:
        if proforma.order_number:
            finals[proforma] += [
                one for one in by_order.get(_order_of(proforma), ()) if one not in finals[proforma]
            ]
    taken = {final for own in finals.values() for final in own}
    by_total, guessed = grouped(billed, lambda one: (one.party.family, one.total, one.currency)), []
    for proforma in (one for one in proformas if not finals[one]):
        same = by_total.get((proforma.party.family, proforma.total, proforma.currency), ())
        if final := next((one for one in same if one not in taken and _may_follow(proforma, one)), None):
            taken.add(final)
            finals[proforma] = [final]
            guessed.append(f"{proforma.name} and {final.number}")
    for proforma in (one for one in proformas if finals[one]):
        _replace(proforma, finals[proforma])
        if not any(final.said_paid for final in finals[proforma]):
            _pass_on_what_is_paid(proforma, finals[proforma][0])
    _warn_of_proformas(ledger, proformas, guessed)


def _order_of(invoice: Invoice) -> Hashable:
    return invoice.issuer.family, invoice.party.family, number_key(invoice.order_number or "")


def _may_follow(proforma: Invoice, final: Invoice) -> bool:
    if (proforma.order_number and final.order_number) or proforma.is_ours != final.is_ours:
        return False
    if not (proforma.issued_on and final.issued_on):
        return True
    return 0 <= (final.issued_on - proforma.issued_on).days <= _DAYS_TO_FINAL


def _warn_of_proformas(ledger: Ledger, proformas: list[Invoice], guessed: list[str]) -> None:
    link = "Record trade_invoice/preceding_number on a final invoice, or trade_invoice/order_number on both."
    ledger.warn(
        "Counted once, as a proforma and its final invoice, since the totals are the same", guessed, link
    )
    short = [
        f"{one.name} is for {one.total}, and {total} is invoiced"
        for one in proformas
        if one.is_replaced and (total := sum(final.total for final in standing_for([one]))) < one.total
    ]
    ledger.warn("Only final invoices count, so more may follow", short)
    unlinked = (
        one for one in ledger.counted if one.type != "proforma" and one.total > 0 and not one.replaces
    )
    by_party = grouped(unlinked, lambda one: one.party.family)
    doubtful = [
        f"{one.name} and {later.number}"
        for one in proformas
        if not one.is_replaced
        for later in [other for other in by_party.get(one.party.family, ()) if _may_follow(one, other)][:1]
    ]
    ledger.warn("Both count, though the second may be the proforma's final invoice", doubtful, link)
    open_by_order = grouped((one for one in proformas if one.order_number and not one.is_replaced), _order_of)
    several = [" and ".join(one.name for one in same) for same in open_by_order.values() if same[1:]]
    ledger.warn(
        "Proformas for one order, which all count", several, "If one revises another, record that as above."
    )


def _apply_credit(credit: Invoice, named: list[Invoice]) -> None:
    """What the invoices can't take stays open on the credit note."""
    for old in named:
        # An invoice that was cancelled and then issued again as a correction must not be taken away twice.
        if old.total == -credit.total and any(new.type == "correction" for new in old.successors):
            _replace(credit, list(old.successors))
            return
    credited = []
    for invoice in standing_for(named):
        given = sum((share.amount for share in invoice.shares), ZERO)
        if invoice.currency == credit.currency and (amount := min(-credit.open, invoice.total - given)) > 0:
            invoice.reduce(credit, amount, "credit note")
            credit.reduce(invoice, -amount, "credited")
            credited.append(invoice)
    if not credit.open:
        credit.successors = credited
