"""The admin's part in kinds: making their relations, and checking their stored rows."""

from collections.abc import Iterator
from contextlib import suppress

from psycopg import errors

from .._model.results import Kind
from .._postgres.connections import Connection
from .._postgres.format import KINDS_FORMAT
from .._reading.kinds import kinds_from, over_attributes
from .._reading.tokens import quoted
from .._vocabulary.catalog import Vocabulary

_MOST_KINDS, _MOST_COLUMNS = 300, 250  # as in sql/routines/81_kind_views.sql
_ELSEWHERE = "Read further attributes from their views."
_PROGRESS = """
    SELECT v.name, p.number, p.tx, p.total
    FROM fs.kind_view v JOIN fs.kind_progress p ON p.number = (v.spec).number WHERE NOT v.is_wrong
"""
# As text, because 1.0 is not 1.00.
_DIFFERING = """
    SELECT ARRAY(
        SELECT DISTINCT e FROM (
            SELECT e, kept::text AS whole, 1 AS sign FROM fs_stored.{name} kept
            UNION ALL SELECT e, derived::text, -1 FROM ({derived}) derived
        ) both_sides GROUP BY e, whole HAVING sum(sign) <> 0
    ), (SELECT count(*) FROM fs_stored.{name})
"""


def _has_kinds(connection: Connection) -> bool:
    [(version,)] = connection.execute("SELECT factstore.format()")
    return bool(version >= KINDS_FORMAT)


def define_kinds(connection: Connection) -> None:
    """Makes the relations, within a transaction that has locked out changes."""
    if _has_kinds(connection):
        connection.execute("SELECT fs.define_kinds()")


def refresh_kinds(connection: Connection) -> None:
    """Also stores their rows, unless another program is doing so. Call it outside a transaction."""
    if _has_kinds(connection):
        with suppress(errors.LockNotAvailable):
            connection.execute("CALL factstore.refresh_kinds()")


def list_kinds(connection: Connection, *, as_wanted: bool = False) -> tuple[list[Kind], Vocabulary]:
    if not _has_kinds(connection):
        return [], Vocabulary(connection.execute("SELECT factstore.vocabulary(NULL)").fetchall()[0][0])
    [(listed, stored)] = connection.execute("SELECT factstore.list_kinds(), factstore.vocabulary(NULL)")
    return kinds_from(listed, vocabulary := Vocabulary(stored), as_wanted=as_wanted), vocabulary


def wrong_rows(connection: Connection, repair: bool) -> dict[str, int]:
    """How many of each kind's stored rows differ from what the attributes' views give. Call it in a transaction."""
    kinds, vocabulary = list_kinds(connection)
    by_name, wrong = {kind.name: kind for kind in kinds}, {}
    connection.execute("SET LOCAL search_path = pg_catalog, current; SET LOCAL enable_nestloop = off")
    for name, number, tx, total in connection.execute(_PROGRESS).fetchall():
        connection.execute("SELECT set_config('factstore.as_of', %s, true)", [str(tx)])
        derived = over_attributes(by_name[name], vocabulary.with_role("same_as"))
        [(entities, count)] = connection.execute(_DIFFERING.format(name=quoted(name), derived=derived))
        if entities or count != total:
            wrong[name] = len(entities) or abs(count - total)
            if repair:
                connection.execute("SELECT fs.empty_kind(%s)", [number])
    connection.execute("SET LOCAL factstore.as_of = ''; SET LOCAL enable_nestloop = on")
    return wrong


def kind_warnings(connection: Connection) -> Iterator[str]:
    """For `doctor`."""
    refresh_kinds(connection)
    views = connection.execute("SELECT name, obstacle, cardinality(columns) FROM fs.kind_view").fetchall()
    for name, obstacle, columns in views:
        if obstacle:
            yield f"kinds.{name} cannot be brought up to date, because {obstacle}. End or drop that."
        if columns >= _MOST_COLUMNS:
            yield f"kinds.{name} has {_MOST_COLUMNS} columns, and gets no more. {_ELSEWHERE}"
    if len(views) >= _MOST_KINDS:
        yield f"It has {_MOST_KINDS} kinds, and gets no more. {_ELSEWHERE}"
