"""What sort of thing an entity is, as far as that decides whether it can be another's duplicate."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from factstore import Attribute, Store, collect

DISTINCT = "core/not_same_as"

_NAME = re.compile(r"((legal|company|business|trade|trading|display|full|other)_)?name(_[a-z]{2})?").fullmatch
_NUMBER = r"(\w+_)?({})(_reg\w*)?(_(id|no|nr|num|number|code))?"
# Numbers from one register tell two parties apart. One from each register says nothing.
_REGISTERS = {
    "tax number": re.compile(_NUMBER.format("vat|gst|tax(?=_(id|n|reg))|ein|tin|abn|uscc")),
    "company number": re.compile(_NUMBER.format("kvk|siren|(company|registration|legal)(?=_(id|n|reg))")),
}
_FACTS = """
    select case when f.e = any (%(e)s::bigint[]) then f.e else d.survivor end, f.a, f.v
    from facts f left join core.duplicates d using (e)
    where f.e = any (%(e)s::bigint[] || array(select e from core.duplicates where survivor = any (%(e)s::bigint[])))
"""


def is_a_name(attribute: Attribute) -> bool:
    """A title is none, since a product's variants share it."""
    return attribute.type == "string" and bool(_NAME(attribute.ident.partition("/")[2]))


def register_of(ident: str) -> str | None:
    """The kind of registered number that the attribute holds, going by its name."""
    name = ident.partition("/")[2]
    return next((register for register, pattern in _REGISTERS.items() if pattern.fullmatch(name)), None)


def bare_number(text: str) -> str:
    """A tax number without punctuation, or the country's prefix that only some documents give."""
    return re.sub(r"^[A-Z]{2}(?=.{8})", "", re.sub(r"[\W_]", "", text.upper()))


@dataclass
class Profile:
    """A survivor and its duplicates. `sorts` are its kinds and those kindred to them."""

    kinds: list[str]
    sorts: set[str]
    numbers: dict[str, set[str]]
    wholes: set[str]

    def is_same_sort(self, other: "Profile") -> bool:
        return not (self.sorts and other.sorts and self.sorts.isdisjoint(other.sorts))

    def differing_register(self, other: "Profile") -> str | None:
        shared = sorted(self.numbers.keys() & other.numbers.keys())
        return next((name for name in shared if self.numbers[name].isdisjoint(other.numbers[name])), None)


def read_profiles(store: Store, survivors: Collection[int]) -> dict[int, Profile]:
    kinds, attributes = store.kinds().values(), store.attributes()
    kindred = [set(found.item) for found in collect("core_kindred_kinds")]
    held: dict[int, dict[str, set[str]]] = {e: defaultdict(set) for e in survivors}
    for e, a, v in store.rows(_FACTS, {"e": list(survivors)}):
        held[e][a].add(v)

    def profile(values: dict[str, set[str]]) -> Profile:
        # An entity with no key goes by the namespaces of its attributes.
        own = _namespaces(values)
        names = (
            [kind.name for kind in kinds if kind.includes(values)]
            or [kind.name for kind in kinds if own & _namespaces(kind.keys[:1])]
            or sorted(own)
        )
        numbers: dict[str, set[str]] = defaultdict(set)
        for a, texts in values.items():
            if attributes[a].type == "string" and (register := register_of(a)):
                numbers[register] |= set(map(bare_number, texts))
        sorts = set(names).union(*(group for group in kindred if not group.isdisjoint(names)))
        return Profile(names, sorts, numbers, values.get("core/part_of", set()))

    return {e: profile(values) for e, values in held.items()}


def read_distinct(store: Store, apart: int | None = None) -> set[frozenset[int]]:
    """The pairs of survivors that someone has said are different things. `apart` stands for itself, though merged."""
    rows = store.rows(f'select e, core.survivor(e), v, core.survivor(v) from "{DISTINCT}"')
    return {frozenset((e if e == apart else one, v if v == apart else other)) for e, one, v, other in rows}


def _namespaces(idents: Iterable[str]) -> set[str]:
    return {ident.partition("/")[0] for ident in idents} - {"core"}
