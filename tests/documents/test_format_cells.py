"""A workbook's cells read as they are shown."""

import struct
from datetime import date

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from formats_support import compound_file, read_one, saved, with_part, workbook_of

FORMATS = [
    (812.345, "#,##0.00", "812.35 [=812.345]"),
    (2500, '"£"#,##0.00', "£2,500.00 [=2500]"),
    (19.9, "#,##0.00\\ [$CHF-807]", "19.90 CHF [=19.9]"),
    (19.9, "[$¥-804]#,##0.00", "¥19.90 [=19.9]"),
    (-75, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(75.00) [=-75]"),
    (-75, "[$€-x-euro2] 0;[Red]-[$€-x-euro2] 0", "-€ 75 [=-75]"),
    (-75, '0.0 "kg"', "-75.0 kg [=-75]"),
    (0.075, "0.0%", "7.5% [=0.075]"),
    (81, '"INV-"0000', "INV-0081 [=81]"),
    (81, "000-000", "000-081 [=81]"),
    (1_250_000, '0.0,,"M"', "1.3M [=1250000]"),
    (5, "0", "5"),
    (5, ";;;", "[=5]"),
    (12345, "0.00E+00", "12345"),
    (date(2026, 6, 1), "mmm yyyy", "Jun 2026 [=2026-06-01]"),
    (date(2026, 6, 1), "dd/mm/yyyy", "2026-06-01"),
    ("7", '"Lot "@', "Lot 7 [=7]"),
]


def rows_of(content, name="a.xlsx"):
    return read_one(content, name).text.split("\n")[1:]


def test_a_cell_gives_what_it_shows_and_then_its_exact_value():
    workbook = workbook_of()
    for row, (value, code, _) in enumerate(FORMATS, 3):
        workbook.active.cell(row, 2, value).number_format = code
    assert rows_of(saved(workbook)) == [text for *_, text in FORMATS]


def test_comments_and_struck_out_cells():
    partly = CellRichText(TextBlock(InlineFont(strike=True), "Air"), " Sea")
    workbook = workbook_of(["BOWL-2", 3.1, partly], ["BOWL-3", 4, "þ"])
    sheet = workbook.active
    sheet["B1"].font, sheet["C2"].font = Font(strike=True), Font(name="Wingdings")
    sheet["B2"].comment, sheet["A4"].comment = Comment("4.20 from\nJune", "Ops"), Comment("Ask again", "Ops")
    assert rows_of(saved(workbook)) == [
        "BOWL-2\t[struck out: 3.1]\t[struck out: Air] Sea",
        "BOWL-3\t4 [comment: 4.20 from June]\t☒",
        "[comment: Ask again]",
    ]


def test_hidden_rows_and_columns_are_marked():
    workbook = workbook_of(["BOWL-2", 1.2, 3.1], ["BOWL-3", 1.5, 4])
    workbook.active.row_dimensions[2].hidden = workbook.active.column_dimensions["B"].hidden = True
    assert rows_of(saved(workbook)) == [
        "BOWL-2\t[hidden: 1.2]\t3.1",
        "[hidden: BOWL-3]\t[hidden: 1.5]\t[hidden: 4]",
    ]


@pytest.mark.parametrize(
    ("kind", "xml", "row"),
    [
        (
            "vmlDrawing",
            '<xml><v:shape><v:textbox><div>Insured<br></div></v:textbox><x:ClientData ObjectType="Checkbox">'
            "<x:Anchor>1, 4, 0, 2, 2, 0, 1, 3</x:Anchor><x:Checked>1</x:Checked></x:ClientData></v:shape></xml>",
            "Cargo\t☒ Insured",
        ),
        (
            "threadedComment",
            '<a><b ref="A1"><text>Late?</text></b><b ref="A1"><text>A week</text></b></a>',
            "Cargo [comment: Late?; A week]",
        ),
        (
            "drawing",
            "<wsDr><twoCellAnchor><from><col>1</col><row>0</row></from><sp><txBody>"
            "<p><r><t>Prices in </t></r><r><t>AUD</t></r></p></txBody></sp></twoCellAnchor></wsDr>",
            "Cargo\t[text box: Prices in AUD]",
        ),
    ],
    ids=["a check box", "a thread", "a text box"],
)
def test_what_lies_over_the_cells(kind, xml, row):
    link = f'<Relationships><Relationship Id="r1" Type="x/{kind}" Target="../over.xml"/></Relationships>'
    content = with_part(saved(workbook_of(["Cargo"])), "xl/worksheets/_rels/sheet1.xml.rels", lambda _: link)
    assert rows_of(with_part(content, "xl/over.xml", lambda _: xml)) == [row]


def test_damaged_comments_cost_no_value():
    workbook = workbook_of(["Cargo"])
    workbook.active["A1"].comment = Comment("Late?", "Ops")
    content = with_part(saved(workbook), "xl/comments/comment1.xml", lambda xml: xml[:-30])
    assert rows_of(content) == [
        "Cargo",
        "",
        "[Formats, strike-outs and comments are damaged, and were not read]",
    ]


def test_an_old_workbook_has_its_formats_too():
    def record(kind, layout="", *values):
        return struct.pack(f"<HH{layout}", kind, struct.calcsize("<" + layout), *values)

    book, sheet = (record(0x809, "HH12x", 0x600, kind) for kind in (5, 16))
    book += b"".join(record(0x31, "HH10xBB5s", 200, flags, 5, 0, b"Arial") for flags in (0, 8))
    book += record(0x41E, "HHB10s", 164, 10, 0, b'"USD "0.00')
    book += b"".join(record(0xE0, "HHH14x", font, 164, 0xFFF4) for font in (0, 1))
    index = record(0x85, "IHBB6s", len(book) + 22, 0, 6, 0, b"Prices")
    cells = record(0x203, "3Hd", 0, 0, 1, 3.1) + record(0x203, "3Hd", 0, 1, 0, 3.25)
    content = compound_file("Workbook", book + index + record(10) + sheet + cells + record(10))
    assert rows_of(content, "a.xls") == ["[struck out: USD 3.10 (=3.1)]\tUSD 3.25 [=3.25]"]
