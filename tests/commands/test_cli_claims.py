"""Claims through the CLI: sources, dates, moves and merged entities."""

import json

import pytest

import factstore
from claims_support import export, source
from support import PO, SHOP, SUPPLIER, column, fact, spec

SENT, READY = fact(PO, "po/status", "sent"), fact(PO, "po/status", "ready")
STATUS = 'select v from "po/status"'


@pytest.fixture
def run(cli, store, store_name):
    store.register_attribute(SHOP)
    return lambda *arguments, **options: cli(*arguments, "--store", store_name, **options)


def ref(name):
    return "=".join(source(name))


def test_transact_with_a_source(run, store):
    def say(name, day, *facts):
        options = "--source", ref(name), "--issued-at", day, "--series", "orders"
        return run("transact", "-", *options, input=json.dumps(facts)).lines

    assert "outranked" not in say("march", "2026-03-01", READY)[0]
    summary, *_, row = say("january", "2026-01-01", SENT)
    assert summary.endswith("0 unchanged, 1 outranked or upcoming")
    assert row == '0 ["po/number","PO-1"] po/status sent'
    assert (column(store, STATUS), column(store, STATUS, known_at="2026-02-01")) == (["ready"], ["sent"])
    say("april", "2026-04-01", {"e": PO, "a": "po/status", "op": "blank"})
    assert column(store, STATUS) == []


@pytest.mark.parametrize(
    ("options", "code", "says"),
    [
        (["--issued-at", "2026-01-01"], 2, "go with --source"),
        (["--source", "orders.csv"], 2, "is not an entity"),
        (["--source", "document/hash=abc"], 1, "SHA-256"),
        (["--source", ref("a"), "--issued-at", "May"], 1, "In issued_at"),
    ],
)
def test_a_bad_source_is_explained(run, options, code, says):
    assert says in run("transact", "-", *options, input=json.dumps([SENT]), code=code).err


def test_revert_a_file_or_a_source(run, store, tmp_path):
    export(store, "january", "2026-01-01", SENT)
    export(store, "march", "2026-03-01", READY)
    (file := tmp_path / "orders.csv").write_text("march")
    assert run("revert", "--file", file, "--dry-run").out.startswith("dry run: 1 reverted")
    run("revert", "--file", file)
    assert column(store, STATUS) == ["sent"]
    assert run("revert", "--source", ref("january"), "--json").json["reverted"]
    assert column(store, STATUS) == []
    assert "is no source of this store" in run("revert", "--file", tmp_path / "other.csv", code=1).err
    assert "Give either" in run("revert", "--file", file, "--tx", 5, code=2).err


def test_move_attribute(run, store):
    store.register_attribute([spec("crate/mass"), spec("pallet/kilograms", "decimal")])
    move = "move-attribute", "crate/mass", "pallet/kilograms"
    store.transact([fact(PO, "crate/mass", "heavy")])
    assert "'heavy' is no decimal" in run(*move, code=1).err
    store.transact([fact(PO, "crate/mass", "12.5")])
    assert run(*move, "--dry-run", "--json").json == {"tx": None, "values": 1, "left_out": 1, "dry_run": True}
    moved = run(*move)
    assert moved.lines == [f"transaction {store.head()}: 1 values moved to pallet/kilograms"]
    assert "1 earlier values" in moved.err
    assert column(store, 'select v::text from "pallet/kilograms"') == ["12.5"]
    assert "Did you mean" in run("move-attribute", "po/stats", "po/tag", code=1).err


def test_query_notes(run):
    early = run("query", STATUS, "--as-of", "2001-01-01", "--json")
    assert early.json["notes"] == early.err.splitlines()
    assert "known_at" in run("query", STATUS, "--as-of", "2001-01-01").err
    assert "notes" not in run("query", STATUS, "--json").json


def test_entity_shows_the_sources_that_stand(run, store):
    def sources():
        return [line for line in run("entity", "po/number=PO-1").lines if line.startswith("per ")]

    february, march = "february, as of 1 Feb 2026", "march, as of 1 Mar 2026"
    first = export(store, "february", "2026-02-01", SENT)
    export(store, "march", "2026-03-01", SENT)
    assert sources() == [f"per {february}", f"per {march}; {february}"]
    store.revert(tx=first.tx)
    assert sources() == [f"per {march}"] * 2


def test_entity_shows_what_is_upcoming_and_what_duplicates_have(run, store):
    old = ["supplier/code", "S0"]
    store.transact([fact(SUPPLIER, "supplier/name", "Hexi"), fact(old, "why/note", "slow")])
    store.transact([fact(PO, "po/supplier", old), fact(old, "core/same_as", SUPPLIER)])
    export(store, "notice", "2026-01-01", fact(old, "supplier/name", "Hexi Ltd", valid_from="2999-01-01"))
    lines = run("entity", "supplier/code=S1").lines
    assert lines[1] == "Merged into it: S0"
    for start in (
        "why/note slow, of the duplicate S0 ",
        "supplier/name: Hexi Ltd from 1 Jan 2999, per notice, of the duplicate S0",
        "supplier/code S0, of the duplicate S0 ",
    ):
        assert any(line.startswith(start) for line in lines), start
    assert lines[-1] == "po/supplier: PO-1, to the duplicate S0"


@pytest.mark.factstore_packs
def test_changes_does_not_call_a_confirmation_excised(run, store):
    for name in "ab":
        store.transact([fact(["file/hash", name], "file/url", name)])
    for name in "ab":
        tx = store.transact([SENT], source=["file/hash", name]).tx
    assert run("changes", "--since", tx - 1).lines[-1].endswith("changed no value, or was excised")


def test_head_and_move_attribute_at_module_level(store, factstore_admin, monkeypatch):
    monkeypatch.setenv("FACTSTORE_DSN", factstore_admin.actor(store.name, "script").dsn)
    factstore.register_attribute([spec("crate/mass"), spec("pallet/kilograms")])
    assert factstore.move_attribute("crate/mass", "pallet/kilograms").tx == factstore.head() == store.head()
