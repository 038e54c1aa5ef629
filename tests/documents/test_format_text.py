"""Plain text, HTML and XML."""

import pytest

from factstore_documents import UnreadableDocument
from factstore_documents._reading.formats import decode_text, extract
from factstore_documents._reading.options import MAX_FILE_BYTES, Options
from formats_support import factur_x, read_one, refusal, times, ubl

CHINESE = "王经理：订单PO-7的交期改到5月10日，请确认。"
RUSSIAN = "Добрый день! Заказ будет отправлен десятого мая. Пожалуйста, подтвердите получение счёта."


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        *((CHINESE, codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "gbk")),
        ("ETD 3月8号", "gbk"),
        ("交期改到五月十日，請確認訂單數量。", "big5"),
        *(
            ("納期は5月10日になります。ご確認ください。", codec)
            for codec in ("cp932", "euc_jp", "iso2022_jp")
        ),
        ("안녕하세요. 선적일은 5월 10일입니다.", "cp949"),
        ("Total TTC : 41,50 € – l’échéance", "cp1252"),
        ("Größe 12, Maße geändert", "cp1252"),
        ("DESCRIÇÃO 12", "cp1252"),
        ("It’s ready", "cp1252"),
        ("Total 41.50", "utf-16-be"),
        (RUSSIAN, "cp1251"),
    ],
)
def test_text_in_the_usual_charsets(text, codec):
    document = read_one(text.encode(codec))
    assert (document.kind, document.text) == ("text", text)
    assert "issued_at" in document.needs


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("朱镕基路𠮷", "gb18030", "gb2312"),
        ("㈱山田①", "cp932", "Shift_JIS"),
        ("똠방", "cp949", "ks_c_5601-1987"),
        ("41,50 €", "cp1252", "ISO-8859-1"),
        ("Łódź", "iso8859-2", "iso-8859-2"),
        ("Café", "utf-8", "iso-8859-1"),
        *((CHINESE, "gbk", label) for label in ("us-ascii", "utf-8", "unknown-8bit", "zlib", "utf-16")),
    ],
)
def test_charset_labels_are_believed_only_as_far_as_they_fit(text, codec, label):
    assert decode_text(text.encode(codec), label) == text


def test_the_charset_of_a_long_file_is_found_wherever_its_evidence_starts():
    text = "sku,qty\n" * 20_000 + (CHINESE + "\n") * 5_000
    assert read_one(text.encode("gbk")).text == text


def test_a_cut_character_does_not_spoil_the_rest():
    assert read_one(CHINESE.encode()[:-1]).text == CHINESE[:-1] + "\ufffd"


def test_line_ends_and_control_characters_are_cleaned():
    assert read_one(b"a\r\nb\rc\r\r\nd\x0ce\tf\x00\x1a").text == "a\nb\nc\nd\ne\tf"


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("Dear Ann,<br>see <b>below</b>", "text"),
        ("<Draft> Terms of sale", "text"),
        ("<b>Total</b> 41.50", "html"),
        ("<!-- saved --><!DOCTYPE html><p>Total", "html"),
        ('<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><p>a&nbsp;b</p></html>', "html"),
        ("<table><row><qty>1</qty><price>2</price></row></table>", "xml"),
        ("<order><qty>1</qty></order>", "xml"),
    ],
)
def test_the_same_bytes_give_the_same_text_under_any_name(content, kind):
    copies = [read_one(content, name) for name in ("a.txt", "a.html", "a.xml", "a")]
    assert {(copy.kind, copy.text) for copy in copies} == {(kind, copies[0].text)}


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>ETD\n is <b>10</b>&nbsp;May</p>A&amp;B<br>&#8364;5", "ETD is 10 May\nA&B\n€5"),
        ("<style>p{}</style><script>x='<p>'</script><!-- old --><![if x]>Seen<![endif]>", "Seen"),
        ("<table><tr><th>Qty<th>Price<tr><td>5<td>20</table>End", "Qty\tPrice\n5\t20\nEnd"),
        (
            "<table><tr><td><p>MUG-1</p></td><td><p>&nbsp;</p></td><td><p>2.40</p></td></table>",
            "MUG-1\t\t2.40",
        ),
        ("<table><tr><td colspan=2>Total</td><td>12</td></table>", "Total\t\t12"),
        ("<table><tr><td><p>Dear Ann,</p><p>It ships.</p></td></table>", "Dear Ann,\nIt ships."),
        ("<s>2.40</s> 2.55", "[struck out: 2.40] 2.55"),
        ('<span style="text-decoration:line-through"><span>2</span>.40</span> 3', "[struck out: 2.40] 3"),
        ("12<sup>99</sup> on 10<sup>th</sup> May", "12^99 on 10th May"),
        ("<pre>a\nb</pre>c\nd", "a\nb\nc d"),
        ("qty < 5 <!-- never closed <b>x</b> <a", "qty < 5 <!-- never closed x <a"),
        (f"&#{'9' * 5000}; &#xD800;", "\ufffd \ufffd"),
    ],
    ids=lambda value: value[:24],
)
def test_html_is_the_text_that_a_reader_sees(html, text):
    assert read_one("<html>" + html, "a.html").text == text


def test_markup_names_its_own_charset():
    assert read_one('<meta charset="iso-8859-2">Łódź'.encode("iso8859-2")).text == "Łódź"
    xml = '<?xml version="1.0" encoding="{}"?><city>Łódź</city>'
    for codec in ("iso-8859-2", "utf-16"):
        assert read_one(xml.format(codec).encode(codec)).text == "city: Łódź"


def test_xml_is_an_outline():
    document = read_one(
        '<order id="7"><line><sku>A&amp;B</sku>each</line><IssueDate>2026-03-15</IssueDate></order>'
    )
    assert document.text == "order (id=7)\n line\n  sku: A&B\n  each\n IssueDate: 2026-03-15"
    assert "issued_at" in document.needs


@pytest.mark.parametrize("xml", [ubl(), factur_x()], ids=["UBL", "Factur-X"])
def test_an_xml_invoice_has_its_own_date(xml):
    document = read_one(xml, "a.xml")
    assert (times([document]), document.needs) == (["2026-03-15 00:00:00"], None)
    assert "2026-03-15" in document.text


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('<!DOCTYPE a [<!ENTITY b "x"><!ENTITY c "&b;&b;">]><a>&c;</a>', "entities"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b SYSTEM "neighbour.txt">]><a>&b;</a>', "entities"),
        ('<?xml version="1.0"?>' + "<x>" * 5000 + "</x>" * 5000, "200 levels"),
        (factur_x()[:-5], "damaged"),
        ("\ufeff\r\n", "is empty"),
        (bytes(range(256)), "no known kind"),
        (r"{\rtf1 Total}", "no known kind"),
    ],
    ids=lambda value: value[:12],
)
def test_what_cannot_be_read_is_named(content, reason):
    assert reason in refusal(content, "a.xml")


@pytest.mark.parametrize("size", [MAX_FILE_BYTES + 1, 20_000_001])
def test_too_much_text_is_refused(size):
    with pytest.raises(UnreadableDocument, match=r"a\.txt is too large"):
        extract(b"x" * size, "a.txt", Options.of())
