"""What the characters around a number make of it: a sign, a multiple, or part of something else."""

import re
from decimal import Decimal

from ._fold import CJK, LETTER, WORD
from ._signs import sign_of
from ._units import CURRENCY, MONEY_AFTER, MONEY_BEFORE, UNIT_AFTER, UNITS, ending

# A number's start, end and value.
Token = tuple[int, int, Decimal]

_POWERS = {
    2: "百 hundred",
    3: "千 k thousand tsd tausend mille mil duizend",
    4: "万 萬",
    5: "十万 lakh lakhs",
    6: "百万 m mn million millions millionen millón millones milioni miljoen mio mln",
    7: "千万 crore",
    8: "亿 億",
    9: "bn billion mrd milliarde milliarden milliard milliards miljard",
    12: "万亿",
}
_MULTIPLES = {word: power for power, words in _POWERS.items() for word in words.split()}
_MULTIPLE = re.compile(
    rf"[ \xa0]?({'|'.join(sorted(_MULTIPLES, key=len, reverse=True))})"
    rf"(?:(?<=[{CJK}])(?![克米瓦卡分])|(?<![{CJK}])(?!{WORD}))",
    re.IGNORECASE,
)
_SPANISH_UNIT = re.compile(r" (?:unidades|piezas|cajas|euros|dólares|pesos)\b")
_CODE_BEFORE = ending(rf"{WORD}|{WORD}[/_]|\d[.:^⁄]|{LETTER}\.|[#^№]|\b(?:no\.|nr\.?|n°)[ :]*|[单编]号[ :]*")
_LABEL_BEFORE = ending(rf"(?<!{WORD})(?:x|qty\.?|ca\.|approx\.|[gn]\.?w\.)|\d ?{UNITS}/")
# "1 million 200 thousand" and "2 and a half" are not the numbers that they start or end with.
_WORDY = "(?:hundred|thousand|million(?:s|en)?|mill[oó]n(?:es)?|miljoen|mille|mil)"
_PART_BEFORE = ending(rf"\b{_WORDY} (?:and )?")
_PART_AFTER = re.compile(
    rf"(?: ?{_WORDY}| ?[个天周箱])?(?: and a half| y medi[oa]| et demie?|半(?!成))| ?{_WORDY} (?:and )?\d",
    re.IGNORECASE,
)
_CODE_AFTER = re.compile(
    rf"(?![-/]?{UNITS})(?:[-_]?{WORD}|/(?!{LETTER}{{3}}){WORD})|[:^⁄]\d|[ ]\d/\d|[ ][¼-¾]|[年月号]|[多余](?!少)",
    re.IGNORECASE,
)
_RANGE = re.compile(
    rf"(?<![\w/.,#-])(?:{CURRENCY})?(\d[\d.,]*)-(?:{CURRENCY})?(\d+(?:[.,]\d+)*)(?![-/]?\d)", re.I | re.A
)
# In "1 to 2 million" the first number may share the multiple.
_UP_TO = re.compile(rf" ?(?:[-~到至]|to|bis|à|a|tot) ?(?:{CURRENCY})?\d[\d.,]*", re.IGNORECASE)


def _ends_a_range(text: str, start: int, end: int) -> bool:
    """Whether the number is one end of "10-20 pcs", which "555-1234" is not."""
    for match in _RANGE.finditer(text, max(start - 24, 0), end + 24):
        if (start, end) in (match.span(1), match.span(2)):
            low, high = (int(re.sub(r"\D", "", digits)) for digits in match.groups())
            priced = MONEY_BEFORE.search(text[max(match.start(1) - 8, 0) : match.start(1)])
            return bool(priced or UNIT_AFTER.match(text, match.end())) and low < high
    return False


def _multiple(before: str, after: str) -> tuple[int, int] | None:
    """The power of ten that follows and its length, or None if a word may or may not be one."""
    if re.match(rf"w(?!{WORD})", after) and re.search(rf"[{CJK}] ?\Z", before):  # 万 in chats, or watts
        return None
    match = _MULTIPLE.match(after)
    if match is None:
        return 0, 0
    word = match[1].lower()
    if word == "m" and not (MONEY_BEFORE.search(before) or MONEY_AFTER.match(after, match.end())):
        return (0, 0) if match[1] == "m" else None  # metres
    if word not in _MULTIPLES or (word == "mil" and not _SPANISH_UNIT.match(after, match.end())):
        return None
    return None if _MULTIPLE.match(after, match.end()) else (_MULTIPLES[word], match.end())


def signed(text: str, start: int, end: int, value: Decimal) -> Token | None:
    """The whole token with its sign and multiple, or None if these digits are not safely a number."""
    before, after = text[max(start - 40, 0) : start], text[end : end + 40]
    multiple, up_to = _multiple(before, after), _UP_TO.match(after)
    if multiple is None or (
        up_to and multiple == (0, 0) and _multiple(before, after[up_to.end() :]) != (0, 0)
    ):
        return None
    if _PART_BEFORE.search(before) or _PART_AFTER.match(after):
        return None
    power, length = multiple
    if not power and _ends_a_range(text, start, end):
        return start, end, value
    currency = MONEY_BEFORE.search(before)
    is_rate = currency and after.startswith("/")  # USD2350/40HQ
    if not (power or is_rate) and _CODE_AFTER.match(after):
        return None
    money = bool(currency or MONEY_AFTER.match(after) or re.search("[.,]", text[start:end]))
    if currency:
        before = before[: currency.start()]
        is_pair = before.endswith("/") and MONEY_BEFORE.search(before[:-1])  # USD/CNY 7.20
        if currency[0][0].isalpha() and not is_pair and re.search(rf"{WORD}[-/_]?\Z", before):
            return None
    elif _CODE_BEFORE.search(before) and not _LABEL_BEFORE.search(before):
        return None
    sign = sign_of(before, after[length:], money=money)
    if sign is None:
        return None
    value = Decimal(f"{'-' * sign.negative}{value:f}E{power}")  # exact, whatever the decimal context
    if sign.before:
        start -= sign.before + (len(currency[0]) if currency else 0)
    return start, end + length + sign.after, value
