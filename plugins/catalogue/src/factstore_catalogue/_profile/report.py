"""A file's profile as data, for both the command and the tool."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from factstore import Store
from factstore.files import holds_personal_data

from .._mapping import Layout, Mapping, Remembered, open_for, pack_mappings, recognise
from .._tables import ReadOptions, RowKind, Table, TableError
from .columns import Column
from .draft import as_toml, draft_mapping
from .naming import subject_of
from .overlap import find_overlaps
from .personal import mask
from .survey import Survey, take_survey

MOST_COLUMNS = 120
_EXAMPLES = 2
_EXAMPLE_LENGTH = 40
_NOT_RECORDS = {
    RowKind.BROKEN: "broken",
    RowKind.TOTAL: "totals",
    RowKind.BALANCE: "balances",
    RowKind.NOTE: "notes",
    RowKind.HEADER: "headers",
}


def profile_file(
    path: Path,
    options: ReadOptions,
    *,
    store: Store | None,
    table_name: str | None,
    explode: str | None,
    progress: Callable[[float], object] | None = None,
) -> dict[str, Any]:
    """What has nothing to say is left out. Raises TableError."""
    mappings, remembered = pack_mappings(), Remembered(store)
    tables = open_for(path, [*remembered.every_version, *mappings], options)
    table, layout = _choose(
        tables, table_name, lambda one: remembered.recognise(one) or recognise(one, mappings)
    )
    is_remembered = layout is not None and not any(layout.mapping is mapping for mapping in mappings)
    others = [other.name for other in tables if other is not table]
    if explode is not None:
        if explode not in table.lists:
            raise TableError(f"It has no list {explode!r}. Its lists: {', '.join(table.lists) or 'none'}.")
        table = table.explode(explode)
        layout = None if layout and is_remembered and layout.mapping.explode != explode else layout
    elif layout:
        table = layout.table
        explode = layout.mapping.explode
    subject = subject_of(path)
    survey = take_survey(table, explode, f"{subject}_export", progress)
    for column in survey.columns:
        if layout and column.name in layout.personal_columns:
            column.personal = column.personal or "listed in the mapping"
    if store:
        find_overlaps(store, survey.columns)
    if layout is None:
        way_on = _drafted(survey, subject, store)
    else:
        way_on = _recalled(layout.mapping, options) if is_remembered else {"mapping": layout.mapping.name}
    found = {
        **_about(survey),
        "other_tables": others,
        "columns": [_column(column, survey) for column in survey.columns if column.values][:MOST_COLUMNS],
        "columns_not_shown": max(0, sum(bool(column.values) for column in survey.columns) - MOST_COLUMNS),
        "empty_columns": [_name(column) for column in survey.columns if not column.values][:MOST_COLUMNS],
        "keys": [[column.name for column in key.columns] for key in survey.keys],
        **way_on,
    }
    found["notes"] = [*table.notes, *found.get("notes", ())]
    return {name: value for name, value in found.items() if value or name in ("rows", "columns", "keys")}


def _choose(
    tables: Sequence[Table], name: str | None, layout_of: Callable[[Table], Layout | None]
) -> tuple[Table, Layout | None]:
    """The table of that name; else the first that a mapping fits; else the widest, which notes are not."""
    named = [table for table in tables if name is None or table.name.casefold() == name.casefold()]
    if not named:
        names = ", ".join(table.name for table in tables if table.name) or "it has only one"
        raise TableError(f"It has no table {name!r}. Its tables: {names}.")
    for table in named:
        if layout := layout_of(table):
            return table, layout
    return max(named, key=lambda table: len(table.headers)), None


def _about(survey: Survey) -> dict[str, Any]:
    table, rows = survey.table, survey.counts[RowKind.RECORD]
    return {
        "format": table.format,
        "charset": table.charset,
        "separator": table.separator,
        "table": table.name,
        "header_line": table.header_line,
        "rows": rows,
        "rows_sampled": survey.sampled if survey.sampled < rows else None,
        "other_rows": {
            name: survey.counts[kind] for kind, name in _NOT_RECORDS.items() if survey.counts[kind]
        },
        "broken": survey.broken,
        "lists": list(table.lists),
    }


def _name(column: Column) -> str:
    return mask(column.name) if holds_personal_data(column.name) else column.name[:100]


def _example(column: Column, value: str) -> str:
    # Numbers and dates were judged by their column: alone, a long number may pass for a phone's.
    if column.personal or (column.type == "text" and holds_personal_data(value)):
        return mask(value)
    text = " ".join(value.split()).encode(errors="replace").decode()
    return text if len(text) <= _EXAMPLE_LENGTH else text[:_EXAMPLE_LENGTH] + "…"


def _column(column: Column, survey: Survey) -> dict[str, Any]:
    filled = column.values.total()
    found = {
        "name": _name(column),
        "type": column.type,
        # Only a column without a gap is shown as full, and only an empty one as empty.
        "fill": 1 if filled == survey.sampled else min(0.99, max(0.01, round(filled / survey.sampled, 2))),
        "distinct": len(column.values),
        "examples": list(
            dict.fromkeys(_example(column, value) for value, _ in column.values.most_common(_EXAMPLES))
        ),
        "personal": column.personal,
        "masked": column.masked and bool(column.personal),
        "bad": column.bad,
        "first_bad": column.first_bad,
        "in_store": [overlap._asdict() for overlap in column.overlaps[:3]],
    }
    return {name: value for name, value in found.items() if value}


def _recalled(mapping: Mapping, options: ReadOptions) -> dict[str, Any]:
    """The mapping that the store remembers, with any answers that it lacks."""
    given = {name: getattr(options, name) for name in ("day_first", "decimal_comma", "timezone")}
    added = [
        f"{name} = {as_toml(v)}\n"
        for name, v in given.items()
        if v is not None and getattr(mapping, name) is None
    ]
    return {"remembered": mapping.name, "draft": "".join(added) + mapping.text}


def _drafted(survey: Survey, subject: str, store: Store | None) -> dict[str, Any]:
    if not survey.sampled:
        return {"notes": ["There is no draft, since the table has no records."]}
    draft = draft_mapping(survey, subject, store.attributes() if store else {})
    if draft is None:
        return {"notes": ["There is no draft, since only personal columns could name a record."]}
    notes = list(draft.notes)
    if survey.table.lists and not survey.exploded:
        notes.append(
            "The draft leaves out the lists in each record. Give --explode with one of them to load it."
        )
    return {
        "questions": [*survey.questions, *draft.questions],
        "notes": notes,
        "registers": draft.registers,
        "draft": draft.toml,
    }
