"""The text of a mail's body in RTF, as Outlook stores it."""

import re

from . import marks
from .text import clean

_ON, _OFF = "\ue000", "\ue001"  # of the private use area, so they pass through the library as text
_TOKEN = re.compile(r"\\[\\{}]|[{}]|\\(plain|striked?)(?![a-z])(\d*) ?")


def _source(compressed: bytes) -> str:
    from compressed_rtf import decompress

    return str(decompress(compressed + b"\0").decode("cp1252", "replace"))


def _text(source: str) -> str:
    from striprtf.striprtf import rtf_to_text

    return str(rtf_to_text(source, errors="replace"))  # type: ignore[no-untyped-call]


def plain_text(compressed: bytes) -> str:
    """With no marks. Stored hashes cover it, so it must not change."""
    return _text(_source(compressed))


def marked_text(compressed: bytes) -> str | None:
    """With its struck-out words marked, or None if it has none."""
    try:
        source = _source(compressed)
    except Exception:  # the library raises nothing narrower, and the mail's plain text can still be read
        return None
    if "\\strike" not in source:
        return None
    is_struck = [False]  # in each open group

    def flagged(token: re.Match[str]) -> str:
        before = is_struck[-1]
        if token[0] == "{":
            is_struck.append(before)
        elif token[0] == "}" and len(is_struck) > 1:
            is_struck.pop()
        elif token[1]:
            is_struck[-1] = token[1] != "plain" and token[2] != "0"
        return token[0] + ("" if is_struck[-1] == before else _OFF if before else _ON)

    text = _text(_TOKEN.sub(flagged, source)).replace(
        "|", marks.CELL
    )  # the library ends each cell with a bar
    text = re.sub(f"{_ON}([^{_OFF}]*)", lambda words: marks.struck(words[1].replace(_ON, "")), clean(text))
    return marks.joined(text.replace(_OFF, "")).strip() if marks.STRUCK in text else None
