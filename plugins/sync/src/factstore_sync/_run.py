"""One pass over a folder, and passes for as long as files arrive."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from factstore import (
    ConnectionFailed,
    FactstoreError,
    OutcomeUnknown,
    PermissionDenied,
    Store,
    plugin_manager,
)
from factstore.files import printable_path

from ._folder import Notes, scan

_POLL_SECONDS = 1
_RETRY_SECONDS = 10


@dataclass
class Report:
    """Sentences on what `changed`, what is `waiting` for an agent or a person, and the `problems`.

    `ok` is false if something that should have loaded did not.
    """

    files: int = 0
    changed: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    ok: bool = True


def sync(
    store: Store,
    path: str | os.PathLike[str],
    *,
    timezone: str | None = None,
    day_first: bool | None = None,
    progress: Callable[[str, float], object] | None = None,
) -> Report:
    """Do all that needs no model with a folder: load what the store knows, and archive the rest for search.

    It is safe to repeat. `timezone` and `day_first` settle what a file leaves open. `progress` is told what is
    being done, and the share of it that is.
    """
    if not os.fspath(path):  # an unset variable must not come to mean the working directory
        raise FactstoreError("Name a file or folder.")
    store.require_claims("Syncing")
    report = Report()
    versions = scan(path := Path(path), report.problems)
    notes = Notes(store, path, versions)
    files = dict(notes.by_path)
    try:
        answers = plugin_manager().hook.sync_files(
            store=store,
            files=files,
            options={"timezone": timezone, "day_first": day_first, "since": store.head()},
            progress=progress or (lambda doing, share: None),
            save=notes.save,
        )
    except PermissionDenied as error:
        raise PermissionDenied(
            f"sync writes to the store, so it needs a writer's credential. {error}"
        ) from None
    finally:
        notes.save()
    lists = {"changed": report.changed, "waiting": report.waiting, "problems": report.problems}
    for kind, sentence in (line for lines in answers for line in lines):
        lists[kind].append(sentence)
    for left, note in files.items():
        report.waiting.append(f"{printable_path(left)}: {note.get('why_left', 'No plugin reads it.')}")
    report.files, report.ok = len(versions), not report.problems
    return report


def watch(path: Path, run: Callable[[], Report]) -> Iterator[Report]:
    """A report now, and after each change. It polls, which also works on network disks.

    A file may still be being copied, so a pass starts only once the folder has stayed the same for a moment.
    """
    synced, before = None, scan(path)
    while True:
        time.sleep(_POLL_SECONDS)
        try:
            now = scan(path)
        except FactstoreError as error:  # such as a disk that is away
            yield Report(problems=[str(error)], ok=False)
            time.sleep(_RETRY_SECONDS)
            continue
        if now == before and now != synced:
            try:
                report, synced = run(), now
            except (ConnectionFailed, OutcomeUnknown) as error:
                yield Report(problems=[f"{error} Trying again."], ok=False)
                time.sleep(_RETRY_SECONDS)
            else:
                yield report
        before = now
