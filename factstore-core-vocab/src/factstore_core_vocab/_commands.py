"""The pack's commands."""

import sys
from datetime import date, datetime
from typing import Annotated, Any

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
    printable,
)

from ._installed import require_attribute

_ENTITY = "An ID, a key, a name, or ATTRIBUTE=KEY."


def allow_personal(
    store: StoreArgument,
    attribute: Annotated[str, typer.Argument(metavar="ATTRIBUTE", help="The attribute's ident.")],
    off: Annotated[bool, typer.Option("--off", help="Apply the rules again. Stored values stay.")] = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let an attribute hold personal data.

    \b
    Example:
      factstore allow-personal acme supplier/contact_name
    """
    with factstore.Admin(admin_dsn).connect(store) as opened:
        require_attribute(opened, "core/personal")
        if attribute not in opened.attributes():
            raise factstore.FactstoreError(
                f"{store} has no attribute {attribute!r}. `factstore search` finds them."
            )
        tx = opened.transact([{"e": ["fs/ident", attribute], "a": "core/personal", "v": not off}]).tx
    print_result(
        as_json,
        {"attribute": attribute, "personal": not off, "tx": tx},
        f"{attribute} {'refuses' if off else 'may hold'} personal data",
    )


def rate(
    source: Annotated[str, typer.Argument(metavar="FROM", help="A currency's code, such as USD.")],
    target: Annotated[str, typer.Argument(metavar="TO", help="Another's, such as CNY.")],
    value: Annotated[
        str | None, typer.Argument(metavar="[RATE]", help="How much of TO one FROM buys. Records it.")
    ] = None,
    on: Annotated[
        datetime | None, typer.Option(metavar="DATE", formats=["%Y-%m-%d"], help="The day. Default: today.")
    ] = None,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record an exchange rate, or show the one that applies on a day.

    \b
    Examples:
      factstore rate USD CNY 7.24 --on 2026-03-01 --store acme
      factstore rate CNY USD --on 2026-03-15 --store acme
    """
    from ._rates import RATE, record_rate

    source, target = source.upper(), target.upper()
    day: date = (on or datetime.now().astimezone()).date()
    with open_store(store, actor, kind="read-only" if value is None else "writer") as opened:
        require_attribute(opened, RATE)

        def applying() -> dict[str, Any] | None:
            result = opened.query("select * from core.rate(%s, %s, %s)", [source, target, day])
            return dict(zip(result.columns, result.rows[0], strict=True)) if result.rows else None

        before = applying()
        written = {} if value is None else {"tx": record_rate(opened, source, target, day, value)}
        found = applying() if written else before
    if found is None:
        raise factstore.FactstoreError(
            f"No rate between {source} and {target} is recorded on or before {day}. "
            f"Record one: factstore rate {source} {target} RATE --on {day}"
        )
    if before and not 1 / 2 < found["rate"] / before["rate"] < 2:
        print(
            f"Until now it was {before['rate']:.6g}, by {before['key']}. Is one of them upside down?",
            file=sys.stderr,
        )
    text = f"1 {source} = {found['rate']:.6g} {target}"
    if found["key"]:
        text += f" ({'the inverse of ' if found['is_inverse'] else ''}{found['key']}: {found['recorded']})"
    print_result(as_json, found | written, text)


def duplicates(
    kind: Annotated[str | None, typer.Argument(metavar="[KIND]", help="Only this kind of thing.")] = None,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Suggest entities that may be one thing. Nothing is merged.

    \b
    Example:
      factstore duplicates suppliers --store acme
    """
    with open_store(store, actor, kind="read-only") as opened:
        found = opened.suggest_duplicates(kind=kind)
    if as_json or not found:
        return print_result(as_json, {"suggestions": found}, "No likely duplicates.")
    columns = ["duplicate", "duplicate_name", "survivor", "survivor_name", "kind", "reason"]
    print_table(columns, ([one[column] for column in columns] for one in found))
    pair = f"e={found[0]['duplicate']} e={found[0]['survivor']}" + (f" --store {store}" if store else "")
    print(f"\nIf two are one: factstore merge {pair}\nIf they are not: factstore distinct {pair}")
    return None


def merge(
    duplicate: Annotated[str, typer.Argument(metavar="DUPLICATE", help=_ENTITY)],
    survivor: Annotated[str, typer.Argument(metavar="SURVIVOR", help="The one whose values win.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would do.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Even if their kinds differ, or they are recorded as distinct.")
    ] = False,
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make two entities count as one. It can be undone.

    \b
    Example:
      factstore merge Coolblue "Coolblue B.V." --dry-run --store acme
    """
    from . import _merging

    with open_store(store, actor) as opened:
        result = _merging.merge(opened, duplicate, survivor, dry_run=dry_run, force=force)
    if as_json:
        return print_json(result)
    if result["tx"] or dry_run:
        told = "{duplicate_name} ({duplicate}) into {survivor_name} ({survivor}).".format(**result)
        print(printable(f"{'Would merge' if dry_run else 'Merged'} {told}"))
    if result["shadowed"]:
        print_table(["attribute", "kept", "shadowed"], (list(row.values()) for row in result["shadowed"]))
    for note in result["notes"]:
        print(printable(note))
    return None


def distinct(
    one: Annotated[str, typer.Argument(metavar="ONE", help=_ENTITY)],
    other: Annotated[str, typer.Argument(metavar="OTHER", help="Another.")],
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record that two entities are different things, so that they are not suggested as duplicates again.

    \b
    Example:
      factstore distinct PO-1042 PO-1042-B --store acme
    """
    from ._merging import keep_apart

    with open_store(store, actor) as opened:
        result = keep_apart(opened, one, other)
    print_result(as_json, result, printable("{} and {} are different things.".format(*result["names"])))
