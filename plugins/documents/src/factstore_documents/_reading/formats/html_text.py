"""HTML as the text that a reader sees."""

import re
from collections import Counter
from html import escape
from html.parser import HTMLParser
from typing import NamedTuple

from ..isolation import isolated
from . import marks
from .text import clean


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNSEEN = _names("script style template xml datalist")
_BLOCKS = _names(
    "address article aside blockquote br caption center dd details div dl dt fieldset figcaption figure footer "
    "form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary title ul"
)
_VOID = _names("area base br col embed hr img input link meta source track wbr")
_STRUCK = _names("del s strike")
_CELLS = _names("td th")
# The open elements that a start tag ends, innermost first
_ENDED_BY = dict.fromkeys(_BLOCKS - {"br"}, ("p",)) | {"li": ("p", "li"), "dt": ("dd",), "dd": ("dt",)}
_SHOWS_NO_VALUE = _names("hidden password submit reset button image file")
_LINE_THROUGH = re.compile("line-through", re.IGNORECASE).search
_NOT_DISPLAYED = re.compile(r"(?<![\w-])display\s*:\s*none", re.IGNORECASE).search
_STYLE_SHEET = re.compile(r"<style\b(.*?)(?:</style|\Z)", re.IGNORECASE | re.DOTALL)
_MAY_HAVE_MARKS = re.compile(
    r"<(?:s|del|strike|input|select|textarea)[\s/>]|line-through|aria-checked|(?:wing|web)dings",
    re.IGNORECASE,
).search


class _Element(NamedTuple):
    """An open element, and how text inside it looks."""

    tag: str = ""
    is_struck: bool = False
    font: str = ""
    is_hidden: bool = False


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.has_fields = False
        self._line: list[str] = []
        self._unseen: str | None = None
        self._open, self._open_tags = [_Element()], Counter[str]()
        # Those of the open list: whether each is chosen, and its text.
        self._options: list[tuple[bool, list[str]]] | None = None
        self._takes_first = self._raised = self._after_value = False
        self._separators = 0  # due before the row's next cell
        # Word wraps each cell's text in a paragraph, so a block ends a line only between texts of one cell.
        self._has_text = self._break_due = False

    def end_line(self) -> None:
        line = marks.CELL.join(" ".join(cell.split()) for cell in "".join(self._line).split(marks.CELL))
        if line.strip("|\t "):
            self.lines.append(marks.joined(line))
        self._line.clear()
        self._has_text = self._break_due = self._after_value = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unseen or tag in _UNSEEN:
            self._unseen = self._unseen or tag
            return
        attributes = {name: value or "" for name, value in attrs}
        self._end_implied(tag)
        if tag in _CELLS:
            self._start_cell(attributes.get("colspan", ""))
        self._at_edge_of(tag)
        self._raised |= tag == "sup"
        if tag not in _VOID:
            outer, style = self._open[-1], attributes.get("style", "")
            font = re.search(r"(?<![\w-])font(?:-family)?\s*:([^;]*)", style, re.IGNORECASE)
            is_struck = outer.is_struck or tag in _STRUCK or bool(_LINE_THROUGH(style))
            is_hidden = outer.is_hidden or "hidden" in attributes or bool(_NOT_DISPLAYED(style))
            face = font[1] if font else attributes.get("face", outer.font)
            self._open.append(_Element(tag, is_struck, face, is_hidden))
            self._open_tags[tag] += 1
        self._field(tag, attributes)

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            self._unseen = None if tag == self._unseen else self._unseen
            return
        if tag == "select":
            self.end_list()
        self._close(tag)
        self._at_edge_of(tag)
        self._raised &= tag != "sup"

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        if self._options is not None:
            self._options[-1][1].append(data)
            return
        if self._raised and data[:1].isdigit():  # 12<sup>99</sup> is not 1299, but 10<sup>th</sup> is 10th
            data, self._raised = "^" + data, False
        data = marks.in_font(data, self._open[-1].font)
        if not (self._open_tags["pre"] or self._open_tags["textarea"]):
            self._write(data.replace("\n", " ").replace("\t", " "))
            return
        *whole, rest = re.sub(r"(?<=\S)[ \t]{2,}+(?=\S)", marks.CELL, data).split("\n")
        for line in whole:
            self._write(line)
            self.end_line()
        self._write(rest)

    def _close(self, tag: str) -> None:
        """With all that was left open inside it. As in a browser, an <s> outlasts all but its cell."""
        if not self._open_tags[tag]:
            return
        inside = []
        while (closed := self._open.pop()).tag != tag:
            inside.append(closed.tag)
        self._open_tags.subtract([tag, *inside])
        if tag not in ("td", "th", "tr", "table") and (kept := _STRUCK.intersection(inside)):
            self._open.append(self._open[-1]._replace(tag=min(kept), is_struck=True))
            self._open_tags[min(kept)] += 1

    def _end_implied(self, tag: str) -> None:
        for ended in _ENDED_BY.get(tag, ()):
            if self._open[-1].tag == ended:
                self._close(ended)
        if tag == "tr" or tag in _CELLS:
            for element in self._open[:-30:-1]:
                if element.tag == "table":
                    break
                if element.tag in _CELLS or element.tag == tag:
                    self._close(element.tag)

    def _field(self, tag: str, attributes: dict[str, str]) -> None:
        kind = attributes.get("type", "").lower() if tag == "input" else None
        if kind in ("checkbox", "radio"):
            self._write_value(marks.box("checked" in attributes))
        elif attributes.get("aria-checked") in ("true", "false"):
            self._write_value(marks.box(attributes["aria-checked"] == "true"))
        elif kind is not None and kind not in _SHOWS_NO_VALUE:
            self._write_value(attributes.get("value", ""))
        elif tag == "select":
            self.end_list()
            self._options, self._takes_first = [(False, [])], "multiple" not in attributes
        elif tag == "option" and self._options is not None:
            self._options.append(("selected" in attributes, []))
        self.has_fields |= tag == "textarea"

    def end_list(self) -> None:
        """Only what is chosen shows. A drop-down list with no choice shows its first option."""
        options, self._options = (self._options or [])[1:], None
        chosen = [one for one in options if one[0]]
        shown = chosen[-1:] or options[:1] if self._takes_first else chosen
        self._write_value(", ".join("".join(words).strip() for _, words in shown))

    def _write_value(self, value: str) -> None:
        if value := marks.in_one_cell(value):
            self._write(f"{marks.CELL if self._after_value and not self._break_due else ' '}{value} ")
            self.has_fields = self._after_value = True

    def _at_edge_of(self, tag: str) -> None:
        if tag in ("tr", "table"):
            self.end_line()
            self._separators = 0
        elif tag in _BLOCKS:
            self._break_due = self._has_text
        elif tag == "textarea":
            self._line.append(" ")

    def _start_cell(self, span: str) -> None:
        self.end_list()
        self._line.append(marks.CELL * self._separators)
        self._separators = int(span) if re.fullmatch(r"[1-9][0-9]?", span) else 1
        self._has_text = self._break_due = self._after_value = False

    def _write(self, text: str) -> None:
        if text.strip():
            if self._break_due:
                self.end_line()
            self._has_text, self._after_value = True, False
        look = self._open[-1]
        self._line.append(
            marks.struck(text) if look.is_struck else marks.hidden(text) if look.is_hidden else text
        )


def _with_styles_inline(html: bytes) -> str:
    from css_inline import inline

    return inline(html.decode(), load_remote_stylesheets=False)


def _read(html: str) -> _Reader:
    # Python's parser raises on marked sections that it doesn't know; browsers take them for comments.
    html = clean(html).replace("<![", "<!-[")
    # It also fails on endless character numbers, and takes quadratic time over what never closes.
    html = re.sub(r"&#\d{20,};?", "\ufffd", html)
    for opening, closing in (("<!--", "-->"), ("<", ">")):
        closed, end, rest = html.rpartition(closing)
        html = closed + end + rest.replace(opening, escape(opening))
    if _LINE_THROUGH(html) and any(map(_LINE_THROUGH, _STYLE_SHEET.findall(html))):
        html = isolated(_with_styles_inline, html.encode())
    reader = _Reader()
    reader.feed(html)
    reader.close()
    reader.end_list()
    reader.end_line()
    return reader


def html_to_text(html: str) -> str:
    """A line for each block or table row, with a tab between cells."""
    return clean("\n".join(_read(html).lines))


def shows_more(html: str, plain: str) -> bool:
    """Whether the plain form would mislead: it lacks a mark or a field, or joins two cells' numbers."""
    if not (
        _MAY_HAVE_MARKS(html) or (re.search(r"\d \d", plain) and re.search("<t[dh]", html, re.IGNORECASE))
    ):
        return False
    reader = _read(html)
    text = "\n".join(reader.lines)
    pairs = set(re.findall(r"(?<!\d)(\d++)\t++(?=(\d+))", text))
    return (
        reader.has_fields
        or any(text.count(mark) > plain.count(mark) for mark in (marks.STRUCK, marks.TICKED, marks.UNTICKED))
        or not pairs.isdisjoint(re.findall(r"(?<!\d)(\d++) (?=(\d+))", plain))
    )
