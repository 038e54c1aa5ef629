"""Whether the dashes and brackets around a number make it negative."""

import re
from typing import NamedTuple

from ._fold import LETTER, WORD
from ._units import CURRENCY, MONEY_BEFORE, ending


class Sign(NamedTuple):
    """`before` and `after` count the characters that say so, which a quote must include."""

    negative: bool
    before: int = 0
    after: int = 0


_POSITIVE = Sign(False)
_DASH = ending(r"([-−—负▲△]|\b(?:minus|moins|menos))([ \xa0]{0,3})")
_JOINED = ending(rf"{WORD}|[)%]|\d ?[€元个件箱]")
_DEDUCTION = ending(
    r"(?:\b(?:discounts?|rebate|refund|coupon|voucher|promo\w*|credit|rabatt|skonto|nachlass|gutschrift|remise"
    r"|rabais|réduction|escompte|descuento|dto\.|abono|korting)|折扣|优惠|退款)[ :]*(?:[\d.,]+ ?% ?|\([^()]*\) ?)?"
)
# Accounting formats put the currency at the cell's left edge, and the digits at its right.
_MINUS_AT_EDGE = ending(r"(?<!\S)[-−][$€£¥][ \t]+")
_RATE = re.compile(rf"(?: ?{CURRENCY})? ?(?:each|ea\b|per |/ ?{LETTER})", re.IGNORECASE)
_TRAILING_MINUS = re.compile(rf"(?: ?{CURRENCY})?[-−](?!{WORD}|[->]|\n\d| ?{CURRENCY}\d)")
_CLOSING = re.compile(rf"(?: ?{CURRENCY})? ?\)", re.IGNORECASE)
_CELL_END = re.compile(rf"(?: ?{CURRENCY})?[ \t]*(?:$|\n|[\d(|])")
_SENTENCE_GOES_ON = re.compile(r"[.,;。，]| [a-z]")


def sign_of(before: str, after: str, *, money: bool) -> Sign | None:
    """None if the marks may or may not be a minus. `money` says that the number looks like an amount."""
    if far := _MINUS_AT_EDGE.search(before):
        return Sign(True, before=len(far[0]))
    dash = _DASH.search(before)
    leading = _leading(dash, after, money) if dash else _POSITIVE
    if leading != _POSITIVE:
        return leading
    if trailing := _TRAILING_MINUS.match(after):
        return Sign(True, after=trailing.end()) if money else None
    if before.endswith(("<", "./. ")) and (
        money or after.startswith(">")
    ):  # a bookkeeper's minus, or a limit
        return None
    if before.rstrip(" ").endswith("(") and (closing := _CLOSING.match(after)):
        return _bracketed(before, closing, money)
    return _POSITIVE


def _leading(dash: re.Match[str], after: str, money: bool) -> Sign | None:
    ahead, mark, spaced = dash.string[: dash.start()], dash[1], bool(dash[2])
    minus = Sign(True, before=len(dash[0]))
    if mark in "−负▲△":
        return None if ahead[-1:].isdigit() else minus
    if len(mark) > 1 or ahead.endswith(("+/", "+")):  # a subtraction, or a tolerance
        return None
    if ahead.endswith("-") or mark == "—":
        return None if money and not spaced else _POSITIVE
    if MONEY_BEFORE.search(ahead) and not re.search(
        r"\d ?\S{1,3} ?\Z" if spaced else r"\d ?\S{1,3}\Z", ahead
    ):
        return minus
    if money and _DEDUCTION.search(ahead) and not after.lstrip().startswith("%"):
        return minus
    if not spaced:
        return None if _JOINED.search(ahead) and not (money and ahead.endswith("%)")) else minus
    bullet = not ahead.rsplit("\n", 1)[-1].strip() and re.match(rf" ?\S* ?{LETTER}{{4}}", after)
    return _POSITIVE if bullet or not money or _RATE.match(after) else None


def _bracketed(before: str, closing: re.Match[str], money: bool) -> Sign | None:
    """Accounting brackets end a cell, after a short label or another cell. In a sentence they are an aside."""
    opening, rest = before.rindex("("), closing.string[closing.end() :]
    label = before[:opening].rsplit("\n", 1)[-1]
    if not _CELL_END.match(rest):
        is_aside = _SENTENCE_GOES_ON.match(rest) and re.search(rf"{LETTER} ?\Z", label)
        return _POSITIVE if is_aside else None
    in_table = re.search(r"[\d):|\t] *\Z", label) or (len(label.split()) <= 3 and "%" not in label)
    return Sign(True, len(before) - opening, closing.end()) if money and in_table else None
