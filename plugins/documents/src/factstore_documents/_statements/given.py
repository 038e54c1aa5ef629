"""Checks the statements of a call: their shape, their values as the target attribute, and their quotes."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from decimal import Decimal, InvalidOperation
from functools import partial
from itertools import islice
from typing import Any

from factstore import Attribute, FactstoreError, Store

from .._document import Document, ocr_page_of, page_of
from .._quotes import Context, Source
from .earlier_text import as_written_now
from .places import Place
from .subjects import Subjects
from .values import Node, as_text, is_a_name, native

MOST_STATEMENTS = 5000
LONGEST_QUOTE = 2000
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


class _Unsupported(Exception):
    """Of several quotes' refusals, the one with most `weight` is reported."""

    def __init__(self, message: str, weight: int = 0) -> None:
        super().__init__(message)
        self.weight = weight


class _Missing(_Unsupported):
    """The quote is not in the document, even as a part of other words."""


class _Contradicted(_Unsupported):
    """The quote has the value, and the document denies it, strikes it out or the like."""


class Quotes(tuple[str, ...]):
    """In place of a statement's quote: any of these, or else a string or a key where the document has it."""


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
        self._subjects = Subjects(self._store, self.attributes, self._document.text, passed.values())
        checked = []
        for index, typed in passed.items():
            try:
                checked.append(self._with_place(index, given[index], *typed))
            except _Unsupported as problem:
                checked.append(self._refused(index, given[index], *typed, problem))
        return checked, problems

    def _refused(
        self, index: int, one: Mapping[str, Any], e: Node, ident: str, value: Any, problem: _Unsupported
    ) -> Checked:
        confidence, valid_from = _confidence(one.get("confidence")), self._valid_from(one.get("valid_from"))
        refused = Checked(index, e, self.attributes[ident], value, "", confidence, Place(), valid_from)
        return replace(refused, refusal=str(problem), is_misquoted=isinstance(problem, _Missing))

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
        spellings = self._spellings(e, attribute, value)
        support = partial(self._support, e, attribute, value, spellings, page=one.get("page"))
        if isinstance(one["quote"], Quotes):
            quote, (basis, place) = self._best_of(one["quote"], support, attribute, spellings, confidence)
        else:
            quote, (basis, place) = one["quote"], support(one["quote"], confidence=confidence)
        valid_from = self._valid_from(one.get("valid_from"))
        if (
            valid_from
            and basis in ("quoted", "ocr")
            and not self._states_start(place, valid_from, value, confidence)
        ):
            basis = "interpreted"
        quote = self._document.text[place.start : place.end] or quote.strip()
        return Checked(index, e, attribute, value, basis, confidence, place, valid_from, quote)

    def _best_of(
        self,
        quotes: Quotes,
        support: Callable[..., tuple[str, Place]],
        attribute: Attribute,
        spellings: list[tuple[str, Any]],
        confidence: Decimal | None,
    ) -> tuple[str, tuple[str, Place]]:
        """The first that states the value. Failing that, the one that an unsure reader worked it out from."""
        is_unsure = bool(quotes) and confidence is not None and confidence < 1
        texts = [text for _, text in spellings if isinstance(text, str)]
        own_words = self._as_written(texts)
        tries = [(quote, None) for quote in quotes] + [(quote, confidence) for quote in quotes if is_unsure]
        # A reading from a page's image has nothing to be checked against, so it comes last.
        unchecked = []
        refusals: list[_Unsupported] = []
        for number, (quote, sureness) in enumerate((*tries, *((words, None) for words in own_words))):
            if number == len(tries) and any(isinstance(refusal, _Contradicted) for refusal in refusals):
                break  # the same word elsewhere doesn't outweigh the reader's own quote
            try:
                basis, place = support(quote, confidence=sureness)
            except _Unsupported as refusal:
                refusals.append(refusal)
                continue
            if basis != "unchecked":
                return quote, (basis, place)
            unchecked.append((quote, (basis, place)))
        if unchecked:
            return unchecked[0]
        if refusals:
            raise max(refusals, key=lambda refusal: refusal.weight)
        lacks = "the document doesn't have it in those words" if texts else "only a string is its own quote"
        raise _Unsupported(f"{attribute.ident} needs a quote: {lacks}.")

    def _as_written(self, texts: list[str]) -> list[str]:
        """The document's own spellings of these, which may differ in case and spacing."""
        words = [text.replace("_", " ").split() for text in texts if len(text) <= LONGEST_QUOTE]
        patterns = (r"[\s_]+".join(map(re.escape, one)) for one in words if one)
        found = (
            match[0]
            for pattern in patterns
            for match in islice(re.finditer(pattern, self._document.text, re.IGNORECASE), 50)
        )
        regrouped = (written for text in texts for written in self.source.regroupings(text))
        spelled = dict.fromkeys([*texts, *found, *regrouped])
        return [text for text in spelled if text.strip() and self.source.find(text[:LONGEST_QUOTE])]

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

    def _states_start(
        self, place: Place, valid_from: datetime, value: Any, confidence: Decimal | None
    ) -> bool:
        """Whether the quote gives that day. One that gives only other days is refused, unless the reader is unsure."""
        reading = self.source.reading(place[:2], valid_from.date(), kind="date", context=self._context)
        is_sure = confidence is None or confidence == 1
        if reading.readable or not (reading.found and is_sure) or isinstance(value, date):
            return reading.readable
        raise _Unsupported(
            f"the quote does not state {valid_from.date()} for valid_from. It gives: {', '.join(reading.found[:5])}. "
            "Correct it. If you worked the date out from the quote, give a confidence below 1."
        )

    def _support(
        self,
        e: Node,
        attribute: Attribute,
        value: Any,
        spellings: list[tuple[str, Any]],
        quote: str,
        page: int | None,
        confidence: Decimal | None,
    ) -> tuple[str, Place]:
        places = self.source.find(quote) or self._in_ocr_text(quote) or self._with_marks(quote)
        if not places:
            return "unchecked", Place(page=self._scanned_page(quote, page, confidence))
        places.sort(key=lambda place: page_of(self._document, place[0]) != page)
        found: list[str] = []
        other = objection = None
        for place in places:
            for kind, spelling in spellings:
                reading = self.source.reading(place, spelling, kind=kind, context=self._context)
                found += reading.found
                objection = objection or reading.objection
                if not reading.readable:
                    continue
                read = partial(self.source.reading, value=value, kind=kind, context=self._context)
                named = self._subjects.another_named(
                    e, value, place, read if attribute.type in ("date", "decimal") else None
                )
                if named is None:
                    basis = "ocr" if ocr_page_of(self._document, place[0]) else "quoted"
                    return basis, Place.within(self._document, *place)
                other = named
        if confidence is not None and confidence < 1:
            return "interpreted", Place.within(self._document, *places[0])
        shown = str(list(map(as_text, value))) if isinstance(value, tuple) else as_text(value)[:80]
        instead = f" It gives: {', '.join(list(dict.fromkeys(found))[:5])}." if found else ""
        if objection:
            unless = (
                "" if "confidence" in objection else " If it holds all the same, give a confidence below 1."
            )
            raise _Contradicted(
                f"the quote does not state {shown} for {attribute.ident}: {objection}.{instead}{unless}",
                weight=4,
            )
        if other:
            subject = as_text(e[1]) if isinstance(e, tuple) else f"entity {e}"
            raise _Unsupported(
                f"where the quote gives {attribute.ident}, it speaks of {other} and not of {subject}. Record it for "
                f"{other}, or quote what is said of {subject}. If it holds for both, give a confidence below 1.",
                weight=3,
            )
        if attribute.type == "ref":
            names = ", ".join(list(dict.fromkeys(as_text(text)[:60] for _, text in spellings))[:4])
            raise _Unsupported(
                f"the quote does not state {shown} for {attribute.ident}: it has no key or name of that entity "
                f"({names or 'it has none'}). Quote one. If you matched the entity yourself, give a confidence below 1."
            )
        raise _Unsupported(
            f"the quote does not state {shown} for {attribute.ident}.{instead} Correct the value or the quote. "
            "If you worked the value out from the quote, give a confidence below 1.",
            weight=bool(found),
        )

    def _in_ocr_text(self, quote: str) -> list[tuple[int, int]]:
        """A reader of the image sees no tab between a row's cells, and OCR may lose a space."""
        loosely = re.compile(r"[\s|]*".join(map(re.escape, quote.split())), re.IGNORECASE)
        found = (
            loosely.search(self._document.text, start, end) for _, start, end in self._document.ocr_spans
        )
        return [place for one in found if one for place in self.source.find(one[0])]

    def _with_marks(self, quote: str) -> list[tuple[int, int]]:
        """For a quote that has bars between cells, or leaves out marks. The words as they stand are then checked."""
        return [place for words in as_written_now(self._document, quote) for place in self.source.find(words)]

    def _scanned_page(self, quote: str, page: int | None, confidence: Decimal | None) -> int:
        """For a quote that is not in the text. Only a reader who is unsure may differ from what OCR has read."""
        scans, recognised = (
            self._document.scanned_pages,
            {number for number, _, _ in self._document.ocr_spans},
        )
        if page is None and scans and len(scans) >= len(self._document.page_starts) and not self._has_text():
            page = scans[0]
        if page in scans and (page not in recognised or (confidence is not None and confidence < 1)):
            return page
        if words := self.source.inside_a_word(quote):
            raise _Unsupported(
                f"the quote starts or ends inside a word or number: the document has {words!r}. "
                "Quote whole words, and check that they say what you took them to.",
                weight=2,
            )
        if marked := self.source.nearest_with_marks(quote):
            advice = (
                f" The nearest passage is: {marked!r}. Keep its marks in the quote. "
                "What is struck out, or has an empty box such as ☐, is not stated."
            )
        else:
            nearest = self.source.nearest(quote)
            advice = f" The nearest passage is: {nearest!r}" if nearest else ""
        if recognised:
            advice += " If the page's image says otherwise than its OCR text, give the page and a confidence below 1."
        elif scans:
            advice = f" If you read it in a picture, give its page, one of {list(scans[:20])}.{advice}"
        raise _Missing(f"the quote is not in the document. Copy its words exactly.{advice}", weight=2)

    def _has_text(self) -> bool:
        return any(character.isalnum() for character in self._document.text)

    def _spellings(self, e: Node, attribute: Attribute, value: Any) -> list[tuple[str, Any]]:
        """What in a quote would state this value. An entity is stated by a key or a name of its own."""
        if attribute.type != "ref":
            is_own_key = e == (attribute.ident, value) and self._store.resolve([e]) != [None]
            return [(_kind(attribute), value), *(self._respellings(attribute, value) if is_own_key else ())]
        labels = [(self.attributes[value[0]], value[1])] if isinstance(value, tuple) else []
        labels += [
            (self.attributes[ident], text)
            for ident, text in sorted(self._subjects.labels(value))
            if self.attributes[ident].type == "string"
        ]
        [target] = self._store.resolve([value])
        if target is not None:
            for ident, text in self._store.rows("select a, v from facts where e = %s", [target]):
                known = self.attributes.get(ident)
                if known and known.type == "string" and (known.unique == "identity" or is_a_name(ident)):
                    labels.append((known, text))
        spellings = [(_kind(known), label) for known, label in labels if known.type != "ref"]
        return list(
            dict.fromkeys([*spellings, *(one for label in labels for one in self._respellings(*label))])
        )

    def _respellings(self, attribute: Attribute, key: Any) -> list[tuple[str, Any]]:
        """PO2602 names the entity keyed PO-2602, unless it could name another."""
        if attribute.unique != "identity" or attribute.type != "string":
            return []
        tokens = self.source.respellings(key)
        is_clear = tokens and not self._subjects.rivals(attribute.ident, key)
        return [("identifier", token) for token in tokens if is_clear]


def is_bookkeeping(ident: str) -> bool:
    about_documents = ("document/hash", "document/url", "document/issued_at", "document/location")
    return ident.startswith(("fs/", "statement/")) or ident in (
        *about_documents,
        "core/evidence",
        "core/confidence",
    )


def _quotes_of(one: Mapping[str, Any]) -> tuple[object, ...]:
    return one["quote"] if isinstance(one["quote"], Quotes) else (one["quote"],)


def _kind(attribute: Attribute) -> str:
    last_word = attribute.ident.replace("/", "_").rsplit("_", 1)[1]
    is_code = attribute.unique == "identity" or last_word in ("no", "number", "code", "id")
    if attribute.type != "string":
        return attribute.type
    if attribute.ident.removesuffix("_code").endswith("currency"):
        return "currency"
    return "identifier" if is_code else "name" if is_a_name(attribute.ident) else "string"


def _confidence(given: object) -> Decimal | None:
    try:
        number = round(Decimal(str(given)), 6).normalize()
        return number if 0 <= number <= 1 else None
    except InvalidOperation:
        return None
