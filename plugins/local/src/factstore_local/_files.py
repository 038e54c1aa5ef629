"""Folders, private files and locks that depend neither on the umask nor on other users' goodwill."""

import fcntl
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from factstore.files import atomic_write

from ._messages import LocalError, note


def make_folder(path: Path) -> None:
    """Create a folder and its missing parents. One that exists keeps its permissions."""
    if path.is_dir():
        return
    make_folder(path.parent)
    # Root's server runs under another account, which has to pass through.
    mode = 0o711 if os.geteuid() == 0 else 0o700
    try:
        path.mkdir(mode)
    except FileExistsError:
        if not path.is_dir():
            raise
    else:
        path.chmod(mode)


def require_own(path: Path) -> None:
    """Refuse a file or folder that another user made, or can change."""
    _require_own(path, path.lstat())


def _require_own(path: Path, info: os.stat_result) -> None:
    if info.st_uid != os.geteuid():
        raise LocalError(
            f"{path} belongs to another user (uid {info.st_uid}), so factstore will not use it. "
            "Run as that user, or set FACTSTORE_HOME to a folder of your own."
        )
    if stat.S_ISLNK(info.st_mode):
        raise LocalError(f"{path} is a symbolic link, so factstore will not use it. Put the real one there.")
    if info.st_mode & 0o022:
        raise LocalError(
            f"Other users can write to {path}, so factstore will not use it. "
            "If nobody has tampered with it, take that permission away with chmod go-w."
        )


def safe_from_others(path: Path) -> bool:
    """Whether only this user and the machine's administrators could have put `path` where it is."""
    real = path.resolve()
    # Homebrew and /Applications are writable by macOS's group "admin".
    groups = {0, os.getegid(), 80} if sys.platform == "darwin" else {0, os.getegid()}
    for part in (real, *real.parents):
        info = part.stat()
        shared = info.st_mode & stat.S_IWOTH or (info.st_mode & stat.S_IWGRP and info.st_gid not in groups)
        # In a sticky folder such as /tmp, others can add entries but not replace ours.
        if info.st_uid not in (0, os.geteuid()) or (shared and not info.st_mode & stat.S_ISVTX):
            return False
    return True


def open_private(path: Path, flags: int) -> int:
    """Open a file that only this user can read, creating it if need be."""
    descriptor = os.open(path, flags | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    os.fchmod(descriptor, 0o600)
    return descriptor


def read_own(path: Path) -> str:
    """Read a file of this user's. The check is on the open file, so it cannot be swapped in between."""
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        _require_own(path, os.fstat(file.fileno()))
        return os.fsdecode(file.read())


def write_private(path: Path, text: str) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(os.fsencode(text))


def rename_durably(source: Path, target: Path) -> None:
    source.replace(target)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def locked(path: Path, waiting_for: str) -> Iterator[None]:
    """Exclude other threads and processes. The system frees the lock of a holder that is killed."""
    while True:
        descriptor = open_private(path, os.O_RDWR)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                note(f"Waiting for another process that is {waiting_for}")
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            # The last holder may have deleted the file, and a lock on that one excludes nobody.
            if os.fstat(descriptor).st_nlink:
                yield
                return
        finally:
            # Closing is not enough when a forked child shares the descriptor.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)
