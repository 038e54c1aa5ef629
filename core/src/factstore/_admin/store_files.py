"""The files that plugins keep beside a store, such as the archive of documents: in backups, restores and drops."""

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from .._model.errors import AdminError

_PREFIX = "files/"


def files_in(folder: Path) -> Iterator[Path]:
    """Without names that start with a dot, which are caches. A plugin's folder may be a link to another disk."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def add_to_backup(folder: Path, backup: zipfile.ZipFile) -> int:
    """Returns how many were added."""
    count = 0
    for path in files_in(folder):
        if path.is_symlink() and not path.exists():
            raise AdminError(
                f"{path} leads to {path.readlink()}, which is not there. Attach that disk first."
            )
        with suppress(FileNotFoundError):  # erased meanwhile
            backup.write(path, _PREFIX + path.relative_to(folder).as_posix())
            count += 1
    return count


def restore(backup: zipfile.ZipFile, original: Path | None, folder: Path) -> None:
    """From the backup, or else from the `original` store's folder, if this machine still has that."""
    members = [name for name in backup.namelist() if name.startswith(_PREFIX)]
    for name in members:
        parts = PurePosixPath(name).parts[1:]
        if ".." in parts:
            raise zipfile.BadZipFile
        with backup.open(name) as content:
            _write(content, folder, Path(*parts))
    if original and not members:
        for path in filter(Path.exists, files_in(original)):
            with path.open("rb") as content:
                _write(content, folder, path.relative_to(original))


def _write(content: IO[bytes], folder: Path, name: Path) -> None:
    try:
        for parent in (folder, *(folder / inner for inner in reversed(name.parents[:-1]))):
            parent.mkdir(0o700, parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            (folder / name).chmod(0o600)
            shutil.copyfileobj(content, file)
    except OSError as error:
        raise AdminError(f"Cannot write {folder / name}: {error.strerror}. Nothing was restored.") from None


def remove(folder: Path) -> None:
    for place in (*(child.resolve() for child in folder.glob("*")), folder):
        shutil.rmtree(place, ignore_errors=True)
