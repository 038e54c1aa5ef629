"""The numbers that a quote states."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from factstore_formats import ENGLISH_MONTHS

from . import _chinese
from ._affixes import Token, signed
from ._calendar import written_dates
from ._fold import CJK, WORD
from ._instants import TIME
from ._notation import MACHINE_FIELD, Habits, value_of
from ._types import Passage, Place
from ._units import COUNTS, CURRENCY, UNITS
from ._words import GROUPED_CODE

_MAX_LENGTH = 60
_PLAIN = re.compile(r"\d+(?:[.,']\d+)*")
_SPACED = re.compile(r"(?<!\d)(?<![A-Z]-)\d{1,3}(?:[ \xa0]\d{3}(?!\d))+(?:[.,]\d+)*|\d+(?:[.,']\d+)*")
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
_COUNTED = re.compile(rf"[ \xa0]?(?:(?:{COUNTS})\b|[个件箱套只])", re.IGNORECASE)
_UNIT_PRICE = re.compile(r"(?:unit price|unitaire|unitario|einzelpreis|stukprijs)\W{1,4}(?:\w{3} )?\Z", re.I)
_ONE_AMOUNT = re.compile(
    r"(?:\b(?:(?:sub|sous-)?totaa?le?|\w*summe|gesamt\w*|\w*betrag|montant|amount|due|balance|solde|ttc|ht"
    r"|netto|brutto|payer|pagar|betalen|importe|\w*bedrag|de|of|von|is|ist|est|for|pour|für)[ \xa0]+"
    rf"|[:=][ \xa0]*|(?<![\d,] )(?<!\d){CURRENCY} ?|[-−({CJK}])\Z",
    re.IGNORECASE,
)


def _row_values(text: str, habits: Habits) -> list[Decimal]:
    runs = dict.fromkeys(match.span() for pattern in (_PLAIN, _SPACED) for match in pattern.finditer(text))
    return [value for start, end in runs if (value := value_of(text[start:end], habits))]


def _cells(text: str, start: int, end: int, habits: Habits) -> list[Place]:
    """Whether "2 104,90" is one number or a quantity and a price. Neither, if nothing settles it."""
    run, whole = text[start:end], [(start, end)]
    joined = value_of(run, habits)
    if " " not in run:
        return whole
    if joined is None:
        return []
    cut = start + run.index(" ")
    split = [(start, cut), (cut + 1, end)]
    first, rest = (value_of(text[a:b], habits) for a, b in split)
    before = text[max(start - 80, 0) : start].rsplit("\n", 1)[-1]
    after = text[end : end + 80].split("\n")[0]
    if first is None or rest is None:
        return whole
    earlier, later = _row_values(before, habits), _row_values(after, habits)
    if first * rest in later:
        return split
    if any(a * joined in later for a in earlier) or any(a * b == joined for a, b in combinations(earlier, 2)):
        return whole
    if _ONE_AMOUNT.search(before):
        return whole
    if run[-4] == " ":  # no fraction
        return whole if _COUNTED.match(after) and not earlier else []
    if habits.groups_otherwise and not habits.groups_by_space:
        return split
    in_row = habits.has_table or bool(later)
    return whole if not in_row and ("," in run or habits.groups_by_space) else []


def _value(text: str, start: int, end: int, habits: Habits) -> Decimal | None:
    run, before = text[start:end], text[max(start - 60, 0) : start]
    if MACHINE_FIELD.match(before.rsplit("\n", 1)[-1]) and re.fullmatch(r"\d+\.\d+", run):
        return Decimal(run)
    if text.startswith(",-", end):  # "1.089,-" has no cents
        return value_of(run + ",0", habits)
    counted, unit_price = bool(_COUNTED.match(text, end)), bool(_UNIT_PRICE.search(before))
    return value_of("0" + run if run[0] in ".," else run, habits, counted=counted, unit_price=unit_price)


def _hide(text: str, spans: list[Place]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)


def _tokens(passage: Passage, habits: Habits) -> Iterator[Token]:
    # "60x40x35cm" is three numbers, and "12€50" is one.
    text = _SIZES.sub(lambda sizes: sizes[0].lower().replace("x", "×"), _EURO_AS_COMMA.sub(",", passage.text))
    # The last digits of a date or a code must not be taken for the head of "1 500".
    spans = [(written.start, written.end) for written in written_dates(text)]
    visible = _hide(text, spans + [match.span() for other in _NOT_NUMBERS for match in other.finditer(text)])
    chinese = list(_chinese.runs(visible))
    yield from ((start, end, value) for start, end, value in chinese if value is not None)
    for match in _SPACED.finditer(_hide(visible, [(start, end) for start, end, _ in chinese])):
        if len(match[0]) > _MAX_LENGTH or match.end() <= passage.start or match.start() >= passage.end:
            continue
        for start, end in _cells(text, *match.span(), habits):
            if re.fullmatch(r"[\s$€£(-]?[.,]", text[max(start - 2, 0) : start]):  # .75
                start -= 1
            value = _value(text, start, end, habits)
            if value is not None and (token := signed(text, start, end, value)):
                yield token


def numbers(passage: Passage, habits: Habits) -> list[Decimal]:
    return [value for start, end, value in _tokens(passage, habits) if passage.holds(start, end)]
