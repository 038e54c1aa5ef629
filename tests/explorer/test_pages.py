"""The pages over HTTP: who may see them, and that every link leads to one."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from starlette.testclient import TestClient

import factstore
from claims_support import export, source, store_in_format_2
from explorer_support import links, page_of, words
from factstore_documents import record
from factstore_explorer._app import build_app
from statements_support import paper
from support import PO, SHOP, SUPPLIER, fact, newest, retraction, spec


def test_only_the_holder_of_the_url_gets_in(company, visitor):
    base = company.partition("?")[0]
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", company)
    for url in (base, f"{base}?token=é", f"{base}sql.csv?sql=select+1", company[:-1]):
        assert httpx2.get(url, trust_env=False).status_code == 403
    client = visitor(company)
    assert client.get(company, headers={"Host": "evil.example"}).status_code == 421
    assert client.post("/sql").status_code == 405
    assert "default-src 'none'" in client.get("/activity").headers["content-security-policy"]


@pytest.mark.parametrize("time", ["", "?time=as_of&when=600", "?time=known_at&when=2026-03-10"])
def test_every_kind_of_link_leads_to_a_page_in_which_text_stays_text(company, visitor, markup, time):
    client, waiting, seen, sorts = visitor(company), [f"/{time}", f"/activity{time}"], set(), Counter()
    while waiting:
        link = waiting.pop(0)
        parts = urlsplit(link)
        sort = re.sub(r"\d+", "", parts.path), *sorted(parse_qs(parts.query))
        if link in seen or (sorts[sort] >= (30 if "name" in sort else 4) or (time and "when" not in sort)):
            continue
        seen.add(link)
        sorts[sort] += 1
        response = client.get(link)
        assert response.status_code == 200, (link, words(response))
        if response.headers["content-type"].startswith(("text/csv", "text/plain")):
            continue
        assert not re.search('<img(?! src="/entity/)|<script>alert|javascript:[^&<]*" ', response.text), link
        assert all(found.startswith("/") for found in links(response)), link
        waiting += links(response)
    assert {sort[0] for sort in sorts} >= {
        "/",
        "/kind",
        "/entity/",
        "/activity",
        "/transaction/",
        "/more/memory",
    }
    assert (markup in words(client.get(f"/{time}"))) == (not time)


@pytest.mark.parametrize(
    ("link", "status", "says"),
    [
        ("/entity/99999999", 404, "no entity"),
        ("/entity/1e9", 404, "not an ID"),
        ("/transaction/2", 404, "no transaction"),
        ("/kind?name=nothing", 404, "no such kind"),
        ("/kind?attribute=po/etd&to=5", 404, "not a ref"),
        ("/nowhere", 404, "no such page"),
        ("/?when=yesterday", 400, "not a time"),
        ("/?when=9999-12-31T23:59-05:00&time=known_at", 400, "not a time"),
        ("/?when=99999999", 400, "no transaction 99999999 yet"),
        ("/?time=known_at&when=5", 400, "needs a date"),
        ("/?when=2001-01-01", 200, "nothing at that time"),
        ("/search?q=%00", 400, "NUL"),
        ("/search?q=%25'zzz", 200, "Nothing matches"),
        ("/search?q=12-blu", 200, "MUG-12-BLU"),
        (f"/search?q={'x' * 501}", 400, "at most 500"),
        ("/entity/232?when=2001-01-01", 404, "choose As known on"),
        ("/kind?attribute=statement/quote&time=known_at&when=2026-03-10", 200, "bookkeeping"),
        ('/sql?sql=select+e+from+"po/status"+where+v="sent"', 200, "single quotes: 'sent'"),
        ("/sql?sql=select+*+from+'po/status'", 200, "name in double quotes"),
        ("/sql?sql=select+po/status", 200, "name in double quotes"),
        ('/sql?sql=table+"po/nothing"', 200, "Search, at the top of the page"),
        ('/sql?sql=delete+from+"po/status"', 200, "This page only reads"),
        ("/sql?sql=select+1;select+2", 200, "Run one statement"),
        ('/sql?sql=table+history."po/etd"&time=known_at&when=2026-03-10', 200, "“As known on”. Name"),
        ("/sql?sql=selct", 200, "syntax error"),
        ("/sql.csv?sql=select+generate_series(1,100001)", 400, "over 100,000 rows"),
    ],
)
def test_what_is_asked_wrongly_is_explained(company, visitor, link, status, says):
    response = visitor(company).get(link)
    assert (response.status_code, says in words(response)) == (status, True), words(response)


@pytest.mark.factstore_packs
def test_a_bare_store_from_empty_to_reverted(own, store):
    assert "This store is empty" in words(own.get("/"))
    assert "/more/memory" not in links(own.get("/"))
    store.register_attribute([*SHOP, spec("po/placed_on", "date", doc="When we ordered.")])
    orders = [["po/number", f"PO-{n}"] for n in range(120)]
    first = store.transact([fact(order, "po/status", "sent") for order in orders]).tx
    store.transact([fact("tmp:a", "why/note", "no key"), fact(PO, "why/note", "rush")])
    before = newest(store)
    assert re.findall(r"→|(?:po/number|why/note) The [^ ]+ (\d+)", words(own.get("/"))) == ["120", "1"]

    pages, listed = [own.get("/kind?name=po/number")], []
    while more := [link for link in links(pages[-1]) if "after=" in link]:
        pages.append(own.get(more[0]))
    for page in pages:
        listed += re.findall(r"PO-\d+", words(page))
    assert (len(pages), sorted(listed)) == (3, sorted(key for _, key in orders))
    assert "rush" not in words(own.get("/kind?name=why/note"))
    assert "which “As known on” needs" in words(own.get("/?time=known_at&when=2026-01-01"))
    assert newest(store) == before

    [command] = re.findall(
        r"factstore revert --tx (\d+) --store (\S+)", words(own.get(f"/transaction/{first}"))
    )
    assert command == (str(first), store.name)
    store.revert(tx=first)
    store.transact([retraction(PO, "po/number", PO[1])])
    assert "reverted" in words(own.get(f"/transaction/{first}"))
    assert "po/number" not in words(own.get("/"))
    assert "po/number The po/number. 120" in words(own.get(f"/?when={first}"))


@pytest.mark.factstore_packs("ecom-ops")
def test_the_manuals_page(store, plugin):
    [code] = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/explorer.md").read_text(), re.DOTALL
    )
    exec(code, example := {})
    plugin(explorer_pages=example["explorer_pages"])
    store.transact([fact("tmp:s", "supplier/name", "Hexi")])
    with TestClient(build_app(store, "t"), "http://localhost") as client:
        assert "By name Hexi" in words(client.get("/more/suppliers?token=t"))


@pytest.mark.factstore_packs("ecom-ops", "documents")
def test_search_as_known_finds_what_only_an_outdated_document_said(store):
    for day, name in [(20, "Hexi Ceramics"), (1, "Hexi Pottery")]:
        text = f"Supplier S1 is called {name}."
        record(store, paper(day, text), [{**fact(SUPPLIER, "supplier/name", name), "quote": text}])
    with TestClient(build_app(store, "t"), "http://localhost") as client:

        def found(text, day):
            page = client.get(f"/search?token=t&q={text}&time=known_at&when=2026-03-{day}")
            return "Entities" in words(page)

        assert [found("pottery", "05"), found("ceramics", "05")] == [True, False]
        assert [found("pottery", "25"), found("ceramics", "25")] == [False, True]


def test_as_known_shows_an_export_that_was_never_current(store):
    store.register_attribute(SHOP)
    values = {
        "po/total": "12.50",
        "po/rush": True,
        "po/etd": "2026-05-01",
        "po/sent_at": "2026-01-01T09:00:00Z",
    }
    blanks = [{"e": PO, "a": a, "op": "blank"} for a in (*values, "po/supplier")]
    newer = [fact(PO, "po/status", "ready"), fact(SUPPLIER, "supplier/name", "Hexi Ceramics"), *blanks]
    march = export(store, "march.csv", "2026-03-01", *newer, series="orders").tx
    older = [fact(PO, a, v) for a, v in (values | {"po/status": "sent", "po/supplier": SUPPLIER}).items()]
    older.append(fact(SUPPLIER, "supplier/name", "Hexi Pottery"))
    january = export(store, "january.csv", "2026-01-01", *older, series="orders").tx
    order, supplier = store.resolve([PO, SUPPLIER])
    then = "time=known_at&when=2026-02-01"

    assert "12.50" not in page_of(store, f"/entity/{order}")
    known = page_of(store, f"/entity/{order}?{then}")
    assert ("po/total 12.50 test" in known, "ready" in known, "march.csv" in known) == (True, False, False)
    assert known.count("Given by january.csv as of 2026-01-01") == 7
    assert "Linked from" not in page_of(store, f"/entity/{supplier}")
    known = page_of(store, f"/entity/{supplier}?{then}")
    assert re.search("S1 Hexi Pottery Entity .* Linked from po/supplier PO-1", known)
    assert "sent" in page_of(store, f"/kind?attribute=po/status&{then}")
    assert "Hexi Pottery" in page_of(store, f"/search?q=pottery&{then}")
    assert "Nothing matches" in page_of(store, f"/search?q=ceramics&{then}")
    assert re.findall(r"Transaction (\d+)", page_of(store, f"/activity?{then}")) == [str(january)]
    assert f"revert --tx {march}" in page_of(store, f"/transaction/{march}")


def test_as_known_with_many_parts_that_were_never_current(store):
    store.register_attribute([*SHOP, spec("line/key", unique="identity")])
    lines, listed = (
        [["line/key", f"L-{n}"] for n in range(130)],
        {"e": PO, "a": "line/key", "op": "all_parts"},
    )
    for name, day, some in (("march.csv", "2026-03-01", lines[:1]), ("january.csv", "2026-01-01", lines)):
        facts = [fact(line, a, v) for line in some for a, v in (("core/part_of", PO), ("why/note", name))]
        export(store, name, day, *facts, listed, series="orders")
    [order] = store.resolve([PO])
    [[last]] = store.query("select e from \"line/key\" where v = 'L-129'", known_at="2026-02-01").rows
    then = "time=known_at&when=2026-02-01"
    assert "L-1" not in page_of(store, f"/entity/{order}")
    assert re.search("core/part_of L-0 L-1 .* all 130", page_of(store, f"/entity/{order}?{then}"))
    assert f"L-129 Entity {last}" in page_of(store, f"/entity/{last}?{then}")
    assert "130 entities" in page_of(store, f"/kind?attribute=core/part_of&to={order}&{then}")
    assert "There are more" in page_of(store, f"/search?q=L-&{then}")


def test_each_reading_of_an_export_has_its_own_date_and_can_be_undone(store):
    store.register_attribute(SHOP)
    first, second = (
        export(store, "a.csv", f"2026-0{n}-01", fact(PO, "po/status", "sent")).tx for n in (1, 3)
    )
    feed = page_of(store, "/activity?time=known_at&when=2026-02-01")
    assert re.findall(r"Transaction (\d+)", feed) == [str(first)]
    assert re.search(f"as of 2026-03-01 .* No change.* --tx {second} ", page_of(store, "/activity"))
    store.register_attribute(spec("crate/stage"))
    move = store.move_attribute("po/status", "crate/stage").tx
    assert "cannot be reverted" in page_of(store, f"/transaction/{move}")


def test_upcoming_values_and_what_duplicates_have(store, markup):
    store.register_attribute(SHOP)
    old = ["supplier/code", "S0"]
    export(store, "list.csv", "2026-01-01", fact(old, "why/note", "slow"), fact(PO, "po/supplier", old))
    export(store, "notice", "2026-02-01", fact(SUPPLIER, "supplier/name", markup, valid_from="2999-01-01"))
    store.transact([fact(old, "core/same_as", SUPPLIER)])
    supplier, notice = store.resolve([SUPPLIER, source("notice")])
    page = page_of(store, f"/entity/{supplier}")
    for said in (
        "Merged into it: S0",
        "why/note slow of the duplicate S0",
        "Given by list.csv",
        f"Upcoming supplier/name {markup} from 2999-01-01 00:00:00 UTC , says notice",
        "supplier/code S0 of the duplicate S0",
        "po/supplier PO-1 of the duplicate S0",
    ):
        assert said in page
    assert f"supplier/name {markup}" in page_of(store, f"/entity/{supplier}?time=known_at&when=2999-01-02")
    assert "What was written from it" in page_of(store, f"/entity/{notice}?time=known_at&when=2026-03-01")


@pytest.mark.parametrize("path", ["/?", "/sql?sql=select+1&"])
def test_a_time_before_the_store_points_to_known_at(store, path):
    assert page_of(store, f"{path}when=2001-01-01").count("did not exist yet") == 1
    assert "did not exist yet" not in page_of(store, path)


def test_a_store_in_an_earlier_format_has_all_but_known_at(factstore_admin):
    with (
        store_in_format_2(factstore_admin) as name,
        factstore.connect(factstore_admin.credential(name, "demo reader").dsn) as store,
    ):
        [[order, tx]] = store.query('select e, tx from "po/etd" order by tx limit 1').rows
        for path in ("/?", f"/entity/{order}?", "/activity?", f"/transaction/{tx}?", "/search?q=PO&"):
            assert page_of(store, path)
            assert page_of(store, f"{path}when={tx}")
        with TestClient(build_app(store, "t"), "http://localhost") as client:
            refused = client.get("/activity?token=t&time=known_at&when=2026-03-10")
        assert f"factstore upgrade {name}" in words(refused)


def test_a_broken_plugin_spares_the_other_plugins_pages(store, plugin):
    def broken():
        raise RuntimeError("broken")

    plugin("sound", explorer_pages=lambda: {"Notes": lambda *_: {"note": "All is well."}})
    plugin("broken", explorer_pages=broken, explorer_kinds=broken, explorer_attributes=broken)
    assert "All is well." in page_of(store, "/more/notes")
    assert page_of(store, "/")


@pytest.mark.factstore_packs("ecom-index", "skills")
def test_the_map_and_tables_are_the_stores_kinds_known_by_their_first_keys(store):
    mug = {"tpl/item_code": "W-4410", "sku/code": "MUG-12-BLU"}
    line = {"shopify/order_line": "#1/MUG", "line/sku": {"sku/code": "OLD", "sku/title": "Blue mug"}}
    before = store.put([mug, line, {"shopify/order_name": "#1"}, {"amazon/order_id": "113-1"}]).tx
    store.put({"sku/code": "OLD", "core/same_as": ["sku/code", "MUG-12-BLU"]})

    assert re.search(
        r"orders Sales orders, from Shopify or Amazon\. 2 .* skus [^.]+\. 1", page_of(store, "/")
    )
    assert re.search(r"skus [^.]+\. 2", page_of(store, f"/?when={before}"))
    for link in ("/kind?name=skus", "/kind?name=tpl/item_code"):
        assert re.search(r"1 entity\..* kinds\.skus .* MUG-12-BLU .*Blue mug", page_of(store, link))
    assert page_of(store, "/kind?name=order_lines").endswith("#1/MUG MUG-12-BLU")
    assert page_of(store, f"/kind?name=order_lines&when={before}").endswith("#1/MUG OLD")

    store.put({"shape/name": "Amazon sale", "shape/signature": ["fs/ident", "amazon/order_id"]})
    assert page_of(store, "/").partition("Points at")[2].count("Amazon sale") == 1
    assert "kinds.amazon_sale" in page_of(store, "/kind?name=shape:Amazon+sale")


def test_a_plugin_names_kinds_and_hides_attributes(store, plugin):
    store.register_attribute(SHOP)
    store.transact([fact(PO, "po/supplier", SUPPLIER), fact("tmp:tx", "why/note", "by phone")])
    [supplier] = store.resolve([SUPPLIER])

    def shown():
        pages = " ".join(page_of(store, path) for path in ("/", "/activity", f"/entity/{supplier}"))
        return [text in pages for text in ("What we buy.", "by phone", "Linked from")]

    assert shown() == [False, True, True]
    plugin(
        explorer_kinds=lambda: [("Order", "What we buy.", ["po/number"])],
        explorer_attributes=lambda: [("why/note", "hidden"), ("po/supplier", "hidden")],
    )
    assert shown() == [True, False, False]
