"""Entities as dicts, in both directions."""

from datetime import date
from decimal import Decimal

import pytest

from factstore import Conflict, Guard, QueryError, TransactError
from factstore._writing import put
from support import PO, SUPPLIER, fact, spec

ORDER = {"po/number": "PO-1"}


def test_an_entity_reads_back_as_it_was_put(shop):
    given = ORDER | {
        "po/etd": date(2026, 5, 1),
        "po/total": Decimal("1.50"),
        "po/rush": False,
        "po/tag": ["a", "b"],
    }
    shop.put(given | {"po/supplier": {"supplier/code": "S1", "supplier/name": "Hexi"}})
    entity = shop.entity(PO)
    assert dict(entity) == given | {"po/supplier": shop.entity(SUPPLIER).e}
    assert (entity.get("po/status", "none"), "po/status" in entity, "po/rush" in entity) == (
        "none",
        False,
        True,
    )
    with pytest.raises(KeyError):
        entity["po/status"]
    again = shop.put([dict(entity), {"supplier/code": "S1", "supplier/name": "Hexin"}])
    assert (again.unchanged, [f.v for f in again.facts]) == ([0], ["Hexi", "Hexin"])


def test_a_list_replaces_and_none_removes(shop):
    files = [["file/hash", name] for name in "abc"]
    shop.put(ORDER | {"po/status": "sent", "po/total": 1, "po/tag": ["a", "b"], "why/source": files[:2]})
    change = ORDER | {"po/status": None, "po/etd": None, "po/tag": ("b", "c"), "why/source": files[1]}
    assert len(shop.put(change, dry_run=True).facts) == 4
    shop.put(change)
    expected = ORDER | {"po/total": 1, "po/tag": ["b", "c"], "why/source": shop.resolve(files[1:2])}
    assert dict(shop.entity(PO)) == dict(shop.entity(PO, history=True)) == expected
    with pytest.raises(QueryError, match="limit=None"):
        shop.entity(PO, limit=1)["po/tag"]


def test_e_names_an_entity_or_the_transaction(shop):
    written = shop.put(
        [{"e": "tmp:a", "why/note": "loose"}, {"e": "tmp:tx", "why/source": {"file/hash": "f"}}]
    )
    e = written.tempids["tmp:a"]
    assert shop.entity(written.tx)["why/source"] == shop.resolve([["file/hash", "f"]])
    shop.put({"e": e, "po/number": "PO-9", "why/note": None})
    assert dict(shop.entity(e)) == {"po/number": "PO-9"}


@pytest.mark.parametrize(
    ("entity", "message"),
    [
        ({"po/status": "sent"}, "nothing says which entity"),
        ({"po/numbr": "PO-1"}, "Did you mean po/number"),
        (ORDER | {"po/statos": None}, "Did you mean po/status"),
        (ORDER | {"po/total": 1.5, "po/tag": []}, "is a float"),
        (ORDER | {"po/tag": ["a", 2]}, "expected a string"),
        (ORDER | {"po/status": ["a"]}, "expected a string"),
        (ORDER | {"why/source": [["po/status", "sent"]]}, "not an identity"),
        (ORDER | {"po/supplier": {"supplier/name": "Hexi"}}, "nothing says which entity"),
        ({"e": 99999, "po/status": None}, "99999"),
        ("PO-1", "expected a dict"),
    ],
)
def test_a_problem_is_reported_at_its_dict_and_nothing_is_written(shop, entity, message):
    before = shop.put(ORDER | {"po/tag": "old"}).tx
    entities = [{"po/number": "PO-2", "po/status": "sent", "po/total": 1}, entity]
    with pytest.raises(TransactError, match=f"entity 1: .*{message}") as caught:
        shop.put(entities)
    assert shop.put(entities, dry_run=True).errors == caught.value.errors
    assert shop.head() == before


def test_transact_points_to_put(shop):
    with pytest.raises(TransactError, match="use the SDK's put"):
        shop.transact([ORDER | {"po/status": "sent"}])


def test_it_replaces_what_another_writer_adds_meanwhile_and_keeps_the_callers_guard(
    shop, connect_as, monkeypatch
):
    basis, rival, transact = shop.put(ORDER | {"po/tag": "a"}).tx, connect_as("rival"), put.transact

    def after_the_rival(*arguments):
        monkeypatch.setattr(put, "transact", transact)
        rival.transact([fact(PO, "po/tag", "b")])
        return transact(*arguments)

    monkeypatch.setattr(put, "transact", after_the_rival)
    shop.put(ORDER | {"po/tag": ["c"]})
    assert shop.entity(PO)["po/tag"] == ["c"]
    with pytest.raises(Conflict):
        shop.put(ORDER | {"po/tag": []}, guard=Guard(basis, ["po/tag"]))


def test_a_source_ranks_its_dicts(shop):
    shop.put(ORDER | {"po/status": "paid"}, source=["file/hash", "b"], issued_at="2026-02-01")
    late = shop.put(
        [{"po/number": "PO-2"}, ORDER | {"po/status": "sent"}],
        source=["file/hash", "a"],
        issued_at="2026-01-01",
    )
    assert (late.outranked, shop.entity(PO)["po/status"]) == ([1], "paid")


@pytest.mark.factstore_packs("ecom-ops")
@pytest.mark.parametrize("history", [False, True])
def test_a_survivor_reads_as_its_row_does(store, history):
    store.register_attribute(spec("supplier/crafts", cardinality="many", doc="What it can make."))
    store.put({"supplier/code": "S1", "supplier/name": "Gone", "supplier/crafts": ["mugs"]})
    duplicate = {"supplier/code": "S2", "supplier/name": "Hexi", "supplier/crafts": ["jugs", "mugs"]}
    store.put([duplicate | {"core/same_as": SUPPLIER}, {"supplier/code": "S1", "supplier/name": None}])
    assert dict(store.entity(SUPPLIER, history=history)) == duplicate | {"supplier/code": "S1"}
    assert store.query("select code, name, crafts from kinds.suppliers").dicts() == [
        {"code": "S1", "name": "Hexi", "crafts": ["jugs", "mugs"]}
    ]


@pytest.mark.factstore_packs("ecom-ops")
def test_what_is_removed_from_a_survivor_goes_from_its_duplicates(store):
    store.register_attribute(spec("supplier/crafts", cardinality="many", doc="What it can make."))
    store.put(
        {
            "supplier/code": "S2",
            "supplier/name": "Hexi",
            "supplier/crafts": ["jugs"],
            "core/same_as": SUPPLIER,
        }
    )
    twice = [
        {"supplier/code": "S1", "supplier/name": None, "supplier/crafts": [craft]}
        for craft in ("mugs", "cups")
    ]
    store.put(twice)
    assert store.query("select name, crafts from kinds.suppliers").rows == [[None, ["cups", "mugs"]]]
    assert (store.put(twice).tx, store.put(store.entity(SUPPLIER)).tx) == (None, None)


def test_rows_as_dicts_refuse_to_lose_a_column(store):
    with pytest.raises(QueryError, match="Several columns are named v"):
        store.query("select 1 as v, 2 as v").dicts()
