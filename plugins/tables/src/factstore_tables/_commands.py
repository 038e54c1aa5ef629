"""`factstore kinds` and `factstore ask`."""

import sys
from functools import partial
from typing import Annotated

import typer

import factstore
import factstore_tables
from factstore.cli import (
    ActorOption,
    AsOfOption,
    CsvOption,
    JsonOption,
    KnownAtOption,
    StoreOption,
    open_store,
    print_json,
    print_query,
    print_result,
    print_table,
    printable,
    read_text,
)


def kinds(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A kind, to see its columns.")] = None,
    every: Annotated[bool, typer.Option("--all", help="List those with no rows too.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the kinds of thing, which SQL reads as kinds.NAME.

    \b
    Example:
      factstore kinds purchase_orders --store acme
    """
    with open_store(store, kind="read-only") as opened:
        found = opened.kinds()
    if name is None:
        listed = [kind for kind in found.values() if kind.count or every]
        if as_json:
            print_json({"kinds": listed})
        else:
            rows = [(k.name, k.count, k.keys[0] if k.keys else None, k.doc) for k in listed]
            print_table(["kind", "rows", "key", "doc"], rows)
    elif (kind := found.get(name.removeprefix("kinds."))) is None:
        raise factstore.FactstoreError(
            f"No kind is named {name[:100]!r}. There are: {', '.join(found) or 'none'}."
        )
    elif as_json:
        print_json(kind)
    else:
        columns = [(c.name, c.type + "[]" * c.is_array, c.attribute, c.doc) for c in kind.columns]
        print_table(
            ["column", "type", "attribute", "doc"], [("e", "ref", None, "The entity's ID."), *columns]
        )


def ask(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: list the questions.")] = None,
    values: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PARAMETER=VALUE]...", help="For %(parameter)s in the SQL. With --save, its default."
        ),
    ] = None,
    save: Annotated[
        str | None, typer.Option(metavar="SQL", help="Save this under the name; - for stdin.")
    ] = None,
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With --save: what it tells.")
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Print its SQL.")] = False,
    delete: Annotated[bool, typer.Option("--delete", help="Delete it.")] = False,
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    max_rows: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most rows. Default: 1000, and all with --csv.")
    ] = None,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
) -> None:
    """List, run or save named questions.

    \b
    Examples:
      factstore ask due --save "select * from kinds.purchase_orders where etd <= %(day)s" --store acme
      factstore ask due day=2026-04-30 --csv --store acme
    """
    actions = {"--save": save is not None, "--show": show, "--delete": delete}
    chosen = [flag for flag, is_given in actions.items() if is_given]
    if len(chosen) > 1 or (chosen and name is None):
        raise typer.BadParameter("Give a question's NAME, and at most one of --save, --show and --delete.")
    if description is not None and save is None:
        raise typer.BadParameter("--description goes with --save.")
    given = _parsed(values or [])
    with open_store(store, actor, kind="writer" if save is not None or delete else "read-only") as opened:
        if name is None:
            _list(opened, as_json)
        elif save is not None:
            sql = read_text("-") if save == "-" else save
            tx = factstore_tables.save_question(opened, name, sql, description=description, defaults=given)
            print_result(
                as_json, {"tx": tx}, f"Saved {name}." if tx else f"{name} was saved like that already."
            )
        elif delete:
            print_result(as_json, {"tx": factstore_tables.delete_question(opened, name)}, f"Deleted {name}.")
        elif show:
            question = factstore_tables.question(opened, name)
            print_result(as_json, question, printable(question.sql, keep="\n\t"))
        else:
            run = partial(factstore_tables.ask, opened, name, given, as_of=as_of, known_at=known_at)
            print_query(run, max_rows, as_json=as_json, as_csv=as_csv)


def _parsed(values: list[str]) -> dict[str, str]:
    given = {}
    for text in values:
        name, equals, value = text.partition("=")
        if not equals or name in given:
            raise typer.BadParameter(
                f"Give each parameter once, as PARAMETER=VALUE, and not as {text[:100]!r}."
            )
        given[name] = value
    return given


def _list(store: "factstore.Store", as_json: bool) -> None:
    listed = list(factstore_tables.questions(store).values())
    if as_json:
        print_json({"questions": listed})
    elif listed:
        rows = [
            (
                q.name,
                " ".join(f"{k}={'?' if v is None else v}" for k, v in q.parameters.items()),
                q.author,
                q.description,
            )
            for q in listed
        ]
        print_table(["question", "parameters", "from", "description"], rows)
    else:
        print("The store has no questions yet. Save one with: factstore ask NAME --save SQL", file=sys.stderr)
