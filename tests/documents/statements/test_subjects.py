"""A quote must be about the entity that it is recorded for, and a new entity should not be an old one misspelt."""

from unittest.mock import Mock

import pytest

from factstore_documents import StatementsRefused, record
from statements_support import paper, says

ORDER = ["po/number", "PO-1042"]


def recorded(store, text, quote, **more):
    try:
        return (
            record(store, paper(2, text), [says(ORDER, "po/etd", "2026-04-20", quote or text, **more)])
            .statements[0]
            .basis
        )
    except StatementsRefused as refusal:
        return refusal.errors[0]["message"]


@pytest.mark.parametrize(
    ("text", "quote", "other"),
    [
        ("PO-1042 ships on 5 April. PO-1043 ships on 20 April.", "20 April", "PO-1043"),
        ("PO-1042 ships on 5 April\nPO 1043 ships on 20 April", "ships on 20 April", "PO 1043"),
        ("PO-1042 ships on 5 April and PO-1043 on 20 April.", "20 April", "PO-1043"),
        (
            "PO-1042 ships on 5 April and PO-1043 on 20 April.",
            "PO-1042 ships on 5 April and PO-1043 on 20 April",
            "PO-1043",
        ),
        (
            "PO-1042 is late. It ships on 5 April. PO-1043 is fine. It ships on 20 April.",
            "It ships on 20 April",
            "PO-1043",
        ),
        ("PO-1042 交期4月5日；PO-1043 交期4月20日。", "4月20日", "PO-1043"),
        ("Order | ETD\nPO-1042 | 2026-04-05\nSPRING/B | 2026-04-20", "2026-04-20", "SPRING/B"),
        ("PO-1042 is on time, but PO-1043 ships on 20 April.", None, "PO-1043"),
        ("PO-1042 is fine. PO-1043 is late. Its new ETD is 20 April.", "Its new ETD is 20 April", "PO-1043"),
        ("5 April for PO-1042 and 20 April for PO-1043.", "20 April", "PO-1043"),
        ("PO-1042 and PO-1043 ship on 5 April and 20 April respectively.", "20 April", "PO-1043"),
        (
            "With PO-1043 we have had some trouble with the glaze, and so the\nnew ETD is 20 April.",
            "20 April",
            "PO-1043",
        ),
        ("PO-1042:\nETD 5 April\nPO-1043:\nETD 20 April", "ETD 20 April", "PO-1043"),
        ("About PO-1042:\nOrder 877 ships on 20 April.", "20 April", "Order 877"),
    ],
)
def test_another_orders_date_is_refused(store, text, quote, other):
    store.put([{"po/number": "SPRING/B"}, {"po/number": "877"}])
    assert f"speaks of {other} and not of PO-1042" in recorded(store, text, quote)
    assert recorded(store, text, quote, confidence="0.7") == "interpreted"


@pytest.mark.parametrize(
    "text",
    [
        "PO-1042\nETD: 20 April",
        "PO-1042 and PO-1043 both ship on 20 April.",
        "PO-1043 ships on 5 April. PO-1042 ships on 20 April.",
        "PO-1043 ships on 20 April.\nSo does PO-1042: 20 April.",
        "Order 1042, which replaces PO-1040, ships on 20 April.",
        "5 April for PO-1041, 20 April for PO-1042, 1 May for PO-1043.",
        "The 877 mugs of invoice INV-1043 ship on 20 April 2026.",
        "Your OLD-NAME ships on 20 April.",
    ],
)
def test_its_own_date_passes(store, text):
    store.put([{"po/number": "877"}, {"po/number": "2026"}, {"po/number": "OLD-NAME", "core/same_as": ORDER}])
    assert recorded(store, text, "20 April") == "quoted"


def test_a_name_tells_suppliers_apart_and_the_value_may_be_of_the_same_kind(store):
    store.put([{"supplier/code": "HEXI", "supplier/name": "Hexi Ceramics"}, {"supplier/code": "OAK"}])
    text = "Hexi Ceramics bills in USD.\nThis replaces PO-1040."
    with pytest.raises(StatementsRefused, match="speaks of Hexi Ceramics and not of OAK"):
        record(store, paper(2, text), [says(["supplier/code", "OAK"], "core/currency", "USD", "in USD")])
    said = [
        says(["supplier/code", "HEXI"], "core/currency", "USD", "in USD"),
        says(ORDER, "core/supersedes", ["po/number", "PO-1040"], "replaces PO-1040"),
    ]
    assert record(store, paper(2, text), said).tx


@pytest.mark.parametrize(
    ("key", "is_like"),
    [
        *((key, True) for key in ("PO 1042", "po-01042", "1042", "P0-1042", "PO-1042-B")),
        *((key, False) for key in ("PO-1043", "PO-10420", "SO-1042")),
    ],
)
def test_a_new_key_that_is_like_an_old_one_gets_a_note(store, key, is_like):
    store.put(dict([ORDER]))
    notes = record(
        store, paper(2, f"{key} is ready"), [says(["po/number", key], "po/status", "ready", "ready")]
    ).notes
    assert [f"{key} is new, and like PO-1042" in note for note in notes] == [True] * is_like


@pytest.mark.parametrize(
    ("name", "is_like"), [("Hexi Ceramics", True), ("Ningbo Oak Trading Co., Ltd.", False)]
)
def test_so_does_a_new_name(store, name, is_like):
    store.put({"supplier/code": "HEXI", "supplier/name": "Ningbo Hexi Ceramics Co., Ltd."})
    said = says(["supplier/code", "NB2"], "supplier/name", name, name)
    assert len(record(store, paper(2, f"NB2: {name}"), [said]).notes) == is_like


def test_a_key_without_its_hyphen_names_the_entity_unless_another_fits(store):
    def outcome(day):
        order = says(["po/number", "PO-9"], "po/supplier", ["supplier/code", "S-310"], "goes to S310")
        try:
            return record(store, paper(day, f"PO-9 goes to S310 ({day})"), [order]).statements[0].basis
        except StatementsRefused as refusal:
            return refusal.errors[0]["message"]

    store.put({"supplier/code": "S-310"})
    assert outcome(1) == "quoted"
    store.put({"supplier/code": "S310"})
    assert "speaks of S310" in outcome(2)


def test_a_date_is_refused_for_the_order_whose_key_only_looks_like_the_one_in_the_quote(store):
    text = "PO1042 ships on 20 April."
    assert recorded(store, text, "20 April") == "quoted"
    store.put({"po/number": "PO1042"})
    assert "speaks of PO1042" in recorded(store, text + " Thanks.", "20 April")


@pytest.mark.parametrize("named", ["Order #1043", "po 1043"])
def test_another_order_may_be_named_by_its_number(store, named):
    store.put({"po/number": "PO-1043"})
    assert f"speaks of {named}" in recorded(store, f"{named} ships on 20 April.", "20 April")


@pytest.mark.parametrize(
    "text",
    [
        "PO-1042 and PO-1043 ship on 20 April.",
        "PO-1042 is ready, and PO-1043 too. Both ship on 20 April.",
        "PO-1042 goes with PO-1043 on 20 April.",
        "5 April for PO-1043 and 20 April for PO-1042.",
        "On 20 April we ship PO-1043 and PO-1042.",
        "PO-1043 and PO-1042 ship on 5 April and 20 April respectively.",
        "PO-1043 ships on 5 April\nThe other one ships on 20 April",
    ],
)
def test_a_date_that_is_shared_or_its_own_passes_beside_another_order(store, text):
    assert recorded(store, text, "20 April") == "quoted"


def test_the_store_is_asked_no_more_often_for_many_statements_than_for_a_few(store, monkeypatch):
    def calls(day, numbers):
        text = "\n".join(f"PO-{n} goes to S{n} on 20 April." for n in numbers)
        store.transact(
            [
                {"e": ["po/number", f"PO-{n}"], "a": "po/supplier", "v": ["supplier/code", f"S{n}"]}
                for n in numbers
            ]
        )
        statements = [
            says(["po/number", f"PO-{n}"], a, v, f"PO-{n} goes to S{n} on 20 April")
            for n in numbers
            for a, v in (("po/etd", "2026-04-20"), ("po/supplier", ["supplier/code", f"S{n}"]))
        ]
        with monkeypatch.context() as patch:
            spies = [Mock(wraps=getattr(store, name)) for name in ("query", "resolve")]
            patch.setattr(store, "query", spies[0])
            patch.setattr(store, "resolve", spies[1])
            record(store, paper(day, text), statements)
        return sum(spy.call_count for spy in spies)

    assert calls(2, range(100, 103)) >= calls(3, range(200, 260)) > 0
