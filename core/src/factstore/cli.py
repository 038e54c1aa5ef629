"""For plugins that add commands: the shared options, and output in the CLI's style."""

import codecs
import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

import factstore

if TYPE_CHECKING:
    from factstore import Store

__all__ = [
    "ActorOption",
    "AdminDsnOption",
    "JsonOption",
    "StoreArgument",
    "StoreOption",
    "open_store",
    "print_json",
    "print_table",
    "printable",
]

StoreArgument = Annotated[str, typer.Argument(metavar="STORE", help="The store's name.")]
StoreOption = Annotated[
    str | None,
    typer.Option("--store", metavar="NAME", help="The store to use. Default: the one in FACTSTORE_DSN."),
]
ActorOption = Annotated[
    str | None,
    typer.Option("--actor", metavar="NAME", help="With --store: whom to act as. Made on first use."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AdminDsnOption = Annotated[
    str | None,
    typer.Option(
        "--admin-dsn",
        metavar="DSN",
        help="The server. Default: FACTSTORE_ADMIN_DSN, else the local Postgres.",
    ),
]

# Stored text must not move the cursor, recolour the terminal or reverse a line.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7e]")


def open_store(store: str | None, actor: str | None = None, *, kind: str = "writer") -> "Store":
    """The store that --store and --actor name, with a saved credential of that kind; else FACTSTORE_DSN's."""
    if store is not None:
        # Reading as an actor that every store has leaves the log alone.
        default = "admin" if kind == "read-only" else "cli"
        name = default if actor is None else actor
        return factstore.connect(factstore.Admin().saved_credential(store, name, kind=kind))
    if actor is not None:
        raise typer.BadParameter(
            "--actor goes with --store. A credential in FACTSTORE_DSN has its own actor."
        )
    if not os.environ.get("FACTSTORE_DSN"):
        raise typer.BadParameter("Name a store with --store NAME, or set FACTSTORE_DSN to a credential.")
    return factstore.connect()


def print_json(value: object) -> None:
    """One JSON value: indented on a terminal, else on one line. Decimals become strings."""
    from ._model.json import to_json

    text = to_json(value, indent=2 if sys.stdout.isatty() else None)
    # JSON's own escapes keep the value whole where stdout isn't UTF-8, and keep a terminal safe.
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    risky = _UNPRINTABLE if is_utf8 else _BEYOND_ASCII
    print(risky.sub(lambda found: "\n" if found[0] == "\n" else json.dumps(found[0])[1:-1], text))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, one line a row, with nothing cut."""
    from rich.cells import cell_len

    cells = [[_cell(value) for value in row] for row in (columns, *rows)]
    widths = [min(60, max(cell_len(row[column]) for row in cells)) for column in range(len(columns))]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print(
            "  ".join(
                text + " " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)
            ).rstrip()
        )


def _cell(value: object) -> str:
    from ._model.json import plain, to_json

    shown = plain(value)
    return printable("" if shown is None else shown if isinstance(shown, str) else to_json(shown))


def printable(text: str, *, keep: str = "") -> str:
    """Text that is safe on a terminal: control characters, but for those in `keep`, appear as escapes."""

    def escaped(found: re.Match[str]) -> str:
        return found[0] if found[0] in keep else found[0].encode("unicode_escape").decode()

    return _UNPRINTABLE.sub(escaped, text)
