"""`factstore catalogue`. Every run of the CLI imports this module, so the loader is imported late."""

import gc
import sys
from pathlib import Path
from typing import Annotated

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

from ._options import Charset, DayFirst, DecimalComma, Timezone


def catalogue(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Exports, or folders of them.")],
    store: StoreOption = None,
    actor: ActorOption = None,
    mapping: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A mapping of your own. May be repeated.")
    ] = None,
    exported_at: Annotated[
        str | None, typer.Option(metavar="WHEN", help="When the files were exported, such as 2026-03-31.")
    ] = None,
    account: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Whose files they are, to keep two accounts' rows apart."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report without writing.")] = False,
    charset: Charset = None,
    day_first: DayFirst = None,
    decimal_comma: DecimalComma = None,
    timezone: Timezone = None,
    as_json: JsonOption = False,
) -> None:
    """Load exports into one linked index.

    Exits with 1 if a file, row or cell did not load. The rest is loaded all the same.

    \b
    Example:
      factstore catalogue ./exports --store acme
    """
    from ._load import Load
    from ._mapping import read_mapping
    from ._summary import summary
    from ._tables import ReadOptions

    gc.set_threshold(100_000)  # each batch makes tens of thousands of objects, and no cycles
    options = ReadOptions(charset, day_first, decimal_comma, timezone)
    mappings = list(map(read_mapping, mapping or ()))
    with open_store(store, actor) as opened, progress_bar() as progress:
        load = Load(opened, mappings, options, exported_at, dry_run, progress=progress, account=account)
        report = load.run(paths)
    print_result(as_json, report, "\n".join(map(printable, summary(report))))
    if not report.ok:
        count = sum(bool(file.error or file.problems) for file in report.files)
        print(f"error: not everything was loaded. Files with problems: {count:,}.", file=sys.stderr)
        raise typer.Exit(1)
