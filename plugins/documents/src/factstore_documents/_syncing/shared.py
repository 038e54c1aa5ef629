"""What planning a sync and carrying it out both need."""

from collections.abc import Sequence
from typing import Any

from factstore import Store

from .._statements.writing import PARSED

# An export is full of personal data, so one that awaits its mapping stays out of the archive. It may be a chat, though.
TABLES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson")
_NAMED = 5
_STORED = f"""
    select given, h.e, exists (select from "{PARSED}" where e = h.e)
    from unnest(%s::text[]) given, lateral (select e from "document/hash" where v = given offset 0) h
"""

Note = dict[str, Any]
Line = tuple[str, str]


def stored_among(store: Store, hashes: Sequence[str]) -> dict[str, tuple[int, bool]]:
    """The entity of each that the store has, and whether a plugin's statements of it stand."""
    return {hash: (e, is_parsed) for hash, e, is_parsed in store.rows(_STORED, [list(hashes)])}


def some_of(texts: Sequence[str]) -> str:
    return "; ".join(texts[:_NAMED]) + (f"; and {len(texts) - _NAMED:,} more." if texts[_NAMED:] else ".")
