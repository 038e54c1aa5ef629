"""What Postgres itself enforces, tried in plain SQL under each kind of credential."""

import threading
from contextlib import suppress

import psycopg
import pytest
from psycopg import errors

import factstore
from support import PO, citing, column, fact, newest, rejected, retraction, spec, wait_until

KINDS = ["read-only", "writer", "excise", "owner"]


def write(connection, ident, *values, entity=None, asserts=True):
    """The kernel's own entry point, with none of the SDK's checks. Without an entity, one is created."""
    count = len(values)
    arguments = [
        [ident],
        "{i}" if entity else "{t}",
        [str(entity or "")],
        [1] * count,
        [1] * count,
        list(values),
    ]
    sql = "select factstore.write(null, false, %s, %s, '{0}', %s, %s::int[], %s::int[], %s, %s)"
    return connection.execute(sql, [*arguments, [asserts] * count]).fetchone()[0]


def codes(outcome):
    return {problem["code"] for problem in outcome.get("problems", [])}


@pytest.mark.parametrize("kind", KINDS)
def test_logins_can_write_no_table(shop, sql_as, kind):
    tx = shop.transact([fact(PO, "po/status", "sent")]).tx
    connection = sql_as(kind)
    for statement in (
        f"insert into fs.log_block (tx, asserted, v_string) values ({tx}, true, '{{late}}')",
        "insert into fs.tx values (9000000000000000000, 1, now())",
        "delete from fs.live",
        "update fs.login set kind = 'owner'",
        "select * from fs.store",
        "lock table fs.writer_lock",
        "select fs.append(999, 1, '{}')",
        'delete from "po/status"',
        "update \"po/status\" set v = 'x'",
        "insert into \"po/status\" values (1, 'x', 1)",
        "delete from factstore.transactions",
        'lock table "po/status"',
        'drop view "po/status"',
        "create table public.mine ()",
        "create temporary table mine ()",
        "create schema mine",
        "select lo_create(0)",
        "select factstore.run_query('select 1', 1, 1)",
    ):
        with pytest.raises(errors.InsufficientPrivilege), connection.transaction():
            connection.execute(statement)
    writable = connection.execute("""
        select relname from pg_class where relkind in ('r', 'p', 'v') and oid >= 16384
        and has_table_privilege(oid, 'insert, update, delete, truncate, trigger, references')
    """)
    assert writable.fetchall() == []
    assert connection.execute('select v from "po/status"').fetchall() == [("sent",)]


def test_every_definer_function_fixes_its_search_path(sql_as):
    loose = sql_as("superuser").execute("""
        select proname from pg_proc where prosecdef and oid >= 16384 and (
            coalesce(proconfig::text, '') !~ 'search_path=[^"]*pg_temp'
            or has_function_privilege('public', oid, 'execute'))
    """)
    assert loose.fetchall() == []


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_may_call_only_what_is_its_own(shop, sql_as, kind):
    e = shop.transact([fact(PO, "po/status", "sent")]).lookups[0]["e"]
    connection = sql_as(kind)
    attribute = psycopg.types.json.Jsonb([spec("a/b", writable_by="writer", distinct_from=[])])
    calls = {
        "write": lambda: write(connection, "po/tag", "x"),
        "register": lambda: connection.execute("select factstore.register(null, %s)", [attribute]),
        "excise": lambda: connection.execute("select factstore.excise(%s)", [f'[{{"e": {e}}}]']),
        "retire": lambda: connection.execute("select factstore.retire_check('x')"),
    }
    allowed = set()
    for name, attempt in calls.items():
        try:
            attempt()
            allowed.add(name)
        except errors.InsufficientPrivilege:
            pass
    expected = {
        "writer": {"write", "register"},
        "owner": {"write", "register", "retire"},
        "excise": {"excise"},
    }
    assert allowed == expected.get(kind, set())


def test_the_sdk_names_the_credential_that_a_call_needs(shop, connect_as):
    for kind in ("read-only", "excise"):
        store = connect_as(kind, kind)
        for dry_run in (False, True):
            with pytest.raises(factstore.PermissionDenied, match="writer credential"):
                store.transact([fact(PO, "po/status", "sent")], dry_run=dry_run)
        with pytest.raises(factstore.PermissionDenied, match="writer credential"):
            store.register_attribute(spec("dock/door"))


@pytest.mark.parametrize("setup", ["select 1", "set session_replication_role = replica", "set role {owner}"])
def test_the_log_refuses_rewriting_even_from_its_owner(sql_as, setup):
    connection = sql_as("superuser")
    [(owner,)] = connection.execute(
        "select datdba::regrole from pg_database where datname = current_database()"
    )
    connection.execute(setup.format(owner=owner))
    for table, change in (("log_block", "tx = 1"), ("tx", "actor = 1")):
        for statement in (
            f"update fs.{table} set {change}",
            f"delete from fs.{table}",
            f"truncate fs.{table}",
        ):
            with pytest.raises(errors.InsufficientPrivilege, match="append-only"):
                connection.execute(statement)


def test_the_actor_is_the_login_and_the_time_is_the_clock(shop, sql_as):
    connection = sql_as("writer", "mallory")
    [(group,)] = connection.execute(
        "select rolname from pg_roles where rolname like '%writers' and pg_has_role(oid, 'usage')"
    )
    connection.execute(f"set role {group}")
    with connection.transaction():
        [(before,)] = connection.execute("select clock_timestamp()")
        tx = write(connection, "po/status", "x")["tx"]
    [written] = shop.changes(tx - 1).transactions
    assert written.actor_name == "mallory"
    assert before <= written.at <= column(shop, "select clock_timestamp()")[0]
    assert codes(write(connection, "fs/at", "2020-01-01T00:00:00+00:00", entity=tx)) == {"kernel_only"}
    assert "kernel's" in rejected(shop, [fact(PO, "po/tag", "x"), fact("tmp:tx", "fs/actor", 1)])[0][1]


@pytest.mark.parametrize("kind", ["writer", "owner"])
def test_plain_sql_cannot_store_a_value_of_the_wrong_type(shop, sql_as, kind):
    connection = sql_as(kind)
    before = newest(shop)
    for ident, value in [
        ("no/such", "x"),
        *[
            (a, None)
            for a in ("po/status", "po/number", "po/total", "po/rush", "po/etd", "po/sent_at", "po/supplier")
        ],
        *[("po/total", v) for v in ("NaN", "Infinity", "1e100", "1e-101", "ten")],
        *[("po/etd", v) for v in ("today", "infinity", "2026-02-30", "0044-03-15 BC", "01-02-2026")],
        *[("po/sent_at", v) for v in ("now", "2026-01-01 10:00", "9999-12-31T24:00:00+00:00")],
        *[("po/number", v) for v in ("", " ", "\u3000", "x" * 513)],
        ("po/rush", "yes"),
        ("po/supplier", "7"),
        ("po/status", "x" * 1_048_577),
    ]:
        with pytest.raises(psycopg.DataError):
            write(connection, ident, value)
    assert codes(write(connection, "po/status", "x", entity=2**62)) == {"not_found"}
    assert newest(shop) == before


@pytest.mark.parametrize(
    "arrays",
    [
        "'{t}', '{0}', '{\"\"}', '{2}', '{1}', '{x}', '{t}'",
        "'{t}', '{0}', '{\"\"}', '{NULL}', '{1}', '{x}', '{t}'",
        "'{t}', '{0}', '{\"\"}', '{1}', '{2}', '{x}', '{t}'",
        "'{t}', '{0}', '{\"\"}', '{1}', '{1}', '{x,y}', '{t}'",
        "'[5:5]={t}', '{0}', '{\"\"}', '{1}', '{1}', '{x}', '{t}'",
        "'{x,x}', '{0,0}', '{a,b}', '{2}', '{1}', '{x}', '{t}'",
        "'{NULL}', '{0}', '{\"\"}', '{1}', '{1}', '{x}', '{t}'",
        "'{c}', '{1}', '{key}', '{1}', '{1}', '{x}', '{t}'",
    ],
)
def test_malformed_calls_write_nothing(shop, sql_as, arrays):
    connection = sql_as("writer")
    before = newest(shop)
    with suppress(psycopg.DataError, psycopg.IntegrityError):
        connection.execute(f"select factstore.write(null, false, '{{po/status}}', {arrays})")
    assert newest(shop) == before


@pytest.mark.parametrize("kind", ["writer", "owner"])
def test_plain_sql_cannot_break_identity_or_cardinality(shop, sql_as, kind):
    connection = sql_as(kind)
    write(connection, "po/number", "Café")
    assert codes(write(connection, "po/number", "Cafe\u0301")) == {"taken"}
    assert codes(write(connection, "po/status", "a", "b")) == {"two_values"}
    twice = "select factstore.write(null, false, '{po/number}', '{c,c}', '{1,1}', '{k,k}', '{}', '{}', '{}', '{}')"
    assert codes(connection.execute(twice).fetchone()[0]) == {"claimed_twice"}
    connection.execute("set default_transaction_isolation = 'repeatable read'")
    with pytest.raises(errors.InvalidTransactionState):
        write(connection, "po/number", "other")
    assert column(shop, 'select v from "po/number"') == ["Café"]


def test_plain_sql_cannot_register_a_bad_attribute(shop, sql_as):
    connection = sql_as("writer")
    for change in (
        {"ident": "fs/mine"},
        {"ident": "a/b\n"},
        {"ident": 'a/b" x'},
        {"type": "float"},
        {"doc": " "},
        {"type": None},
        {"ident": "po/etd"},
    ):
        bad = psycopg.types.json.Jsonb([spec("a/b", writable_by="writer") | change])
        with pytest.raises(psycopg.DatabaseError):
            connection.execute("select factstore.register(null, %s)", [bad])
    assert "a/b" not in shop.attributes()


def test_transaction_ids_follow_commit_order(shop, sql_as):
    slow, watcher = sql_as("writer"), sql_as("superuser")
    results = []
    later = threading.Thread(target=lambda: results.append(shop.transact([fact(PO, "po/status", "second")])))
    with slow.transaction():
        first = write(slow, "po/status", "first")["tx"]
        later.start()
        waiting = (
            "select from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()"
        )
        wait_until(lambda: watcher.execute(waiting).rowcount)
        assert not results
    later.join()
    assert results[0].tx > first


@pytest.mark.parametrize("kind", ["writer", "owner"])
def test_a_transaction_is_sealed_against_other_actors(shop, connect_as, sql_as, kind):
    tx = shop.transact([fact(PO, "po/status", "sent"), fact("tmp:tx", "why/note", "mine"), *citing("a")]).tx
    other = connect_as("other", kind)
    for change in (
        fact(tx, "why/note", "theirs"),
        retraction(tx, "why/source", ["file/hash", "a"]),
        fact(tx, "po/tag", "x"),
    ):
        assert "sealed" in rejected(other, [change], factstore.PermissionDenied)[0][1]
    assert codes(write(sql_as(kind), "why/note", "mine", entity=tx, asserts=False)) == {"sealed"}
    assert shop.transact([fact(tx, "why/note", "corrected")]).tx


def test_a_writer_cannot_swap_what_another_cited(shop, connect_as):
    shop.transact([fact(PO, "po/status", "sent"), *citing("a")])
    swap = [fact(["file/hash", "a"], "file/hash", "b")]
    assert "cites" in rejected(connect_as("other"), swap)[0][1]
    assert connect_as("boss", "owner").transact(swap).tx


def test_only_an_owner_renames_actors(shop, connect_as, sql_as):
    owner = connect_as("boss", "owner")
    [boss] = shop.resolve([["fs/name", "boss"]])
    for name in ("boss", "test"):
        assert "owner" in rejected(shop, [fact(["fs/name", name], "fs/name", "new")])[0][1]
    assert codes(write(sql_as("writer"), "fs/name", "new", entity=boss)) == {"owner_only"}
    assert "actors only" in rejected(owner, [fact(PO, "fs/name", "new")])[0][1]
    assert rejected(owner, [retraction(boss, "fs/name", "boss")])
    owner.transact([fact(["fs/name", "test"], "fs/name", "renamed")])
    shop.transact([fact(PO, "po/status", "sent")])
    assert shop.entity(PO).values[0].actor_name == "renamed"


def test_only_an_owner_writes_an_owner_only_attribute(shop, connect_as, sql_as):
    shop.register_attribute(spec("po/approved", "boolean", writable_by="owner"))
    assert "owner" in rejected(shop, [fact(PO, "po/approved", True)])[0][1]
    e = connect_as("boss", "owner").transact([fact(PO, "po/approved", True)]).lookups[0]["e"]
    assert codes(write(sql_as("writer"), "po/approved", "true", entity=e, asserts=False)) == {"owner_only"}
