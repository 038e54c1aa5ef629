"""A pack's own schema: its migrations, the tables that it declares, and who may use it."""

import psycopg
from psycopg.sql import SQL, Identifier

from .._admin.server import Roles
from .._model.errors import InstallRefused
from .._postgres.connections import Connection
from .._postgres.session import reason_of
from .manifest import Pack, Schema


def _applied(connection: Connection, pack: Pack) -> tuple[str | None, list[str]]:
    """The name of the pack's schema in the store, and the migrations that have run."""
    row = connection.execute("SELECT schema, migrations FROM fs.pack WHERE name = %s", [pack.name]).fetchone()
    return (row[0], row[1]) if row else (None, [])


def rewritten_history(connection: Connection, pack: Pack) -> list[str]:
    schema = pack.manifest.own_schema
    name, ran = _applied(connection, pack)
    if name and (schema is None or schema.name != name):
        return [f"its schema is {name} in the store, and cannot be renamed or dropped. Keep that name."]
    if ran != pack.migrations[: len(ran)]:
        return ["a migration that has run has changed or is gone. Restore it, and add a new one instead."]
    return []


def create_schema(connection: Connection, roles: Roles, schema: str) -> None:
    connection.execute(SQL("CREATE SCHEMA {} AUTHORIZATION {}").format(Identifier(schema), roles["packs"]))


def run_migration(connection: Connection, roles: Roles, schema: str, script: str) -> None:
    """Leaves the transaction in the packs' role, which can read the views and has no way to the log."""
    as_pack = SQL("SET LOCAL ROLE {}; SET LOCAL search_path = {}, current, public")
    connection.execute(as_pack.format(roles["packs"], Identifier(schema)))
    # Inside DO, a script's own COMMIT is an error and not the end of our transaction.
    connection.execute("SELECT set_config('factstore.script', %s, true)", [script])
    connection.execute("DO $$ BEGIN EXECUTE current_setting('factstore.script'); END $$")


def update_schema(connection: Connection, roles: Roles, pack: Pack, tx: int) -> None:
    schema = pack.manifest.own_schema
    name, ran = _applied(connection, pack)
    if schema is None:
        return
    step = f"creating the schema {schema.name}"
    try:
        if name is None:
            if (
                schema.name == "asof"
                and connection.execute("SELECT to_regproc('fs.drop_asof')").fetchall()[0][0]
            ):
                connection.execute("SELECT fs.drop_asof()")
            create_schema(connection, roles, schema.name)
        for step, script in list(zip(schema.migrations, pack.migrations, strict=True))[len(ran) :]:  # noqa: B007
            run_migration(connection, roles, schema.name, script)
        connection.execute(
            SQL("SET LOCAL ROLE {}; SET LOCAL search_path = pg_catalog").format(roles["owner"])
        )
    except psycopg.DatabaseError as error:
        raise InstallRefused([f"{step} failed: {reason_of(error)}."]) from None
    if problems := _undeclared(connection, schema):
        raise InstallRefused(problems)
    grant_use(connection, roles, schema.name)

    connection.execute(
        "UPDATE fs.pack SET schema = %s, migrations = %s, migrated_in = migrated_in || %s::bigint[] WHERE name = %s",
        [schema.name, pack.migrations, [tx] * (len(pack.migrations) - len(ran)), pack.name],
    )
    connection.execute("DELETE FROM fs.pack_table WHERE schema = %s", [schema.name])
    for table, declared in schema.tables.items():
        row = [schema.name, table, declared.kind, declared.entity_columns]
        connection.execute("INSERT INTO fs.pack_table VALUES (%s, %s, %s, %s)", row)


def _undeclared(connection: Connection, schema: Schema) -> list[str]:
    """Excision works from the declarations alone, so they must be whole and true."""
    actual: dict[str, list[str]] = dict(
        connection.execute(
            """SELECT relname, ARRAY(SELECT attname::text FROM pg_attribute
                                     WHERE attrelid = c.oid AND atttypid = 'int8'::regtype)
               FROM pg_class c WHERE relnamespace = quote_ident(%s)::regnamespace
               AND relkind IN ('r', 'p') AND NOT relispartition""",
            [schema.name],
        ).fetchall()
    )
    problems = [
        f"the table {table} is not declared under schema.tables."
        for table in sorted(actual.keys() - schema.tables.keys())
    ]
    for table, declared in schema.tables.items():
        if table not in actual:
            problems.append(f"the declared table {table} is not created by any migration.")
        elif missing := set(declared.entity_columns) - set(actual[table]):
            problems.append(f"the table {table} has no bigint column {min(missing)}.")
    unsafe = connection.execute(
        """SELECT format('the definer function %%s must SET search_path.', proname) FROM pg_proc
           WHERE pronamespace = quote_ident(%(schema)s)::regnamespace AND prosecdef
             AND NOT EXISTS (SELECT FROM unnest(proconfig) setting WHERE setting LIKE 'search_path=%%')
           UNION ALL
           SELECT format('excision cannot reach the materialized view %%s. Use a table.', relname) FROM pg_class
           WHERE relnamespace = quote_ident(%(schema)s)::regnamespace AND relkind = 'm'""",
        {"schema": schema.name},
    )
    return problems + [problem for (problem,) in unsafe]


def grant_use(connection: Connection, roles: Roles, schema: str) -> None:
    """Everyone reads. Functions that can write, the volatile ones, are for writers only."""
    statement = SQL("""
        GRANT USAGE ON SCHEMA {schema} TO {readers};
        GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {readers};
        REVOKE ALL ON ALL ROUTINES IN SCHEMA {schema} FROM PUBLIC, {readers}, {writers}
    """)
    connection.execute(
        statement.format(schema=Identifier(schema), readers=roles["readers"], writers=roles["writers"])
    )
    routines = connection.execute(
        "SELECT oid::regprocedure::text, provolatile = 'v' FROM pg_proc "
        "WHERE pronamespace = quote_ident(%s)::regnamespace",
        [schema],
    ).fetchall()
    for routine, volatile in routines:
        group = roles["writers" if volatile else "readers"]
        connection.execute(SQL("GRANT EXECUTE ON ROUTINE {} TO {}").format(SQL(routine), group))
