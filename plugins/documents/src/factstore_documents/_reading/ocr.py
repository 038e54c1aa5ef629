"""The text of scanned pages, by RapidOCR, which the extra `ocr` installs."""

import logging
import math
import os
from dataclasses import replace
from functools import cache as once
from importlib.util import find_spec
from statistics import median
from typing import Any, NamedTuple

from .._document import Document
from . import cache, formats
from .isolation import isolated

MOST_PAGES = 30
ADVICE = "To check and search scans, install factstore with the extra ocr: pip install '.[ocr]' in its clone."

_VERSION = "2"  # of the text that this module makes of a page
_SURE, _LEGIBLE = 0.9, 0.75
_ILLEGIBLE = "[illegible]"
_SECONDS = 100


def is_available() -> bool:
    return os.environ.get("FACTSTORE_OCR") != "0" and all(map(find_spec, ("rapidocr", "onnxruntime")))


def with_ocr(document: Document, content: bytes) -> Document:
    """With a section for each scanned page. They come last, so that offsets into the rest hold without OCR too."""
    if not (document.scanned_pages and is_available()):
        return document
    pages = document.scanned_pages[:MOST_PAGES]
    return with_sections(document, {page: _page_text(document, content, page) for page in pages})


def with_sections(document: Document, words_by_page: dict[int, str]) -> Document:
    text, spans = document.text, []
    for page, words in words_by_page.items():
        if words:
            text += "\n\n" * bool(text) + f"[Page {page}, read by OCR]\n{words}"
            spans.append((page, len(text) - len(words), len(text)))
    return replace(document, text=text, ocr_spans=tuple(spans))


def note_on(document: Document) -> str | None:
    """For the reader of a document whose scanned pages have not all got their text."""
    if document.scanned_pages and not document.ocr_spans and not is_available():
        return ADVICE
    return (
        f"OCR reads only the first {MOST_PAGES} scanned pages."
        if len(document.scanned_pages) > MOST_PAGES
        else None
    )


def _page_text(document: Document, content: bytes, page: int) -> str:
    key = f"ocr {document.hash} {page}"
    if (text := cache.get(key, _VERSION)) is None:
        try:
            text = isolated(_recognise, content, page, seconds=_SECONDS)
        except Exception as error:  # the page is still there as a picture
            logging.getLogger("factstore.documents").warning(
                "OCR failed on page %s of %r: %s", page, document.title, error
            )
            return ""
        cache.put(key, _VERSION, text)
    return str(text)


class Box(NamedTuple):
    """A stretch of text, with its corners clockwise from the top left."""

    corners: list[tuple[float, float]]
    text: str
    score: float

    @property
    def width(self) -> float:
        return math.dist(self.corners[0], self.corners[1])

    @property
    def height(self) -> float:
        return math.dist(self.corners[0], self.corners[3])


@once
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Its classifier turns single lines over, at times wrongly. Whole pages are turned here instead.
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})


def _recognise(content: bytes, page: int) -> str:
    """A page that lies on its side or upside down is turned until it reads well."""
    picture, readings = formats.page_picture(content, page), []
    for degrees in (0, 180, 90, 270):
        found = _engine()(picture.rotate(degrees, expand=True), text_score=0.01)
        if not found.txts:
            break
        readings.append(list(map(Box, found.boxes.tolist(), found.txts, found.scores)))
        if _legibility(readings[-1]) >= _SURE:
            break
    best = max(readings, key=_legibility, default=[])
    return formats.clean(rows_of(best)) if any(box.score >= _LEGIBLE for box in best) else ""


def _legibility(boxes: list[Box]) -> float:
    """The mean score by area. Text that runs down the page counts for nothing."""
    total = sum(box.width * box.height for box in boxes) or 1
    return sum(box.width * box.height * box.score for box in boxes if 2 * box.width > box.height) / total


def rows_of(boxes: list[Box]) -> str:
    """A line for each row, with a tab between its cells. The page's tilt is taken out first."""
    long = [box.corners for box in boxes if box.width > 3 * box.height]
    tilt = median([math.atan2(right[1] - left[1], right[0] - left[0]) for left, right, *_ in long] or [0])

    def middle(box: Box) -> tuple[float, float]:
        x, y = (sum(axis) / 4 for axis in zip(*box.corners, strict=True))
        return y * math.cos(tilt) - x * math.sin(tilt), x * math.cos(tilt) + y * math.sin(tilt)

    rows: list[list[Box]] = []
    for box in sorted(boxes, key=middle):
        if rows and middle(box)[0] - middle(rows[-1][-1])[0] < min(box.height, rows[-1][-1].height) / 2:
            rows[-1].append(box)
        else:
            rows.append([box])
    cells = (sorted(row, key=lambda box: middle(box)[1]) for row in rows)
    return "\n".join(
        "\t".join(box.text if box.score >= _LEGIBLE else _ILLEGIBLE for box in row) for row in cells
    )
