"""Tells this user's running servers that a pack was installed. Polling Postgres would keep it from idling."""

import os
from contextlib import suppress
from pathlib import Path

import factstore


def _marker() -> Path:
    return factstore.home() / "last-install"


def note_install() -> None:
    with suppress(OSError):  # the servers still find out at their next call
        _marker().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _marker().write_text(os.urandom(16).hex())


def last_install() -> bytes | None:
    """A value that differs after each install."""
    try:
        return _marker().read_bytes()
    except OSError:
        return None
