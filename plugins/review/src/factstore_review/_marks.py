"""The facts that record a verdict, on an entity of its own. Their attributes are registered by a store's first one."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from factstore import Batch, Entity, Erasure, Reader, RegistrationRefused, Store, Validator

ATTRIBUTES = {
    "verdict/item": "On a person's verdict: the ID of the item in factstore review that it settles.",
    "verdict/outcome": "On a person's verdict: accepted, corrected or rejected.",
    "verdict/checked": "On a person's verdict: the entity, attribute and checksum of the value that they vouch for.",
    "verdict/rejected": "On a person's verdict: the entity, attribute and checksum of the value that they rule out.",
}
ITEM, OUTCOME, CHECKED, REJECTED = ATTRIBUTES
_VERDICTS = """
    select item.e, item.v, {values}, who.v, (t.at at time zone 'UTC')::date, t.tx from "verdict/item" item
    join factstore.transactions t on t.tx = item.tx left join "fs/name" who on who.e = t.actor
    where {test} order by t.tx
"""


class Verdict(NamedTuple):
    """`checked` and `rejected` are checksums. A correction has both."""

    e: int
    item: str
    outcome: str
    checked: str | None
    rejected: str | None
    by: str | None
    on: date
    tx: int

    @property
    def subject(self) -> tuple[int, str] | None:
        """The entity and the attribute. A rejection that an earlier release wrote has none."""
        e, _, rest = (self.checked or self.rejected or "").partition(" ")
        return (int(e), rest.partition(" ")[0]) if e else None

    @property
    def note(self) -> dict[str, Any]:
        return {"by": self.by, "on": self.on, "verdict": self.outcome, "tx": self.tx}


is_deciding = ContextVar("factstore_review deciding", default=False)


def _refuse_others(batch: Batch) -> Iterator[tuple[int, str]]:
    """Otherwise an agent could pass its own value off as a checked one."""
    if not (is_deciding.get() or batch.is_revert):
        for index, fact in batch.facts(*ATTRIBUTES):
            yield (
                index,
                f"{fact.a} is written only by a person's verdict. Ask the user to run: factstore review",
            )


ONLY_BY_VERDICT = Validator(
    "verdicts", list(ATTRIBUTES), check_batch=_refuse_others, replaces_personal_data_rules=True
)


def register(store: Store, unlike: Sequence[str] = ()) -> None:
    if specs := [
        {"ident": a, "type": "string", "doc": doc}
        for a, doc in ATTRIBUTES.items()
        if a not in store.attributes()
    ]:
        try:
            store.register_attribute([spec | {"distinct_from": list(unlike)} for spec in specs])
        except RegistrationRefused as refusal:
            near = {match.ident for matches in refusal.near_matches.values() for match in matches}
            if near.issubset(unlike):
                raise
            register(store, [*unlike, *near.difference(unlike)])


def checksum(e: int, a: str, v: object) -> str:
    """The same however a number or a time is spelled."""
    if isinstance(v, Decimal | datetime):
        v = v.as_integer_ratio() if isinstance(v, Decimal) else v.astimezone(UTC)
    return f"{e} {a} {hashlib.sha256(str(v).encode()).hexdigest()[:8]}"


def read_verdicts(
    store: Store, test: str = "true", params: Sequence[object] | None = None, as_of: int | None = None
) -> list[Verdict]:
    """Those that stand, oldest first. `test` is SQL about `item`."""
    attributes = store.attributes()
    if ITEM not in attributes:
        return []
    values = ", ".join(
        f'(select v from "{a}" where e = item.e)' if a in attributes else "null"
        for a in (OUTCOME, CHECKED, REJECTED)
    )
    rows = store.rows(_VERDICTS.format(values=values, test=test), params, as_of=as_of)

    @cache
    def home_of(ident: str) -> str:
        """Where an attribute's values have been moved to."""
        new = attributes[ident].replaced_by
        return (
            home_of(new) if new and not store.rows(f'select from "{ident}" limit 1', as_of=as_of) else ident
        )

    def followed(mark: str | None) -> str | None:
        return mark and "{} {home} {}".format(*mark.split()[::2], home=home_of(mark.split()[1]))

    return [
        one._replace(checked=followed(one.checked), rejected=followed(one.rejected))
        for one in map(Verdict._make, rows)
    ]


def add_checks(store: Store, entity: Entity) -> None:
    if CHECKED in store.attributes():
        held = {
            checksum(one.duplicate or entity.e, one.a, one.v): one
            for one in entity.values
            if one.op == "assert"
        }
        test = f"""item.e in (select e from "{CHECKED}" where split_part(v, ' ', 1) = any (%s::text[]))"""
        for verdict in read_verdicts(store, test, [list({mark.split()[0] for mark in held})], entity.as_of):
            if verdict.checked in held:
                held[verdict.checked].notes["checked"] = verdict.note


def names_of(store: Store, entities: Sequence[int], as_of: int) -> Iterator[tuple[int, str]]:
    """Such as "Accepted po/status of PO-7". From the history, so that a verdict keeps its name after a revert."""
    if not (idents := [a for a in ATTRIBUTES if a in store.attributes()]):
        return
    logged = (f"""select e, '{a}', v from history."{a}" where e = any (%(e)s::bigint[])""" for a in idents)
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for e, a, v in store.rows(" union all ".join(logged), {"e": list(entities)}, as_of=as_of):
        found[e][a] = v
    marks = {e: mark.split() for e, own in found.items() if (mark := own.get(CHECKED, own.get(REJECTED)))}
    subjects = store.names({int(mark[0]) for mark in marks.values()} - found.keys(), as_of=as_of)
    for e, own in found.items():
        about = f"{marks[e][1]} of {subjects.get(int(marks[e][0]))}" if e in marks else own.get(ITEM)
        yield e, f"{own.get(OUTCOME, 'settled').capitalize()} {about}"


def erased_with(reader: Reader, entity: int, attributes: Sequence[str] | None) -> Iterator[Erasure]:
    """A checksum would confirm a guess at an erased value."""
    found: set[int] = set()
    for a in (CHECKED, REJECTED):
        if reader.resolve([["fs/ident", a]]) != [None]:
            sql = f"""select e, split_part(v, ' ', 2) from history."{a}" where starts_with(v, %s)"""
            rows = reader.query(sql, [f"{entity} "], reads=[a]).rows
            found |= {verdict for verdict, ident in rows if attributes is None or ident in attributes}
    return map(Erasure, sorted(found))
