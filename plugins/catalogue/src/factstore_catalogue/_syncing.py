"""The catalogue's part in `factstore sync`: it loads the tables whose layout the store knows."""

import hashlib
import shlex
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from factstore import Store
from factstore.files import printable_path

from ._files import hash_of
from ._load import PACK, Load
from ._mapping import Remembered, pack_mappings
from ._report import FileReport
from ._tables import SUFFIXES, Formats, ReadOptions, TableError
from ._writing import Exports

Note = dict[str, Any]
Line = tuple[str, str]


def sync_exports(
    store: Store,
    files: MutableMapping[Path, Note],
    options: Mapping[str, Any],
    progress: Callable[[str, float], object],
    save: Callable[[], object],
) -> list[Line]:
    """A file that the store has is not read again, since it may have been loaded with options of its own."""
    if PACK not in store.packs():
        return []
    notes, known = _tables(files), _known_layouts(store)
    standing = _standing(store)
    due = [
        path
        for path, note in notes.items()
        if note.get("is_unfinished")
        or not (note["hash"] in standing or known in (note.get("unknown_to"), note.get("empty_to")))
    ]
    lines: list[Line] = []
    if due:
        for path in due:
            notes[path]["is_unfinished"] = True
        save()  # so that the next run finishes a load that is cut off
        reading = ReadOptions(day_first=options["day_first"], timezone=options["timezone"])
        report = Load(store, [], reading, progress=progress).run(due)
        standing = _standing(store)
        for path in due:
            own = [file for file in report.files if file.path == printable_path(path)]
            lines += _outcome(notes[path], own, known)
            # A file with no rows to write leaves nothing in the store, which must not pass for a revert.
            if notes[path]["hash"] not in standing and notes[path].pop("was_loaded", False):
                notes[path]["empty_to"] = known
        if made := sum(link.count for link in report.links):
            lines.append(("changed", f"Links made: {made:,}."))
        if doubts := len(report.review) + report.review_omitted:
            lines.append(
                ("waiting", f"Records with no link: {doubts:,}. `factstore review` has the undecided ones.")
            )
    for path, note in notes.items():
        if "unknown_to" in note and note["hash"] not in standing:
            files[path]["why_left"] = _advice(store, path, note["error"])
        else:
            del files[path]
            if note.get("problems") and path not in due:
                lines.append(
                    ("waiting", f"{printable_path(path)} was loaded with problems: {note['problems']}")
                )
    return lines


def _standing(store: Store) -> set[str]:
    return {export.hash for export in Exports(store).newest_first if export.stands}


def _tables(files: Mapping[Path, Note]) -> dict[Path, Note]:
    formats = Formats()
    for path, kept in files.items():
        if "catalogue" not in kept:
            kept["catalogue"], is_converted = None, formats.include(path)
            if is_converted or path.suffix.lower() in SUFFIXES:
                with suppress(OSError, TableError):
                    kept["catalogue"] = {"hash": hash_of(path), "is_converted": is_converted}
    return {path: kept["catalogue"] for path, kept in files.items() if kept["catalogue"]}


def _known_layouts(store: Store) -> str:
    texts = {mapping.text for mapping in (*Remembered(store).every_version, *pack_mappings())}
    return hashlib.sha256(ascii(sorted(texts)).encode()).hexdigest()


def _outcome(note: Note, tables: list[FileReport], known: str) -> Iterator[Line]:
    """Also brings the note up to date."""
    was_loaded = note.pop("was_loaded", False)
    for name in ("is_unfinished", "unknown_to", "empty_to", "problems"):
        note.pop(name, None)
    if not (note["is_converted"] or any(table.layout for table in tables)):
        note |= {"unknown_to": known, "error": tables[0].error if tables else ""}
        return
    for table in (table for table in tables if table.layout or table.error):
        name = f"{table.path} ({table.table})" if table.table else table.path
        if table.error:
            # A fault further down a file must not hide behind the rows that were written before it.
            note["is_unfinished"] = bool(table.entities_new or table.entities_changed)
            yield "problems", f"{name} was not loaded. {table.error}"
        elif table.erased and not table.rows_read:
            yield "waiting", f"{name} was erased from the store, and its file is still here."
        else:
            note["was_loaded"] = True
            counts = (
                f"{table.rows_read:,} rows, {table.entities_new:,} new and {table.entities_changed:,} changed"
            )
            again = " It had been reverted: to keep it out, take it out of the folder." * was_loaded
            yield "changed", f"{name}, as {table.layout}: {counts}.{again}"
            yield from (("waiting", f"{name}: {text}") for text in table.notes if "--" in text)
        if table.problems:
            first, count = table.problems[0], len(table.problems) + table.problems_omitted
            row = f"row {first.row}: " if first.row else ""
            note["problems"] = f"{count:,}, such as {row}{first.reason}. `factstore catalogue` lists them."
            yield "problems", f"{name} has problems: {note['problems']}"


def _advice(store: Store, path: Path, error: str) -> str:
    if not error.startswith("Unknown layout"):
        return error
    given = f"{shlex.quote(printable_path(path))} --store {store.name}"
    return (
        f"Its layout is new. Load it once with `factstore profile {given} --save m.toml` and "
        f"`factstore catalogue {given} --mapping m.toml`, and later files need nothing."
    )
