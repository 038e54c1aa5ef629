import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from factstore_documents import StatementsRefused, disagreements, record, withdraw
from statements_support import etd, paper, says, tell_etd
from support import PO, SUPPLIER, column, fact, newest, retraction


def sources(store, a="po/etd"):
    [value] = [value for value in store.entity(PO).values if value.a == a]
    return value.notes


def test_three_mails_read_newest_first(store):
    results = [tell_etd(store, day, date) for day, date in ((20, 10), (10, 10), (1, 1))]
    assert [result.statements[0].is_current for result in results] == [True, True, False]
    assert etd(store) == [10]
    assert [source["issued_at"].day for source in sources(store)["sources"]] == [20, 10]
    assert [other["v"].day for other in sources(store)["other_values"]] == [1]
    assert [etd(store, known_at=f"2026-{day}") for day in ("03-15", "03-05", "02-28")] == [[10], [1], []]

    before = newest(store)
    again = tell_etd(store, 1, 1)
    assert (again.tx, again.statements[0].status, newest(store)) == (None, "known", before)
    [found] = disagreements(store)
    assert (found["a"], found["current"], found["tied"]) == ("po/etd", "2026-05-10", False)
    assert [one["v"] for one in found["statements"]] == ["2026-05-10", "2026-05-10", "2026-05-01"]


def test_every_order_gives_the_same_present_and_past(store):
    mails = [(1, "draft"), (10, "sent"), (10, "held"), (20, "draft")]
    orders = random.Random(4).sample(list(itertools.permutations(mails)), 8)
    texts = {mail: paper(mail[0], f"They are {mail[1]}.") for mail in mails}
    for number, order in enumerate(orders):
        for mail in order:
            po = ["po/number", f"PO-{number}"]
            record(store, texts[mail], [says(po, a, mail[1], mail[1]) for a in ("po/status", "po/tag")])

    def answers(**when):
        sql = """select s.v, (select string_agg(v, ' ' order by v) from "po/tag" where e = n.e)
                 from "po/number" n join "po/status" s using (e)"""
        return store.query(sql, **when).rows

    by_hash = max(mails[1:3], key=lambda mail: texts[mail].hash)[1]
    assert answers() == answers(known_at="2026-03-20") == [["draft", "draft held sent"]] * 8
    assert answers(known_at="2026-03-15") == [[by_hash, "draft held sent"]] * 8
    assert answers(known_at="2026-03-01") == [["draft", "draft"]] * 8
    assert [found["tied"] for found in disagreements(store)] == [True] * 8


def test_agents_recording_at_the_same_time(store, connect_as):
    agents = [connect_as(f"agent {number}") for number in range(4)]
    days = random.Random(1).sample(range(1, 13), 12) * 2
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda job: tell_etd(agents[job[0] % 4], job[1], job[1] % 3 + 1), enumerate(days)))
    assert etd(store) == [1]
    assert [etd(store, known_at=f"2026-03-{day:02}") for day in (1, 2, 11)] == [[2], [3], [3]]
    assert column(store, "select count(*) from documents.statements where basis = 'quoted'") == [12]


def test_a_direct_correction_yields_only_to_a_later_document(store):
    tell_etd(store, 10, 10)
    store.transact([fact(PO, "po/etd", "2026-05-12")])
    assert not tell_etd(store, 20, 15).statements[0].is_current
    assert (etd(store), etd(store, known_at="2026-03-25")) == ([12], [15])

    store.transact([retraction(PO, "po/etd", "2026-05-12")])
    tell_etd(store, 25, 16)
    assert etd(store) == etd(store, known_at=datetime.now(UTC) + timedelta(minutes=1)) == []

    tomorrow = replace(paper(1, "ETD 2026-05-20"), issued_at=datetime.now(UTC) + timedelta(hours=1))
    record(store, tomorrow, [says(PO, "po/etd", "2026-05-20", "2026-05-20")])
    assert etd(store) == [20]


def test_a_correction_that_cites_an_old_document_is_not_undone_by_older_news(store):
    old = tell_etd(store, 1, 1).document
    newer = tell_etd(store, 20, 10).statements[0].statement
    store.transact([fact(PO, "po/etd", "2026-05-02"), fact("tmp:tx", "core/evidence", old)])
    tell_etd(store, 10, 5)
    assert etd(store) == [2]
    withdraw(store, [newer])
    assert etd(store) == [2]


def test_a_value_removed_from_many_stays_away(store):
    record(store, paper(10, "rush"), [says(PO, "po/tag", "rush", "rush")])
    store.transact([retraction(PO, "po/tag", "rush")])
    record(store, paper(12, "rush, fragile"), [says(PO, "po/tag", tag, tag) for tag in ("rush", "fragile")])
    assert column(store, 'select v from "po/tag"') == ["fragile"]


def test_a_withdrawn_misreading_counts_nowhere(store):
    first = tell_etd(store, 1, 1)
    wrong = tell_etd(store, 20, 10).statements[0].statement
    assert withdraw(store, [wrong])
    assert etd(store) == etd(store, known_at="2026-03-25") == [1]
    [value] = [value for value in store.entity(PO).values if value.a == "po/etd"]
    assert [f.v for f in value.tx_facts if f.a == "core/evidence"] == [first.document]
    assert (list(value.notes), disagreements(store), withdraw(store, [wrong])) == (["sources"], [], None)

    again = tell_etd(store, 20, 10)
    assert (again.tx, again.statements[0].status) == (None, "withdrawn")
    tell_etd(store, 20, 10, restore=True)
    assert etd(store) == [10]
    assert tell_etd(store, 20, 10).statements[0].status == "known"
    with pytest.raises(Exception, match="is not a statement"):
        withdraw(store, [first.document])


def test_an_entity_goes_with_the_misreading_that_made_it_unless_it_is_used(store):
    mail = paper(1, "PO-1 is from S1")
    statements = [says(PO, "po/supplier", SUPPLIER, "from S1")]
    result = record(store, mail, statements)
    store.transact([fact(SUPPLIER, "supplier/name", "Lumen")])
    withdraw(store, [result.statements[0].statement])
    for when in (None, "2026-03-05"):
        assert column(store, "select v from facts where a ~ '^(po|supplier/code)'", known_at=when) == ["S1"]
    assert record(store, mail, statements).tx is None


def test_one_document_gives_one_value(store):
    mail = paper(1, "It was 1 May 2026 and is 10 May 2026")
    both = [says(PO, "po/etd", "2026-05-01", "1 May 2026"), says(PO, "po/etd", "2026-05-10", "10 May 2026")]
    with pytest.raises(StatementsRefused, match=r"statement 1: po/etd takes one value.*item 0"):
        record(store, mail, both)
    first = record(store, mail, both[:1] * 2).statements
    assert first[0].statement == first[1].statement
    with pytest.raises(StatementsRefused, match=f"statement {first[0].statement}. Withdraw"):
        record(store, mail, both[1:])


def test_entities_without_a_key_are_found_again(store):
    mail = paper(1, "A: 5 pieces. A: 5 pieces. B: 7 pieces.")
    lines = [says(f"tmp:{n}", "po/total", v, f"{v} pieces") for n, v in enumerate((5, 5, 7))]
    first = record(store, mail, lines)
    again = record(store, mail, lines)
    assert (again.tx, [one.e for one in again.statements]) == (None, [one.e for one in first.statements])
    assert column(store, 'select sum(v) from "po/total"') == [17]


def test_a_forwarded_attachment_keeps_its_earliest_date_and_a_corrected_date_moves_values(store):
    invoice = paper(25, "ETD 1 May 2026", dated_by_carrier=True)
    stated = [says(PO, "po/etd", "2026-05-01", "1 May 2026")]
    tell_etd(store, 10, 10)
    record(store, invoice, stated)
    assert etd(store) == [1]
    original = replace(invoice, issued_at=datetime(2026, 3, 2, tzinfo=UTC))
    assert "issue time is changed" in record(store, original, stated).notes[0]
    assert (etd(store), etd(store, known_at="2026-03-05")) == ([10], [1])
    assert record(store, invoice, stated).tx is None
    record(store, invoice, [], issued_at="2026-03-12")
    assert etd(store) == [1]


def test_excision_takes_the_statements_along(store, connect_as):
    mail = paper(1, "PO-1 is secret-status, ETD 1 May 2026")
    result = record(store, mail, [says(PO, "po/status", "secret-status", "secret-status")])
    tell_etd(store, 2, 3)
    eraser = connect_as("eraser", "excise")

    def traces(text):
        return column(store, "select count(*) from factstore.log where v = %s", [text])

    eraser.excise(PO, ["po/status"])
    assert (traces("secret-status"), etd(store, known_at="2026-03-05")) == ([0], [3])
    eraser.excise(result.statements[0].e)
    assert (
        traces("PO-1")
        == traces("2026-05-03")
        == column(store, "select count(*) from documents.statements")
        == [0]
    )


def test_the_command_names_the_entity_on_which_documents_disagree(store, cli):
    tell_etd(store, 10, 10)
    tell_etd(store, 10, 12)
    shown = cli("disagreements", "--store", store.name)
    assert [line.split()[:2] for line in shown.out.splitlines()[2:]] == [[PO[1], "po/etd"]] * 2
    assert f"differ on po/etd of {PO[1]}." in shown.err
