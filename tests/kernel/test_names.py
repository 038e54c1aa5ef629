import pytest

import factstore
from claims_support import export, store_in_format_2
from support import PO, SUPPLIER, fact, retraction, spec


@pytest.mark.factstore_packs("ecom-index")
def test_an_entity_goes_by_its_kinds_first_key(store):
    store.put(
        [{"tpl/item_code": "W1", "sku/code": "MUG-12-BLU", "sku/title": "Mug"}, {"tpl/item_code": "W2"}]
    )
    entities = store.resolve([["tpl/item_code", "W1"], ["tpl/item_code", "W2"]])
    assert list(store.names(iter(entities)).values()) == ["MUG-12-BLU", "W2"]


def test_what_has_no_short_key(shop):
    shop.register_attribute(spec("crate/digest", unique="identity"))
    done = shop.transact(
        [
            fact("tmp:named", "supplier/name", "Hexi"),
            fact("tmp:named", "crate/digest", "a" * 64),
            fact("tmp:hashed", "crate/digest", "b" * 64),
            fact("tmp:wordy", "supplier/name", "x" * 5000),
            fact("tmp:bare", "why/note", "nothing"),
        ]
    )
    named, hashed, wordy, bare = (done.tempids[f"tmp:{one}"] for one in ("named", "hashed", "wordy", "bare"))
    assert shop.names([named, hashed, wordy, bare, done.tx, 10**9]) == {
        named: "Hexi",
        hashed: "crate bbbbbbbb",
        wordy: "x" * 200 + "…",
        bare: f"Entity {bare}",
        done.tx: f"Transaction {done.tx}",
        10**9: "Entity 1000000000",
    }
    assert shop.names([]) == {}


def test_names_follow_time_and_excision(shop, connect_as):
    first = shop.transact([fact(PO, "po/status", "sent")]).tx
    [e] = shop.resolve([PO])
    shop.transact([fact(e, "po/number", "PO-0")])
    assert (shop.names([e], as_of=first), shop.names([e])) == ({e: "PO-1"}, {e: "PO-0"})
    shop.transact([retraction(e, "po/number", "PO-0")])
    assert shop.names([e]) == {e: "formerly PO-0"}
    connect_as("eraser", kind="excise").excise(e)
    assert shop.names([e], as_of=first) == {e: f"Entity {e}"}


@pytest.mark.factstore_packs("core")
def test_known_at_gives_the_name_of_that_time(shop):
    e = shop.transact([fact("tmp:s", "why/note", "slow")]).tempids["tmp:s"]
    export(shop, "march.csv", "2026-03-01", fact(e, "supplier/name", "Hexi Ceramics"))
    before = shop.head()
    export(shop, "january.csv", "2026-01-01", fact(e, "supplier/name", "Hexi Pottery"))
    assert shop.names([e], known_at="2026-02-01") == {e: "Hexi Pottery"}
    assert shop.names([e], as_of=before, known_at="2026-02-01") == shop.names([e]) == {e: "Hexi Ceramics"}


@pytest.mark.parametrize("wrong", [PO, None, True, "7", 2**70])
def test_it_takes_only_ids(store, wrong):
    with pytest.raises(factstore.QueryError):
        store.names([wrong])


def test_a_plugin_names_its_own_and_a_broken_one_is_skipped(shop, plugin):
    shop.transact([fact(PO, "po/supplier", SUPPLIER)])
    order, supplier = shop.resolve([PO, SUPPLIER])
    plugin("broken", name_entities=lambda: 1 / 0)
    plugin("first", name_entities=lambda: [(order, "our order"), (1, "not asked for"), supplier])
    plugin("second", name_entities=lambda: [(order, "too late")])
    assert shop.names([order, supplier]) == {order: "our order", supplier: "S1"}


def test_a_store_in_an_earlier_format_has_names(factstore_admin):
    with (
        store_in_format_2(factstore_admin) as name,
        factstore.connect(factstore_admin.credential(name, "demo reader").dsn) as store,
    ):
        entities = [e for (e,) in store.rows('select e from "po/number" union select e from "document/url"')]
        assert {"PO-1042", "PO-1042.pdf"} <= set(store.names(entities).values())
