"""Ticks, chosen options, typed values and struck-out words show in the text of every format."""

import docx
import pptx
import pytest

from formats_support import at, raw_pdf, read_one, run, saved, word_with
from mail_support import body_of, mail, multipart, part


def field(data, result=""):
    """A form field as Word 2003 has it."""
    begin = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
    code = '<w:r><w:instrText>FORMTEXT</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>'
    return f'{begin}{code}{result}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def control(settings, content):
    return f"<w:sdt><w:sdtPr>{settings}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def check_box(state):
    return f'<w14:checkbox><w14:checked w14:val="{state}"/></w14:checkbox>'


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


TERMS = '<w:listEntry w:val="EXW"/><w:listEntry w:val="CIF"/>'
WINGDINGS = '<w:rFonts w:ascii="Wingdings"/>'
WORD = {
    "old box": (field("<w:checkBox><w:checked/></w:checkBox>") + run(" Held"), "☒ Held"),
    "old box, by default": (field('<w:checkBox><w:default w:val="1"/></w:checkBox>'), "☒"),
    "old box, cleared": (field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>'), "☐"),
    "old list": (field(f'<w:ddList><w:result w:val="1"/>{TERMS}</w:ddList>'), "CIF"),
    "old list, untouched": (field(f"<w:ddList>{TERMS}</w:ddList>"), "EXW"),
    "old text": (field('<w:textInput><w:default w:val="0"/></w:textInput>', run("36")), "36"),
    "box": (control(check_box(1), run("x")) + control(check_box(0), run("o")), "☒☐"),
    "list": (control('<w:dropDownList><w:listItem w:value="EXW"/></w:dropDownList>', run("CIF")), "CIF"),
    "prompt": (control("<w:showingPlcHdr/>", run("Choose an item.")), "[not filled in]"),
    "symbols": (
        symbol("Wingdings", "F0FE") + symbol("Wingdings 2", "F0A3") + symbol("Symbol", "F0B1"),
        "☒☐±",
    ),
    "letters in a symbol font": (run("o", WINGDINGS) + run(" ok ") + run("ü", WINGDINGS), "☐ ok ✓"),
    "struck in pieces": (run("3.", "<w:strike/>") + run("10", "<w:dstrike/>"), "[struck out: 3.10]"),
}


@pytest.mark.parametrize(("xml", "text"), WORD.values(), ids=WORD)
def test_word(xml, text):
    assert read_one(word_with(f"<w:p>{xml}</w:p>"), "a.docx").text == text


def test_a_word_style_strikes_out_and_numbers_in_a_cell_stay_apart():
    word = docx.Document()
    word.styles.add_style("Old", docx.enum.style.WD_STYLE_TYPE.PARAGRAPH).font.strike = True
    word.add_paragraph("Net 30", "Old").add_run(" Net 45").font.strike = False
    word.add_table(1, 2).cell(0, 1).text = "100\n200"
    assert read_one(saved(word), "a.docx").text == "[struck out: Net 30] Net 45\n\t100; 200"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<input type=checkbox>Air<input type=CHECKBOX checked>Sea", "☐ Air ☒ Sea"),
        ("<label>Yes<input type=radio checked></label> No<input type=radio>", "Yes ☒ No ☐"),
        ('<span role=checkbox aria-checked="false"></span>Paid', "☐ Paid"),
        ("Terms<select><option>EXW<option selected>CIF</select>", "Terms CIF"),
        ("<select><optgroup label=Sea><option>FOB<option>CIF</optgroup></select>", "FOB"),
        ("<select multiple><option selected>Red<option>Blue<option selected>Grey</select>", "Red, Grey"),
        ("<input value=3><input value=250><input type=hidden value=9><input placeholder=7>", "3\t250"),
        ("Note<textarea>Two\nlines</textarea>", "Note Two\nlines"),
        ("<font face=Wingdings>þ</font> Sea", "☒ Sea"),
        (
            "<style>.old{text-decoration:line-through}</style><b class=old>3.10</b> 3.25",
            "[struck out: 3.10] 3.25",
        ),
        ("<del><p>Net 30<p>by air</del><p>Net 45", "[struck out: Net 30]\n[struck out: by air]\nNet 45"),
        (
            '<table><tr style="text-decoration: line-through"><td>A<td>5<tr><td>B<td>6</table>',
            "[struck out: A]\t[struck out: 5]\nB\t6",
        ),
        (
            '<p style="display: none">Net 30</p><p hidden>Air</p>Net 45',
            "[hidden: Net 30]\n[hidden: Air]\nNet 45",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_html(html, text):
    assert read_one("<html>" + html, "a.html").text == text


@pytest.mark.parametrize(
    ("plain", "html", "text"),
    [
        ("Now 3.10 3.25", "Now <strike>3.10</strike> 3.25", "Now [struck out: 3.10] 3.25"),
        ("Air Sea", "<input type=checkbox>Air <input type=checkbox checked>Sea", "☐ Air ☒ Sea"),
        ("Bowls 2 180.00", "<table><tr><td>Bowls<td>2<td>180.00</table>", "Bowls\t2\t180.00"),
        ("Now *3.25*", "Now <b>3.25</b>", "Now *3.25*"),
    ],
)
def test_a_mail_gives_its_html_where_the_plain_text_would_mislead(plain, html, text):
    forms = [part(plain), part(html, Content_Type="text/html")]
    assert body_of(read_one(mail(*[plain, forms[1]], kind="alternative"), "a.eml")) == text
    related = [forms[0], multipart(forms[1:], "related")]
    assert body_of(read_one(multipart(related, "alternative", Subject="Price"), "a.eml")) == text


def test_slides():
    deck = pptx.Presentation()
    line = deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text_frame.paragraphs[0]
    for text, font in (("þ", "Wingdings"), (" Sea ", "Arial"), ("o", "Wingdings"), (" Air", "Arial")):
        piece = line.add_run()
        piece.text, piece.font.name = text, font
    assert read_one(saved(deck), "a.pptx").text == "[Slide 1]\n☒ Sea ☐ Air"


def form(drawing, *widgets):
    listed = " ".join(f"{6 + n} 0 R" for n in range(len(widgets)))
    objects = [f"<</Type/Annot/Subtype/Widget{one}>>" for one in widgets]
    return raw_pdf(
        drawing, catalog=f"/AcroForm<</Fields[{listed}]>>", page=f"/Annots[{listed}]", objects=objects
    )


def box(name, x, state, y=798):
    return f"/FT/Btn/T({name})/V/{state}/AS/{state}/Rect[{x} {y} {x + 10} {y + 10}]"


PRICES = at(50, "Price") + at(100, "3.10") + at(150, "3.25")
STRUCK = "Price\t[struck out: 3.10]\t3.25"
PDF = {
    "boxes before labels": (
        form(at(65, "Accept") + at(165, "Reject"), box("a", 50, "Off"), box("b", 150, "Yes")),
        "☐ Accept\t☒ Reject",
    ),
    "boxes after labels": (
        form(at(50, "Accept") + at(150, "Reject"), box("a", 85, "Yes"), box("b", 183, "Off")),
        "Accept ☒\tReject ☐",
    ),
    "a box with no label": (form(at(50, "Form"), box("Paid", 50, "Off", 400)), "Form\n☐ [Form field Paid]"),
    "a list": (
        form(at(50, "Terms"), "/FT/Ch/Ff 131072/T(t)/Opt[[(1)(EXW)][(2)(CIF)]]/V(2)/Rect[99 798 150 810]"),
        "Terms\tCIF\n[Form field t] CIF",
    ),
    "a line through": (raw_pdf(PRICES + "100 803 m 120 803 l S"), STRUCK),
    "a line under": (raw_pdf(PRICES + "100 798 m 120 798 l S"), "Price\t3.10\t3.25"),
    "a rule across the page": (raw_pdf(PRICES + "0 803 m 590 803 l S"), "Price\t3.10\t3.25"),
    "a reviewer's line": (
        raw_pdf(PRICES, page="/Annots[<</Subtype/StrikeOut/Rect[99 797 121 810]>>]"),
        STRUCK,
    ),
    "a comment": (
        raw_pdf(at(50, "Net 30"), page="/Annots[<</Subtype/Text/Rect[0 0 9 9]/Contents(Now 45)>>]"),
        "Net 30\n[Note on the page] Now 45",
    ),
}


@pytest.mark.parametrize(("content", "text"), PDF.values(), ids=PDF)
def test_pdf(content, text):
    assert read_one(content, "a.pdf").text == text
