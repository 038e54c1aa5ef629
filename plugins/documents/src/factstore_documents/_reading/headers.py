"""Mail headers as mail programs really write them. The standard library's modern parser is slow, and strict."""

import binascii
import re
from contextlib import suppress
from datetime import datetime, timezone
from email.utils import parsedate
from io import BytesIO

from factstore_formats import ZONE_ABBREVIATIONS, parse_offset

from .formats import Decoder, clean

_WORD = re.compile(r"=\?([\w.:-]{1,40})(?:\*[\w-]{1,20})?\?([bq])\?([^?]*+)\?=", re.ASCII | re.IGNORECASE)
_QUOTED_NAME = re.compile(r'"((?:[^"\\]|\\.){0,200}+)"(?= ?<)')
_LONE_ADDRESS = re.compile(r"(^|, )<([^<>]*+)>")

_DATE = re.compile(
    r"""(?P<day> .*? ) (?: \ | (?<=\d)T ) (?P<hour>\d\d?) : (?P<minute>\d\d) (?: : (?P<second>\d\d) (?:\.\d+)? )?
        (?: \ ?(?P<half>[ap])m )? (?P<year>\ \d{4})? \ ? (?P<zone>.*)""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)

MAIL_HEADERS = ("from", "to", "date", "subject", "message-id", "content-type")
# A body's line may start with "Date:", but hardly with one of these.
_TELLING = {"message-id", "content-type", "content-transfer-encoding", "mime-version"}
_NAME = re.compile(rb"([!-9;-~]++)[ \t]*:").match
_MOST_STRAY_LINES, _LONGEST_HEAD = 20, 1 << 18


def without_stray_lines(content: bytes) -> tuple[bytes, int]:
    """The mail without the lines that are no headers but have headers after them, and how many those were.

    Gateways and bad folding leave such lines, and the parser would take the first for the start of the body.
    """
    kept: list[bytes] = []
    before: set[str] = set()  # the headers above the first stray line
    after: set[str] = set()
    strays = position = 0
    repaired = content, 0
    for line in BytesIO(content[:_LONGEST_HEAD]):
        position += len(line)
        if found := _NAME(line):
            kept.append(found[1] + b":" + line[found.end() :])  # the parser would stop at "Subject :" too
            (after if strays else before).add(name := found[1].decode().lower())
            new = after.difference(before).intersection((*MAIL_HEADERS, *_TELLING))
            if name in new and (
                len(new) > 1 or new & _TELLING or (name == "date" and b":" in line[found.end() :])
            ):
                repaired = b"".join(kept) + content[position:], strays
        elif line.strip() and line.startswith((b" ", b"\t")) and kept:
            kept.append(line)
        elif (
            not line.strip() and (before | after).intersection(MAIL_HEADERS)
        ) or strays >= _MOST_STRAY_LINES:
            break
        else:
            strays += 1
    return repaired


def raw_bytes(parsed: str) -> bytes:
    """The parser keeps each byte beyond ASCII as a surrogate."""
    return parsed.encode("latin-1", "surrogateescape")


def decode_header(raw: str, decoder: Decoder, charset: str | None = None) -> str:
    """One line of text. Bytes beyond ASCII that have no label take the body's `charset`."""
    pieces: list[tuple[str | None, bytes]] = []
    end = 0
    for word in _WORD.finditer(raw):
        if (between := raw[end : word.start()]).strip():
            pieces.append((None, raw_bytes(between)))
        label, content = word[1].lower(), raw_bytes(word[3])
        with suppress(binascii.Error):
            is_base64 = word[2] in "bB"
            content = binascii.a2b_base64(content + b"==") if is_base64 else binascii.a2b_qp(content, True)
        # Senders split a character between two words.
        before = pieces.pop()[1] if pieces and pieces[-1][0] == label else b""
        pieces.append((label, before + content))
        end = word.end()
    pieces.append((None, raw_bytes(raw[end:])))
    text = "".join(
        clean(decoder.decode(content, label or (None if content.isascii() else charset)))
        for label, content in pieces
    )
    return " ".join(text.split())


def decode_addresses(raw: str, decoder: Decoder, charset: str | None) -> str:
    """Without the quotes and brackets that servers add and drop."""
    text = _QUOTED_NAME.sub(lambda name: name[1] + " ", decode_header(raw, decoder, charset))
    return _LONE_ADDRESS.sub(r"\1\2", " ".join(text.replace(",", ", ").replace("<", " <").split()))


def parse_date(text: str) -> datetime | None:
    """The time in a Date header, naive unless its zone is certain. `parsedate_tz` would take PM for a zone."""
    text = " ".join(re.sub(r"\([^()]*\)", " ", text[:200]).split())
    found = _DATE.fullmatch(text)
    day = found and _day(f"{found['day']}{found['year'] or ''}")
    if not found or not day:
        return None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] in "pP" else 0)
    try:
        second = min(int(found["second"] or 0), 59)
        moment = datetime(*day, hour, int(found["minute"]), second, tzinfo=_zone(found["zone"].upper()))
    except (ValueError, OverflowError):
        return None
    # The start of 1970 is what a program writes when it has no date.
    return moment if 1970 < moment.year < 9999 else None


def _day(text: str) -> tuple[int, int, int] | None:
    """With the year first, or the month by name: 3/4/2026 could be either of two days."""
    if found := re.fullmatch(r"(\d{4})[/-](\d\d?)[/-](\d\d?)", text, re.ASCII):
        return int(found[1]), int(found[2]), int(found[3])
    parts = parsedate(f"{text} 00:00 +0000")
    return parts[:3] if parts else None


def _zone(text: str) -> timezone | None:
    """An offset may have an abbreviation after it, which adds nothing."""
    return ZONE_ABBREVIATIONS.get(text) or parse_offset(re.sub(r"(?<=\d):?(?: [A-Z]{1,5})?$", "", text))
