"""Reads tens of thousands of rows quickly."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from factstore import Store

_day = lru_cache(4096)(date.fromisoformat)
_READERS: dict[str, Callable[[str], Any]] = {
    "bigint": int,
    "numeric": Decimal,
    "date": _day,
    "text[]": lambda text: text.split("\x1d"),
}


def _as_text(column: str, type: str) -> str:
    text = f"array_to_string({column}, chr(29))" if type == "text[]" else f"({column})::{type}"
    return f"replace({text}, chr(31), ' ')" if type.startswith("text") else text


def read_rows(
    store: Store,
    as_of: int,
    columns: Sequence[tuple[str, str]],
    source: str,
    params: Sequence[Any] | None = None,
) -> Iterator[tuple[Any, ...]]:
    """`columns` are expressions with their types, and `source` is what follows FROM. An empty text gives None.

    They come as one text, since `Store.rows` spends most of its time on taking each row apart.
    """
    cells = ", chr(31), ".join(_as_text(*column) for column in columns)
    [(text,)] = store.rows(f"select string_agg(concat({cells}), chr(31)) from {source}", params, as_of=as_of)
    flat, typed = text.split("\x1f") if text else [], []
    for place, (_, type) in enumerate(columns):
        own, read = flat[place :: len(columns)], _READERS.get(type)
        typed.append(
            [read(cell) if cell else None for cell in own] if read else [cell or None for cell in own]
        )
    return zip(*typed, strict=True)
