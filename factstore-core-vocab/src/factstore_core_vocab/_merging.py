"""Merges two entities, or records that they are different things."""

from typing import Any

from factstore import FactstoreError, Store, Value

from ._installed import require_attribute
from ._sorts import DISTINCT, is_a_name, read_distinct, read_profiles

_SAME_AS = "core/same_as"
_LISTED = 10


def merge(
    store: Store, duplicate: object, survivor: object, *, dry_run: bool = False, force: bool = False
) -> dict[str, Any]:
    """Points the duplicate at the survivor. `force` overrules their kinds, and a record that they are distinct."""
    require_attribute(store, DISTINCT)
    given = find_entity(store, duplicate), find_entity(store, survivor)
    [(its_own, kept)] = store.rows("select core.survivor(%s), core.survivor(%s)", given)
    e, names = given[0], store.names([*given, its_own, kept])
    one, other = (f"{names[x]} ({x})" for x in (e, kept))
    result = {"duplicate": e, "duplicate_name": names[e], "survivor": kept, "survivor_name": names[kept]}
    if e == given[1]:
        raise FactstoreError(f"Both are {one}. Name two different entities.")
    if e == kept:
        raise FactstoreError(
            f"{names[given[1]]} is merged into {one}, so this would make a cycle. "
            f"To turn that merge round, undo it first: {_undoing(store, given[1])}"
        )
    if its_own == kept:
        return result | {"tx": None, "shadowed": [], "notes": [f"{one} is merged into {other} already."]}
    if its_own != e:
        raise FactstoreError(
            f"{one} is merged into {names[its_own]} ({its_own}) already. "
            f"Merge that one instead, or undo its merge first: {_undoing(store, e)}"
        )

    notes, shadowed = _checked(store, e, kept, force), _shadowed(store, e, kept)
    written = store.transact([{"e": e, "a": _SAME_AS, "v": kept, "was": None}], dry_run=dry_run)
    if written.errors:
        raise FactstoreError(written.errors[0]["message"])
    if written.tx:
        notes.append(f"Nothing was rewritten. To undo it: {_revert(store, written.tx)}")
    return result | {"tx": written.tx, "shadowed": shadowed, "notes": notes}


def notes_on_merging(store: Store, duplicate: int, survivor: int) -> list[str]:
    """For a merge that a verdict writes. It refuses what `merge` does, but may take another merge's place."""
    [(its_own, kept)] = store.rows("select core.survivor(%s), core.survivor(%s)", [duplicate, survivor])
    if its_own == kept:  # they are merged already, or the validator refuses the cycle
        return []
    notes = _checked(store, duplicate, kept, force=False)
    for one in _shadowed(store, duplicate, kept) if its_own == duplicate else ():
        notes.append(
            "They differ in {attribute}: {kept!s:.200} is kept, and {shadowed!s:.200} is shadowed.".format(
                **one
            )
        )
    return notes


def _checked(store: Store, e: int, kept: int, force: bool) -> list[str]:
    """Refuses two things that can't be one, and returns notes on two that may not be."""
    names, profiles = store.names([e, kept]), read_profiles(store, [e, kept])
    one, other = (f"{names[x]} ({x})" for x in (e, kept))
    mine, theirs = profiles[e], profiles[kept]
    if not (force or mine.is_same_sort(theirs)):
        raise FactstoreError(
            f"They are different kinds of thing: {one} is in {', '.join(mine.kinds)}, "
            f"and {other} in {', '.join(theirs.kinds)}. If they are one all the same, use factstore merge --force."
        )
    if not force and frozenset((e, kept)) in read_distinct(store, apart=e):
        raise FactstoreError(
            f"{one} and {other} are recorded as different things, with {DISTINCT}. "
            "If that was wrong, use factstore merge --force."
        )
    register = mine.differing_register(theirs)
    return [f"Their {register}s differ, so they may be two companies."] if register else []


def keep_apart(store: Store, one: object, other: object) -> dict[str, Any]:
    """Records that two entities are different things, so that they are not suggested again."""
    require_attribute(store, DISTINCT)
    pair = find_entity(store, one), find_entity(store, other)
    names = store.names(pair)
    if pair[0] == pair[1]:
        raise FactstoreError(f"Both are {names[pair[0]]}. Name two different entities.")
    [(first, second)] = store.rows("select core.survivor(%s), core.survivor(%s)", pair)
    if first == second:
        merged = pair[1] if pair[0] == first else pair[0]
        raise FactstoreError(f"They are merged. Undo that first: {_undoing(store, merged)}")
    tx = store.transact([{"e": pair[0], "a": DISTINCT, "v": pair[1]}]).tx
    return {"entities": pair, "names": [names[e] for e in pair], "tx": tx}


def find_entity(store: Store, given: object) -> int:
    """By an ID, a lookup, `attribute=value`, `e=ID`, or a key or name that only one entity has."""
    attributes = store.attributes()
    if isinstance(given, list | tuple):
        found = set(filter(None, store.resolve([given])))
    elif isinstance(given, str):
        ident, _, text = given.partition("=")
        if ident in attributes and attributes[ident].unique == "identity":
            return find_entity(store, [ident, text])
        if ident == "e":
            found = _with_id(store, text)
        elif ident in attributes:
            found = _holders(store, [ident], text)
        else:
            strings = [a for a in attributes.values() if a.type == "string" and not a.ident.startswith("fs/")]
            labels = [a.ident for a in strings if a.unique == "identity" or is_a_name(a)]
            found = _with_id(store, given) | _holders(store, labels, given)
    else:
        found = _with_id(store, str(given))
    if len(found) == 1:
        return found.pop()
    if not found:
        raise FactstoreError(
            f"No entity is known as {given!r}. Give an ID, a key or name as it is spelled, or ATTRIBUTE=KEY."
        )
    listed = ", ".join(f"e={e} ({name})" for e, name in store.names(sorted(found)[:_LISTED]).items())
    raise FactstoreError(f"{given!r} fits {len(found):,} entities. Name one as: {listed}.")


def _with_id(store: Store, text: str) -> set[int]:
    """An entity with values. Transactions, actors and attributes are the kernel's, and never merge."""
    if not (text.isascii() and text.isdecimal() and len(text) < 18):
        return set()
    sql = "select e from facts where e = %s group by e having bool_and(a not like 'fs/%%')"
    return {e for (e,) in store.rows(sql, [int(text)])}


def _holders(store: Store, idents: list[str], text: str) -> set[int]:
    sql = " union ".join(f'select e from "{ident}" where v::text = %(text)s' for ident in idents)
    return {e for (e,) in store.rows(sql, {"text": text})}


def _revert(store: Store, tx: int) -> str:
    return f"factstore revert --tx {tx} --store {store.name}"


def _undoing(store: Store, duplicate: int) -> str:
    """A merge that came with other facts, such as a load's links, must go by itself."""
    [(survivor, tx)] = store.rows(f'select v, tx from "{_SAME_AS}" where e = %s', [duplicate])
    if store.rows("select count(*) from factstore.log where tx = %s", [tx]) == [[1]]:
        return _revert(store, tx)
    return f'transact {{"e": {duplicate}, "a": "{_SAME_AS}", "v": {survivor}, "op": "retract"}}'


def _shadowed(store: Store, duplicate: int, survivor: int) -> list[dict[str, Any]]:
    """The one-valued attributes in which they differ. The value that is fewer merges from the survivor is kept."""
    attributes = store.attributes()
    links = dict(
        map(tuple, store.rows(f'select e, v from "{_SAME_AS}" where e in (select e from core.duplicates)'))
    )
    links[duplicate] = survivor

    def nearness(held: tuple[int, Value]) -> tuple[int, int]:
        e, steps = held[0], 0
        while e in links:
            e, steps = links[e], steps + 1
        return steps, -held[0]

    mine, theirs = (
        {v.a: (v.duplicate or e, v) for v in store.entity(e).values if attributes[v.a].cardinality == "one"}
        for e in (duplicate, survivor)
    )
    found = []
    for a in sorted(mine.keys() & theirs.keys()):
        kept, lost = (value.v for _, value in sorted((mine[a], theirs[a]), key=nearness))
        if attributes[a].type == "ref":
            [(kept, lost)] = store.rows("select core.survivor(%s), core.survivor(%s)", [kept, lost])
        if kept != lost:
            if attributes[a].type == "ref":
                kept, lost = map(store.names([kept, lost]).get, (kept, lost))
            found.append({"attribute": a, "kept": kept, "shadowed": lost})
    return found
