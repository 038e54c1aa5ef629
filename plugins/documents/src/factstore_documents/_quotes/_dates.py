"""Which day a written date means."""

import re
from contextlib import suppress
from datetime import date
from functools import cached_property

from ._calendar import Written, written_dates
from ._types import Context, Found, Passage

_CLUES_WITHIN = 50_000
# With a short year, only slashes tell a date from a version or a part number.
_NUMERIC = re.compile(
    r"(\d(?<![\w./]\d)(?<![A-Z]-\d)\d?)([-/.])(\d\d?)\2(?:(?:19|20)\d\d|(?<=/)\d\d)(?![-/.]?\d)", re.ASCII
)
_AHEAD = re.compile(
    r"\b(?:et[ad]|will|due|by|until|expect\w*|next|delivery?|ready|liefer\w*|fällig|bis|wird|livraison|prévue?"
    r"|échéance|entrega|vence|levering|uiterlijk)\b|预计|交期|可以|计划",
    re.IGNORECASE,
)
# Not "was": "the sailing was 10 May" may be a plan that has changed.
_BEHIND = re.compile(
    r"\b(?:since|last|dated|(?<!be )(?:paid|sent|shipped|delivered|received)|vom|seit"
    r"|depuis|desde|sinds)\b|已",
    re.IGNORECASE,
)
_YEAR_WORDS = {
    1: r"next year|nächste[ns] Jahr(?:es)?|l'an(?:née)? prochaine?|próximo año|año que viene|volgend jaar|[明来]年",
    0: r"this year|dieses Jahr(?:es)?|cette année|este año|dit jaar|今年",
    -1: r"last year|letzte[ns] Jahr(?:es)?|l'an(?:née)? derni[eè]re?|año pasado|vorig jaar|去年",
}
_OTHER_CALENDAR = re.compile(r"(?:农历|農曆|阴历|旧暦|[前后]年)\s?\Z")


class Clues:
    """What a document's other dates show."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _written(self) -> list[Written]:
        return [each for each in written_dates(self._text[:_CLUES_WITHIN]) if not each.is_doubtful]

    @cached_property
    def has_pairs(self) -> bool:
        """Whether it writes dates as 4/28."""
        return any(each.either_order and not each.year for each in self._written)

    @cached_property
    def _orders(self) -> set[tuple[str, bool]]:
        """For each date that has only one order, its separator and whether that is day first."""
        dates = {(match[2], int(match[1]), int(match[3])) for match in _NUMERIC.finditer(self._text)}
        dates |= {(_separator(self._text, it), it.day, it.month) for it in self._written if it.either_order}
        return {(mark, a > 12) for mark, a, b in dates if 0 < min(a, b) <= 12 < max(a, b) <= 31}

    def orders(self, separator: str) -> set[bool]:
        """Dates that are written alike count first: a German mail may quote an American one."""
        alike = {day_first for mark, day_first in self._orders if mark == separator}
        return alike or {day_first for _, day_first in self._orders}

    @cached_property
    def certain(self) -> list[date]:
        """The dates that have a year and only one reading, in the document's order."""
        dates = [(each, each.year) for each in self._written if each.year]
        readings = [
            {day for pair in _pairs(each, set()) for day in _valid(year, *pair)} for each, year in dates
        ]
        return [days.pop() for days in readings if len(days) == 1]


def _separator(text: str, written: Written) -> str:
    return text[written.start : written.end].lstrip("0123456789 ")[:1]


def _valid(year: int, month: int, day: int) -> list[date]:
    with suppress(ValueError):
        return [date(year, month, day)]
    return []


def _pairs(written: Written, orders: set[bool]) -> list[tuple[int, int]]:
    """Each (month, day) that it can be. As parsed, a date in either order has its day first."""
    as_parsed, swapped = (written.month, written.day), (written.day, written.month)
    if not written.either_order or written.day > 12:
        return [as_parsed]
    if written.month > 12 or orders == {False}:
        return [swapped]
    return [as_parsed] if orders == {True} else [as_parsed, swapped]


def _near(passage: Passage, written: Written, month: int, day: int, issued: date) -> list[date]:
    """A date without a year is the one near the issue date. Far from it, the sentence must say which way."""
    before = passage.text[max(written.start - 40, 0) : written.start]
    after = passage.text[written.end : written.end + 30]
    for shift, words in _YEAR_WORDS.items():
        if re.search(rf"(?i)(?:{words})[ ,的]*(?:(?:on|am|le|el|op) )?\Z", before) or re.match(
            rf"(?i)[ ,]*(?:(?:of|del?) )?(?:{words})", after
        ):
            return _valid(issued.year + shift, month, day)
    days = [each for shift in (-1, 0, 1) for each in _valid(issued.year + shift, month, day)]
    past = [each for each in days if 0 <= (issued - each).days <= 366][-1:]
    coming = [each for each in days if 0 < (each - issued).days <= 366][:1]
    since = (issued - past[0]).days if past else 366
    sentence = re.split(r"[a-z]{4}[.!?]\s|。", before)[-1]
    ahead, behind = bool(_AHEAD.search(sentence)), bool(_BEHIND.search(sentence))
    if since <= 92 or (behind and not ahead and since <= 320):
        return past
    return coming if since > 183 or (ahead and not behind) else []


def meanings(passage: Passage, written: Written, context: Context, clues: Clues) -> list[date]:
    """The days that it can mean."""
    if _OTHER_CALENDAR.search(passage.text[max(written.start - 4, 0) : written.start]):
        return []
    if written.is_doubtful and not clues.has_pairs:
        return []
    pairs = _pairs(written, set())
    if len(set(pairs)) > 1:
        given, separator = context.day_first, _separator(passage.text, written)
        pairs = _pairs(written, clues.orders(separator) if given is None else {given})
    if written.year is None:
        anchors = [context.issued_at.date()] if context.issued_at else clues.certain[:1]
        return [day for anchor in anchors for pair in pairs for day in _near(passage, written, *pair, anchor)]
    days = [day for pair in pairs for day in _valid(written.year, *pair)]
    # The document may spell the same date out elsewhere, as an invoice's embedded XML does.
    return [day for day in days if len(days) > 1 and day in clues.certain] or days


def quoted_dates(passage: Passage) -> list[Written]:
    """A quote may leave out the year, which is then read from the document, but not a part of it."""

    def cuts_year(written: Written) -> bool:
        edges = [edge for edge in (passage.start, passage.end) if written.start < edge < written.end]
        return any(passage.text[edge - 1 : edge + 1].isdigit() for edge in edges)

    return [each for each in written_dates(passage.text) if passage.holds(*each.core) and not cuts_year(each)]


def dates(passage: Passage, value: date, context: Context, clues: Clues) -> list[Found]:
    return [
        Found(written.start, written.end, day.isoformat(), day == value)
        for written in quoted_dates(passage)
        for day in meanings(passage, written, context, clues)
    ]
