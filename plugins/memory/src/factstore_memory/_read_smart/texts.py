"""A file's bytes as text from which the same bytes can be made again."""

import os
import re
import stat
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from factstore import FactstoreError
from factstore_formats import detect_charset, parse_charset

LARGEST_FILE = 2_000_000

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_DECLARED = re.compile(rb"""(?:coding|charset)[:=][ \t]*["']?([-\w]{1,30})""")


@dataclass(frozen=True)
class Text:
    """`form` is what a reply says of the encoding. It is empty for plain UTF-8."""

    content: str
    form: dict[str, Any]
    size: int


class NotText(Exception):
    def __init__(self, status: str, size: int, note: str) -> None:
        self.reply = {"status": status, "bytes": size, "note": note}


def load(path: Path, charset: str | None = None) -> Text:
    """The file is always read: its time and size can stay the same through an edit."""
    data = _read(path)
    content, form = _decode(data, charset)
    is_utf8 = form.get("encoding", "utf-8") == "utf-8" and "stray_bytes" not in form
    if "\0" in content or (not is_utf8 and len(_CONTROL.findall(content)) * 50 > len(content)):
        raise NotText(
            "binary", len(data), "This is not text, so nothing was read. Use a tool for its format."
        )
    return Text(content, form, len(data))


def _read(path: Path) -> bytes:
    if sys.platform == "win32":
        raise FactstoreError(
            "On Windows, read_smart needs factstore to run in WSL. Read the file in another way."
        )
    try:
        details = path.stat()
        if stat.S_ISDIR(details.st_mode):
            raise FactstoreError(f"{path} is a folder. Name a file in it.")
        if not stat.S_ISREG(details.st_mode):
            raise FactstoreError(f"{path} is a pipe, socket or device. Name an ordinary file.")
        # Links were resolved when the path was allowed, so one that is here now is new.
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except FileNotFoundError:
        raise FactstoreError(f"There is no file {path}. Check the path.") from None
    except OSError as error:
        raise FactstoreError(f"Cannot read {str(path)[:500]}: {error.strerror}.") from None
    if len(data) > LARGEST_FILE:
        advice = (
            f"Nothing was read: the limit is {LARGEST_FILE:,} bytes. Search it, or read a range of its lines."
        )
        raise NotText("too_large", max(details.st_size, len(data)), advice)
    return data


def _decode(data: bytes, charset: str | None) -> tuple[str, dict[str, Any]]:
    """The text, and what a reader needs in order to make the same bytes of it."""
    if charset and not parse_charset(charset):
        raise FactstoreError(
            f"charset {charset!r} is not known. Usual ones: utf-8, cp1252, gb18030, shift_jis."
        )
    declared = _DECLARED.search(data[:1024])
    label = parse_charset(declared[1].decode()) if declared else None
    encoding = parse_charset(charset or "") or detect_charset(data, label)
    if encoding in ("utf-16", "utf-32"):  # whose codecs would hide the byte order
        encoding += "-le" if data.startswith(b"\xff") else "-be"
    content, form = _exactly(data, encoding), dict[str, Any](encoding=encoding)
    if content is None:
        content = data.decode(errors="surrogateescape")
        form = {"encoding": "utf-8", "stray_bytes": r"shown as \udcXX"}
    if content.startswith("\ufeff"):
        return content[1:], form | {"bom": True}
    if form == {"encoding": "utf-8"}:
        return content, {}
    is_guess = not charset and form["encoding"] != "utf-8"
    return content, form | ({"encoding_guessed": True} if is_guess else {})


def _exactly(data: bytes, encoding: str) -> str | None:
    """None unless the text gives the same bytes back."""
    try:
        content = data.decode(encoding)
        return content if content.encode(encoding) == data else None
    except ValueError:
        return None
