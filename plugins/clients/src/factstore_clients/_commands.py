"""`factstore setup`, and the command behind the Claude Code plugins."""

import os
from pathlib import Path
from typing import Annotated

import typer

import factstore
from factstore.cli import ActorOption, StoreArgument, StoreOption

ToolsOption = Annotated[
    str | None,
    typer.Option("--tools", metavar="GROUPS", help="Offer only these tools, as in `factstore mcp`."),
]


def setup(
    client: Annotated[str, typer.Argument(metavar="CLIENT", help="claude-code, cursor, codex or gemini.")],
    store: StoreOption = None,
    actor: ActorOption = None,
    write: Annotated[
        bool, typer.Option("--write", help="Merge the settings into the client's file.")
    ] = False,
    project: Annotated[
        Path | None,
        typer.Option("--project", metavar="DIR", help="For this project only. Default: for the user."),
    ] = None,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="What the client calls the server.")
    ] = "factstore",
    tools: ToolsOption = None,
) -> None:
    """Print the settings that connect an agent's client to a store, or write them.

    With --store, the actor is the client's name unless you name one. No password is printed or written.

    \b
    Example:
      factstore setup cursor --store acme --write
    """
    if store is None and actor is not None:
        raise typer.BadParameter(
            "--actor goes with --store. A credential in FACTSTORE_DSN has its own actor."
        )
    if store is None and write and not os.environ.get("FACTSTORE_DSN"):
        raise typer.BadParameter("Name a store with --store NAME, or set FACTSTORE_DSN to a credential.")
    answer = factstore.plugin_manager().hook.connect_client(
        client=client,
        name=name,
        store=store,
        actor=actor,
        hooks={},
        project=project,
        write=write,
        tools=tools,
    )
    if answer is None:
        raise typer.BadParameter(
            "Choose claude-code, cursor, codex or gemini. For ChatGPT and others, see docs/clients.md.",
            param_hint="CLIENT",
        )
    print(answer)
    if store is None:
        typer.echo(
            "The client must be started with a credential in FACTSTORE_DSN. With --store NAME it needs none.",
            err=True,
        )


def plugin_mcp(
    store: StoreArgument,
    packs: Annotated[list[str], typer.Argument(metavar="PACK...", help="Packs that the store needs.")],
    bare: Annotated[bool, typer.Option("--bare", help="Give a new store no other packs.")] = False,
    tools: ToolsOption = None,
) -> None:
    """Serve a store to a Claude Code plugin, making it first if need be."""
    from ._serve import serve

    serve(store, packs, bare, tools)
