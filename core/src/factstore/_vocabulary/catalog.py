"""A client's copy of a store's attributes, packs and required checks, at one revision."""

from collections.abc import Callable
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, TypeVar

from .._model.results import Attribute
from .._model.values import DECODERS, TYPES, BadValue, encoder, show
from .._postgres.format import CLAIMS_FORMAT, KINDS_FORMAT

T = TypeVar("T")

_NUMBER_OF_IDENT = 1_000_001  # fs/ident is the first string attribute of every store


@dataclass(frozen=True)
class RequiredCheck:
    """A validator or personal-data rule that a store demands of every writer."""

    name: str
    pack: str
    attributes: list[str] | None
    retired: bool


class Vocabulary:
    """A store's attributes, by ident and by number, with its packs, roles and required checks."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self.revision: int = stored["revision"]
        self.packs: dict[str, dict[str, Any]] = stored["packs"]
        self.schemas = {
            manifest["schema"]["name"] for manifest in self.packs.values() if "schema" in manifest
        }
        self.format: int = stored["format"]
        self.has_claims: bool = self.format >= CLAIMS_FORMAT
        self.has_kinds: bool = self.format >= KINDS_FORMAT
        self.roles: dict[str, str] = {
            ident: role
            for manifest in self.packs.values()
            for ident, role in manifest.get("roles", {}).items()
        }
        self.of_packs: set[str] = {
            spec["ident"] for manifest in self.packs.values() for spec in manifest["attributes"]
        }
        self.checks = [RequiredCheck(**check) for check in stored["checks"]]
        self.numbers: dict[str, int] = {}
        self.attributes: dict[str, Attribute] = {}
        self.by_number: dict[int, Attribute] = {}
        self._derived: dict[object, Any] = {}

        rows = stored["attributes"]
        idents = {row["number"]: dict(row["facts"])[_NUMBER_OF_IDENT] for row in rows}
        self.moved_to = {
            idents[row["number"]]: idents[row["moved_to"]] for row in rows if row.get("moved_to")
        }
        ident_of_entity = {row["e"]: idents[row["number"]] for row in rows}
        stated = {row["number"]: _group(row["facts"], idents) for row in rows}
        many = {idents[number] for number, facts in stated.items() if facts["fs/cardinality"] == ["many"]}
        for row in rows:
            facts = {a: values if a in many else values[0] for a, values in stated[row["number"]].items()}
            attribute = _attribute(row["e"], facts, ident_of_entity, self.roles)
            self.attributes[attribute.ident] = self.by_number[row["number"]] = attribute
            self.numbers[attribute.ident] = row["number"]

    def derived(self, key: object, build: Callable[[], T]) -> T:
        """Something computed from this revision, once."""
        if key not in self._derived:
            self._derived[key] = build()
        result: T = self._derived[key]
        return result

    def with_role(self, role: str) -> str | None:
        return next((ident for ident, given in self.roles.items() if given == role), None)

    def decode(self, number: int, text: str) -> tuple[str, Any]:
        attribute = self.by_number[number]
        return attribute.ident, DECODERS[attribute.type](text)

    def in_use_for(self, attribute: Attribute) -> Attribute:
        """The attribute itself, or the one at the end of its chain of replacements."""
        while attribute.replaced_by is not None:
            attribute = self.attributes[attribute.replaced_by]
        return attribute

    def named(self, ident: object) -> Attribute:
        if isinstance(ident, str) and ident in self.attributes:
            return self.attributes[ident]
        raise UnknownAttribute(ident, self.derived(("suggestion", show(ident)), lambda: self._suggest(ident)))

    def _suggest(self, ident: object) -> str | None:
        from rapidfuzz import fuzz, process

        if not isinstance(ident, str) or len(self._derived) > 1000:
            return None
        best = process.extractOne(
            ident.lower()[:100], list(self.attributes), scorer=fuzz.ratio, score_cutoff=80
        )
        return best[0] if best else None

    def lookup(self, reference: Any) -> tuple[Attribute, str]:
        """A lookup's attribute and encoded value."""
        if not isinstance(reference, list | tuple) or len(reference) != 2:
            raise BadValue(
                f'{show(reference)} is not an entity. Use an integer ID, a lookup such as ["po/number", "PO-7"], '
                'or "tmp:name" for one that this call creates'
            )
        attribute = self.named(reference[0])
        if attribute.unique != "identity":
            raise BadValue(
                f"{attribute.ident} is not an identity attribute, so it cannot be used in a lookup. "
                "Find the entity's ID with a query"
            )
        try:
            return attribute, encoder(attribute.type, attribute.unique)(reference[1])
        except BadValue as problem:
            raise BadValue(f"in the lookup by {attribute.ident}, {problem}") from None


class UnknownAttribute(BadValue):
    def __init__(self, ident: object, suggestion: str | None) -> None:
        advice = "Find one with search_attributes, or register it with register_attribute"
        hint = f"Did you mean {suggestion}? " if suggestion else ""
        super().__init__(f"unknown attribute {show(ident)}. {hint}{advice}")
        self.ident = ident


def _group(facts: list[list[Any]], idents: dict[int, str]) -> dict[str, list[Any]]:
    grouped: dict[str, list[Any]] = {}
    for number, text in facts:
        grouped.setdefault(idents[number], []).append(DECODERS[TYPES[number // 1_000_000 - 1]](text))
    return grouped


def _attribute(
    e: int, facts: dict[str, Any], ident_of_entity: dict[int, str], roles: dict[str, str]
) -> Attribute:
    return Attribute(
        ident=facts["fs/ident"],
        type=facts["fs/type"],
        cardinality=facts["fs/cardinality"],
        unique=facts["fs/unique"],
        doc=facts["fs/doc"],
        replaced_by=ident_of_entity.get(facts.get("fs/replaced_by", 0)),
        writable_by=facts.get("fs/writable_by", "writer"),
        e=e,
        facts=MappingProxyType({a: v for a, v in facts.items() if not a.startswith("fs/")}),
        role=roles.get(facts["fs/ident"]),
    )
