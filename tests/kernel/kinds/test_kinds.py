"""Which kinds a store has, their columns, and how they are read."""

from datetime import UTC, date, datetime
from decimal import Decimal

import psycopg
import pytest

from factstore import InstallRefused, QueryError, TimeLimitReached
from support import PO, SUPPLIER, column, fact, spec, write_pack

BOAT = ["boat/hull_no", "H-1"]


def columns(connection, kind):
    described = connection.execute(f'select * from kinds."{kind}" limit 0', prepare=False).description
    return [one.name for one in described]


def test_an_agents_attributes_give_a_typed_relation_that_any_sql_client_reads(shop, sql_as):
    moment, tool = datetime(2026, 3, 1, tzinfo=UTC), sql_as("read-only")
    values = {"po/etd": date(2026, 5, 1), "po/total": Decimal("1.50"), "po/rush": False, "po/sent_at": moment}
    first = shop.put({"po/number": "PO-1", "po/tag": ["b", "a"], "po/supplier": SUPPLIER, **values}).tx
    order, supplier = shop.resolve([PO, SUPPLIER])
    assert tool.execute("table kinds.po").fetchall() == [
        (order, "PO-1", None, *values.values(), ["a", "b"], supplier)
    ]
    assert tool.execute("select col_description('kinds.po'::regclass, 4)").fetchone() == ("The po/etd.",)

    shop.register_attribute(spec("po/colour"))
    shop.transact([fact(PO, "po/colour", "red"), fact(PO, "why/note", "rush")])
    assert tool.execute("select colour, note from kinds.po").fetchall() == [("red", "rush")]
    tool.execute(f"set factstore.as_of = {first}")
    assert tool.execute("select number, colour from kinds.po").fetchall() == [("PO-1", None)]
    for sql in ("delete from kinds.po", "table fs_stored.po", "create view kinds.mine as select 1"):
        with pytest.raises(
            (psycopg.errors.InsufficientPrivilege, psycopg.errors.ObjectNotInPrerequisiteState)
        ):
            tool.execute(sql)


def test_columns_that_clash_take_their_namespaces_and_earlier_ones_keep_their_names(
    store, sql_as, factstore_admin, name, tmp_path
):
    store.register_attribute([spec("boat/hull_no", unique="identity"), spec("boat/e"), spec("boat/order")])
    store.register_attribute([spec("yard/colour", doc="The paint of a shed.")])
    store.transact([fact(BOAT, "yard/colour", "red")])
    store.register_attribute(spec("boat/colour", doc="How the hull looks.", distinct_from=["yard/colour"]))
    expected = ["e", "hull_no", "boat_e", "order", "colour", "boat_colour"]
    assert columns(sql_as("read-only"), "boat") == expected

    factstore_admin.backup(store.name, tmp_path / "backup")
    factstore_admin.restore(tmp_path / "backup", name)
    with factstore_admin.connect(name) as restored:
        assert restored.kinds() == store.kinds()
        assert restored.query("select * from kinds.boat") == store.query("select * from kinds.boat")


@pytest.mark.factstore_packs("ecom-index")
def test_a_kind_with_several_keys_merges_duplicates_and_follows_known_at(store):
    def says(month, *entities):
        store.put(entities, source=["document/hash", f"{month:064}"], issued_at=date(2026, month, 1))

    says(3, {"shopify/order_name": "#1", "order/total": 12, "order/customer": ["shopify/customer_id", "2"]})
    says(1, {"shopify/order_name": "#1", "order/total": 10}, {"amazon/order_id": "113-1", "order/total": 5})
    store.put({"shopify/customer_id": "2", "core/same_as": {"shopify/customer_id": "1"}})
    sql = """with customers as (select * from KINDS."customers")
             select orders.total, c.customer_id, 'kinds.orders' -- kinds.nothing
             from kinds . orders left join customers c on c.e = orders.customer order by 1;"""
    assert store.query(sql).rows == [[5, None, "kinds.orders"], [12, "1", "kinds.orders"]]
    assert column(store, sql, known_at="2026-02-01") == [5, 10]
    assert column(store, "select count(*) from kinds.customers") == [1]
    assert store.kinds()["orders"].keys[0] == "shopify/order_name"


@pytest.mark.factstore_packs("skills")
def test_a_shape_names_a_kind(store, sql_as):
    store.register_attribute([spec("boat/hull_no", unique="identity"), spec("boat/masts", "decimal")])
    store.put([{"boat/hull_no": "H-1", "boat/masts": 2}, {"boat/hull_no": "H-2"}])
    needs = [["fs/ident", "boat/masts"], ["fs/ident", "boat/hull_no"]]
    store.put(
        {"shape/name": 'Sailing "boat"; 帆船', "shape/signature": needs, "shape/doc": "It's got %s sails."}
    )
    tool = sql_as("read-only")
    assert tool.execute("select hull_no, masts from kinds.sailing_boat_帆船").fetchall() == [("H-1", 2)]
    assert store.kinds()["sailing_boat_帆船"].doc == "It's got %s sails."

    renamed = store.transact([fact(["shape/name", 'Sailing "boat"; 帆船'], "shape/name", "Yacht")])
    assert column(store, "select hull_no from kinds.yacht") == ["H-1"]
    store.revert(tx=renamed.tx)
    assert {name: kind.count for name, kind in store.kinds().items()} == {
        "boat": 2,
        "documents": 0,
        "exchange_rates": 0,
        "sailing_boat_帆船": 1,
    }


@pytest.mark.factstore_packs("skills")
def test_kinds_follow_a_move_and_lose_an_erased_shape(store, connect_as, sql_as):
    keys = [spec("boat/hull_no", unique="identity"), spec("vessel/hin", unique="identity")]
    store.register_attribute([*keys, spec("boat/price"), spec("boat/worth", "decimal")])
    store.put(
        [
            {"boat/hull_no": "H-1", "boat/price": "12"},
            {"shape/name": "Priced", "shape/signature": ["fs/ident", "boat/price"]},
        ]
    )
    store.move_attribute("boat/price", "boat/worth")
    store.move_attribute("boat/hull_no", "vessel/hin")
    assert (
        store.query("select hin, worth from kinds.boat").rows
        == store.query("select hin, worth from kinds.priced").rows
        == [["H-1", 12]]
    )
    assert store.query("select price from kinds.boat").notes == [
        "The column price of kinds.boat is replaced by boat/worth. Read that one's column too."
    ]
    connect_as("eraser", "excise").excise(["shape/name", "Priced"])
    assert sql_as("read-only").execute("select to_regclass('kinds.priced')").fetchone() == (None,)


def test_a_query_says_when_entities_are_left_out_for_lack_of_a_key(shop):
    sql = "select sum(total) from kinds.po"
    shop.put([{"po/number": "PO-1", "po/total": 1, "why/note": "a"}, {"e": "tmp:a", "why/note": "b"}])
    assert shop.query(sql).notes == []
    loose = shop.put({"e": "tmp:a", "po/total": 2}).tempids["tmp:a"]
    [note] = shop.query(sql).notes
    assert 'have "po/total" but no key are not in kinds.po: 1.' in note
    assert shop.query(sql, as_of=shop.head()).notes == [note]
    assert shop.query("table kinds.supplier").notes == []
    shop.put({"e": loose, "po/number": "PO-2"})
    assert (shop.query(sql).rows, shop.query(sql).notes) == ([[3]], [])


def test_errors_list_the_kinds_and_columns_that_there_are(shop, monkeypatch):
    for sql, advice in [
        ("select * from kinds.orders", "are: file, po, supplier"),
        ("select * from supplier", "kinds.supplier"),
        ("select title from kinds.supplier", "kinds.supplier has e, code, name"),
    ]:
        with pytest.raises(QueryError, match=advice) as caught:
            shop.query(sql)
        assert "fs_stored" not in str(caught.value)
    monkeypatch.setattr("factstore._model.limits.QUERY_SECONDS", 0.1)
    with pytest.raises(TimeLimitReached, match="through unnest"):
        shop.query("select pg_sleep(5), (select count(*) from kinds.po where number = any (tag))")


def test_a_pack_takes_over_a_namespace_and_its_kinds_are_checked(shop, factstore_admin, tmp_path):
    def install(name, version, kinds, **more):
        factstore_admin.install(shop.name, write_pack(tmp_path, name, version, kinds=kinds, **more))

    shop.put({"po/number": "PO-1", "po/status": "sent"})
    install("buying", "1", {"orders": {"keys": ["po/number"], "namespaces": ["po"]}})
    assert column(shop, "select status from kinds.orders") == ["sent"]
    for name, kinds, problem in [
        ("buying", {}, "drops the kind orders"),
        ("other", {"orders": {"keys": ["file/hash"]}}, "put buying in depends_on"),
        ("other", {"files": {"attributes": ["file/url"]}}, "has no keys"),
        ("other", {"files": {"keys": ["file/sha"]}}, "neither the pack nor the store"),
        ("other", {"files": {"keys": ["fs/ident"]}}, "cannot be a column"),
        ("other", {"My files": {"keys": ["file/hash"]}}, "kinds.My files"),
    ]:
        with pytest.raises(InstallRefused, match=problem):
            install(name, "2", kinds)
    shop.put({"file/hash": "f"})
    install("other", "2", {"orders": {"keys": ["file/hash"]}}, depends_on=["buying"])
    assert shop.query("select number, hash from kinds.orders order by e").rows == [
        ["PO-1", None],
        [None, "f"],
    ]
