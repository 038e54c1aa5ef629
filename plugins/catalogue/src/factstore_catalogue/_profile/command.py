"""`factstore profile`. Every run of the CLI imports this module, so the readers are imported late."""

import os
import shlex
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

import factstore
from factstore.cli import JsonOption, StoreOption, open_store, print_json, print_table, printable

from .._options import Charset, DayFirst, DecimalComma, Timezone


def profile(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A CSV, TSV, XLSX, XLS, JSON or JSON Lines file.")
    ],
    store: StoreOption = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the draft mapping here.")] = None,
    table: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet or JSON list to read.")] = None,
    explode: Annotated[
        str | None, typer.Option(metavar="PATH", help="A list inside each JSON record, to read item by item.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="NAMES", help="For a file with no header: Date,Details,Amount.")
    ] = None,
    charset: Charset = None,
    day_first: DayFirst = None,
    decimal_comma: DecimalComma = None,
    timezone: Timezone = None,
    as_json: JsonOption = False,
) -> None:
    """Show what an export holds, and draft a mapping for it if none fits.

    \b
    Example:
      factstore profile returns.csv --store shop --save returns.toml
      factstore catalogue returns.csv --store shop --mapping returns.toml
    """
    from .._tables import ReadOptions, TableError, column_names
    from .report import profile_file

    options = ReadOptions(charset, day_first, decimal_comma, timezone, column_names(columns))
    has_store = store is not None or os.environ.get("FACTSTORE_DSN")
    with open_store(store, kind="read-only") if has_store else nullcontext() as opened:
        try:
            found = profile_file(file, options, store=opened, table_name=table, explode=explode)
        except TableError as error:
            raise factstore.FactstoreError(_safe(f"{file}: {error}")) from None
    if save and "draft" in found:
        _save(found["draft"], save)
    if as_json:
        print_json(found)
        return
    print(_safe(_headline(found)), end="\n\n")
    if found["columns"]:
        print_table(
            ["column", "type", "fill", "distinct", "examples", "remarks"], map(_row, found["columns"])
        )
    load = ["factstore", "catalogue", str(file), *(["--store", store] if store else [])]
    load += ["--charset", charset] if charset else []
    print(_safe("\n".join(["", *_findings(found), *_way_on(found, load, save)])))


def _safe(text: str) -> str:
    return printable(text, keep="\n")


def _save(draft: str, path: Path) -> None:
    try:
        if path.exists() and path.read_bytes() != draft.encode():
            raise factstore.FactstoreError(
                f"{path} exists, and may have been edited. Delete it, or name another."
            )
        path.write_bytes(draft.encode())
    except OSError as error:
        raise factstore.FactstoreError(f"Cannot write {path}: {error.strerror}.") from None


def _headline(found: dict[str, Any]) -> str:
    parts = [
        found["format"].upper(),
        found.get("charset"),
        found.get("separator") in (";", "|") and f"separated by {found['separator']}",
        "table" in found and f"table {found['table']}",
        found.get("header_line", 1) > 1 and f"header on line {found['header_line']}",
        f"{found['rows']:,} record{'s' * (found['rows'] != 1)}",
        "rows_sampled" in found and f"columns judged by the first {found['rows_sampled']:,}",
    ]
    return ", ".join(part for part in parts if part)


def _row(column: dict[str, Any]) -> list[object]:
    remarks = [
        "personal" in column
        and f"{'partly masked' if 'masked' in column else 'personal'}: {column['personal']}",
        "bad" in column and f"{column['bad']:,} bad: {column['first_bad']}",
        *(f"{one['found']} of {one['tried']} are {one['attribute']}" for one in column.get("in_store", ())),
    ]
    shown = [f"{column['fill']:.0%}", f"{column['distinct']:,}", " | ".join(column["examples"])]
    return [column["name"], column["type"], *shown, "; ".join(remark for remark in remarks if remark)]


def _findings(found: dict[str, Any]) -> Iterator[str]:
    listed = {
        "Candidate keys": [" + ".join(key) for key in found["keys"]] or ["none"],
        "Empty columns": found.get("empty_columns"),
        "Columns not shown": "columns_not_shown" in found and [str(found["columns_not_shown"])],
        "Other rows": [f"{name} {count:,}" for name, count in found.get("other_rows", {}).items()],
        "Other tables (--table)": found.get("other_tables"),
        "Lists (--explode)": found.get("lists"),
    }
    yield from (f"{title}: {', '.join(items)}" for title, items in listed.items() if items)
    yield from (f"Broken: {row}" for row in found.get("broken", ()))
    yield from found.get("notes", ())
    yield from (f"To settle before loading: {question}" for question in found.get("questions", ()))


def _way_on(found: dict[str, Any], load: list[str], save: Path | None) -> Iterator[str]:
    if "remembered" in found:
        yield f"\nThe store remembers the mapping {found['remembered']}, so this file needs no --mapping."
    if "remembered" in found and not save:
        yield f"Add --save FILE to change it, or load with:\n  {shlex.join(load)}"
    elif "mapping" in found:
        yield f"\nThe mapping {found['mapping']} fits, so no draft is needed. Load it with:\n  {shlex.join(load)}"
    elif "draft" in found and save:
        yield f"\nWrote a draft mapping to {save}. New attributes that it registers: {len(found.get('registers', ()))}."
        yield f"Check it, then load with:\n  {shlex.join([*load, '--mapping', str(save)])}"
    elif "draft" in found:
        yield f"\nNo known mapping fits. Add --save FILE to keep this draft:\n\n{found['draft'].rstrip()}"
