"""For plugins that add tools: results as JSON, and lists cut to fit one reply."""

from collections.abc import Iterable
from typing import TypeVar

from ._model.json import plain, to_json

__all__ = ["REPLY_CHARACTERS", "first_that_fit", "plain", "to_json"]

T = TypeVar("T")

# The MCP server cuts a longer reply itself, and less carefully than its tool could.
REPLY_CHARACTERS = 40_000


def first_that_fit(items: Iterable[T], characters: int) -> list[T]:
    """The leading items whose JSON fits in so many characters. The first is always kept, so paging moves on."""
    kept: list[T] = []
    for item in items:
        characters -= len(to_json(item)) + 1
        if characters < 0 and kept:
            break
        kept.append(item)
    return kept
