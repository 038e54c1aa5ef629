"""Loading again, in any order, after an interruption, and beside bad rows."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

import factstore
from exports_support import ORDERS, business_facts, problems, values
from factstore_catalogue import load
from factstore_catalogue._records import build
from support import column, fact, newest

pytestmark = pytest.mark.factstore_packs("ecom-index", "catalogue")

MANY = [f"#{n},paid,{n}.00,{1 + line},2.00,SKU-{(n + line // 2) % 7}" for n in range(40) for line in range(3)]
MONTHS = {"2026-01-31": "paid", "2026-02-28": "held", "2026-03-31": "paid"}


def status(store, name="#1"):
    return values(store, "shopify/order_name", "order/status").get(name)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(build, "_ENTITIES_PER_BATCH", 20)


def test_every_transaction_cites_the_file(loaded, store, small_batches):
    before = newest(store)
    loaded("orders.csv", ORDERS, *MANY)
    sql = """select (select u.v from "core/evidence" c join "document/url" u on u.e = c.v where c.e = t.tx)
             from factstore.transactions t where tx > %s"""
    cited = column(store, sql, [before])
    assert len(cited) > 5
    assert all(url.endswith("/orders.csv") for url in cited)


def test_rows_in_another_order_change_no_business_fact(loaded, store, small_batches):
    loaded("a.csv", ORDERS, *MANY)
    expected = business_facts(store)
    report = loaded("b.csv", ORDERS, *random.Random(1).sample(MANY, len(MANY)))
    assert (report.entities_new, report.entities_changed, report.problems) == (0, 0, [])
    assert business_facts(store) == expected


@pytest.mark.parametrize("order", list(permutations(MONTHS)))
def test_the_newest_export_wins_even_where_it_changed_nothing(loaded, store, order):
    for day in order:
        loaded(f"{day}.csv", f"{ORDERS},Paid at", f"#1,{MONTHS[day]},5.00,1,5.00,A,{day} 10:00:00 +0000")
    assert status(store) == "paid"


def test_an_older_export_neither_revives_a_line_nor_fills_a_blank(loaded, store):
    loaded("march.csv", ORDERS, "#1,,5.00,1,5.00,A", exported_at="2026-03-31")
    rows = ["#1,held,9.00,1,5.00,A", "#1,,,1,4.00,B", "#2,paid,1.00,1,1.00,A"]
    assert loaded("february.csv", ORDERS, *rows, exported_at="2026-02-28").outdated == 1
    assert (status(store), status(store, "#2")) == (None, "paid")
    assert sorted(column(store, 'select v from "shopify/order_line"')) == ["#1/A", "#2/A"]


def test_a_line_that_an_order_has_lost_is_taken_back(loaded, store):
    first = loaded("a.csv", ORDERS, "#1,paid,9.00,1,5.00,A", "#1,,,1,4.00,B")
    assert "undated" in first.notes[-1]
    assert loaded("b.csv", ORDERS, "#1,paid,5.00,1,5.00,A").entities_removed == 1
    assert column(store, 'select sum(v) from "line/amount"') == [5]


def test_undated_exports_apply_in_the_order_first_loaded(loaded, store):
    for name, state in [("a.csv", "held"), ("b.csv", "paid"), ("a.csv", "held")]:
        loaded(name, ORDERS, f"#1,{state},5.00,1,5.00,A")
    assert status(store) == "paid"


def test_loading_again_leaves_a_persons_correction(loaded, store):
    loaded("a.csv", ORDERS, "#1,held,5.00,1,5.00,A")
    store.transact([fact(["shopify/order_name", "#1"], "order/status", "paid")])
    loaded("a.csv", ORDERS, "#1,held,5.00,1,5.00,A")
    assert status(store) == "paid"


def test_an_interrupted_load_finishes_when_run_again(loaded, store, small_batches, monkeypatch):
    call, calls = factstore.Store.call, iter(range(1000))

    def failing(*arguments):
        if next(calls) == 4:  # one renews the load's lock before each batch
            raise KeyboardInterrupt
        return call(*arguments)

    monkeypatch.setattr(factstore.Store, "call", failing)
    with pytest.raises(KeyboardInterrupt):
        loaded("a.csv", ORDERS, *MANY)
    assert 0 < column(store, 'select count(*) from "order/total"')[0] < 40
    loaded("a.csv", ORDERS, *MANY)
    assert column(store, 'select count(*) from "order/total"') == [40]
    assert column(store, 'select sum(v) from "line/quantity"') == [240]


def test_loads_that_race_end_with_the_newest(write, connect_as, store, small_batches):
    def run(day):
        path = write(f"{day}.csv", f"{ORDERS},Notes", *(f"{row.replace('paid', day)}," for row in MANY))
        return load(connect_as(day), path, exported_at=day).ok

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(run, reversed(MONTHS)))
    assert set(column(store, 'select v from "order/status"')) == {"2026-03-31"}


def test_bad_rows_are_named_and_the_rest_load(loaded, store):
    rows = [
        "#1,paid,5.00,two,5.00,A",
        "#2,paid,5.00,-1,5.00,A",
        ",paid,5.00,1,5.00,A",
        "#4,paid,5.00,1,5.00,A",
    ]
    report = loaded("a.csv", ORDERS, *rows, "#5,ann@example.com,5.00,1,5.00,A")
    columns = ["Lineitem quantity", "Lineitem quantity", "Name", "Financial Status"]
    assert problems(report) == [(row, name, True) for row, name in zip([2, 3, 4, 6], columns, strict=True)]
    assert "ann@" not in repr(report)
    assert values(store, "shopify/order_line", "line/quantity") == {"#4/A": "1"}


def test_known_and_refused_rows_deep_in_a_file_of_new_ones(loaded, store, small_batches):
    loaded("march.csv", ORDERS, "#33,refunded,1.00,1,1.00,A", exported_at="2026-03-31")
    report = loaded("old.csv", ORDERS, *MANY, "#25b,paid,1.00,-1,1.00,A", exported_at="2026-02-28")
    assert (problems(report), report.outdated) == ([(122, "Lineitem quantity", True)], 1)
    assert status(store, "#33") == "refunded"
    assert column(store, 'select count(*) from "line/quantity"') == [39 * 3 + 1]


@pytest.mark.parametrize("refused", [[], [15], [12, 19, 22, 39]])
def test_a_file_of_new_records_is_streamed_around_those_that_the_store_refuses(
    loaded, store, small_batches, monkeypatch, refused
):
    streamed, stream = [], factstore.Store.load

    def watched(self, batches, **options):
        return stream(self, (streamed.append(batch) or batch for batch in batches), **options)

    monkeypatch.setattr(factstore.Store, "load", watched)
    rows = [f"#{n:02},paid,1.00,{-1 if n in refused else 2},1.00,A" for n in range(60)]
    report = loaded("a.csv", ORDERS, *rows)
    assert streamed
    assert problems(report) == [(n + 2, "Lineitem quantity", True) for n in refused]
    assert set(values(store, "shopify/order_line", "line/quantity")) == {
        f"#{n:02}/A" for n in range(60) if n not in refused
    }
    assert report.entities_new == 121 - len(refused)  # the orders, their lines and one SKU


@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("at", [30, 40])
def test_a_failure_beside_a_refused_row_is_not_taken_for_the_end_of_the_file(
    loaded, small_batches, monkeypatch, failure, at
):
    records, calls = build.Builder._records, iter(range(1000))

    def failing(*arguments):
        if next(calls) == at:
            raise failure
        return records(*arguments)

    monkeypatch.setattr(build.Builder, "_records", failing)
    with pytest.raises(failure):
        loaded("a.csv", ORDERS, *(f"#{n:02},paid,1.00,{-1 if n == at - 5 else 2},1.00,A" for n in range(60)))


def test_a_bad_row_does_not_remove_the_line_that_it_stood_for(loaded, store):
    loaded("a.csv", ORDERS, "#1,paid,9.00,1,5.00,A", "#1,,,1,4.00,B")
    assert loaded("b.csv", ORDERS, "#1,paid,9.00,1,5.00,A", "#1,,,x,4.00,B").rows_rejected == 1
    assert column(store, 'select sum(v) from "line/amount"') == [9]


def test_another_shops_order_with_the_same_name_is_refused(loaded, store):
    loaded("us.csv", f"{ORDERS},Id", "#1,paid,5.00,1,5.00,A,100")
    assert problems(loaded("eu.csv", f"{ORDERS},Id", "#1,held,7.00,1,7.00,A,200")) == [(2, "Id", True)]
    assert status(store) == "paid"


def test_an_ambiguous_date_stops_the_file_until_it_is_settled(loaded, store):
    lines = "Receipt no,Date received,SKU,Qty", "R-1,03/04/2026,A,1"
    assert "--day-first" in loaded("r.csv", *lines).error
    loaded("r.csv", *lines, day_first=True)
    assert values(store, "tpl/receipt_line", "line/moved_on") == {"R-1/A": "2026-04-03"}


def test_a_dry_run_counts_what_a_load_does(loaded, store, small_batches):
    before = newest(store)
    planned = loaded("a.csv", ORDERS, *MANY, "#99,paid,1.00,-1,1.00,X", dry_run=True)
    assert newest(store) == before
    assert planned == loaded("a.csv", ORDERS, *MANY, "#99,paid,1.00,-1,1.00,X")


def test_a_reverted_load_counts_for_nothing_and_can_be_repeated(loaded, store):
    loaded("february.csv", ORDERS, "#1,held,5.00,1,5.00,A", exported_at="2026-02-28")
    before = newest(store)
    march = "march.csv", ORDERS, "#1,paid,5.00,1,5.00,A", "#2,paid,1.00,1,1.00,A"
    loaded(*march, exported_at="2026-03-31")
    expected = business_facts(store)
    store.revert(actor="test", since=before)
    loaded("early.csv", ORDERS, "#1,due,5.00,1,5.00,A", exported_at="2026-03-01")
    assert values(store, "shopify/order_name", "order/status") == {"#1": "due"}
    loaded(*march, exported_at="2026-03-31")
    assert business_facts(store) == expected


def test_erased_records_are_skipped_and_counted(loaded, store, connect_as):
    rows = "#1,paid,5.00,1,5.00,A", "#2,paid,5.00,1,5.00,A"
    loaded("a.csv", ORDERS, *rows)
    connect_as("eraser", "excise").excise(["shopify/order_name", "#1"])
    report = loaded("b.csv", ORDERS, *rows, "#3,paid,5.00,1,5.00,A")
    assert (report.erased, report.problems) == (1, [])
    assert sorted(column(store, 'select v from "shopify/order_name"')) == ["#2", "#3"]


def test_the_command_reports_each_file_and_fails_if_one_did(cli, write, store_name, tmp_path):
    write("in/orders.csv", f"{ORDERS},Email", "#1,paid,5.00,1,5.00,A,ann@example.com")
    write("in/.hidden.csv", "x")
    assert cli("catalogue", tmp_path / "in", "--store", store_name).lines[1:5] == [
        "layout shopify-orders, utf-8",
        "rows: 1 read, 0 rejected",
        "entities: 3 new, 0 changed",
        "personal columns left out: Email",
    ]
    write("in/other.csv", "a,b", "1,2")
    report = cli("catalogue", tmp_path / "in", "--store", store_name, "--json", code=1).json
    assert [(file["layout"], bool(file["error"])) for file in report["files"]] == [
        ("shopify-orders", False),
        (None, True),
    ]
    assert "no file or folder" in cli("catalogue", tmp_path / "gone", "--store", store_name, code=1).err
    assert "2026-03-31" in cli("catalogue", tmp_path, "--store", store_name, "--exported-at", "x", code=1).err


@pytest.mark.factstore_packs("catalogue")
def test_a_missing_pack_is_named(loaded, store_name):
    assert f"factstore install {store_name} ecom-index" in loaded("a.csv", ORDERS, MANY[0]).error


@pytest.mark.parametrize(("reverted", "other"), [("2026-01-31", "2026-02-28"), ("2026-02-28", "2026-01-31")])
def test_a_revert_leaves_what_another_export_lists(write, store, connect_as, reverted, other):
    files = {
        day: write(f"{day}.csv", f"{ORDERS},Notes", f"#1,paid,5.00,1,5.00,A,{day}")
        for day in (reverted, other)
    }
    load(first := connect_as("first"), files[reverted], exported_at=reverted)
    load(store, files[other], exported_at=other)
    first.revert(actor="first", since=0)
    assert status(store) == "paid"
