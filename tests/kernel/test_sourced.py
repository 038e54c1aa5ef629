"""`transact` with a source, on a store with no packs."""

import json
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

import factstore
from factstore import Fact, Guard, Validator
from support import PO, SUPPLIER, column, fact, rejected, retraction, spec, wait_until

STATUS = 'select v from "po/status"'


def says(store, month, *facts, name=None, **options):
    return store.transact(
        facts, source=["file/hash", name or f"file {month}"], issued_at=f"2026-{month:02}-01", **options
    )


def status(value, **more):
    return fact(PO, "po/status", value, **more)


def test_the_result_says_what_was_outranked_confirmed_and_replaced(shop):
    says(shop, 2, status("sent"), fact(PO, "po/total", "5.0"))
    [e] = shop.resolve([PO])
    older = [status("draft"), fact(PO, "po/total", "5.00"), fact(PO, "po/rush", True)]
    for dry_run in (True, False):
        result = says(shop, 1, *older, dry_run=dry_run)
        assert (result.outranked, result.unchanged, result.facts[0]) == (
            [0],
            [0, 1],
            Fact(e, "po/rush", True),
        )
    again = says(shop, 1, *older)
    assert (again.tx, again.outranked, shop.head()) == (None, [0], result.tx)
    assert says(shop, 3, status("paid")).facts[:2] == [
        Fact(e, "po/status", "sent", "retract"),
        Fact(e, "po/status", "paid"),
    ]
    assert says(shop, 4, status("paid")).tx == shop.head()


@pytest.mark.parametrize(
    ("a", "old", "new"),
    [
        ("po/etd", "2026-05-01", "2026-05-02"),
        ("po/total", "1.50", "2"),
        ("po/rush", True, False),
        ("po/sent_at", "2026-03-01T10:00:00.5+08:00", "2026-03-02T10:00:00Z"),
        ("po/supplier", SUPPLIER, ["supplier/code", "S2"]),
        ("po/status", "long" * 1000, ""),
    ],
    ids=lambda given: str(given)[:12],
)
def test_every_type_is_kept_while_outranked(shop, a, old, new):
    shop.transact([fact(["po/number", "other"], a, old)])
    [expected] = column(shop, f'select v from "{a}"')
    shop.revert(tx=shop.head())
    newer = says(shop, 2, fact(PO, a, new))
    says(shop, 1, fact(PO, a, old))
    expected = shop.resolve([old])[0] if a == "po/supplier" else expected
    assert column(shop, f'select v from "{a}" where v = %s', [expected], known_at="2026-01-15") == [expected]
    shop.revert(tx=newer.tx)
    assert column(shop, f'select v from "{a}"') == [expected]


def test_a_source_may_correct_itself(shop):
    assert all(says(shop, 1, status(value)).tx for value in "aba")
    assert column(shop, STATUS) == column(shop, STATUS, known_at="2026-01-01") == ["a"]


def test_a_retraction_counts_though_it_is_read_first(shop):
    says(shop, 3, retraction(PO, "po/tag", "rush"), retraction(PO, "po/status", "draft"))
    assert says(
        shop, 1, fact(PO, "po/tag", "rush"), fact(PO, "po/tag", "gift"), status("draft")
    ).outranked == [0, 2]
    says(shop, 2, status("sent"))
    assert (column(shop, 'select v from "po/tag"'), column(shop, STATUS)) == (["gift"], ["sent"])


def test_a_source_newer_than_all_that_was_written_replaces_it(shop):
    shop.transact([status("draft")])
    assert says(shop, 1, status("old")).outranked == [0]
    assert shop.transact([status("sent")], source=["file/hash", "undated"]).outranked == []
    assert column(shop, STATUS) == ["sent"]


def test_an_entity_given_by_id_is_known_by_its_key(shop):
    [e] = [found["e"] for found in shop.transact([status("sent")]).lookups]
    says(shop, 1, fact(e, "po/total", 5))
    sql = 'select n.v from "po/number" n join "po/total" using (e)'
    assert column(shop, sql, known_at="2026-01-15") == ["PO-1"]


def test_a_key_of_any_type_comes_back_to_its_entity(shop):
    shop.register_attribute(spec("hull/no", "decimal", unique="identity"))
    first = says(shop, 1, fact(["hull/no", "7.0"], "po/total", 5))
    undo = shop.revert(tx=first.tx)
    again = shop.transact([fact(["hull/no", 7], "po/rush", True)])
    assert again.lookups[0] == {"lookup": ["hull/no", 7], "e": first.lookups[0]["e"], "created": True}
    shop.revert(tx=undo.tx)
    assert column(shop, 'select count(*) from "hull/no" join "po/total" using (e)') == [1]


def test_load_takes_a_source(shop):
    def batches(value):
        return (
            [fact(["po/number", f"PO-{n}"], "po/status", value) for n in range(start, start + 150)]
            for start in (0, 150)
        )

    for month, value, transactions in ((3, "paid", 2), (1, "draft", 2), (1, "draft", 0)):
        result = shop.load(batches(value), source=["file/hash", value], issued_at=f"2026-0{month}-01")
        assert len(result.transactions) == transactions
    counted = 'select v, count(*) from "po/status" group by v'
    assert [shop.query(counted, known_at=day).rows for day in (None, "2026-02-01")] == [
        [["paid", 300]],
        [["draft", 300]],
    ]
    shop.revert(source=["file/hash", "paid"])
    assert shop.query(counted).rows == [["draft", 300]]


def test_bad_calls(shop):
    source = {"source": ["file/hash", "a"]}
    for facts, options, words in [
        ([status("a")], {"issued_at": "2026-01-01"}, "go with a source"),
        ([status("a")], source | {"issued_at": "2026-01-01T10:00"}, "no time zone"),
        ([status("a")], source | {"issued_at": 5}, "In issued_at"),
        ([status("a")], {"source": ["po/status", "a"]}, "not an identity"),
        ([status("a")], {"source": 10**9}, "no entity"),
        ([status("a")], {"source": "tmp:file"}, "nothing is asserted"),
        ([status("a")], {"source": shop.head(), "issued_at": "2026-01-01"}, "cannot be a source"),
        ([status("a")], {"source": "tmp:tx"}, "own source"),
        ([status("a", valid_from="2099-01-01")], {}, "needs a source"),
        ([status("a", valid_from="soon")], source, "in valid_from"),
        ([status(v, valid_from="2099-01-01") for v in "ab"], source, "takes one value"),
        ([fact(source["source"], "file/url", "a", valid_from="2099-01-01")], source, "takes effect at once"),
        ([{"e": PO, "a": "po/status", "op": "blank"}], source, "a series"),
        ([status("a", op="blank")], source | {"series": "s"}, "nothing else"),
        ([status("a", op="withdraw")], {}, "needs one"),
        ([status("a", op="withdraw", **source)], {}, "finds nothing"),
    ]:
        assert words in rejected(shop, facts, **options)[0][1], words


def test_an_outranked_value_passes_every_check(shop, plugin, connect_as):
    owner = connect_as("olga", "owner")
    owner.register_attribute(spec("po/approved", "boolean", writable_by="owner"))
    owner.transact([fact(PO, "po/approved", True), status("sent"), fact("tmp:a", "po/number", "PO-2")])
    connect_as("eraser", "excise").excise(["po/number", "PO-2"])
    plugin(
        register_validators=lambda: [
            Validator("kind", ["po/status"], check_value=lambda v: "no" if v == "bad" else None)
        ]
    )
    old = {"source": ["file/hash", "a"], "issued_at": "2020-01-01"}
    for one, words in [
        (status("bad"), "cannot be"),
        (status("bad", valid_from="2099-01-01"), "cannot be"),
        (fact(PO, "po/approved", True), "only an owner"),
        (fact(PO, "po/number", "PO-2"), "erased"),
        (retraction(PO, "po/number", "PO-2"), "erased"),
    ]:
        assert words in rejected(shop, [one], **old)[0][1]


def test_a_guard_on_a_source_notices_another_reading(shop):
    source = says(shop, 1, status("a")).lookups[-1]["e"]
    guard = Guard(shop.head(), entities=[source])
    says(shop, 2, status("a"), name="file 1")
    with pytest.raises(factstore.Conflict):
        shop.transact([status("b")], guard=guard)


def test_a_claim_between_a_reverts_plan_and_its_write_is_respected(shop, connect_as, plugin):
    says(shop, 1, status("paid"))
    march, other = says(shop, 3, status("paid")), connect_as("other")
    plugin(extend_revert=lambda: says(other, 2, status("held")) and [])
    shop.revert(tx=march.tx)
    assert column(shop, STATUS) == ["held"]


def test_widening_brings_outranked_values_back_only_on_request(shop, factstore_admin):
    says(shop, 2, status("b"))
    says(shop, 1, status("a"))
    shop.transact([fact(["fs/ident", "po/status"], "fs/cardinality", "many")])
    assert (column(shop, STATUS), factstore_admin.verify(shop.name).ok) == (["b"], True)
    assert column(shop, "select claimed from factstore.unsettled()") == ["a"]
    factstore_admin.verify(shop.name, repair=True)
    assert sorted(column(shop, STATUS)) == ["a", "b"]


def rename(store):
    return says(store, 2, fact(PO, "po/number", "PO-2"))


def test_a_key_that_came_back_is_still_left_for_later_values(shop):
    first = says(shop, 1, status("sent"))
    shop.transact([fact(PO, "po/total", 5)])
    shop.revert(tx=rename(shop).tx)
    assert [one.v for one in shop.revert(tx=first.tx).left] == ["PO-1"]


def test_a_source_read_again_after_a_rename_means_the_same_entity(shop):
    says(shop, 1, status("sent"))
    rename(shop)
    assert (says(shop, 1, status("sent")).tx, column(shop, 'select v from "po/number"')) == (None, ["PO-2"])


def test_an_entity_keeps_its_key_if_the_one_before_is_taken(shop, connect_as):
    says(shop, 1, status("sent"))
    rename(shop)
    shop.transact([status("another")])
    connect_as("eraser", "excise").excise(["file/hash", "file 2"])
    assert sorted(column(shop, 'select v from "po/number"')) == ["PO-1", "PO-2"]


@pytest.mark.factstore_packs("core")
def test_a_sources_date_decides_and_only_an_owner_changes_one_that_decides_an_owners_value(store, connect_as):
    owner = connect_as("olga", "owner")
    owner.register_attribute([spec("po/number", unique="identity"), spec("po/status", writable_by="owner")])
    for month in (1, 2):
        source = ["document/hash", str(month) * 64]
        dating = fact(source, "document/issued_at", f"2026-0{month}-01T00:00Z")
        owner.transact([status(f"month {month}"), dating], source=source)
    with pytest.raises(factstore.FactstoreError, match="only an owner"):
        store.transact([dating | {"v": "2025-01-01T00:00Z"}])
    owner.transact([dating | {"v": "2025-01-01T00:00Z"}])
    assert column(store, STATUS) == ["month 1"]
    owner.transact([dating | {"v": "2025-01-01T00:00Z", "op": "retract"}])
    assert column(store, STATUS) == ["month 2"]


@pytest.mark.factstore_packs("core")
def test_a_lost_part_is_ranked_whatever_else_holds_its_values(store, factstore_admin):
    store.register_attribute(
        [spec("po/number", unique="identity"), spec("line/key", unique="identity"), spec("po/status")]
    )
    line, listing = ["line/key", "A"], {"e": PO, "a": "line/key", "op": "all_parts"}
    whole = fact(line, "core/part_of", PO)
    for month, series, facts in [
        (1, "s", [whole, fact(line, "po/status", "packed"), listing]),
        (2, "s", [listing]),
        (3, None, [whole]),
        (4, "s", [whole]),
    ]:
        store.transact(
            facts, source=["document/hash", str(month) * 64], issued_at=f"2026-0{month}-01", series=series
        )
        assert factstore_admin.verify(store.name).faults == []


def test_a_value_that_has_begun_outranks_its_sources_undated_one(shop):
    says(shop, 5, status("old"), status("new", valid_from="2026-03-01"))
    assert column(shop, STATUS) == ["new"]


def test_a_later_source_replaces_an_upcoming_value_or_calls_it_off(shop):
    def coming():
        return [claim.v for claim in shop.entity(PO).upcoming], column(shop, STATUS, known_at="2100-01-01")

    says(shop, 2, status("old"), status("a", valid_from="2099-01-01"))
    says(shop, 1, retraction(PO, "po/status", "a"))
    assert coming() == (["a"], ["a"])
    says(shop, 3, status("b", valid_from="2099-01-01"))
    assert coming() == (["b"], ["b"])
    says(shop, 4, retraction(PO, "po/status", "a"), retraction(PO, "po/status", "b"))
    assert coming() == ([], ["old"])


def fall_due(shop):
    says(shop, 1, status("old"))
    soon = datetime.now(UTC) + timedelta(seconds=0.5)
    says(shop, 1, status("new", valid_from=soon))
    wait_until(lambda: datetime.now(UTC) > soon)


def test_a_value_that_is_due_takes_effect_before_a_write(shop):
    fall_due(shop)
    assert shop.transact([status("newer", was="new")]).tx


def test_a_read_that_cannot_make_it_take_effect_says_so(shop, sql_as, factstore_admin, monkeypatch):
    fall_due(shop)
    assert factstore_admin.verify(shop.name).ok
    with monkeypatch.context() as patch:
        patch.setattr(shop._session, "settle", lambda: False)
        answer = shop.query(STATUS)
    assert (answer.rows, "not taken effect yet" in answer.notes[0]) == ([["old"]], True)

    reader, warnings = sql_as("read-only"), []
    reader.add_notice_handler(lambda notice: warnings.append(notice.message_hint))
    assert (reader.execute(STATUS).fetchall(), "factstore.settle()" in warnings[0]) == ([("old",)], True)
    reader.execute("select factstore.settle()")
    warnings.clear()
    assert (reader.execute(STATUS).fetchall(), warnings) == ([("new",)], [])


def test_as_of_before_the_store_existed_points_to_known_at(shop):
    says(shop, 1, status("sent"))
    answer = shop.query('select count(*) from "po/status"', as_of="2026-02-01")
    assert (answer.rows, "known_at" in answer.notes[0], shop.query(STATUS).notes) == ([[0]], True, [])
    with pytest.raises(factstore.QueryError, match="known_at"):
        shop.entity(PO, as_of="2026-02-01")


def test_claims_are_append_only_verified_and_exported(shop, sql_as, factstore_admin, tmp_path):
    for month, value in ((2, "sent"), (3, "sent"), (1, "draft")):
        says(shop, month, status(value))
    factstore_admin.export(shop.name, tmp_path / "out")
    claims = [json.loads(line) for line in (tmp_path / "out" / "claims.jsonl").read_text().splitlines()]
    assert sorted((one["issued_at"][:7], one["v"]) for one in claims if one["kind"] == "stated") == [
        ("2026-01", "draft"), ("2026-02", "sent"), ("2026-03", "sent")
    ]  # fmt: skip
    for file_format in ("csv", "parquet"):
        assert factstore_admin.export(shop.name, tmp_path / file_format, format=file_format).rows[
            "claims"
        ] == len(claims)

    superuser = sql_as("superuser")
    for table in ("reading", "confirmed", "claim"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="append-only"):
            superuser.execute(f"delete from fs.{table}")
    superuser.execute("alter table fs.reading disable trigger append_only")
    superuser.execute(
        "update fs.reading set issued_at = '2026-04-01' where tx = (select max(tx) from fs.reading)"
    )
    assert [fault.count for fault in factstore_admin.verify(shop.name).faults] == [1]
    assert factstore_admin.verify(shop.name, repair=True).ok
    assert (column(shop, STATUS), factstore_admin.verify(shop.name).faults) == (["draft"], [])


def test_a_confirmed_value_takes_no_row_of_its_own(shop, sql_as):
    facts = [
        fact(["po/number", f"PO-{n}"], a, v)
        for n in range(640)
        for a, v in (("po/status", "sent"), ("po/tag", "x"))
    ]
    says(shop, 1, *facts)
    tx = says(shop, 2, *facts).tx
    counts = "select (select count(*) from fs.confirmed where tx = %s), (select count(*) from fs.claim)"
    assert sql_as("superuser").execute(counts, [tx]).fetchone() == (11, 0)
