"""`move_attribute`."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from factstore import MoveError, PermissionDenied, RevertError, Validator
from support import PO, column, fact, rejected, spec

OTHER = ["po/number", "PO-2"]


@pytest.fixture
def target(shop):
    def register(kind="string", ident="zz/target", **more):
        shop.register_attribute(
            spec(ident, kind, doc=f"Goal {ident[::-1]}.", distinct_from=list(shop.attributes()), **more)
        )
        return ident

    return register


def says(store, month, *facts, **options):
    return store.transact(
        facts, source=["file/hash", f"file {month}"], issued_at=f"2026-{month:02}-01", **options
    )


@pytest.mark.parametrize(
    ("old", "value", "kind", "moved"),
    [
        ("po/status", " -1.50", "decimal", Decimal("-1.50")),
        ("po/status", "2026-05-01", "date", date(2026, 5, 1)),
        ("po/status", "2026-05-01T08:00+08:00", "instant", datetime(2026, 5, 1, tzinfo=UTC)),
        ("po/status", "No", "boolean", False),
        ("po/total", "1.50", "string", "1.50"),
        ("po/etd", "2026-05-01", "instant", datetime(2026, 5, 1, tzinfo=UTC)),
        ("po/sent_at", "2026-05-01T10:00:00Z", "string", "2026-05-01T10:00:00+00:00"),
        ("po/status", "1,200", "decimal", None),
        ("po/status", "01/02/2026", "date", None),
        ("po/status", "2026-02-30", "date", None),
        ("po/status", "2026-05-01 10:00", "instant", None),
        ("po/sent_at", "2026-05-01T10:00:00Z", "date", None),
    ],
)
def test_values_convert_or_stop_the_move(shop, target, old, value, kind, moved):
    shop.transact([fact(PO, old, value)])
    new, before = target(kind), shop.head()
    if moved is None:
        with pytest.raises(MoveError, match=f"is no {kind}"):
            shop.move_attribute(old, new)
        assert shop.head() == before
        return
    assert (shop.move_attribute(old, new, dry_run=True).values, shop.head()) == (1, before)
    shop.move_attribute(old, new)
    assert (column(shop, f'select v from "{new}"'), column(shop, f'select v from "{old}"')) == ([moved], [])
    assert new in rejected(shop, [fact(PO, old, value)])[0][1]


def test_claims_keep_their_times_and_their_transactions(shop, target, factstore_admin):
    def amounts(*days, **options):
        return [column(shop, 'select v from "zz/target"', known_at=day, **options) for day in days]

    march = says(shop, 3, fact(PO, "po/status", "3"), fact(PO, "po/status", "9", valid_from="2099-01-01"))
    says(shop, 1, fact(PO, "po/status", "1"), fact(OTHER, "po/status", "1"), series="s")
    says(shop, 2, fact(PO, "po/status", "n/a"), {"e": OTHER, "a": "po/status", "op": "blank"}, series="s")
    undo = shop.revert(tx=says(shop, 4, fact(PO, "po/status", "4")).tx)
    result = shop.move_attribute("po/status", target("decimal"))
    assert (result.values, result.left_out) == (2, 1)
    assert amounts(None, "2026-01-15", "2026-02-15", "2026-04-15", "2099-01-01") == [
        [3],
        [1, 1],
        [],
        [3],
        [9],
    ]
    assert amounts("2026-04-15", as_of=undo.tx) == [[]]
    assert column(shop, 'select v from "po/status"', known_at="2026-04-15", as_of=undo.tx) == ["3"]
    assert column(shop, 'select v from "po/status"', known_at="2026-04-15") == []

    again = shop.revert(tx=undo.tx)
    assert amounts(None) == [[4]]
    for tx in (again.tx, march.tx):
        shop.revert(tx=tx)
    assert (amounts(None), factstore_admin.verify(shop.name).faults) == ([[]], [])
    with pytest.raises(RevertError, match="cannot be reverted"):
        shop.revert(tx=result.tx)


def test_direct_writes_and_the_targets_own_values_are_ranked_together(shop, target, factstore_admin):
    new = target()
    shop.transact([fact(PO, new, "first"), fact(OTHER, "po/status", "first")])
    second = shop.transact([fact(PO, "po/status", "second"), fact(OTHER, new, "second")])
    shop.move_attribute("po/status", new)
    assert column(shop, f'select v from "{new}"') == ["second", "second"]
    shop.revert(tx=second.tx)
    assert (column(shop, f'select v from "{new}"'), factstore_admin.verify(shop.name).faults) == (
        ["first", "first"],
        [],
    )


def test_a_key_moves_with_its_erasures(shop, target, connect_as):
    says(shop, 1, fact(PO, "po/total", 1), fact(OTHER, "po/total", 2))
    connect_as("eraser", "excise").excise(OTHER)
    new = target(unique="identity")
    shop.move_attribute("po/number", new)
    assert column(shop, f'select k.v from "{new}" k join "po/total" using (e)', known_at="2026-01-15") == [
        "PO-1"
    ]
    assert "erased" in rejected(shop, [fact([new, "PO-2"], "po/total", 2)])[0][1]


def test_refusals(shop, target, connect_as, plugin):
    shop.transact([fact(e, "po/status", "bad") for e in (PO, OTHER)])
    key, checked, plain = target(ident="zz/key", unique="identity"), target(ident="zz/checked"), target()
    plugin(register_validators=lambda: [Validator("kind", [checked], check_value=lambda v: "be kind")])
    for old, new, words in [
        ("po/status", "po/status", "two different"),
        ("po/status", "po/nothing", "unknown attribute"),
        ("po/status", key, "would name two"),
        ("po/status", checked, "be kind"),
        ("po/tag", plain, "takes one"),
        ("po/supplier", plain, "only to a ref"),
        ("fs/doc", plain, "cannot take part"),
    ]:
        with pytest.raises(MoveError, match=words):
            shop.move_attribute(old, new)
    for other in (connect_as("other"), connect_as("test", "read-only")):
        with pytest.raises(PermissionDenied):
            other.move_attribute("po/status", plain)
    connect_as("olga", "owner").move_attribute("po/status", plain)
    with pytest.raises(MoveError, match="moved already"):
        shop.move_attribute("po/status", plain)


def test_a_move_that_would_change_what_holds_is_refused(shop, target):
    for month, status, tag in ((1, "draft", "1"), (2, "sent", "01")):
        says(shop, month, fact(PO, "po/status", status), fact(PO, "po/tag", tag))
    with pytest.raises(MoveError, match="all would hold at once"):
        shop.move_attribute("po/status", target(cardinality="many"))
    with pytest.raises(MoveError, match="would be one"):
        shop.move_attribute("po/tag", target("decimal", "zz/numbers", cardinality="many"))


def test_the_old_name_is_refused_or_followed(shop, target, connect_as):
    says(shop, 1, fact(PO, "po/status", "secret"))
    shop.move_attribute("po/status", target())
    for more in ({"op": "retract"}, {"op": "withdraw", "source": ["file/hash", "file 1"]}):
        [(_, message)] = rejected(shop, [fact(PO, "po/status", "secret", **more)], source=["file/hash", "a"])
        assert "zz/target" in message
    connect_as("eraser", "excise").excise(PO, ["po/status"])
    assert column(shop, "select v from history.facts where v = 'secret'") == []
