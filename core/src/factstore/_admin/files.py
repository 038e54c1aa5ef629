"""Writing a file or a folder so that it is either whole or absent."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._model.errors import AdminError


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """A path at which to make it. Once that is done, it is flushed and takes the target's place.

    Only its owner can read it, since it holds all that the store does.
    """
    try:
        target = Path(os.path.realpath(target))
        folder = Path(tempfile.mkdtemp(prefix=f".{target.name[:50]}.", dir=target.parent))
        try:
            yield (draft := folder / "draft")
            for path in (*draft.glob("*"), draft):
                path.chmod(0o700 if path.is_dir() else 0o600)
                _flush(path)
            draft.replace(target)
            _flush(target.parent)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise AdminError(
            f"Cannot write {target}: {error.strerror or error}. Nothing was left there."
        ) from None


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
