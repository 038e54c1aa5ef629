"""Keeps a tool's result within what a model can take in, and says so when it cuts."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from factstore.replies import REPLY_CHARACTERS, plain, to_json

# What a tool may fill with its main list, leaving room for the rest of its result.
LIST_CHARACTERS = REPLY_CHARACTERS - 4_000
# A model that took a cut result for a failure would repeat its write.
_CUT = {
    "truncated": True,
    "note": "Only this result was cut, to fit. That undoes no write. If you were reading, ask for less.",
}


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


def bounded_json(result: Mapping[str, Any]) -> str:
    data = plain(result)
    text = to_json(data)
    characters, items = 8_000, 4_000
    while len(text) > REPLY_CHARACTERS and items:
        shorter = cut(data, max(characters, 300), items)
        text = to_json(shorter | _CUT)
        characters, items = characters // 2, items // 2
    return text if len(text) <= REPLY_CHARACTERS else to_json(_CUT)
