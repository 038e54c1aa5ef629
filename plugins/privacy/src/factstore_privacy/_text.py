"""Brings the many ways of typing a character down to one, so that the patterns need know only that one."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

# Not NFKC, which can make a text eighteen times longer.
_PLAIN: dict[int, str | None] = {
    **{wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-"),
    # Chat exports wrap phone numbers in invisible direction marks.
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u2060\ufeff")),
    0x2019: "'",
    0xFE6B: "@",
}
_ESCAPES = re.compile("%[0-9A-Fa-f]{2}(?:%[0-9A-Fa-f]{2})*+")
_has_variant = re.compile(f"[{re.escape(''.join(map(chr, _PLAIN)))}]").search


def plain(text: str) -> str:
    """The text with URL escapes decoded, and full-width forms, spaces and dashes as in ASCII."""
    if "%" in text:
        text = _ESCAPES.sub(lambda escapes: unquote(escapes[0]), text)
    return text if text.isascii() or not _has_variant(text) else text.translate(_PLAIN)


def masked(text: str, spans: Iterable[tuple[int, int]], placeholder: str) -> str:
    """The text with the placeholder for each span. Spans that overlap share one."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], placeholder]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
