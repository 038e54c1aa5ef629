"""The time control, and pages at another time."""

import random
import re

import pytest

from claims_support import export
from explorer_support import link_to, links, page_of, response_to
from factstore_explorer import _kinds
from factstore_explorer._pages import kind
from support import PO, SHOP, fact, spec


def test_a_time_copied_from_beside_a_value_shows_that_value(store):
    store.register_attribute(SHOP)
    tx = store.transact([fact(PO, "po/status", "sent")]).tx
    page = f"/entity/{store.entity(PO).e}"
    time = re.search(r"[\d-]{10} [\d:]{8} UTC", page_of(store, page))[0]
    for when in (time, time[:16], f"Transaction {tx}"):
        assert "po/status sent" in page_of(store, f"{page}?when={when}")


def test_a_heading_has_only_a_name_that_was_known(store):
    store.register_attribute([*SHOP, spec("supplier/id", unique="identity")])
    keyed, nameless = store.transact(
        [fact("tmp:a", "why/note", "a"), fact("tmp:b", "why/note", "b")]
    ).tempids.values()
    export(
        store, "a.csv", "2026-01-01", fact(keyed, "supplier/name", "Hexi"), fact(nameless, "po/status", "new")
    )
    export(
        store,
        "b.csv",
        "2026-03-01",
        fact(keyed, "supplier/code", "S9"),
        fact(nameless, "supplier/name", "Oda"),
    )
    then = "time=known_at&when=2026-02-01"
    assert "S9" not in page_of(store, f"/entity/{keyed}?{then}")
    assert "Oda" not in response_to(store, f"/entity/{nameless}?{then}").text


def test_a_transaction_that_a_known_value_cites_opens(store):
    store.register_attribute(SHOP)
    tx = export(store, "b.csv", "2026-03-01", fact(PO, "po/status", "sent")).tx
    assert "shown whole" in page_of(store, f"/transaction/{tx}?time=known_at&when=2026-02-01")


def test_the_csv_is_of_the_answer_on_the_screen(store):
    store.register_attribute(SHOP)
    export(store, "a.csv", "2026-01-01", fact(PO, "po/total", "5"))
    queries = ['select v from "po/total"', "select total as v from kinds.po"]
    times = ["", "&time=known_at&when=2026-06-01", "&when=2999-01-01"]
    downloads = [link_to(store, f"/sql?sql={sql}{time}", "Download") for sql in queries for time in times]
    export(store, "b.csv", "2026-02-01", fact(PO, "po/total", "7"))
    assert {response_to(store, link).text for link in downloads} == {"\ufeffv\r\n5\r\n"}


@pytest.mark.factstore_packs("core")
@pytest.mark.parametrize("seed", range(3))
def test_a_large_kinds_pages_have_the_rows_of_its_relation(store, monkeypatch, seed):
    """With merges, two keys, and lines that only an export that was never current has."""
    monkeypatch.setattr(_kinds, "_QUICKLY_RANKED", 0)
    monkeypatch.setattr(kind, "_PAGE", 4)
    chance = random.Random(seed)
    keys = ["line/key", "line/barcode"]
    store.register_attribute([*SHOP, *(spec(key, unique="identity") for key in keys)])
    lines = [[chance.choice(keys), f"L-{n}"] for n in range(40)]
    whole = [{"e": PO, "a": key, "op": "all_parts"} for key in keys]
    for month in chance.sample([1, 2, 3], 3):
        parts = [fact(line, "core/part_of", PO) for line in chance.sample(lines, 22)]
        export(store, f"{month}.csv", f"2026-0{month}-01", *parts, *whole, series="orders")
    some = chance.sample([e for (e,) in store.rows("select e from kinds.line")], 6)
    export(store, "merges", "2026-01-15", *(fact(some[n], "core/same_as", some[n + 3]) for n in range(3)))

    for day in ("2026-01-10", "2026-02-10", "2026-03-10"):
        wanted = [e for (e,) in store.query("select e from kinds.line order by e", known_at=day).rows]
        listed, pages = [], [f"/kind?name=line&time=known_at&when={day}"]
        assert response_to(store, link_to(store, pages[0], "count")).text == str(len(wanted))
        while pages:
            page = response_to(store, pages.pop())
            listed += map(int, re.findall(r'"row"><a class="text" href="/entity/(\d+)', page.text))
            pages = [link for link in links(page) if "after=" in link and "when=" in link]
        assert listed == wanted
