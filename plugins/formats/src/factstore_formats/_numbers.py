"""Digits with a decimal mark and thousands separators."""

import re
from decimal import Decimal
from typing import Literal


def _notation(mark: str, group: str) -> re.Pattern[str]:
    western = rf"[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\2\d{{3}})*"
    indian = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(rf"(?=.)(\d*|{western}|{indian})(?:[{mark}](\d+))?")


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


def parse_number(digits: str, decimal_mark: Literal[".", ","]) -> Decimal | None:
    """The value of an unsigned number such as 1,234.50, 1 234,5 or 12,34,567; None if that mark can't be its own."""
    found = _NOTATIONS[decimal_mark].fullmatch(digits.replace("\xa0", " "))
    return Decimal(re.sub(r"\D", "", found[1]) + f".{found[3] or ''}") if found else None
