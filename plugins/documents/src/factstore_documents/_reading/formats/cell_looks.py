"""What a workbook shows beside its cells' values: formats, strike-outs, comments, boxes, and what is hidden."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import StringIO
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from . import marks
from .html_text import html_to_text
from .number_formats import BUILT_IN
from .xml_text import local_name, parse

Position = tuple[int, int]  # row and column, from 0

_LAST_COLUMN = 16_383
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})", re.IGNORECASE).match
_HIDDEN = re.compile(rb"""<(?:\w+:)?(row|col)(?=[^<>]*\shidden=["'][1t])(\s[^<>]*)""")
_NUMBER = re.compile(rb"""\s(r(?==)|(?:min|max)(?==["']\d{1,5}\D))=["'](\d{1,7})""")
_SHAPE = re.compile(r"<(?:\w+:)?shape\b")


class Style(NamedTuple):
    number_format: str = ""
    is_struck: bool = False
    symbol_font: str = ""

    def applied(self, text: str) -> str:
        text = marks.in_font(text, self.symbol_font)
        return marks.struck(text) if self.is_struck else text


@dataclass
class Looks:
    """One sheet's. `texts` has the cells that are only partly struck out or in a symbol font, with their marks."""

    styles: dict[Position, Style] = field(default_factory=dict)
    texts: dict[Position, str] = field(default_factory=dict)
    comments: dict[Position, str] = field(default_factory=dict)
    boxes: dict[Position, list[str]] = field(default_factory=lambda: defaultdict(list))
    text_boxes: dict[Position, list[str]] = field(default_factory=lambda: defaultdict(list))
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)


def _style(number_format: str, is_struck: bool, font: str) -> Style:
    is_plain = number_format.lower() in ("general", "@")
    return Style("" if is_plain else number_format, is_struck, font if "dings" in font.lower() else "")


def _in_runs(runs: list[tuple[str, Style | None]], cell: Style) -> str:
    """A run with no font of its own has the cell's."""
    return marks.joined("".join((style or cell).applied(text) for text, style in runs))


def of_xls(content: bytes) -> dict[str, Looks]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content,
        logfile=StringIO(),
        formatting_info=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
    )
    fonts = {n: (bool(font.struck_out), font.name) for n, font in enumerate(book.font_list)}

    def style(xf: Any) -> Style:
        given = book.format_map[xf.format_key].format_str if xf.format_key in book.format_map else None
        # xlrd makes up dollars for a currency that the file doesn't name.
        is_made_up = given == xlrd.formatting.std_format_strings.get(xf.format_key)
        code = BUILT_IN.get(xf.format_key, "") if is_made_up or not given else given
        return _style(code, *fonts.get(xf.font_index, (False, "")))

    styles, found = dict(enumerate(map(style, book.xf_list))), {}
    for sheet in book.sheets():
        found[sheet.name] = looks = Looks(
            comments={at: note.text for at, note in sheet.cell_note_map.items()},
            hidden_rows={row for row, info in sheet.rowinfo_map.items() if info.hidden},
            hidden_columns={column for column, info in sheet.colinfo_map.items() if info.hidden},
        )
        for at in ((row, column) for row in range(sheet.nrows) for column in range(sheet.row_len(row))):
            if any(cell := styles.get(sheet.cell(*at).xf_index, Style())):
                looks.styles[at] = cell
            if changes := sheet.rich_text_runlist_map.get(at):
                text, cuts = sheet.cell_value(*at), [offset for offset, _ in changes]
                own = [None, *(_style("", *fonts.get(font, (False, ""))) for _, font in changes)]
                pieces = (text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
                looks.texts[at] = _in_runs(list(zip(pieces, own, strict=True)), cell)
    return found


def of_xlsx(package: ZipFile) -> dict[str, Looks]:
    """For a workbook that `read_workbook` has taken, and so found to be within its limits."""
    return _Workbook(package).looks()


def _position(reference: str) -> Position | None:
    if not (found := _REFERENCE(reference)):
        return None
    column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(found[1].upper())))
    return int(found[2]) - 1, column - 1


def _font(font: Element | None, number_format: str = "") -> Style:
    settings = {local_name(one.tag): one.get("val", "1") for one in (() if font is None else font)}
    name = settings.get("name") or settings.get("rFont", "")
    return _style(number_format, settings.get("strike", "0") not in ("0", "false"), name)


def _runs(string: Element) -> list[tuple[str, Style | None]]:
    runs = [(run.findtext("{*}t", ""), run.find("{*}rPr")) for run in string.findall("{*}r")]
    return [
        (string.findtext("{*}t", ""), None),
        *((text, None if f is None else _font(f)) for text, f in runs),
    ]


class _Workbook:
    def __init__(self, package: ZipFile) -> None:
        self._package, self._names = package, {name.lower(): name for name in package.namelist()}
        styles = self._xml("xl/styles.xml")
        codes = {str(number): code for number, code in BUILT_IN.items()}
        codes |= {
            one.get("numFmtId", ""): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/*")
        }
        fonts = {str(n): font for n, font in enumerate(styles.iterfind("{*}fonts/*"))}
        self._styles = {
            str(n): _font(fonts.get(xf.get("fontId", "0")), codes.get(xf.get("numFmtId", ""), ""))
            for n, xf in enumerate(styles.iterfind("{*}cellXfs/*"))
        }
        self._has_marks = any(style.is_struck or style.symbol_font for style in self._styles.values())
        self._strings = {}
        if self._may_have_marks("xl/sharedstrings.xml"):
            strings = enumerate(self._xml("xl/sharedstrings.xml").iterfind("{*}si"))
            self._strings = {str(n): _runs(one) for n, one in strings if one.find("{*}r") is not None}

    def _read(self, path: str) -> bytes:
        return self._package.read(self._names[path]) if path in self._names else b""

    def _xml(self, path: str) -> Element:
        return parse(self._read(path) or "<none/>", "workbook")

    def _may_have_marks(self, path: str) -> bool:
        return self._has_marks or bool(re.search(rb"[<:]strike|dings", self._read(path)))

    def _links(self, path: str) -> Iterator[tuple[str, str, str]]:
        """The ID, kind and lower-case path of each part that this one refers to."""
        folder, name = posixpath.split(path)
        for link in self._xml(f"{folder}/_rels/{name}.rels"):
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))
            target = target.lower().replace("/xl/xl/", "/xl/").lstrip("/")
            yield link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target

    def looks(self) -> dict[str, Looks]:
        paths = {id: path for id, kind, path in self._links("xl/workbook.xml") if kind == "worksheet"}
        return {
            sheet.get("name", ""): self._sheet(paths[id])
            for sheet in self._xml("xl/workbook.xml").iterfind("{*}sheets/*")
            for key, id in sheet.items()
            if local_name(key) == "id" and paths.get(id) in self._names
        }

    def _sheet(self, path: str) -> Looks:
        looks = Looks()
        for kind, attributes in _HIDDEN.findall(self._read(path)):
            numbers = {name: int(number) - 1 for name, number in _NUMBER.findall(attributes)}
            if kind == b"row":
                looks.hidden_rows.add(numbers.get(b"r", -1))
            else:
                looks.hidden_columns.update(range(numbers.get(b"min", 0), numbers.get(b"max", -1) + 1))
        if self._strings or any(map(any, self._styles.values())) or self._may_have_marks(path):
            for at, cell in self._cells(path):
                if any(style := self._styles.get(cell.get("s", "0"), Style())):
                    looks.styles[at] = style
                if cell.get("t") == "s" and (runs := self._strings.get(cell.findtext("{*}v", ""))):
                    looks.texts[at] = _in_runs(runs, style)
                elif cell.get("t") == "inlineStr" and cell.find("{*}is/{*}r") is not None:
                    looks.texts[at] = _in_runs(
                        [run for one in cell.iterfind("{*}is") for run in _runs(one)], style
                    )
        self._add_what_lies_over(path, looks)
        return looks

    def _add_what_lies_over(self, path: str, looks: Looks) -> None:
        threads: dict[Position, str] = {}
        for _, kind, part in self._links(path):
            if kind == "comments":
                looks.comments |= _comments(self._xml(part).iterfind("{*}commentList/*"))
            elif kind == "threadedComment":
                threads |= _comments(self._xml(part))
            elif kind == "vmlDrawing":
                for at, box in _boxes(self._read(part).decode(errors="replace")):
                    looks.boxes[at].append(box)
            elif kind == "drawing":
                for at, text in _text_boxes(self._xml(part)):
                    looks.text_boxes[at].append(text)
        looks.comments |= threads  # in place of the long notice that old versions of Excel are given

    def _cells(self, path: str) -> Iterator[tuple[Position, Element]]:
        row = -1
        with self._package.open(self._names[path]) as part:
            for _, element in iterparse(part):
                if local_name(element.tag) == "row":
                    at = (row := int(element.get("r", row + 2)) - 1), -1
                    for cell in element:
                        at = _position(cell.get("r", "")) or (row, at[1] + 1)
                        if len(cell):
                            yield at, cell
                    element.clear()


def _comments(comments: Iterable[Element]) -> dict[Position, str]:
    found: dict[Position, list[str]] = defaultdict(list)
    for comment in comments:
        if at := _position(comment.get("ref", "")):
            found[at] += [
                (one.text or "") + _in_runs(_runs(one), Style()) for one in comment.iterfind("{*}text")
            ]
    return {at: "; ".join(texts) for at, texts in found.items()}


def _text_boxes(drawing: Element) -> Iterator[tuple[Position, str]]:
    """The text of each shape, at the cell under its top left corner."""

    def words(run: Element) -> str:
        is_struck = any(one.get("strike", "noStrike") != "noStrike" for one in run.iterfind("{*}rPr"))
        return Style(is_struck=is_struck).applied(run.findtext("{*}t", "\n" * (local_name(run.tag) == "br")))

    for anchor in drawing:
        if local_name(anchor.tag).endswith("Anchor"):
            at = int(anchor.findtext("{*}from/{*}row", "0")), int(anchor.findtext("{*}from/{*}col", "0"))
            lines = ("".join(map(words, line)) for line in anchor.iterfind(".//{*}txBody/{*}p"))
            if text := marks.joined("\n".join(lines)).strip():
                yield (at[0], min(at[1], _LAST_COLUMN)), text


def _boxes(drawing: str) -> Iterator[tuple[Position, str]]:
    """Check boxes and option buttons with their labels. Excel's VML is no well-formed XML, so it is searched."""
    for shape in _SHAPE.split(drawing):
        # The column and row of its top left corner, each with an offset in pixels, and then of its bottom right.
        anchor = re.search(r"Anchor>" + r"\s*(\d{1,7})\s*," * 7, shape)
        if anchor and re.search(r"""ObjectType=["'](?:Checkbox|Radio)""", shape):
            column, _, top, down, _, _, bottom = map(int, anchor.groups())
            label = re.search(r"(?s)textbox[^>]*+>(.*)</(?:\w+:)?textbox", shape)
            box = marks.box(re.search(r"Checked>\s*1", shape))
            # One that is taller than its cell starts low in the row above.
            yield (
                (top + (bottom > top and down > 10), column),
                f"{box} {html_to_text(label[1]) if label else ''}",
            )
