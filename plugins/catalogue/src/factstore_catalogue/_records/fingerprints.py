"""Keys for rows that have none, made of what they say. Stores hold these keys, so the recipe must never change."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal

from .._mapping import Statement
from .cells import Cell, Getter
from .combined import EXACT, first_bad

_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # a run of digits might pass for a phone number


def fingerprint(
    parts: Mapping[str, tuple[Getter, str]], statement: Statement | None, account: str | None
) -> Getter:
    """`parts` has each value's getter and type. The key's first half leaves out what a bank may yet change."""
    moving = (statement.date, statement.balance) if statement else ()

    def get(cells: list[Cell]) -> Cell:
        values = {name: read(cells) for name, (read, _) in parts.items()}
        if bad := first_bad(*values.values()):
            return bad
        essential = [name for name in parts if statement and name in (statement.date, statement.amount)]
        if all(values[name] is None for name in essential or parts):
            return None
        texts = {name: _spelled_one_way(values[name], type_) for name, (_, type_) in parts.items()}
        content = _digest(text for name, text in texts.items() if name not in moving)
        return f"{content}-{_digest([account or '', *(texts[name] for name in parts if name in moving)])[:8]}"

    return get


def content_of(key: str) -> str:
    """What two lines share if they differ at most in their date, balance and account."""
    return key.partition("-")[0]


def _spelled_one_way(value: Cell, type_: str) -> str:
    """Without what a spreadsheet changes when it saves a file: case, spacing, leading zeros and seconds."""
    if type(value) is not str:
        return "" if value is None else str(value)
    if type_ == "decimal":
        return format(EXACT.normalize(EXACT.plus(Decimal(value))), "f")
    if type_ == "instant":
        return f"{datetime.fromisoformat(value).astimezone(UTC):%Y-%m-%d %H:%M}"
    if type_ == "time":
        return value[:5]
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", value).upper().casefold()).lstrip("0")


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16].translate(_LETTERS)
