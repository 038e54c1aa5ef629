"""The rules as a writer and an owner meet them."""

import subprocess
import sys

import pytest

import factstore

pytestmark = pytest.mark.factstore_packs("factstore-core")

EMAIL = "jane.doe@example.com"
EXAMPLES = [
    ("email", "order/note", f"Write to {EMAIL} first"),
    ("phone", "order/note", "+44 20 7946 0958"),
    ("bare-phone", "order/note", "13812345678"),
    ("home-address", "order/note", "742 Evergreen Terrace, Springfield, OR 97477"),
    ("personal-attribute", "customer/first_name", "Philippa"),
]


def fact(attribute, value, e="tmp:a", **more):
    return {"e": e, "a": attribute, "v": value, **more}


def allow(attribute, allowed=True):
    return [fact("core/personal", allowed, e=["fs/ident", attribute])]


def values(store, attribute):
    return [row[0] for row in store.query(f'select v from "{attribute}"').rows]


@pytest.mark.parametrize(("rule", "attribute", "value"), EXAMPLES)
def test_refusal_names_the_rule_and_the_way_out_but_not_the_value(
    store, store_name, register, rule, attribute, value
):
    register(attribute)
    facts = [fact("core/currency", "USD"), fact(attribute, value)]

    with pytest.raises(factstore.TransactError) as refusal:
        store.transact(facts)

    [problem] = refusal.value.errors
    assert problem["index"] == 1
    assert f"privacy:{rule})" in problem["message"]
    assert f"allow-personal {store_name} {attribute}" in problem["message"]
    assert value not in f"{refusal.value} {refusal.value.details()}"
    assert store.transact(facts, dry_run=True).errors == [problem]
    assert values(store, "core/currency") == []


@pytest.mark.parametrize("key", [EMAIL, "415-555-0132", "13812345678", "12 rue des Lilas, 75019 Paris"])
def test_lookup_keys_are_refused(store, register, key):
    register("customer/key", unique="identity")
    lookup = ["customer/key", key]
    for facts in ([fact("core/currency", "USD", e=lookup)], [fact("core/part_of", lookup)]):
        with pytest.raises(factstore.TransactError, match="allow-personal") as refusal:
            store.transact(facts)
        assert key not in str(refusal.value)
        assert store.transact(facts, dry_run=True).errors == refusal.value.errors
    assert values(store, "customer/key") == []


def test_an_id_may_look_like_a_mobile_number_but_not_be_formatted_as_one(store, register):
    register("amazon/fnsku", unique="identity")
    store.transact([fact("amazon/fnsku", "13812345678")])
    assert values(store, "amazon/fnsku") == ["13812345678"]
    assert store.check([fact("amazon/fnsku", "138 1234 5678")])


def test_an_owner_allows_one_attribute(store, connect_as, register):
    register("order/note", "order/tag", "customer/first_name")
    connect_as("boss", "owner").transact(allow("order/note") + allow("customer/first_name"))

    store.transact([fact("order/note", EMAIL), fact("customer/first_name", "Philippa")])

    assert values(store, "order/note") == [EMAIL]
    assert values(store, "customer/first_name") == ["Philippa"]
    with pytest.raises(factstore.TransactError, match="order/tag"):
        store.transact([fact("order/tag", EMAIL)])


def test_a_writer_cannot_allow(store, register):
    register("order/note")
    with pytest.raises(factstore.PermissionDenied):
        store.transact(allow("order/note"))
    assert store.check([fact("order/note", EMAIL)])


def test_a_value_can_be_retracted_once_it_is_no_longer_allowed(store, connect_as, register):
    register("customer/email", unique="identity")
    boss = connect_as("boss", "owner")
    boss.transact(allow("customer/email"))
    store.transact([fact("customer/email", EMAIL)])
    boss.transact(allow("customer/email", False))
    assert store.check([fact("customer/email", "other@example.com")])

    store.transact([fact("customer/email", EMAIL, e=["customer/email", EMAIL], op="retract")])

    assert values(store, "customer/email") == []


def test_a_personal_attribute_need_not_be_a_string(store, register):
    register("employee/birth_date", type="date")
    [problem] = store.check([fact("employee/birth_date", "1990-02-03")])
    assert "personal-attribute" in problem["message"]


def test_the_end_of_a_long_value_is_read(store, register):
    register("order/note")
    filler = "1 a@ 路 " * 20_000
    assert store.check([fact("order/note", filler)]) == []
    for _, attribute, value in EXAMPLES[:4]:
        assert store.check([fact(attribute, f"{filler}; {value}")])


def test_loading_the_plugin_imports_no_patterns():
    code = "import sys, factstore_privacy._plugin; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    ours = {name for name in loaded if name.startswith(("factstore_privacy.", "phonenumbers"))}
    assert ours == {"factstore_privacy._plugin"}


@pytest.mark.parametrize(
    ("text", "is_refused"),
    [
        ("Steuernummer 048 815 081 55", False),
        ("Tax ID: 0123 456 789", False),
        ("N° TVA 0477 472 701", False),
        ("Tel. 048 815 081 55", True),
    ],
)
def test_a_tax_number_is_no_phone_number(store, register, text, is_refused):
    register("order/note")
    assert bool(store.check([fact("order/note", text)])) == is_refused
