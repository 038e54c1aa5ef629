"""Keeps a tool's result within what a model can take in, and says so when it cuts."""

from collections.abc import Mapping
from typing import Any

from factstore.replies import REPLY_CHARACTERS, cut, plain, size_of, to_json

# A client counts what it wraps the result in, too.
_ROOM = REPLY_CHARACTERS - 400
# A model that took a cut result for a failure would repeat its write.
_CUT = {
    "truncated": True,
    "note": "Only this result was cut, to fit. That undoes no write. If you were reading, ask for less.",
}


def bounded_json(result: Mapping[str, Any]) -> str:
    data = plain(result)
    text = to_json(data)
    characters, items = 8_000, 4_000
    while size_of(text) > _ROOM and items:
        shorter = cut(data, max(characters, 300), items)
        text = to_json(shorter | _CUT)
        characters, items = characters // 2, items // 2
    return text if size_of(text) <= _ROOM else to_json(_CUT)
