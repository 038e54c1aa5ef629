"""What releases without claims stored is ranked after the upgrade. scripts/history_sample.py tells each story."""

from contextlib import contextmanager

import pytest

import factstore
from exports_support import values
from factstore import FormatMismatch
from factstore._postgres.format import current_format
from factstore_documents import withdraw
from factstore_memory import Entity, Memory, recall, remember_all
from releases_support import expected_of, history, log_up_to, program_of, restore_as_it_was, sample
from support import SHOP, column, fact

export, mail = history["export"], history["mail"]
JANUARY, FEBRUARY, MARCH = history["JANUARY"], history["FEBRUARY"], history["MARCH"]
PRESENT = (
    'select e, a, v, tx from facts where e <= %s and e not in (select e from "fs/ident") order by 1, 2, 3'
)


def status(store, number, **options):
    sql = 'select s.v from "order/status" s join "shopify/order_name" n using (e) where n.v = %s'
    return column(store, sql, [f"#{number}"], **options)


def lines(store, number, **options):
    sql = 'select right(v, 1) from "shopify/order_line" where v like %s order by 1'
    return "".join(column(store, sql, [f"#{number}/%"], **options))


def etd(store, number, **options):
    sql = 'select d.v from "po/etd" d join "po/number" n using (e) where n.v = %s'
    return [day.day for day in column(store, sql, [f"PO-{number}"], **options)]


@contextmanager
def eraser_of(admin, store):
    with factstore.connect(admin.actor(store.name, "another eraser", kind="excise").dsn) as eraser:
        yield eraser


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture(params=[1, 2])
def version(request):
    return request.param


@pytest.fixture
def ids(version):
    return expected_of(f"history-{version}")


@pytest.fixture
def old(factstore_admin, name, version):
    restore_as_it_was(factstore_admin, name, version)
    with factstore_admin.connect(name) as store:
        yield store


@pytest.fixture(params=["restored", "in place"])
def upgraded(request, factstore_admin, name, version):
    """One that is upgraded in place has been open, and written to, since before."""
    if request.param == "restored":
        factstore_admin.restore(sample["FOLDER"] / f"history-{version}.fsb", name)
    else:
        restore_as_it_was(factstore_admin, name, version)
    with factstore_admin.connect(name) as store:
        store.transact([fact(["po/number", "PO-99"], "po/status", "sent")])
        status(store, 1)
        factstore_admin.upgrade(name)
        yield store
    assert factstore_admin.verify(name).ok


def test_no_value_changes_until_a_repair_lets_the_claims_decide(
    old, factstore_admin, name, version, ids, cli
):
    def present():
        return old.query(PRESENT, [ids["head"]], max_rows=10**6).rows

    before = present(), log_up_to(old, ids["head"])
    said = cli("upgrade", name).out
    assert f"from format {version} to {current_format()}" in said
    assert "upgraded factstore-documents to" in said
    assert ": 3. To see them, run: factstore query 'select * from factstore.unsettled()'" in said
    assert f"To let the claims decide, run: factstore verify {name} --repair" in said
    assert (present(), log_up_to(old, ids["head"])) == before
    assert factstore_admin.verify(name).ok
    assert any("--repair" in found.message for found in factstore_admin.doctor(name))
    assert cli("upgrade", name, "--json").json == {
        "store": name,
        "from": current_format(),
        "to": current_format(),
        "packs": [],
        "differing_values": 3,
    }

    statuses = values(old, "shopify/order_name", "order/status")
    assert factstore_admin.verify(name, repair=True).ok
    assert values(old, "shopify/order_name", "order/status") == statuses | {"#2": "refunded", "#10": "paid"}
    assert (etd(old, 9), etd(old, 10)) == ([1], [3])
    assert factstore_admin.differing_values(name) == 0


def test_known_at_follows_the_sources(upgraded):
    store = upgraded
    days = ["2024-12-31", JANUARY, FEBRUARY, MARCH]

    def over_time(read, number):
        return [read(store, number, known_at=day) for day in days]

    assert over_time(status, 2) == [[], ["paid"], ["paid"], ["refunded"]]
    assert over_time(status, 3) == [[], ["paid"], ["paid"], []]
    assert over_time(lines, 3) == ["", "AB", "AB", "A"]
    assert over_time(status, 7) == [[], [], [], ["refunded"]]
    assert over_time(status, 10) == [[], ["paid"], ["pending"], ["paid"]]
    assert over_time(status, 12) == [[], ["paid"], ["paid"], ["paid"]]
    assert over_time(lines, 14) == ["", "AB", "A", "AB"]
    assert over_time(etd, 1) == [[], [1], [2], [2]]
    assert over_time(etd, 2) == over_time(etd, 6) == over_time(etd, 9) == [[], [1], [1], [1]]
    assert over_time(etd, 3) == over_time(etd, 11) == [[], [], [], []]
    assert over_time(etd, 4) == [[], [], [2], [1]]
    assert over_time(etd, 7) == [[], [], [], [3]]


def test_further_exports_and_mail_rank_among_the_old(upgraded):
    store = upgraded
    mail(store, FEBRUARY, history["status"](1, "pending"))
    assert (status(store, 1), status(store, 1, known_at=FEBRUARY)) == (["paid"], ["pending"])
    for number, expected in [(3, []), (4, []), (7, ["refunded"]), (9, ["voided"]), (12, ["paid"])]:
        assert export(store, number, FEBRUARY, "pending", "AC").ok
        assert status(store, number) == expected
        assert lines(store, number) == ("AC" if number == 9 else "A")

    before = store.query(PRESENT, [head := store.head()], max_rows=10**6).rows
    for again in [
        (1, JANUARY, "paid"),
        (3, JANUARY, "paid", "AB"),
        (3, MARCH, ""),
        (4, JANUARY, "paid", "AB"),
        (5, None, "pending"),
        (6, MARCH, "paid"),
        (13, "2099-01-01", "paid"),
        (14, JANUARY, "paid", "AB"),
        (14, FEBRUARY, "paid"),
    ]:
        assert export(store, *again).ok
    assert [row for row in store.query(PRESENT, [head], max_rows=10**6).rows if row[1] != "document/url"] == [
        row for row in before if row[1] != "document/url"
    ]
    assert status(store, 4, known_at=JANUARY) == ["paid"]

    assert lines(store, 15) == "AB"
    export(store, 15, MARCH, "paid")
    assert lines(store, 15) == "A"
    export(store, 13, None, "refunded")
    assert status(store, 13) == ["refunded"]
    mail(store, "2025-03-15", history["etd"](1, 15), history["etd"](6, 15), history["etd"](8, 15))
    assert [etd(store, number) for number in (1, 6, 8)] == [[2], [15], [9]]


def test_old_work_can_be_reverted_withdrawn_and_erased(upgraded, factstore_admin, ids):
    store = upgraded
    for work in ("#1 January", "#3 March", "#5 last", "#8 revert", "#9 correction"):
        store.revert(tx=ids[work])
    assert [(status(store, number), lines(store, number)) for number in (1, 3, 5, 8, 9)] == [
        (["paid"], "A"),
        (["paid"], "AB"),
        (["paid"], "A"),
        (["refunded"], "A"),
        (["paid"], "A"),
    ]

    for work in ("PO-1 February", "PO-2 withdrawal", "PO-4 new date", "PO-5 first call", "PO-6 revert"):
        store.revert(tx=ids[work])
    assert [etd(store, number) for number in (1, 2, 4, 5, 6)] == [[2], [3], [2], [], [3]]
    keyed = 'select n.v from "po/status" join "po/number" n using (e)'
    assert column(store, keyed, known_at=JANUARY) == ["PO-5"]

    withdrawal = withdraw(store, [ids["PO-1 March statement"]])
    assert etd(store, 1) == [1]
    store.revert(tx=withdrawal)
    assert etd(store, 1) == [2]
    with eraser_of(factstore_admin, store) as eraser:
        eraser.excise(ids["PO-1 March"])
    assert etd(store, 1) == etd(store, 1, known_at=MARCH) == [1]
    assert recall(store, "pinholes")["count"] == 1


def test_before_the_upgrade_plain_calls_work(old, factstore_admin, name, version, tmp_path):
    po = ["po/number", "PO-20"]
    assert any(value.notes.get("sources") for value in old.entity(["po/number", "PO-1"]).values)
    assert old.stats()
    assert old.changes(0)
    tx = old.transact([fact(po, "po/status", "sent")]).tx
    old.load([[fact(["po/number", "PO-21"], "po/status", "sent")]])
    assert old.revert(tx=tx).tx
    with eraser_of(factstore_admin, old) as eraser:
        eraser.excise(["po/number", "PO-21"])
        eraser.excise(["po/number", "PO-8"])
    assert sorted(values(old, "po/number", "po/status")) == ["PO-5"]
    remember_all(old, [Memory(Entity("Hexi", "company"), "caveat", "Cartons arrive damp")])
    assert recall(old, "cartons")["count"] == 1
    assert factstore_admin.export(name, tmp_path / "export")
    assert factstore_admin.verify(name, repair=True).ok
    assert factstore_admin.backup(name, tmp_path / "backup").format == version
    assert factstore_admin.differing_values(name) == 0


def test_before_the_upgrade_a_call_that_needs_claims_names_the_command(old, factstore_admin, name, ids):
    said = [fact(["po/number", "PO-1"], "po/status", "sent")]
    with eraser_of(factstore_admin, old) as eraser:
        head = old.head()
        for call in [
            lambda: mail(old, MARCH, history["etd"](20, 1)),
            lambda: withdraw(old, [ids["PO-1 March statement"]]),
            lambda: export(old, 20, MARCH, "paid"),
            lambda: old.transact(said, source=ids["PO-1 March"]),
            lambda: etd(old, 1, known_at=MARCH),
            lambda: old.move_attribute("po/status", "order/status"),
            lambda: old.revert(tx=ids["PO-1 February"]),
            lambda: old.revert(tx=ids["PO-2 withdrawal"]),
            lambda: old.revert(tx=ids["#3 March"]),
            lambda: old.revert(tx=ids["#8 revert"]),
            lambda: old.revert(source=ids["PO-1 March"]),
            lambda: eraser.excise(ids["PO-1 March"]),
        ]:
            with pytest.raises(FormatMismatch, match=f"factstore upgrade {name}"):
                call()
        assert old.head() == head


def test_a_bare_store_is_upgraded(factstore_admin, name, version):
    with program_of(version):
        factstore_admin.init(name, bare=True)
    with factstore_admin.connect(name) as store:
        store.register_attribute(SHOP)
        store.transact([fact(["po/number", "PO-1"], "po/status", "sent")])
        assert factstore_admin.upgrade(name) == (version, current_format())
        said = [fact(["po/number", "PO-1"], "po/status", "draft")]
        assert store.transact(said, source=["file/hash", "a"], issued_at=JANUARY).outranked
    assert factstore_admin.verify(name).ok
