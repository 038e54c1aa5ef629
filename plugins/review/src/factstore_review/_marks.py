"""The facts that record a verdict, on an entity of its own. Their attributes are registered by a store's first one."""

import hashlib
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from datetime import UTC, datetime
from decimal import Decimal

from factstore import Batch, Entity, Erasure, Reader, RegistrationRefused, Store, Validator

ATTRIBUTES = {
    "verdict/item": "On a person's verdict: the ID of the item in factstore review that it settles.",
    "verdict/outcome": "On a person's verdict: accepted, corrected or rejected.",
    "verdict/checked": "On a person's verdict: the entity, attribute and checksum of the value that they vouch for.",
}
ITEM, OUTCOME, CHECKED = ATTRIBUTES
_CHECKS = f"""
    select checked.v, who.v, t.at, t.tx, outcome.v
    from (select * from "{CHECKED}" where v = any (%s::text[])) checked
    join factstore.transactions t on t.tx = checked.tx left join "fs/name" who on who.e = t.actor
    left join "{OUTCOME}" outcome on outcome.e = checked.e order by t.tx
"""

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


def standing(store: Store, attribute: str) -> set[str]:
    rows = store.rows(f'select v from "{attribute}"') if attribute in store.attributes() else []
    return {v for (v,) in rows}


def add_checks(store: Store, entity: Entity) -> None:
    if CHECKED in store.attributes():
        held = {
            checksum(one.duplicate or entity.e, one.a, one.v): one
            for one in entity.values
            if one.op == "assert"
        }
        for key, who, at, tx, outcome in store.rows(_CHECKS, [list(held)], as_of=entity.as_of):
            held[key].notes["checked"] = {"by": who, "on": at.date(), "verdict": outcome, "tx": tx}


def erased_with(reader: Reader, entity: int, attributes: Sequence[str] | None) -> Iterator[Erasure]:
    """A checksum would confirm a guess at an erased value."""
    if reader.resolve([["fs/ident", CHECKED]]) != [None]:
        sql = f"""select e, split_part(v, ' ', 2) from "{CHECKED}" where starts_with(v, %s)"""
        for verdict, ident in reader.query(sql, [f"{entity} "], reads=[CHECKED]).rows:
            if attributes is None or ident in attributes:
                yield Erasure(verdict)
