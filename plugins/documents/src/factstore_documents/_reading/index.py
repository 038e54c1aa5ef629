"""What each file holds and where, remembered so that one message is opened without parsing the others."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache as once
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

import factstore_formats
from factstore import plugin_manager
from factstore.files import printable_path

from .._document import Document, UnreadableDocument
from . import cache
from .disk import Allows, OnSkip, files_under, reason_for
from .ocr import with_ocr
from .options import Options
from .places import Route
from .walk import Found, Walk

MOST_ENTRIES = 200_000  # in one file's index, and in all that are remembered
_CACHED_BYTES = 100_000  # a smaller file is quick to parse again


class Entry(NamedTuple):
    """A document without its text."""

    document: Document
    characters: int
    path: Path
    route: Route

    def whole_chat(self) -> "Entry | None":
        """For a chat message, its file, if earlier releases read that as one text."""
        whole = self.document.whole_chat
        return Entry(whole, len(whole.text), self.path, self.route[:-1]) if whole else None


@dataclass
class Index:
    options: Options
    entries: list[Entry] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    by_prefix: dict[str, list[Entry]] = field(default_factory=dict)
    lines_left_out: int = 0

    def size(self) -> int:
        return 1 + len(self.entries) + len(self.skipped)

    @property
    def is_full(self) -> bool:
        return self.size() > MOST_ENTRIES + 1


_indexes: LRUCache[object, Index] = LRUCache(MOST_ENTRIES + 1, Index.size)
_indexes_lock = Lock()


def _key(path: Path, options: Options) -> tuple[object, ...]:
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise UnreadableDocument(reason_for(error)) from None
    # The names in an index are spelled as the path was. ctime catches an edit that put mtime back.
    version = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return path, os.path.realpath(path), options.charset, version


@once
def program_version() -> str:
    """It changes with the code that reads files, so that no listing outlives an upgrade."""
    files = [*Path(__file__).parents[1].rglob("*.py"), *Path(factstore_formats.__file__).parent.glob("*.py")]
    return str(sum(file.stat().st_mtime_ns for file in files))


def _cache_key(key: tuple[object, ...]) -> tuple[str, str]:
    """The entry and its version. The plugins count too, since their rules decide which names are masked."""
    *which, version = key
    plugins = sorted(name for name, _ in plugin_manager().list_name_plugin())
    return f"listing {which!a}", ascii((version, program_version(), plugins))


def _remember(key: tuple[object, ...], index: Index) -> None:
    with _indexes_lock:
        _indexes[key] = index


def _walk_and_index(path: Path, index: Index, on_skip: OnSkip) -> Iterator[Found]:
    def skip(name: str, reason: str) -> None:
        if not index.is_full:
            index.skipped.append((name, reason))
        on_skip(name, reason)

    key, walk = _key(path, index.options), Walk(path, index.options, skip)
    for found in walk:
        document, route, _ = found
        if not index.is_full:
            bare = replace(document, text="", title=document.title[:200])
            index.entries.append(entry := Entry(bare, len(document.text), path, route))
            for prefix in {hash[:8] for hash in document.hashes}:
                index.by_prefix.setdefault(prefix, []).append(entry)
            if (whole := entry.whole_chat()) and route[-1][1] == 1:  # not listed, but found by its hash
                index.by_prefix.setdefault(whole.document.hash[:8], []).append(whole)
        yield found
    index.lines_left_out = walk.lines_left_out
    if walk.is_repeatable and not index.is_full:
        _remember(key, index)
        if path.stat().st_size >= _CACHED_BYTES:
            cache.put(*_cache_key(key), index)


def stream(path: Path, options: Options, on_skip: OnSkip) -> Iterator[Document]:
    """A file's documents. Reading to the end leaves its index behind."""
    return (with_ocr(one.document, one.content) for one in _walk_and_index(path, Index(options), on_skip))


def index_of(path: Path, options: Options, *, any_options: bool = False) -> Index:
    """Of the options, hashes and routes depend only on the charset; times depend on the others."""
    with _indexes_lock:
        index = _indexes.get(key := _key(path, options))
    if index is None and path.stat().st_size >= _CACHED_BYTES and (saved := cache.get(*_cache_key(key))):
        _remember(key, index := saved)
    if index is not None and (any_options or index.options == options):
        return index
    fresh = Index(options)

    def require_room(*_: str) -> None:
        if fresh.is_full:
            raise UnreadableDocument(f"It holds over {MOST_ENTRIES:,} documents. Split it, or export less.")

    for _ in _walk_and_index(path, fresh, require_room):
        require_room()
    return fresh


def named(path: Path, error: UnreadableDocument) -> UnreadableDocument:
    return UnreadableDocument(f"Cannot read {printable_path(path)}: {error}")


def indexes_under(
    path: Path, options: Options, allows: Allows | None, *, any_options: bool = False
) -> Iterator[Index]:
    """One for each file, then one with the files that were skipped. A lone file that is unreadable raises."""
    is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir can raise
    rest = Index(options)
    for file in files_under(path, lambda *skip: rest.skipped.append(skip), allows) if is_folder else [path]:
        try:
            yield index_of(file, options, any_options=any_options)
        except UnreadableDocument as error:
            if not is_folder:
                raise named(path, error) from None
            rest.skipped.append((printable_path(file), str(error)))
    yield rest


def load(path: Path, route: Route, options: Options) -> Found | None:
    """What is at the end of the route now."""
    found = Walk(path, options, lambda name, reason: None, only=route)
    return next((each for each in found if each.route == route), None)


def rank(document: Document) -> tuple[bool, float]:
    """Among copies the lowest stands for all: a file that is sent again was issued when it was first sent."""
    return (False, document.issued_at.timestamp()) if document.issued_at else (True, 0)


class Listing(NamedTuple):
    entries: list[Entry]
    copies: int
    skipped: list[tuple[str, str]]
    lines_left_out: int


def listing(path: Path, options: Options, allows: Allows | None = None) -> Listing:
    """Each document once."""
    best: dict[str, Entry] = {}
    skipped, count, left_out = [], 0, 0
    for index in indexes_under(path, options, allows):
        skipped += index.skipped
        left_out += index.lines_left_out
        count += len(index.entries)
        for entry in index.entries:
            other = best.setdefault(entry.document.hash, entry)
            if other is not entry and rank(entry.document) < rank(other.document):
                best[entry.document.hash] = entry
    return Listing(list(best.values()), count - len(best), skipped, left_out)
