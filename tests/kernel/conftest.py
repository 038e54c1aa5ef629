import secrets
from contextlib import suppress

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from factstore import AdminError
from factstore._admin import server
from support import SHOP

SCHEMA = """
    SELECT regexp_replace(line, 'fs_[0-9a-f]{12}', 'fs', 'g') FROM (
        SELECT concat_ws(' ', c.oid::regclass, c.relkind, c.relowner::regrole, c.relacl, pg_get_viewdef(c.oid),
                         pg_get_indexdef(c.oid), a.attname, a.atttypid::regtype)
        FROM pg_class c LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
        WHERE c.relnamespace::regnamespace::text ~ '^(fs|fs_present|fs_short|fs_known|factstore|current|history|asof)$'
          AND c.relname !~ '^kind_[0-9]'  -- kinds' stored rows, which follow the data
        UNION ALL
        SELECT concat_ws(' ', c.oid::regclass, c.relowner::regrole, c.relacl, a.attname, a.atttypid::regtype)
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
        WHERE c.relnamespace::regnamespace::text IN ('kinds', 'fs_stored')
        UNION ALL
        SELECT concat_ws(' ', oid::regprocedure, proowner::regrole, proacl, proconfig, prosecdef, prosrc)
        FROM pg_proc WHERE pronamespace::regnamespace::text IN ('fs', 'factstore')
        UNION ALL
        SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
    ) lines (line) ORDER BY 1
"""


@pytest.fixture
def store_name(request):
    """The kernel's tests run on a bare store, unless they ask for packs."""
    if request.node.get_closest_marker("factstore_packs") is None:
        request.node.add_marker(pytest.mark.factstore_packs())
    return request.getfixturevalue("store_name")


@pytest.fixture
def shop(store):
    store.register_attribute(SHOP)
    return store


@pytest.fixture
def sql_as(factstore_admin, factstore_admin_dsn, store_name):
    """A plain connection under a kind of credential, or as the server's "superuser"."""
    opened = []

    def connect(kind, actor="plain"):
        if kind == "superuser":
            dsn = make_conninfo(factstore_admin_dsn, dbname=store_name)
        else:
            dsn = factstore_admin.actor(store_name, actor, kind=kind).dsn
        opened.append(psycopg.connect(dsn, autocommit=True))
        return opened[-1]

    yield connect
    for connection in opened:
        connection.close()


@pytest.fixture
def superuser(factstore_admin_dsn):
    with psycopg.connect(factstore_admin_dsn, autocommit=True) as connection:
        yield connection


@pytest.fixture
def name(factstore_admin, superuser):
    """A name that nothing has yet. Whatever has it after the test is dropped."""
    name = f"Test-{secrets.token_hex(6)}"
    yield name
    with suppress(AdminError):
        factstore_admin.drop(name)
    superuser.execute(f'DROP DATABASE IF EXISTS "{name}" WITH (FORCE)')


@pytest.fixture
def traces(monkeypatch, superuser):
    """The roles and databases that exist now, of those that this test's calls to `init` made."""
    prefixes = []
    create_roles = server._create_roles

    def noting(connection, roles):
        prefixes.append(roles.prefix)
        create_roles(connection, roles)

    def find():
        assert prefixes
        rows = superuser.execute(
            "SELECT rolname FROM pg_roles WHERE left(rolname, 15) = ANY (%(prefixes)s) UNION ALL "
            "SELECT datname FROM pg_database WHERE left(pg_get_userbyid(datdba), 15) = ANY (%(prefixes)s)",
            {"prefixes": prefixes},
        )
        return {found for (found,) in rows}

    monkeypatch.setattr(server, "_create_roles", noting)
    return find


@pytest.fixture
def admin_with(factstore_admin, factstore_admin_dsn, superuser, name):
    """The DSN of a new login that has only these options."""
    roles = []

    def create(options):
        role, password = f"test_admin_{secrets.token_hex(6)}", secrets.token_hex(12)
        superuser.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{password}' {options}")
        roles.append(role)
        return make_conninfo(factstore_admin_dsn, user=role, password=password)

    yield create
    with suppress(AdminError):
        factstore_admin.drop(name)
    for role in roles:
        superuser.execute(f"DROP ROLE {role}")


@pytest.fixture
def schema_of(factstore_admin_dsn):
    def read(store):
        with psycopg.connect(make_conninfo(factstore_admin_dsn, dbname=store)) as connection:
            return connection.execute(SCHEMA).fetchall()

    return read
