"""Which parties may be one, and which of them we are."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from .model import Ledger, Party
from .words import bare, spellings_of


def assign_families(parties: Sequence[Party]) -> None:
    holders = defaultdict(list)
    for party in parties:
        for name in (party.name, *party.other_names):
            for spelling in spellings_of(name):
                holders["name", "".join(spelling)].append(party)
        for id in map(bare, party.ids):
            if re.search("[1-9][0-9]{4}", id):  # and no placeholder
                holders["id", id].append(party)
    groups = defaultdict(list)
    for sharing in holders.values():
        for party in sharing:
            groups[party].append(sharing)
    for family, first in enumerate(parties, 1):
        waiting = [first]
        while waiting:
            if not (party := waiting.pop()).family:
                party.family = family
                waiting += [other for sharing in groups[party] for other in sharing if not other.family]


def choose_sides(ledger: Ledger, store_name: str) -> None:
    """Sets each invoice's other party, and the direction of the payments that documents report."""
    marked = {party.family for party in ledger.parties.values() if party.is_us}
    ledger.us = us = marked or _likely_us(ledger)
    advice = f"factstore our-company NAME --store {store_name}"
    if not marked and ledger.invoices:
        names = [party.name for party in ledger.parties.values() if party.family in us]
        guess = f"{names[0]} is taken for it" if names else "every invoice is taken for one that we must pay"
        ledger.warnings.append(f"No party is marked as our company, so {guess}. To settle it, run: {advice}")
    unnamed, strange, internal = Party(None, "an unknown party"), [], []
    for invoice in ledger.invoices:
        if invoice.issuer.family in us:
            invoice.is_ours, invoice.party = True, invoice.buyer or unnamed
            if invoice.party.family in us:
                invoice.is_replaced = True
                internal.append(invoice.name)
        elif marked and invoice.buyer and invoice.buyer.family not in us:
            strange.append(f"{invoice.name} to {invoice.buyer.name}")
    ledger.warn("Not counted, since we are on both sides", internal)
    ledger.warn(
        "Counted as ours to pay, though neither side is marked as us", strange, f"If one is, run: {advice}"
    )
    for payment, (payee, payer) in ledger.sides.items():
        if payer and payer.family not in us and (payee is None or payee.family in us):
            payment.amount, payment.families = -payment.amount, {payer.family}
        elif payee:
            payment.families = {payee.family}
        else:
            payment.counterparty = payment.key.partition("/")[0]


def _likely_us(ledger: Ledger) -> set[int]:
    """The owner of a statement's account, or else the party that is on most of the invoices that name both sides."""
    accounts = {bare(account) for account in {payment.account for payment in ledger.payments} if account}
    if owners := {
        one.family for one in ledger.parties.values() if accounts.intersection(map(bare, one.ibans))
    }:
        return owners
    pairs = {(invoice.issuer.family, invoice.buyer.family) for invoice in ledger.invoices if invoice.buyer}
    sells, buys = Counter(seller for seller, _ in pairs), Counter(buyer for _, buyer in pairs)
    (family, count), *others = (sells + buys).most_common(2) or [(0, 0)]
    # Two buyers of one seller may be our company and its owner.
    is_clear = (buys[family] or count > 2) and count > len(pairs) / 2 and others and others[0][1] < count
    return {family} if is_clear else set()
