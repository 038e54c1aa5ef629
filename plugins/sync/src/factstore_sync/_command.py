"""`factstore sync`. Every run of the CLI imports this module, so the work is imported late."""

import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from factstore.cli import (
    ActorOption,
    JsonOption,
    StoreOption,
    open_store,
    print_result,
    printable,
    progress_bar,
)
from factstore.replies import to_json

if TYPE_CHECKING:
    from ._run import Report

_MOST_SHOWN = 20


def sync(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A folder, or one file.")],
    store: StoreOption = None,
    actor: ActorOption = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep going as files arrive, until Ctrl-C.")] = False,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For times that name none, such as Europe/Berlin.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="For dates that fit both orders.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Do all that needs no model with a folder.

    Loads the exports and bank statements that the store knows, records e-invoices, and archives the rest for
    search. It is safe to repeat. Exits with 1 if something that should have loaded did not.

    \b
    Example:
      factstore sync ./inbox --store acme
    """
    from . import _run

    with open_store(store, actor) as opened:

        def run() -> "Report":
            with progress_bar() as progress:
                return _run.sync(opened, path, timezone=timezone, day_first=day_first, progress=progress)

        if watch:
            told: list[str] = []
            with suppress(KeyboardInterrupt):
                for report in _run.watch(path, run):
                    print(to_json(report) if as_json else "\n".join(_lines(report, told)), flush=True)
                    told = [*report.waiting, *report.problems]
            return
        report = run()
    print_result(as_json, report, "\n".join(_lines(report)))
    if not report.ok:
        print(f"error: not everything was loaded. Problems: {len(report.problems):,}.", file=sys.stderr)
        raise typer.Exit(1)


def _lines(report: "Report", told: Collection[str] = ()) -> Iterator[str]:
    yield f"Files: {report.files:,}.{'' if report.changed else ' Nothing has changed.'}"
    for title, sentences in (
        ("Changed", report.changed),
        ("Problems", report.problems),
        ("Waiting", report.waiting),
    ):
        if news := [sentence for sentence in sentences if sentence not in told]:
            yield title
            yield from (f"  {printable(sentence)}" for sentence in news[:_MOST_SHOWN])
            if news[_MOST_SHOWN:]:
                yield f"  and {len(news) - _MOST_SHOWN:,} more; --json lists them all"
