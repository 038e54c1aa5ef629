"""The Search page."""

import re

import pytest

from claims_support import export
from explorer_support import link_to, page_of
from factstore_documents import record
from factstore_explorer._pages import search
from factstore_memory import Entity, Memory, remember_all
from statements_support import paper
from support import PO, SHOP, fact


@pytest.mark.parametrize("time", ["", "&when=2999-01-01", "&time=known_at&when=2999-01-01"])
@pytest.mark.parametrize("large", [0, 5000])
def test_any_part_in_any_case_and_the_way_to_more(store, monkeypatch, time, large):
    monkeypatch.setattr(search, "_LARGE", large)
    store.register_attribute(SHOP)
    names = {"ups-1": "Éclair Freight", "UPS-2": "Parcels", "S3": "Harbour UPS agent", "S4": "Expo-Line"}
    facts = [fact(["supplier/code", code], "supplier/name", name) for code, name in names.items()]
    facts += [fact(["po/number", f"PO-{n}"], "po/status", "sent") for n in range(70, 0, -1)]
    export(store, "Rate%20card.csv", "2026-01-01", *facts)

    def found(text):
        return page_of(store, f"/search?q={text}{time}")

    assert re.search("UPS-2 .* ups-1 .* Harbour UPS agent", found("Ups"))
    assert "There are more" not in found("Ups")
    assert "Éclair Freight" in found("éCLAIR")
    assert "Rate card.csv" in found("rate CARD")
    assert "Also called PO-1 " in found("po-1")
    assert "Expo-Line" in found("po-")
    more = link_to(store, f"/search?q=po-{time}", "Show more")
    assert len(set(re.findall(r"PO-\d+", page_of(store, more)))) == 70


@pytest.mark.factstore_packs("ecom-ops", "documents")
def test_documents_at_any_time_and_what_they_said(store):
    for day in range(1, 13):
        text = f"Order PO-1 leaves on {day} April 2026, typhoon permitting."
        said = {**fact(PO, "po/etd", f"2026-04-{day:02}"), "quote": f"PO-1 leaves on {day} April 2026"}
        record(store, paper(day, text), [said])

    def passages(link):
        return page_of(store, link).count("typhoon permitting")

    assert passages("/search?q=TYPHOON") == 10
    assert passages(link_to(store, "/search?q=TYPHOON", "Show more")) == 12
    assert passages("/search?q=typhoon&time=known_at&when=2026-03-03") == 3

    [[document, tx]] = store.rows('select v, tx from "statement/document" order by tx desc limit 1')
    for page in (page_of(store, f"/entity/{document}"), page_of(store, f"/transaction/{tx}")):
        assert "PO-1 po/etd 2026-04-12 PO-1 leaves on 12 April 2026" in page
        assert not re.search(r"statement/|Entity \d+ ", page)
    assert "statement/quote" in page_of(store, link_to(store, f"/transaction/{tx}", "Also show"))
    assert "statement/" not in page_of(store, "/activity")
    sources = link_to(store, f"/entity/{store.entity(PO).e}", "and 6 older sources")
    assert page_of(store, sources).count("leaves on") == 12
    assert page_of(store, f"{sources}&time=known_at&when=2026-03-03").count("leaves on") == 3


@pytest.mark.factstore_packs("memory")
def test_a_project_leads_to_its_memories_with_their_labels(store):
    lesson = {
        "prior_belief": "The queue is durable",
        "learned": "It loses jobs",
        "failure": [{"what": "retry"}],
    }
    shop, ana = Entity("webshop", "project", "/srv/webshop"), Entity("Ana", "person")
    remember_all(store, [Memory(shop, "learning", lesson), Memory(ana, "context", "Runs the desk")])
    project = link_to(store, "/search?q=WEBSHOP", "webshop")
    assert not re.search("[0-9a-f]{8}", page_of(store, project))
    memories = page_of(store, link_to(store, project, "Memories about it: 1"))
    assert "prior belief: The queue is durable learned: It loses jobs failure: - what: retry" in memories
    filtered = page_of(store, "/more/memory?filter=PROJ")
    assert ("webshop" in filtered, "Ana" in filtered) == (True, False)
