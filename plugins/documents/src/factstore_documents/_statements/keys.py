"""Keys that a reader may have misread: their items in the review queue, and the verdicts on those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from factstore import FactstoreError, Guard, Store

from .places import Place
from .stored import Stored, by_value, statements_where
from .values import Node, native, with_part_replaced
from .withdraw import withdrawal
from .writing import PACK, Fact, fact, restatement, write

# A naming has a confidence only where its document doesn't spell the key. One that does settles the matter.
_DOUBTED = """
    with naming as (
        select e, about.v as entity, key.v as key, e in (select e from "statement/confidence") as is_doubted
        from "statement/basis" basis join "statement/entity" about using (e) join "statement/value" key using (e)
        where basis.v = 'named' and not exists (select from "statement/withdrawn" where e = basis.e and v)
    )
    select unnest(array_agg(e)) from naming group by entity, key having bool_and(is_doubted)
"""
_CLAIMS = """
    select e, a, v, kind, source from factstore.claims(%s, %s::bigint[]) where kind in ('stated', 'named')
"""


def key_items(store: Store) -> Iterator[dict[str, Any]]:
    """One for each key that no document spells and no other source gives. It is about the first that used it."""
    if PACK not in store.packs():
        return
    attributes, basis = store.attributes(), store.head()
    doubted = statements_where(store, attributes, "statement", [e for (e,) in store.rows(_DOUBTED)], basis)
    for ident, keys in by_value(doubted).items():
        entities = sorted({e for e, _ in keys})
        held = store.rows(f'select e, v from "{ident}" where e = any (%s::bigint[])', [entities], as_of=basis)
        current = set(map(tuple, held))
        for e, _, key, kind, source in store.rows(_CLAIMS, [ident, entities], as_of=basis):
            # A key that is stated as a value is checked as one.
            if kind == "stated" or source not in {one.document for one in keys.get((e, key), ())}:
                current.discard((e, key))
        yield from (_item(store, namings) for pair, namings in keys.items() if pair in current)


def _item(store: Store, namings: list[Stored]) -> dict[str, Any]:
    first, others = namings[0], len({one.document for one in namings}) - 1
    is_pictured = Place.parse(first.place).page is not None
    return {
        "kind": "key",
        "identity": first.statement,
        "weight": 0.84,
        "e": first.e,
        "a": first.a,
        "v": first.v,
        "reason": (
            "This key was read from a picture" if is_pictured else "The document doesn't spell this key"
        )
        + ", and nothing else confirms it. If it is misread, the document's values are on the wrong entity."
        + (f" Other documents that were given it: {others:,}." if others else ""),
        "verdicts": ("accept", "correct", "reject"),
        "sources": partial(_sources, store, first, is_pictured),
        "decide": partial(_decide, store, first),
    }


def _said(store: Store, naming: Stored, basis: int) -> list[Stored]:
    return statements_where(store, store.attributes(), "document", [naming.document], basis)


def _sources(store: Store, naming: Stored, is_pictured: bool) -> list[dict[str, Any]]:
    """The key's place in the picture, or else the first words that were taken to be about its entity."""
    from .passages import passages_of

    basis = store.head()
    about = (
        one
        for one in ([] if is_pictured else _said(store, naming, basis))
        if naming.e in one.mentions and not (one.is_naming or one.withdrawn)
    )
    shown = replace(next(about, naming), confidence=None)
    with passages_of(store, [shown], basis) as passages:
        return [passages.describe(shown, with_value=False)]


def _decide(store: Store, naming: Stored, verdict: str, value: Any, stamp: list[Fact]) -> int | None:
    if verdict == "correct":
        return correct_key(store, naming, value, stamp)
    basis, facts = store.head(), [*stamp, fact("tmp:tx", "core/evidence", naming.document)]
    if verdict == "accept":
        return write(store, facts, Guard(basis, entities=[naming.statement])).tx
    said = _said(store, naming, basis)
    entities = {one.e for one in _built_on(said, naming)}
    ids = [one.statement for one in said if entities.intersection(one.mentions)]
    gone, guard = withdrawal(store, ids, basis)
    return write(store, facts + gone, guard).tx


def naming_by(store: Store, stated: Stored) -> Stored | None:
    """If the document also names the entity by the key that this statement gives, the statement that says so."""
    same = (
        one
        for one in _said(store, stated, store.head())
        if one.is_naming and not one.withdrawn and (one.e, one.a, one.v) == (stated.e, stated.a, stated.v)
    )
    return next(same, None)


def _built_on(said: Sequence[Stored], naming: Stored) -> list[Stored]:
    """The naming, and those of keys that were put together from its key, as a line's PO-7/2 is."""
    return [
        one
        for one in said
        if one.is_naming
        and not one.withdrawn
        and (
            one.statement == naming.statement
            or (
                isinstance(one.v, str)
                and one.v != naming.v
                and with_part_replaced(one.v, naming.v, "") != one.v
            )
        )
    ]


def correct_key(store: Store, naming: Stored, key: str, stamp: list[Fact]) -> int | None:
    """What the document says goes to the entity that has the right key. If none has, its own entity gets it."""
    basis, document = store.head(), naming.document
    said = _said(store, naming, basis)
    key = native(store.attributes()[naming.a], key)
    right = {one: with_part_replaced(one.v, naming.v, key) for one in _built_on(said, naming)}
    homes = _homes(store, right, basis)
    moved = {e: home for e, home in homes.items() if home != e}
    misread = {(one.e, one.a, one.v) for one in right}

    def is_misread(one: Stored) -> bool:
        return (one.e, one.a, one.v) in misread

    # Withdrawn statements move too, and so does the misread key, or reading the document again would bring them back.
    moving = [one for one in said if moved.keys() & one.mentions and (is_misread(one) or not one.is_naming)]
    ids = [one.statement for one in said if is_misread(one) or one in moving]
    staying = {e for one in said if one.statement in ids for e in one.mentions} - moved.keys()
    gone, guard = withdrawal(store, ids, basis, still_named=[(document, e) for e in staying])

    facts = [*stamp, fact("tmp:tx", "core/evidence", document), *gone]
    for one, text in right.items():
        corrected = replace(one, v=text, basis="corrected", confidence=None)
        facts += restatement(f"tmp:corrected {one.statement}", corrected, homes[one.e], text)
        # A source names every entity in its call by its key, unless it speaks of that key itself.
        facts += [fact(one.e, one.a, text, "retract")] if one.e in moved else []
    for one in moving:
        e, v = moved.get(one.e, one.e), moved.get(one.v, one.v) if one.is_ref else one.v
        copy = replace(one, withdrawn=one.withdrawn or is_misread(one))
        if copy.withdrawn or not _is_said_already(store, said, copy, e, v):
            facts += restatement(f"tmp:moved {one.statement}", copy, e, v)
    return write(store, facts, guard, document).tx


def _homes(store: Store, right: dict[Stored, str], basis: int) -> dict[int, Node]:
    """For each entity, the one that the document is really about. One that other sources know keeps its key."""
    lookups = [(one.a, key) for one, key in right.items()]
    claims = store.rows(_CLAIMS, [None, [one.e for one in right]], as_of=basis)
    homes: dict[int, Node] = {}
    for one, lookup, holder in zip(right, lookups, store.resolve(lookups, as_of=basis), strict=True):
        is_shared = any(
            e == one.e and source != one.document and (source is not None or a == one.a)
            for e, a, _, _, source in claims
        )
        homes[one.e] = holder or (lookup if is_shared else one.e)
    return homes


def _is_said_already(store: Store, said: Sequence[Stored], one: Stored, e: Node, v: Any) -> bool:
    """The document may speak of that entity elsewhere too. It can't give it two values."""
    there = [
        old.v
        for old in said
        if (old.e, old.a, old.valid_from) == (e, one.a, one.valid_from)
        and not (old.withdrawn or old.is_naming)
    ]
    if there and v not in there and store.attributes()[one.a].cardinality == "one":
        raise FactstoreError(
            f"The document gives that entity another {one.a} already, so nothing was written. "
            "Check the key, or first reject the value that is wrong."
        )
    return v in there
