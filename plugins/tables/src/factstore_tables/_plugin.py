"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import factstore

if TYPE_CHECKING:
    import typer


class TablesHooks:
    @factstore.hookspec
    def overview_waiting(self, store: "factstore.Store") -> Iterable[str] | None:
        """Return a short sentence for each thing that awaits reading or review, for the tool `overview`."""


@factstore.hookimpl
def register_hookspecs() -> Iterable[object]:
    return [TablesHooks]


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._commands import ask, kinds

    cli.command()(kinds)
    cli.command()(ask)


@factstore.hookimpl
def register_tools() -> Iterable["factstore.Tool"]:
    from ._tools import ASK, OVERVIEW

    return [OVERVIEW, ASK]


@factstore.hookimpl(optionalhook=True)
def explorer_attributes() -> Iterable[tuple[str, str]]:
    from ._questions import ATTRIBUTES

    return [(ident, "metadata") for ident in ATTRIBUTES]
