"""`query`: one statement of the user's, in a sandbox, within limits of time, rows and bytes."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.pq import Format
from psycopg.sql import Literal

from .._model import limits
from .._model.errors import ConnectionFailed, QueryError
from .._model.results import QueryResult
from .._model.values import BadValue, encode_string
from .._postgres.connections import LOCAL_SETTINGS, Connection
from .._postgres.deadlines import deadline
from .._postgres.session import Session, TimeLimitReached, is_disconnection, reason_of
from .._vocabulary.catalog import UnknownAttribute
from .kinds import advice_on_kind, columns_of, read_kinds
from .known import rewrite, with_kinds_expanded
from .tokens import kinds_in, names_current_and_asof, quoted, with_kinds_as

Parameters = Sequence[Any] | Mapping[str, Any] | None

# One snapshot serves both the answer and the transaction it is reported to be as of.
_RUN = """
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL statement_timeout = {milliseconds};
    SELECT tx, set_config('factstore.as_of', CASE WHEN {as_of} IS NULL THEN '' ELSE tx::text END, true),
           set_config('factstore.checked', tx::text, true), set_config('factstore.known_at', {known_at}, true),
           {settings} {overdue}
    FROM factstore.transaction_at({as_of}) tx;
    SELECT * FROM factstore.run_query({sql}, {max_rows}, {max_bytes});
    FETCH 0 factstore_result
"""
_STORED_IF_CURRENT = "CASE WHEN factstore.kinds_are_stored(NULL) THEN {} ELSE {} END"
_SAME_KINDS = "; SELECT factstore.require_same_kinds()"
_OVERDUE_THEN = "CASE WHEN tx = factstore.transaction_at(NULL) THEN factstore.overdue()::text END"
# Advisory locks outlive a rollback.
_CLEAN_UP = "ROLLBACK; SELECT pg_advisory_unlock_all()"
_GRACE_SECONDS = 1.0

_BEFORE_THE_STORE = (
    "The store did not exist yet at that time, so this answer is about nothing. as_of shows what the store "
    "itself held. For what the sources said by then, use known_at."
)
_OVERDUE = (
    "Values that are valid from {} have not taken effect yet, because this read could not write to the store. "
    "So the answer may be out of date. known_at with today's date includes them."
)
_NOT_THE_PRESENT = (
    "This query names both current and asof, but under as_of both show the past. "
    "To compare with the present, send a second query without as_of."
)
_ARRAY_JOIN = (
    " Join an array through unnest: cross join unnest(l.part_of) whole join kinds.orders o on o.e = whole"
)
_QUOTE_ATTRIBUTES = 'Put an attribute\'s name in double quotes: "po/status".'
_COLUMNS_OF_A_VIEW = "An attribute's view has the columns e, v and tx; in history, also op."

_FIELD = re.compile(rb'"((?:[^"]++|"")*+)"[,)]|([^,)]*+)[,)]').findall
_ESCAPED = re.compile(rb'["\\](["\\])')
_MAY_NARROW = re.compile(r"\b(where|join|having|limit|fetch|exists)\b", re.IGNORECASE).search
_MISSING_COLUMN = re.compile('column "(.*)" does not exist')
_SINGLE_QUOTED_ATTRIBUTE = re.compile(r"syntax error at or near \"'\w+/\w+'\"")
_MISSING_RELATION = re.compile(r'relation "(?:current\.|history\.)?(.*)" does not exist')


class _TooManyEntities(Exception):
    """fs.known_in has asked for the whole attributes to be ranked."""


def bind(session: Session, sql: object, params: Parameters) -> str:
    """The statement with its parameters written in as quoted literals."""
    try:
        if not isinstance(sql, str) or not sql.strip():
            raise QueryError('Give one SQL statement, such as: select e, v from "po/status"')
        statement = encode_string(sql)
        if params is None:
            return statement
        with session.query_pool.connection() as connection:
            return psycopg.ClientCursor(connection).mogrify(statement, params)
    except BadValue as problem:
        raise QueryError(f"In the SQL: {problem}.") from None
    except (psycopg.Error, TypeError, ValueError) as error:
        raise QueryError(
            f"The parameters don't fit the SQL: {error}. Use %s with a list or %(name)s with a dict, and %% for a %."
        ) from None


def run_query(
    session: Session, sql: str, as_of: str | None, max_rows: int, max_bytes: int, known_at: str = ""
) -> QueryResult:
    """Values that have fallen due take effect first, unless the query is about a given transaction or known_at."""
    is_present = not known_at and not (as_of and as_of.isdecimal()) and session.has_claims()

    quicker = None if known_at else _on_stored_rows(session, sql)

    def run(chosen: Session) -> QueryResult:
        rest = as_of, max_rows, max_bytes, known_at, is_present
        if quicker:
            try:
                return run_query_on(chosen, sql, *rest, quicker)
            except TimeLimitReached:
                raise
            except QueryError:
                pass  # if the fault is the statement's, it is reported in the statement's own words
        return run_query_on(chosen, sql, *rest)

    result = session.on_replica(run)
    if result.notes and session.settle():
        result = session.on_replica(run)
    if result.as_of == 0 and as_of != "0":
        result.notes.append(_BEFORE_THE_STORE)
    if as_of and names_current_and_asof(sql):
        result.notes.append(_NOT_THE_PRESENT)
    return result


def _on_stored_rows(session: Session, sql: str) -> str | None:
    """Refreshes the kinds if the statement reads any, and returns one that reads their stored rows alone.

    The planner has statistics for those, and has none for a relation that adds changed rows to them.
    """
    if not ((kinds := kinds_in(sql)) and session.has_kinds()):
        return None
    session.refresh_kinds()
    if "set_config" in sql.lower():
        return None
    return with_kinds_as({name: f"fs_stored.{quoted(name)}" for name in kinds}, sql)


def all_rows(result: QueryResult) -> QueryResult:
    if result.truncated:
        raise QueryError("The query returned over 512 MB, and a part would mislead. Ask for less at a time.")
    return result


def run_query_known_at(
    session: Session,
    sql: str,
    as_of: str | None,
    max_rows: int,
    max_bytes: int,
    moment: datetime,
    rewrite_by_plugin: Callable[[str], str | None],
) -> QueryResult:
    """The statement's kinds are defined over attributes first, so a plugin's rewrite needs to know only of those."""
    whole = False
    if (named := kinds_in(sql)) and session.has_kinds():
        kinds = [kind for kind in read_kinds(session, as_wanted=True) if kind.name in named]
        sql, whole = with_kinds_expanded(session.cached_vocabulary(), kinds, sql), True
    rest = as_of, max_rows, max_bytes, moment.isoformat()
    if (rewritten := rewrite_by_plugin(sql)) is not None:
        return run_query(session, rewritten, *rest)
    session.require_claims("known_at")
    vocabulary = session.vocabulary()
    if not (vocabulary.with_role("issued_at") or session.read("SELECT FROM factstore.readings LIMIT 1")):
        raise QueryError(
            "No plugin provides known_at for this store, and nothing in it has a source. "
            "as_of shows what the store itself held at a time."
        )
    # A query that narrows nothing would rank a few dozen entities singly, only to start again.
    if not whole and _MAY_NARROW(sql):
        with suppress(_TooManyEntities):
            return run_query(session, rewrite(vocabulary, sql, moment, whole=False), *rest)
    return run_query(session, rewrite(vocabulary, sql, moment, whole=True), *rest)


def run_query_on(
    session: Session,
    sql: str,
    as_of: str | None,
    max_rows: int,
    max_bytes: int,
    known_at: str = "",
    notes_overdue: bool = False,
    on_stored_rows: str | None = None,
) -> QueryResult:
    patience = limits.QUERY_SECONDS + _GRACE_SECONDS  # the server should stop the query by itself
    for is_last_try in (False, True):
        overdue = threading.Event()
        try:
            with session.query_pool.connection() as connection, deadline(connection, patience, overdue):
                texts = {"sql": sql, "as_of": as_of, "known_at": known_at}
                literals = {name: Literal(text).as_string(connection) for name, text in texts.items()}
                if on_stored_rows:
                    literals["sql"] = _STORED_IF_CURRENT.format(
                        Literal(on_stored_rows).as_string(connection), literals["sql"]
                    )
                script = (_RUN + _SAME_KINDS if on_stored_rows else _RUN).format(
                    **literals,
                    milliseconds=round(limits.QUERY_SECONDS * 1000),
                    settings="" if connection.is_direct else f"{LOCAL_SETTINGS},",
                    overdue=_OVERDUE_THEN if notes_overdue else "NULL",
                    max_rows=max_rows,
                    max_bytes=max_bytes,
                )
                return _execute(connection, script, max_bytes)
        except psycopg.Error as error:
            if overdue.is_set() or isinstance(error, psycopg.errors.QueryCanceled):
                raise TimeLimitReached(
                    f"The query was stopped at its time limit of {limits.QUERY_SECONDS:g} s. "
                    "Filter earlier, or check that every join has a condition."
                    + (_ARRAY_JOIN if kinds_in(sql) and re.search(r"(?i)\bany\s*\(|@>|<@", sql) else "")
                ) from None
            if error.sqlstate == "FS001":
                raise _TooManyEntities(reason_of(error)) from None
            if not is_disconnection(error):
                raise QueryError(_explain(session, sql, error)) from None
            session.query_pool.discard_idle()
            if is_last_try:
                raise ConnectionFailed(f"The connection to Postgres was lost: {reason_of(error)}") from None
    raise AssertionError("the last try returns or raises")


def _execute(connection: Connection, script: str, max_bytes: int) -> QueryResult:
    cursor = connection.cursor()
    try:
        cursor.execute(f"{script}; {_CLEAN_UP}", prepare=False)
    except BaseException:
        if not connection.closed:
            connection.execute(_CLEAN_UP, prepare=False)
        raise
    # Results are numbered as the statements of _RUN are.
    [(tx, *_, overdue_since)] = cursor.set_result(2).fetchall()
    literals = [literal for (literal,) in cursor.set_result(3)]
    columns = cursor.set_result(4).description or []
    if literals == [None]:
        raise QueryError(
            f"The first row alone is over {max_bytes:,} bytes. Select less of it, as with left(v, 1000)."
        )
    adapters = Transformer(connection)
    loaders = [adapters.get_loader(column.type_code, Format.TEXT).load for column in columns]
    return QueryResult(
        columns=[column.name for column in columns],
        rows=[_parse_row(literal.encode(), loaders) for literal in literals if literal is not None],
        truncated=bool(literals) and literals[-1] is None,
        as_of=tx or 0,
        notes=[_OVERDUE.format(overdue_since)] if overdue_since else [],
    )


def _parse_row(literal: bytes, loaders: Sequence[Callable[[bytes], Any]]) -> list[Any]:
    """A record literal, such as (1,,"a ""b"" c"), where an empty field is NULL and "" an empty string."""
    row: list[Any] = []
    place = 1
    for load, (inside, bare) in zip(loaders, _FIELD(literal, 1), strict=False):
        is_quoted = literal[place] == ord('"')
        place += (len(inside) + 3) if is_quoted else (len(bare) + 1)
        if not is_quoted and not bare:
            row.append(None)
            continue
        text = _ESCAPED.sub(rb"\1", inside) if is_quoted else bare
        try:
            row.append(load(text))
        except (psycopg.DataError, ValueError, NotImplementedError, RecursionError):
            row.append(text.decode(errors="replace"))  # such as the date 'infinity', which Python lacks
    return row


def _advice_on_quotes(sql: str, reason: str) -> str:
    """For a column that doesn't exist, if it may be a text in the wrong quotes or an attribute in none."""
    if not (missing := _MISSING_COLUMN.fullmatch(reason)):
        return ""
    name = missing[1]
    if "/" not in name and f'"{name}"' in sql:
        return f"Double quotes name a column. Put text in single quotes: '{name}'. "
    return f"{_QUOTE_ATTRIBUTES} " if f"{name}/" in sql else ""


def _explain(session: Session, sql: str, error: psycopg.Error) -> str:
    reason, hint = reason_of(error), error.diag.message_hint
    if "multi-query plan" in reason:
        return "query takes one statement. Send each in a call of its own."
    if isinstance(error, psycopg.errors.InvalidCursorDefinition | psycopg.errors.ReadOnlySqlTransaction) or (
        "cannot insert into" in reason or "cannot update" in reason or "cannot delete from" in reason
    ):
        return "query only reads: send one SELECT. To change the store, use transact."
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        hint = "A query can read the views in kinds, current and history, and nothing else."
    elif (missing := _MISSING_RELATION.fullmatch(reason)) and (advice := advice_on_kind(session, missing[1])):
        hint = advice
    elif missing:
        try:
            session.vocabulary().named(missing[1])
        except UnknownAttribute as problem:
            hint = f'Each attribute is a view, named in double quotes: "po/status". This is an {problem}.'
    elif reason == 'syntax error at or near "/"' or _SINGLE_QUOTED_ATTRIBUTE.fullmatch(reason):
        hint = _QUOTE_ATTRIBUTES
    elif isinstance(error, psycopg.errors.UndefinedColumn):
        columns = columns_of(session, kinds_in(sql))
        hint = f"{hint or ''} {_advice_on_quotes(sql, reason)}{columns or _COLUMNS_OF_A_VIEW}".strip()
    if (position := error.diag.internal_position) and (text := error.diag.internal_query):
        start = int(position) - 1
        reason += f" (at: {' '.join(text[start : start + 40].split()) or 'the end'})"
    return f"{reason.rstrip('.')}. {hint or ''}".strip()
