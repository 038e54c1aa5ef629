"""A document's text, prepared once for checking quotes against it."""

import re
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from itertools import islice

from . import _currencies, _dates, _denials, _hypotheses, _instants, _nearest, _notation, _numbers, _words
from ._clauses import Clause
from ._fold import Folded, fold, lower
from ._marks import Marks
from ._search import Index
from ._types import Context, Found, Passage, Place, Reading

_SURROUNDINGS = 200
_MAX_FOUND = 20
_MAX_RESPELLED = 500


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self._folded = Folded(text)
        self._index = Index(self._folded.text)
        self._date_clues = _dates.Clues(self._folded.text)

    @cached_property
    def _habits(self) -> _notation.Habits:
        return _notation.habits(self._folded.text)

    @cached_property
    def _signs(self) -> dict[str, str]:
        return _currencies.shared_signs(self._folded.text)

    @cached_property
    def _marks(self) -> Marks:
        return Marks(self._folded.text)

    @cached_property
    def _lower(self) -> str:
        return lower(self._folded.text)

    def find(self, quote: str) -> list[Place]:
        """Where the quote stands as whole words, as offsets into the original text: at most 50 places, in order."""
        return [self._folded.to_original(*place) for place in self._index.places(fold(quote))]

    def nearest(self, quote: str) -> str | None:
        """The real passage most like the quote, or None if nothing resembles it."""
        quote = fold(quote).strip()
        place = _nearest.nearest(self._folded.text, quote) if quote else None
        return place and self._as_written(*place)

    def inside_a_word(self, quote: str) -> str | None:
        """For a quote that `find` lacks: the whole words of which it is a part, if any."""
        place = next(self._index.matches(fold(quote)), None)
        return place and self._as_written(*_nearest.widened(self._folded.text, *place))

    def nearest_with_marks(self, quote: str) -> str | None:
        """The lines most like the quote, if they have boxes or struck-out text that it may have left out."""
        quote = fold(quote).strip()
        place = _nearest.nearest(self._folded.text, quote) if quote else None
        lines = place and self._marks.marked_lines(*place)
        return lines and self._as_written(*lines)

    def _as_written(self, start: int, end: int) -> str | None:
        start, end = self._folded.to_original(start, end)
        return self.text[start:end].strip() or None

    def names(self, token: str) -> bool:
        """Whether the identifier occurs anywhere as a whole token."""
        places = self._index.candidates(fold(token))
        return any(_words.identifier_places(self._around(*place), token) for place in places)

    def respellings(self, key: str) -> list[str]:
        """The tokens that differ from a key only in case and separators, such as PO2602 for PO-2602."""
        pattern = _words.respelled(key)
        matches = islice(re.finditer(pattern, self._lower), _MAX_RESPELLED) if pattern else ()
        tokens = dict.fromkeys(self._folded.text[match.start() : match.end()] for match in matches)
        return [token for token in tokens if token != key and self.names(token)]

    def regroupings(self, code: str) -> list[str]:
        """Where a long code such as an IBAN may stand with other spaces, as the text has it."""
        if len(code) > 60 or sum(map(str.isdigit, code)) < 6:
            return []
        places = islice(self._index.candidates(fold(code)), _MAX_FOUND)
        return [written for place in places if (written := self._as_written(*place))]

    def reading(self, place: Place, value: object, *, kind: str, context: Context) -> Reading:
        """Whether the text at `place` states the value, without any interpreting.

        `kind` is an attribute's type, or for a string also "identifier", "name" or "currency".
        """
        passage = self._passage(place)
        if kind in ("string", "identifier") and str(value).upper() in _currencies.CODES:
            kind = "currency"
        elif kind == "currency" and not re.fullmatch("[A-Za-z]{3}", str(value)):
            kind = "string"
        written = [self._judged(passage, one, kind) for one in self._written(passage, value, kind, context)]
        stated = [one for one in written if not one.objection]
        readable = (all if kind == "boolean" else any)(one.is_wanted for one in stated) and bool(stated)
        objections = (one.objection for one in written if one.is_wanted and not readable)
        found = list(dict.fromkeys(one.shown for one in stated if one.shown))[:_MAX_FOUND]
        return Reading(readable, found, next(filter(None, objections), None), bool(written))

    def _written(self, passage: Passage, value: object, kind: str, context: Context) -> list[Found]:
        match kind, value:
            case "currency", str():
                return _currencies.currencies(passage, value.upper(), self._signs)
            case "string", str():
                return _words.strings(passage, value) or _words.verdicts(passage, value)
            case "name", str():
                return _words.strings(passage, value)
            case "identifier", str():
                return _words.identifiers(passage, value)
            case "boolean", bool():
                return _words.booleans(passage, value)
            case "decimal", Decimal() | int():
                return _numbers.numbers(passage, Decimal(value), self._habits)
            case "date", date():
                return _dates.dates(passage, value, context, self._date_clues)
            case "instant", datetime() if value.utcoffset() is not None:
                return _instants.instants(passage, value, context, self._date_clues)
        raise TypeError(f"{value!r} is not a native value of kind {kind!r}")

    def _judged(self, passage: Passage, found: Found, kind: str) -> Found:
        """With the reason, if any, why the document doesn't state what is written there."""
        start, end = passage.offset + found.start, passage.offset + found.end
        objection = self._marks.objection(start, end) or found.objection
        if not objection:
            clause = Clause.around(self._marks.unstruck, start, end, kind)
            objection = _denials.objection(clause) or _hypotheses.objection(clause)
        return found._replace(objection=objection)

    def _passage(self, place: Place) -> Passage:
        if not 0 <= place[0] < place[1] <= len(self.text):
            raise ValueError(f"{place} is not a place in this text; take one from find()")
        return self._around(*self._folded.from_original(*place))

    def _around(self, start: int, end: int) -> Passage:
        offset = max(start - _SURROUNDINGS, 0)
        text = self._folded.text
        return Passage(text[offset : end + _SURROUNDINGS], start - offset, end - offset, text, offset)
