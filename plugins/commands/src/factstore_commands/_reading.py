"""Commands that read a store."""

import sys
from functools import partial
from typing import Annotated, Any

import typer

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
    print_table,
    read_text,
)

from ._inputs import RefArgument, parse_ref

_VALUES_LISTED = 40


def query(
    context: typer.Context,
    sql: Annotated[
        str,
        typer.Argument(
            metavar="SQL", help="One statement; - for stdin. It can read kinds.NAME, and each attribute."
        ),
    ],
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    max_rows: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most rows. With --csv, all unless given.")
    ] = 1000,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
) -> None:
    """Run one read-only SQL statement.

    \b
    Examples:
      factstore query 'select * from kinds.purchase_orders' --csv --store acme
      factstore query 'select e, v from "po/etd"' --as-of 2026-03-15 --store acme
    """
    statement = read_text("-") if sql == "-" else sql
    source = context.get_parameter_source("max_rows")
    most = max_rows if source and source.name == "COMMANDLINE" else None
    with open_store(store, actor, kind="read-only") as opened:
        run = partial(opened.query, statement, as_of=as_of, known_at=known_at)
        print_query(run, most, as_json=as_json, as_csv=as_csv)


def entity(
    ref: RefArgument,
    as_of: AsOfOption = None,
    history: Annotated[bool, typer.Option("--history", help="Show earlier values too.")] = False,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show an entity's values, and who wrote each, when and why.

    Under each value are its highest sources, and what other documents say. Then come values that are valid
    from a later date, what merged duplicates have, and what links to it. --json adds IDs and bookkeeping.

    \b
    Example:
      factstore entity po/number=PO-7 --history --store acme
    """
    from ._entity_text import print_entity

    reference = parse_ref(ref)
    with open_store(store, actor, kind="read-only") as opened:
        found = opened.entity(reference, as_of=as_of, history=history)
        if as_json:
            print_json(found)
        else:
            print_entity(opened, found)


def changes(
    since: Annotated[str, typer.Option(metavar="WHEN", help="A transaction ID, a date or an instant.")] = "0",
    by: Annotated[
        str | None, typer.Option("--actor", metavar="NAME", help="Only this actor's, by name or ID.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most transactions.")] = 100,
    max_facts: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help=f"Sum up one that changed more values. Default: {_VALUES_LISTED}. In JSON, the most facts of each.",
        ),
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List transactions in order, with what each changed.

    Entities go by their names, with an [ID] where two share one. Bookkeeping, such as statements and
    documents' descriptions, is only in --json. `revert --tx` takes the number after "tx".

    \b
    Example:
      factstore changes --since 2026-03-15 --actor importer --store acme
    """
    from ._changes_text import print_changes

    with open_store(store, kind="read-only") as opened:
        feed = opened.changes(since, actor=by, limit=limit, max_facts=max_facts if as_json else 20)
        if as_json:
            print_json(feed)
            return
        print_changes(opened, feed.transactions, max_facts or _VALUES_LISTED)
    if feed.more:
        print(f"There are more. Go on with --since {feed.cursor}.", file=sys.stderr)


def stats(
    namespace: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this namespace. May be repeated.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most signatures.")] = 50,
    include_kernel: Annotated[
        bool, typer.Option("--include-kernel", help="Count transactions, attributes and actors.")
    ] = False,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the attributes in use, kinds of entity, and refs.

    \b
    Example:
      factstore stats --namespace po --store acme
    """
    with open_store(store, actor, kind="read-only") as opened:
        found = opened.stats(namespaces=namespace, limit=limit, include_kernel=include_kernel)
    if as_json:
        print_json(found)
        return
    print(f"{found.entities:,} entities, as of transaction {found.tx}")
    tables: list[tuple[list[str], list[tuple[Any, ...]]]] = [
        (
            ["attribute", "type", "entities", "values"],
            [(a.ident, a.type, a.entities, a.values) for a in found.attributes],
        ),
        (
            ["signature", "entities", "attributes"],
            [(s.id, s.entities, " ".join(s.attributes)) for s in found.signatures],
        ),
        (["ref", "from", "to", "count"], [(r.attribute, r.source, r.target, r.count) for r in found.refs]),
    ]
    for columns, rows in tables:
        if rows:
            print()
            print_table(columns, rows)
    if found.omitted_signatures:
        print(f"{found.omitted_signatures:,} rarer signatures are not shown. Raise --limit.", file=sys.stderr)


def search(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="Words for what the value means.")],
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most attributes.")] = 10,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find attributes by their names and docs.

    \b
    Example:
      factstore search "departure date" --store acme
    """
    with open_store(store, actor, kind="read-only") as opened:
        found = opened.search_attributes(" ".join(text), limit=limit)
    if as_json:
        print_json({"attributes": found})
    elif found:
        rows = [
            (
                a.ident,
                a.type,
                a.cardinality,
                a.unique,
                f"Replaced by {a.replaced_by}." if a.replaced_by else a.doc,
            )
            for a in found
        ]
        print_table(["attribute", "type", "cardinality", "unique", "doc"], rows)
    else:
        print("No attribute matches.", file=sys.stderr)


COMMANDS = (query, entity, changes, stats, search)
