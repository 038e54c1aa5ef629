"""Reads what a transaction changed, apart from bookkeeping: each value, or counts if there are many."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from factstore import Attribute, Fact, Store, Transaction

# More could take longer to count than a query may.
MOST_COUNTED = 500_000
# A document's first date is part of its description, but a change of it ranks the document's claims anew.
_LOGGED = """
    with logged as materialized (select e, a, v, op from factstore.log where tx = %(tx)s),
    registered as (select e, v from logged where a = 'fs/ident'),
    changed as materialized (
        select * from (
            select e, a, count(*) filter (where op = 'assert') as added,
                   count(*) filter (where op = 'retract') as removed
            from logged where e <> %(tx)s and a <> all (%(hidden)s::text[])
                and not (starts_with(a, 'fs/') and e in (select e from registered))
            group by e, a
        ) pairs where a <> all (%(dates)s::text[]) or removed > 0 and added > 0
    )
"""
_OUTLINE = f"""{_LOGGED}
    select array(select array[a, v] from logged where e = %(tx)s and op = 'assert' order by a, length(v), v),
           array(select v from registered order by e),
           array(select distinct e from logged where a = any (%(descriptions)s::text[]) order by e),
           (select coalesce(max(tx), 0) from factstore.transactions where tx < %(tx)s),
           (select count(distinct e) from changed),
           array(select e from changed group by e order by e = any (%(attributes)s::bigint[]), e limit 3),
           array(select array[a, sum(added)::text, sum(removed)::text, sum(least(added, removed))::text]
                 from changed group by a order by a)
"""
_FACTS = f"{_LOGGED} select e, a, v, op from logged join changed using (e, a) order by e, a, op desc, v"


@dataclass
class Changed:
    """`counts` has, for "added", "replaced" and "removed", the number of values of each attribute.

    `facts` is empty if they are too many. An entity whose ID is above `previous` is new.
    """

    transaction: Transaction
    about: list[Fact]
    registered: list[str] = field(default_factory=list)
    described: list[int] = field(default_factory=list)
    previous: int = 0
    entities: int = 0
    examples: list[int] = field(default_factory=list)
    is_counted: bool = True
    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    facts: list[Fact] = field(default_factory=list)

    @property
    def total(self) -> int:
        return sum(counts.total() for counts in self.counts.values())


def read_changed(
    store: Store, attributes: Mapping[str, Attribute], transaction: Transaction, most: int
) -> Changed:
    def with_role(*roles: str) -> list[str]:
        return [ident for ident, attribute in attributes.items() if attribute.role in roles]

    if transaction.omitted_facts > MOST_COUNTED:
        return Changed(transaction, [f for f in transaction.facts if f.e == transaction.tx], is_counted=False)
    parameters = {
        "tx": transaction.tx,
        "attributes": [attribute.e for attribute in attributes.values()],
        "hidden": with_role("bookkeeping", "description"),
        "dates": with_role("issued_at"),
        "descriptions": with_role("description"),
    }
    [[about, registered, described, previous, entities, examples, counts]] = store.rows(_OUTLINE, parameters)
    about = [Fact(transaction.tx, a, attributes[a].parse(text)) for a, text in about]
    changed = Changed(transaction, about, registered, described, previous, entities, examples)
    for a, added, removed, both in counts:
        replaced = int(both) if attributes[a].cardinality == "one" else 0
        numbers = {"added": int(added) - replaced, "replaced": replaced, "removed": int(removed) - replaced}
        for how, count in numbers.items():
            if count:
                changed.counts[how][a] = count
    if 0 < changed.total <= most:
        rows = store.rows(_FACTS, parameters)
        changed.facts = [Fact(e, a, attributes[a].parse(text), op) for e, a, text, op in rows]
    return changed
