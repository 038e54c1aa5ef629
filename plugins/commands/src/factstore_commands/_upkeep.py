"""Commands that look after a store's data."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import factstore
from factstore.cli import AdminDsnOption, JsonOption, StoreArgument, print_json, print_result, printable

BackupFile = Annotated[Path, typer.Argument(metavar="FILE", help="The backup.")]


class _Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    parquet = "parquet"


def backup(
    store: StoreArgument,
    file: BackupFile,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    archive: Annotated[bool, typer.Option("--archive", help="Include the copies of documents.")] = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a store to one file, while writers carry on.

    \b
    Example:
      factstore backup acme acme.fsb
    """
    made = factstore.Admin(admin_dsn).backup(store, file, overwrite=overwrite, archive=archive)
    told = f"backed up {made.facts:,} facts, up to transaction {made.tx}, to {file}"
    if made.archive == "left out":
        told += "\nThe archive of documents is not in it. To include that, add --archive."
    elif archive:
        told += (
            "\nThe archive is in it."
            if made.archive == "included"
            else "\nThis machine has no archive for it."
        )
    print_result(as_json, made, told)


def restore(
    file: BackupFile,
    store: Annotated[str, typer.Argument(metavar="STORE", help="The name for the new store.")],
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Create a store from a backup that you trust.

    \b
    Example:
      factstore restore acme.fsb acme
    """
    admin = factstore.Admin(admin_dsn)
    held = admin.restore(file, store)
    if as_json:
        print_json({"store": store, "backup": held})
    else:
        print(f"restored store {store}: {held.facts:,} facts, up to transaction {held.tx}")
        if advice := admin.differing_values_advice(store):
            print(advice)
        print("Its actors are back, without credentials. Issue new ones with:")
        print(f"  factstore credential {store} ACTOR\n  factstore token {store} ACTOR")


def verify(
    store: StoreArgument,
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild what differs. Writers wait.")] = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check that all derived state equals the log.

    Exits with 1 if a fault remains.

    \b
    Example:
      factstore verify acme
    """
    result = factstore.Admin(admin_dsn).verify(store, repair=repair)
    if as_json:
        print_json(result)
    else:
        for label, faults in (("repaired", result.repaired), ("fault", result.faults)):
            for fault in faults:
                print(f"{label}: {fault.what}: {fault.count:,}")
        if result.unchecked:
            print(f"not checked, for want of their plugin: {', '.join(result.unchecked)}")
        if result.ok:
            print(f"ok: the store equals its log of {result.facts:,} facts, up to transaction {result.tx}")
    if not result.ok:
        if any(fault.repairable for fault in result.faults):
            advice = f"Run: factstore verify {shlex.quote(store)} --repair"
        else:
            advice = "The log itself is damaged. Restore a backup."
        typer.echo(f"error: the store has faults. {advice}", err=True)
        raise typer.Exit(1)


def compact(store: StoreArgument, admin_dsn: AdminDsnOption = None, as_json: JsonOption = False) -> None:
    """Rewrite a store's tables, so that erased rows leave its files.

    Readers and writers wait for each table in turn. It needs room for a copy of the largest.

    \b
    Example:
      factstore compact acme
    """
    before, after = factstore.Admin(admin_dsn).compact(store)
    print_result(
        as_json,
        {"bytes_before": before, "bytes_after": after},
        f"rewrote the tables of {store}: {before / 1e6:,.0f} MB before, {after / 1e6:,.0f} MB now",
    )


def export(
    store: StoreArgument,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    file_format: Annotated[_Format, typer.Option("--format", help="Parquet needs pyarrow.")] = _Format.jsonl,
    since: Annotated[
        str, typer.Option(metavar="WHEN", help="Start the log after this transaction, or at this time.")
    ] = "0",
    log_only: Annotated[
        bool, typer.Option("--log-only", help="Leave out the current state and the kinds.")
    ] = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the log, the current state and each kind as files.

    \b
    Example:
      factstore export acme ./march --format parquet --since 1204
    """
    admin = factstore.Admin(admin_dsn)
    made = admin.export(store, folder, format=file_format.value, since=since, current=not log_only)
    if as_json:
        print_json(made)
        return
    for name, rows in (made.rows | {f"kinds/{kind}": count for kind, count in made.kinds.items()}).items():
        print(f"{folder / name}.{made.format}: {rows:,} rows")
    print(f"To go on from here: --since {made.tx}")
    if made.excised and made.since:
        print(
            f"Entities erased since: {len(made.excised):,}. export.json lists them, to delete from your copies."
        )


def doctor(
    store: Annotated[str | None, typer.Argument(metavar="[STORE]", help="Default: every store.")] = None,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the set-up, and say what to do.

    Exits with 1 if there is a problem. A warning is none.

    \b
    Example:
      factstore doctor
    """
    findings = factstore.Admin(admin_dsn).doctor(store)
    ok = all(finding.level != "problem" for finding in findings)
    lines = [printable(f"{finding.level:8} {finding.subject}: {finding.message}") for finding in findings]
    print_result(as_json, {"ok": ok, "findings": findings}, "\n".join(lines))
    raise typer.Exit(0 if ok else 1)


COMMANDS = (backup, restore, verify, compact, export, doctor)
