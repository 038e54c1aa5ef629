"""Adds the `mcp` command and the tools. Importing `mcp` takes about a second, so that waits for the command."""

import os
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from typing import Annotated

import typer

import factstore
from factstore.cli import ActorOption, StoreOption


@factstore.hookimpl
def register_commands(cli: typer.Typer) -> None:
    cli.command()(mcp)


@factstore.hookimpl(tryfirst=True)  # they lead the list, and keep their names
def register_tools() -> Iterable["factstore.Tool"]:
    from ._toolbox import OWN_TOOLS

    return OWN_TOOLS


@factstore.hookimpl
def after_install() -> None:
    from ._installs import note_install

    note_install()


def main() -> None:
    """The `factstore-mcp` program."""
    factstore.cli.main(["mcp", *sys.argv[1:]])


def mcp(
    store: StoreOption = None,
    actor: ActorOption = None,
    http: Annotated[bool, typer.Option("--http", help="Serve a team over HTTP, by bearer token.")] = False,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="With --http. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="With --http. Default: 8750.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name by which clients reach it. May be repeated."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="An Origin header to accept. May be repeated.")
    ] = None,
    tools: Annotated[
        str | None,
        typer.Option(
            metavar="GROUPS", help="Offer only these tools, such as kernel,documents. Default: all."
        ),
    ] = None,
) -> None:
    """Serve a store over MCP: to one agent on stdio, or to a team over HTTP.

    On stdio with --store, the actor is `agent` unless you name one.
    The tool `excise` is offered only there, and when FACTSTORE_EXCISE_DSN holds an excise credential.

    \b
    Examples:
      factstore mcp --store acme --actor claude
      factstore mcp --store acme --tools kernel,documents
      factstore mcp --store acme --http
    """
    if store is None and (actor is not None or not os.environ.get("FACTSTORE_DSN")):
        raise typer.BadParameter(
            "Name a store with --store NAME [--actor NAME], or set FACTSTORE_DSN to a credential."
        )
    if not http and (host or port is not None or allow_host or allow_origin):
        raise typer.BadParameter("--host, --port, --allow-host and --allow-origin go with --http.")
    if http and actor is not None:
        raise typer.BadParameter("Over HTTP each token has its own actor: see `factstore token`.")
    from ._startup import quick_imports

    with quick_imports():
        from ._server import serve_stdio
        from ._toolbox import parse_groups

    with redirect_stdout(sys.stderr):  # it runs plugins' code
        groups = None if tools is None else parse_groups(tools)
    if not http:
        serve_stdio(store, "agent" if actor is None else actor, groups)
        return
    from ._http import serve_http

    if store is None:
        dsn = os.environ["FACTSTORE_DSN"]
    else:
        dsn = factstore.Admin().saved_credential(store, "admin", kind="owner")
    serve_http(
        dsn, host or "127.0.0.1", 8750 if port is None else port, allow_host or (), allow_origin or (), groups
    )
