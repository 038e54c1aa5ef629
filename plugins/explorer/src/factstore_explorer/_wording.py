"""Values and messages in words. Nothing here makes markup: the templates escape all of it."""

import json
from datetime import UTC, datetime
from decimal import Decimal

# The kernel's messages name its tools and arguments. These are the page's words for the same.
_ON_A_PAGE = {
    "query takes one statement. Send each in a call of its own.": "Run one statement at a time.",
    "query only reads: send one SELECT. To change the store, use transact.": (
        "This page only reads: run one SELECT."
    ),
    "Find one with search_attributes, or register it with register_attribute": (
        "Search, at the top of the page, finds attributes"
    ),
    "No plugin provides known_at for this store, and nothing in it has a source. as_of shows": (
        "Nothing in this store has a dated source, which “As known on” needs. “As stored on” shows"
    ),
    "cannot answer under known_at": "cannot answer “As known on”",
    "or use as_of.": "or choose “As stored on”.",
    "known_at with today's date": "“As known on” with today's date",
    "but under as_of both": "but “As stored on” both",
    "send a second query without as_of": "go back to now",
}


def for_a_page(message: str) -> str:
    for theirs, ours in _ON_A_PAGE.items():
        message = message.replace(theirs, ours)
    return message


def shown(value: object, most: int | None = None) -> str:
    """With `most`, a longer text is cut. That is for labels: the macro `text` lets a reader see the rest."""
    text = _text(value)
    return text if most is None or len(text) <= most else f"{text[:most]}…"


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case datetime() if value.tzinfo:
            return f"{value.astimezone(UTC).replace(tzinfo=None).isoformat(' ')} UTC"
        case bool():
            return str(value).lower()
        case Decimal():
            return format(value, "f")
        case bytes():
            return f"\\x{value.hex()}"
        case list() | tuple():
            return f"[{', '.join(map(_member, value))}]"
        case dict():
            return "{" + ", ".join(f"{_member(key)}: {_member(item)}" for key, item in value.items()) + "}"
    return str(value)


def _member(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if value is None or isinstance(value, str) else _text(value)


def to_the_second(time: datetime) -> str:
    return shown(time.replace(microsecond=0))


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"
