"""One document, by its hash."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product
from pathlib import Path

from factstore.files import paths_of, printable_path

from .._document import Document, UnreadableDocument
from .disk import Allows
from .index import Entry, Index, index_of, indexes_under, load, named, rank
from .ocr import with_ocr
from .options import Options
from .places import Route, route_in
from .rereading import OTHER_CHARSETS
from .walk import Found

_HASH = re.compile(r"[0-9a-f]{8,64}").fullmatch


def open_found(path: Path, hash: str | None, options: Options, allows: Allows | None = None) -> Found:
    if hash is not None and not _HASH(hash := str(hash).strip().lower()):
        raise UnreadableDocument(
            f"{hash[:80]!r} is not a hash. Give its first 8 to 64 hex digits, as listed."
        )
    indexes = list(indexes_under(path, options, allows, any_options=True))
    copies = _only_one(path, indexes) if hash is None else _matching(path, indexes, hash)
    # A file's time depends on the mail that carried it. Where the index can't tell the first, all are loaded.
    if all(index.options == options or not index.entries for index in indexes):
        copies = [min(copies, key=lambda copy: rank(copy.document))]
    try:
        loaded = (load(copy.path, copy.route, options) for copy in copies)
        same = (found for found in loaded if found and found.document.hash == copies[0].document.hash)
        best = min(same, key=lambda found: rank(found.document), default=None)
    except UnreadableDocument as error:
        raise named(path, error) from None
    if best is None:
        raise UnreadableDocument(f"{printable_path(path)} changed while it was being read. Try again.")
    return best._replace(document=with_ocr(best.document, best.content))


def _matching(path: Path, indexes: list[Index], hash: str) -> list[Entry]:
    near = (entry for index in indexes for entry in index.by_prefix.get(hash[:8], ()))
    copies = [entry for entry in near if any(one.startswith(hash) for one in entry.document.hashes)]
    if not copies:
        raise UnreadableDocument(
            f"No document in {printable_path(path)} has the hash {hash}. The file may have changed: list it again."
        )
    if len({copy.document.hash for copy in copies}) > 1:
        raise UnreadableDocument(
            f"Several hashes in {printable_path(path)} start with {hash}. Give the whole hash."
        )
    return copies


def _only_one(path: Path, indexes: list[Index]) -> list[Entry]:
    entries = [entry for index in indexes for entry in index.entries]
    outer = [entry for entry in entries if all(step != "part" for step, _ in entry.route)]
    if len({entry.document.hash for entry in outer}) == 1:
        return outer
    if not entries:
        reasons = "".join(f" {name}: {why}" for index in indexes for name, why in index.skipped[:1])
        raise UnreadableDocument(
            f"{printable_path(path)} holds no document that can be read.{reasons[:1000]}"
        )
    count = len({entry.document.hash for entry in entries})
    raise UnreadableDocument(
        f"{printable_path(path)} holds {count:,} documents. List them, and give one's hash."
    )


def find(location: str, hash: str, fits: Callable[[Document], object] = lambda _: True) -> Found | None:
    """The document that was read at `location`, or None if it is gone or has changed. It never raises.

    If its charset is in doubt, this is its first reading that `fits`, or else its usual one.
    """
    with suppress(Exception):
        for path in paths_of(location):
            with suppress(UnreadableDocument):
                for route in _routes(path, location, hash):
                    readings = _readings(path, route, hash)
                    if usual := next(readings, None):
                        return next((one for one in chain([usual], readings) if fits(one.document)), usual)
    return None


def is_at(location: str, hash: str) -> bool:
    """Whether the document is still in that very place. A file is parsed once for all of its documents."""
    for path in paths_of(location):
        with suppress(UnreadableDocument):
            if route_in(location) in _indexed_routes(path, hash):
                return True
    return False


def _routes(path: Path, location: str, hash: str) -> Iterator[Route]:
    if (route := route_in(location)) is not None:
        yield route
    yield from _indexed_routes(path, hash)  # the mailbox or chat may have been written again


def _indexed_routes(path: Path, hash: str) -> list[Route]:
    near = index_of(path, Options(), any_options=True).by_prefix.get(hash[:8], ())
    return [entry.route for entry in near if hash in entry.document.hashes]


def _readings(path: Path, route: Route, hash: str) -> Iterator[Found]:
    mails = []
    for charset in (None, *OTHER_CHARSETS):
        found = load(path, route, Options(charset=charset))
        if found and hash in found.document.hashes:
            mails += [found] * (found.document.kind == "mail")
            yield found
        if found and not found.document.charset_in_doubt:
            return
    # A mail's headers and its body may each have had a guess of their own.
    for head, body in product(mails, repeat=2):
        text = head.document.text.partition("\n\n")[0] + "\n\n" + body.document.text.partition("\n\n")[2]
        yield head._replace(document=replace(head.document, text=text))
