"""Tells mail from other files, and splits a mailbox as it streams by."""

import codecs
import re
from collections import deque
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import takewhile, tee
from typing import IO

_FROM = (b"From ", codecs.BOM_UTF8 + b"From ")
# What mail programs write between messages. Any header after it confirms it.
_USUAL_SEPARATOR = re.compile(
    rb"""(?:\xef\xbb\xbf)? From \ (?: -? | \S++ \ ++ (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) \ [A-Z][a-z]{2} \ ++\d\d?
         \ \d\d:\d\d(?::\d\d)? (?:\ (?:[A-Z]{1,5}|[+-]?\d{4})){1,3} ) \s*+ $""",
    re.VERBOSE,
).match
# One word, or a time in any language. That may be prose, so a mail's own headers must follow it.
_POSSIBLE_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From (?:\S*+\s*+$|.{0,300}?\d:\d\d)").match
_HEADER = re.compile(rb"([A-Za-z][\w.-]{0,80}+) ?:").match
_TRANSPORT_HEADERS = {b"from", b"message-id", b"received", b"mime-version", b"return-path"}
_MAIL_HEADERS = _TRANSPORT_HEADERS | {b"date", b"subject", b"content-type"}
_ESCAPED_FROM = re.compile(rb">++From ").match
_END_OF_HEADERS = re.compile(rb"\n\r?\n").search
_CONTENT_LENGTH = re.compile(rb"^content-length: *(\d{1,12})\s", re.IGNORECASE | re.MULTILINE).search
_LONGEST_LINE = 1 << 16
_LINES_AHEAD = 200


def _header_names(lines: Iterable[bytes]) -> set[bytes]:
    names = set()
    for line in lines:
        if found := _HEADER(line):
            names.add(found[1].lower())
        elif not (line.strip() and line.startswith((b" ", b"\t"))):
            break
    return names


def _is_header_block(lines: Iterable[bytes]) -> bool:
    """Whether these are a mail's headers, though stray lines are among them."""
    block = takewhile(lambda line: line.strip() and not line.startswith(_FROM), lines)
    names = {found[1].lower() for found in map(_HEADER, block) if found}
    return len(names & _MAIL_HEADERS) >= 3 and len(names & _TRANSPORT_HEADERS) >= 2


def _separates(line: bytes, following: Iterator[bytes]) -> bool:
    """A line such as "From April the price is 2.40." does not, even where the mailbox left it unescaped."""
    following, again = tee(following)
    if _USUAL_SEPARATOR(line):
        after = next(following, b"")
        is_sure = not after or _USUAL_SEPARATOR(after.removeprefix(b">")) or _HEADER(after)
        return bool(is_sure) or _is_header_block(again)
    return bool(_POSSIBLE_SEPARATOR(line)) and len(_header_names(following) & _MAIL_HEADERS) >= 2


def is_mbox(head: bytes) -> bool:
    lines = BytesIO(head.lstrip())
    return _separates(lines.readline(), lines)


def is_mail(head: bytes) -> bool:
    """By headers that only mail programs write: a memo in a text file starts with From and To as well."""
    return len(_header_names(BytesIO(head.lstrip())) & _TRANSPORT_HEADERS) >= 2


def is_mail_with_stray_lines(head: bytes) -> bool:
    """It must start with a header, unlike a note with a mail pasted under it."""
    return bool(_HEADER(head)) and _is_header_block(BytesIO(head))


class _Lines:
    """A stream's lines, with a look ahead that needs no seeking: in a zip, a step back starts all over."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._waiting: deque[bytes] = deque()

    def __iter__(self) -> Iterator[bytes]:
        while line := self._waiting.popleft() if self._waiting else self._stream.readline(_LONGEST_LINE):
            yield line

    def ahead(self) -> Iterator[bytes]:
        for number in range(_LINES_AHEAD):
            if number == len(self._waiting):
                self._waiting.append(self._stream.readline(_LONGEST_LINE))
            yield self._waiting[number]


def messages(stream: IO[bytes], most_bytes: int) -> Iterator[tuple[int, bytes | None]]:
    """Each message from the stream's position on, with its byte offset. One that is too large is None."""
    start = position = headers_at = stream.tell()
    lines, content = _Lines(stream), bytearray()
    at_line_start = True
    for line in lines:
        if (
            at_line_start
            and line.startswith(_FROM)
            and _separates(line, lines.ahead())
            and position >= _declared_end(stream, content, headers_at, position)
        ):
            if content.removeprefix(codecs.BOM_UTF8).strip():
                yield start, _without_blank_line(content) if position - start <= most_bytes else None
            start, headers_at, content = position, position + len(line), bytearray()
        elif position - start <= most_bytes:
            content += line[1:] if at_line_start and _ESCAPED_FROM(line) else line
        position += len(line)
        at_line_start = line.endswith(b"\n")
    if content.removeprefix(codecs.BOM_UTF8).strip():
        yield start, _without_blank_line(content) if position - start <= most_bytes else None


def _declared_end(stream: IO[bytes], content: bytearray, headers_at: int, position: int) -> int:
    """Some mailboxes escape nothing, and give a Content-Length. It counts if a message does end there."""
    blank = _END_OF_HEADERS(content)
    length = blank and _CONTENT_LENGTH(content, 0, blank.end())
    if not blank or not length or (end := headers_at + blank.end() + int(length[1])) <= position:
        return 0
    here = stream.tell()
    stream.seek(end - 1)
    after = stream.read(4096)
    stream.seek(here)
    return end if after and (not after[1:].strip() or is_mbox(after[1:])) else 0


def _without_blank_line(content: bytearray) -> bytes:
    """The last blank line is the mailbox's own."""
    for ending, size in ((b"\n\r\n", 2), (b"\n\n", 1)):
        if content.endswith(ending):
            del content[-size:]
            break
    return bytes(content)
