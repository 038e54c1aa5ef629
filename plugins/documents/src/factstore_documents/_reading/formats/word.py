"""DOCX, read from its XML: python-docx leaves out text boxes, content controls and tracked insertions."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from ..options import MAX_XML_BYTES
from . import marks
from .extracted import Extracted, too_large
from .text import clean
from .xml_text import local_name, parse

MAIN_PART = re.compile(r"word/document\d*\.xml")
_OTHER_PART = re.compile(r"word/(header|footer|footnotes|endnotes|comments)\d*\.xml")
_STYLES_PART = "word/styles.xml"
# Moved-away text, the second copy of a text box, tab stops, and reading aids over Japanese words.
_LEFT_OUT = {"moveFrom", "Fallback", "pPr", "rPr", "rt"}
_STAND_INS = {
    "tab": "\t",
    "ptab": "\t",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
    "blip": "[picture]",
    "imagedata": "[picture]",
    "altChunk": "\n[Embedded content, not read]\n",
}
_CHANGES = {"ins", "del", "moveFrom", "moveTo"}
_TRACKED = "[Has tracked changes, shown as if accepted]"
_NOT_FILLED_IN = "[not filled in]"
_OFF = (None, "0", "false", "off")
_CELL = "\uffff"  # no XML has it, and unlike a tab it outlasts the tidying of white space
_DEEPEST_STYLE = 20
_SYMBOL_FONT = dict(zip("-£³°±´m", "−≤≥°±×µ", strict=True))


def read(package: ZipFile, main: str) -> Extracted:
    others = {name: match[1] for name in sorted(package.namelist()) if (match := _OTHER_PART.fullmatch(name))}
    if sum(package.getinfo(name).file_size for name in (main, *others)) > MAX_XML_BYTES:
        raise too_large("bytes of XML", MAX_XML_BYTES)
    reader = _Reader(package)
    sections = [reader.part(main)]
    for name, kind in others.items():
        if text := reader.part(name):
            sections.append(f"[{kind.capitalize()}]\n{text}")
    return Extracted("docx", "\n\n".join(dict.fromkeys(filter(None, sections))))


def _attribute(element: Element | None, name: str) -> str | None:
    return None if element is None else next((v for k, v in element.items() if local_name(k) == name), None)


def _setting(element: Element, *path: str) -> str | None:
    """A setting that is there with no value is on."""
    setting = element.find("/".join(f"{{*}}{name}" for name in path))
    return None if setting is None else _attribute(setting, "val") or "on"


class _Reader:
    def __init__(self, package: ZipFile) -> None:
        self._package = package
        styles = package.read(_STYLES_PART) if _STYLES_PART in package.namelist() else b""
        # Most files have no such style, and hundreds of others.
        matters = re.search(rb"strike|vanish|dings", styles)
        found = parse(styles, "Word file").findall("{*}style") if matters else []
        self._styles = {_attribute(style, "styleId"): style for style in found}
        self._paragraph_style: str | None = None
        self._deleted: list[str] = []  # from the open paragraph

    def part(self, name: str) -> str:
        root = parse(self._package.read(name), "Word file")
        lines = [line.rstrip() for line in clean(self._text(root)).split("\n") if line.strip()]
        is_tracked = any(local_name(element.tag) in _CHANGES for element in root.iter())
        return marks.joined("\n".join([_TRACKED, *lines] if is_tracked else lines).replace(_CELL, marks.CELL))

    def _inner(self, element: Element) -> str:
        return "".join([self._text(child) for child in element])

    def _text(self, element: Element) -> str:
        name = local_name(element.tag)
        match name:
            case "t" | "delText":
                return element.text or ""
            case "r":
                return self._run(element)
            case "p":
                return self._paragraph(element)
            case "tr":
                return self._row(element)
            case "del":
                self._deleted.append(self._inner(element))
                return ""
            case "sdt":
                return _content_control(element, self._inner(element))
            case "ffData":
                return _form_field(element)
            case "sym":
                return _symbol(element)
        return "" if name in _LEFT_OUT else _STAND_INS.get(name) or self._inner(element)

    def _paragraph(self, paragraph: Element) -> str:
        """What was deleted follows the rest, since a change often splits a number or a date."""
        outer = self._paragraph_style, self._deleted
        self._paragraph_style, self._deleted = _setting(paragraph, "pPr", "pStyle"), []
        pieces, deleted = [], ""
        for child in paragraph:
            pieces.append(self._text(child))
            deleted += " " * bool(pieces[-1]) + "".join(self._deleted)
            self._deleted.clear()
        self._paragraph_style, self._deleted = outer
        text, deleted = "".join(pieces), marks.struck(marks.in_one_cell(deleted))
        return f"\n{text}{' ' * bool(text and deleted)}{deleted}\n"

    def _row(self, row: Element) -> str:
        cells = list(self._cells(row))
        if _setting(row, "trPr", "del"):
            cells = [cell if cell.startswith(marks.STRUCK) else marks.struck(cell) for cell in cells]
        return _CELL.join(cells) + "\n"

    def _cells(self, element: Element) -> Iterator[str]:
        """A merged cell is followed by empty ones, so that the rest stay under their headings."""
        for child in element:
            if local_name(child.tag) == "sdt":
                yield from (_content_control(child, cell) for cell in self._cells(child))
            elif local_name(child.tag) != "tc":
                yield from self._cells(child)
            else:
                yield marks.in_one_cell(self._text(child))
                span = _setting(child, "tcPr", "gridSpan") or ""
                yield from [""] * (int(span) - 1 if re.fullmatch(r"[1-9][0-9]?", span) else 0)

    def _looks(self, run: Element) -> dict[str, Element]:
        """Each of the run's properties: its own, else its style's, else that of its paragraph's style."""
        holders = [run]
        for name in (_setting(run, "rPr", "rStyle"), self._paragraph_style) if self._styles else ():
            for _ in range(_DEEPEST_STYLE):
                if name is None or (style := self._styles.get(name)) is None:
                    break
                holders.append(style)
                name = _setting(style, "basedOn")
        return {
            local_name(one.tag): one for holder in reversed(holders) for one in holder.iterfind("{*}rPr/*")
        }

    def _run(self, run: Element) -> str:
        text = self._inner(run)
        if not text.strip() or not (looks := self._looks(run)):
            return text
        settings = {name: _attribute(one, "val") or "on" for name, one in looks.items()}
        if run.find("{*}t") is not None:
            text = marks.in_font(text, _attribute(looks.get("rFonts"), "ascii") or "")
        if text[0].isdigit() and settings.get("vertAlign") == "superscript":
            text = "^" + text  # 12 with a raised 99 is not 1299
        if settings.get("strike") not in _OFF or settings.get("dstrike") not in _OFF:
            return marks.struck(text)
        return text if settings.get("vanish") in _OFF else marks.hidden(text)


def _symbol(symbol: Element) -> str:
    font, code = _attribute(symbol, "font") or "", int(_attribute(symbol, "char") or "FFFD", 16) & 0xFFFF
    if code > 0xFF and code >> 8 != 0xF0:
        return chr(code)
    shown = marks.in_font(letter := chr(code & 0xFF), font)
    return _SYMBOL_FONT.get(letter, "\ufffd") if font == "Symbol" else "\ufffd" if shown == letter else shown


def _form_field(field: Element) -> str:
    """A box or list from Word 2003 keeps its state here, and not in the text as a text field does."""
    if field.find("{*}checkBox") is not None:
        state = _setting(field, "checkBox", "checked") or _setting(field, "checkBox", "default")
        return marks.box(state not in _OFF)
    options = dict(enumerate(field.findall("{*}ddList/{*}listEntry")))
    chosen = _setting(field, "ddList", "result") or _setting(field, "ddList", "default") or "0"
    return _attribute(options.get(int(chosen)), "val") or ""


def _content_control(control: Element, text: str) -> str:
    """Its box may be drawn with any character, and its prompt is no value."""
    if control.find("{*}sdtPr/{*}checkbox") is not None and len(text.strip()) <= 1:
        shown = marks.box(_setting(control, "sdtPr", "checkbox", "checked") not in _OFF)
    elif _setting(control, "sdtPr", "showingPlcHdr") not in _OFF and not re.search(
        f"[\n{_CELL}]", text.strip()
    ):
        shown = _NOT_FILLED_IN
    else:
        return text
    return text.replace(text.strip(), shown, 1)
