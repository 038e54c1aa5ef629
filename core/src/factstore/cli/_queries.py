"""Prints a query's answer as a table, JSON or CSV."""

import io
import sys
from collections.abc import Callable

import typer

import factstore

from .._model import limits
from ._output import print_json, print_table, printable


def print_query(
    run: Callable[..., "factstore.QueryResult"],
    max_rows: int | None,
    *,
    as_json: bool = False,
    as_csv: bool = False,
) -> None:
    """`run` takes the limits of `Store.query`. By default CSV has every row, since a file can't say it was cut."""
    if as_json and as_csv:
        raise typer.BadParameter("Choose one of --json and --csv.")
    if as_csv and max_rows is None:
        result = run(max_rows=limits.LARGEST_ID, max_bytes=limits.ALL_ROWS_BYTES)
        if result.truncated:
            raise factstore.QueryError("The answer has over 512 MB. Narrow it, or use `factstore export`.")
    else:
        result = run(max_rows=max_rows or limits.QUERY_ROWS)
    if as_json:
        print_json({key: part for key, part in vars(result).items() if key != "notes" or part})
    elif as_csv:
        _print_csv(result)
    else:
        print_table(result.columns, result.rows)
    for note in result.notes:
        print(printable(note), file=sys.stderr)
    if result.truncated:
        print(
            f"Only the first {len(result.rows):,} rows are shown. Raise --max-rows, or narrow the query.",
            file=sys.stderr,
        )


def _print_csv(result: "factstore.QueryResult") -> None:
    from ..files import write_csv

    write_csv(text := io.StringIO(newline=""), [result.columns, *result.rows])
    if sys.stdout.isatty():
        print(printable(text.getvalue().replace("\r\n", "\n"), keep="\n"), end="")
    else:
        sys.stdout.buffer.write(text.getvalue().encode())
