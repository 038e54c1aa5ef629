"""The documents that the tools name."""

import hashlib

import pytest

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops")

ORDER, LINE = ["po/number", "PO-1"], ["po_line/key", "PO-1/1"]
SHIPMENT, CARGO = ["shipment/hbl", "H1"], ["shipment_line/key", "H1/PO-1/1"]


def document(store, name):
    hash = hashlib.sha256(name.encode()).hexdigest()
    store.put({"document/hash": hash, "document/url": f"file:///{name}"})
    return ["document/hash", hash]


@pytest.fixture
def says(store):
    """A file of that day in February states these entities, attributes and values."""

    def run(name, day, *triples, **more):
        facts = [{"e": e, "a": a, "v": v, **more} for e, a, v in triples]
        return store.transact(facts, source=document(store, name), issued_at=f"2026-02-{day:02}").tx

    return run


def test_each_value_has_the_document_that_gives_it(books, says, ask):
    books.po("PO-1", "ready", currency="USD")
    books.line("PO-1/1", "MUG", None)
    books.shipment("H1", currency="USD")
    books.cargo("H1/PO-1/1", None)
    says("po.pdf", 1, (LINE, "po_line/quantity", 10), (LINE, "po_line/unit_price", "2.50"))
    says("etd.eml", 2, (ORDER, "po/etd", "2026-03-01"))
    says("packing.pdf", 3, (CARGO, "shipment_line/quantity", 4))
    says("left.eml", 4, (SHIPMENT, "shipment/status", "departed"), (SHIPMENT, "shipment/freight_cost", 8))
    says("eta.eml", 5, (SHIPMENT, "shipment/eta", "2026-04-02T08:00:00+08:00"))
    for n in range(4):
        books.entry(f"E{n}", "H1", duty=None, fees=1)
        says(f"e{n}.pdf", 6, (["customs/entry_no", f"E{n}"], "customs/duty", 1))

    [mug] = ask("in_transit")["skus"]
    assert mug["orders"][0]["sources"] == {"etd": "etd.eml", "ordered": "po.pdf"}
    assert mug["shipments"][0]["sources"] == {"status": "left.eml", "eta": "eta.eml", "units": "packing.pdf"}
    assert ask("landed_cost")["lines"][0]["sources"] == {
        "units": "packing.pdf",
        "price": "po.pdf",
        "freight": "left.eml",
        "duty": "e0.pdf; e1.pdf; e2.pdf and 1 more",
    }


def test_the_source_is_the_highest_that_stands(store, books, says, ask):
    def sources(**when):
        [row] = ask("late_orders", po="PO-1", **when)["orders"]
        return [step.get("source") for step in row["history"]], row.get("sources", {}).get("etd")

    logged = says("chat.txt", 10, (ORDER, "po/etd", "2026-03-20"))
    says("pi.pdf", 1, (ORDER, "po/etd", "2026-03-01"))
    confirmed = says("mail.eml", 12, (ORDER, "po/etd", "2026-03-20"))
    says("later.eml", 14, (ORDER, "po/etd", "2026-03-20"), valid_from="2999-01-01")
    assert sources() == (["pi.pdf", "chat.txt"], "mail.eml")
    store.revert(tx=logged)
    assert sources() == (["pi.pdf", "mail.eml"], "mail.eml")
    assert sources(as_of=confirmed - 1) == (["pi.pdf", "chat.txt"], "chat.txt")
    books.po("PO-1", etd="2026-03-25")
    assert sources() == (["pi.pdf", "mail.eml", None], None)
    cited = {"e": "tmp:tx", "a": "core/evidence", "v": document(store, "call.txt")}
    store.transact([{"e": ORDER, "a": "po/etd", "v": "2026-03-28"}, cited])
    assert sources()[1] == "call.txt"


def test_a_duplicates_value_has_the_duplicates_source(books, says, ask):
    says(
        "old.pdf",
        9,
        (["po/number", "PO1"], "po/etd", "2026-03-01"),
        (["po/number", "PO1"], "po/status", "sent"),
    )
    says("new.pdf", 2, (ORDER, "po/status", "ready"))
    books.merge("po/number", "PO1", "PO-1")
    assert ask("late_orders", po="PO-1")["orders"][0]["sources"] == {"status": "new.pdf", "etd": "old.pdf"}


@pytest.mark.factstore_packs("factstore-ecom-ops", "factstore-documents")
def test_a_value_that_was_worked_out_is_marked(store, ask, tmp_path):
    documents = pytest.importorskip("factstore_documents")
    (path := tmp_path / "note.txt").write_text("PO-1 is sent, and leaves in two weeks.")
    [note] = documents.read(path, issued_at="2026-02-01")
    statements = [
        {"e": ORDER, "a": "po/status", "v": "sent", "quote": "PO-1 is sent"},
        {"e": ORDER, "a": "po/etd", "v": "2026-02-15", "quote": "in two weeks", "confidence": "0.8"},
    ]
    documents.record(store, note, statements)
    [row] = ask("late_orders", po="PO-1")["orders"]
    assert row["sources"] == {"status": "note.txt", "etd": "note.txt (interpreted)"}
    assert row["history"][0]["source"] == "note.txt (interpreted)"
