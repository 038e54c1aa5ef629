"""The hook's log, which is its only voice: whatever it printed would reach the agent."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import factstore

_ROTATE_AT = 1_000_000


def folder() -> Path:
    """Where capture keeps its log, its lock and its notes of work to do."""
    factstore.home().mkdir(mode=0o700, parents=True, exist_ok=True)
    (path := factstore.home() / "memory").mkdir(mode=0o700, exist_ok=True)
    return path


def log(message: str) -> None:
    """Add one line. logging's RotatingFileHandler is slow to import, and unsafe among processes."""
    line = f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {' '.join(message.split())[:1000]}\n"
    with suppress(OSError), (path := folder() / "hook.log").open("ab", buffering=0) as file:
        file.write(line.encode(errors="backslashreplace"))
        if file.tell() > _ROTATE_AT and sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if path.stat().st_size > _ROTATE_AT:  # unless another process has just rotated it
                path.replace(path.with_name("hook.log.1"))
