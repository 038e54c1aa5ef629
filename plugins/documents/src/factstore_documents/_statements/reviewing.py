"""Statements for the review queue: current values that no quote states, and where documents may tie."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from factstore import Guard, Store

from .keys import correct_key, naming_by
from .stored import Stored, by_value, statements_where
from .withdraw import withdrawal
from .writing import PACK, Fact, fact, restatement, write

UNSURE = """
    select e from "statement/basis" basis where v in ('interpreted', 'unchecked')
      and not exists (select from "statement/withdrawn" where e = basis.e and v)
"""
_CLAIMS = """
    select e, a, v, source, upcoming, upcoming or exists (select from facts where e = c.e and a = c.a and v = c.v)
    from factstore.claims(%s, %s::bigint[]) c where kind = 'stated'
"""
# Where two statements differ; and all that a document says whose date an export or a script's source has too.
DIFFERING = """
    select about.v as e, attribute.v as a from "statement/attribute" attribute join "statement/entity" about using (e)
    join (select e, v from "statement/value" union all select e, v::text from "statement/ref") said using (e)
    group by 1, 2 having min(said.v collate "C") <> max(said.v collate "C")
"""
_CONTESTED = f"""
    select a, array_agg(distinct e) from (
        {DIFFERING} union all
        select e, a from documents.statements where document = any (array(
            select e from "document/issued_at" where v in (
                select coalesce(issued_at, (select v from "document/issued_at" where e = source))
                from factstore.readings where tx not in (select e from "statement/settled")
            )
        ))
    ) pairs group by a
"""
_REASONS = {
    "unchecked": "It was read from a picture, and nothing has checked it",
    "interpreted": "The quote doesn't state it, so the reader worked it out",
}


def contested(store: Store) -> list[list[Any]]:
    return store.rows(_CONTESTED) if PACK in store.packs() else []


def statements_on(store: Store, entity: int, attribute: str) -> list[dict[str, Any]] | None:
    if PACK not in store.packs():
        return None
    found = statements_where(store, store.attributes(), "e", [entity], store.head())
    return _sources(store, [one for one in found if one.a == attribute and not one.withdrawn])


def _sources(store: Store, statements: list[Stored]) -> list[dict[str, Any]]:
    from .passages import passages_of  # it imports every reader, which an empty queue need not wait for

    with passages_of(store, statements, store.head()) as passages:
        return [passages.describe(one, with_value=True) for one in statements]


def unsure_items(store: Store) -> Iterator[dict[str, Any]]:
    if PACK not in store.packs():
        return
    attributes, basis = store.attributes(), store.head()
    unsure = statements_where(store, attributes, "statement", [e for (e,) in store.rows(UNSURE)], basis)
    for ident, values in by_value(unsure).items():
        # An upcoming value will become current with nobody looking, so it counts too.
        claimants, current = defaultdict(set), set()
        for e, _, text, source, _, holds in store.rows(
            _CLAIMS, [ident, sorted({e for e, _ in values})], as_of=basis
        ):
            claimants[key := (e, attributes[ident].parse(text))].add(source)
            current |= {key} if holds else set()
        for key, statements in values.items():
            if key in current and claimants[key] <= {one.document for one in statements}:
                statements.sort(key=lambda one: (str(one.issued_at), one.statement), reverse=True)
                yield _item(store, statements, attributes[ident].type)


def _item(store: Store, statements: list[Stored], type: str) -> dict[str, Any]:
    first = statements[0]
    doubt = 1 - float(first.confidence) if first.confidence is not None else 0
    weight = (0.85 + 0.1 * doubt if first.basis == "unchecked" else 0.5 + 0.3 * doubt) + 0.04 * (
        type not in ("string", "boolean")
    )
    sure = "" if first.confidence is None else f" (confidence {first.confidence})"
    starts = f" It holds from {first.valid_from:%Y-%m-%d}." if first.valid_from else ""
    return {
        "kind": "value",
        "identity": min(one.statement for one in statements),
        "weight": weight,
        "e": first.e,
        "a": first.a,
        "v": first.v,
        "reason": f"{_REASONS[first.basis]}{sure}.{starts}",
        "verdicts": ("accept", "correct", "reject"),
        "sources": partial(_sources, store, statements[:3]),
        "decide": partial(_decide, store, statements),
    }


def _decide(
    store: Store, statements: Sequence[Stored], verdict: str, value: Any, stamp: list[Fact]
) -> int | None:
    """A correction is what the document really says, so it ranks at the document's date, and is undone with it."""
    first, ids, basis = statements[0], [one.statement for one in statements], store.head()
    facts = [*stamp, *(fact("tmp:tx", "core/evidence", e) for e in {one.document for one in statements})]
    if verdict == "accept":
        return write(store, facts, Guard(basis, entities=ids)).tx
    if verdict == "correct" and isinstance(first.v, str) and (naming := naming_by(store, first)):
        return correct_key(store, naming, value, stamp)
    gone, guard = withdrawal(store, ids, basis, [(first.document, first.e)] if verdict == "correct" else [])
    if verdict == "reject":
        return write(store, facts + gone, guard).tx
    # What was copied from a picture is the misreading itself. A real quote still is what the document says.
    quote = first.passage if first.basis == "interpreted" else None
    corrected = replace(first, basis="corrected", confidence=None, passage=quote)
    facts += restatement("tmp:corrected", corrected, first.e, value)
    return write(store, facts + gone, guard, first.document).tx
