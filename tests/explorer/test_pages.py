"""The pages over HTTP: who may see them, and that every link leads to one."""

import html
import re
from collections import Counter
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from starlette.testclient import TestClient

from factstore_documents import record
from factstore_explorer import _visit
from factstore_explorer._app import build_app
from statements_support import paper
from support import PO, SHOP, SUPPLIER, fact, newest, retraction, spec


def links(response):
    return [html.unescape(link) for link in re.findall(r'<a [^>]*href="([^"#]+)"', response.text)]


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text.partition("<main")[2])).split())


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
        assert not re.search('<img|<script>alert|javascript:[^&<]*" ', response.text), link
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
    assert "No plugin provides known_at" in words(own.get("/?time=known_at&when=2026-01-01"))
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
@pytest.mark.parametrize("most_singled_out", [0, 100])
def test_search_as_known_finds_what_only_an_outdated_document_said(store, monkeypatch, most_singled_out):
    monkeypatch.setattr(_visit, "_MOST_SINGLED_OUT", most_singled_out)
    for day, name in [(20, "Hexi Ceramics"), (1, "Hexi Pottery")]:
        text = f"Supplier S1 is called {name}."
        record(store, paper(day, text), [{**fact(SUPPLIER, "supplier/name", name), "quote": text}])
    with TestClient(build_app(store, "t"), "http://localhost") as client:

        def found(text, day):
            page = client.get(f"/search?token=t&q={text}&time=known_at&when=2026-03-{day}")
            return "Nothing matches" not in words(page)

        assert [found("pottery", "05"), found("ceramics", "05")] == [True, False]
        assert [found("pottery", "25"), found("ceramics", "25")] == [False, True]
