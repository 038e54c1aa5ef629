"""Reverted statements and writes count nowhere, and the rest decide as if those had never been."""

import random

from factstore_documents import withdraw
from statements_support import etd, tell_etd
from support import PO, column, fact


def test_a_value_stays_while_another_document_supports_it(store, connect_as):
    first = tell_etd(store, 10, 10)
    tell_etd(connect_as("other"), 20, 10)
    store.revert(tx=first.tx)
    assert (etd(store), etd(store, known_at="2026-03-15"), etd(store, known_at="2026-03-25")) == (
        [10],
        [],
        [10],
    )
    assert column(store, 'select count(*) from "document/hash"') == [1]
    assert tell_etd(store, 10, 10).statements[0].status == "recorded"
    assert etd(store, known_at="2026-03-15") == [10]


def test_a_key_that_was_kept_is_still_known(store):
    created = store.transact([fact(PO, "po/status", "wrong")])
    store.transact([fact(PO, "po/etd", "2026-05-03")])
    store.revert(tx=created.tx)
    assert etd(store, known_at="2999-01-01") == [3]
    assert column(store, 'select v from "po/status"', known_at="2999-01-01") == []


def test_reverting_a_direct_write_or_a_withdrawal(store):
    tell_etd(store, 1, 1)
    direct = store.transact([fact(PO, "po/etd", "2026-05-30")])
    newer = tell_etd(store, 10, 10)
    store.revert(tx=direct.tx)
    assert etd(store) == [10]
    withdrawal = withdraw(store, [newer.statements[0].statement])
    assert etd(store) == [1]
    store.revert(tx=withdrawal)
    assert (etd(store), etd(store, known_at="2026-03-15")) == ([10], [10])


def test_any_mix_of_reading_and_reverting(store):
    chance = random.Random(3)
    tell_etd(store, 1, 1)
    days, toggles, standing = chance.sample(range(2, 29), 7), {}, {1}
    for _ in range(22):
        if days and (not toggles or chance.random() < 0.4):
            day = days.pop()
            toggles[day] = tell_etd(store, day, day % 4 + 1).tx
        else:  # a revert of a revert brings the document back
            day = chance.choice(sorted(toggles))
            toggles[day] = store.revert(tx=toggles[day]).tx
        standing ^= {day}
        for answer, until in ((etd(store), 31), (etd(store, known_at="2026-03-15"), 15)):
            latest = max(day for day in standing if day <= until)
            assert answer == [1 if latest == 1 else latest % 4 + 1]


def test_excision_reaches_reverted_statements(store, connect_as):
    recorded = tell_etd(store, 1, 7)
    store.revert(tx=recorded.tx)
    connect_as("dpo", kind="excise").excise(recorded.statements[0].e)
    assert column(store, "select v from history.facts where v in ('2026-05-07', 'PO-1')") == []


def test_a_key_goes_with_the_last_statement_unless_something_else_uses_it(store):
    for other in ([], [fact("tmp:line", "core/part_of", PO)]):
        newer, older = tell_etd(store, 20, 20), tell_etd(store, 10, 10)
        store.revert(tx=newer.tx)
        store.transact(other)
        store.revert(tx=older.tx)
        assert (etd(store), len(column(store, 'select v from "po/number"'))) == ([], len(other))
