import hashlib
import hmac

import pytest

from factstore import Erasure, ExcisionError, PermissionDenied
from support import PO, SUPPLIER, column, fact, newest, rejected, spec, write_pack


@pytest.fixture
def eraser(shop, connect_as):
    shop.transact([fact(SUPPLIER, "supplier/name", "Secret One"), fact(PO, "po/supplier", SUPPLIER)])
    shop.transact([fact(SUPPLIER, "supplier/name", "Secret Two"), fact(SUPPLIER, "po/tag", "kept")])
    return connect_as("privacy officer", "excise")


def tables_holding(connection, text):
    tables = connection.execute(
        "select oid::regclass::text from pg_class where relkind = 'r' and oid >= 16384"
    ).fetchall()
    searched = [name for (name,) in tables] + ["pg_statistic"]
    return [
        t
        for t in searched
        if connection.execute(f"select from {t} t where t::text like %s", [f"%{text}%"]).rowcount
    ]


def test_excision_leaves_no_value_anywhere_and_a_record_of_itself(shop, eraser, sql_as):
    [e], before = shop.resolve([SUPPLIER]), newest(shop)
    connection = sql_as("superuser")
    connection.execute("analyze")
    assert {"fs.log_block", "fs.live", "fs.ended", "pg_statistic"} <= set(
        tables_holding(connection, "Secret")
    )
    tx = eraser.excise(SUPPLIER)
    assert tables_holding(connection, "Secret") == []
    assert column(shop, f"select v from history.facts where e = {e}", as_of=before) == []
    [record] = shop.changes(before).transactions
    assert (record.tx, record.actor_name) == (tx, "privacy officer")
    assert [(f.a, f.v) for f in record.facts] == [("fs/excised_entity", e)]
    assert [usage.ident for usage in shop.stats().attributes] == ["po/number", "po/supplier"]
    assert column(shop, 'select v from "po/supplier"') == [e]


def test_some_attributes_can_be_excised_alone(shop, eraser):
    tx = eraser.excise(SUPPLIER, ["supplier/name"])
    assert [value.a for value in shop.entity(SUPPLIER, history=True).values] == ["po/tag", "supplier/code"]
    assert shop.query('select e, v from "fs/excised_attribute"').rows == [
        [tx, shop.attributes()["supplier/name"].e]
    ]


def test_an_erased_identity_is_kept_only_as_a_keyed_hash(eraser, sql_as):
    eraser.excise(SUPPLIER)
    [(key, digest)] = sql_as("superuser").execute(
        "select erasure_key, digest from fs.store, fs.erased_identity"
    )
    assert digest == hmac.digest(key, b"S1", hashlib.sha256)


def test_excision_needs_its_own_credential(shop, eraser, connect_as):
    for store in (shop, connect_as("boss", "owner"), connect_as("viewer", "read-only")):
        with pytest.raises(PermissionDenied, match="--excise"):
            store.excise(SUPPLIER)


def test_what_cannot_be_excised_is_refused_whole(shop, eraser):
    before = newest(shop)
    for arguments in [
        (before,),
        (["fs/ident", "po/tag"],),
        (["fs/name", "test"],),
        (["supplier/code", "none"],),
        (2**70,),
        (SUPPLIER, []),
        (SUPPLIER, "supplier/name"),
        (SUPPLIER, ["supplier/name", "no/such"]),
        (SUPPLIER, ["po/etd"]),
    ]:
        with pytest.raises(ExcisionError):
            eraser.excise(*arguments)
    assert newest(shop) == before
    assert column(shop, 'select v from "supplier/name"') == ["Secret Two"]


def test_plugins_add_to_an_excision_and_are_asked_again_after_a_race(shop, eraser, plugin):
    asked = []

    def extend(reader, entity):
        found = reader.query('select e from "po/supplier" where v = %s', [entity], reads=["po/supplier"])
        if not asked:
            shop.transact([fact(["po/number", "PO-2"], "po/supplier", SUPPLIER)])
        asked.append(len(found.rows))
        return [Erasure(e) for [e] in found.rows]

    plugin(extend_excision=extend)
    tx = eraser.excise(SUPPLIER)
    assert asked == [1, 2]
    assert column(shop, 'select v from history."po/number"') == []
    assert column(shop, 'select tx from "fs/excised_entity"') == [tx] * 3


def test_a_failing_plugin_stops_the_excision(shop, eraser, plugin):
    plugin(extend_excision=lambda: 1 / 0)
    with pytest.raises(ExcisionError, match="sample"):
        eraser.excise(SUPPLIER)
    assert shop.entity(SUPPLIER).values


def test_excision_reaches_a_packs_own_tables(shop, eraser, factstore_admin, store_name, tmp_path):
    script = """
        create table notes (about bigint, text text); create table words (about bigint, text text);
        create function note(e bigint, text text) returns void language sql
        security definer set search_path = notebook, pg_temp
        as 'insert into notes values (e, text); insert into words values (e, text)';
    """
    tables = {
        name: {"kind": kind, "entity_columns": ["about"]}
        for name, kind in (("notes", "primary"), ("words", "derived"))
    }
    schema = {"name": "notebook", "migrations": ["1.sql"], "tables": tables}
    factstore_admin.install(
        store_name,
        write_pack(tmp_path, "notebook", attributes=[spec("a/b")], files={"1.sql": script}, schema=schema),
    )
    for e in shop.resolve([SUPPLIER, PO]):
        shop.call("notebook.note", e, "text")
    counts = "select (select count(*) from notebook.notes), (select count(*) from notebook.words)"
    eraser.excise(SUPPLIER, ["supplier/name"])
    assert shop.query(counts).rows == [[2, 1]]
    eraser.excise(SUPPLIER)
    assert shop.query(counts).rows == [[1, 1]]


def test_erased_keys_stay_out_until_an_owner_lifts_that(shop, connect_as):
    shop.register_attribute(spec("badge/number", "decimal", unique="identity"))
    eraser, owner, cafe = connect_as("dpo", kind="excise"), connect_as("olga", kind="owner"), "Caf\u00e9"
    shop.transact([fact(["supplier/code", cafe], "badge/number", "7.0")])
    excision = eraser.excise(["supplier/code", cafe])

    again = ["supplier/code", "Cafe\u0301"]
    facts = [
        fact(again, "supplier/name", "A"),
        fact(PO, "po/supplier", again),
        fact(SUPPLIER, "badge/number", 7),
    ]
    errors = shop.transact([*facts, fact(PO, "po/status", "fine")], dry_run=True).errors
    assert [(error["index"], error["code"]) for error in errors] == [(n, "erased") for n in range(3)]
    assert "Caf" not in str(errors)

    with pytest.raises(PermissionDenied):
        shop.lift_erasure(again)
    with pytest.raises(ExcisionError, match="not among the erased"):
        owner.lift_erasure(SUPPLIER)
    lifted = owner.lift_erasure(again)
    assert shop.query('select e, v from "fs/lifted_erasure"').rows == [[lifted, excision]]
    assert [index for index, _ in rejected(shop, facts)] == [2]


@pytest.mark.factstore_packs("factstore-core")
def test_duplicates_go_along_and_the_preview_tells(store, connect_as):
    store.register_attribute([spec("buyer/code", unique="identity"), spec("buyer/tier")])
    a, b, c, d = (["buyer/code", code] for code in "abcd")
    store.transact([fact(a, "core/same_as", b), fact(c, "core/same_as", b), fact(d, "buyer/tier", "gold")])
    for tier in ("gold", "none"):
        store.transact([fact(a, "buyer/tier", tier)])
    before, ids = newest(store), store.resolve([a, b, c])

    [alone] = store.preview_excision(a)
    assert alone.facts == {"buyer/code": 1, "buyer/tier": 3, "core/same_as": 1}
    assert [(one.e, one.facts) for one in store.preview_excision(a, ["buyer/tier"], duplicates=True)] == list(
        zip(ids, [{"buyer/tier": 3}, {}, {}], strict=True)
    )
    with pytest.raises(ExcisionError, match="cannot be excised"):
        store.preview_excision(before)
    assert newest(store) == before
    connect_as("dpo", kind="excise").excise(a, duplicates=True)
    assert column(store, 'select v from history."buyer/code"') == ["d"]


def test_it_reaches_the_copy_that_a_revert_left_in_history(shop, connect_as):
    def traces():
        return column(shop, "select v from factstore.log where v like 'secret%'")

    eraser, other = connect_as("eraser", "excise"), ["po/number", "PO-2"]
    for order in (PO, other):
        shop.revert(tx=shop.transact([fact(order, "po/status", f"secret of {order[1]}")]).tx)
    # An entity that only had the key by mistake is another thing.
    shop.transact([fact(["supplier/code", "S9"], "supplier/name", "Kept")])
    shop.revert(tx=shop.transact([fact(["supplier/code", "S9"], "po/number", PO[1])]).tx)
    shop.transact([fact(PO, "po/status", "secret again")])
    assert len(eraser.preview_excision(PO)) == 2
    eraser.excise(PO)
    assert set(traces()) == {"secret of PO-2"}
    eraser.excise(other)
    assert (traces(), column(shop, 'select v from "supplier/name"')) == ([], ["Kept"])
