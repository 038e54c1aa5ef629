"""Decides whether a new attribute is too like an existing one.

tests/kernel/pairs.tsv holds the pairs that the rules and thresholds are calibrated on.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from .._model.results import NearMatch
from .words import is_short_for, is_typo, literal_words, name_terms, terms

# How alike two docs must be when the names share nothing, when one name extends the other, and
# when one doc uses the other's name.
_SAME_DOC = 0.8
_SAME_DOC_LONGER_NAME = 0.6
_SAME_DOC_NAME_USED = 0.5
# Between different kinds of thing, alike docs are normal: many things have a status.
_SAME_DOC_ELSEWHERE = 0.9
_SAME_DOC_OF_KIN = 0.4

# Words that add nothing to a name: `tax_amount` is `tax`.
_PADDING = name_terms("amount_code_count_current_id_name_number_text_type_value")
# Words that turn a name into another one: `paid_on` is not `paid`, nor `cited_by` `cites`.
_TURNING = frozenset({"date", "by"})
# Words for a later value of the same attribute: `revised_etd` is `etd`. But `etd_revised_on` says when that was,
# and `new_customers` are only some.
_REVISIONS = re.compile(
    r"(?:^|_)(?:amended|changed|corrected|delayed|latest|new(?!_[a-z]+[^su]s$)|newest|postponed|rescheduled|revised"
    r"|slipped|updated)(?=_|$)(?!_(?:at|by|date|on|time)$)"
)
# Namespaces that often stand for one kind of thing. In names these words differ: a sale has a buyer and a contact.
_KIN = [
    terms(words)
    for words in (
        "customer buyer shopper contact",
        "supplier seller",
        "employee staff worker",
        "contract agreement",
        "vehicle car",
    )
]
_EXCLUSIONS = re.compile(r"\b(?:not|never|without|other than|excluding|except)\b[^.,;:]*", re.IGNORECASE)
_IDENTS = re.compile(r"\b[a-z0-9_]+/[a-z0-9_]+\b")


@dataclass(frozen=True)
class Profile:
    """The words of an attribute's name and doc, as they are compared."""

    ident: str
    doc: str
    type: str
    thing: frozenset[str]
    name: frozenset[str]
    unrevised: frozenset[str]
    meaning: frozenset[str]
    numbers: frozenset[str]
    thing_words: tuple[str, ...]
    name_words: tuple[str, ...]
    doc_words: frozenset[str]

    @classmethod
    def of(cls, ident: str, type: str, doc: str) -> "Profile":
        namespace, name = ident.split("/")
        thing, named = name_terms(namespace), name_terms(name)
        # A doc names other attributes, and says what it leaves out, to set itself apart.
        prose = _EXCLUSIONS.sub("not", _IDENTS.sub(" ", doc))
        return cls(
            ident,
            doc,
            "date" if type == "instant" else type,
            thing,
            named - thing or named,  # in po/po_number the name repeats the namespace
            name_terms(_REVISIONS.sub("", name)) - thing - _PADDING,
            terms(prose),
            frozenset(filter(str.isdecimal, thing | named)),
            tuple(namespace.split("_")),
            tuple(name.split("_")),
            literal_words(prose),
        )


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0.0


def _respelt(one: tuple[str, ...], other: tuple[str, ...], new: Profile, old: Profile) -> bool:
    """Whether two halves of idents differ only by underscores, a typo or an abbreviation."""
    # Words that start differently are seldom typos: "import" and "export", "max" and "tax".
    if one[0][:1] != other[0][:1]:
        return False
    if "".join(one) == "".join(other):
        return True
    if len(one) != len(other):
        short, long = sorted((one, other), key=len)
        return len(long) > 2 and short == ("".join(word[:1] for word in long),)
    differing = [(a, b) for a, b in zip(one, other, strict=True) if a != b]
    if len(differing) != 1:
        return False
    [(a, b)] = differing
    # Where each doc uses its own word, both are real: county and country. So are payer and payee.
    if (a in new.doc_words and b in old.doc_words) or a.endswith("ee") != b.endswith("ee"):
        return False
    return a[:1] == b[:1] and (is_typo(a, b) or is_short_for(a, b) or is_short_for(b, a))


def _can_hold_the_same(new: Profile, old: Profile) -> bool:
    """People put dates, numbers and names of things in strings, but seldom a yes or no."""
    types = {new.type, old.type}
    return len(types) == 1 or ("string" in types and "boolean" not in types)


def _is_a_revision(new: Profile, old: Profile) -> bool:
    if new.unrevised != old.unrevised or new.unrevised <= _TURNING or not _can_hold_the_same(new, old):
        return False
    return any(_REVISIONS.search(one.ident.partition("/")[2]) for one in (new, old))


def _are_kin(new: Profile, old: Profile) -> bool:
    """Whether two namespaces are words for one thing, and the docs agree and bring in no other party."""
    for kin in _KIN:
        if new.thing | old.thing <= kin:
            others = frozenset().union(*_KIN) - kin
            said = (one.meaning - kin or one.name for one in (new, old))
            agree = old.thing <= new.meaning or _overlap(*said) >= _SAME_DOC_OF_KIN
            return agree and new.meaning & others == old.meaning & others
    return False


def _says_the_same(new: Profile, old: Profile, doc: float) -> bool:
    """For two differently named attributes of one thing."""
    if not _can_hold_the_same(new, old):
        return False
    only_new, only_old = new.name - old.name, old.name - new.name
    named_in_doc = (only_new <= old.meaning, only_old <= new.meaning)
    if not new.name & old.name:
        if new.type != old.type:
            return False
        # A doc that has its own name too only mentions the other: "the store where the customer ordered".
        is_defined_as_other = any(
            other.name <= one.meaning and not one.name <= one.meaning
            for one, other in ((new, old), (old, new))
        )
        return all(named_in_doc) or doc >= (_SAME_DOC_NAME_USED if is_defined_as_other else _SAME_DOC)
    if (only_new | only_old) & _TURNING:
        return False
    if only_new and only_old:
        # A word of its own on each side marks a contrast that short docs barely show: gross and net weight.
        return doc == 1 or all(named_in_doc)
    if only_new | only_old <= _PADDING or all(named_in_doc):
        return True
    # A longer name whose doc bears the added word out is a part or a remark: tax_total, customer_note.
    is_narrower = only_new <= new.meaning and only_old <= old.meaning
    return new.type == old.type and doc >= (_SAME_DOC if is_narrower else _SAME_DOC_LONGER_NAME)


def compare(new: Profile, old: Profile, *, names_only: bool = False) -> NearMatch | None:
    if new.numbers and old.numbers and new.numbers != old.numbers:
        return None  # address1 and address2 are a series
    same_name = new.name == old.name or _respelt(new.name_words, old.name_words, new, old)
    if new.thing == old.thing or _respelt(new.thing_words, old.thing_words, new, old):
        name = 1.0 if same_name else _overlap(new.name, old.name)
        shared = new.thing | old.thing
        doc = _overlap(new.meaning - shared or new.meaning, old.meaning - shared or old.meaning)
        near = same_name or _is_a_revision(new, old) or (not names_only and _says_the_same(new, old, doc))
    else:
        name = _overlap(new.thing | new.name, old.thing | old.name)
        doc = _overlap(new.meaning, old.meaning)
        if name == 1:
            near = new.thing != old.name  # sku/supplier and supplier/sku point opposite ways
        elif names_only:
            near = False
        elif same_name:
            # The same property of another thing is expected, unless its doc says it is about that one.
            about_old_thing = old.thing <= new.meaning and not new.thing & (new.meaning | old.thing)
            near = (about_old_thing and doc >= _SAME_DOC_LONGER_NAME) or _are_kin(new, old)
        else:
            near = doc >= _SAME_DOC_ELSEWHERE and len(new.meaning) > 1 and _can_hold_the_same(new, old)
    return NearMatch(old.ident, old.doc, round(name, 2), round(doc, 2)) if near else None


class Neighbours:
    """Profiles to compare with. `names_only` counts nothing but the same name, however spelt or revised."""

    def __init__(self, profiles: Iterable[Profile] = (), *, names_only: bool = False) -> None:
        self._names_only = names_only
        self._by_key: dict[object, dict[frozenset[str], list[Profile]]] = defaultdict(dict)
        for profile in profiles:
            self.add(profile)

    def _keys(self, profile: Profile) -> set[object]:
        """Any two profiles that `compare` can match have a key in common."""
        keys: set[object] = {profile.name, profile.unrevised, profile.thing | profile.name}
        keys.add(profile.name_words[0][:1])
        return keys if self._names_only else keys | profile.thing | profile.name | profile.meaning

    def add(self, profile: Profile) -> None:
        for key in self._keys(profile):
            self._by_key[key].setdefault(profile.numbers, []).append(profile)

    def near(self, new: Profile) -> list[NearMatch]:
        """The matches, closest first."""
        candidates: dict[str, Profile] = {}
        for key in self._keys(new):
            groups = self._by_key[key]
            # A numbered series needs only its own number, which keeps big ones quick.
            for numbers in (new.numbers, frozenset()) if new.numbers else groups:
                candidates.update((old.ident, old) for old in groups.get(numbers, ()))
        found = filter(None, (compare(new, old, names_only=self._names_only) for old in candidates.values()))
        return sorted(found, key=lambda match: (-match.name_similarity - match.doc_similarity, match.ident))
