"""Invoices that were issued more than once under one number.

Each attribute is ranked by itself, and a tie is settled for each by itself too. So an invoice may have the total of one
issue and the deposit or the amount due of another, and the difference would pass for a payment.
"""

from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from factstore import Store

Amounts = tuple[Decimal | None, Decimal | None]  # prepaid and payable

_CLAIMS = """
    select e, name, coalesce(source, tx), v::numeric, rank
    from unnest(array['total', 'prepaid', 'payable']) name, factstore.claims('trade_invoice/' || name, %s::bigint[])
    where kind = 'stated' order by rank collate "C"
"""
_RESTATED = """
    select about.v from "statement/attribute" attribute join "statement/entity" about using (e)
    where attribute.v = 'trade_invoice/total' group by 1 having count(*) > 1
"""
_ISSUED_BY = """
    select distinct e from factstore.claims('trade_invoice/issued_on', %s::bigint[])
    where kind = 'stated' and source is not null and v::date <= %s::date
"""


class _Claim(NamedTuple):
    origin: int  # its source, or the transaction of a direct write
    amount: Decimal
    rank: str


def restated(store: Store, as_of: int) -> list[int]:
    """The invoices whose total is in several documents."""
    return [e for (e,) in store.rows(_RESTATED, as_of=as_of)]


def first_issued_by(store: Store, as_of: int, day: date, invoices: set[int]) -> list[int]:
    """Those of these invoices that had an issue by that day."""
    wanted = sorted(invoices.intersection(restated(store, as_of))) if invoices else []
    return [e for (e,) in store.rows(_ISSUED_BY, [wanted, day], as_of=as_of)] if wanted else []


def amounts_of_one_issue(store: Store, as_of: int, current: dict[int, Amounts]) -> dict[int, Amounts]:
    """For invoices whose amounts don't add up: those that belong with the total."""
    claims: dict[int, dict[str, list[_Claim]]] = defaultdict(lambda: defaultdict(list))
    for e, name, *claim in store.rows(_CLAIMS, [list(current)], as_of=as_of) if current else ():
        claims[e][name].append(_Claim(*claim))
    return {e: _amounts(own, *current[e]) for e, own in claims.items() if own["total"] and own["payable"]}


def _amounts(claims: dict[str, list[_Claim]], prepaid: Decimal | None, payable: Decimal | None) -> Amounts:
    total, due = abs(claims["total"][-1].amount), claims["payable"][-1]
    totals = {one.origin: abs(one.amount) for one in claims["total"]}
    issues = [one for one in claims["payable"] if totals.get(one.origin) == total]
    if not issues:
        return prepaid, payable if totals.get(due.origin, total) == total else None
    issue = max(issues, key=lambda one: (one.amount == payable, one.rank))

    def is_added_later(claim: _Claim) -> bool:
        is_of_an_issue = any(one.origin == claim.origin for one in issues)
        return claim.rank > issue.rank and totals.get(claim.origin, total) == total and not is_of_an_issue

    if not (claims["prepaid"] and is_added_later(claims["prepaid"][-1])):
        prepaid = {one.origin: one.amount for one in claims["prepaid"]}.get(issue.origin)
    return prepaid, payable if is_added_later(due) else issue.amount
