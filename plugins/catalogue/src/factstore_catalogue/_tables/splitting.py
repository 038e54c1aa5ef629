"""Splitting lines of text into cells, so that one stray quote spoils one row at most."""

import codecs
import csv
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from .cells import UNDECODED
from .errors import TableError

MAX_CELL = 2_000_000
MAX_LINE = 3_000_000
csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))

UNCLOSED = "has a quote that is never closed: the file may be cut off, or a cell starts with a stray quote"
_WHOLLY_QUOTED = re.compile(r' *"((?:[^"]++|"")*+)" *').fullmatch

# Bytes outside the charset become a lone surrogate, so that their row is reported and the others are read.
_MARK_ERRORS = "factstore.mark"
codecs.register_error(_MARK_ERRORS, lambda error: ("\udcff", getattr(error, "end", 0)))


def open_text(path: Path, charset: str) -> TextIO:
    return path.open(encoding="utf-8-sig" if charset == "utf-8" else charset, errors=_MARK_ERRORS, newline="")


def lines_of(file: TextIO, longest: int = MAX_LINE) -> Iterator[str]:
    """Its lines, of which none can fill the memory."""
    for number, line in enumerate(iter(partial(file.readline, longest), ""), 1):
        if len(line) == longest:
            raise TableError(f"Line {number:,} has over {longest:,} characters. Export it without that row.")
        yield line


def split_rows(
    lines: Iterator[str], separator: str, *, width: int | None = None, quoting: bool = True, start: int = 1
) -> Iterator[tuple[int, list[str], str]]:
    """Each row's first line number, its cells and its text. The cells are empty if its quotes can't be read.

    `width`, once it is known, tells a stray quote from one that opens a cell of several lines.
    """
    returned: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := (returned.popleft() if returned else next(lines, "")):
            taken.append(line)
            yield line

    reader, number = _reader(feed(), separator), start
    while line := (returned.popleft() if returned else next(lines, "")):
        if '"' not in line:
            yield number, line.rstrip("\r\n").split(separator), line
        elif not quoting:
            yield number, _literally(line, separator), line
        else:
            returned.appendleft(line)
            taken.clear()
            try:
                cells = next(reader)
                is_sound = len(taken) == 1 or not _swallowed_rows(taken, cells, separator, width)
            except csv.Error:
                reader, is_sound = _reader(feed(), separator), False
            if is_sound:
                yield number, cells, "".join(taken)
                number += len(taken) - 1
            else:
                returned.extendleft(reversed(taken[1:]))
                yield number, _leniently(line, separator), line
        number += 1


def is_undecoded(text: str) -> bool:
    return not text.isascii() and UNDECODED(text) is not None


def _reader(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)


def _swallowed_rows(lines: list[str], cells: list[str], separator: str, width: int | None) -> bool:
    """Whether two stray quotes, as in "Sunny mug and 12", made one cell of what are whole rows."""
    widths = {line.count(separator) + 1 for line in lines if line.strip()}
    if width is None:
        return separator == "\t" and len(widths) == 1 and min(widths) > 2
    return widths == {width} and (len(cells) != width or width > (2 if separator == "\t" else 4))


def _literally(line: str, separator: str) -> list[str]:
    """Quotes are text, except those that a spreadsheet put around a whole cell when it saved the file again."""
    return [
        found[1].replace('""', '"') if '"' in cell and (found := _WHOLLY_QUOTED(cell)) else cell
        for cell in line.rstrip("\r\n").split(separator)
    ]


def _leniently(line: str, separator: str) -> list[str]:
    if separator == "\t":  # no cell holds a tab, so the tabs can be trusted
        return (
            _literally(line, separator) if line[-1] in "\r\n" or '"' not in line.split("\t")[-1][:1] else []
        )
    if line.count('"') % 2:
        return []
    mark = re.escape(separator)
    cell = re.compile(rf'(?:^|{mark})(?:[ \t]*"((?:[^"]++|"")*+)"[ \t]*(?={mark}|$)|([^{mark}]*))')
    return [inside.replace('""', '"') or bare for inside, bare in cell.findall(line.rstrip("\r\n"))]
