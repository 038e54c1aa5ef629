"""Whether digits with spaces between them, such as "2 104,90", are one number or a table's cells."""

import re
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from ._fold import CJK, LETTER
from ._notation import QUANTITY, Habits, value_of
from ._types import Passage, Place
from ._units import COUNTED, CURRENCY, MONEY_BEFORE, ending

SPACED = re.compile(r"(?<!\d)(?<![A-Z]-)\d{1,3}(?:[ \xa0]\d{3}(?!\d))+(?:[.,]\d+)*|\d+(?:[.,']\d+)*")
_PLAIN = re.compile(r"\d+(?:[.,']\d+)*")
_REACH = 4000  # how far above a row its table is looked at
_MAX_ROWS, _MAX_SUMS = 60, 500

_TOTALS = r"(?:sub|sous-)?totaa?l(?:e|s|es)?|sum|\w*summe|gesamt\w*"
_TOTAL = re.compile(rf"\b(?:{_TOTALS})\b|[合总小]计", re.IGNORECASE)
_AMOUNT_LABEL = ending(
    rf"\b(?:{_TOTALS}|\w*betrag|montant|amount|due|balance|solde|ttc|ht|netto|brutto|payer|pagar|betalen|importe"
    r"|\w*bedrag|vat|tva|iva|btw|mwst\.?)[ \xa0]+"
)
_OPENS_A_NUMBER = ending(
    rf"\b(?:de|of|von|is|ist|est|for|pour|für)[ \xa0]+|[:=][ \xa0]*|(?<![\d,] )(?<!\d){CURRENCY} ?|[-−({CJK}]"
)
_BOUNDARY = r"\t|\||  "
_CELL_START = ending(rf"(?:\A|{_BOUNDARY}) ?[-−(]?(?:{CURRENCY} ?)?[-−]?")
_CELL_END = re.compile(rf"\)?(?: ?(?:{CURRENCY}|{LETTER}{{1,8}}\.?))? ?(?:\Z|{_BOUNDARY})", re.IGNORECASE)
_NUMBERS_ONLY = re.compile(rf"(?:\s+{CURRENCY}?[\d.,%]*)*+", re.IGNORECASE)
_MONEY_COLUMN = re.compile(
    r"amount|total|price|value|betrag|preis|summe|montant|prix|importe|precio|bedrag|prijs|totaal|金额|单价",
    re.I,
)


class _Row(NamedTuple):
    """The line around the digits, and the lines above it, nearest first."""

    before: str
    run: str
    after: str
    above: list[str]

    @classmethod
    def around(cls, passage: Passage, start: int, end: int) -> "_Row":
        at = passage.offset + start
        *above, before = passage.document[max(at - _REACH, 0) : at].split("\n")
        after = passage.text[end : end + 80].partition("\n")[0].rstrip()
        lines = [line[-300:] for line in above[::-1][:_MAX_ROWS] if re.search(r"\w", line)]
        return cls(before[-80:], passage.text[start:end], after, lines)

    @property
    def fills_a_cell(self) -> bool:
        has_cells = re.search(_BOUNDARY, (self.before + self.run + self.after).strip())
        return bool(has_cells and _CELL_START.search(self.before) and _CELL_END.match(self.after))


def _values(text: str, habits: Habits, *patterns: re.Pattern[str]) -> list[Decimal]:
    runs = dict.fromkeys(match.span() for pattern in patterns for match in pattern.finditer(text))
    return [value for start, end in runs if (value := value_of(text[start:end], habits)) is not None]


def cells(passage: Passage, start: int, end: int, habits: Habits) -> list[Place] | None:
    """The numbers that the digits are, or None if nothing settles it."""
    run, whole = passage.text[start:end], [(start, end)]
    if " " not in run:
        return whole
    joined, cut = value_of(run, habits), start + run.index(" ")
    first, rest = (value_of(passage.text[a:b], habits) for a, b in ((start, cut), (cut + 1, end)))
    if joined is None:
        return []
    if first is None or rest is None:
        return whole
    row = _Row.around(passage, start, end)
    if re.search(rf"{LETTER}[-/]?\Z", row.before) and not MONEY_BEFORE.search(row.before.rstrip("-")):
        others = cells(passage, cut + 1, end, habits)  # the first digits end a code, as in "A4 500"
        return others and [(start, cut), *others]
    is_one = _by_product(row, joined, first, rest, habits)
    if is_one is None:
        is_one = _by_column_sums(row, joined, first, rest, habits)
    if is_one is None and _has_a_column_each(row, habits):
        return [(start + group.start(), start + group.end()) for group in re.finditer("[^ ]+", run)]
    if is_one is None:
        is_one = _by_wording(row, habits)
    return None if is_one is None else whole if is_one else [(start, cut), (cut + 1, end)]


def _by_product(row: _Row, joined: Decimal, first: Decimal, rest: Decimal, habits: Habits) -> bool | None:
    """By quantity times price in the row."""
    earlier, later = (_values(text, habits, _PLAIN, SPACED) for text in (row.before, row.after))
    if joined in later or any(a * joined in later for a in earlier):
        return True
    if any(a * b == joined for a, b in combinations(earlier, 2)):
        return True
    return False if first * rest in later and not (first == 1 and row.fills_a_cell) else None


def _by_column_sums(row: _Row, joined: Decimal, first: Decimal, rest: Decimal, habits: Habits) -> bool | None:
    """For a total, by what the rows above add up to. Both readings do where those rows are as doubtful."""
    if not _TOTAL.search(row.before):
        return None
    following = len(SPACED.findall(row.after))
    amounts = _sums(row.above, following, habits)
    are_two = rest in amounts and first in _sums(row.above, None, habits)
    if joined not in amounts:
        return False if are_two else None
    if not are_two or row.fills_a_cell:
        return True
    nearest = row.above[0]
    lacks_a_quantity = len(SPACED.findall(nearest)) == following + 1 and not _TOTAL.search(nearest)
    return False if lacks_a_quantity and any(map(QUANTITY.search, row.above)) else None


def _sums(lines: list[str], from_right: int | None, habits: Habits) -> set[Decimal]:
    """What the nearest rows can add up to in one column, or with any one number from each."""
    sums: set[Decimal] = set()
    running = {Decimal(0)}
    for line in lines:
        readings = [_values(line, habits, pattern) for pattern in (_PLAIN, SPACED)]
        if from_right is not None:
            readings = [values[::-1][from_right : from_right + 1] for values in readings]
        if choices := {value for values in readings for value in values}:
            running = {total + value for total in running for value in choices}
            sums |= running
            if _TOTAL.search(line):  # the rows above a subtotal add up to it
                running = {Decimal(0)}
        if len(running) > _MAX_SUMS:
            break
    return sums


def _has_a_column_each(row: _Row, habits: Habits) -> bool:
    """Whether a table that has lost its gaps shows, by its heading or another row, a column for each group."""
    if row.fills_a_cell or _AMOUNT_LABEL.search(row.before) or _OPENS_A_NUMBER.search(row.before):
        return False
    if not (row.above and _NUMBERS_ONLY.fullmatch(row.after)):
        return False
    line, is_whole = row.before + row.run + row.after, row.run[-4] == " "
    for other in row.above:
        if not re.search(r"\d", other):
            break
        if _TOTAL.search(other) or not _last_numbers(other):
            return False
        if _last_numbers(other) == _last_numbers(line) and SPACED.findall(other) == _PLAIN.findall(other):
            return True
    if QUANTITY.search(other) and _MONEY_COLUMN.search(other):
        return _last_numbers(line) == 2  # a quantity and an amount, at the least
    if not is_whole or habits.groups_by_space or re.search(r"[:,!?]|\.\Z", other):
        return False
    is_heading = len(other.split()) == len(line.split()) and not any(map(str.islower, other.split()))
    return is_heading or (not habits.continental and row.run.index(" ") == 3)


def _last_numbers(line: str) -> int:
    """How many numbers the line ends with."""
    words = re.sub(CURRENCY, " ", line).split()[::-1]
    return next((n for n, word in enumerate(words) if not _PLAIN.fullmatch(word)), len(words))


def _by_wording(row: _Row, habits: Habits) -> bool | None:
    """By the cell's boundaries, a label or a unit, and how the document writes its other numbers."""
    if row.fills_a_cell or _OPENS_A_NUMBER.search(row.before):
        return True
    never_spaces = habits.groups_otherwise and not habits.groups_by_space
    in_row = habits.has_table or bool(_PLAIN.search(row.after))
    if _AMOUNT_LABEL.search(row.before):
        # Where a point marks decimals, spaces seldom group thousands, and a total may follow its quantity.
        may_be_two = habits.has_table and _TOTAL.search(row.before) and not habits.groups_by_space
        if may_be_two and never_spaces:
            return False
        return None if may_be_two and not (habits.continental or "," in row.run) else True
    if row.run[-4] == " ":  # no fraction
        return True if COUNTED.match(row.after) and not _PLAIN.search(row.before) else None
    if never_spaces:
        return False
    return True if not in_row and ("," in row.run or habits.groups_by_space) else None
