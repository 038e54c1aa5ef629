"""What users stored with any release opens whole."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import factstore
from factstore._admin import server
from factstore._postgres.format import current_format
from factstore_memory import recall
from releases_support import expected_of, log_up_to, migration, program_of, restore_as_it_was, sample
from support import column, fact, rejected, wait_until


def test_the_sql_of_this_format_has_not_changed():
    advice = "Add a migration, even an empty one, and run scripts/format_sample.py."
    assert sample["sql_checksum"]() == expected_of(current_format())["sql_checksum"], advice


def assert_whole(admin, store, version, status, has_claims=True, is_fresh=True):
    expected = expected_of(version)
    assert admin.verify(store.name).ok
    # The recall below counts as an access, which is no fact.
    asked = {sql: answer for sql, answer in expected["answers"].items() if is_fresh or "access" not in sql}
    assert {sql: sample["digest_of"](store, sql, expected["tx"]) for sql in asked} == asked
    if has_claims:
        assert list(map(str, column(store, 'select v from "po/etd"', known_at="2026-03-10"))) == [
            "2026-03-22"
        ]
        assert admin.differing_values(store.name) == 0
    assert recall(store, "釉料")["count"] == 1
    erased = fact(["shopify/order_name", "#1001"], "order/customer", ["shopify/customer_id", "7005"])
    assert "erased" in rejected(store, [erased])[0][1]
    assert store.transact([fact(["po/number", "PO-1043"], "po/status", status)]).tx


@pytest.mark.parametrize("version", range(1, current_format() + 1))
def test_each_format_restores_and_upgrades_whole(factstore_admin, name, version):
    assert factstore_admin.restore(sample["FOLDER"] / f"{version}.fsb", name).format == version
    factstore_admin.install(name, *(pack.name for pack in factstore_admin.packs(name) if pack.installed))
    with factstore.connect(factstore_admin.credential(name, "demo reader").dsn) as store:
        assert_whole(factstore_admin, store, version, "confirmed")


def test_an_entitys_sourced_claims_are_those_that_claims_lists(factstore_admin, name):
    factstore_admin.restore(sample["FOLDER"] / f"{current_format()}.fsb", name)
    with factstore.connect(factstore_admin.credential(name, "demo reader").dsn) as store:
        listed = store.query(
            """select e, count(*) filter (where kind in ('stated', 'named') and source is not null)
               from factstore.claims(null) where e % 7 = 0 group by e"""
        ).rows
        asked = "select count(*) from factstore.sourced_claims({}, factstore.as_of())"
        assert sum(count for _, count in listed) > 100
        assert [[e, *column(store, asked.format(e))] for e, _ in listed] == list(map(list, listed))


@pytest.mark.parametrize("version", range(1, current_format()))
def test_a_store_in_an_earlier_format_works_before_and_after_its_upgrade(
    factstore_admin, factstore_admin_dsn, name, version, schema_of, tmp_path
):
    admin = factstore_admin
    restore_as_it_was(admin, name, version, prefix="")
    with (
        factstore.connect(admin.credential(name, "demo reader").dsn) as store,
        psycopg.connect(factstore_admin_dsn, dbname=name, autocommit=True) as owner,
    ):
        assert_whole(admin, store, version, "confirmed", has_claims=version >= 3)
        assert any(f"factstore upgrade {name}" in found.message for found in admin.doctor(name))
        store.transact(fact(f"tmp:{n}", "document/url", f"file:///{n}".ljust(400_000, "x")) for n in range(6))
        owner.execute("create view public.mine as select count(*) from factstore.log")
        backup = admin.backup(name, tmp_path / "backup")
        before = log_up_to(store, backup.tx)

        assert admin.upgrade(name) == (version, current_format())
        # The packs' new versions are logged after it.
        assert log_up_to(store, backup.tx) == before
        assert (
            owner.execute("table public.mine").fetchall()
            == owner.execute("select count(*) from factstore.log").fetchall()
        )
        assert owner.execute(
            "select max(octet_length(v_string::text)) < 1.5e6 from fs.log_block"
        ).fetchone() == (True,)
        assert_whole(admin, store, version, "shipped", is_fresh=False)
        owner.execute("drop view public.mine")

    upgraded = schema_of(name)
    admin.drop(name)
    admin.restore(tmp_path / "backup", name)
    assert schema_of(name) == upgraded


def test_a_read_that_began_before_the_log_was_packed_fails_and_never_finds_it_empty(
    factstore_admin, factstore_admin_dsn, name
):
    with program_of(1):
        factstore_admin.init(name, bare=True)
    with psycopg.connect(factstore_admin_dsn, dbname=name) as reader:
        reader.execute("set transaction isolation level repeatable read; select 1")
        factstore_admin.upgrade(name)
        for sql, refusal in [
            ("select count(*) from factstore.log", "upgraded after this read began"),
            ("select * from factstore.changes(0, 1000, null, 10, 10)", "upgraded after this read began"),
            ("select count(*) from fs.log", "does not exist"),  # as that release's backup reads it
        ]:
            with pytest.raises(psycopg.Error, match=refusal), reader.transaction():
                reader.execute(sql)


def test_counting_that_waited_for_the_upgrade_is_done_again(factstore_admin, factstore_admin_dsn, name):
    with program_of(1):
        factstore_admin.init(name, bare=True)
    with (
        factstore_admin.connect(name) as store,
        server.inside(factstore_admin_dsn, name) as (connection, roles, version),
        ThreadPoolExecutor(1) as background,
    ):
        store.attributes()
        with connection.transaction():
            connection.execute("lock fs.stats_lock in share update exclusive mode")
            counting = background.submit(store.stats, include_kernel=True)
            waiting = "select from pg_locks where relation = 'fs.stats_lock'::regclass and not granted"
            wait_until(lambda: connection.execute(waiting).rowcount)
            migration.bring_up_to_date(connection, roles, version)
        assert counting.result() == store.stats(include_kernel=True)
