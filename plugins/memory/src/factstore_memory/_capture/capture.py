"""Takes in what transcript files have gained since they were last read."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from factstore import Store

from . import transcripts
from .recording import Tally, record
from .transcripts import Edit, Reading, Request


@dataclass(frozen=True)
class _Bookmark:
    """A row of memory.bookmark."""

    stamp: str = ""
    resume_at: int = 0
    read_to: int = 0
    read_digest: str = ""


def transcripts_under(path: Path) -> list[Path]:
    """Those in a folder at any depth; or a session's own, and its subagents'."""
    if path.is_dir():
        return sorted(_walk(path), key=lambda found: (len(found.parts), found))
    return [path, *sorted(_walk(path.with_suffix("") / "subagents"))]


def _walk(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*.jsonl") if path.is_file() and path.parent.name != "tool-results")


def capture(store: Store, path: Path, tally: Tally, *, from_the_start: bool = False) -> None:
    """A file that cannot be read is noted in the tally."""
    try:
        with path.open("rb") as file:
            _capture(store, path, file, tally, from_the_start)
    except OSError as error:
        tally.problems.append(f"{path} could not be read: {error.strerror}.")


def _capture(store: Store, path: Path, file: BinaryIO, tally: Tally, from_the_start: bool) -> None:
    # Earlier releases found nothing in Codex's older transcripts, so their bookmarks of those must not count.
    name = sha256(os.fsencode(path.resolve()) + b"\0" * transcripts.is_older_rollout(file)).hexdigest()
    stamp = _stamp(path)
    before = _Bookmark(*next(iter(() if from_the_start else store.call("memory.bookmark_of", name)), ()))
    if before.stamp == stamp:
        return
    if _digest(file, before.read_to) != before.read_digest:
        before = _Bookmark()

    reading = _read(path, file, before.resume_at)
    after = _Bookmark(stamp, reading.resume, reading.end, _digest(file, reading.end))
    requests = [request for request in reading.requests if request.offset >= before.read_to]
    edits = [_with_users_request(path, edit) for edit in reading.edits if edit.offset >= before.read_to]
    record(store, requests, edits, tally)
    store.call("memory.keep_bookmark", name, *astuple(after))

    tally.transcripts += 1
    if unreadable := sum(offset >= before.read_to for offset in reading.unreadable):
        tally.problems.append(
            f"{path} has lines that are not JSON records, which were passed over: {unreadable}."
        )


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _digest(file: BinaryIO, length: int) -> str:
    file.seek(0)
    digest = sha256()
    for start in range(0, length, 1 << 20):
        digest.update(file.read(min(1 << 20, length - start)))
    return digest.hexdigest()


def _read(path: Path, file: BinaryIO, start: int) -> Reading:
    return transcripts.read(
        file, start, session=path.stem, at=datetime.fromtimestamp(path.stat().st_mtime, UTC)
    )


def _with_users_request(path: Path, edit: Edit) -> Edit:
    """A subagent's edit is owed to what the user had last asked when the subagent was briefed."""
    if not (edit.request and edit.request.delegated):
        return edit
    session_folder = next((folder.parent for folder in path.parents if folder.name == "subagents"), None)
    main = (
        Path(f"{session_folder}.jsonl")
        if session_folder
        else path.parent / f"{Path(edit.session).name}.jsonl"
    )
    try:
        asked = _users_requests(main, _stamp(main))
    except OSError:
        return edit
    earlier = bisect_right(asked, edit.request.at, key=lambda request: request.at)
    return replace(edit, request=asked[earlier - 1]) if earlier else edit


@lru_cache(maxsize=1)
def _users_requests(path: Path, stamp: str) -> list[Request]:
    """`stamp` keeps the cache from outlasting a change to the file."""
    with path.open("rb") as file:
        requests = _read(path, file, 0).requests
    return sorted((request for request in requests if not request.delegated), key=lambda request: request.at)
