"""Writes a file or a folder so that it is either whole or absent, also after a power cut."""

import os
import shutil
import stat
import sys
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
    What a killed process left of its draft is removed by the next write to that folder, except on Windows.
    """
    target = Path(os.path.realpath(target))
    _remove_abandoned(target.parent)
    folder = Path(tempfile.mkdtemp(prefix=f".{target.name[:50]}.", suffix=_PARTIAL, dir=target.parent))
    held = ExitStack()
    try:
        with suppress(OSError):  # some network disks have no locks
            _lock(folder, held, wait=True)
        yield (draft := folder / "draft")
        for path in (*draft.glob("*"), draft):
            path.chmod(0o700 if path.is_dir() else 0o600)
            _flush(path)
        if keep_mode and target.exists():
            old = target.stat()
            if sys.platform != "win32":
                with suppress(PermissionError):
                    os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(target)
        _flush(target.parent)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        held.close()


def _lock(folder: Path, held: ExitStack, *, wait: bool) -> None:
    if sys.platform == "win32":
        raise OSError("Windows cannot lock a folder.")
    import fcntl

    held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
    fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_abandoned(parent: Path) -> None:
    """A writer locks its folder before it makes the draft, and the lock ends with its process."""
    for draft in parent.glob(f".*{_PARTIAL}/draft"):
        with suppress(OSError), ExitStack() as held:
            _lock(draft.parent, held, wait=False)
            shutil.rmtree(draft.parent)


def _flush(path: Path) -> None:
    # Windows cannot open a folder, and flushes only what is open for writing.
    if sys.platform == "win32" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
