"""The arguments and options that commands share, and opening the store that they name."""

import getpass
import os
from typing import Annotated

import typer

import factstore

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
CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
AsOfOption = Annotated[
    str | None,
    typer.Option(
        "--as-of", metavar="WHEN", help="A transaction ID, a date or an instant: the store as it was."
    ),
]
KnownAtOption = Annotated[
    str | None,
    typer.Option(
        "--known-at", metavar="WHEN", help="A date or an instant: what the sources issued by then said."
    ),
]
AdminDsnOption = Annotated[
    str | None,
    typer.Option(
        "--admin-dsn",
        metavar="DSN",
        help="The server. Default: FACTSTORE_ADMIN_DSN, else the local Postgres.",
    ),
]


def open_store(store: str | None, actor: str | None = None, *, kind: str = "writer") -> "factstore.Store":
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


def open_store_as_person(store: str | None, actor: str | None = None) -> "factstore.Store":
    """For what a person must answer for. With --store and no --actor, the actor has their login name."""
    if store is not None and actor is None:
        try:
            actor = getpass.getuser()
        except (OSError, KeyError):
            raise typer.BadParameter("Say who you are with --actor NAME.") from None
    return open_store(store, actor)
