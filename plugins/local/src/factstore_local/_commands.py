"""The `factstore local` commands."""

import typer

from factstore.cli import JsonOption, print_json

from . import LocalPostgres

local = typer.Typer(
    help="Manage the Postgres that factstore runs when no admin DSN is set.\n\n"
    "Example: factstore local status",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@local.command()
def start(as_json: JsonOption = False) -> None:
    """Start the server, setting it up the first time.

    Other commands start it when they need it, so this is rarely necessary.

    Example: factstore local start
    """
    server = LocalPostgres()
    server.start()
    _report(server, as_json)


@local.command()
def stop(as_json: JsonOption = False) -> None:
    """Stop the server. The data stays.

    Clients are disconnected. The next one to connect starts it again.

    Example: factstore local stop
    """
    server = LocalPostgres()
    server.stop()
    _report(server, as_json)


@local.command()
def status(as_json: JsonOption = False) -> None:
    """Show the server's state and where its files are.

    Starts and creates nothing.

    Example: factstore local status --json
    """
    _report(LocalPostgres(), as_json)


@local.command()
def dsn() -> None:
    """Print the superuser's DSN, with its password.

    Starts the server if need be.

    Example: export FACTSTORE_ADMIN_DSN="$(factstore local dsn)"
    """
    typer.echo(LocalPostgres().start())


def _report(server: LocalPostgres, as_json: bool) -> None:
    details = server.status()
    if as_json:
        print_json(details)
        return
    state = details.pop("state")
    if state != "absent":
        typer.echo(f"local Postgres is {state}")
    elif details["data"]:
        typer.echo("local Postgres has lost its data folder")
    else:
        typer.echo("local Postgres is not set up; `factstore local start` does that")
    for name, value in details.items():
        if value is not None:
            typer.echo(f"  {name:<7}{value}")
