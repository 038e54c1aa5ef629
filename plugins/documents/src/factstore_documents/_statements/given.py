"""Checks the statements of a call: their shape, their values as the target attribute, and their quotes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from decimal import Decimal, InvalidOperation
from itertools import islice
from typing import Any

from factstore import Attribute, FactstoreError, Store

from .._document import Document
from .._quotes import Context, Source
from .labels import Labels
from .places import Place
from .support import LONGEST_QUOTE, Missing, Quotes, Support, Unsupported
from .values import Node, native

MOST_STATEMENTS = 5000
_KEYS = ("e", "a", "v", "quote", "confidence", "page", "valid_from")

Problem = tuple[int | None, str]


class StatementsRefused(FactstoreError):
    """Nothing was recorded. `errors` holds a dict of `index` and `message` for each problem."""

    _HEADLINE = "Nothing was recorded."

    def __init__(self, problems: Iterable[Problem]) -> None:
        ordered = sorted(
            dict.fromkeys(problems), key=lambda problem: -1 if problem[0] is None else problem[0]
        )
        self.errors: list[dict[str, Any]] = [
            {"index": index, "message": message} for index, message in ordered
        ]
        lines = [message if index is None else f"statement {index}: {message}" for index, message in ordered]
        super().__init__("\n  ".join([self._HEADLINE, *lines]))

    def details(self) -> dict[str, Any]:
        return {"error": self._HEADLINE, "problems": self.errors}


@dataclass(frozen=True)
class Checked:
    """A statement that has passed its checks, or all but that of its quote.

    One with a `refusal` is never written. It passes only as the repeat of a statement that is stored.
    """

    index: int
    e: Node
    attribute: Attribute
    v: Any  # a Node, for a ref
    basis: str
    confidence: Decimal | None
    place: Place
    valid_from: datetime | None = None
    quote: str = ""  # as the document has it
    refusal: str | None = None
    is_misquoted: bool = False  # the refusal is that the document lacks the quote

    @property
    def mentions(self) -> list[Node]:
        return [self.e, self.v] if self.attribute.type == "ref" else [self.e]


class Checker:
    """Checks statements against one document."""

    def __init__(self, store: Store, document: Document, context: Context) -> None:
        self._store = store
        self._document = document
        self._context = context
        self.source = Source(document.text)
        self.attributes = store.attributes()

    def check(self, statements: object) -> tuple[list[Checked], list[Problem]]:
        if isinstance(statements, str | bytes | Mapping) or not isinstance(statements, Iterable):
            raise StatementsRefused([(None, "Expected a list of statements, each with e, a, v and quote.")])
        given = list(islice(statements, MOST_STATEMENTS + 1))
        if len(given) > MOST_STATEMENTS:
            raise StatementsRefused([(None, "A call takes at most 5,000 statements. Split them.")])

        problems: list[Problem] = [
            (i, text) for i, one in enumerate(given) for text in self._shape_problems(one)
        ]
        indexes = [i for i, one in enumerate(given) if isinstance(one, Mapping) and set("eav") <= one.keys()]
        judged = self._store.check([{key: given[i][key] for key in "eav"} for i in indexes])
        problems += [(None if p["index"] is None else indexes[p["index"]], p["message"]) for p in judged]

        # A refused value goes no further, so that no message about its quote repeats personal data.
        refused = {index for index, _ in problems}
        passed = {i: self._typed(given[i]) for i in indexes if not (i in refused or None in refused)}
        labels = Labels(self._store, self.attributes, self._document.text, passed.values())
        self._support = Support(self.attributes, self._document, self.source, self._context, labels)
        checked = []
        for index, typed in passed.items():
            try:
                checked.append(self._with_place(index, given[index], *typed))
            except Unsupported as problem:
                checked.append(self._refused(index, given[index], *typed, problem))
        return checked, problems

    def _refused(
        self, index: int, one: Mapping[str, Any], e: Node, ident: str, value: Any, problem: Unsupported
    ) -> Checked:
        confidence, valid_from = _confidence(one.get("confidence")), self._valid_from(one.get("valid_from"))
        refused = Checked(index, e, self.attributes[ident], value, "", confidence, Place(), valid_from)
        return replace(refused, refusal=str(problem), is_misquoted=isinstance(problem, Missing))

    def _shape_problems(self, one: object) -> list[str]:
        if not isinstance(one, Mapping):
            return ["expected an object with e, a, v and quote."]
        problems = [
            f"unknown key {str(key)[:40]!r}. The keys are {', '.join(_KEYS)}."
            for key in one
            if key not in _KEYS
        ]
        if missing := [key for key in _KEYS[:4] if key not in one]:
            problems.append(
                f"it has no {' or '.join(missing)}. A statement needs e, a, v and the quote that says so."
            )
        elif not all(isinstance(q, str) and 0 < len(q.strip()) <= LONGEST_QUOTE for q in _quotes_of(one)):
            problems.append("quote must be the document's own words, in at most 2,000 characters.")
        if one.get("confidence") is not None and _confidence(one["confidence"]) is None:
            problems.append('confidence must be a number from 0 to 1, such as "0.8".')
        if one.get("page") is not None and (type(one["page"]) is not int or one["page"] < 1):
            problems.append("page must be a page's number, from 1.")
        if one.get("valid_from") is not None and self._valid_from(one["valid_from"]) is None:
            problems.append('valid_from must be the date from which the value holds, such as "2027-03-01".')
        if "tmp:tx" in (one.get("e"), one.get("v")):
            problems.append("a document cannot speak of tmp:tx. It is cited for you.")
        attribute = self.attributes.get(one["a"]) if isinstance(one.get("a"), str) else None
        if attribute and attribute.replaced_by:
            problems.append(f"{attribute.ident} takes no new values. Use {attribute.replaced_by}.")
        elif attribute and (is_bookkeeping(attribute.ident) or attribute.writable_by == "owner"):
            problems.append(f"{attribute.ident} is the store's own bookkeeping, and no document states it.")
        return problems

    def _node(self, reference: Any) -> Node:
        if isinstance(reference, list | tuple):
            return reference[0], native(self.attributes[reference[0]], reference[1])
        assert isinstance(reference, int | str)
        return reference

    def _typed(self, one: Mapping[str, Any]) -> tuple[Node, str, Any]:
        attribute = self.attributes[one["a"]]
        value = self._node(one["v"]) if attribute.type == "ref" else native(attribute, one["v"])
        return self._node(one["e"]), attribute.ident, value

    def _with_place(self, index: int, one: Mapping[str, Any], e: Node, ident: str, value: Any) -> Checked:
        attribute, confidence = self.attributes[ident], _confidence(one.get("confidence"))
        quote, basis, place = self._support.find(
            e, attribute, value, one["quote"], one.get("page"), confidence
        )
        valid_from = self._valid_from(one.get("valid_from"))
        if (
            valid_from
            and basis in ("quoted", "ocr")
            and not self._support.states_start(place, valid_from, value, confidence)
        ):
            basis = "interpreted"
        return Checked(index, e, attribute, value, basis, confidence, place, valid_from, quote)

    def _valid_from(self, given: object) -> datetime | None:
        """An instant, or the start of a date in the reader's time zone, or else in UTC."""
        try:
            if isinstance(given, str):
                given = (date if len(given) == len("2027-03-01") else datetime).fromisoformat(given)
            if isinstance(given, date) and not isinstance(given, datetime):
                given = datetime.combine(given, time.min, self._context.timezone or UTC)
            if isinstance(given, datetime) and given.utcoffset() is not None and given.astimezone(UTC):
                return given
        except (ValueError, OverflowError):
            pass
        return None


def is_bookkeeping(ident: str) -> bool:
    about_documents = ("document/hash", "document/url", "document/issued_at", "document/location")
    return ident.startswith(("fs/", "statement/")) or ident in (
        *about_documents,
        "core/evidence",
        "core/confidence",
    )


def _quotes_of(one: Mapping[str, Any]) -> tuple[object, ...]:
    return one["quote"] if isinstance(one["quote"], Quotes) else (one["quote"],)


def _confidence(given: object) -> Decimal | None:
    try:
        number = round(Decimal(str(given)), 6).normalize()
        return number if 0 <= number <= 1 else None
    except InvalidOperation:
        return None
