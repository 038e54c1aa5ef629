"""PDF: text by page, embedded invoice XML, and pictures of pages."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from ..options import MAX_PAGES, MAX_TEXT_CHARACTERS, PAGE_IMAGE_SIDE
from . import xml_text
from .extracted import NEEDS_DATE, Extracted, Refusal, broken, encrypted, too_large
from .images import require_page
from .pdf_layer import Layer
from .pdf_marks import annotations, marked_text
from .text import clean, decode_text

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

# PDFium is not thread-safe, even across documents. Every object is closed under the lock, not by the collector.
_LOCK = threading.Lock()
_SIZEABLE = 0.003  # of the page, so 14 mm square on A4: a logo or a stamp, and not an icon
_BANNER, _LARGE, _WHOLE = 0.05, 0.25, 0.8  # of the page: more than a logo, enough for a table, and all of it
_FOOTER = 0.03  # of the page: as much print as a fax or a scanner adds
_PAGE_NUMBER_CHARACTERS = 20
_OUTLINED_LETTERS = 50  # this many shapes, and more than there are characters, may be text drawn as curves
_BETWEEN_PAGES = "\n\n"
_UNREADABLE_GLYPH = re.compile(r"[\ufffd\ue000-\uf8ff]")


def is_pdf(content: bytes) -> bool:
    """Readers allow junk before the header, but a text that mentions the header is no PDF."""
    start = content.find(b"%PDF-", 0, 1024)
    return start == 0 or (start > 0 and b"endobj" in content and b"%%EOF" in content[-2048:])


@contextmanager
def _opened(content: bytes) -> Iterator[Any]:
    with _LOCK:
        import pypdfium2

        try:
            with closing(pypdfium2.PdfDocument(content)) as document:
                document.init_forms()
                yield document
        except pypdfium2.PdfiumError as error:
            locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
            raise (encrypted() if locked else broken("PDF")) from None


def read(content: bytes) -> Extracted:
    pages, scanned, with_pictures, length = [], [], [], 0
    with _opened(content) as document:
        if len(document) > MAX_PAGES:
            raise too_large("pages", MAX_PAGES)
        for index in range(len(document)):
            with closing(document[index]) as page:
                text, pictured = _page_text(page), _pictured_share(page)
                if _lacks_text(text, page, pictured):
                    scanned.append(index + 1)
                elif pictured >= _SIZEABLE or _has_marks(page):
                    with_pictures.append(index + 1)
            pages.append(text)
            if (length := length + len(text)) > MAX_TEXT_CHARACTERS:
                raise too_large("characters of text", MAX_TEXT_CHARACTERS)
        embedded = list(_embedded_files(document))
    dates = {day for _, day in embedded if day}
    issued_at = dates.pop() if len(dates) == 1 else None
    return Extracted(
        "pdf",
        _BETWEEN_PAGES.join(pages + [section for section, _ in embedded]),
        issued_at,
        None if issued_at else NEEDS_DATE,
        tuple(accumulate((len(text) + len(_BETWEEN_PAGES) for text in pages[:-1]), initial=0)),
        tuple(scanned),
        picture_pages=tuple(with_pictures),
    )


def _page_text(page: Any) -> str:
    with closing(page.get_textpage()) as textpage:
        text = marked_text(Layer(page, textpage))
    # PDFium's marks for a hyphen at the end of a line, which may be part of a code.
    return clean(text.replace("\ufffe", "-").replace("\x02", "-")).strip()


def _lacks_text(text: str, page: Any, pictured: float) -> bool:
    """Whether the page shows words that its text doesn't have. `pictured` is the share of it that pictures cover."""
    from pypdfium2 import raw

    if text and len(_UNREADABLE_GLYPH.findall(text)) * 4 >= len(text):
        return True
    if pictured >= _WHOLE:  # under a page of text it is stationery, or a scan whose text is there already
        return _printed_share(page) < _FOOTER
    if pictured >= _LARGE or (pictured >= _BANNER and pictured > 10 * _printed_share(page)):
        return True
    if len(text) < _PAGE_NUMBER_CHARACTERS and (pictured >= _SIZEABLE or _has_marks(page)):
        return True
    shapes = sum(1 for _ in page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH]))
    return shapes >= max(_OUTLINED_LETTERS, len(text))


def _printed_share(page: Any) -> float:
    with closing(page.get_textpage()) as layer:
        lines = map(layer.get_rect, range(layer.count_rects()))
        area = sum((right - left) * (top - bottom) for left, bottom, right, top in lines)
    return float(area / max(page.get_width() * page.get_height(), 1))


def _has_marks(page: Any) -> bool:
    from pypdfium2 import raw

    marks = raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STRIKEOUT
    return any(kind in marks for kind, _ in list(annotations(page)))


def _pictured_share(page: Any) -> float:
    from pypdfium2 import raw

    area = 0.0
    for picture in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        # An image fills the unit square, scaled by its own matrix and by those of the forms around it.
        scale, holder = 1.0, picture
        while holder is not None:
            matrix = holder.get_matrix()
            scale *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
            holder = holder.container
        area += scale
    return float(area / max(page.get_width() * page.get_height(), 1))


def _embedded_files(document: Any) -> Iterator[tuple[str, datetime | None]]:
    """A section of text for each embedded file, with its date if it is an invoice."""
    from pypdfium2 import PdfiumError

    length = 0
    for index in range(document.count_attachments()):
        name = ""
        try:
            attachment = document.get_attachment(index)
            name = clean(attachment.get_name())
            root = None
            if name.lower().endswith(".xml"):
                root = xml_text.parse(decode_text(bytes(attachment.get_data())).lstrip())
        except (PdfiumError, Refusal, UnicodeError):
            root = None  # the pages are still worth reading
        if root is not None and (standard := xml_text.standard_of(root)):
            section = f"[Embedded {standard} data: {name}]\n{xml_text.outline(root)}"
            if (length := length + len(section)) > MAX_TEXT_CHARACTERS:
                raise too_large("characters of text", MAX_TEXT_CHARACTERS)
            yield section, xml_text.issue_date(root)
        else:
            yield f"[Embedded file, not read: {name}]", None


def render(content: bytes, number: int) -> "Picture":
    with _opened(content) as document:
        require_page(number, len(document))
        with closing(document[number - 1]) as page:
            scale = PAGE_IMAGE_SIDE / max(*page.get_size(), 1)
            with closing(page.render(scale=scale)) as bitmap:
                picture: Picture = bitmap.to_pil().convert("RGB")  # a copy, which outlives the bitmap
                return picture
