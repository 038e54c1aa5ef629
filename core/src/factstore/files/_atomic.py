"""Writes a file or a folder so that it is either whole or absent, also after a power cut."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic_write(target: str | os.PathLike[str], *, keep_mode: bool = False) -> Iterator[Path]:
    """Give a path at which to make a file or a flat folder, which replaces `target` if the block ends well.

    Only its owner can read it, unless `keep_mode` takes over the mode and owner of the file that it replaces.
    A link is followed. Failures are OSErrors, and leave the target as it was.
    """
    target = Path(os.path.realpath(target))
    folder = Path(tempfile.mkdtemp(prefix=f".{target.name[:50]}.", dir=target.parent))
    try:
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


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
