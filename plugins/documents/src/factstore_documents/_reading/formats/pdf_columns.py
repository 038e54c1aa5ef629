"""Which gaps in a PDF's lines part columns. PDFium gives one space for a gap of any width."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from statistics import median
from typing import NamedTuple

from .pdf_layer import Layer

# A line's end, or the place between two words. Character spacing can part two digits with no space between them.
_GAP = re.compile(r"\n|(?<=\S)[ \t\xa0]++(?=\S)|(?<=\d)(?=\d)")
_LINE_END = re.compile(r"(?<=\S) *+\r\n *+(?=\S)")
# Widths, as shares of the font's size
_THIN, _SPACE, _TYPEWRITER_SPACE, _WIDE, _MOST_STRETCHED = 0.2, 0.28, 0.6, 0.8, 2


class _Gap(NamedTuple):
    line: int
    start: int
    end: int
    width: float
    is_typed: bool


def _gaps(layer: Layer) -> Iterator[_Gap]:
    line = 0
    for found in _GAP.finditer(layer.text):
        start, end = found.span()
        if found[0] == "\n":
            line += 1
            continue
        one, other = layer.box(start - 1), layer.box(end)
        # In any direction, since text may be turned, or run from the right.
        width = max(
            other.left - one.right, one.left - other.right, other.bottom - one.top, one.bottom - other.top
        )
        if width > 0:
            width /= max(layer.size(start - 1), layer.size(end))
        if start < end or width >= _WIDE:
            yield _Gap(line, start, end, width, start < end and not layer.is_generated(start))


def column_gaps(layer: Layer) -> Iterator[tuple[int, int]]:
    """The start and end of each in the text."""
    yield from _false_line_ends(layer)
    gaps = list(_gaps(layer))
    typed = sorted(gap.width for gap in gaps if gap.is_typed and _THIN < gap.width < _WIDE) or [_SPACE]
    space = typed[len(typed) // 4]  # justified lines have wider ones
    borders = sorted(
        (x, shape.bottom, shape.top)
        for shape in layer.shapes
        if shape.top - shape.bottom > 5
        for x in ([shape.middle[0]] if shape.right - shape.left < 3 else [shape.left, shape.right])
    )
    for _, grouped in groupby(gaps, key=lambda gap: gap.line):
        line = list(grouped)
        stretched = _stretched_space(line, layer.text)
        for gap in line:
            least, is_between_digits = _WIDE, (layer.text[gap.start - 1] + layer.text[gap.end]).isdigit()
            # Cells can be closer than that. But PDFium also drops a space that was drawn by itself.
            if not gap.is_typed and abs(gap.width - _TYPEWRITER_SPACE) > 0.005:
                least = min(_WIDE, space * (1.3 if is_between_digits else 1.6))
            if gap.width >= max(least, 1.5 * stretched) or (
                is_between_digits and _has_border(layer, gap, borders)
            ):
                yield gap.start, gap.end


def _false_line_ends(layer: Layer) -> Iterator[tuple[int, int]]:
    """PDFium can take a sparse table for vertical writing, and then ends a line at a cell of one character."""
    for found in _LINE_END.finditer(layer.text):
        last, first = found.start() - 1, found.end()
        is_level = abs(layer.baseline(last) - layer.baseline(first)) < 0.1 * layer.size(last)
        if is_level and layer.is_upright(last) and layer.box(first).left > layer.box(last).right:
            yield found.span()


def _has_border(layer: Layer, gap: _Gap, borders: list[tuple[float, float, float]]) -> bool:
    before, after = layer.box(gap.start - 1), layer.box(gap.end)
    margin = (after.left - before.right) / 10
    first, last = (bisect_left(borders, (x,)) for x in (before.right + margin, after.left - margin))
    return any(bottom < before.middle[1] < top for _, bottom, top in borders[first:last])


def _stretched_space(line: list[_Gap], text: str) -> float:
    """The width of a space in a line of justified prose, where nearly all are alike. It is 0 in any other line."""
    usual = median(gap.width for gap in line)
    alike = [gap for gap in line if abs(gap.width - usual) < 0.1 * usual]
    words = sum(text[gap.end].islower() for gap in alike)
    is_prose = len(alike) >= max(3, 0.75 * len(line)) and words >= (1 if alike[0].is_typed else 2)
    return usual if is_prose and 1.2 * _SPACE < usual < _MOST_STRETCHED else 0
