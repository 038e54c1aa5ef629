"""Where a PDF page's characters and shapes are."""

import ctypes
import math
from functools import cached_property
from typing import Any, NamedTuple


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top


class Layer:
    """A page's text, and the place of each offset in it. As in PDFium, a character beyond U+FFFF counts as two."""

    def __init__(self, page: Any, textpage: Any) -> None:
        from pypdfium2 import raw  # type: ignore[import-untyped,unused-ignore]

        self.page, self._raw, self._handle = page, raw, textpage.raw
        self._rectangle, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        text = textpage.get_text_range(errors="replace")
        self.text = "".join(map(chr, memoryview(text.encode("utf-16")).cast("H")[1:]))

    def _index(self, offset: int) -> int:
        return int(self._raw.FPDFText_GetCharIndexFromTextIndex(self._handle, offset))

    def box(self, offset: int) -> Box:
        """With the character's whole width, and its font's whole height."""
        self._raw.FPDFText_GetLooseCharBox(self._handle, self._index(offset), found := self._rectangle)
        return Box(found.left, found.bottom, found.right, found.top)

    def size(self, offset: int) -> float:
        self._raw.FPDFText_GetMatrix(self._handle, index := self._index(offset), self._matrix)
        scale = math.hypot(self._matrix.a, self._matrix.b)
        return abs(float(self._raw.FPDFText_GetFontSize(self._handle, index))) * scale or 1

    def is_upright(self, offset: int) -> bool:
        self._raw.FPDFText_GetMatrix(self._handle, self._index(offset), self._matrix)
        return bool(abs(self._matrix.b) < abs(self._matrix.a))

    def baseline(self, offset: int) -> float:
        self._raw.FPDFText_GetCharOrigin(
            self._handle, self._index(offset), ctypes.c_double(), y := ctypes.c_double()
        )
        return y.value

    def font(self, offset: int) -> str:
        name = ctypes.create_string_buffer(256)
        self._raw.FPDFText_GetFontInfo(self._handle, self._index(offset), name, len(name), None)
        return name.value.decode("latin-1")

    def is_generated(self, offset: int) -> bool:
        """Whether PDFium put this space in for a gap."""
        return bool(self._raw.FPDFText_IsGenerated(self._handle, self._index(offset)) == 1)

    @cached_property
    def shapes(self) -> list[Box]:
        """The bounds of each line, rectangle and curve."""
        found = []
        for shape in self.page.get_objects(filter=[self._raw.FPDF_PAGEOBJ_PATH]):
            bounds, holder = shape.get_bounds(), shape.container
            while holder is not None:
                bounds, holder = holder.get_matrix().on_rect(*bounds), holder.container
            found.append(Box(*bounds))
        return found
