"""`entity` and `changes` as an operator reads them."""

import re
import secrets

import pytest
from rich.cells import cell_len

from claims_support import export, source
from factstore._postgres.format import current_format
from factstore_commands import _changed
from releases_support import restore_as_it_was
from statements_support import tell_etd
from support import PO, SHOP, SUPPLIER, fact, retraction, spec


@pytest.fixture
def run(cli, store, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    store.register_attribute([{**one, "distinct_from": ["document/hash", "document/url"]} for one in SHOP])
    return lambda *arguments: cli(*arguments, "--store", store.name)


@pytest.fixture
def told(run):
    """One transaction's lines, from its actor on."""

    def lines(tx, *more):
        _, heading, *rest = run("changes", "--since", tx - 1, "--limit", 1, *more).lines
        return [re.fullmatch(rf"tx {tx} \d\d:\d\d (.*)", heading)[1], *rest]

    return lines


def test_a_replacement_is_one_line_without_bookkeeping(store, run, told):
    tell_etd(store, 1, 10)
    second, late = tell_etd(store, 5, 20), tell_etd(store, 3, 15)
    names = store.names([second.document, late.document])
    assert told(second.tx) == [f"test, per {names[second.document]}", "PO-1: etd 10 May 2026 → 20 May 2026"]
    assert told(late.tx) == [f"test, per {names[late.document]}, changed no value"]
    shown = run("entity", "po/number=PO-1")
    assert (
        f'not used: 15 May 2026, per {names[late.document]}, 3 Mar 2026: "ETD is 15 May 2026"' in shown.lines
    )
    assert ("statement" in shown.out, "--json" in shown.err) == (False, True)


def test_a_summary_says_how_to_list_what_it_counts(store, told, monkeypatch):
    orders = [["po/number", f"PO-{n}"] for n in range(60)]
    store.transact([fact(order, "po/status", "sent") for order in orders])
    facts = [fact(order, "po/status", f"stage {n}") for n, order in enumerate(orders[1:])]
    tx = store.transact([*facts, retraction(orders[0], "po/status", "sent"), fact(PO, "po/rush", True)]).tx
    *summary, advice = told(tx)
    assert re.fullmatch(r"61 values of (PO-\d+(, )?){3} and 57 more", summary[1])
    assert summary[2:] == ["replaced: 59 po/status", "removed: 1 po/status", "added: 1 po/rush"]
    listed = told(tx, *advice.removeprefix("To list them: ").split())[1:]
    assert len(listed) == 60
    assert {"PO-0: removed status sent", "PO-1: rush true; status sent → stage 0"} < set(listed)
    monkeypatch.setattr(_changed, "MOST_COUNTED", 50)
    assert told(tx)[1] == f"120 facts, too many to sum up. To list them: --since {tx - 1} --limit 1 --json"


def test_a_revert_and_what_it_undid_say_so(store, told):
    first = store.transact([fact(PO, "po/status", "sent")]).tx
    assert told(first) == ["test", "PO-1 (new): status sent"]
    undone = store.revert(tx=first).tx
    assert told(first)[0] == "test, since reverted"
    assert told(undone) == [
        f"test, reverts tx {first}",
        "formerly PO-1: removed number PO-1; removed status sent",
    ]
    store.revert(tx=undone)
    assert told(first)[0] == "test"


def test_an_excision_leaves_no_name(store, run, connect_as):
    before = store.head()
    store.transact([fact(PO, "po/status", "sent")])
    [e] = store.resolve([PO])
    connect_as("eraser", kind="excise").excise(PO)
    shown = run("changes", "--since", before).out
    assert ("PO-1" in shown, f"excised entity Entity {e}" in shown) == (False, True)


def test_a_new_date_for_a_document_is_no_bookkeeping(store, told):
    export(store, "a.csv", "2026-03-01", fact(PO, "po/status", "sent"))
    tx = store.transact([fact(source("a.csv"), "document/issued_at", "2026-04-01T00:00:00.5+02:00")]).tx
    assert told(tx)[1] == "a.csv: issued at 1 Mar 2026 00:00 UTC → 31 Mar 2026 22:00:00.500000 UTC"


def test_namesakes_are_told_apart(store, told):
    store.register_attribute([spec("crate/status"), spec("crate/label", cardinality="many")])
    old = store.transact([fact(PO, "po/supplier", "tmp:s"), fact("tmp:s", "supplier/name", "S1")]).tempids[
        "tmp:s"
    ]
    store.transact([fact(PO, "crate/label", "red")])
    changes = [fact(PO, "po/supplier", SUPPLIER), fact(PO, "po/status", "a"), fact(PO, "crate/status", "b")]
    tx = store.transact([*changes, retraction(PO, "crate/label", "red"), fact(PO, "crate/label", "tan")]).tx
    [new] = store.resolve([SUPPLIER])
    phrases = f"removed label red; label tan; crate/status b; po/status a; supplier S1 [{old}] → S1 [{new}]"
    assert f"PO-1: {phrases}" in " ".join(told(tx))


def test_text_stays_text_and_lines_fit(store, run, monkeypatch):
    before = store.head()
    order = ["po/number", "PO\x1b[2J[red]"]
    store.transact(
        [fact(order, "po/status", "sent → lost\ntx 1 forged"), fact(order, "why/note", "釉" * 400)]
    )
    monkeypatch.setenv("COLUMNS", "60")
    for shown in (run("changes", "--since", before).out, run("entity", store.resolve([order])[0]).out):
        assert max(map(cell_len, shown.splitlines())) <= 60
        assert "PO\\x1b[2J[red]" in shown
        assert '"sent → lost\\ntx 1 forged"' in shown
        assert (shown.count("釉"), "(400 characters)" in " ".join(shown.split())) == (300, True)


def test_a_plugins_notes_are_shown(store, run, plugin):
    def annotate_entity(entity):
        entity.values[0].notes.update(grade="good", sources=[{"shelf": 3}])

    store.transact([fact(PO, "po/status", "sent")])
    plugin(annotate_entity=annotate_entity)
    assert run("entity", "po/number=PO-1").lines[3:5] == ["grade: good", 'sources: {"shelf":3}']


@pytest.mark.parametrize("version", range(1, current_format()))
def test_a_store_in_an_earlier_format(cli, factstore_admin, monkeypatch, version):
    restore_as_it_was(factstore_admin, name := f"test_{secrets.token_hex(6)}", version, prefix="")
    try:
        monkeypatch.setenv("FACTSTORE_DSN", factstore_admin.credential(name, "demo reader").dsn)
        label = "ETD" if version >= 5 else "po/etd"  # it takes kinds to tell that the short name is clear
        assert f"PO-1042: {label} 5 Apr 2026" in cli("changes").lines
        assert any(line.startswith("po/etd 5 Apr 2026") for line in cli("entity", "po/number=PO-1042").lines)
    finally:
        factstore_admin.drop(name)
