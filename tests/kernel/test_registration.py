"""Registering attributes, and the few ways in which one may change afterwards."""

from functools import partial

import pytest

from factstore import PermissionDenied, RegistrationRefused
from factstore._vocabulary import register
from support import PO, column, fact, newest, rejected, retraction, spec

ETD = spec("po/etd", "date", doc="The estimated departure date of a purchase order.")
SHIP_DATE = spec("po/ship_date", "date", doc="When the goods leave the factory.")
DISTINCT = """select a.v, b.v from "fs/distinct_from" d
              join "fs/ident" a on a.e = d.e join "fs/ident" b on b.e = d.v order by 1"""


def refused(store, specs):
    before = newest(store)
    with pytest.raises(RegistrationRefused) as caught:
        store.register_attribute(specs)
    assert newest(store) == before
    return caught.value


def near(error):
    return {new: [match.ident for match in matches] for new, matches in error.near_matches.items()}


def change(ident, field, value):
    return fact(["fs/ident", ident], f"fs/{field}", value)


def test_a_batch_is_one_transaction_and_repeating_it_writes_nothing(store):
    specs = [ETD, {"ident": "po/note", "type": "string", "doc": "Anything else."}]
    first = store.register_attribute([*specs, ETD])
    assert (first.registered, first.existing) == (["po/etd", "po/note"], [])
    assert column(store, "select distinct tx from \"fs/ident\" where v like 'po/%'") == [first.tx]
    assert column(store, 'select count(*) from "po/etd", history."po/note"') == [0]
    note = store.attributes()["po/note"]
    assert (note.cardinality, note.unique, note.writable_by) == ("one", "none", "writer")

    again = store.register_attribute(specs)
    assert (again.tx, again.registered, again.existing, again.notes) == (None, [], first.registered, [])
    assert store.register_attribute([]).tx is None
    reworded = store.register_attribute(ETD | {"doc": "Something else."})
    assert "po/etd keeps its doc" in reworded.notes[0]
    assert (newest(store), store.attributes()["po/etd"].doc) == (first.tx, ETD["doc"])


def test_every_bad_spec_is_named_and_nothing_is_registered(shop):
    cases = [
        (spec("PO/Note"), "lowercase"),
        (spec("note"), "namespace/name"),
        (spec("po/note\n"), "namespace/name"),
        (spec("po/备注"), "namespace/name"),
        (spec("po/" + "x" * 61), "limit is 63"),
        (spec("fs/mine"), "reserved"),
        (spec("a/a", "float"), "type must be one of"),
        (spec("b/b", cardinality=["one"]), "cardinality must be one of"),
        (spec("c/c", unique=True), "unique must be one of"),
        (spec("d/d", doc=" \n"), "doc is required"),
        (spec("e/e", doc="x" * 2001), "at most 2,000"),
        (spec("f/f", doc="a\0b"), "NUL"),
        (spec("g/g", doc="\ud800"), "surrogate"),
        (spec("h/h", uniqe="identity"), "unknown key 'uniqe'"),
        (spec("i/i", distinct_from="po/etd"), "must be a list"),
        (spec("j/j", distinct_from=["po/nothing"]), "'po/nothing'"),
        (spec("k/k", distinct_from=["k/k"]), "not another"),
        ("l/l", "expected an object"),
        (spec("po/etd", "instant"), "type date, which never changes"),
        (spec("po/rush", "boolean", writable_by="owner"), "never changes"),
        (spec("po/status", cardinality="many"), '"a": "fs/cardinality", "v": "many"'),
        (spec("po/number"), "cannot be undone"),
        (spec("lot/size", "decimal"), "twice"),
    ]
    error = refused(shop, [spec("lot/size"), *(given for given, _ in cases)])
    assert [problem["index"] for problem in error.errors] == list(range(1, len(cases) + 1))
    for problem, (_, words) in zip(error.errors, cases, strict=True):
        assert words in problem["message"]
    assert "lot/size" not in shop.attributes()
    assert "Expected a spec" in str(refused(shop, "lot/size"))
    assert "at most 2,000" in str(refused(shop, [spec(f"lot/a{n}") for n in range(2001)]))

    longest = spec("po/" + "x" * 60, doc="文" * 2000)
    shop.register_attribute(longest)
    shop.transact([fact(PO, longest["ident"], "fits")])
    assert column(shop, f'select v from "{longest["ident"]}"') == ["fits"]


def test_a_near_match_is_refused_until_it_is_listed_in_distinct_from(store):
    store.register_attribute([ETD, spec("po_line/quantity", "decimal", doc="How many units are ordered.")])
    quantity = spec("line/quantity", "decimal", doc="How many units are ordered.")
    error = refused(store, [quantity, SHIP_DATE])
    assert (near(error), error.errors) == ({"po/ship_date": ["po/etd"]}, [])
    assert ETD["doc"] in str(error)
    assert "distinct_from" in str(error)
    assert near(refused(store, SHIP_DATE | {"distinct_from": ["po_line/quantity"]})) == near(error)

    store.register_attribute([quantity, SHIP_DATE | {"distinct_from": ["po/etd", "po/etd"]}])
    assert store.query(DISTINCT).rows == [["po/ship_date", "po/etd"]]
    undoing = retraction(["fs/ident", "po/ship_date"], "fs/distinct_from", ["fs/ident", "po/etd"])
    assert "one way" in rejected(store, [undoing])[0][1]


@pytest.mark.factstore_packs("ecom-index")
def test_a_revision_or_a_kindred_namespace_is_near_and_a_mention_is_not(store):
    paid = spec("invoice/paid", "boolean", doc="Whether the invoice has been paid.")
    store.register_attribute([paid, spec("customer/email", doc="A customer's e-mail address.")])
    revised = spec("po/revised_etd", "date", doc="The date that the factory gave after a delay.")
    error = refused(store, [revised, spec("contact/email", doc="The contact's email address.")])
    assert near(error) == {"po/revised_etd": ["po/etd"], "contact/email": ["customer/email"]}
    due = spec("invoice/due_on", "date", doc="The day by which the invoice must be paid.")
    fulfilled = spec("order/fulfilled_at", "instant", doc="When a sales order was sent to the customer.")
    assert store.register_attribute([due, fulfilled]).registered == ["invoice/due_on", "order/fulfilled_at"]


def test_within_a_batch_names_are_compared_and_either_side_may_excuse(store):
    assert near(refused(store, [ETD, SHIP_DATE])) == {"po/ship_date": ["po/etd"]}
    assert near(refused(store, [ETD, spec("po/new_etd", "date")])) == {"po/new_etd": ["po/etd"]}
    store.register_attribute([ETD | {"distinct_from": ["po/ship_date"]}, SHIP_DATE])
    assert store.query(DISTINCT).rows == [["po/etd", "po/ship_date"]]
    assert store.register_attribute([spec(f"lot/{name}", doc="A column.") for name in ("mass", "owner")]).tx


def test_the_loser_of_a_race_is_judged_against_the_winner(store, connect_as, monkeypatch):
    rival, sort_out = connect_as("rival"), register._sort_out

    def lose_to(winning, vocabulary, batch):
        monkeypatch.setattr(register, "_sort_out", sort_out)
        verdict = sort_out(vocabulary, batch)
        rival.register_attribute(winning)
        return verdict

    def race(mine, winning):
        monkeypatch.setattr(register, "_sort_out", partial(lose_to, winning))
        return store.register_attribute(mine)

    with pytest.raises(RegistrationRefused, match="close to po/etd"):
        race(SHIP_DATE, ETD)
    with pytest.raises(RegistrationRefused, match="exists with type date"):
        race(spec("lot/made"), spec("lot/made", "date"))
    assert race(spec("lot/code"), spec("lot/code")).existing == ["lot/code"]
    assert race(spec("lot/mass"), spec("bin/aisle")).registered == ["lot/mass"]


def test_an_attribute_widens_and_other_clients_follow(shop, connect_as):
    other = connect_as("other")
    other.transact(
        [fact(PO, "po/status", "sent"), fact(["supplier/code", "S1"], "supplier/name", "Cafe\u0301")]
    )
    shop.transact(
        [
            change("po/status", "cardinality", "many"),
            change("supplier/name", "unique", "identity"),
            change("po/etd", "doc", "When it sails."),
        ]
    )
    other.transact([fact(PO, "po/status", "paid")])
    assert column(other, 'select v from "po/status" order by v') == ["paid", "sent"]
    by_name, by_code = other.resolve([["supplier/name", "Caf\xe9"], ["supplier/code", "S1"]])
    assert by_name == by_code
    assert other.attributes()["po/etd"].doc == "When it sails."


def test_no_other_change_is_allowed_even_to_an_owner(shop, connect_as):
    owner = connect_as("boss", "owner")
    shop.transact([fact(["po/number", n], "po/status", "sent") for n in "12"] + [fact(PO, "file/url", " ")])
    for attempt, words in [
        (change("po/tag", "cardinality", "one"), "one way"),
        (change("po/status", "cardinality", "several"), "one way"),
        (change("po/number", "unique", "none"), "one way"),
        (retraction(["fs/ident", "po/etd"], "fs/doc", "The po/etd."), "one way"),
        (change("po/etd", "type", "string"), "kernel's"),
        (change("po/etd", "ident", "po/leaves"), "kernel's"),
        (change("po/etd", "writable_by", "owner"), "kernel's"),
        (change("fs/doc", "doc", "Mine."), "kernel's"),
        (change("po/etd", "doc", " "), "from 1 to 2,000"),
        (change("po/status", "unique", "identity"), "share a value"),
        (change("file/url", "unique", "identity"), "blank"),
        (fact(PO, "fs/doc", "An order."), "attributes only"),
    ]:
        messages = [message for _, message in rejected(owner, [attempt])]
        assert any(words in message for message in messages), (attempt, messages)


def test_only_its_registrant_or_an_owner_changes_an_attribute(shop, connect_as):
    changes = [
        change("po/status", "doc", "How far it has got."),
        change("po/status", "cardinality", "many"),
        change("supplier/name", "unique", "identity"),
        change("po/etd", "replaced_by", ["fs/ident", "po/sent_at"]),
        change("po/tag", "distinct_from", ["fs/ident", "po/status"]),
    ]
    errors = rejected(connect_as("other"), changes, PermissionDenied)
    assert {index for index, message in errors if "registered this attribute" in message} == set(range(5))
    assert connect_as("boss", "owner").transact(changes).unchanged == []
    assert connect_as("test").transact([change("po/status", "doc", "By a second login.")]).tx


def test_a_replaced_attribute_keeps_its_values_and_points_to_the_one_in_use(store):
    store.register_attribute([ETD, spec("lot/first", "date"), spec("lot/second", "date")])
    e = store.transact([fact("tmp:a", "po/etd", "2026-05-01")]).tempids["tmp:a"]
    replace = lambda old, new: change(old, "replaced_by", ["fs/ident", new])  # noqa: E731
    assert rejected(store, [replace("lot/first", "lot/second"), replace("lot/second", "lot/first")])
    store.transact([replace("po/etd", "lot/first")])
    store.transact([replace("lot/first", "lot/second")])
    for target in ("po/etd", "lot/second", "fs/doc"):
        assert "must point at another" in rejected(store, [replace("lot/second", target)])[0][1]

    assert "Use lot/second" in rejected(store, [fact(e, "po/etd", "2026-06-01")])[0][1]
    assert "replaced by" in store.register_attribute(ETD).notes[0]
    assert near(refused(store, SHIP_DATE)) == {"po/ship_date": ["lot/second"]}
    found = [(found.ident, found.replaced_by) for found in store.search_attributes("departure date")]
    assert found == [("lot/second", None), ("po/etd", "lot/first")]
    assert store.register_attribute(SHIP_DATE | {"distinct_from": ["lot/second"]}).tx
    assert column(store, 'select e from "po/etd"') == [e]
    assert store.transact([retraction(e, "po/etd", "2026-05-01")]).tx
