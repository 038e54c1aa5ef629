"""Files into documents."""

import logging
import os
from collections.abc import Iterator
from datetime import date, tzinfo
from pathlib import Path

from factstore.files import printable_path

from .._document import Document, UnreadableDocument
from .disk import OnSkip, files_under
from .index import named, rank, stream
from .opening import find, open_found
from .options import Options

__all__ = ["find", "open_document", "read"]

_log = logging.getLogger("factstore.documents")


def read(
    path: str | os.PathLike[str],
    *,
    issued_at: date | str | None = None,
    timezone: tzinfo | str | None = None,
    day_first: bool | None = None,
    charset: str | None = None,
    on_skip: OnSkip | None = None,
) -> Iterator[Document]:
    """The documents in a file, folder or zip, one at a time. A mail's attachments follow it.

    Copies are left out, except one that shows a file to be older than it seemed: attached to an earlier mail.

    `issued_at` is for documents with no certain time of their own, `timezone` for times written without one,
    `day_first` for chats whose dates could be read either way, and `charset` for text whose own is in doubt.
    What can't be read is passed to `on_skip(name, reason)`, or else logged. If that is `path` itself,
    UnreadableDocument is raised.
    """
    return _once(_read(as_path(path), Options.of(issued_at, timezone, day_first, charset), on_skip or _warn))


def open_document(
    path: str | os.PathLike[str],
    hash: str | None = None,
    *,
    issued_at: date | str | None = None,
    timezone: tzinfo | str | None = None,
    day_first: bool | None = None,
    charset: str | None = None,
) -> Document:
    """The document under `path` whose hash starts with these 8 or more digits, or UnreadableDocument.

    A file with one document, or one mail and its attachments, needs no hash.
    """
    return open_found(as_path(path), hash, Options.of(issued_at, timezone, day_first, charset)).document


def as_path(path: str | os.PathLike[str]) -> Path:
    # Path("") is the working directory, which an unset variable must not come to mean.
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise UnreadableDocument(f"{path!r:.200} is not a path. Give that of a file or folder.")
    return Path(path)


def _warn(name: str, reason: str) -> None:
    _log.warning("Skipped %r: %s", name, reason)


def _once(documents: Iterator[Document]) -> Iterator[Document]:
    best: dict[str, tuple[bool, float]] = {}
    for document in documents:
        if document.hash not in best or rank(document) < best[document.hash]:
            best[document.hash] = rank(document)
            yield document


def _read(path: Path, options: Options, on_skip: OnSkip) -> Iterator[Document]:
    is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir can raise
    for file in files_under(path, on_skip, None) if is_folder else [path]:
        try:
            yield from stream(file, options, on_skip)
        except UnreadableDocument as error:
            if not is_folder:
                raise named(path, error) from None
            on_skip(printable_path(file), str(error))
