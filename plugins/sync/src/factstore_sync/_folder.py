"""The files under a path, and what the plugins have noted about each while it stayed unchanged."""

import hashlib
import json
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from factstore import FactstoreError, Store
from factstore.files import atomic_write, printable_path

# Hidden files, what office programs and operating systems leave behind, and downloads that are under way.
_LITTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp")

Version = tuple[int, int, int]


def scan(path: Path, unreadable: list[str] | None = None) -> dict[str, Version]:
    """Each file by name, with its size and times. Links are followed, and each folder is visited once."""
    found: dict[str, Version] = {}
    seen, waiting = set(), [str(path)]
    while waiting:
        name = waiting.pop()
        try:
            status = os.stat(name)  # noqa: PTH116 - a Path for each of many files would double the time
            if not stat.S_ISDIR(status.st_mode):
                # ctime catches an edit that put mtime back.
                found[name] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
            elif (identity := (status.st_dev, status.st_ino)) not in seen:
                seen.add(identity)
                with os.scandir(name) as entries:
                    waiting += sorted(
                        (entry.path for entry in entries if _is_wanted(entry.name)), reverse=True
                    )
        except OSError as error:
            if name == str(path):
                raise FactstoreError(
                    f"Cannot read {path}: {error.strerror}. Name a file or folder."
                ) from None
            if unreadable is not None:
                unreadable.append(f"Cannot read {printable_path(name)}: {error.strerror}.")
    return found


def _is_wanted(name: str) -> bool:
    return not (name.startswith(_LITTER) or name.lower().endswith(_UNFINISHED))


def _notes_folder(store: Store) -> Path:
    return store.folder() / ".sync"  # the dot keeps it out of backups


def forget_all(store: Store) -> None:
    shutil.rmtree(_notes_folder(store), ignore_errors=True)


class Notes:
    """They only spare work, so losing them costs time and nothing else."""

    def __init__(self, store: Store, path: Path, versions: dict[str, Version]) -> None:
        name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]
        self._file, self._text = _notes_folder(store) / f"{name}.json", ""
        saved: dict[str, dict[str, Any]] = {}
        with suppress(OSError, ValueError):
            self._text = self._file.read_text("ascii")
            saved = json.loads(self._text)
        self._notes: dict[str, dict[str, Any]] = {}
        self.by_path: dict[Path, dict[str, Any]] = {}
        for file, version in versions.items():
            note = saved.get(inside := file.removeprefix(str(path)), {})
            note.pop("why_left", None)
            note = note if note.get("version") == list(version) else {"version": version}
            self._notes[inside] = self.by_path[Path(file)] = note

    def save(self) -> None:
        if (text := json.dumps(self._notes)) != self._text:
            with suppress(OSError):
                for folder in reversed(self._file.parents[:4]):
                    folder.mkdir(0o700, parents=True, exist_ok=True)
                with atomic_write(self._file) as draft:
                    draft.write_text(text, "ascii")
                self._text = text
