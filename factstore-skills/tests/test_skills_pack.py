import pytest

import factstore

pytestmark = pytest.mark.factstore_packs("factstore-skills")


def test_attributes_match_the_vocabulary(store):
    found = {a.ident: (a.type, a.cardinality, a.unique) for a in store.attributes().values()}
    assert {ident: spec for ident, spec in found.items() if ident.startswith("shape/")} == {
        "shape/name": ("string", "one", "identity"),
        "shape/signature": ("ref", "many", "none"),
        "shape/doc": ("string", "one", "none"),
    }


def test_it_brings_core(store):
    assert set(store.packs()) == {"factstore-core", "factstore-skills"}


def test_a_second_install_writes_nothing(store, store_name, factstore_admin):
    before = store.head()
    assert {done.tx for done in factstore_admin.install(store_name, "factstore-skills")} == {None}
    assert store.head() == before


def test_a_signature_lists_attributes(store):
    shape = ["shape/name", "Document"]
    url = store.attributes()["document/url"].e
    store.transact(
        [{"e": shape, "a": "shape/signature", "v": member} for member in (["fs/ident", "document/hash"], url)]
    )
    listed = store.query('select i.v from "shape/signature" s join "fs/ident" i on i.e = s.v order by 1')
    assert listed.rows == [["document/hash"], ["document/url"]]


def test_a_signature_holds_nothing_else(store):
    with pytest.raises(factstore.TransactError, match="an entity with fs/ident"):
        store.transact([{"e": ["shape/name", "Mail"], "a": "shape/signature", "v": ["shape/name", "File"]}])
