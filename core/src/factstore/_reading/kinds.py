"""The kinds of thing in a store, and each one's rows as a query over the attributes' views."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from .._model.errors import FormatMismatch, QueryError
from .._model.results import Column, Kind
from .._postgres.session import Session
from .._vocabulary.catalog import Vocabulary
from .tokens import kinds_in, names_in, quoted

_MERGED = """
    with recursive link as (select e, min(v) as v from "{same_as}" group by e),
    merged (e, survivor, distance) as (
        select e, v, 1 from link where v not in (select e from link)
        union all select link.e, survivor, distance + 1 from merged join link on link.v = merged.e
    )
"""
_NONE_MERGED = "with merged (e, survivor, distance) as (select 0::bigint, 0::bigint, 0 where false)"


def read_kinds(session: Session, *, as_wanted: bool = False) -> list[Kind]:
    session.require_kinds("Listing kinds")
    session.settle()
    session.refresh_kinds()
    listed = session.value("SELECT factstore.list_kinds()")
    for row in listed:
        if row["obstacle"] and not as_wanted:  # its stored rows may be behind
            with suppress(QueryError):
                row["total"] = session.value(f"SELECT count(*) FROM kinds.{quoted(row['name'])}")
    return kinds_from(listed, session.vocabulary(), as_wanted=as_wanted)


def kinds_from(
    listed: Sequence[dict[str, Any]], vocabulary: Vocabulary, *, as_wanted: bool = False
) -> list[Kind]:
    """`listed` is the result of factstore.list_kinds(), and `vocabulary` is at least as new.

    With `as_wanted`, a kind has the columns that its relation will have once nothing holds it.
    """
    attributes = vocabulary.by_number
    kinds = []
    for row in listed:
        members = row["wanted"] or row["spec"]
        spec, names = (
            (members, row["wanted_columns"]) if as_wanted and row["wanted"] else (row["spec"], row["columns"])
        )
        columns = [
            Column(name, attributes[a].ident, attributes[a].type, a in spec["arrays"], attributes[a].doc)
            for name, a in zip(names, spec["attributes"], strict=True)
        ]
        keys, needs = (
            list(dict.fromkeys(attributes[a].ident for a in members[k])) for k in ("keys", "needs")
        )
        kinds.append(
            Kind(row["name"], row["origin"], row["title"], row["doc"], keys, needs, columns, row["total"])
        )
    return kinds


def caveats_on(session: Session, sql: str) -> list[str]:
    """What a query of kinds would otherwise quietly miss, as the store is now."""
    if not ((kinds := kinds_in(sql)) and session.has_kinds()):
        return []
    notes = []
    for kind, ident, count, column in session.read("SELECT * FROM factstore.kind_caveats(%s)", [list(kinds)]):
        if count:
            notes.append(
                f'Entities that have "{ident}" but no key are not in kinds.{kind}: {count:,}. '
                "Read them from the attributes' views, or give each a key."
            )
        elif column in names_in(sql):
            notes.append(
                f"The column {column} of kinds.{kind} is replaced by {ident}. Read that one's column too."
            )
    return notes


def advice_on_kind(session: Session, relation: str) -> str | None:
    """For a query that names a relation which doesn't exist, if that could be meant for a kind."""
    if "/" in relation or not (relation.startswith("kinds.") or session.has_kinds()):
        return None
    try:
        kinds = read_kinds(session)
    except FormatMismatch as error:
        return str(error)
    if any(kind.name == relation for kind in kinds):
        return f"Name it with its schema: kinds.{relation}."
    if "." in relation and not relation.startswith("kinds."):
        return None
    names = ", ".join(kind.name for kind in sorted(kinds, key=lambda kind: -kind.count)[:40]) or "none yet"
    return (
        f'The relations in the schema kinds are: {names}. Each attribute is a view too, such as "po/status".'
    )


def columns_of(session: Session, names: Collection[str]) -> str:
    """For a query that names a column which doesn't exist."""
    kinds = read_kinds(session) if names and session.has_kinds() else []
    held = (
        {row["name"]: row["obstacle"] for row in session.value("SELECT factstore.list_kinds()")}
        if kinds
        else {}
    )
    return " ".join(
        f"kinds.{kind.name} has e, {', '.join(column.name for column in kind.columns)}."
        + (f" It cannot get its new columns, because {held[kind.name]}." if held.get(kind.name) else "")
        for kind in kinds
        if kind.name in names
    )


def over_attributes(kind: Kind, same_as: str | None) -> str:
    """A query for the kind's rows that uses no stored ones. Postgres drops the join of each column that isn't used."""

    def holders(ident: str) -> str:
        return f'select coalesce(m.survivor, x.e) as e from "{ident}" x left join merged m on m.e = x.e'

    def values(column: Column) -> str:
        v, refs = "x.v", ""
        if column.type == "ref":
            v, refs = "coalesce(r.survivor, x.v)", "left join merged r on r.e = x.v"
        gathered = (
            f"array_agg(distinct {v} order by {v})"
            if column.is_array
            else f"(array_agg({v} order by m.distance nulls first, x.e desc))[1]"
        )
        return f"""select coalesce(m.survivor, x.e) as e, {gathered} as v
                   from "{column.attribute}" x left join merged m on m.e = x.e {refs} group by 1"""

    members = (" intersect " if kind.needs else " union all ").join(map(holders, kind.needs or kind.keys))
    places = list(enumerate(kind.columns))
    return f"""
        {_MERGED.format(same_as=same_as) if same_as else _NONE_MERGED}
        select members.e, {", ".join(f"c{n}.v as {quoted(column.name)}" for n, column in places)}
        from (select distinct e from ({members}) held) members
        {" ".join(f"left join ({values(column)}) c{n} on c{n}.e = members.e" for n, column in places)}"""
