"""Finds words that were quoted from the text which an earlier release made of the same document.

That text had " | " or a space between cells, only a cell's exact value, and fewer marks. It is worked out again from
today's by undoing those changes, in each way that may apply, and a place's checksum tells which is right.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice, product

from .._document import Document
from .places import Place

Span = tuple[int, int]
_Step = Callable[[str], Iterable[tuple[int, int, str]]]  # each stretch of a text to replace, and by what

_MOST_MATCHES = 50
_OPENING = re.compile(r"\[(?:struck out|hidden): \Z")
_MASK = re.compile(r"\[(?!struck out: |comment: )[a-z][a-z -]{3,30}\]")


def _replacing(pattern: str, by: str = "") -> _Step:
    return lambda text: ((*found.span(), by) for found in re.finditer(pattern, text))


def _unwrapping(pattern: str) -> _Step:
    """It leaves only the pattern's group."""
    return lambda text: (
        edit
        for found in re.finditer(pattern, text)
        for edit in ((found.start(), found.start(1), ""), (found.end(1), found.end(), ""))
    )


def _bars_in_tables(text: str) -> Iterator[tuple[int, int, str]]:
    """A Word file also has typed tabs. Lines in a row with equally many are taken for a table."""
    for _, lines in groupby(re.finditer(".+", text), key=lambda line: line[0].count("\t")):
        if len(rows := list(lines)) > 1:
            yield from ((n, n + 1, " | ") for n in range(rows[0].start(), rows[-1].end()) if text[n] == "\t")


_BARS, _SPACES = _replacing("\t", " | "), _replacing("\t", " ")
_TIDY_BARS = _replacing(r"(?m)(?:^|(?<= )) (?=\|)|(?<=\|) $")
_NO_BOXES, _NO_SPACED_BOXES = _replacing("[☐☒]"), _replacing("[☐☒] ?")
_UNSTRUCK = _unwrapping(r"\[struck out: ([^\]]*+)\]")
_UNHIDDEN = _unwrapping(r"\[hidden: ([^\]]*+)\]")
_NO_DELETIONS = _replacing(r" ?\[struck out: [^\]]*+\](?![^\t\n])")
_NO_COMMENTS = _replacing(r" ?\[(?:comment|text box): [^\t\n]*+")
_EXACT = _unwrapping(r"(?<![^\t\n])[^\t\n]{0,300}?[\[(]=([^\t\n]*)[\])](?![^\t\n])")
_SHOWN = _replacing(r" \[=[^\t\n]*+")

# For each kind, the steps in order. Each is a choice among those listed, of which None does nothing.
_CELLS = [[_NO_COMMENTS], [_UNSTRUCK], [_UNHIDDEN], [_EXACT], [_BARS]]
_HTML: list[list[_Step | None]] = [
    [None, _UNSTRUCK],
    [_UNHIDDEN],
    [None, _NO_SPACED_BOXES],
    [_BARS],
    [_TIDY_BARS],
]
_UNDOING: dict[str, Iterable[Iterable[_Step | None]]] = {
    "pdf": [[_UNSTRUCK], [None, _NO_SPACED_BOXES], [_SPACES]],
    "image": [[_BARS]],
    "docx": [[None, _NO_DELETIONS, _UNSTRUCK], [None, _NO_BOXES], [_BARS, _bars_in_tables]],
    "pptx": [[_BARS]],
    "xlsx": _CELLS,
    "xls": _CELLS,
    "html": _HTML,
    "mail": _HTML,
}
_WITHOUT_MARKS = [
    (_NO_COMMENTS, _UNSTRUCK, _UNHIDDEN, _EXACT, _NO_BOXES),
    (_NO_COMMENTS, _UNSTRUCK, _UNHIDDEN, _SHOWN, _NO_BOXES),
    (_NO_DELETIONS, _NO_BOXES),
    (),
]


class _Edited:
    """A text after some steps, with the way back to the offsets that it had before."""

    def __init__(self, text: str, steps: tuple[_Step | None, ...]) -> None:
        self._maps = []
        for step in filter(None, steps):
            # Where each piece starts in the new text, and where it came from. Kept and replaced pieces alternate.
            pieces, starts, origins, end = [], [0], [0], 0
            for start, stop, by in step(text):
                pieces += [text[end:start], by]
                starts += [at := starts[-1] + start - end, at + len(by)]
                origins += [start, end := stop]
            text = "".join([*pieces, text[end:]])
            self._maps.append((starts, origins))
        self.text = text

    def _origin(self, offset: int) -> int:
        for starts, origins in reversed(self._maps):
            piece = bisect_right(starts, offset) - 1
            offset = origins[piece] + (0 if piece % 2 else offset - starts[piece])
        return offset

    def span(self, start: int, end: int) -> Span:
        return self._origin(start), self._origin(end - 1) + 1


_edited = lru_cache(maxsize=16)(_Edited)


def _closed(text: str, start: int, end: int) -> Span:
    """With the whole of a mark that it starts or ends with."""
    if opening := _OPENING.search(text, max(0, start - 20), start):
        start = opening.start()
    return start, end + (
        text[end : end + 1] == "]" and text.rfind("[", start, end) > text.rfind("]", start, end)
    )


def _matches(document: Document, pieces: list[str]) -> list[Span]:
    """Where these stand in order, a mask apart, whatever parts their words and whichever marks were added."""
    words = (re.findall(r"[^\s|*>☐☒]+", re.sub(r"\[struck out: ([^\]]*)\]", r"\1", one)) for one in pieces)
    if not (parts := [r";?[\s|*>]++".join(map(re.escape, one)) for one in words if one]):
        return []
    pattern = re.compile(r"(?s:.{1,200}?)".join(parts))
    for steps in _WITHOUT_MARKS:
        edited = _edited(document.text, steps)
        if found := list(islice(pattern.finditer(edited.text), _MOST_MATCHES)):
            return [_closed(document.text, *edited.span(*one.span())) for one in found]
    return []


def as_written_now(document: Document, quote: str) -> list[str]:
    """Today's words for a quote that has bars between cells, or lacks the marks among its words."""
    spans = _matches(document, [quote]) if document.kind in _UNDOING else []
    return list(dict.fromkeys(document.text[start:end] for start, end in spans))


def found_again(place: Place, document: Document, quote: str | None = None) -> Place | None:
    """The place in this reading of the document. Failing its offsets, a stored `quote` that stands only once tells."""
    if not place.check:
        return None
    if place.fits(document):
        return place
    for steps in product(*_UNDOING.get(document.kind, ())):
        edited = _edited(document.text, steps)
        if place.is_of(edited.text[place.start : place.end]):
            return Place.within(document, *_closed(document.text, *edited.span(place.start, place.end)))
    spans = _matches(document, _MASK.split(quote)) if quote else []
    return Place.within(document, *spans[0]) if len(spans) == 1 else None
