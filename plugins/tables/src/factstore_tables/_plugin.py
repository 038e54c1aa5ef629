"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import factstore

if TYPE_CHECKING:
    import typer


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._commands import ask, kinds

    cli.command()(kinds)
    cli.command()(ask)


@factstore.hookimpl
def register_tools() -> Iterable["factstore.Tool"]:
    from ._tools import ASK

    return [ASK]


@factstore.hookimpl(optionalhook=True)
def explorer_attributes() -> Iterable[tuple[str, str]]:
    from ._questions import ATTRIBUTES

    return [(ident, "metadata") for ident in ATTRIBUTES]
