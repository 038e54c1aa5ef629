"""The process that the prompt hook asks. It ends when it is idle, or when its socket is removed or taken over."""

import json
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from .._opening import open_memory
from .._warming import warm_up
from .addition import addition_to

_IDLE_SECONDS = 30 * 60
_CHECK_SECONDS = 1


def listen(
    listening: socket.socket, name: str, identity: os.stat_result, store_name: str | None, actor: str
) -> None:
    listening.settimeout(_CHECK_SECONDS)
    with open_memory(store_name, actor) as store:
        # Later, so that it doesn't hold up a prompt that is waiting already.
        threading.Timer(0.2, warm_up, [store]).start()
        asked_at = time.monotonic()
        while time.monotonic() - asked_at < _IDLE_SECONDS and _is_at(name, identity):
            with suppress(OSError), listening.accept()[0] as connection:  # nobody asked, or the hook gave up
                asked_at = time.monotonic()
                connection.settimeout(_CHECK_SECONDS)
                if (line := connection.makefile("rb").readline()).endswith(b"\n"):
                    connection.sendall(json.dumps(addition_to(store, **json.loads(line))).encode() + b"\n")


def _is_at(name: str, identity: os.stat_result) -> bool:
    try:
        return os.path.samestat(Path(name).stat(), identity)
    except OSError:
        return False
