"""Writes a file or a folder so that it is either whole or absent, also after a power cut."""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PARTIAL = ".factstore-partial"


@contextmanager
def atomic_write(target: str | os.PathLike[str], *, keep_mode: bool = False) -> Iterator[Path]:
    """Give a path at which to make a file or a flat folder, which replaces `target` if the block ends well.

    Only its owner can read it, unless `keep_mode` takes over the mode and owner of the file that it replaces.
    A link is followed. Failures are OSErrors, and leave the target as it was.
    What a killed process left of its draft is removed by the next write to that folder.
    """
    target = Path(os.path.realpath(target))
    _remove_abandoned(target.parent)
    folder = Path(tempfile.mkdtemp(prefix=f".{target.name[:50]}.", suffix=_PARTIAL, dir=target.parent))
    lock = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network disks have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield (draft := folder / "draft")
        for path in (*draft.glob("*"), draft):
            path.chmod(0o700 if path.is_dir() else 0o600)
            _flush(path)
        if keep_mode and target.exists():
            old = target.stat()
            with suppress(PermissionError):
                os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(target)
        _flush(target.parent)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(lock)


def _remove_abandoned(parent: Path) -> None:
    """A writer locks its folder before it makes the draft, and the lock ends with its process."""
    for draft in parent.glob(f".*{_PARTIAL}/draft"):
        with suppress(OSError), ExitStack() as stack:
            stack.callback(os.close, lock := os.open(draft.parent, os.O_RDONLY))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(draft.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
