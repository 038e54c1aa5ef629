"""The numbers that a quote states."""

import re
from collections.abc import Iterator
from decimal import Decimal

from factstore_formats import ENGLISH_MONTHS

from . import _chinese
from ._affixes import signed
from ._calendar import written_dates
from ._cells import SPACED, cells
from ._fold import CJK, WORD
from ._instants import TIME
from ._notation import MACHINE_FIELD, Habits, value_of
from ._types import Found, Passage, Place
from ._units import COUNTED, UNITS
from ._words import GROUPED_CODE

_MAX_LENGTH = 60
_UNSETTLED = (
    "nothing shows whether {!r} is one number or several cells. "
    "Look at the columns and their sums, and give your reading with a confidence below 1"
)
_NOT_NUMBERS = (
    TIME,
    GROUPED_CODE,
    # Telephone numbers, and addresses on the web.
    re.compile(r"\+\d{1,3}(?:[ .-]\(?\d{1,8}\)?){2,6}|\b0\d(?: \d\d){4}|\(\d{3}\) ?\d{3}[ -]\d{4}"),
    re.compile(
        r"\b(?:tel|phone|fax|mobile)[.: ]+[\d ()+-]{6,24}|https?://\S+|\b\d+@\w+\.[a-z]", re.IGNORECASE
    ),
    re.compile(rf"[{CJK}][\d.,]{{1,12}}(?<![.,])\n[ \x1f]*\d[\d.,]*[{CJK}]"),  # one wrapped number, or two
    re.compile(r"(?<=[^\W\d],)\d+,[\d.,]+"),  # cells of a CSV row
    re.compile(rf"\b(?:{'|'.join(ENGLISH_MONTHS)}) (?:19|20)\d\d\b(?! ?{UNITS})", re.IGNORECASE),
)
_SIZES = re.compile(
    rf"(?<!{WORD})(?<![-/.,])[1-9][\d.,]*+(?:x[1-9][\d.,]*+)+(?={UNITS}|(?![-/]?{WORD}))", re.I
)
_EURO_AS_COMMA = re.compile(r"(?<=\d)€(?=\d\d(?![\d.,]?\d))")
_UNIT_PRICE = re.compile(r"(?:unit price|unitaire|unitario|einzelpreis|stukprijs)\W{1,4}(?:\w{3} )?\Z", re.I)


def _value(text: str, start: int, end: int, habits: Habits) -> Decimal | None:
    run, before = text[start:end], text[max(start - 60, 0) : start]
    if MACHINE_FIELD.match(before.rsplit("\n", 1)[-1]) and re.fullmatch(r"\d+\.\d+", run):
        return Decimal(run)
    if text.startswith(",-", end):  # "1.089,-" has no cents
        return value_of(run + ",0", habits)
    counted, unit_price = bool(COUNTED.match(text, end)), bool(_UNIT_PRICE.search(before))
    return value_of("0" + run if run[0] in ".," else run, habits, counted=counted, unit_price=unit_price)


def _hide(text: str, spans: list[Place]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)


def numbers(passage: Passage, wanted: Decimal, habits: Habits) -> list[Found]:
    return [found for found in _numbers(passage, wanted, habits) if passage.holds(found.start, found.end)]


def _numbers(passage: Passage, wanted: Decimal, habits: Habits) -> Iterator[Found]:
    def found(start: int, end: int, value: Decimal) -> Found:
        return Found(start, end, f"{value:f}", wanted.is_finite() and value == wanted)

    # "60x40x35cm" is three numbers, and "12€50" is one.
    text = _SIZES.sub(lambda sizes: sizes[0].lower().replace("x", "×"), _EURO_AS_COMMA.sub(",", passage.text))
    # The last digits of a date or a code must not be taken for the head of "1 500".
    spans = [(written.start, written.end) for written in written_dates(text) if not written.is_doubtful]
    visible = _hide(text, spans + [match.span() for other in _NOT_NUMBERS for match in other.finditer(text)])
    chinese = list(_chinese.runs(visible))
    yield from (found(start, end, value) for start, end, value in chinese if value is not None)
    for match in SPACED.finditer(_hide(visible, [(start, end) for start, end, _ in chinese])):
        if len(match[0]) > _MAX_LENGTH or match.end() <= passage.start or match.start() >= passage.end:
            continue
        places = cells(passage, *match.span(), habits)
        if places is None:
            groups = match[0].split()
            readings = [value_of(run, habits) for run in (match[0], " ".join(groups[1:]), *groups)]
            is_wanted = wanted.is_finite() and wanted in readings
            yield Found(*match.span(), "", is_wanted, _UNSETTLED.format(match[0]))
        for start, end in places or ():
            if re.fullmatch(r"[\s$€£(-]?[.,]", text[max(start - 2, 0) : start]):  # .75
                start -= 1
            value = _value(text, start, end, habits)
            if value is not None and (token := signed(text, start, end, value)):
                yield found(*token)
