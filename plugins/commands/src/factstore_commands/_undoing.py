"""Commands that take things back: revert, excise, and lifting an erasure."""

import os
import sys
from collections import Counter
from typing import Annotated

import typer

import factstore
from factstore.cli import (
    ActorOption,
    AdminDsnOption,
    JsonOption,
    StoreArgument,
    StoreOption,
    open_store,
    print_json,
    print_result,
    print_table,
)

from ._inputs import DryRun, RefArgument, parse_ref

_LEFT_SHOWN = 50


def revert(
    tx: Annotated[int | None, typer.Option("--tx", metavar="ID", help="One transaction.")] = None,
    actor: Annotated[
        str | None, typer.Option("--actor", metavar="NAME", help="This actor's transactions, with --since.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="From a date or instant, or after a transaction ID; 0 for all."),
    ] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="All that was read from this file.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="REF", help="All that rests on this source: an ID, or document/hash=HASH."),
    ] = None,
    dry_run: DryRun = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Undo a transaction, a file, or an actor's work since some time.

    Values that others have changed since are left alone, and listed.
    With --store it acts as an owner. A writer's credential in FACTSTORE_DSN may revert only its own work.

    \b
    Examples:
      factstore revert --file orders.csv --store acme
      factstore revert --actor importer --since 2026-03-15 --dry-run --store acme
    """
    chosen = sum(given is not None for given in (tx, actor, file, source))
    if chosen != 1 or (actor is None) != (since is None):
        raise typer.BadParameter("Give either --tx, --file, --source, or both --actor and --since.")
    reference = None if source is None else parse_ref(source)
    with open_store(store, kind="owner") as opened:
        result = opened.revert(tx=tx, actor=actor, since=since, file=file, source=reference, dry_run=dry_run)
    if as_json:
        print_json(result)
        return
    if not result.reverted:
        print("nothing to revert")
        return
    ops = Counter(fact.op for fact in result.facts)
    print(
        f"{'dry run' if dry_run else f'transaction {result.tx}'}: {len(result.reverted)} reverted, with "
        f"{ops['assert']} values restored, {ops['retract']} retracted and {len(result.left)} left alone"
    )
    if result.left:
        rows = [(one.e, one.a, one.v, one.reason) for one in result.left[:_LEFT_SHOWN]]
        print_table(["entity", "attribute", "value", "left because"], rows)
    if len(result.left) > _LEFT_SHOWN:
        print(f"and {len(result.left) - _LEFT_SHOWN} more, which --json lists", file=sys.stderr)


def excise(
    ref: RefArgument,
    attribute: Annotated[
        list[str] | None, typer.Option(metavar="IDENT", help="Only this attribute. May be repeated.")
    ] = None,
    duplicates: Annotated[
        bool, typer.Option("--duplicates", help="Also the entities merged with it.")
    ] = False,
    dry_run: DryRun = False,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm that it cannot be undone.")] = False,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase an entity's facts and their history, for good.

    Without --yes it shows what would go.
    Without --store, it needs an excise credential in FACTSTORE_EXCISE_DSN or FACTSTORE_DSN.

    \b
    Example:
      factstore excise shopify/customer_id=207119551 --duplicates --yes --store acme
    """
    reference, is_preview = parse_ref(ref), dry_run or not yes
    dsn = os.environ.get("FACTSTORE_EXCISE_DSN") if store is None and actor is None else None
    kind = "read-only" if is_preview and actor is None else "excise"
    with factstore.connect(dsn) if dsn else open_store(store, actor, kind=kind) as opened:
        if dsn and os.environ.get("FACTSTORE_DSN"):
            with factstore.connect() as usual:
                opened.require_same_store(usual)
        going = opened.preview_excision(reference, attribute or None, duplicates=duplicates)
        whole = (
            going if duplicates else opened.preview_excision(reference, attribute or None, duplicates=True)
        )
        tx = None if is_preview else opened.excise(reference, attribute or None, duplicates=duplicates)
    if as_json:
        print_json({"tx": tx, "entities": going})
    elif tx:
        print(f"excised in transaction {tx}")
    else:
        rows = [(one.e, name, count) for one in going for name, count in (one.facts | one.rows).items()]
        print_table(["entity", "attribute or table", "would erase"], rows)
    if going[0].mentioned_in and not as_json:
        print("\nThese documents still speak of it. To erase one, excise its entity.")
        print_table(["entity", "document"], [(one["e"], one["title"]) for one in going[0].mentioned_in])
    if others := sorted({one.e for one in whole} - {one.e for one in going}):
        print(f"--duplicates would also erase these entities: {', '.join(map(str, others))}", file=sys.stderr)
    if not (yes or dry_run):
        raise typer.BadParameter("Nothing was erased. It cannot be undone: add --yes to go on.")


def lift_erasure(
    store: StoreArgument,
    key: Annotated[str, typer.Argument(metavar="KEY", help="The erased key, as ATTRIBUTE=VALUE.")],
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let an erased key be written again.

    \b
    Example:
      factstore lift-erasure acme shopify/customer_id=207119551
    """
    with factstore.Admin(admin_dsn).connect(store) as opened:
        tx = opened.lift_erasure(parse_ref(key))
    print_result(as_json, {"tx": tx}, f"lifted in transaction {tx}")


COMMANDS = (revert, excise, lift_erasure)
