"""Exports, documents and direct writes together, in any order, with reverts and excisions between."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

import factstore
import factstore_documents
from factstore_catalogue import load
from factstore_documents import StatementsRefused, disagreements, record, withdraw
from statements_support import paper, says
from support import column, fact, wait_until

pytestmark = pytest.mark.factstore_packs("ecom-index", "catalogue", "documents")

ORDER = ["shopify/order_name", "#1"]
STATUS = """select s.v from "shopify/order_name" n join "order/status" s using (e) where n.v = '#1'"""
LINES = """select k.v from "shopify/order_name" n join "core/part_of" p on p.v = n.e
           join "shopify/order_line" k on k.e = p.e join "line/quantity" q on q.e = p.e order by 1"""


def order(status, skus="A", name="#1"):
    return [f"{name},{status},5.00,1,5.00,{sku}" for sku in skus]


def mail(store, month, status, **more):
    return record(
        store, paper(1, f"#1 is {status}", month), [says(ORDER, "order/status", status, status, **more)]
    )


def statuses(store, *days):
    return [" ".join(column(store, STATUS, known_at=day and f"2026-{day}")) for day in days]


@pytest.mark.parametrize("months", list(permutations([1, 2, 3])))
def test_a_mail_between_two_exports(store, export, months):
    for month in months:
        mail(store, 2, "pending") if month == 2 else export(month, *order("paid"))
    assert statuses(store, None, "12-31", "03-15", "02-15", "01-15") == [
        "paid",
        "paid",
        "paid",
        "pending",
        "paid",
    ]
    assert column(store, STATUS, known_at="2025-12-31") == []


def test_a_value_that_a_later_export_confirmed_outlasts_a_revert(store, export):
    export(1, *order("paid"))
    february, march = export(2, *order("refunded")), export(3, *order("refunded"))
    assert store.revert(file=february).left == []
    assert statuses(store, None, "02-15") == ["refunded", "paid"]
    entity = store.entity(ORDER)
    [[claim]] = [value.claims for value in entity.values if value.a == "order/status"]
    assert entity.related[claim.source]["document/url"].endswith("/3.csv")

    store.revert(file=march)
    [back] = [value for value in store.entity(ORDER).values if value.a == "order/status"]
    assert (back.v, back.claims[0].counts_from.month) == ("paid", 1)
    assert [f.v for f in back.tx_facts if f.a == "core/evidence"] == [back.claims[0].source]
    with pytest.raises(factstore.RevertError, match="reverted already"):
        store.revert(file=march)


def test_lines_after_a_revert(store, export):
    export(1, *order("paid", "AB"))
    store.revert(file=export(2, *order("paid", "A")))
    assert column(store, LINES) == ["#1/A", "#1/B"]
    export(3, *order("paid", "A"))
    assert (column(store, LINES), column(store, 'select sum(v) from "line/amount"')) == (["#1/A"], [5])


@pytest.mark.parametrize("january_first", [False, True])
def test_an_export_that_is_brought_back_outranks_an_older_one(store, export, january_first):
    undo = store.revert(file=export(3, *order("refunded", "A")))
    steps = [lambda: store.revert(tx=undo.tx), lambda: export(1, *order("paid", "AB"))]
    for step in reversed(steps) if january_first else steps:
        step()
    assert (statuses(store, None, "01-15"), column(store, LINES)) == (["refunded", "paid"], ["#1/A"])
    assert column(store, LINES, known_at="2026-01-15") == ["#1/A", "#1/B"]


def test_the_same_bytes_at_another_date_are_a_further_reading(store, export):
    path = export(1, *order("paid"))
    mail(store, 1, "pending")
    load(store, path, exported_at="2026-02-01")
    before = store.head()
    for date in ("2026-02-01", None):
        load(store, path, exported_at=date)
    assert store.head() == before
    assert statuses(store, None, "01-01T00:00Z", "01-15") == ["paid", "paid", "pending"]
    assert "also loaded as of 2026-02-01" in load(store, path, exported_at="2026-01-10").files[0].notes[-1]


def test_a_source_dated_in_the_future_counts_from_its_reading_until_it_is_dated(store, export):
    path = export("2099-01-01", *order("paid"))
    export(None, *order("held"), name="undated")
    assert column(store, STATUS) == column(store, STATUS, known_at="2100-01-01") == ["held"]
    load(store, path, exported_at="2026-01-01")
    load(store, path.with_name("undated.csv"), exported_at="2025-01-01")
    assert column(store, STATUS) == ["paid"]


def test_exports_of_one_date_are_decided_by_hash_and_say_so(store, export):
    files = [export(1, *order(status), name=status) for status in ("paid", "held")]
    [winner] = column(store, STATUS)
    for path in files:
        store.revert(file=path)
    notes = [load(store, path, exported_at="2026-01-01").files[0].notes for path in reversed(files)]
    assert (column(store, STATUS), "same date" in notes[1][-1]) == ([winner], True)


def test_a_blank_ends_only_what_exports_of_its_layout_said(store, export):
    export(3, *order(""))
    export(1, *order("paid"))
    assert statuses(store, None, "01-15") == ["", "paid"]
    mail(store, 2, "pending")
    assert statuses(store, None) == ["pending"]


def test_excising_the_winning_source(store, export, connect_as):
    export(1, *order("paid"))
    winner, eraser = mail(store, 3, "secret").document, connect_as("eraser", "excise")
    eraser.excise(mail(store, 2, "hidden").document)
    assert statuses(store, None, "02-15") == ["secret", "paid"]
    eraser.excise(winner)
    assert statuses(store, None, "03-15") == ["paid", "paid"]
    assert (
        column(store, "select v from factstore.ever_claimed(%s) where v = 'hidden'", [store.resolve([ORDER])])
        == []
    )


def test_an_excised_orders_key_goes_from_its_lines_too(store, export, connect_as, factstore_admin):
    export(3, *order("paid", "A", "#5"), *order("paid", "A", "#55"))
    export(1, *order("held", "AB", "#5"))  # its line B is never current
    line = ["shopify/order_line", "#5/A"]
    record(store, paper(1, "2 of #5/A", 4), [says(line, "line/quantity", 2, "2 of")])
    record(
        store, paper(2, "3 of #5/Z", 4), [says([line[0], "#5/Z"], "line/quantity", 3, "3 of")]
    )  # in no order
    connect_as("eraser", "excise").excise(["shopify/order_name", "#5"])
    everything = (
        "select v from factstore.ever_claimed(array(select generate_series(1, %s)::bigint)) where v ~ '^#5'"
    )
    assert sorted(column(store, everything, [store.head()])) == ["#55", "#55/A"]
    assert column(store, "select v from factstore.log where v ~ '^#5(/|$)'") == []
    assert factstore_admin.verify(store.name).ok


def test_the_second_of_two_calls_about_one_mail_keeps_its_key(store):
    letter = paper(1, "#1 is paid, 5.00 in all", 2)
    first = record(store, letter, [says(ORDER, "order/total", "5.00", "5.00")])
    second = record(store, letter, [says(ORDER, "order/status", "paid", "paid")])
    store.revert(tx=first.tx)
    assert statuses(store, None, "02-15", "01-15") == ["paid", "paid", ""]
    cited = 'select u.v from "order/status" s join "core/evidence" c on c.e = s.tx join "document/url" u on u.e = c.v'
    assert column(store, cited, known_at="2026-02-15") == [letter.url]
    withdraw(store, [second.statements[0].statement])
    assert store.resolve([ORDER]) == [None]


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_mail_is_reverted_by_its_file(store, tmp_path, is_gone):
    path = tmp_path / "news.eml"
    path.write_text(
        "From: a@example.com\nDate: Sun, 1 Feb 2026 09:00:00 +0000\nSubject: News\n\n#1 is held, 5.00"
    )
    mail(store, 1, "paid")
    for a, v in (("order/status", "held"), ("order/total", "5.00")):
        record(store, factstore_documents.open_document(path), [says(ORDER, a, v, v)])
    if is_gone:
        path.unlink()
    assert (len(store.revert(file=path).reverted), statuses(store, None)) == (2, ["paid"])


def test_unrelated_recordings_never_plan_twice(store, connect_as, monkeypatch):
    from factstore_documents._statements.recording import Recording

    plans, run, other, done = [], Recording.run, connect_as("other"), threading.Event()
    monkeypatch.setattr(
        Recording,
        "run",
        lambda self, checked, *rest: plans.append(len(checked)) or run(self, checked, *rest),
    )

    def stream():
        n = 0
        while not (n and done.is_set()):
            n += 1
            record(
                other, paper(1, f"paid {n}"), [says([ORDER[0], f"small {n}"], "order/status", "paid", "paid")]
            )
        return n

    with ThreadPoolExecutor(1) as background:
        streaming = background.submit(stream)
        try:
            record(
                store,
                paper(1, "held"),
                [says([ORDER[0], f"#{n}"], "order/status", "held", "held") for n in range(2000)],
            )
        finally:
            done.set()
    assert sorted(plans) == [1] * streaming.result() + [2000]


def test_a_statement_that_is_valid_from_a_later_date(store):
    letter = paper(1, "The fee for #1 is 1,200.00. From 1 March 2099 the fee is 1,350.00.")
    now = says(ORDER, "order/total", "1200", "is 1,200.00")
    later = says(
        ORDER, "order/total", "1350", "From 1 March 2099 the fee is 1,350.00", valid_from="2099-03-01"
    )
    for wrong, words in (("2099-04-01", "It gives: 2099-03-01"), ("soon", "must be the date")):
        with pytest.raises(StatementsRefused, match=words):
            record(store, letter, [later | {"valid_from": wrong}])
    result = record(store, letter, [now, later])
    assert [(one.basis, one.is_current) for one in result.statements] == [("quoted", True), ("quoted", False)]
    assert (record(store, letter, [now, later]).tx, disagreements(store)) == (None, [])

    fees = [
        column(store, 'select v from "order/total"', known_at=day)
        for day in (None, "2099-02-28", "2099-03-01")
    ]
    assert fees == [[1200], [1200], [1350]]
    entity = store.entity(ORDER)
    [fee] = [value for value in entity.values if value.a == "order/total"]
    assert ([claim.v for claim in entity.upcoming], list(fee.notes)) == ([1350], ["sources", "upcoming"])
    withdraw(store, [result.statements[1].statement])
    assert store.entity(ORDER).upcoming == []


def test_it_takes_effect_with_nobody_reading_the_document_again(store, connect_as):
    reader = connect_as("reader", "read-only")
    mail(store, 1, "paid")
    soon = datetime.now(UTC) + timedelta(seconds=1)
    assert "Check that date" in mail(store, 2, "held", valid_from=soon).notes[-1]
    wait_until(lambda: datetime.now(UTC) > soon)
    answer = reader.query(STATUS)
    assert (answer.rows, answer.notes) == ([["held"]], [])


def test_a_moved_attribute_keeps_its_statements(store, connect_as):
    store.register_attribute(
        [
            {"ident": "trial/fee", "type": "string", "doc": "What it costs, as text."},
            {
                "ident": "trial/price",
                "type": "decimal",
                "doc": "The amount charged.",
                "distinct_from": ["trial/fee"],
            },
        ]
    )
    letters = {fee: paper(1, f"#1 costs {fee}", month) for month, fee in enumerate(["10", "20.50", "30"], 1)}
    said = {
        fee: record(store, letters[fee], [says(ORDER, "trial/fee", fee, fee)])
        for fee in ("20.50", "10", "30")
    }
    withdraw(store, [said["30"].statements[0].statement])
    store.move_attribute("trial/fee", "trial/price")

    def prices(*days):
        return [str(*column(store, 'select v from "trial/price"', known_at=day)) for day in days]

    assert prices(None, "2026-01-15", "2026-03-15") == ["20.50", "10", "20.50"]
    [price] = [value for value in store.entity(ORDER).values if value.a == "trial/price"]
    assert [source["document"] for source in price.notes["sources"]] == [said["20.50"].document]
    again = [record(store, letters[fee], [says(ORDER, "trial/price", fee, fee)]) for fee in ("10", "30")]
    assert [result.statements[0].status for result in again] == ["known", "withdrawn"]
    record(store, replace(letters["10"], issued_at=datetime(2026, 2, 15, tzinfo=UTC)), [])
    assert prices(None) == ["10"]
    withdraw(store, [said["10"].statements[0].statement])
    assert prices(None) == ["20.50"]
    connect_as("eraser", "excise").excise(ORDER, ["trial/price"])
    assert column(store, "select v from factstore.log where v in ('10', '20.50', '30') and a !~ '^fs/'") == []


def test_a_survivor_shows_its_duplicates_as_theirs(store, export):
    export(1, *order("paid"), *order("held", "B", "#2"))
    duplicate = ["shopify/order_name", "#2"]
    record(store, paper(1, "#2 is in USD"), [says(duplicate, "core/currency", "USD", "USD")])
    store.transact([fact(duplicate, "core/same_as", ORDER)])
    [other], entity = store.resolve([duplicate]), store.entity(ORDER)
    values = {value.a: value for value in entity.values}
    assert [(values[a].v, values[a].duplicate) for a in ("order/status", "core/currency")] == [
        ("paid", None),
        ("USD", other),
    ]
    assert values["core/currency"].notes["sources"][0]["basis"] == "quoted"
    assert ("order/status", "held", other) in [
        (value.a, value.v, value.duplicate) for value in entity.shadowed
    ]
    assert [group.duplicate for group in entity.referrers if group.a == "core/part_of"] == [None, other]
    assert (
        entity.duplicates,
        store.entity(ORDER, duplicates=False).duplicates,
        store.entity(other).duplicates,
    ) == ([other], [], [])
