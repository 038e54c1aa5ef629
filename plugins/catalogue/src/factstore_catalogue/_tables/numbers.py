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
# The signs that stand for one currency. $, ¥, kr and Rs stand for several.
_CODE_FOR = {
    "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₫": "VND", "₪": "ILS", "฿": "THB",
    "₱": "PHP", "元": "CNY", "RMB": "CNY", "CN¥": "CNY", "円": "JPY", "JP¥": "JPY", "ZŁ": "PLN", "KČ": "CZK",
    "US$": "USD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "R$": "BRL",
}  # fmt: skip
_PARTS = re.compile(
    r"(?P<open>[-+(]?) ?(?P<before>[^-+()\d,. ]+\.?(?<![^rs]\.)|) ?(?P<sign>[-+(]?) ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?P<exponent>[Ee][-+]?\d{1,2})?"
    r" ?(?P<close>[-+)]?) ?(?P<after>[^-+()\d, ]*) ?(?P<end>[-)]?)",
    re.ASCII,
).fullmatch
# Debit and credit. A single letter, or one in front, counts only beside cents: 12 C and CR 1001 are no amounts.
_MARK = re.compile(
    r"(?:(?<![a-z])\(?(?P<long>dr|db|cr)\.?\)?|(?<=[.,]\d\d) ?(?P<short>[dcsh]))$|^(?P<front>dr|cr) (?=.*[.,]\d\d$)",
    re.IGNORECASE,
).search

Side = Literal["debit", "credit"]

# What a column of signs holds.
_DEBITS = (
    "- d dr db dbit deb debit debet debito débit débito s soll af out withdrawal expense 支出 支 借 出金"
    " outgoing outflow ausgang ausgabe belastung cargo egreso saída addebito uscita uttag borç obciążenie"
    " расход списание дебет 借方 출금"
)
_CREDITS = (
    "+ c cr crdt cred credit kredit credito crédit crédito h haben bij in deposit income 收入 收 贷 入金"
    " incoming inflow eingang einnahme gutschrift abono ingreso entrada accredito entrata insättning alacak uznanie"
    " приход зачисление кредит 贷方 입금"
)
_SIDES: dict[str, Side] = {
    **dict.fromkeys(_DEBITS.split(), "debit"),
    **dict.fromkeys(_CREDITS.split(), "credit"),
}


def number_readings(cell: str) -> tuple[Decimal | None, Decimal | None] | None:
    """The number if the decimal mark is a point, and if it is a comma; None where it can't be that.

    A debit, such as 45.20 DR, is below zero. Returns None for a blank cell, and raises BadValue if it is no
    number either way.
    """
    if type(cell) is Number or (cell.isascii() and cell.isdigit()):
        return (number := Decimal(cell)), number
    if _HAS_CENTS(cell):  # the usual spelling, at a tenth of the cost
        return Decimal(cell), None
    text = read_text(cell)
    if text is None or text.casefold() in PLACEHOLDERS:
        return None
    parts, side = _split(text)
    if not parts:
        raise BadValue(text, "is not a number")
    signs = (parts["open"] + parts["sign"], parts["close"] + parts["end"])
    is_negative = signs in (("-", ""), ("", "-"), ("(", ")"))
    if not (is_negative or signs in (("", ""), ("+", ""), ("", "+"))) or (is_negative and side == "credit"):
        raise BadValue(text, "is not a number")
    exponent = parts["exponent"] or ""
    if exponent and int(exponent[1:]) > 10:
        raise BadValue(text, "was rounded by a spreadsheet, and its digits are lost")
    minus = "-" if is_negative or side == "debit" else ""
    point, comma = _read(".", minus, parts["digits"], exponent), _read(",", minus, parts["digits"], exponent)
    if point is None and comma is None:
        raise BadValue(text, "is not a number")
    return point, comma


def _split(text: str) -> tuple[re.Match[str] | None, Side | None]:
    # Only full-width forms and spaces are folded: 5² and 1½ must not turn into other numbers.
    plain = re.sub(r"[\uff01-\uffe6\s]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    plain = plain.removeprefix("'").translate(_SIGNS)
    side: Side | None = None
    if mark := _MARK(plain):
        side = "credit" if mark[mark.lastgroup or 0][0] in "cChH" else "debit"
        plain = (plain[: mark.start()] + plain[mark.end() :]).strip()
    parts = _PARTS(plain)
    is_number = parts and all(map(_is_currency, filter(None, parts.group("before", "after"))))
    return parts if is_number else None, side


def marks_on(cell: str) -> tuple[str | None, Side | None]:
    """The currency that is written with a number, as `currency_code` gives it, and its DR or CR."""
    if _HAS_CENTS(cell) or cell.isdigit() or not is_number(cell):
        return None, None
    parts, side = _split(read_text(cell) or "")
    if not parts:
        return None, None
    affixes = sorted(map(currency_code, filter(None, parts.group("before", "after"))), key=is_currency_code)
    return affixes[-1] if affixes else None, side


def side_of(mark: str) -> Side | None:
    """For a word such as Dr, or several that agree, as in 借 Dr."""
    sides = {_SIDES.get(word) for word in re.findall(r"[^\s./()]+", mark.casefold())}
    return sides.pop() if len(sides) == 1 else None


def read_mark(cell: str) -> str:
    """What a cell says of debit and credit, in lower case: its word, or an amount's own DR or CR."""
    return (marks_on(cell)[1] or "") if is_number(cell) else (read_text(cell) or "").casefold()


def read_currency(cell: str) -> str | None:
    """The currency that a cell names, or that is written with its amount."""
    text = read_text(cell)
    if text is None or text.casefold() in PLACEHOLDERS:
        return None
    return marks_on(cell)[0] if is_number(cell) else currency_code(text)


def currency_code(text: str) -> str:
    """The ISO code for usd, € or RMB. Anything else stays as it is."""
    code = text.upper()
    return code if code in _CURRENCY_CODES else _CODE_FOR.get(code, text)


def is_currency_code(text: str) -> bool:
    return text in _CURRENCY_CODES


def _is_currency(affix: str) -> bool:
    # In lower case only the common codes count: "3 cup" and "2 pen" are no money.
    return (
        affix in _CURRENCY_CODES or _CURRENCY_SIGN(affix) is not None or affix.upper() in _CODE_FOR.values()
    )


def _read(mark: Literal[".", ","], minus: str, digits: str, exponent: str) -> Decimal | None:
    number = parse_number(digits, mark)
    if number is None or (exponent and not digits.replace(mark, "").isdigit()):  # a mantissa has no thousands
        return None
    number = Decimal(f"{minus if number else ''}{number:f}{exponent}")
    return Decimal(f"{number:f}") if exponent else number


def is_number(cell: str) -> bool:
    try:
        return number_readings(cell) is not None
    except BadValue:
        return False
