import re
from io import BytesIO

import pytest
from PIL import Image
from starlette.testclient import TestClient

from explorer_support import words
from factstore_documents import open_document, record
from factstore_explorer._app import build_app
from factstore_review._remembered import _queues
from formats_support import at, raw_pdf
from support import column, fact

pytestmark = pytest.mark.factstore_packs("ecom-ops", "documents")

ETD = 'select v::text from "po/etd"'


@pytest.fixture
def unsure(store, tmp_path):
    lines = at(50, "Order PO-7") + at(300, "It leaves two weeks later", 400)
    (path := tmp_path / "note.pdf").write_bytes(raw_pdf(lines))
    said = fact(["po/number", "PO-7"], "po/etd", "2026-04-05", quote="two weeks later", confidence=0.8)
    return record(store, open_document(path, issued_at="2026-03-01"), [said]).statements[0].statement


def client_of(store, as_person=None):
    client = TestClient(build_app(store, "t", as_person), "http://localhost")
    client.get("/static/icon.svg?token=t")
    return client


def form_of(client, query=""):
    return dict(re.findall(r'name="(secret|id)" value="([^"]*)"', client.get(f"/review{query}").text))


def test_without_the_flag_nothing_takes_a_post(store, unsure):
    client = client_of(store)
    assert "factstore review accept value-" in words(client.get("/review"))
    assert "Nothing of this kind awaits" in words(client.get("/review?kind=tie"))
    assert (form_of(client), client.post("/review", data={"verdict": "accept"}).status_code) == ({}, 405)


def test_only_our_own_form_gives_a_verdict(store, connect_as, unsure):
    client, head = client_of(store, connect_as("ann")), store.head()
    form = form_of(client) | {"verdict": "correct", "value": "2026-04-06"}
    refused = [
        client.post("/review", data=form | {"secret": "é"}),
        client.post("/review", data={name: value for name, value in form.items() if name != "secret"}),
        client.post("/review", data=form, headers={"sec-fetch-site": "same-site"}),
        client.post("/review", data=form, headers={"cookie": "none=1"}),
        client.post("/review", data=form, headers={"host": "shop.example"}),
        client.post("/sql", data=form),
    ]
    assert [response.status_code for response in refused] == [403, 403, 403, 403, 421, 405]
    assert (client.get("/review", params=form).status_code, store.head()) == (200, head)

    mistyped = client.post("/review", data=form | {"value": "<b>soon"})
    assert (mistyped.status_code, "<b>soon" in mistyped.text, store.head()) == (400, False, head)
    assert "Nothing awaits review" in words(client.post("/review", data=form))
    assert "has no item" in words(client.post("/review", data=form))
    assert column(store, ETD) == ["2026-04-06"]
    assert "checked by ann" in words(client.get(f"/entity/{store.resolve([['po/number', 'PO-7']])[0]}"))


def test_the_place_is_marked_on_its_page(store, unsure):
    picture = Image.open(BytesIO(client_of(store).get(f"/entity/{unsure}/place").content))
    red, _, blue = picture.split()
    marked = Image.frombytes(
        "L", picture.size, bytes(r - b > 150 for r, b in zip(red.tobytes(), blue.tobytes(), strict=True))
    )
    left, _, right, _ = (edge * 595 / picture.width for edge in marked.getbbox())
    assert (290 < left < 301, 400 < right < 430, picture.height < picture.width) == (True, True, True)


@pytest.mark.parametrize("quick_seconds", [0, 1000])
def test_the_page_follows_verdicts_reverts_and_other_writes(
    store, connect_as, unsure, monkeypatch, quick_seconds
):
    def shown():
        return len(re.findall('<article class="review"', client.get("/review").text))

    def guess(number):
        store.transact(
            [fact(["po/number", number], "po/status", "sent"), fact("tmp:tx", "core/confidence", "0.5")]
        )

    monkeypatch.setattr("factstore_review._remembered._QUICK_SECONDS", quick_seconds)
    client = client_of(store, ann := connect_as("ann"))
    guess("PO-80")
    assert shown() == 2
    client.post("/review", data=form_of(client) | {"verdict": "accept"})
    assert shown() == 1
    ann.revert(tx=store.head())
    assert shown() == 2
    guess("PO-90")
    assert shown() == 3


def test_a_large_store_lists_its_duplicates_when_it_has_found_them(store, connect_as, unsure, monkeypatch):
    monkeypatch.setattr("factstore_review._remembered._LARGE", 0)
    store.put([{"supplier/code": code, "supplier/name": "Zinnia Quartz"} for code in ("ZIN", "QUARTZ")])
    client = client_of(store, connect_as("ann"))
    page = words(client.get("/review"))
    assert ("still being looked for" in page, "2026-04-05" in page, "may be one" in page) == (
        True,
        True,
        False,
    )
    _queues[store].search.join()
    page = words(client.post("/review", data=form_of(client, "?kind=value") | {"verdict": "accept"}))
    assert ("still being looked for" in page, "2026-04-05" in page, "may be one" in page) == (
        False,
        False,
        True,
    )
    store.put({"supplier/code": "ZQ", "supplier/name": "Zinnia Quartz Ltd"})
    page = words(client.get("/review?kind=duplicate"))
    assert ("3 duplicates" in page, "supplier/name Zinnia Quartz Ltd supplier/code ZQ" in page) == (
        True,
        True,
    )
    page = words(client.post("/review?kind=duplicate", data=form_of(client) | {"verdict": "accept"}))
    assert "They differ in supplier/code" in page


def test_activity_says_what_a_verdict_was_about(store, connect_as, unsure):
    client = client_of(store, connect_as("ann"))
    client.post("/review", data=form_of(client) | {"verdict": "accept"})
    for link in "/activity", f"/transaction/{store.head()}":
        page = words(client.get(link))
        assert ("Accepted po/etd of PO-7" in page, "verdict/" in page) == (True, False)
