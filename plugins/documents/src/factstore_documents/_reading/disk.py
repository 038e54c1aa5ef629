"""The files under a path, and opening one without waiting on a pipe."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from factstore.files import printable_path

from .._document import UnreadableDocument

OnSkip = Callable[[str, str], object]
Allows = Callable[[Path], bool]

_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", "._", "~$", ".~lock.")


def is_litter(name: str) -> bool:
    """What operating systems and office programs leave beside documents."""
    return name.startswith(_LITTER)


def reason_for(error: Exception) -> str:
    if isinstance(error, UnreadableDocument):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return f"It is damaged ({type(error).__name__}: {str(error)[:200]})."


def open_regular(path: Path) -> IO[bytes]:
    if not stat.S_ISREG(path.stat().st_mode):
        raise UnreadableDocument("It is not a regular file. Save its content to one.")
    # Non-blocking, in case a pipe took its place just now.
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0)))


def files_under(folder: Path, on_skip: OnSkip, allows: Allows | None) -> Iterator[Path]:
    """In order of name, a folder's own files first. Links are followed, and each target is visited once."""
    seen = {os.path.realpath(folder)}
    waiting = [folder]
    while waiting:
        parent = waiting.pop()
        try:
            children = sorted(child for child in parent.iterdir() if not is_litter(child.name))
        except OSError as error:
            if parent == folder:
                raise UnreadableDocument(
                    f"Cannot read {printable_path(folder)}: {reason_for(error)}"
                ) from None
            on_skip(printable_path(parent), reason_for(error))
            continue
        folders = []
        for child in children:
            if child.name.startswith("."):
                on_skip(printable_path(child), "It is hidden. Give its own path to read it.")
            elif allows and not allows(child):
                on_skip(printable_path(child), "It links to a place outside the folders that tools may read.")
            elif (real := os.path.realpath(child)) not in seen:
                seen.add(real)
                if os.path.isdir(real):  # noqa: PTH112 - Path.is_dir can raise
                    folders.append(child)
                else:
                    yield child
        waiting += reversed(folders)
