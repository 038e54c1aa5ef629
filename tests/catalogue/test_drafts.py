"""Files as systems really write them, each loaded with its draft."""

import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest

from exports_support import count_and_sum, held, problems, values
from factstore_catalogue import MappingError, TableError, load
from factstore_catalogue._profile.report import profile_file
from factstore_catalogue._tables import ReadOptions

pytestmark = pytest.mark.factstore_packs("catalogue")


@pytest.mark.parametrize(
    ("lines", "skipped"),
    [
        (
            ["SKU,Depot,Qty", "A-1,East,4", "B-1,East,6", "East Total,,10", "C-1,West,5", "Grand Total,,15"],
            {"totals": 2},
        ),
        (
            ["Teil;Ort;Qty", "A-1;Ost;4", "B-1;Ost;6", "Summe Ost;;10", "C-1;West;5", "Gesamtsumme;;15"],
            {"totals": 2},
        ),
        (["Osa,Paikka,Qty", "A-1,Itä,4", "B-1,Itä,6", "C-1,Länsi,5", "Yhteensä,,15"], {"totals": 1}),
        (
            [
                "日期,摘要,Qty",
                "2026-05-02,甲,4",
                "2026-05-03,乙,6",
                "港币合计,,10",
                "2026-05-04,丙,5",
                "欧元合计,,5",
            ],
            {"totals": 2},
        ),
        (
            [
                "Ref,Day,Qty",
                "R1,2026-05-02,4",
                "R2,2026-05-03,6",
                "R3,2026-05-04,5",
                "No liability is accepted for errors,,",
            ],
            {"notes": 1},
        ),
        (["SKU,Qty", "A-1,4", "SKU,Qty", "B-1,6", "C-1,5"], {"headers": 1}),
        (
            [
                "Depot,Kind,Qty",
                "East,Mug,4",
                "East,Pot,6",
                "East,All,10",
                "West,Mug,5",
                "West,All,5",
                "All,All,15",
            ],
            {"totals": 3},
        ),
        (
            ["Depot,Kind,Qty", "West,Mug,5", "West,Total,5", "East,Mug,4", "East,Pot,6", "East,Total,10"],
            {"totals": 2},
        ),
        (
            [
                "Depot,Kind,Qty",
                "All,All,15",
                "East,All,10",
                "East,Mug,4",
                "East,Pot,6",
                "West,All,5",
                "West,Mug,5",
            ],
            {"totals": 3},
        ),
        (["SKU,Depot,Qty", "East Total,,10", "A-1,East,4", "B-1,East,6", "C-1,West,5"], {"totals": 1}),
        (["Depot,Kind,Qty", "East,Mug,4", "East,All,4", "West,All,7"], {}),
        (
            ["Depot,SKU,Qty", "East,A-1,4", "East,B-1,6", "East,,10", "West,C-1,5", "West,,5", ",,15"],
            {"totals": 3},
        ),
        (["Order,SKU,Qty", "O-1,A-1,4", "O-1,B-1,6", "O-1,,10", "O-2,C-1,5", "O-2,,5"], {"totals": 2}),
        (
            [
                "Day,Text,Qty",
                "2026-05-02,a,4",
                "2026-05-02,b,6",
                "2026-05-02,Day total,10",
                "2026-05-03,c,5",
                "2026-05-03,Day total,5",
            ],
            {"totals": 2},
        ),
        (
            ["SKU,Depot,Qty", "A-1,East,4", "B-1,East,6", "C-1,West,5", "Average,,5", "Total,,15"],
            {"notes": 1, "totals": 1},
        ),
        (
            [
                "SKU,Depot,Qty",
                "A-1,East,4",
                "B-1,East,6",
                "C-1,West,5",
                "Items:,3,",
                "Printed on,2026-05-02,",
            ],
            {"notes": 2},
        ),
    ],
)
def test_totals_and_footers_are_counted_skips(drafted, store, lines, skipped):
    report = drafted("stock.csv", *lines)
    assert (report.skipped, report.problems, report.entities_new) == (skipped, [], 3)
    assert count_and_sum(store, "stock_export/qty") == (3, "15")


def test_a_total_is_a_check(drafted):
    assert problems(drafted("stock.csv", "SKU,Depot,Qty", "A-1,East,4", "B-1,East,6", "Total,,17")) == [
        (4, None, False)
    ]


def test_a_thing_that_is_unique_by_chance_is_no_key(drafted, loaded, store):
    drafted("stock.csv", "SKU,Warehouse,Qty", "A-1,East,4", "B-1,West,6")
    loaded("b.csv", "SKU,Warehouse,Qty", "A-1,West,1", "B-1,West,7")
    assert values(store, "stock_export/key", "stock_export/qty") == {
        "A-1/East": "4",
        "A-1/West": "1",
        "B-1/West": "7",
    }
    drafted("time.csv", "Day,Project,Hours", "2026-05-02,P-1,4", "2026-05-03,P-2,6")
    loaded("c.csv", "Day,Project,Hours", "2026-05-03,P-2,7", "2026-06-02,P-1,1")
    assert count_and_sum(store, "time_export/hours") == (3, "12")


@pytest.mark.parametrize(
    "lines",
    [
        ["Date,Text,Amount", "2026-05-02,Van,15.50 DR", '2026-05-03,Sale,"1,200.00 CR"'],
        ["Date,Text,Amount", "2026-05-02,Van,15.50", "2026-05-03,Sale,1200.00CR"],
        ["Date;Text;Amount;S/H", "22.05.2026;Van;15,50;S", "23.05.2026;Sale;1.200,00;H"],
        ["Date,Text,Amount,Type", "2026-05-02,Van,15.50,DEBIT", "2026-05-03,Sale,1200.00,credit"],
        ["Date,Text,借贷,Amount", "2026-05-02,Van,借 Dr,15.50", "2026-05-03,Sale,贷 Cr,1200.00"],
        ["Date,Text,Amount,", "2026-05-02,Van,£15.50,", "2026-05-03,Sale,£1200.00,CR"],
        ["Kind,Date,Text,Amount", "Debit,2026-05-02,Van,15.50", "Credit,2026-05-03,Sale,1200.00"],
        ["Date,Text,Amount,Вид", "2026-05-02,Van,15.50,Расход", "2026-05-03,Sale,1200.00,Приход"],
        ["Date,Text,Borç,Alacak", "2026-05-02,Van,15.50,", "2026-05-03,Sale,,1200.00"],
        ["Date,Text,Paid out,Paid in", "2026-05-02,Van,15.50,", "2026-05-03,Sale,,1200.00"],
        ["Date,Text,Debit,Credit", "2026-05-02,Van,-15.50,0.00", "2026-05-03,Sale,0.00,1200.00"],
        ["Date,Text,Amount,Unit", '2026-05-02,Van,"-15.50"\t,HKD', '2026-05-03,Sale,"1,200.00"\t,HKD'],
    ],
)
def test_debits_are_below_zero(drafted, store, lines):
    assert drafted("bank.csv", *lines).problems == []
    assert held(store, "bank_export/amount") == ["-15.50", "1200.00"]


def test_a_sign_that_is_not_known_is_never_guessed(drafted, loaded, store):
    drafted("bank.csv", "Date,Text,Amount,Type", "2026-05-02,Van,15.50,Debit")
    assert problems(loaded("b.csv", "Date,Text,Amount,Type", "2026-06-02,Ink,3.00,ATM")) == [
        (2, "Type", True)
    ]
    drafted("card.csv", "Day,Shop,Amount", "2026-05-02,Van,15.50")
    assert (
        "only some amounts CR"
        in loaded("c.csv", "Day,Shop,Amount", "2026-06-02,A,1.00", "2026-06-03,B,9.00 CR").error
    )


def test_a_column_of_credits_may_be_empty_all_month(drafted, loaded, store):
    drafted("bank.csv", "Date,Text,Withdrawals,Deposits", "2026-05-02,Van,15.50,")
    loaded("b.csv", "Date,Text,Withdrawals,Deposits", "2026-06-02,Sale,,40.00")
    assert held(store, "bank_export/amount") == ["-15.50", "40.00"]


def test_each_amount_keeps_its_currency_or_the_load_stops(drafted, loaded, store):
    drafted(
        "fees.csv",
        "Ref,Day,Amount",
        "F1,2026-05-02,SEK 12.00",
        "F2,2026-05-03,€7.00",
        "F3,2026-05-03,usd 1.00",
    )
    assert values(store, "fees_export/ref", "fees_export/amount_currency") == {
        "F1": "SEK",
        "F2": "EUR",
        "F3": "USD",
    }
    drafted("costs.csv", "Code,Cost", "C1,12.00")
    assert "mixes currencies (EUR, SEK)" in loaded("b.csv", "Code,Cost", "C2,SEK 12.00", "C3,€7.00").error


def test_zones_come_from_a_header_or_a_column(drafted, loaded, store):
    drafted("pay.csv", "id,Created (UTC),Amount", "p_1,2026-05-02 22:15:00,4.00", timezone="Asia/Tokyo")
    drafted("fee.csv", "Date,Time,Time zone,Gross,Transaction ID", "22/05/2026,23:30:05,CEST,4.50,9XK1")
    drafted("tip.csv", "Day,Time,Amount,Text", "2026-05-22,9:30 PM,4.50,Van", timezone="-04:00")
    sql = """select to_char(v at time zone 'UTC', 'DD HH24:MI:SS') from "{}" """
    idents = ("pay_export/created_utc", "fee_export/instant", "tip_export/instant")
    assert [store.rows(sql.format(ident))[0][0] for ident in idents] == [
        "02 22:15:00",
        "22 21:30:05",
        "23 01:30:00",
    ]


def test_a_file_with_no_header_needs_names_once(drafted, loaded, store):
    lines = ['22.05.2026;"Miete, Halle 1, Mai";-700,00;EUR', '23.05.2026;"Zinsen";1,25;EUR']
    with pytest.raises(TableError, match=r"no header.* its 4 columns.* --columns"):
        drafted("bank.csv", *lines)
    assert "no header" in loaded("bank.csv", *lines).error
    assert drafted("bank.csv", *lines, columns=("Date", "Text", "Amount", "Currency")).rows_read == 2
    assert loaded("b.csv", '24.06.2026;"Porto";-0,85;EUR').entities_new == 1
    assert "no header" in loaded("c.csv", "A-1;4,50;7;EUR", "A-2;1,50;8;EUR").error
    assert count_and_sum(store, "bank_export/amount") == (3, "-699.60")


def test_merged_cells_hold_for_each_row_but_an_amount_counts_once(store, tmp_path, draft):
    book = openpyxl.Workbook()
    for row in (
        ["Order", "SKU", "Due", "Freight"],
        ["O-1", "A-1", "2026-06-01", 30],
        [None, "B-1"],
        ["O-2", "A-1", "2026-07-01", 5],
    ):
        book.active.append(row)
    for cells in ("A2:A3", "C2:C3", "D2:D3"):
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "plan.xlsx")
    assert load(store, path, mappings=draft(path)).ok
    due = values(store, "plan_export/key", "plan_export/due")
    assert due == {"O-1/A-1": "2026-06-01", "O-1/B-1": "2026-06-01", "O-2/A-1": "2026-07-01"}
    assert count_and_sum(store, "plan_export/freight") == (2, "35")


def test_a_web_page_named_xls_is_a_table(drafted, store):
    rows = (
        "<tr><th>Lot</th><th>Qty</th></tr><tr><td>L-1</td><td>4</td></tr><tr><td>L&amp;2</td><td>6</td></tr>"
    )
    drafted("lots.xls", f"<html><body><table>{rows}</table></body></html>")
    assert values(store, "lots_export/lot", "lots_export/qty") == {"L-1": "4", "L&2": "6"}


def test_drafts_load_whatever_the_store_has(drafted, store):
    """These are drafted without the store, under one name, and with attributes that resemble each other's."""
    files = {
        "支出.csv": ["日期,用途,金额", "2026-05-02,房租,700.00"],
        "商品.csv": ["品名,产地,上架日", "A-1,杭州,2026-05-02"],
        "客服.csv": ["工单,状态,渠道", "T-1,完成,网页"],
        "a/export.csv": ["Date,Time,Timezone,Net,Transaction ID", "2026-05-02,10:00,UTC,4.50,X1"],
        "b/export.csv": ["Bin,Net", "B-1,light"],
    }
    for _ in range(2):
        reports = [drafted(name, *lines) for name, lines in files.items()]
        assert [(report.error, report.problems) for report in reports] == [(None, [])] * 5
        assert [report.layout for report in reports] == [
            "data-export",
            *(f"data-export{n}" for n in range(2, 6)),
        ]
    assert held(store, "data_export5/net") == ["light"]


def test_a_merchant_is_kept_and_a_person_masked(drafted, loaded, store):
    drafted("bank.csv", "Date,Memo,Amount", "2026-05-02,ELM GROCERY 410 OAK AVE SALEM OR,-9.00")
    loaded("b.csv", "Date,Memo,Amount", "2026-06-02,Refund to ann@example.com for mugs,-4.00")
    assert held(store, "bank_export/memo") == [
        "ELM GROCERY 410 OAK AVE SALEM OR",
        "Refund to [e-mail address] for mugs",
    ]
    drafted("calls.csv", "Ticket,Subject", "T-1,Ring +44 20 7946 0958 about lids", "T-2,Late parcel")
    assert held(store, "calls_export/subject") == ["Late parcel", "Ring [phone number] about lids"]


def test_a_dry_run_gives_the_counts_of_the_load(store, write, draft):
    def counts(paths, mapping):
        reports = [load(store, paths, mappings=mapping, dry_run=dry_run).files for dry_run in (True, False)]
        dry, real = (
            [(f.rows_rejected, f.entities_new, f.entities_changed) for f in files] for files in reports
        )
        assert dry == real
        return real

    lines = [
        "Ticket,Qty,Extra",
        "T-1,1,ann@example.com",
        "T-2,2,bo@example.com",
        "T-3,3,",
        "T-4,4,cy@example.com",
    ]
    mapping = draft(write("jobs.csv", *lines))
    lines[2] = "T-2,2,lids"
    first, second = write("jobs.csv", *lines), write("more.csv", lines[0], lines[3], "T-5,5,")
    assert counts([first, second], mapping) == [(0, 4, 0), (0, 1, 0)]
    added = 'attribute = [\n{ ident = "jobs_export/extra", type = "string", doc = "A further remark." },'
    text = mapping.read_text().replace('personal = ["Extra"]', "").replace("attribute = [", added)
    assert counts(first, write("m.toml", text, 'values."jobs_export/extra" = "Extra"')) == [(2, 0, 1)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('values."x/a" = { debit = "Out" }', "`debit` needs `credit`"),
        ('values."x/a" = { fingerprint = ["A"] }', "only the key"),
        ('alike = ["x/b"]', "not among `values`"),
    ],
)
def test_faulty_mappings_are_explained(loaded, write, line, message):
    mapping = write("m.toml", 'name = "x"\nsource = "X"\n[entity.x]\nkey = "x/k"\nvalues."x/k" = "K"', line)
    with pytest.raises(MappingError, match=message):
        loaded("a.csv", "K", "1", mappings=mapping)


def test_a_spreadsheet_error_costs_only_its_row(drafted):
    report = drafted("bank.csv", "Date,Text,Amount", "2026-05-02,Van,#REF!", "2026-05-03,Tea,€2.00")
    assert (problems(report), report.entities_new) == ([(2, "Amount", True)], 1)


def test_a_sign_column_holds_for_each_amount(drafted, store):
    drafted("bank.csv", "Date,Text,Dr/Cr,Amount,Paid amount,Fee amount", "2026-05-02,Van,Dr,15.50,15.00,0.20")
    amounts = [held(store, f"bank_export/{name}") for name in ("amount", "paid_amount", "fee_amount")]
    assert amounts == [["-15.50"], ["-15.00"], ["0.20"]]


def test_merged_cells_in_ods_hold_for_each_row(store, tmp_path, draft):
    def cell(text, rows=1):
        span = f'table:number-rows-spanned="{rows}"'
        return (
            f'<table:table-cell office:value-type="string" {span}><text:p>{text}</text:p></table:table-cell>'
        )

    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    lines = (
        cell("Order") + cell("SKU") + cell("Qty"),
        cell("O-1", rows=2) + cell("A-1") + cell("4"),
        "<table:covered-table-cell/>" + cell("B-1") + cell("6"),
        cell("O-2") + cell("A-1") + cell("1"),
    )
    rows = f'<table:table-row table:number-rows-repeated="3">{margin}</table:table-row>'
    rows += "".join(f"<table:table-row>{margin}{line}</table:table-row>" for line in lines)
    with zipfile.ZipFile(path := tmp_path / "lots.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", f'<office:body><table:table table:name="A">{rows}</table:table></office:body>'
        )
    assert load(store, path, mappings=draft(path)).ok
    assert values(store, "lots_export/key", "lots_export/qty") == {
        "O-1/A-1": "4",
        "O-1/B-1": "6",
        "O-2/A-1": "1",
    }


def test_a_header_of_two_rows_is_found_though_neither_is_full(store, tmp_path, draft):
    book = openpyxl.Workbook()
    for row in (
        ["SKU", "Name", "Qty"],
        [None, None, "Due", "Sent"],
        ["A-1", "Mug", 4, 3],
        ["B-1", "Pot", 6, 5],
    ):
        book.active.append(row)
    for cells in ("A1:A2", "B1:B2", "C1:D1"):
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "plan.xlsx")
    assert load(store, path, mappings=draft(path)).ok
    assert values(store, "plan_export/sku", "plan_export/qty_sent") == {"A-1": "3", "B-1": "5"}


@pytest.mark.parametrize(
    "header", ["Time (Pacific Time)", "Time (PT)", "Time [US Pacific]", "Time (Pacific Standard Time)"]
)
def test_a_zone_in_the_header_may_be_a_spoken_one(drafted, store, header):
    drafted("log.csv", f"ID,{header}", "E1,2026-07-01 10:00", timezone="Europe/Paris")
    [attribute] = (name for name in store.attributes() if name.startswith("log_export/time"))
    assert [at for [at] in store.rows(f'select v from "{attribute}"')] == [
        datetime(2026, 7, 1, 17, tzinfo=UTC)
    ]


def test_a_zone_may_end_a_header_in_camel_case(drafted, store):
    drafted("log.csv", "ID,sentAtUtc", "E1,2026-07-01 10:00", timezone="Europe/Paris")
    [[at]] = store.rows('select v from "log_export/sent_at_utc"')
    assert at == datetime(2026, 7, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    "last",
    ["2026-05-02,,10.00", "2026-05-02,,-7.00", "2026-05-03,,-10.00", "2026-05-02,Pot,-10.00"],
)
def test_a_row_that_only_resembles_a_subtotal_is_a_record(drafted, last):
    report = drafted("bank.csv", "Date,Text,Amount", "2026-05-02,Van,-4.00", "2026-05-02,Ink,-6.00", last)
    assert (report.skipped, report.entities_new) == ({}, 3)


def test_a_summary_under_a_statement_is_no_part_of_it(drafted, store):
    report = drafted(
        "bank.csv",
        "Date,Text,Debit,Credit",
        "*****,*****,*****,*****",
        "2026-05-02,Van,15.50,",
        "2026-05-03,Sale,,1200.00",
        "*****,*****,*****,*****",
        "Summary,,,",
        "Opening balance,,Debits,Credits",
        "100.00,,15.50,1200.00",
    )
    assert (report.skipped, report.problems) == ({"notes": 5}, [])
    assert held(store, "bank_export/amount") == ["-15.50", "1200.00"]


def test_two_sides_under_unknown_headers_are_asked_about_and_both_tell_lines_apart(write, drafted, loaded):
    lines = (
        "Date,Text,Menot,Tulot",
        "2026-05-02,Van,15.50,",
        "2026-05-02,Ink,2.50,",
        "2026-05-03,Sale,,40.00",
    )
    found = profile_file(write("a.csv", *lines), ReadOptions(), store=None, table_name=None, explode=None)
    assert "either Menot or Tulot" in str(found["questions"])
    drafted("bank.csv", *lines)
    later = loaded("b.csv", lines[0], "2026-05-03,Sale,,55.00", "2026-05-04,Van,1.50,")
    assert (later.entities_new, later.entities_changed) == (2, 0)


def test_a_column_of_only_n_is_no_flag(drafted, loaded, store):
    drafted("stock.csv", "SKU,Wing,Qty", "A-1,N,4", "B-1,N,6")
    assert loaded("b.csv", "SKU,Wing,Qty", "C-1,S,4").problems == []
    assert held(store, "stock_export/wing") == ["N", "N", "S"]


@pytest.mark.parametrize(
    ("lines", "skipped"),
    [
        (["SKU,Name,Qty", "Lamps,,", "L-1,Desk,4", "L-2,Floor,6", "Bulbs,,", "B-1,Warm,5"], {"headings": 2}),
        (["Range,SKU,Qty", "Lamps,,", ",L-1,4", ",L-2,6", "Bulbs,,", ",B-1,5"], {"headings": 2}),
        (["SKU,Name,Qty", "L-0,,", "L-1,Desk,9", "L-2,Floor,6"], {}),
    ],
)
def test_a_heading_is_no_record_and_a_sparse_record_is(store, drafted, lines, skipped):
    report = drafted("stock.csv", *lines)
    assert (report.skipped, report.rows_rejected) == (skipped, 0)
    assert store.rows("select count(*), sum(qty) from kinds.stock_export") == [[3, 15]]
    if lines[0].startswith("Range"):
        assert store.rows("select range from kinds.stock_export order by sku") == [
            ["Bulbs"],
            ["Lamps"],
            ["Lamps"],
        ]
