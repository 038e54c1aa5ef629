from dataclasses import replace
from decimal import Decimal

import pytest

import factstore
from factstore_documents import StatementsRefused, read, record
from statements_support import paper, says
from support import PO, SUPPLIER, column, fact, newest, rejected, spec

MAIL = paper(
    10,
    "PO-1 from Lumen Works.\nTotal TTC : 41,50 €\nGesamt 2 104,90 EUR\nShipping is pushed back\ntwo weeks. "
    "Ask ada@example.com. Paid in RMB.",
)


def refusals(store, statements, document=MAIL, **options):
    before = newest(store)
    with pytest.raises(StatementsRefused) as caught:
        record(store, document, statements, **options)
    assert newest(store) == before
    return [(error["index"], error["message"]) for error in caught.value.errors]


def test_every_refusal_is_listed_and_nothing_is_written(store):
    cases = [
        (says(PO, "po/total", "41.50", "Total TTC : 41,50 €"), None),
        (says("tmp:a", "po/total", "4150", "Total TTC : 41,50 €"), "does not state 4150"),
        (says("tmp:b", "po/total", "2", "Gesamt 2"), "does not state 2"),
        (says("tmp:c", "po/total", "45.10", "Total TTC : 45,10 €"), "Total TTC : 41,50"),
        (says("tmp:d", "po/total", "45.10", "Total TTC : 45,10 €", confidence=0.5), "not in the document"),
        (says(PO, "po/etd", "2026-05-15", "pushed back two weeks"), "confidence below 1"),
        (says(PO, "po/etd", "2026-05-15", "pushed back two weeks", confidence=1), "confidence below 1"),
        (says(PO, "po/etd", "soon", "two weeks"), "expected a date"),
        (says(PO, "po/eta", "2026-05-15", "two weeks"), "unknown attribute"),
        (says(PO, "core/currency", "RMB", "RMB"), "ISO 4217"),
        (says(PO, "po/status", "x", " "), "own words"),
        (says(PO, "po/status", "x", "PO-1", confidence="high"), "from 0 to 1"),
        (says(PO, "po/status", "x", "PO-1", confidence=float("nan")), "from 0 to 1"),
        (says(PO, "po/status", "x", "PO-1", op="retract"), "unknown key 'op'"),
        (says(PO, "core/personal", True, "PO-1", confidence=0.5), "bookkeeping"),
        (says("tmp:tx", "po/status", "Paid", "Paid"), "tmp:tx"),
        (says(2**40, "po/status", "Paid", "Paid"), "no entity"),
        (says(PO, "po/supplier", "tmp:nobody", "Paid", confidence=0.5), "nothing is asserted about"),
        (fact(PO, "po/status", "x"), "no quote"),
        ("text", "expected an object"),
    ]
    found = dict(refusals(store, [statement for statement, _ in cases]))
    for index, (_, expected) in enumerate(cases):
        assert expected in found[index] if expected else index not in found, (index, found.get(index))
    assert "list of statements" in refusals(store, cases[0][0])[0][1]
    assert "at most 5,000" in refusals(store, iter(dict, None))[0][1]


def test_the_store_keeps_the_place_and_how_it_was_checked(store):
    store.transact([fact(SUPPLIER, "supplier/name", "Lumen Works")])
    result = record(
        store,
        MAIL,
        [
            says(PO, "po/total", "2104.90", "Gesamt 2 104,90 EUR"),
            says(PO, "po/supplier", SUPPLIER, "from Lumen Works"),
            says(PO, "po/etd", "2026-05-15", "pushed back two weeks", confidence=0.7),
        ],
    )
    assert [one.basis for one in result.statements] == ["quoted", "quoted", "interpreted"]
    assert column(store, 'select v from "core/confidence"') == [Decimal("0.7")]
    quotes = column(
        store, "select passage from documents.statements where basis <> 'named' order by statement"
    )
    assert [" ".join(quote.split()) for quote in quotes] == [
        "Gesamt 2 104,90 EUR",
        "from Lumen Works",
        "pushed back two weeks",
    ]
    assert result.notes == []
    [note] = record(store, MAIL, [says(["po/number", "PO-9"], "po/total", "41.50", "41,50")]).notes
    assert "PO-9 is new" in note


def test_values_are_judged_as_their_target_even_when_outranked(store, connect_as):
    store.transact([fact(PO, "po/status", "sent")])
    statement = says(PO, "po/status", "ada@example.com", "ada@example.com")
    [(_, message)] = refusals(store, [statement])
    assert "po/status holds an e-mail address" in message
    assert "ada@" not in message
    connect_as("boss", "owner").transact([fact(["fs/ident", "po/status"], "core/personal", True)])
    assert record(store, MAIL, [statement]).statements[0].status == "recorded"


def test_transact_cannot_forge_a_statement(store):
    [(_, message)] = rejected(store, [fact("tmp:s", "statement/value", "anything")])
    assert "only by record_statements" in message


def test_a_reading_from_a_scan_is_unchecked(store):
    total = says(PO, "po/total", "12", "Total 12.00")
    scan = paper(1, "", page_starts=(0,), scanned_pages=(1,))
    assert record(store, scan, [total]).statements[0].basis == "unchecked"
    with_logo = paper(2, "Invoice", page_starts=(0,), scanned_pages=(1,))
    assert "give its page" in refusals(store, [total], with_logo)[0][1]
    assert refusals(store, [total | {"page": 2}], with_logo)
    record(store, with_logo, [total | {"page": 1}])
    [value] = [value for value in store.entity(PO).values if value.a == "po/total"]
    assert [(s["basis"], s["page"]) for s in value.notes["sources"]] == [("unchecked", 1)] * 2


def test_an_issue_time_is_asked_for_once(store):
    undated = replace(MAIL, issued_at=None)
    statements = [says(PO, "po/total", "41.50", "41,50")]
    assert "issued_at" in refusals(store, statements, undated)[0][1]
    assert record(store, undated, statements, issued_at="2026-03-02").tx
    assert record(store, undated, statements).tx is None


def test_entity_shows_the_passage_whatever_becomes_of_the_file(store, tmp_path):
    file = tmp_path / "from ada@example.com.txt"
    file.write_text("Order PO-1.\nThe total is\n  41.50 in all.")
    [document] = read(file, issued_at="2026-03-01")
    record(store, document, [says(PO, "po/total", "41.50", "total is 41.50")])

    def source():
        return next(value for value in store.entity(PO).values if value.a == "po/total").notes["sources"][0]

    assert source()["passage"] == "total is\n  41.50"
    assert "ada" not in source()["url"]
    file.write_text("Order PO-1.\nThe total is\n  99.50 in all.")
    assert source()["passage"] == "total is\n  41.50"


def test_a_key_that_another_entity_holds_is_refused_at_its_statement(store):
    store.register_attribute(spec("po/ticket", unique="identity"))
    store.transact([fact(["po/number", "PO-2"], "po/ticket", "Lumen")])
    [(index, message)] = refusals(
        store, [says(PO, "po/total", "41.5", "41,50"), says(PO, "po/ticket", "Lumen", "Lumen")]
    )
    assert (index, "already belongs" in message) == (1, True)


def test_a_reader_may_not_record(store, connect_as):
    with pytest.raises(factstore.PermissionDenied):
        record(connect_as("viewer", "read-only"), MAIL, [says(PO, "po/total", "41.50", "41,50")])


def test_what_a_laxer_check_stored_can_be_sent_again_and_gets_a_note(store, monkeypatch):
    letter, shipped = (
        paper(3, "PO-1 is no longer confirmed."),
        [says(PO, "po/status", "confirmed", "confirmed")],
    )
    with monkeypatch.context() as patch:
        patch.setattr("factstore_documents._quotes._denials.objection", lambda _: None)
        record(store, letter, shipped)
    again = record(store, letter, shipped)
    assert (again.tx, again.statements[0].status) == (None, "known")
    assert "Withdraw it if it was misread" in again.notes[0]
    [(_, message)] = refusals(store, shipped, paper(4, "Again: PO-1 is no longer confirmed."))
    assert "the sentence denies it ('no longer confirmed')" in message
