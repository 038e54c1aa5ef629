"""What a document shows only to reject it: struck-out or hidden text, and options that are not ticked."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from ._fold import LETTER
from ._types import Place

# Stands for a struck-out character where the words around it are read.
STRUCK = "\x01"

_IS_STRUCK = "it is struck out. Record what stands in its place, if anything does"
_IS_HIDDEN = "it is hidden, so a person who opens the file doesn't see it"
_IS_UNTICKED = "it is an option that is not ticked. Record the one with ☒ or [x], if there is one"
_REACH = 400
_MAX_ROWS = 60
_BRACKET = re.compile(r"\[(struck out:|hidden:)?|\]")
_TILDES = re.compile(
    r"(?<![\w~])(~~?)(?=[^\s~])[^~\n]{1,300}(?<=[^\s(/-])\1(?![\w~$€£¥])"
)  # Markdown and chats
_TICKED = r"[☐□][√✓✔]|[√✓✔][☐□]|[☒☑⊠⌧■▣◼◉●✅]|\[ ?[xX×✓✔√✗✘*] ?\]|\( ?[xX×✓✔√•●*] ?\)"
_UNTICKED = r"[☐□▢◻❏❑⬜○◯]|\[[ \xa0_]{1,3}\]|\([ \xa0_]{1,3}\)|(?<!\S)\[\](?= \w)"
BOX = re.compile(f"(?P<ticked>{_TICKED})|{_UNTICKED}")
_CELL_BOUNDARY = r"\t|\||   "
_LABEL_END = re.compile(rf"{_CELL_BOUNDARY}|[;。]|(?<=[a-z]{{3}})\. (?=[A-Z])| (?=[A-Z][a-z]+:)")
_LABEL_START = re.compile(rf"{_CELL_BOUNDARY}|[;。:?]|(?<=[a-z]{{3}})\. (?=[A-Z])")
_NO_LABEL = re.compile(r"\W*\Z|\s*[(.,;]|\s*\w+:")


class Marks:
    """The marks of a folded text. `unstruck` is that text with each struck-out character as STRUCK."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._struck: list[Place] = []
        pieces, done = [], 0
        for start, end in sorted([*_bracketed(text), *(match.span() for match in _TILDES.finditer(text))]):
            if start >= done:
                self._struck.append((start, end))
                pieces += [text[done:start], STRUCK * (end - start)]
                done = end
        self.unstruck = "".join([*pieces, text[done:]])

    def objection(self, start: int, end: int) -> str | None:
        """A value that holds a whole mark, as a copied line does, is not rejected by it."""
        nearest = bisect_right(self._struck, (start, len(self.unstruck)))
        if nearest and self._struck[nearest - 1][0] < start < self._struck[nearest - 1][1]:
            return (
                _IS_HIDDEN if self._text.startswith("[hidden:", self._struck[nearest - 1][0]) else _IS_STRUCK
            )
        first, last = self._line(start, end)
        labels = _unticked_labels(self.unstruck[first:last])
        is_label = any(first + a <= start and end <= first + b for a, b in labels)
        return _IS_UNTICKED if is_label or self._heads_unticked_boxes(first, start, last) else None

    def marked_lines(self, start: int, end: int) -> Place | None:
        """The lines of this place, if they have a mark."""
        first, last = self._line(start, end)
        lines = self.unstruck[first:last]
        return (first, last) if STRUCK in lines or BOX.search(lines) else None

    def _line(self, start: int, end: int) -> Place:
        text, first = self.unstruck, max(start - _REACH, 0)
        last = text.find("\n", end - 1, end + _REACH)
        return text.rfind("\n", first, start) + 1 or first, min(end + _REACH, len(text)) if last < 0 else last

    def _heads_unticked_boxes(self, first: int, start: int, last: int) -> bool:
        """Whether the cell heads a column that has only empty boxes."""
        text = self.unstruck
        column = text.count("\t", first, start)
        if "\t" not in text[first:last] or BOX.search(text, first, last):
            return False
        boxes = []
        for line in text[last + 1 : last + _MAX_ROWS * 100].split("\n")[:_MAX_ROWS]:
            if not (box := BOX.fullmatch("".join(line.split("\t")[column : column + 1]).strip())):
                break
            boxes.append(box)
        return bool(boxes) and not any(box["ticked"] for box in boxes)


def _bracketed(text: str) -> Iterator[Place]:
    """Each "[struck out: …]" or "[hidden: …]". It may hold brackets, and ends with its line if never closed."""
    opened: list[re.Match[str]] = []
    for bracket in _BRACKET.finditer(text) if "[struck out:" in text or "[hidden:" in text else ():
        if bracket[0] != "]":
            opened.append(bracket)
        elif opened and (opening := opened.pop())[1]:
            yield opening.start(), bracket.end()
    for opening in opened:
        if opening[1]:
            yield opening.start(), opening.start() + len(text[opening.start() :][:_REACH].partition("\n")[0])


def _labels_come_first(texts: list[str]) -> bool:
    """`texts` are those before, between and after a line's boxes."""
    if not re.search(r"\w", texts[-1]):
        return True
    if not re.search(r"\w[^:?]*\Z", texts[0]):
        return False

    def width(gap: str) -> int:
        return len(gap.replace("\t", "    "))

    left = sum(width(text[len(text.rstrip(" \t|")) :]) for text in texts[:-1])
    right = sum(width(text[: -len(text.lstrip(" \t|")) or None]) for text in texts[1:])
    return left < right or (left == right and bool(_NO_LABEL.match(texts[-1])))


def _unticked_labels(line: str) -> Iterator[Place]:
    boxes = list(BOX.finditer(line))
    if not re.search("[◉●]", line):  # without a filled one, a circle is a bullet
        boxes = [box for box in boxes if box[0] not in "○◯"]
    if not boxes:
        return
    between = list(
        zip([0, *(box.end() for box in boxes)], [*(box.start() for box in boxes), len(line)], strict=True)
    )
    texts = [line[a:b] for a, b in between]
    if any(not text.strip(" \t|") for text in texts[1:-1]):  # a row of boxes, whose labels head their columns
        return
    if len(boxes) == 1 and not boxes[0]["ticked"] and not re.search(r"\w", texts[0]):
        yield between[1]  # an item of a list, with all its cells
        return
    labels_first = _labels_come_first(texts)
    for box, (start, end) in zip(boxes, between[:-1] if labels_first else between[1:], strict=True):
        text = line[start:end]
        if box["ticked"]:
            continue
        if labels_first:
            label = _LABEL_START.split(text.rstrip(" \t|:?"))[-1]
            # A box in a cell of its own, after a figure, answers its column's heading.
            if re.search(LETTER, label) or not re.search(rf"(?:{_CELL_BOUNDARY}) ?\Z", text):
                yield start + len(text.rstrip(" \t|:?")) - len(label), end
        else:
            label = text.lstrip(" \t|")
            yield start, end - len(label) + len(_LABEL_END.split(label)[0])
