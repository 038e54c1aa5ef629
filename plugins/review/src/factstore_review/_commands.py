"""`factstore review`. Every run of the CLI imports this module, so the work is imported late."""

import sys
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer

from factstore.cli import JsonOption, StoreOption, open_store, open_store_as_person, print_result, printable
from factstore.replies import plain

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="The item's, as `factstore review` lists it.")]
PersonOption = Annotated[
    str | None,
    typer.Option("--actor", metavar="NAME", help="With --store: who you are. Default: your login name."),
]

commands = typer.Typer()


@commands.callback(invoke_without_command=True)
def review(
    context: typer.Context,
    store: StoreOption = None,
    kind: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only these: value, key, change, tie, link, payment or duplicate."),
    ] = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=0, help="How many to list. Default: 20, or all with --json.")
    ] = 0,
    as_json: JsonOption = False,
) -> None:
    """List what a person should check, most important first.

    \b
    Example:
      factstore review --store acme
      factstore review correct value-3fa9c1d2e0 1939 --store acme
    """
    context.obj = store
    if context.invoked_subcommand is None:
        from ._queue import queue

        with open_store(store, kind="read-only") as opened:
            found = queue(opened, kind=kind, limit=limit or (sys.maxsize if as_json else 20))
        print_result(as_json, found, "\n".join(map(printable, _lines(found, store, kind))))


def _lines(found: Mapping[str, Any], store: str | None, kind: str | None) -> Iterator[str]:
    for item in found["items"]:
        yield f"{item['id']}  {item['entity']}  {item['a']}  {_value(item)}"
        yield f"  {item['reason']}"
        for source in item["sources"]:
            page = f", page {source['page']}" if source.get("page") else ""
            says = f" says {_value(source)}" if item["kind"] == "tie" else ""
            passage = f': "{" ".join(source["passage"].split())}"' if source.get("passage") else ""
            yield f"  {source['name']}{page}{says}{passage}"
        yield ""
    yield from found["notes"]
    counts = ", ".join(f"{kind} {count:,}" for kind, count in found["counts"].items())
    if not counts:
        yield (
            f"No item is of the kind {kind!r}. Leave out --kind to see all."
            if kind
            else "Nothing awaits review."
        )
    else:
        yield f"Listed {len(found['items']):,} of {found['total']:,}: {counts}."
        where = f" --store {store}" if store else ""
        yield f"To decide: factstore review accept ID{where}. Likewise reject ID, or correct ID VALUE."
        yield f"To see each beside its page: factstore explore --review{where}"


def _value(said: Mapping[str, Any]) -> str:
    return "(none)" if said.get("v") is None else str(said.get("v_name") or plain(said["v"]))[:300]


def _decide(
    context: typer.Context,
    store: str | None,
    actor: str | None,
    as_json: bool,
    id: str,
    verdict: str,
    value: str | None,
) -> None:
    from ._verdicts import decide

    with open_store_as_person(store or context.obj, actor) as opened:
        done = decide(opened, id, verdict, value)
    told = f"{done['outcome'].capitalize()} in transaction {done['tx']}. To undo it: {done['revert']}"
    print_result(as_json, done, "\n".join(map(printable, [told, *done["notes"]])))


@commands.command()
def accept(
    context: typer.Context,
    id: IdArgument,
    store: StoreOption = None,
    actor: PersonOption = None,
    as_json: JsonOption = False,
) -> None:
    """Confirm an item: the value is right, the payment settles the invoice, or the two are one thing.

    \b
    Example:
      factstore review accept value-3fa9c1d2e0 --store acme
    """
    _decide(context, store, actor, as_json, id, "accept", None)


@commands.command()
def reject(
    context: typer.Context,
    id: IdArgument,
    store: StoreOption = None,
    actor: PersonOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say that an item is wrong. A value then goes back to what other sources say.

    \b
    Example:
      factstore review reject value-3fa9c1d2e0 --store acme
    """
    _decide(context, store, actor, as_json, id, "reject", None)


@commands.command(context_settings={"ignore_unknown_options": True})  # -12.50 is a value
def correct(
    context: typer.Context,
    id: IdArgument,
    value: Annotated[str, typer.Argument(metavar="VALUE", help="For a link, the other entity's key.")],
    store: StoreOption = None,
    actor: PersonOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give the right value. It outranks the document that was misread, and not a later one.

    \b
    Example:
      factstore review correct value-3fa9c1d2e0 1939 --store acme
    """
    _decide(context, store, actor, as_json, id, "correct", value)
