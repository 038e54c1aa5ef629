"""For plugins that add tools: results as JSON, and lists cut to fit one reply."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeVar

from ._model.json import plain, to_json
from ._model.results import QueryResult

__all__ = [
    "LIST_CHARACTERS",
    "REPLY_CHARACTERS",
    "cut",
    "first_that_fit",
    "plain",
    "query_reply",
    "size_of",
    "to_json",
]

T = TypeVar("T")

# As `size_of` counts them. The MCP server cuts a longer reply itself, and less carefully than its tool could.
REPLY_CHARACTERS = 40_000
# What a tool may fill with its main list, leaving room for the rest of its result.
LIST_CHARACTERS = REPLY_CHARACTERS - 4_000
_CELL_CHARACTERS = 2_000


def size_of(text: str) -> int:
    """How much of a reply's limit the text takes, in quarters of a token. Give it JSON.

    Codex counts a token for four bytes of UTF-8, after its models' scripts have quoted the reply once more.
    """
    return len(text.encode(errors="backslashreplace")) + text.count('"') + text.count("\\")


def first_that_fit(items: Iterable[T], characters: int) -> list[T]:
    """The leading items whose JSON fits in that `size_of`. The first is always kept, so paging moves on."""
    kept: list[T] = []
    for item in items:
        characters -= size_of(to_json(item)) + 1
        if characters < 0 and kept:
            break
        kept.append(item)
    return kept


def cut(value: Any, characters: int, items: int | None = None) -> Any:
    """JSON-like data with long strings cut, and long lists and maps too if `items` is given."""
    if isinstance(value, str) and len(value) > characters:
        return f"{value[:characters]}… [cut: {len(value):,} characters in all]"
    if isinstance(value, list):
        kept = [cut(item, characters, items) for item in value[:items]]
        return kept if len(kept) == len(value) else [*kept, f"[cut: {len(value):,} items in all]"]
    if isinstance(value, dict):
        # A result's own keys always stay; only maps of data are long.
        most = None if items is None else max(items, 20)
        entries = {key[:500]: cut(item, characters, items) for key, item in islice(value.items(), most)}
        return (
            entries if len(entries) == len(value) else entries | {"[cut]": f"{len(value):,} entries in all"}
        )
    return value


def query_reply(result: QueryResult) -> dict[str, Any]:
    """A query's answer as the tool `query` gives it: cut to fit, and saying so."""
    longest = max(_CELL_CHARACTERS, LIST_CHARACTERS // (2 * max(1, len(result.rows) * len(result.columns))))
    first = plain(result.rows[:1])
    while longest > 200 and size_of(to_json(cut(first, longest))) > LIST_CHARACTERS:
        longest = longest * 3 // 4
    rows = first_that_fit((cut(plain(row), longest) for row in result.rows), LIST_CHARACTERS)
    notes = []
    if result.truncated or len(rows) < len(result.rows):
        notes.append(
            f"Cut after {len(rows)} rows: there are more. Aggregate, filter, or page with LIMIT and OFFSET."
        )
    if rows != plain(result.rows[: len(rows)]):
        notes.append("Long values were cut. Read them in parts with substr().")
    answer = {"columns": result.columns, "rows": rows, "truncated": bool(notes), "as_of": result.as_of}
    if notes:
        answer["note"] = " ".join(notes)
    return answer | {"notes": result.notes} if result.notes else answer
