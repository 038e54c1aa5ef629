"""The hooks. Every run of the CLI imports this module, so the work is imported late."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import factstore

from . import _hookspecs

if TYPE_CHECKING:
    import typer


@factstore.hookimpl
def register_hookspecs() -> list[object]:
    return [_hookspecs]


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._commands import plugin_mcp, setup

    cli.command()(setup)
    cli.command(hidden=True)(plugin_mcp)


@factstore.hookimpl
def connect_client(
    client: str,
    name: str,
    store: str | None,
    actor: str | None,
    hooks: Mapping[str, Sequence[str] | Sequence[Sequence[str]]],
    project: Path | None,
    write: bool,
    tools: str | None = None,
) -> str | None:
    from ._clients import CLIENTS
    from ._connect import connect

    if client not in CLIENTS:
        return None
    return connect(
        CLIENTS[client], name, store, client if actor is None else actor, hooks, project, write, tools
    )
