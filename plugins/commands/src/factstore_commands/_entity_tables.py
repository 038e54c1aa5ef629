"""Prints an entity as tables. All but the first appear only if they have rows."""

import sys
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from factstore import Attribute, Entity, Value
from factstore.cli import print_table

_DUPLICATE = "of duplicate"


def print_entity(found: Entity, attributes: Mapping[str, Attribute], history: bool) -> None:
    def described(e: int) -> str:
        about = ", ".join(f"{a}={v}" for a, v in found.related.get(e, {}).items())
        return f"{e} ({about})" if about else str(e)

    def shown(a: str, v: Any) -> Any:
        return described(v) if attributes[a].type == "ref" else v

    def row(value: Value) -> tuple[Any, ...]:
        why = "; ".join(f"{fact.a} {shown(fact.a, fact.v)}" for fact in value.tx_facts)
        stamp = *([value.op] if history else []), value.tx, value.actor_name, _utc(value.at)
        return value.duplicate, value.a, shown(value.a, value.v), *stamp, why

    merged = f", with its duplicates {', '.join(map(str, found.duplicates))}" if found.duplicates else ""
    print(f"entity {found.e}, as of transaction {found.as_of}{merged}\n")
    columns = ["value", *(["op"] if history else []), "tx", "actor", "at (UTC)", "why"]
    _print_marked(["attribute", *columns], list(map(row, found.values)))

    upcoming = [
        (None if c.e == found.e else c.e, c.a, shown(c.a, c.v), _utc(c.counts_from), described(c.source))
        for c in found.upcoming
    ]
    claims = [
        (value.duplicate, c.a, shown(c.a, c.v), c.tx, _utc(c.counts_from), described(c.source))
        for value in found.values
        for c in value.further_claims(attributes[value.a])
    ]
    notes = [
        (value.duplicate, value.a, shown(value.a, value.v), name, _in_a_line(item))
        for value in found.values
        for name, note in value.notes.items()
        for item in (note if isinstance(note, list) else [note])
    ]
    referrers = [
        (group.duplicate, group.a, group.count, ", ".join(map(described, group.entities[:5])))
        for group in found.referrers
    ]
    tables: list[tuple[list[str], Sequence[tuple[Any, ...]]]] = [
        (["upcoming", "value", "from (UTC)", "source"], upcoming),
        (["not used", *columns], list(map(row, found.shadowed))),
        (["claimed", "value", "tx", "as of (UTC)", "source"], claims),
        (["attribute", "value", "note", ""], notes),
        (["referred to through", "by", "such as"], referrers),
    ]
    for headings, rows in tables:
        if rows:
            print()
            _print_marked(headings, rows)
    for a, count in found.omitted.items():
        print(f"{count:,} older rows of {a} are not shown.", file=sys.stderr)


def _print_marked(columns: list[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Each row starts with the duplicate that it belongs to, or None. That is a column only if some row has one."""
    if any(duplicate for duplicate, *_ in rows):
        marked = [(*row[1:3], row[0], *row[3:]) for row in rows]
        print_table([*columns[:2], _DUPLICATE, *columns[2:]], marked)
    else:
        print_table(columns, [row[1:] for row in rows])


def _utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _in_a_line(note: Any) -> Any:
    return ", ".join(f"{key}: {part}" for key, part in note.items()) if isinstance(note, dict) else note
