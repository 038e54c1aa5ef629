"""Finds a statement's quote in its document, and judges whether it supports the value."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from factstore import Attribute

from .._document import Document, ocr_page_of, page_of
from .._quotes import Context, Source
from .earlier_text import as_written_now
from .labels import Labels
from .places import Place
from .subjects import Subjects
from .values import Node, as_text, is_a_name

LONGEST_QUOTE = 2000


class Unsupported(Exception):
    """Of several quotes' refusals, the one with most `weight` is reported."""

    def __init__(self, message: str, weight: int = 0) -> None:
        super().__init__(message)
        self.weight = weight


class Missing(Unsupported):
    """The quote is not in the document, even as a part of other words."""


class _Contradicted(Unsupported):
    """The document denies the value, strikes it out, or names another entity in its place."""


class Quotes(tuple[str, ...]):
    """In place of a statement's quote: any of these, or else a string or a key where the document has it."""


class Support:
    """For the statements of one call."""

    def __init__(
        self,
        attributes: Mapping[str, Attribute],
        document: Document,
        source: Source,
        context: Context,
        labels: Labels,
    ) -> None:
        self._attributes, self._document = attributes, document
        self._source, self._context, self._labels = source, context, labels
        self._subjects = Subjects(labels, attributes, document.text)

    def find(
        self,
        e: Node,
        attribute: Attribute,
        value: Any,
        quote: str | Quotes,
        page: int | None,
        confidence: Decimal | None,
    ) -> tuple[str, str, Place]:
        """The quote as the document has it, the basis and the place. Raises Unsupported."""
        spellings = self._spellings(e, attribute, value)
        support = partial(self._support, e, attribute, value, spellings, page=page)
        if isinstance(quote, Quotes):
            quote, (basis, place) = self._best_of(quote, support, attribute, spellings, confidence)
        else:
            basis, place = support(quote, confidence=confidence)
        return self._document.text[place.start : place.end] or quote.strip(), basis, place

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
        # A reading from a page's image has nothing to be checked against, so it comes last.
        unchecked = []
        refusals: list[Unsupported] = []

        def tries() -> Iterator[tuple[str, Decimal | None]]:
            yield from ((quote, None) for quote in quotes)
            yield from ((quote, confidence) for quote in quotes if is_unsure)
            # The same word elsewhere doesn't make up for a quote that is invented, or says otherwise.
            if not any(isinstance(one, Missing | _Contradicted) for one in refusals):
                yield from ((words, None) for words in self._as_written(texts))

        for quote, sureness in tries():
            try:
                basis, place = support(quote, confidence=sureness)
            except Unsupported as refusal:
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
        raise Unsupported(f"{attribute.ident} needs a quote: {lacks}.")

    def _as_written(self, texts: list[str]) -> list[str]:
        """The document's own spellings of these, which may differ in case and spacing."""
        words = [text.replace("_", " ").split() for text in texts if len(text) <= LONGEST_QUOTE]
        patterns = (r"[\s_]+".join(map(re.escape, one)) for one in words if one)
        found = (
            match[0]
            for pattern in patterns
            for match in islice(re.finditer(pattern, self._document.text, re.IGNORECASE), 50)
        )
        regrouped = (written for text in texts for written in self._source.regroupings(text))
        spelled = dict.fromkeys([*texts, *found, *regrouped])
        return [text for text in spelled if text.strip() and self._source.find(text[:LONGEST_QUOTE])]

    def states_start(
        self, place: Place, valid_from: datetime, value: Any, confidence: Decimal | None
    ) -> bool:
        """Whether the quote gives that day. One that gives only other days is refused, unless the reader is unsure."""
        reading = self._source.reading(place[:2], valid_from.date(), kind="date", context=self._context)
        is_sure = confidence is None or confidence == 1
        if reading.readable or not (reading.found and is_sure) or isinstance(value, date):
            return reading.readable
        raise Unsupported(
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
        places = self._source.find(quote) or self._in_ocr_text(quote) or self._with_marks(quote)
        if not places:
            return "unchecked", Place(page=self._scanned_page(quote, page, confidence))
        places.sort(key=lambda place: page_of(self._document, place[0]) != page)
        found: list[str] = []
        other = objection = None
        for place in places:
            for kind, spelling in spellings:
                reading = self._source.reading(place, spelling, kind=kind, context=self._context)
                found += reading.found
                objection = objection or reading.objection
                if not reading.readable:
                    continue
                read = partial(self._source.reading, value=value, kind=kind, context=self._context)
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
            raise Unsupported(
                f"where the quote gives {attribute.ident}, it speaks of {other} and not of {subject}. Record it for "
                f"{other}, or quote what is said of {subject}. If it holds for both, give a confidence below 1.",
                weight=3,
            )
        if attribute.type == "ref" and (other := self._subjects.another_named(value, e, places[0], None)):
            raise _Contradicted(
                f"the quote speaks of {other}, and not of {shown} for {attribute.ident}. Correct the value or the "
                "quote. If you matched the entity yourself, give a confidence below 1.",
                weight=3,
            )
        if attribute.type == "ref":
            names = ", ".join(list(dict.fromkeys(as_text(text)[:60] for _, text in spellings))[:4])
            raise Unsupported(
                f"the quote does not state {shown} for {attribute.ident}: it has no key or name of that entity "
                f"({names or 'it has none'}). Quote one. If you matched the entity yourself, give a confidence below 1."
            )
        raise Unsupported(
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
        return [place for one in found if one for place in self._source.find(one[0])]

    def _with_marks(self, quote: str) -> list[tuple[int, int]]:
        """For a quote that has bars between cells, or leaves out marks. The words as they stand are then checked."""
        return [
            place for words in as_written_now(self._document, quote) for place in self._source.find(words)
        ]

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
        if words := self._source.inside_a_word(quote):
            raise Unsupported(
                f"the quote starts or ends inside a word or number: the document has {words!r}. "
                "Quote whole words, and check that they say what you took them to.",
                weight=2,
            )
        if marked := self._source.nearest_with_marks(quote):
            advice = (
                f" The nearest passage is: {marked!r}. Keep its marks in the quote. "
                "What is struck out, or has an empty box such as ☐, is not stated."
            )
        else:
            nearest = self._source.nearest(quote)
            advice = f" The nearest passage is: {nearest!r}" if nearest else ""
        if recognised:
            advice += " If the page's image says otherwise than its OCR text, give the page and a confidence below 1."
        elif scans:
            advice = f" If you read it in a picture, give its page, one of {list(scans[:20])}.{advice}"
        raise Missing(f"the quote is not in the document. Copy its words exactly.{advice}", weight=2)

    def _has_text(self) -> bool:
        return any(character.isalnum() for character in self._document.text)

    def _spellings(self, e: Node, attribute: Attribute, value: Any) -> list[tuple[str, Any]]:
        """What in a quote would state this value. An entity is stated by a key or a name of its own."""
        if attribute.type != "ref":
            is_own_key = e == (attribute.ident, value) and self._labels.ids[e] is not None
            return [(_kind(attribute), value), *(self._respellings(attribute, value) if is_own_key else ())]
        labels = [(self._attributes[value[0]], value[1])] if isinstance(value, tuple) else []
        held = sorted(self._labels.of(value, with_titles=True))
        labels += [(self._attributes[a], text) for a, text in held if self._attributes[a].type == "string"]
        spellings = [(_kind(known), label) for known, label in labels if known.type != "ref"]
        return list(
            dict.fromkeys([*spellings, *(one for label in labels for one in self._respellings(*label))])
        )

    def _respellings(self, attribute: Attribute, key: Any) -> list[tuple[str, Any]]:
        """PO2602 names the entity keyed PO-2602, unless it could name another."""
        if attribute.unique != "identity" or attribute.type != "string":
            return []
        tokens = self._source.respellings(key)
        is_clear = tokens and not self._labels.rivals(attribute.ident, key)
        return [("identifier", token) for token in tokens if is_clear]


def _kind(attribute: Attribute) -> str:
    last_word = attribute.ident.replace("/", "_").rsplit("_", 1)[1]
    is_code = attribute.unique == "identity" or last_word in ("no", "number", "code", "id")
    if attribute.type != "string":
        return attribute.type
    if attribute.ident.removesuffix("_code").endswith("currency"):
        return "currency"
    return "identifier" if is_code else "name" if is_a_name(attribute.ident) else "string"
