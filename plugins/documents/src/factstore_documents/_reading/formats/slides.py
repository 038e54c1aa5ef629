"""PPTX: a page for each slide, with its tables, the figures of its charts, and the speaker's notes."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import accumulate
from typing import Any

from ..options import MAX_PAGES
from . import marks
from .extracted import Extracted, too_large
from .text import clean

MAIN_PART = "ppt/presentation.xml"


def read(content: bytes) -> Extracted:
    from pptx import Presentation

    slides = Presentation(BytesIO(content)).slides
    if len(slides) > MAX_PAGES:
        raise too_large("slides", MAX_PAGES)
    pages = [clean("\n".join(filter(str.strip, _slide(slide, n)))) for n, slide in enumerate(slides, 1)]
    starts = accumulate((len(page) + 2 for page in pages[:-1]), initial=0)
    return Extracted("pptx", "\n\n".join(pages), page_starts=tuple(starts))


def _slide(slide: Any, number: int) -> Iterator[str]:
    yield f"[{'Hidden slide' if slide.element.get('show') in ('0', 'false') else 'Slide'} {number}]"
    yield from _shapes(slide.shapes)
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        yield f"[Notes] {_text(notes)}"


def _shapes(shapes: Any) -> Iterator[str]:
    """From the top down, since the file has them in the order in which they were drawn."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield _text(shape.text_frame)
        elif getattr(shape, "has_table", False):
            for row in shape.table.rows:
                yield marks.CELL.join(marks.in_one_cell(_text(cell.text_frame)) for cell in row.cells)
        elif getattr(shape, "has_chart", False):
            for plot in shape.chart.plots:
                yield marks.CELL.join(["[Chart]", *plot.categories])
                for series in plot.series:
                    yield marks.CELL.join(
                        [series.name, *("" if v is None else f"{v:.15g}" for v in series.values)]
                    )
        elif not shape.element.tag.endswith("}cxnSp"):  # a line
            yield "[picture]"


def _text(frame: Any) -> str:
    lines = ("".join(map(_run, paragraph._p.content_children)) for paragraph in frame.paragraphs)
    return marks.joined("\n".join(lines))


def _run(run: Any) -> str:
    style: Any = next((child.attrib for child in run if child.tag.endswith("}rPr")), {})
    fonts = {one.tag.rpartition("}")[2]: one.get("typeface", "") for one in run.iterfind("{*}rPr/*")}
    # The font for symbols draws only the characters of the private use area.
    text = re.sub("[\uf000-\uf0ff]", lambda one: marks.in_font(one[0], fonts.get("sym", "")), str(run.text))
    # 12 with a raised 99 is not 1299.
    is_raised = text[:1].isdigit() and style.get("baseline", "0")[0] not in "0-"
    text = "^" * is_raised + marks.in_font(text, fonts.get("latin", ""))
    return text if style.get("strike", "noStrike") == "noStrike" else marks.struck(text)
