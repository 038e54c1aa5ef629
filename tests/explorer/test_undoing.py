"""The commands that pages offer do what the pages say."""

import re

import pytest

from explorer_support import commands_on, page_of
from factstore_explorer import _undoing
from support import PO, SHOP, fact, spec


def actor_page(store):
    [[actor]] = store.rows("select actor from factstore.transactions order by tx desc limit 1")
    return f"/activity?actor={actor}"


def write_wrongly(store):
    for n in range(40):
        store.transact([fact(["po/number", f"W-{n}"], "po/status", "wrong")])


def test_an_actors_page_undoes_the_whole_run(store, cli):
    store.register_attribute(SHOP)
    write_wrongly(store)
    page = actor_page(store)
    assert "Its latest run: 41 transactions" in page_of(store, page)
    cli(*commands_on(store, page)[0])
    assert store.rows('table "po/status"') == []
    assert "Its latest run" not in page_of(store, page)


def test_a_pause_ends_a_run(store, cli, monkeypatch):
    store.register_attribute(SHOP)
    store.transact([fact(PO, "po/status", "right")])
    store.query("select pg_sleep(0.2)")
    store.transact([fact(PO, "po/status", "wrong")])
    monkeypatch.setattr(_undoing, "_RUNS", _undoing._RUNS.replace("30 minutes", "0.1 seconds"))
    latest, every = commands_on(store, actor_page(store))[:2]
    cli(*latest)
    assert store.entity(PO)["po/status"] == "right"
    cli(*every)
    assert store.rows('table "po/status"') == []


def test_a_run_starts_after_what_cannot_be_reverted(store, cli):
    store.register_attribute([*SHOP, spec("crate/stage"), spec("box/phase")])
    store.transact([fact(PO, "crate/stage", "packed")])
    move = store.move_attribute("crate/stage", "box/phase").tx
    write_wrongly(store)
    page = actor_page(store)
    assert re.search(f"40 transactions .* no further than transaction {move}", page_of(store, page))
    cli(*commands_on(store, page)[0])
    assert (store.rows('table "po/status"'), store.entity(PO)["box/phase"]) == ([], "packed")


def test_a_timeline_marks_what_is_reverted_and_so_is_a_revert(store):
    store.register_attribute(SHOP)
    store.transact([fact(PO, "po/status", "sent")])
    wrong = store.transact([fact(PO, "po/status", "lost")]).tx
    [e] = store.resolve([PO])

    def marked():
        timeline = page_of(store, f"/entity/{e}").partition("Timeline")[2]
        return [entry.startswith(" reverted") for entry in timeline.split("as it was then")[1:]]

    assert marked() == [False, False]
    revert = store.revert(tx=wrong).tx
    assert marked() == [False, True, False]
    store.revert(tx=revert)
    assert marked() == [False, True, False, False]
    assert page_of(store, f"/transaction/{revert}").count("reverted") == 1


@pytest.mark.factstore_packs
def test_an_empty_stores_first_commands_load_an_export(store, cli, tmp_path, monkeypatch):
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports/products.csv").write_text(
        "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price\njug,Jug,Size,Tall,JUG-1,9.00\n"
    )
    monkeypatch.chdir(tmp_path)
    for command in commands_on(store, "/")[:2]:
        cli(*command)
    assert "JUG-1" in page_of(store, "/kind?name=skus")
