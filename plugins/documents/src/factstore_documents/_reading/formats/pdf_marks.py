"""What a PDF page shows beside its text: form fields, notes, strike-outs, and boxes in a symbol font."""

import ctypes
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

from . import marks
from .pdf_columns import column_gaps
from .pdf_layer import Box, Layer

# Alone, or beyond ASCII. Wingdings' q is left out, since in a PDF it is mostly a list's bullet.
_MAY_BE_A_SYMBOL = re.compile(r"(?<!\S)[^\s\dq\uf071](?!\S)|[£¨ûüýþ\uf020-\uf070\uf072-\uf0ff]")
_THICKEST_LINE = 3


def annotations(page: Any) -> Iterator[tuple[int, Any]]:
    """The kind and handle of each one that shows."""
    from pypdfium2 import raw

    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            if not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                yield raw.FPDFAnnot_GetSubtype(annotation), annotation
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _string(getter: Any, *arguments: Any) -> str:
    """PDFium's getters are called twice: for the size, then for the UTF-16."""
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), len(buffer))
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _rectangle(annotation: Any) -> Box:
    from pypdfium2 import raw

    raw.FPDFAnnot_GetRect(annotation, found := raw.FS_RECTF())
    (left, right), (bottom, top) = sorted((found.left, found.right)), sorted((found.bottom, found.top))
    return Box(left, bottom, right, top)


def _covered(annotation: Any) -> list[Box]:
    """A rectangle for each line that it marks."""
    from pypdfium2 import raw

    areas = []
    for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad := raw.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        areas.append(Box(min(xs), min(ys), max(xs), max(ys)))
    return areas or [_rectangle(annotation)]


def marked_text(layer: Layer) -> str:
    """The page's text with its marks in place, and then a line for each field and note."""
    return _Page(layer).text()


class _Page:
    def __init__(self, layer: Layer) -> None:
        self._layer = layer
        self._characters = list(layer.text.replace("\t", " "))  # some fonts give their space as a tab
        self._struck: set[int] = set()
        self._inserted: dict[int, list[tuple[float, str]]] = {}  # before an offset, each with its x

    def text(self) -> str:
        layer, characters = self._layer, self._characters
        for found in _MAY_BE_A_SYMBOL.finditer(layer.text):
            characters[found.start()] = marks.in_font(found[0], layer.font(found.start()))
        for start, end in column_gaps(layer):
            characters[start:end] = [""] * (end - start)
            characters[start] = marks.CELL + characters[start]
        for shape in layer.shapes:
            if shape.top - shape.bottom <= _THICKEST_LINE < shape.right - shape.left:
                self._struck.update(self._crossed_by(shape))
        lines = [line for kind, one in annotations(layer.page) if (line := self._annotation(kind, one))]
        if self._struck or self._inserted:
            characters = list(self._pieces())
        return "\n".join([marks.joined("".join(characters)), *lines])

    def _pieces(self) -> Iterator[str]:
        """The characters and what is inserted among them. PDFium ends lines with CRLF."""
        pieces = []
        for offset, character in enumerate([*self._characters, ""]):
            pieces += [(False, text) for _, text in sorted(self._inserted.get(offset, ()))]
            pieces.append((offset in self._struck, character))
        for is_struck, group in groupby(pieces, key=lambda piece: piece[0]):
            text = "".join(text for _, text in group)
            yield marks.struck(text.replace("\ufffe", "-")) if is_struck else text

    @cached_property
    def _by_height(self) -> list[tuple[float, int, Box]]:
        boxes = (
            (found.start(), self._layer.box(found.start())) for found in re.finditer(r"\S", self._layer.text)
        )
        return sorted((box.middle[1], offset, box) for offset, box in boxes)

    def _between(self, bottom: float, top: float) -> list[tuple[int, Box]]:
        """The characters whose middles are between these heights, from the left."""
        first, last = (bisect_left(self._by_height, (y,)) for y in (bottom, top))
        return sorted(
            ((offset, box) for _, offset, box in self._by_height[first:last]), key=lambda one: one[1]
        )

    def _crossed_by(self, line: Box) -> list[int]:
        """A line strikes words out if it runs through their middle and ends with them, as a table's rule doesn't."""
        layer, y = self._layer, line.middle[1]
        crossed = [
            (offset, box)
            for offset, box in self._between(y - 8, y + 8)
            if line.left <= box.middle[0] <= line.right
            and 0.15 < (y - layer.baseline(offset)) / layer.size(offset) < 0.55
        ]
        if not crossed:
            return []
        overhang = max(crossed[0][1].left - line.left, line.right - crossed[-1][1].right)
        return [offset for offset, _ in crossed] if overhang < 2 * layer.size(crossed[0][0]) else []

    def _annotation(self, kind: int, annotation: Any) -> str | None:
        """Marks the text, and returns the line that follows the page's."""
        from pypdfium2 import raw

        if kind == raw.FPDF_ANNOT_WIDGET:
            return self._field(annotation) if self._layer.page.formenv else None
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            for area in _covered(annotation):
                near = self._between(area.bottom, area.top)
                self._struck.update(offset for offset, box in near if area.holds(*box.middle))
        note = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if not note or kind in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            return None
        # Some programs copy the marked words into the note, where struck-out ones would be live again.
        is_copy = kind != raw.FPDF_ANNOT_FREETEXT and "".join(note.split()) in "".join(
            self._layer.text.split()
        )
        return None if is_copy else f"[Note on the page] {note}"

    def _field(self, widget: Any) -> str | None:
        from pypdfium2 import raw

        field = self._layer.page.formenv, widget
        kind, name = raw.FPDFAnnot_GetFormFieldType(*field), _string(raw.FPDFAnnot_GetFormFieldName, *field)
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
            state = _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
            box = marks.box(state != "Off" if state else raw.FPDFAnnot_IsChecked(*field))
            if self._insert(box, _rectangle(widget), is_box=True):
                return None
            is_option = kind == raw.FPDF_FORMFIELD_RADIOBUTTON
            option = _string(raw.FPDFAnnot_GetFormFieldExportValue, *field) if is_option else ""
            return " ".join(filter(None, (box, option, f"[Form field {name}]")))
        # A list stores a code, and shows its label.
        options = range(raw.FPDFAnnot_GetOptionCount(*field))
        chosen = [n for n in options if raw.FPDFAnnot_IsOptionSelected(*field, n)]
        value = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, *field, n) for n in chosen)
        if not (value := value or _string(raw.FPDFAnnot_GetFormFieldValue, *field)):
            return None
        self._insert(marks.in_one_cell(value), _rectangle(widget), is_box=False)
        return f"[Form field {name}] {value}"

    def _insert(self, text: str, area: Box, *, is_box: bool) -> bool:
        """Puts a field among the words on its line, if there are any. A box goes with the nearer side."""
        x, y = area.middle
        reach = max(6, min(12, (area.top - area.bottom) / 2))
        line = self._between(y - reach, y + reach)
        line = [one for one in line if self._layer.text[one[0]] not in "_…"] or line
        before = [(area.left - box.right, offset + 1) for offset, box in line if box.right <= area.left + 2]
        after = [(box.left - area.right, offset) for offset, box in line if box.left >= area.right - 2]
        for offset, box in line:
            if is_box and area.holds(*box.middle) and not self._characters[offset][:1].isalnum():
                self._characters[offset] = ""  # the printed box that the field lies over
        if after and (not before or (is_box and min(after)[0] <= min(before)[0])):
            offset, text = min(after)[1], text + (" " if is_box else marks.CELL)
        elif before:
            offset, text = min(before)[1], (" " if is_box else marks.CELL) + text
        else:
            return False
        self._inserted.setdefault(offset, []).append((x, text))
        return True
