"""What the kernel offers once, so that plugins need not write it."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import factstore
from factstore import Conflict, FactstoreError, Guard, QueryError, RevertError, retry_on_conflict
from factstore._model import limits
from factstore.files import atomic_write
from factstore.replies import first_that_fit, size_of, to_json
from support import PO, column, fact


def test_head_gives_the_newest_transaction_now_or_then(shop):
    first = shop.transact([fact(PO, "po/status", "sent")])
    second = shop.transact([fact(PO, "po/status", "ready")])
    assert shop.head() == second.tx
    assert [shop.head(as_of=point) for point in (first.tx, first.at, "2001-01-01")] == [first.tx, first.tx, 0]


def test_rows_gives_every_row_or_fails(shop, monkeypatch):
    before = shop.head()
    shop.transact(fact(PO, "po/tag", f"tag {n}") for n in range(2500))
    assert len(shop.rows('select v from "po/tag" where v like %s', ["tag%"])) == 2500
    assert shop.rows('select v from "po/tag"', as_of=before) == []
    monkeypatch.setattr(limits, "ALL_ROWS_BYTES", 1000)
    with pytest.raises(QueryError, match="Ask for less"):
        shop.rows('select v from "po/tag"')


def test_an_attribute_parses_the_text_of_its_values(shop):
    values = {
        "po/status": "true",
        "po/total": Decimal("12.50"),
        "po/rush": False,
        "po/etd": date(2026, 3, 15),
        "po/sent_at": datetime(2026, 3, 15, 1, 30, tzinfo=UTC),
    }
    shop.transact(fact(PO, a, v) for a, v in values.items())
    attributes = shop.attributes()
    texts = shop.rows("select a, v from facts where a = any(%s)", [list(values)])
    assert {a: attributes[a].parse(text) for a, text in texts} == values


def test_a_guarded_write_is_repeated_until_nobody_gets_in_between(shop):
    shop.transact([fact(PO, "po/total", 0)])
    rivals = iter([10, 20])

    def add_one():
        basis = shop.head()
        [total] = column(shop, 'select v from "po/total"')
        if rival := next(rivals, None):
            shop.transact([fact(PO, "po/total", rival)])
        return shop.transact([fact(PO, "po/total", total + 1)], guard=Guard(basis, ["po/total"]))

    assert retry_on_conflict(add_one).tx == shop.head()
    assert column(shop, 'select v from "po/total"') == [21]


def test_retrying_ends_with_the_callers_error_and_passes_others_on():
    def fail(error):
        raise error

    with pytest.raises(RevertError, match="nothing was written"):
        retry_on_conflict(lambda: fail(Conflict([])), seconds=0, error=RevertError)
    with pytest.raises(FactstoreError, match="at once"):
        retry_on_conflict(lambda: fail(FactstoreError("at once")))


def test_text_weighs_its_bytes_when_it_is_quoted_again():
    assert [size_of(text) for text in ("abc", "釉料", "😀", '"a"', "\\n", "\ud800")] == [3, 6, 4, 5, 3, 6]


def test_as_many_items_as_fit_are_kept_and_at_least_one():
    items = [{"total": Decimal("1.50"), "name": "釉料"}] * 5
    for room in range(200):
        kept = first_that_fit(iter(items), room)
        assert len(kept) == 1 or size_of(to_json(kept)) - 1 <= room
        assert kept == items or size_of(to_json([*kept, items[0]])) - 1 > room
    assert first_that_fit([], 10) == []


def test_an_atomic_write_replaces_a_links_target_privately_or_with_its_mode(tmp_path):
    (target := tmp_path / "settings").write_text("old")
    (link := tmp_path / "link").symlink_to(target)
    for keep_mode, mode in [(True, 0o644), (False, 0o600)]:
        target.chmod(0o644)
        with atomic_write(link, keep_mode=keep_mode) as draft:
            draft.write_text(f"new {mode}")
            assert link.read_text() != f"new {mode}"
        assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (
            True,
            f"new {mode}",
            mode,
        )


def test_a_failed_atomic_write_leaves_the_target_and_nothing_else(tmp_path):
    (target := tmp_path / "settings").write_text("old")

    def write_half():
        with atomic_write(target) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "old")


def test_a_token_opens_the_store_as_its_actor_until_it_is_revoked(factstore_admin, shop):
    token = factstore_admin.token(shop.name, "claude").token
    stores = factstore.TokenStores(factstore_admin.actor(shop.name, "server", kind="owner").dsn)
    try:
        assert stores.store_for("fst_unknown") is None
        stores.store_for(token).transact([fact(PO, "po/status", "sent")])
        assert {value.actor_name for value in shop.entity(PO).values} == {"claude"}
        factstore_admin.revoke(shop.name, "claude")
        assert stores.store_for(token) is None
    finally:
        stores.close()
