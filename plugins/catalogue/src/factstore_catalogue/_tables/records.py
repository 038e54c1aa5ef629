"""JSON and JSON Lines as tables. Nested objects become dotted columns."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from factstore_formats import TooCostly, run_isolated

from .cells import Number, Unreadable
from .errors import TableError, quoted
from .header import MAX_COLUMNS
from .options import ReadOptions
from .rows import Row, RowKind
from .splitting import is_undecoded, lines_of, open_text
from .table import Progress, Table

# A JSON file is held in memory. JSON Lines are streamed.
MAX_JSON_BYTES = 200_000_000
_LONGEST_LINE = 20_000_000
_HARMLESS_BYTES = 10_000_000

# A record's number, and its values by dotted path or what is wrong with it. A list of objects stays a list.
Flat = dict[str, str | list[Any]]
Records = Callable[[Progress | None], Iterable[tuple[int, Flat | str]]]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                found[key] = Unreadable(key, "is given twice in its record, with different values")
    return found


_decode = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=str, object_pairs_hook=_object, strict=False
).decode


@dataclass(kw_only=True)
class RecordList(Table):
    records: Records

    def rows(self, progress: Progress | None = None) -> Iterator[Row]:
        for number, record in self.records(progress):
            if isinstance(record, str):
                yield Row(number, [""] * len(self.headers), RowKind.BROKEN, record)
            else:
                cells = [_cell(record.get(header, "")) for header in self.headers]
                yield Row(number, cells, RowKind.RECORD if record else RowKind.EMPTY)

    def explode(self, path: str) -> Table:
        records = partial(_exploded, self.records, path)
        return replace(self, records=records, **_columns(records))

    def with_column(self, header: str, work_out: Callable[[Flat], str]) -> Table:
        def records(progress: Progress | None) -> Iterator[tuple[int, Flat | str]]:
            for number, record in self.records(progress):
                yield (
                    number,
                    record | {header: work_out(record)} if isinstance(record, dict) and record else record,
                )

        return replace(self, records=records, headers=tuple(dict.fromkeys((*self.headers, header))))


def _cell(value: str | list[Any]) -> str:
    return value if isinstance(value, str) else Unreadable("[…]", "is a list of records") if value else ""


def _flatten(value: Any, path: str, into: Flat) -> Flat:
    if isinstance(value, dict) and (items := _connection(value)) is not None:
        value = items
    if isinstance(value, dict):
        for key, inner in value.items():
            name = key.strip() if key.isascii() else key.strip().encode(errors="replace").decode()
            _flatten(inner, f"{path}.{name}" if path else name, into)
    elif isinstance(value, list):
        is_plain = value and not any(isinstance(item, dict | list) for item in value)
        into[path] = ", ".join(map(_scalar, value)) if is_plain else value
    else:
        into[path] = _scalar(value)
    return into


def _scalar(value: str | bool | None) -> str:
    return value if isinstance(value, str) else "" if value is None else "true" if value else "false"


def _connection(value: dict[str, Any]) -> list[Any] | None:
    """The items of a GraphQL connection, which wraps a list in `nodes` or `edges`."""
    if isinstance(nodes := value.get("nodes"), list) and value.keys() <= {"nodes", "pageInfo", "totalCount"}:
        return nodes
    if isinstance(edges := value.get("edges"), list) and value.keys() <= {"edges", "pageInfo", "totalCount"}:
        return [edge.get("node", edge) if isinstance(edge, dict) else edge for edge in edges]
    return None


def _record(value: Any) -> Flat | str:
    try:
        return _flatten(value, "", {}) if isinstance(value, dict) else "is not a JSON object"
    except RecursionError:
        return "is nested too deeply"


def _exploded(records: Records, path: str, progress: Progress | None) -> Iterator[tuple[int, Flat | str]]:
    for number, record in records(progress):
        if isinstance(record, str):
            yield number, record
            continue
        rest = {name: value for name, value in record.items() if name != path}
        items = record.get(path)
        if isinstance(items, str) and items:
            yield number, f"has {quoted(path)}, but not as a list of objects"
            continue
        for item in items or [{}]:
            yield number, _flatten(item, path, dict(rest))


def _columns(records: Records) -> dict[str, Any]:
    """A table's `headers` and `lists`. Any record may bring a new one, so all are read."""
    has_values: dict[str, bool] = {}
    lists: dict[str, None] = {}
    for _, record in records(None):
        for name, value in () if isinstance(record, str) else record.items():
            if isinstance(value, list):
                lists[name] = None
            elif not has_values.get(name):
                has_values[name] = bool(value)
        if len(has_values) > MAX_COLUMNS:
            raise TableError(f"The records have over {MAX_COLUMNS:,} different keys, too many for a table.")
    # Where an object or a list is sometimes null, that is no column of its own.
    containers = {*lists, *(name[:end] for name in has_values for end, c in enumerate(name) if c == ".")}
    headers = tuple(name for name, is_filled in has_values.items() if is_filled or name not in containers)
    return {"headers": headers, "lists": tuple(lists)}


def _record_lists(value: Any, path: str = "") -> Iterator[tuple[str, list[Any]]]:
    """The lists of records in a document: itself, or what an envelope such as {"orders": [...]} holds."""
    if isinstance(value, dict) and (items := _connection(value)) is not None:
        value = items
    if isinstance(value, list):
        if not value or any(isinstance(item, dict) for item in value):
            yield path, value
    elif isinstance(value, dict):
        inner = [
            found
            for key, child in (value.items() if _is_envelope(value) else ())
            if len(value) == 1 or not isinstance(child, dict) or _holds_records(child)
            for found in _record_lists(child, f"{path}.{key}" if path else key)
        ]
        yield from [found for found in inner if found[1]] or inner[:1] or [(path, [value])]


def _is_envelope(value: dict[str, Any]) -> bool:
    plain = [key.casefold() for key, child in value.items() if not isinstance(child, dict | list)]
    return len(plain) < 8 and "id" not in plain


def _holds_records(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_records, value.values()))
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _listed(items: list[Any], progress: Progress | None) -> Iterator[tuple[int, Flat | str]]:
    for number, item in enumerate(items, 1):
        yield number, _record(item)
        if progress and (number % 1_000 == 0 or number == len(items)):
            progress(number / len(items))


def _lines(path: Path, charset: str, progress: Progress | None) -> Iterator[tuple[int, Flat | str]]:
    with open_text(path, charset) as file:
        size = path.stat().st_size
        for number, line in enumerate(lines_of(file, _LONGEST_LINE), 1):
            if progress and number % 1_000 == 0:
                progress(min(1, file.buffer.tell() / size))
            if is_undecoded(line):
                yield (
                    number,
                    f"has bytes that are not {charset}; if the file is in another charset, give --charset",
                )
            elif line.strip():
                yield from ((number, record) for record in _line_records(line))
    if progress:
        progress(1)


def _line_records(line: str) -> list[Flat | str]:
    try:
        value = _decode(line.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return ["is not valid JSON" + ("" if line[-1] in "\r\n" else ": the file seems to be cut off here")]
    if (
        isinstance(value, dict)
        and len(value) == 1
        and isinstance(inner := next(iter(value.values())), dict | list)
    ):
        value = inner  # a saved API response, such as {"order": {...}}
    return [_record(item) for item in (value if isinstance(value, list) else [value])]


def _is_json_lines(path: Path, charset: str) -> bool:
    """Whether the first line is a whole value, and others follow it or the name says so."""
    with open_text(path, charset) as file:
        lines = filter(str.strip, iter(partial(file.readline, _LONGEST_LINE), ""))
        try:
            first = _decode(next(lines, ""))
        except (ValueError, RecursionError):
            return path.suffix.lower() in (".jsonl", ".ndjson") and next(lines, "").startswith('{"')
        return any(lines) or (isinstance(first, dict) and path.suffix.lower() in (".jsonl", ".ndjson"))


def open_json(path: Path, charset: str, options: ReadOptions) -> list[Table]:
    def table(name: str, records: Records, format: str, unit: str) -> Table:
        return RecordList(
            records=records,
            name=name,
            format=format,
            unit=unit,
            options=options,
            charset=charset,
            **_columns(records),
        )

    if _is_json_lines(path, charset):
        return [table("", partial(_lines, path, charset), "jsonl", "line")]
    if (size := path.stat().st_size) > MAX_JSON_BYTES:
        raise TableError(
            f"The JSON file is over {MAX_JSON_BYTES // 10**6} MB. Split it, or export JSON Lines, which have no limit."
        )
    if size > _HARMLESS_BYTES:  # parsed JSON can take forty times the room, so a worker tries it first
        try:
            run_isolated(_try_reading, path.absolute(), charset, size=size)
        except TooCostly as error:
            raise TableError(str(error)) from None
    return [table(name, partial(_listed, items), "json", "record") for name, items in _read(path, charset)]


def _try_reading(path: Path, charset: str) -> None:
    _read(path, charset)


def _read(path: Path, charset: str) -> list[tuple[str, list[Any]]]:
    with open_text(path, charset) as file:
        text = file.read()
    if is_undecoded(text):
        raise TableError(
            f"The file has bytes that are not {charset}. If it is in another charset, give --charset."
        )
    try:
        found = list(_record_lists(_decode(text)))
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file seems to be cut off" if is_cut else error.msg.lower().removesuffix(" at")
        raise TableError(
            f"The JSON is not valid at line {error.lineno}, column {error.colno}: {cause}. Export it again."
        ) from None
    except RecursionError:
        raise TableError("The JSON is nested too deeply to be a table.") from None
    if not found:
        raise TableError(
            'The JSON holds no records. A table is a list of objects, such as [{"sku": "MUG-1"}].'
        )
    return found
