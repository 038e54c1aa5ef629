"""What `read_documents` shows under one short ID: a document, or a stretch of a chat."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from factstore import FactstoreError
from factstore.files import printable_path
from factstore.replies import size_of, to_json

from ._document import Document
from ._reading.disk import Allows
from ._reading.index import Entry, listing
from ._reading.opening import open_found
from ._reading.options import Options
from ._reading.walk import Walk

_ID = re.compile(r"([0-9a-f]{8,64})(?:-([0-9a-f]{8,64}))?").fullmatch
_MOST_MESSAGES = 150  # each is a transaction when it is recorded
_EARLIER_MESSAGES = 3
_UNDATED = datetime.min.replace(tzinfo=UTC)


def chat_of(entry: Entry) -> object:
    """The same for the messages of one chat, and None for any other document."""
    return (entry.path, entry.route[:-1]) if entry.document.kind == "chat" else None


def oldest_first(entries: Sequence[Entry]) -> list[Entry]:
    """A later document may build on an earlier one. A chat stays together, and undated files come first."""
    starts: dict[object, tuple[datetime, int]] = {}
    keys = [
        starts.setdefault(chat_of(entry) or place, (entry.document.issued_at or _UNDATED, place))
        for place, entry in enumerate(entries)
    ]
    return [entries[place] for place in sorted(range(len(entries)), key=keys.__getitem__)]


def heading(entry: Entry, document: Document, folder: Path) -> dict[str, Any]:
    """Where it is from, and its date or the arguments that would give it one."""
    file = printable_path(entry.path.relative_to(folder) if entry.path != folder else entry.path.name)
    is_inside = entry.route and entry.route[-1][0] in ("part", "member")
    described: dict[str, Any] = {"file": f"{document.title[:200]} in {file}" if is_inside else file}
    if document.issued_at is None:
        described["needs"] = " ".join(
            re.findall("issued_at|timezone|day_first", document.needs or "issued_at")
        )
    elif document.kind not in ("mail", "chat"):  # their text has it
        described["carried_at" if document.dated_by_carrier else "issued_at"] = document.issued_at
    if document.charset_in_doubt:
        described["charset_in_doubt"] = document.charset
    return described


def messages_of(entry: Entry, options: Options) -> dict[int, Document]:
    """All the messages of the chat that has this one, by number."""
    walk = Walk(entry.path, options, lambda *_: None)
    return {
        found.route[-1][1]: found.document
        for found in walk
        if found.document.kind == "chat" and found.route[:-1] == entry.route[:-1]
    }


def conversation(unread: Iterable[Entry], options: Options, room: int) -> tuple[dict[str, Any], int]:
    """Consecutive messages of one chat, at least one, and how many those are."""
    first, *rest = unread
    messages, start = messages_of(first, options), first.route[-1][1]
    if start not in messages or messages[start].hash != first.document.hash:
        raise FactstoreError(f"{printable_path(first.path)} changed while it was being read. Try again.")
    earlier = [_one_line(messages[n])[:300] for n in range(max(1, start - _EARLIER_MESSAGES), start)]
    shown, room = {start: _one_line(messages[start])}, room - size_of(to_json(earlier))
    for number, entry in enumerate(rest[: _MOST_MESSAGES - 1], start + 1):
        room -= size_of(to_json(shown[number - 1])) + 8
        if entry.route[-1][1] != number or size_of(to_json(text := _one_line(messages[number]))) > room:
            break
        shown[number] = text
    described = {"id": f"{messages[start].hash[:8]}-{messages[max(shown)].hash[:8]}"}
    return described | ({"read_before": earlier} if earlier else {}) | {"messages": shown}, len(shown)


def _one_line(message: Document) -> str:
    return message.text.replace("):\n", "): ", 1)


def documents_of(id: str, path: Path, options: Options, allows: Allows) -> dict[int, Document]:
    """The document that an ID stands for, under the number 0, or a chat's messages under their own."""
    if (parts := _ID(id.strip().lower())) is None:
        raise FactstoreError(f"{id[:80]!r} is not a document's id. Give the one that read_documents gave.")
    if parts[2] is None:
        return {0: open_found(path, parts[1], options, allows).document}
    entries = [entry for entry in listing(path, options, allows).entries if chat_of(entry)]
    for first in _with_hash(entries, parts[1]):
        messages = messages_of(first, options)
        start = first.route[-1][1]
        for end in (n for n, message in messages.items() if n >= start and message.hash.startswith(parts[2])):
            return {number: messages[number] for number in range(start, end + 1)}
    raise FactstoreError(
        f"No chat in {printable_path(path)} has the messages {id}. It may have changed: read it again."
    )


def _with_hash(entries: Iterable[Entry], prefix: str) -> Iterator[Entry]:
    return (entry for entry in entries if entry.document.hash.startswith(prefix))
