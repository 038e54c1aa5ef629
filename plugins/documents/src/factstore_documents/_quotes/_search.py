"""Finding a quote in folded text.

White space, bars between cells, dashes, commas and reply marks are the *gaps*, which may be spelled in several
ways. The rest is the *skeleton*, which must be equal. So a plain substring search finds the candidates, and their
gaps are then compared. The quote never becomes a regular expression.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice

from ._fold import IS_CJK, LETTER, REPLY
from ._types import Place

_MAX_PLACES = 50
_MAX_PLACES_LENGTH = 10_000  # in all, because each place is then read
_MAX_CANDIDATES = 5000
_MAX_COMPARED = 300_000  # characters, over all the candidates for one quote
_MAX_PADDING = 4000  # how much longer than the quote its place may be
_BLOCK = 128
_GAP_CHARACTERS = r"\s|\-−—,，>"
_GAP = re.compile(f"[{_GAP_CHARACTERS}]+")
_BONE = re.compile(f"[^{_GAP_CHARACTERS}]")
_ONE_SPELLING = str.maketrans("−—，", "--,", "|")
_INSIDE_NUMBER = re.compile(r"(?<=\d)[.']\d|(?<=\d[.'])\d")
_HYPHENATION = re.compile(r"-[^\S\n]*\n\s*")
# A hyphen binds what follows it, as in "Sub-total". Letters and digits part by themselves, as in "USD500".
_INSIDE_WORD = re.compile(rf"(?<={LETTER}){LETTER}|(?<=\d)\d")
_AFTER_HYPHEN = re.compile(rf"(?:(?<={LETTER}-)|(?<={LETTER}-\n)){LETTER}")


def _skeleton(text: str) -> str:
    text = "".join(text.split())
    for mark in "|-−—,，>":
        text = text.replace(mark, "")
    return text


def _gaps(text: str) -> dict[int, str]:
    """Each gap, by the number of skeleton characters before it."""
    gaps, skipped = {}, 0
    for gap in _GAP.finditer(text):
        gaps[gap.start() - skipped] = gap[0]
        skipped += len(gap[0])
    return gaps


def _marks(gap: str) -> str:
    return "".join(gap.split()).translate(_ONE_SPELLING).replace("--", "-")


def _same_gap(written: str, quoted: str, skeleton: str, at: int, chinese: bool) -> bool:
    if written == quoted:
        return True
    around = skeleton[at - 1 : at + 1]
    if REPLY in written:
        quoted = quoted.replace(">", " ")
    if around.isalpha() and not (written and quoted) and _HYPHENATION.fullmatch(written + quoted):
        return True
    if _marks(written) != _marks(quoted):
        return False
    if chinese and written.startswith("\n"):  # wrapped at any character
        return True
    if around.isdigit() and _marks(written) != "-":  # "1 5" is not "15", nor "1, 5" "1,5"
        return (written in ("", ",")) == (quoted in ("", ",")) or "，" in written + quoted
    in_a_word = around.isalpha() and not IS_CJK.search(around)
    in_a_number = _INSIDE_NUMBER.match(skeleton, at)
    return not (in_a_word or in_a_number) or bool(written) == bool(quoted)


def _edge_length(beside: str, marks: str) -> int | None:
    """How much of the text beside a match spells the marks with which the quote starts or ends."""
    gap = _GAP.match(beside)
    spelled = gap[0] if gap else ""
    if not _marks(spelled).startswith(marks):
        return None
    return bisect_left(range(len(spelled)), len(marks), key=lambda length: len(_marks(spelled[:length])))


class Index:
    def __init__(self, text: str) -> None:
        self._text = text
        blocks = [_skeleton(text[start : start + _BLOCK]) for start in range(0, len(text), _BLOCK)]
        self._skeleton = "".join(blocks)
        self._block_starts = [0, *accumulate(map(len, blocks))]

    def _offset(self, position: int) -> int:
        """Where in the text a character of the skeleton is."""
        block = bisect_right(self._block_starts, position) - 1
        bones = _BONE.finditer(self._text, block * _BLOCK)
        return next(islice(bones, position - self._block_starts[block], None)).start()

    def candidates(self, quote: str) -> Iterator[Place]:
        """Where the quote stands if gaps are ignored. A repetitive text yields only its first ones."""
        skeleton, position, compared = _skeleton(quote), -1, 0
        for _ in range(_MAX_CANDIDATES if skeleton else 0):
            position = self._skeleton.find(skeleton, position + 1)
            if position < 0 or compared > _MAX_COMPARED:
                return
            start, end = self._offset(position), self._offset(position + len(skeleton) - 1) + 1
            if end - start <= len(quote) + _MAX_PADDING:
                compared += end - start
                yield start, end

    def matches(self, quote: str) -> Iterator[Place]:
        skeleton, quoted, chinese = _skeleton(quote), _gaps(quote), bool(IS_CJK.search(quote))
        leading, trailing = _marks(quoted.pop(0, "")[::-1]), _marks(quoted.pop(len(skeleton), ""))
        for start, end in self.candidates(quote):
            written = _gaps(self._text[start:end])
            if not all(
                _same_gap(written.get(at, ""), quoted.get(at, ""), skeleton, at, chinese)
                for at in written.keys() | quoted.keys()
            ):
                continue
            before = _edge_length(self._text[max(start - 2 * len(leading) - 20, 0) : start][::-1], leading)
            after = _edge_length(self._text[end : end + 2 * len(trailing) + 20], trailing)
            if before is not None and after is not None:
                yield start - before, end + after

    def places(self, quote: str) -> list[Place]:
        """The matches that start and end at word boundaries."""
        most = min(_MAX_PLACES, _MAX_PLACES_LENGTH // (len(quote) + 1) + 1)
        return list(islice((place for place in self.matches(quote) if not self._cuts_a_word(*place)), most))

    def _cuts_a_word(self, start: int, end: int) -> bool:
        text = self._text
        return bool(
            _INSIDE_WORD.match(text, start)
            or _AFTER_HYPHEN.match(text, start)
            or _INSIDE_WORD.match(text, end)
        )
