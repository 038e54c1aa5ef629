"""The SQL box, and its answer as CSV."""

import io
from functools import partial
from typing import Any

from starlette.responses import Response

from factstore import FactstoreError, QueryError
from factstore.files import write_csv

from .._visit import Visit

_SHOWN, _DOWNLOADED, _LONGEST = 500, 100_000, 100_000
_TOO_LONG = f"A query here may have {_LONGEST:,} characters. Run a longer one with `factstore query`."


def _statement(visit: Visit) -> str:
    """A form sends each line break as CRLF, also inside a quoted text."""
    return visit.text("sql").replace("\r\n", "\n")


def _checked(sql: str) -> str:
    if len(sql) > _LONGEST:
        raise QueryError(_TOO_LONG)
    return sql


def page(visit: Visit) -> dict[str, Any]:
    sql = _statement(visit)
    content = {"sql": sql, "result": None, "problem": None, "longest": _LONGEST, "too_long": _TOO_LONG}
    try:
        return content | {"result": visit.query(_checked(sql), max_rows=_SHOWN) if sql else None}
    except QueryError as error:
        return content | {"problem": str(error)}


def download(visit: Visit) -> Response:
    """`shown` is the transaction that the answer on the screen was as of."""
    ask = partial(
        visit.store.query, _checked(_statement(visit)), known_at=visit.known_at, max_rows=_DOWNLOADED
    )
    tx = visit.number("shown") or visit.tx
    # The present is quicker to read, and is right unless something is written meanwhile.
    result = ask() if visit.time != "as_of" and tx == visit.tx else None
    if result is None or result.as_of != tx:
        result = ask(as_of=tx)
    if result.truncated:  # a file can't say that it was cut
        raise FactstoreError(
            "The answer has over 100,000 rows or 64 MB. Narrow it, or use `factstore export`."
        )
    write_csv(text := io.StringIO(newline=""), [result.columns, *result.rows])
    headers = {"Content-Disposition": 'attachment; filename="query.csv"'}
    return Response(text.getvalue().encode("utf-8-sig"), headers=headers, media_type="text/csv")
