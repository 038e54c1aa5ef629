"""The files that a load is given, and the ones that earlier loads were."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from factstore import FactstoreError
from factstore.files import paths_of

from ._tables import SUFFIXES, Formats, TableError

Allows = Callable[[Path], bool]


def find_files(paths: Iterable[Path], allows: Allows, formats: Formats) -> tuple[list[Path], list[Path]]:
    """The files to load, in the order given and by name within a folder, and a folder's other files."""
    found: dict[str, Path] = {}
    ignored = []
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir can raise
            inside = sorted(_walk(path))
            tables = [
                file
                for file in inside
                if allows(file) and (file.suffix.lower() in SUFFIXES or formats.include(file))
            ]
            if not tables:
                raise FactstoreError(f"{path} holds no exports. They end in: {', '.join(sorted(SUFFIXES))}.")
            ignored += sorted(set(inside) - set(tables))
        elif os.path.exists(path):  # noqa: PTH110
            tables = [path]
        else:
            raise FactstoreError(f"There is no file or folder {path}.")
        for file in tables:
            found.setdefault(os.path.realpath(file), file)
    if not found:
        raise FactstoreError("Name a file or folder of exports.")
    return list(found.values()), ignored


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise FactstoreError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    # Hidden files, Excel's lock files, and what macOS adds to a zip.
    litter = (".", "~$", "__MACOSX")
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(litter)]
        yield from (Path(parent, name) for name in names if not name.startswith(litter))


def hash_of(path: Path) -> str:
    if not path.is_file():
        raise TableError("It is not an ordinary file, and an export is read more than once. Save it first.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_again(url: str | None, digest: str, allows: Allows) -> Path | None:
    """Where a file that was loaded earlier still lies, unchanged."""
    for path in filter(allows, paths_of(url or "")):
        try:
            if hash_of(path) == digest:
                return path
        except (OSError, TableError):
            continue
    return None
