"""The shell of the `factstore` command: plugins add every command, and errors are printed without a traceback."""

import io
import logging
import os
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

import factstore

from .._model.errors import FactstoreError
from .._plugins.calling import collect
from .._plugins.manager import log
from ._options import AdminDsnOption
from ._output import print_json, printable

_HELP = """A fact store for AI agents: every value keeps who wrote it, when, and on what evidence.

\b
Examples:
  factstore demo
  factstore init acme
  factstore install acme payables
  factstore sync ./inbox --store acme
  factstore owed --store acme
  factstore setup claude-code --store acme
  factstore explore --review --store acme
  factstore query 'select * from kinds.documents' --store acme
"""


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"factstore {factstore.__version__}")
        raise typer.Exit


def _before_any_command(
    admin_dsn: AdminDsnOption = None,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    if admin_dsn is not None:
        factstore.Admin(admin_dsn)  # refuses an empty one, which in the environment would mean none
        os.environ["FACTSTORE_ADMIN_DSN"] = admin_dsn


def build_cli() -> typer.Typer:
    # Plain help: rich's would take longer to import than the rest of the start.
    cli = typer.Typer(
        help=_HELP, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )  # fmt: skip
    cli.callback()(_before_any_command)
    with redirect_stdout(sys.stderr):  # what a plugin prints as it loads is no part of a result
        collect("register_commands", cli=cli)
    return cli


def main(arguments: list[str] | None = None) -> None:
    """Run the command that the arguments name, by default the process's own, and exit."""
    arguments = sys.argv[1:] if arguments is None else arguments
    debugging = bool(os.environ.get("FACTSTORE_DEBUG"))
    logging.basicConfig(
        format="%(levelname)s: %(message)s", level=logging.DEBUG if debugging else logging.WARNING
    )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_cli()(arguments, prog_name="factstore")
    except Exception as error:
        log.debug("The traceback:", exc_info=error)
        failure = _explained(error)
        if "--json" in arguments:
            print_json(failure.details())
        print("error:", printable(str(failure), keep="\n"), file=sys.stderr)
        sys.exit(1)


def _explained(error: Exception) -> FactstoreError:
    if isinstance(error, FactstoreError):
        return error
    return FactstoreError(
        f"unexpected {type(error).__name__}: {error}\nSet FACTSTORE_DEBUG=1 for the details."
    )
