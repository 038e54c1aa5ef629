"""Files as systems really write them, each loaded with its draft."""

from datetime import UTC, datetime

import pytest

from exports_support import count_and_sum, held, problems, values
from factstore_catalogue import MappingError, TableError, load

pytestmark = pytest.mark.factstore_packs("catalogue")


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


def test_a_column_of_only_n_is_no_flag(drafted, loaded, store):
    drafted("stock.csv", "SKU,Wing,Qty", "A-1,N,4", "B-1,N,6")
    assert loaded("b.csv", "SKU,Wing,Qty", "C-1,S,4").problems == []
    assert held(store, "stock_export/wing") == ["N", "N", "S"]
