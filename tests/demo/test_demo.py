import csv
import secrets
import shutil
from decimal import Decimal
from pathlib import Path

import factstore
from factstore_documents import search
from support import column, newest, run_factstore


def assert_the_exports_are_whole(store, folder):
    shop = list(csv.DictReader((folder / "shopify-orders.csv").read_text().splitlines()))
    amazon = list(csv.DictReader((folder / "amazon-orders.txt").read_text().splitlines(), delimiter="\t"))
    units = sum(int(row["Lineitem quantity"]) for row in shop) + sum(int(row["quantity"]) for row in amazon)
    sold = store.query('select count(*), sum(q.v) from "line/amount" join "line/quantity" q using (e)').rows
    assert sold == [[len(shop) + len(amazon), units]]
    assert column(store, 'select sum(v) from "order/total"') == [
        sum(Decimal(row["Total"] or 0) for row in shop)
    ]
    assert column(store, 'select count(*) from "order/customer"') == [len({row["Name"] for row in shop})]


def test_the_demo_answers_with_sources_and_can_run_again(server_environment, factstore_admin):
    name = f"demo_{secrets.token_hex(4)}"
    try:
        first = run_factstore(server_environment, "demo", "--store", name)
        for expected in (
            "leave the factory?  2026-04-05",
            "on 10 March?  2026-03-22",
            "Recorded by demo reader",
            "wechat.txt    quoted       釉料到晚了，PO-1042 交期推迟到3月22号",
            "QC-2603-118.pdf  Result: FAIL",
            "2.7957 USD",
            "HX26-0406.pdf",
            "on 2026-02-06, bank.ofx",
            "may pay PL-311, but only the amount is the same",
            "shipment/gross_weight_kg: 1989. It was read from a picture",
            "Refused: the quote is not in the document",
            "for review: MUG-16-BLU",
            "MUG-12-BLU  37.8         166       4.4             2400",
            f"mcp --store {name}",
        ):
            assert expected in first.stdout
        with factstore_admin.connect(name) as store:
            assert_the_exports_are_whole(store, Path(server_environment["FACTSTORE_HOME"], "demo/exports"))
            before = newest(store)
            assert run_factstore(server_environment, "demo", "--store", name).stdout == first.stdout
            assert newest(store) == before
    finally:
        factstore_admin.drop(name)


def test_the_demo_leaves_a_real_store_alone(server_environment, store, store_name):
    before = newest(store)
    result = run_factstore(server_environment, "demo", "--store", store_name)
    assert (result.returncode, newest(store)) == (1, before)
    assert "not a demo" in result.stderr


def test_the_evidence_outlasts_the_paperwork_and_reaches_a_colleague(
    cli, factstore_admin, monkeypatch, tmp_path
):
    def sources(store):
        entities = column(store, "select distinct e from documents.statements")
        values = [value for e in entities for value in store.entity(e).values]
        notes = [
            note
            for value in values
            for kind in ("sources", "other_values")
            for note in value.notes.get(kind, ())
        ]
        return {note["statement"]: note["passage"] for note in notes}

    cli("demo", "--store", name := f"demo_{secrets.token_hex(4)}")
    try:
        shutil.rmtree(factstore.home() / "demo" / "paperwork")
        with factstore.connect(factstore_admin.actor(name, "colleague", kind="read-only").dsn) as store:
            assert len(here := sources(store)) == 101
            assert search(store, "Which document mentions rework?")[0]["file_name"] == "new-etd.eml"
            assert "The archive has all" in cli("doctor", name).out
            monkeypatch.setenv("FACTSTORE_HOME", str(tmp_path))
            assert sources(store) == here
    finally:
        factstore_admin.drop(name)
