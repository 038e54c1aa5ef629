"""Commands that write facts and attributes."""

import sys
from collections import Counter
from typing import Annotated, Any

import typer

import factstore
from factstore.cli import ActorOption, JsonOption, StoreOption, open_store, print_json, print_table, printable

from ._inputs import DryRun, parse_ref, read_items

FileArgument = Annotated[str, typer.Argument(metavar="FILE", help="A JSON list, or JSON Lines; - for stdin.")]
_OUTRANKED_SHOWN = 20


def transact(
    file: FileArgument,
    source: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Whose claims the facts are: an ID, or document/hash=HASH."),
    ] = None,
    issued_at: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="With --source: a date or an instant. Default: the source's own."),
    ] = None,
    series: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="With --source: the run of exports that it belongs to."),
    ] = None,
    dry_run: DryRun = False,
    owner: Annotated[bool, typer.Option("--owner", help="With --store: use an owner credential.")] = False,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the facts in a file, as one transaction.

    With --source they take effect unless a later claim outranks them, and each may have a valid_from.

    \b
    Example:
      echo '[{"e": ["po/number", "PO-7"], "a": "po/status", "v": "sent"}]' |
        factstore transact - --store acme
    """
    if source is None and (issued_at is not None or series is not None):
        raise typer.BadParameter("--issued-at and --series go with --source, such as document/hash=HASH.")
    reference = None if source is None else parse_ref(source)
    facts = read_items(file, "facts")
    with open_store(store, actor, kind="owner" if owner else "writer") as opened:
        result = opened.transact(facts, dry_run=dry_run, source=reference, issued_at=issued_at, series=series)
    if as_json:
        print_json(result)
        raise typer.Exit(1 if result.errors else 0)
    if result.errors:
        raise factstore.TransactError(result.errors)
    ops = Counter(fact.op for fact in result.facts)
    opening = "dry run" if dry_run else f"transaction {result.tx}" if result.tx else "nothing written"
    unchanged = len(set(result.unchanged) - set(result.outranked))
    counts = f"{ops['assert']} asserted, {ops['retract']} retracted, {unchanged} unchanged"
    print(
        f"{opening}: {counts}" + (f", {len(result.outranked)} outranked or upcoming" * bool(result.outranked))
    )
    if result.outranked:
        _print_outranked(facts, result.outranked)
    if created := [(name, e) for name, e in result.tempids.items() if name != "tmp:tx"]:
        print_table(["temporary ID", "entity"], created)


def _print_outranked(facts: list[Any], indexes: list[int]) -> None:
    rows = [(index, *map(facts[index].get, ("e", "a", "v"))) for index in indexes[:_OUTRANKED_SHOWN]]
    print_table(["not in effect", "entity", "attribute", "value"], rows)
    if len(indexes) > len(rows):
        print(f"and {len(indexes) - len(rows):,} more, which --json lists", file=sys.stderr)


def register(
    file: FileArgument, store: StoreOption = None, actor: ActorOption = None, as_json: JsonOption = False
) -> None:
    """Register the attributes in a file, all or none.

    \b
    Example:
      echo '[{"ident": "po/note", "type": "string", "doc": "A remark on a purchase order."}]' |
        factstore register - --store acme
    """
    specs = read_items(file, "attributes")
    with open_store(store, actor) as opened:
        result = opened.register_attribute(specs)
    if as_json:
        print_json(result)
        return
    print(f"{len(result.registered)} registered, {len(result.existing)} there already")
    for note in result.notes:
        print(printable(note), file=sys.stderr)


def move_attribute(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The attribute that has the values.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A registered attribute to take them.")],
    dry_run: DryRun = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rename or retype an attribute, keeping its values' sources and dates.

    OLD is then replaced by NEW. A move cannot be reverted, so try it with --dry-run.
    With --store it acts as an owner. A writer's credential in FACTSTORE_DSN may move only its own attributes.

    \b
    Example:
      factstore move-attribute po/ship_date po/etd --dry-run --store acme
    """
    with open_store(store, kind="owner") as opened:
        result = opened.move_attribute(old, new, dry_run=dry_run)
    if as_json:
        print_json(result)
        return
    print(f"{'dry run' if dry_run else f'transaction {result.tx}'}: {result.values:,} values moved to {new}")
    if result.left_out:
        print(
            f"{result.left_out:,} earlier values don't fit {new}, and are left out of known_at.",
            file=sys.stderr,
        )


COMMANDS = (transact, register, move_attribute)
