"""`factstore documents`. Every run of the CLI imports this module, so the readers are imported late."""

import os
import re
import sys
from collections import Counter
from itertools import compress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from factstore.cli import JsonOption, StoreOption, open_store, print_json, print_table, printable

if TYPE_CHECKING:
    from ._document import Document
    from ._reading.index import Entry, Listing
    from ._reading.options import Options

_FIELDS = "hash kind title sender issued_at needs dated_by_carrier url location charset charset_in_doubt"


def documents(
    path: Annotated[str, typer.Argument(metavar="PATH", help="A file, folder or zip.")],
    show: Annotated[str | None, typer.Option(metavar="HASH", help="Print this document's text.")] = None,
    issued_at: Annotated[
        str | None, typer.Option(metavar="WHEN", help="For documents with no certain time of their own.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For times written without one, such as Asia/Shanghai.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 3/4/26.")
    ] = None,
    charset: Annotated[
        str | None, typer.Option(metavar="NAME", help="In place of a guess, such as cp1252 or gb18030.")
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the documents in a file or folder and, given a store, which it has.

    For those that it has, it mends the location of one that has moved, and fills in the archive and the quotes.

    \b
    Example:
      factstore documents inbox.mbox --store shop
      factstore documents inbox.mbox --show 3fa9c1d2
    """
    from ._reading import as_path, open_document
    from ._reading.index import listing
    from ._reading.ocr import note_on
    from ._reading.options import Options
    from ._reading.stored import were_read

    if show is not None:
        document = open_document(
            path, show, issued_at=issued_at, timezone=timezone, day_first=day_first, charset=charset
        )
        if as_json:
            print_json({**_fields(document), "scanned_pages": document.scanned_pages, "text": document.text})
            return
        print(_safe(document.text))
        _tell_charsets([document])
        if pages := sorted({*document.scanned_pages, *document.picture_pages}):
            _tell(f"Pictures are not shown. Pages with some: {', '.join(map(str, pages))}.")
        if note := note_on(document):
            _tell(note)
        return
    source, options = as_path(path), Options.of(issued_at, timezone, day_first, charset)
    stored = None
    if store is None and not os.environ.get("FACTSTORE_DSN"):
        found = listing(source, options)
    else:
        with open_store(store, kind="read-only") as opened:
            found = listing(source, options)
            stored = were_read(opened, [entry.document for entry in found.entries])
        if any(stored):
            _mend(store, list(compress(found.entries, stored)), options)
    (_print_as_json if as_json else _print_as_table)(found, stored)
    if _is_failure(found):
        raise typer.Exit(1)


def _mend(store: str | None, entries: "list[Entry]", options: "Options") -> None:
    from ._statements.evidence import mend

    with open_store(store, "admin" if store else None) as opened:  # an actor that every store has
        for sentence in mend(opened, entries, options).sentences():
            _tell(sentence)


def _is_failure(found: "Listing") -> bool:
    return bool(found.skipped and not found.entries)


def _fields(document: "Document") -> dict[str, Any]:
    return {name: getattr(document, name) for name in _FIELDS.split()}


def _safe(text: str) -> str:
    return printable(text, keep="\t\n")


def _tell(message: str) -> None:
    print(_safe(message.replace("\n", " ")), file=sys.stderr)


def _tell_charsets(documents: list["Document"]) -> None:
    for charset, count in Counter(one.charset for one in documents if one.charset_in_doubt).items():
        _tell(f"{count:,} read as {charset}, which is in doubt. If letters look wrong, give --charset.")


def _print_as_json(found: "Listing", stored: list[bool] | None) -> None:
    from factstore.files import printable_path

    rows = [
        {
            **_fields(entry.document),
            "path": printable_path(entry.path),
            "characters": entry.characters,
            "in_store": stored[place] if stored else None,
        }
        for place, entry in enumerate(found.entries)
    ]
    skipped = [{"name": name, "reason": reason} for name, reason in found.skipped]
    failure = {"error": "Nothing could be read. See skipped."} if _is_failure(found) else {}
    counts = {"copies": found.copies, "lines_left_out": found.lines_left_out}
    print_json({**failure, "documents": rows, **counts, "skipped": skipped})


def _print_as_table(found: "Listing", stored: list[bool] | None) -> None:
    from ._document import label

    listed = [entry.document for entry in found.entries]
    rows = (
        [
            document.hash[:12],
            document.kind,
            document.issued_at or "unknown",
            *(["yes" if stored[place] else "no"] if stored else []),
            label(document.title, document.sender, document.file_name),
        ]
        for place, document in enumerate(listed)
    )
    print_table(["hash", "kind", "issued at", *(["in store"] if stored else []), "title"], rows)
    for name, reason in found.skipped:
        _tell(f"Skipped {name}: {reason}")
    # A date is asked for only in order to record a document.
    unread = [document for place, document in enumerate(listed) if not (stored and stored[place])]
    for needs, count in Counter(document.needs for document in unread if document.needs).most_common(10):
        flags = re.sub(
            r"\b(issued_at|timezone|day_first)\b", lambda name: "--" + name[0].replace("_", "-"), needs
        )
        _tell(f"{count:,} undated: {flags}")
    _tell_charsets(listed)
    if found.lines_left_out:
        _tell(
            f"Lines left out, as chat apps' notices or stray lines among mail headers: {found.lines_left_out:,}."
        )
    _tell(f"Documents: {len(listed):,}. Further copies: {found.copies:,}. Skipped: {len(found.skipped):,}.")
