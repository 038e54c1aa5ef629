"""Numbers as people write them, read under both decimal marks."""

import re
import unicodedata
from decimal import Decimal
from typing import Literal

from iso4217 import Currency

from factstore_formats import parse_number

from .cells import Number, read_text
from .errors import BadValue

# What stands for "no value" in a column of numbers or dates.
PLACEHOLDERS = frozenset({"-", "--", "–", "—", "n/a", "na", "nan", "nat", "null", "none", "\\n"})

_HAS_CENTS = re.compile(r"-?[0-9]+\.[0-9][0-9]?").fullmatch
_SIGNS = str.maketrans({"−": "-", "–": "-", "‑": "-", "△": "-", "▲": "-", "’": "'"})
_CURRENCY_SIGN = re.compile(r"[A-Z]{0,3}[$€£¥₹₩₽₺₫₪฿₱]|元|円|RMB|kr\.?|zł|Kč|Fr\.?|Rs\.?").fullmatch
_CURRENCY_CODES = frozenset(currency.code for currency in Currency)
_PARTS = re.compile(
    r"(?P<open>[-+(]?) ?(?P<before>[^-+()\d,. ]+\.?(?<![^rs]\.)|) ?(?P<sign>[-+(]?) ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?P<exponent>[Ee][-+]?\d{1,2})?"
    r" ?(?P<close>[-)]?) ?(?P<after>[^-+()\d, ]*) ?(?P<end>[-)]?)",
    re.ASCII,
).fullmatch


def number_readings(cell: str) -> tuple[Decimal | None, Decimal | None] | None:
    """The number if the decimal mark is a point, and if it is a comma; None where it can't be that.

    Returns None for a blank cell, and raises BadValue if it is no number either way.
    """
    if type(cell) is Number or (cell.isascii() and cell.isdigit()):
        return (number := Decimal(cell)), number
    if _HAS_CENTS(cell):  # the usual spelling, at a tenth of the cost
        return Decimal(cell), None
    text = read_text(cell)
    if text is None or text.casefold() in PLACEHOLDERS:
        return None
    # Only full-width forms and spaces are folded: 5² and 1½ must not turn into other numbers.
    plain = re.sub(r"[\uff01-\uffe6\s]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    parts = _PARTS(plain.removeprefix("'").translate(_SIGNS))
    if not parts or not all(map(_is_currency, filter(None, parts.group("before", "after")))):
        raise BadValue(text, "is not a number")
    signs = (parts["open"] + parts["sign"], parts["close"] + parts["end"])
    if signs not in (("", ""), ("+", ""), ("-", ""), ("", "-"), ("(", ")")):
        raise BadValue(text, "is not a number")
    exponent = parts["exponent"] or ""
    if exponent and int(exponent[1:]) > 10:
        raise BadValue(text, "was rounded by a spreadsheet, and its digits are lost")
    minus = "" if signs in (("", ""), ("+", "")) else "-"
    point, comma = _read(".", minus, parts["digits"], exponent), _read(",", minus, parts["digits"], exponent)
    if point is None and comma is None:
        raise BadValue(text, "is not a number")
    return point, comma


def _is_currency(affix: str) -> bool:
    return affix in _CURRENCY_CODES or _CURRENCY_SIGN(affix) is not None


def _read(mark: Literal[".", ","], minus: str, digits: str, exponent: str) -> Decimal | None:
    number = parse_number(digits, mark)
    if number is None or (exponent and not digits.replace(mark, "").isdigit()):  # a mantissa has no thousands
        return None
    number = Decimal(f"{minus}{number:f}{exponent}")
    return Decimal(f"{number:f}") if exponent else number


def is_number(cell: str) -> bool:
    try:
        return number_readings(cell) is not None
    except BadValue:
        return False
