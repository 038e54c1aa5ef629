"""Suggests pairs of entities that may be one thing, from their keys, names and tax numbers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from factstore import FactstoreError, Kind, Store
from factstore_formats import Likeness, alike_keys, alike_names

from ._installed import require_attribute
from ._sorts import DISTINCT, Profile, bare_number, is_a_name, read_distinct, read_profiles, register_of

# Where very many share a name, each is paired with only so many others.
_NEIGHBOURS = 5
_STRENGTH = {likeness: place for place, likeness in enumerate(Likeness)}
# Left out: digests and systems' long IDs, which nobody spells; and the keys of lines, which spell their whole's.
_LABELS = """
    select x.v, coalesce(d.survivor, x.e) from "{ident}" x left join core.duplicates d using (e)
    where case when {is_id} and octet_length(x.v) > 8 and x.v !~ '[^0-9-]' then false
               when length(x.v) > 200 then false
               when substr(x.v, 17, 1) = '-' and ltrim(left(x.v, 25), 'abcdefghijklmnop-') = '' then false
               else length(x.v) < 32 or ltrim(x.v, '0123456789abcdef') <> '' end
      and not (strpos(x.v, '/') > 0 and exists (select from "core/part_of" p where p.e = x.e))
    order by x.e
"""

Holders = dict[str, list[int]]


@dataclass(frozen=True)
class _Lead:
    """Two survivors, with a text of each and what those texts are: "name", an ident or a register."""

    entities: tuple[int, int]
    texts: tuple[str, str]
    what: str
    likeness: Likeness


def suggest(store: Store, kind: str | None) -> list[dict[str, Any]]:
    require_attribute(store, DISTINCT)
    kinds = store.kinds()
    if kind is not None and kind not in kinds:
        raise FactstoreError(f"There is no kind {kind!r}. The store has: {', '.join(sorted(kinds))}.")
    leads = sorted(_leads(store, kinds, kind), key=lambda lead: (_STRENGTH[lead.likeness], lead.entities))
    profiles = read_profiles(store, {e for lead in leads for e in lead.entities})
    settled = read_distinct(store)
    chosen = []
    for lead in leads:
        one, other = (profiles[e] for e in lead.entities)
        is_wanted = kind is None or kind in one.kinds or kind in other.kinds
        if is_wanted and (pair := frozenset(lead.entities)) not in settled and _may_be_one(lead, one, other):
            settled.add(pair)
            chosen.append(lead)
    names = store.names({e for lead in chosen for e in lead.entities})
    return [_described(lead, profiles, names) for lead in chosen]


def _leads(store: Store, kinds: dict[str, Kind], kind: str | None) -> Iterator[_Lead]:
    """Names are compared across attributes, since a supplier may be a party too. Keys are, within their own."""
    keys = {key for one in kinds.values() for key in one.keys}
    names: Holders = defaultdict(list)
    numbers: dict[str, Holders] = defaultdict(lambda: defaultdict(list))
    for ident, attribute in store.attributes().items():
        is_key, register = attribute.unique == "identity", register_of(ident)
        is_bookkeeping = attribute.role or ident.startswith("fs/") or (is_key and ident not in keys)
        if attribute.type != "string" or is_bookkeeping or not (is_key or register or is_a_name(attribute)):
            continue
        labels = store.rows(
            _LABELS.format(ident=ident, is_id=not register and ident.endswith(("_id", "/id")))
        )
        for text, e in labels:
            if register and len(bare := bare_number(text)) > 5:
                numbers[register][bare].append(e)
            elif not register and (is_a_name(attribute) or _reads_as_a_name(text)):
                names[text].append(e)
        is_wanted = kind is None or any(column.attribute == ident for column in kinds[kind].columns)
        if is_key and is_wanted and not (register or is_a_name(attribute)):
            yield from _among({text: [e] for text, e in labels}, ident, alike_keys)
    for register, holders in numbers.items():
        yield from _among(holders, register, lambda texts: ())
    yield from _among(names, "name", alike_names)


def _reads_as_a_name(key: str) -> bool:
    """Some systems key a vendor by its name. A code is one word, or has a digit."""
    is_in_words = " " in key or key not in (key.lower(), key.upper()) or not key.isascii()
    return is_in_words and not any(character.isdigit() or character == "/" for character in key)


def _among(
    holders: Holders, what: str, alike: Callable[[Iterable[str]], Iterable[tuple[str, str, Likeness]]]
) -> Iterator[_Lead]:
    for text, entities in holders.items():
        for place in range(1, len(entities)):
            for earlier in entities[max(0, place - _NEIGHBOURS) : place]:
                if earlier != entities[place]:
                    yield _Lead((earlier, entities[place]), (text, text), what, Likeness.SAME)
    for one, other, likeness in alike(holders):
        for pair in product(holders[one][:_NEIGHBOURS], holders[other][:_NEIGHBOURS]):
            if pair[0] != pair[1]:
                yield _Lead(pair, (one, other), what, likeness)


def _may_be_one(lead: _Lead, one: Profile, other: Profile) -> bool:
    # Parts of one whole were listed side by side, as a product's sizes are.
    are_siblings = lead.likeness in (Likeness.TYPO, Likeness.PART) and one.wholes & other.wholes
    return one.is_same_sort(other) and not one.differing_register(other) and not are_siblings


def _described(lead: _Lead, profiles: dict[int, Profile], names: dict[int, str]) -> dict[str, Any]:
    """The survivor is the one with a tax number, else the one with the fuller name, else the older."""

    def merit(side: tuple[int, str]) -> tuple[bool, int, int]:
        e, text = side
        return bool(profiles[e].numbers), len(text) if lead.what == "name" else 0, -e

    (duplicate, its), (survivor, theirs) = sorted(zip(lead.entities, lead.texts, strict=True), key=merit)
    return {
        "duplicate": duplicate,
        "duplicate_name": names[duplicate],
        "survivor": survivor,
        "survivor_name": names[survivor],
        "kind": next(iter(profiles[survivor].kinds), None),
        "reason": f'both have the {lead.what} "{its}"'
        if its == theirs
        else f'{lead.what} "{its}" and "{theirs}": {lead.likeness}',
    }
