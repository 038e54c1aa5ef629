"""Commands about who may use a store."""

import sys
from typing import Annotated

import typer

import factstore
from factstore.cli import AdminDsnOption, JsonOption, StoreArgument, print_json, print_result, print_table

ReadOnly = Annotated[bool, typer.Option("--read-only", help="It may only read.")]
Excise = Annotated[bool, typer.Option("--excise", help="It may read and excise.")]
Owner = Annotated[
    bool, typer.Option("--owner", help="It may also change any attribute, and write owner-only ones.")
]


def _kind(read_only: bool, excise: bool, owner: bool) -> str:
    kinds = [
        kind for kind, chosen in (("read-only", read_only), ("excise", excise), ("owner", owner)) if chosen
    ]
    if len(kinds) > 1:
        raise typer.BadParameter("Choose one of --read-only, --excise and --owner.")
    return kinds[0] if kinds else "writer"


def actor(
    store: StoreArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The agent, script or person.")],
    read_only: ReadOnly = False,
    excise: Excise = False,
    owner: Owner = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Create an actor, and print its credential.

    The credential is alone on the last line, and is shown only once. By default it may write.
    An actor of that name that exists already gets one more credential.

    \b
    Example:
      export FACTSTORE_DSN=$(factstore actor acme importer | tail -n 1)
    """
    made = factstore.Admin(admin_dsn).actor(store, name, kind=_kind(read_only, excise, owner))
    print_result(as_json, made, f"actor {made.actor}\n{made.dsn}")


def credential(
    store: StoreArgument,
    actor: Annotated[str, typer.Argument(metavar="ACTOR", help="The actor's ID or name.")],
    read_only: ReadOnly = False,
    excise: Excise = False,
    owner: Owner = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a new credential for an existing actor.

    \b
    Example:
      factstore credential acme importer --read-only
    """
    made = factstore.Admin(admin_dsn).credential(store, actor, kind=_kind(read_only, excise, owner))
    print_result(as_json, made, made.dsn)


def token(
    store: StoreArgument,
    actor: Annotated[str, typer.Argument(metavar="ACTOR", help="The agent's name. Made if it is new.")],
    read_only: ReadOnly = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a new bearer token for `mcp --http`.

    It is shown only once. By default it may write.

    \b
    Example:
      factstore token acme claude
    """
    made = factstore.Admin(admin_dsn).token(store, actor, kind="read-only" if read_only else "writer")
    if not as_json:
        print(f"Token {made.id} is for actor {made.actor}. It is shown only once.", file=sys.stderr)
    print_result(as_json, made, made.token)


def credentials(store: StoreArgument, admin_dsn: AdminDsnOption = None, as_json: JsonOption = False) -> None:
    """List a store's logins and tokens, without secrets.

    \b
    Example:
      factstore credentials acme
    """
    found = factstore.Admin(admin_dsn).credentials(store)
    if as_json:
        print_json(found)
    else:
        rows = [
            (one.id, one.name, one.kind, one.type, one.created_at.replace(microsecond=0)) for one in found
        ]
        print_table(("id", "actor", "kind", "type", "created"), rows)


def revoke(
    store: StoreArgument,
    actor: Annotated[str, typer.Argument(metavar="ACTOR", help="The actor's ID or name.")],
    id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Only this one, as `credentials` lists it.")
    ] = None,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """End an actor's logins and tokens at once.

    Their open connections are closed, and a write in flight is rolled back.
    What the actor wrote stays; `revert` undoes that.

    \b
    Examples:
      factstore revoke acme importer
      factstore revoke acme importer --id 5f0c2a9e
    """
    ended = factstore.Admin(admin_dsn).revoke(store, actor, id=id)
    lines = "\n".join(f"revoked {one.kind} {one.type} {one.id}" for one in ended)
    print_result(as_json, ended, lines or "nothing to revoke: the actor has no login or token")


COMMANDS = (actor, credential, token, credentials, revoke)
