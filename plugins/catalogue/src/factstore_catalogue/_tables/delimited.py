"""CSV and its kin."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path

from .errors import TableError
from .header import SEARCHED_ROWS, IsHeader, filled, first_record, known_header, likely_header, tidy
from .numbers import is_number
from .options import ReadOptions
from .rows import Cells, Row, classify
from .splitting import MAX_LINE, UNCLOSED, is_undecoded, lines_of, open_text, split_rows
from .table import Progress, Table

_SEPARATORS = ("\t", ";", "|", ",")  # a tie goes to the one that values hold less often
_DECLARED = re.compile(r'"?sep=(\\t|[^\w"\r\n])"?[,;\t]*\s*', re.IGNORECASE).fullmatch
_HOLDS_A_VALUE = re.compile(r"\d[-/.,;]\d").search
_HEAD_CHARACTERS = 4_000_000
_HABIT_ROWS = 500


@dataclass(frozen=True)
class _Habits:
    """How the first rows end, which tells a row that is merely ragged from one whose cells have moved."""

    widths: Counter[int]
    keeps_empty_ends: bool
    numeric: dict[int, bool]  # for each column that holds only numbers, or none


@dataclass(kw_only=True)
class Delimited(Table):
    path: Path
    charset: str
    separator: str
    skipped_lines: int  # up to the end of the header
    quoting: bool = True

    def rows(self, progress: Progress | None = None) -> Iterator[Row]:
        return classify(self._fitted(progress), self.headers, self._fitted)

    def unquoted(self) -> Table:
        return replace(self, quoting=False) if self.separator == "\t" else self

    def _split(self, progress: Progress | None = None) -> Iterator[tuple[int, list[str], str]]:
        with open_text(self.path, self.charset) as file:
            size = self.path.stat().st_size or 1
            rows = split_rows(
                islice(lines_of(file), self.skipped_lines, None),
                self.separator,
                width=len(self.headers),
                quoting=self.quoting,
                start=self.skipped_lines + 1,
            )
            for first in rows:
                yield first
                yield from islice(rows, 2_000)
                if progress:
                    progress(min(1, file.buffer.tell() / size))

    def _fitted(self, progress: Progress | None = None) -> Iterator[tuple[int, list[str], str | None]]:
        width = len(self.headers)
        for line, cells, text in self._split(progress):
            problem = None
            if len(cells) != width:
                cells, problem = self._fit(cells, text)
            if not text.isascii() and is_undecoded(text):
                problem = f"has bytes that are not {self.charset}; if the file is in another charset, give --charset"
            yield line, cells, problem

    def _fit(self, cells: list[str], text: str) -> tuple[list[str], str | None]:
        width = len(self.headers)
        if len(cells) == 1 and self.separator in cells[0]:
            # A spreadsheet that expected another separator saves each such line as one quoted cell.
            cells = next(split_rows(iter(cells), self.separator))[1]
        fitted = (cells + [""] * width)[:width]
        if not cells:
            return fitted, UNCLOSED
        if len(cells) == width or not filled(cells):
            return fitted, None
        count = f"has {len(cells)} cell{'s' * (len(cells) > 1)}, but the header has {width}"
        is_usual = 2 * self._habits.widths[len(cells)] > self._habits.widths.total()
        if len(cells) > width:
            is_harmless = not filled(cells[width:]) and (is_usual or self.separator == "\t")
            return (
                fitted,
                None if is_harmless else f"{count}: a cell may hold {self.separator!r} without quotes",
            )
        if text[-1] not in "\r\n" and self._habits.widths[len(cells)] < 2 and any(self.headers[len(cells) :]):
            return fitted, f"{count}: the file seems to be cut off here"
        return fitted, None if is_usual or self._only_lacks_empty_end(cells) else count

    def _only_lacks_empty_end(self, cells: list[str]) -> bool:
        if not any(self.headers[len(cells) :]):
            return True
        if self._habits.keeps_empty_ends and self.separator != "\t" and len(cells) > 1:
            return False
        return not cells[0].startswith(("# ", "// ")) and all(
            is_number(cells[column]) == numeric
            for column, numeric in self._habits.numeric.items()
            if column < len(cells) and cells[column].strip()
        )

    @cached_property
    def _habits(self) -> _Habits:
        rows = [cells for _, cells, _ in islice(self._split(), _HABIT_ROWS) if len(filled(cells)) > 1]
        whole = [cells for cells in rows if len(cells) == len(self.headers)]
        kinds = [set(map(is_number, filled(column))) for column in zip(*whole, strict=True)]
        return _Habits(
            Counter(map(len, rows)) if len(rows) > 1 else Counter(),
            any(not cells[-1] for cells in whole),
            {column: kind.pop() for column, kind in enumerate(kinds) if len(kind) == 1},
        )


def open_delimited(path: Path, charset: str, options: ReadOptions, is_header: IsHeader | None) -> Table:
    with open_text(path, charset) as file:
        if len(file.readline(_HEAD_CHARACTERS)) == _HEAD_CHARACTERS:
            raise TableError(f"This is not a table: its first line has over {_HEAD_CHARACTERS:,} characters.")
    lines, size = [], 0
    with open_text(path, charset) as file:
        for line in islice(lines_of(file), 1 + 10 * SEARCHED_ROWS):
            lines.append(line)
            if (size := size + len(line)) > 2 * MAX_LINE:
                break
    separators: Sequence[str] = _SEPARATORS
    if declared := _DECLARED(lines[0]):
        separators, lines[0] = [declared[1].replace("\\t", "\t")], "\n"
    heads = {separator: _head(lines, separator) for separator in separators}
    separator, place = _layout(heads, is_header, options.columns)
    rows = heads[separator]
    start = place if options.columns else place + 1
    return Delimited(
        path=path,
        format="tsv" if separator == "\t" else "csv",
        options=options,
        headers=tidy(options.columns or rows[place].cells),
        charset=charset,
        separator=separator,
        header_line=0 if options.columns else rows[place].line,
        skipped_lines=rows[start].line - 1 if rows[start:] else len(lines),
        preamble=tuple(filter(None, (filled(tidy(row.cells)) for row in rows[:place]))),
    )


def _head(lines: list[str], separator: str) -> list[Cells]:
    rows = islice(split_rows(iter(lines), separator), SEARCHED_ROWS + 1)
    return [Cells(line, cells) for line, cells, _ in rows]


def _layout(
    heads: dict[str, list[Cells]], is_header: IsHeader | None, names: Sequence[str]
) -> tuple[str, int]:
    """The separator, and the header's place among the rows that it gives. With `names`, the first record's."""
    ranked = sorted(heads, key=lambda separator: _fitness(heads[separator]), reverse=True)
    for separator in () if names else ranked:
        if (place := known_header(heads[separator], is_header)) is not None:
            return separator, place
    separator = ranked[0] if _fitness(heads[ranked[0]])[0] or len(heads) == 1 else ","
    if not any(filled(row.cells) for row in heads[separator][:SEARCHED_ROWS]):
        raise TableError(f"The file is empty, or its first {SEARCHED_ROWS} lines are. Export it again.")
    rows = heads[separator]
    return separator, first_record(rows, names, "line") if names else likely_header(rows, "line")


def _fitness(rows: Sequence[Cells]) -> tuple[int, bool, int, int]:
    """How many rows on end the separator splits, whether the first is all words, how evenly, and how finely.

    Decimal commas and lists of tags can split every record too, but they leave the header whole.
    """
    stretches = groupby((row.cells for row in rows if any(row.cells)), key=lambda cells: len(cells) > 1)
    longest = max((list(stretch) for is_split, stretch in stretches if is_split), key=len, default=[])
    is_words = bool(longest) and not any(is_number(cell) or _HOLDS_A_VALUE(cell) for cell in longest[0])
    return len(longest), is_words, max(Counter(map(len, longest)).values(), default=0), sum(map(len, longest))
