"""The part of a page's image where a statement was read, with that place marked."""

from rapidfuzz import fuzz

from factstore import Image, Store

from .._reading import formats, ocr
from .._reading.formats import images, pdf
from .._reading.isolation import isolated
from .._reading.ocr import Box
from .._statements.places import Place
from .._statements.stored import statements_where
from .archive import at_hand

_LIKE_ENOUGH = 60
_AROUND, _MARGIN = 0.15, 6  # of the page's longer side; pixels
_INK = "#d9480f"


def marked_page(store: Store, statement: int) -> Image | None:
    """The whole page if the place can't be found, as on a scan without OCR."""
    for one in statements_where(store, store.attributes(), "statement", [statement], store.head()):
        with at_hand(store) as archive:
            document = archive and archive.document(one.document)
            content = archive and document and archive.copies.original(document.hash)
        if (
            document
            and content
            and (page := Place.parse(one.place).page)
            and document.kind in ("pdf", "image")
        ):
            is_scan = page in document.scanned_pages
            reading = ocr.reading_of(document, content, page) if is_scan and ocr.is_available() else None
            words = one.passage or ("" if one.is_ref else str(one.v))  # a key or a correction has no quote
            return isolated(_marked, content, page, words, reading)
    return None


def _marked(content: bytes, page: int, quote: str, reading: tuple[int, list[Box]] | None) -> Image:
    from PIL import ImageDraw

    picture = formats.page_picture(content, page)
    degrees, boxes = reading or (0, [])
    if not boxes and pdf.is_pdf(content):
        boxes = [Box(corners, text, 1) for corners, text in pdf.text_boxes(content, page)]
    picture = picture.rotate(degrees, expand=True)
    rows, heights = ocr.in_rows(boxes), list[float]()
    for line in filter(str.strip, quote.splitlines()):
        if corners := [corner for box in _best_stretch(rows, line) for corner in box.corners]:
            xs, ys = zip(*corners, strict=True)
            outline = min(xs) - _MARGIN, min(ys) - _MARGIN, max(xs) + _MARGIN, max(ys) + _MARGIN
            ImageDraw.Draw(picture).rectangle(outline, outline=_INK, width=4)
            heights += ys
    if heights:
        around = _AROUND * max(picture.size)
        top, bottom = max(0, min(heights) - around), min(picture.height, max(heights) + around)
        picture = picture.crop((0, int(top), picture.width, int(bottom)))
    return images.encode(picture)


def _best_stretch(rows: list[list[Box]], line: str) -> list[Box]:
    """The neighbouring boxes that are most like it. A misread value differs from the page, so likeness must do."""
    wanted = "".join(line.casefold().split())

    def likeness(stretch: list[Box]) -> float:
        text = "".join("".join(box.text for box in stretch).casefold().split())
        within = fuzz.partial_ratio(wanted, text) if len(text) >= len(wanted) else 0
        return max(fuzz.ratio(wanted, text), within - 5 - len(text) / 1000)

    stretches = (
        row[start:end]
        for row in rows
        for start in range(len(row))
        for end in range(start + 1, min(len(row), start + 12) + 1)
    )
    best = max(stretches, key=likeness, default=[])
    return best if likeness(best) >= _LIKE_ENOUGH else []
