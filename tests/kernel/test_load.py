import threading

import pytest

import factstore
from support import PO, column, fact, newest, retraction, spec, wait_until


def test_each_batch_is_a_transaction_that_sees_the_ones_before(shop):
    def batches():
        yield [fact(PO, "po/status", "draft"), fact(PO, "po/tag", "a")]
        yield iter([fact(PO, "po/status", "sent", was="draft"), fact(PO, "po/tag", "a")])
        yield []
        shop.register_attribute(spec("wine/grape"))
        yield [retraction(PO, "po/tag", "a"), fact(PO, "wine/grape", "Gamay")]

    result = shop.load(batches())
    assert (result.batches, result.facts, result.unchanged) == (4, 6, 1)
    assert column(shop, 'select distinct tx from history."po/status" order by 1') == result.transactions[:2]

    assert column(shop, 'select tx from "wine/grape"') == result.transactions[2:]


def test_a_validator_never_judges_by_what_the_batch_before_has_changed(shop, plugin):
    def only_drafts(batch):
        for index, tag in batch.facts("po/tag"):
            [order] = batch.reader.resolve([tag.e])
            if not order or batch.reader.values([order], "po/status")[order] != ["draft"]:
                yield index, "only a draft takes tags."

    plugin(register_validators=lambda: [factstore.Validator("drafts", ["po/tag"], check_batch=only_drafts)])
    facts = [("po/status", "draft"), ("po/tag", "a"), ("po/status", "sent"), ("po/tag", "b"), ("po/total", 1)]
    with pytest.raises(factstore.TransactError, match="This was batch 3") as refused:
        shop.load([fact(PO, a, v)] for a, v in facts)
    assert refused.value.batch == 3
    assert (column(shop, 'select v from "po/tag"'), column(shop, 'select v from "po/total"')) == (["a"], [])


def test_facts_in_place_of_batches_are_refused(shop):
    with pytest.raises(factstore.TransactError, match="Expected a list of facts"):
        shop.load([fact(PO, "po/status", "draft")])


def test_what_the_caller_raises_ends_the_load_after_the_batch_in_flight(shop):
    def batches():
        yield [fact(PO, "po/status", "draft")]
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        shop.load(batches())
    assert column(shop, 'select v from "po/status"') == ["draft"]


def test_each_result_reaches_the_caller_in_order_even_if_the_load_ends_early(shop):
    heard = []

    def hear(result):
        heard.append((threading.current_thread(), [f.v for f in result.facts], result.unchanged))

    with pytest.raises(factstore.TransactError, match="This was batch 3"):
        shop.load(([fact(PO, "po/total", v)] for v in (1, 1, 2, "three", 4)), on_written=hear)
    here = threading.current_thread()
    assert heard == [(here, [1, "PO-1"], []), (here, [], [0]), (here, [1, 2], [])]


def test_a_guard_stops_a_load_at_anothers_write_and_not_at_its_own(shop, connect_as):
    def batches():
        for total in range(3):
            yield [fact(PO, "po/total", total)]
        wait_until(lambda: column(shop, 'select v from "po/total"') == [2])
        connect_as("other").transact([fact(PO, "po/total", 9)])
        yield [fact(PO, "po/total", 3)]

    with pytest.raises(factstore.Conflict) as refused:
        shop.load(batches(), guard=factstore.Guard(newest(shop), ["po/total"]))
    assert (refused.value.batch, column(shop, 'select v from "po/total"')) == (3, [9])


def test_a_guard_that_would_guard_nothing_is_refused(shop):
    for guard in (factstore.Guard(newest(shop), ["po/totl"]), factstore.Guard(-1)):
        with pytest.raises(factstore.TransactError, match="In the guard"):
            shop.load([[fact(PO, "po/total", 1)]], guard=guard)
    assert column(shop, 'select v from "po/total"') == []


def test_a_listener_that_raises_is_not_called_again(shop):
    heard = []

    def hear(result):
        heard.append(result)
        raise factstore.FactstoreError("Mine.")

    with pytest.raises(factstore.FactstoreError, match=r"^Mine\.$"):
        shop.load(([fact(PO, "po/total", total)] for total in range(5)), on_written=hear)
    assert (len(heard), column(shop, 'select v from "po/total"')) == (1, [1])


def test_an_interruption_is_not_hidden_by_a_refused_batch(shop):
    def batches():
        yield [fact(PO, "po/total", "ten")]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shop.load(batches())
