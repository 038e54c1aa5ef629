"""An invoice's amounts that are left over from an earlier issue of it.

Each attribute is ranked by itself. So a reissue that states only a new total leaves the old amount due, and the
difference would pass for a deposit.
"""

from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from factstore import Store

_CLAIMS = """
    select e, name, coalesce(source, tx), abs(v::numeric), rank
    from unnest(array['total', 'prepaid', 'payable']) name, factstore.claims('trade_invoice/' || name, %s::bigint[])
    where kind = 'stated' order by rank collate "C"
"""


class _Claim(NamedTuple):
    origin: int  # its source, or the transaction of a direct write
    amount: Decimal
    rank: str


def outdated_amounts(store: Store, as_of: int, invoices: list[int]) -> dict[int, str]:
    """Which of `payable` and `prepaid` no longer holds, for invoices whose amounts don't add up."""
    claims: dict[int, dict[str, list[_Claim]]] = defaultdict(lambda: defaultdict(list))
    for e, name, *claim in store.rows(_CLAIMS, [invoices], as_of=as_of) if invoices else ():
        claims[e][name].append(_Claim(*claim))
    outdated = {}
    for e, own in claims.items():
        if not (own["total"] and own["payable"]):
            continue
        total, payable = own["total"][-1], own["payable"][-1]
        beside = {one.origin: one.amount for one in own["total"]}.get(payable.origin)
        if beside not in (None, total.amount):
            outdated[e] = "payable"
        elif own["prepaid"] and beside is not None:
            prepaid = own["prepaid"][-1]
            if prepaid.origin != payable.origin and prepaid.rank < payable.rank:
                outdated[e] = "prepaid"
    return outdated
