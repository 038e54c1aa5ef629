"""Delimited text, as people really save it."""

import csv
import gzip
import io
import os
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factstore_catalogue._tables import ReadOptions, RowKind, TableError, open_tables, read_text

HEADER = "SKU,Title,Qty,Note\n"
BODY = 'MUG-1,"Mug, blue",2,new\nTEA-1,Tea,1,\nPOT-1,"12"" pot",5,old\n'
CLEAN = HEADER + BODY
RECORDS = [["MUG-1", "Mug, blue", "2", "new"], ["TEA-1", "Tea", "1", None], ["POT-1", '12" pot', "5", "old"]]


@pytest.fixture
def opened(tmp_path):
    def open_one(content, is_header=None, name="export.csv", **options):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        [table] = open_tables(path, ReadOptions(**options), is_header=is_header)
        return table

    return open_one


def records(table):
    return [list(map(read_text, row.cells)) for row in table.rows() if row.kind is RowKind.RECORD]


def broken(table):
    return {row.line: row.problem for row in table.rows() if row.kind is RowKind.BROKEN}


def kinds(table):
    return [row.kind.value for row in table.rows()]


def separated(separator, **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


ORDINARY = {
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "pipes": separated("|"),
    "all quoted": separated(",", quoting=csv.QUOTE_ALL),
    "declared separator": "sep=^\r\n" + separated("^"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": separated("\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "utf-16 big-endian": CLEAN.encode("utf-16-be"),
    "header spelling": " sku ,TITLE,qty\xa0,NOTE\n" + BODY,
    "spaces": HEADER + 'MUG-1, "Mug, blue" , 2, new\nTEA-1 , Tea, 1, \nPOT-1, "12"" pot", 5, old\n',
    "bare inch mark": CLEAN.replace('"12"" pot"', '12" pot'),
    "titles": "Acme Ltd\nStock, by item\n\n" + CLEAN,
    "padded titles": "Acme Ltd,,,\nExported by:,Ann,,\n,,,\n" + CLEAN,
    "titles with commas": "Stock, all sites\nMarch 1, 2026\n" + separated(";"),
    "many titles": '"A line about the report, in quotes"\n' * 12 + CLEAN,
    "group names": "Item,,Stock,\n" + CLEAN,
    "units": HEADER + ",,pcs,\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("TEA-1", "\n  \n,,,\nTEA-1") + ",,,\n\n",
    "total": CLEAN + "TOTAL,,8,\n",
    "total in the second column": CLEAN + ",Gesamt:,8,\n",
    "total without a label": CLEAN + ",,8,\n",
    "total and footer": CLEAN + '合计,,8,\n\n"Accrual Basis Friday, May 1, 2026 10:00 AM GMT-7",,,\n',
    "unquoted footer": CLEAN + "\nFriday, May 1, 2026 10:00 AM GMTZ\n",
    "row count": CLEAN + "(3 rows)\n",
    "comment": CLEAN.replace("TEA-1", "# checked\nTEA-1"),
    "two files joined": CLEAN.replace("TEA-1", "\ufeff" + HEADER + "TEA-1"),
    "empty ends left off": CLEAN.replace("Tea,1,", "Tea,1"),
    "a separator after each record": HEADER + BODY.replace("\n", ",\n"),
    "saved as one column": HEADER
    + '"MUG-1,""Mug, blue"",2,new"\nTEA-1,Tea,1,\n"POT-1,""12"""" pot"",5,old"\n',
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_gives_what_a_clean_one_does(opened, name):
    table = opened(ORDINARY[name])
    assert table.keys == ("sku", "title", "qty", "note")
    assert (records(table), broken(table)) == (RECORDS, {})


@pytest.mark.parametrize(
    ("text", "written", "told"),
    [
        ("Café crème", "cp1252", "cp1252"),
        ("Größe für Männer", "cp1252", "cp1252"),
        ("Ann’s “best” mug – 5 €", "cp1252", "cp1252"),
        ("Promoção", "cp1252", "cp1252"),
        ("ÉTÉ 20°C", "cp1252", "cp1252"),
        ("杯子", "gbk", "gb18030"),
        ("蓝色马克杯（大号）", "gb18030", "gb18030"),
        ("陶瓷茶壶，蓝色，500ml 镕", "gb18030", "gb18030"),
        ("マグカップ", "shift_jis", "cp932"),
        ("青い茶碗①", "cp932", "cp932"),
        ("商品", "shift_jis", "cp932"),
        ("杯子 ☕", "utf-8", "utf-8"),
    ],
)
def test_the_charset_is_told_from_one_cell_far_down(opened, text, written, told):
    table = opened(("SKU,Title\n" + "A-1,plain\n" * 8_000 + f"B-1,{text}\n").encode(written))
    assert (table.charset, list(table.rows())[-1].cells) == (told, ["B-1", text])


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("Синяя кружка", "cp1251"),
        ("Łódź żółć", "cp1250"),
        ("파란색 머그컵 세트", "cp949"),
        ("Mädchen für", "mac-roman"),
    ],
)
def test_a_guess_is_shown_and_another_charset_can_be_given(opened, text, charset):
    content = f"SKU,Title\nA-1,{text}\n".encode(charset)
    guessed, given = opened(content), opened(content, charset=charset)
    assert f"{guessed.charset} is a guess" in guessed.notes[0]
    assert (records(given), given.notes) == ([["A-1", text]], [])


def test_a_charset_given_for_a_folder_does_not_garble_its_utf8_files(opened):
    assert records(opened("SKU,Title\nA-1,Café\n", charset="cp1252")) == [["A-1", "Café"]]


def test_rows_in_a_second_charset_are_reported(opened):
    table = opened("SKU,Title\nA,Café\nB,Thé\n".encode() + "C,Crème\n".encode("cp1252"))
    assert records(table) == [["A", "Café"], ["B", "Thé"]]
    assert "--charset" in broken(table)[4]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("CUP-1,Cup, red,3,new\n", "has 5 cells, but the header has 4"),
        ("CUP-1,Cup, red,3,\n", "has 5 cells, but the header has 4"),
        ("CUP-1,3,new\n", "has 3 cells, but the header has 4"),
        ('CUP-1,"Cup,3,new\n', "quote that is never closed"),
    ],
)
def test_a_damaged_row_is_reported_and_spoils_no_other(opened, row, problem):
    table = opened(HEADER + row + BODY)
    assert records(table) == RECORDS
    assert problem in broken(table)[2]


@pytest.mark.parametrize(
    "ending", [b"CUP-1,Cu", b"CUP-1,Cup,3", b'CUP-1,Cup,3,"ne', b"CUP-1,Cup,3,\xc3\xa9t\xc3"]
)
def test_a_file_that_was_cut_off_reports_its_last_row(opened, ending):
    table = opened(CLEAN.encode() + ending)
    assert (records(table), list(broken(table))) == (RECORDS, [5])


def test_an_unclosed_quote_in_amazons_files_swallows_nothing(opened):
    table = opened('id\ttitle\tqty\n111-1\t"Sunny mug\t1\n111-2\tPot 12"\t2\n111-3\t"Sunny" cup\t3\n')
    expected = [["111-1", '"Sunny mug', "1"], ["111-2", 'Pot 12"', "2"], ["111-3", '"Sunny" cup', "3"]]
    assert records(table.unquoted()) == records(table) == expected


def test_rows_are_numbered_by_their_first_line(opened):
    table = opened('Title\n\nSKU,"Long\nname",Qty\nA,"two\nlines",1\nB,b,2\n')
    assert (table.header_line, table.headers, table.preamble) == (
        3,
        ("SKU", "Long name", "Qty"),
        (("Title",),),
    )
    assert [(row.line, row.cells[1]) for row in table.rows()] == [(5, "two\nlines"), (7, "b")]


def test_totals_are_told_from_vendors_and_products_called_total(opened):
    table = opened(
        ",Date,Amount\nTotal Packaging,,\n,2026-01-02,1500.00\n,2026-01-03,-400.00\n"
        'Total for Total Packaging,,"$1,100.00"\nTotal,2026-01-04,7.00\nTotal Gym,,5.00\nTOTAL,,1112.00\n'
    )
    assert kinds(table) == ["record", "record", "record", "total", "record", "record", "total"]


def test_a_sparse_last_row_is_a_record(opened):
    assert kinds(opened(CLEAN + ",,7,\n"))[-1] == "record"
    assert kinds(opened(CLEAN + "\nZed Trading Company,,,\n"))[-1] == "record"


def test_repeated_and_blank_headers_are_kept_apart(opened):
    table = opened(",商品编码,Seller SKU,商品编码\nx,a,b,c\n")
    assert table.names == ("#1", "商品编码", "Seller SKU", "商品编码#2")
    assert [table.column(name) for name in ("#1", "商品编码#2", "seller-sku", "other")] == [0, 3, 2, None]


def test_a_known_header_is_found_under_a_preamble_as_wide_as_itself(opened):
    content = "Shipment ID\tFBA1\nTotal Units\t3\nSKU\tShipped\nA\t3\n"
    table = opened(content, is_header=lambda keys: "shipped" in keys)
    assert (table.preamble, records(table)) == ((("Shipment ID", "FBA1"), ("Total Units", "3")), [["A", "3"]])


@pytest.mark.parametrize(
    ("content", "headers", "expected"),
    [
        ("SKU\nA-1\nB-2\n", ("SKU",), [["A-1"], ["B-2"]]),
        ('Title\n"Mug; blue"\nTea\n', ("Title",), [["Mug; blue"], ["Tea"]]),
        ("SKU;Price\nA;1,50\nB;2,25\n", ("SKU", "Price"), [["A", "1,50"], ["B", "2,25"]]),
        ("SKU;Price, net\nA;1,50\nB;2,25\n", ("SKU", "Price, net"), [["A", "1,50"], ["B", "2,25"]]),
        ("Site,Berlin\n\nSKU,Qty\nA,1\n", ("SKU", "Qty"), [["A", "1"]]),
        ("SKU,Qty\n", ("SKU", "Qty"), []),
        ("Net;Gross\n1,5;2,5\n3,5;4,5\n", ("Net", "Gross"), [["1,5", "2,5"], ["3,5", "4,5"]]),
        ("SKU,2025,2026\nA;B,1,2\nC,3,4\n", ("SKU", "2025", "2026"), [["A;B", "1", "2"], ["C", "3", "4"]]),
        ("SKU,Tags\nA,a|b|c|d\nB,e|f|g|h\n", ("SKU", "Tags"), [["A", "a|b|c|d"], ["B", "e|f|g|h"]]),
    ],
)
def test_narrow_tables(opened, content, headers, expected):
    table = opened(content)
    assert (table.headers, records(table)) == (headers, expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n", "is empty"),
        (b",,\n,,\n", "is empty"),
        (b"MUG-1,12.50\nTEA-1,3.00\n", "no header: line 1"),
        (b"%PDF-1.7", "PDF"),
        (gzip.compress(CLEAN.encode()), "gzip"),
        (b"<html><table>", "web page"),
        (bytes(range(256)), "not a table"),
        (b"a," * 3_000, "at most 2,000"),
    ],
    ids=range(9),
)
def test_what_is_no_table_is_refused_with_its_cause(opened, content, cause):
    with pytest.raises(TableError, match=cause):
        opened(content)


def test_what_is_no_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, cause in [
        (tmp_path, "folder"),
        (tmp_path / "pipe", "pipe"),
        (tmp_path / "gone", "no such file"),
    ]:
        with pytest.raises(TableError, match=cause):
            open_tables(path)


def test_a_long_file_is_streamed_with_progress(opened):
    table, shares = opened(HEADER + f"MUG-1,{'x' * 400},2,new\n" * 10_000), []
    tracemalloc.start()
    count = sum(1 for _ in table.rows(shares.append))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (count, shares[-1]) == (10_000, 1)
    assert 0 < shares[0] < shares[1] < 1
    assert peak < 400_000


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(st.lists(st.text('ab é"\n,;\t', max_size=6).map(str.strip), min_size=2, max_size=2), max_size=5),
    st.sampled_from(",;"),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, cells, separator):
    rows = [[f"K{number}", *pair] for number, pair in enumerate(cells)]
    with (path := tmp_path_factory.getbasetemp() / "any.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([["Key", "One", "Two"], *rows])
    [table] = open_tables(path)
    assert [row.cells for row in table.rows() if row.kind is RowKind.RECORD] == rows
