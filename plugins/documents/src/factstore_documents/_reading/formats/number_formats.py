"""A cell's value as its number format shows it, with English separators and month names."""

import operator
import re
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from itertools import groupby

from factstore_formats import ENGLISH_MONTHS

# Those that a file names only by number. The currency of 5 to 8 and 41 to 44 is that of the reader's computer.
BUILT_IN = {1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%"}
BUILT_IN |= {15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy"}
BUILT_IN |= dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)")
BUILT_IN |= dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)")

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]?|[\\_*].|(?i:general|y+|m+|d+|e[+-])|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]").fullmatch
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_DIGITS = ("0", "#", "?")
_NO_DIGIT = {"0": "0", "#": "", "?": ""}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_LONGEST = 255
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)

Section = tuple[str, ...]


def shown(value: object, code: str) -> str | None:
    """None where the plain value says it better: times, fractions, exponents, and dates in digits alone."""
    if not code or len(code) > _LONGEST or isinstance(value, bool):
        return None
    sections = _sections(code)
    if isinstance(value, str):
        section = next((one for one in sections if "@" in one), None)
        text = section and "".join(value if token == "@" else _literal(token) for token in section)
    elif isinstance(value, date):
        text = _date(value, sections[0])
    elif isinstance(value, int | float):
        text = _number(Decimal(f"{value:.15g}"), [one for one in sections[:3] if "@" not in one])
    else:
        return None
    return " ".join(text.split()) if isinstance(text, str) else None


@lru_cache(maxsize=1000)
def _sections(code: str) -> list[Section]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return list(map(tuple, sections))


def _literal(token: str) -> str:
    """Colours, padding and locales show nothing."""
    if token.startswith("[$"):
        return re.sub(r"-(?:[0-9A-Fa-f]+|[a-z]{1,3}-[\w,-]+)$", "", token[2:-1])
    if token[0] == "\\":
        return token[1:]
    return token.strip('"') if token[0] == '"' else "" if token[0] in "[_*" else token


def _date(day: date, section: Section) -> str | None:
    """Where it names the month or leaves out the day. 01/05/2026 would only add doubt about the order."""
    codes = {token.lower() for token in section if token.isascii() and token.isalpha()}
    month, weekday = ENGLISH_MONTHS[day.month - 1].capitalize(), _WEEKDAYS[day.weekday()]
    parts = {"d": f"{day.day}", "dd": f"{day:%d}", "ddd": weekday[:3], "dddd": weekday}
    parts |= {"m": f"{day.month}", "mm": f"{day:%m}", "mmm": month[:3], "mmmm": month}
    parts |= {"yy": f"{day:%y}", "yyyy": f"{day.year}"}
    if not codes or not codes <= parts.keys() or (codes & {"d", "dd"} and codes & {"m", "mm"}):
        return None
    return "".join(parts.get(token.lower()) or _literal(token) for token in section)


def _number(value: Decimal, sections: list[Section]) -> str | None:
    if not sections or not value.is_finite():
        return None
    section, is_signed = _section_for(value, sections)
    is_general = any(token.lower() == "general" for token in section)
    if "/" in section or any(
        re.fullmatch(r"(?i)e[+-]|y+|m+|d+|h|s|\[(?:[hms]+|db.*)\]", one) for one in section
    ):
        return None
    if is_general:
        size = abs(value)
        text = "".join(f"{size:f}" if token.lower() == "general" else _literal(token) for token in section)
    else:
        text, size = _digits(abs(value), section)
    return "-" * (is_signed and value < 0 and size != 0) + text.strip()


def _section_for(value: Decimal, sections: list[Section]) -> tuple[Section, bool]:
    """And whether a minus must be added: a section for negative numbers has its own way to show them."""
    usual = [(">" if len(sections) > 2 else ">=", "0"), ("<", "0")]
    conditions = [next((found.groups() for found in map(_CONDITION, one) if found), None) for one in sections]
    for number, (section, given) in enumerate(zip(sections, conditions, strict=True)):
        if not given and number == len(sections) - 1:
            return section, number == 0 or any(conditions)
        comparison, limit = given or usual[number]
        if _COMPARISONS.get(comparison, operator.ne)(value, Decimal(limit)):
            return section, not (comparison.startswith("<") and comparison != "<>" and Decimal(limit) <= 0)
    return ("General",), True


def _digits(size: Decimal, section: Section) -> tuple[str, Decimal]:
    """The text, and the number as it was rounded."""
    tokens: list[str] = []
    is_grouped = False
    runs = [(is_comma, list(run)) for is_comma, run in groupby(section, ",".__eq__)]
    for number, (is_comma, run) in enumerate(runs):
        if not (is_comma and tokens and tokens[-1] in (*_DIGITS, ".")):
            tokens += run
        elif runs[number + 1 :] and runs[number + 1][1][0] in _DIGITS:
            is_grouped = True
        else:  # each comma after the digits divides by a thousand
            size = size.scaleb(-3 * len(run))
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = (
        [n for n in part if tokens[n] in _DIGITS] for part in (range(point), range(point, len(tokens)))
    )
    size = size.scaleb(2 * tokens.count("%")).quantize(Decimal(1).scaleb(-len(after)), context=_EXACT)
    whole, _, fraction = f"{size:f}".partition(".")
    whole = whole.lstrip("0").zfill(
        next((len(before) - k for k, n in enumerate(before) if tokens[n] == "0"), 0)
    )
    digits = re.findall(r"\d,?", re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole) if is_grouped else whole)
    pieces = list(map(_literal, tokens))
    for n in reversed(before):
        pieces[n] = digits.pop() if digits else ""
    if before or after:  # the first place takes the digits that are left
        first = before[0] if before else point
        pieces[first] = "".join(digits) + pieces[first]
    for k, n in enumerate(after):
        pieces[n] = fraction[k] if fraction[k:].strip("0") else _NO_DIGIT[tokens[n]]
    return "".join(pieces), size
