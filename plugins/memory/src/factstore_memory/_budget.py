"""Keeps a reply within a number of tokens."""

import json
import math
from typing import Any

from factstore.replies import LIST_CHARACTERS, size_of, to_json

MOST_TOKENS = 12_000
# The most of a reply's limit that one of these tokens can take: three characters that each need an escape.
_LARGEST_TOKEN = 6


def tokens_in(value: Any) -> int:
    """An estimate that errs on the high side: three ASCII characters to a token, and any other 1.5 tokens."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    plain = len(text.encode("ascii", errors="ignore"))
    return math.ceil((plain + 1) / 3 + 1.5 * (len(text) - plain))


def sure_to_fit(*beside: Any) -> int:
    """The tokens that the MCP server won't cut from a reply that holds these too, whatever their characters."""
    return (LIST_CHARACTERS - size_of(to_json(beside))) // _LARGEST_TOKEN


def excerpt(text: str, tokens: int, words: list[str]) -> str:
    """As much of the text as fits, from its start or else from just before the first of the words."""
    folded = text.lower()
    first = min((place for word in words if (place := folded.find(word.lower())) >= 0), default=0)
    length = max(0, min(len(text), 3 * tokens))
    while True:
        start = 0 if first + 20 <= length else max(0, first - length // 4)
        piece = "…" * (start > 0) + text[start : start + length] + "…" * (start + length < len(text))
        if not length or tokens_in(piece) <= tokens:
            return piece
        length = length * 9 // 10
