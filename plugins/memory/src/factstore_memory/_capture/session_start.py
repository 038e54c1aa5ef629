"""What the hook does when a session starts."""

import os
import signal
from collections.abc import Mapping
from typing import Any

from .._read_smart.resets import reset_readers
from .log import log

_PATIENCE_SECONDS = 5


def greet(event: Mapping[str, Any], store_name: str | None, actor: str) -> None:
    # A server outlives /clear and /resume too, and would go on as if the agent had the text.
    if event.get("source") != "startup":
        reset_readers()
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_PATIENCE_SECONDS)
    try:
        text = _digest(event.get("cwd"), store_name, actor)
    finally:
        signal.alarm(0)
    if text:
        with open(1, "w", encoding="utf-8", closefd=False) as stdout:
            print(text, file=stdout)


def _digest(cwd: object, store_name: str | None, actor: str) -> str:
    from .._opening import open_memory
    from .digest import digest_of
    from .projects import project_of
    from .rechecking import recheck

    with open_memory(store_name, actor) as store:
        recheck(store)
        return digest_of(store, project_of(cwd if isinstance(cwd, str) and cwd else os.getcwd()))  # noqa: PTH109


def _give_up(*_: object) -> None:
    """Without unwinding, which would wait on the same connection again."""
    log(f"failed: the store gave no digest within {_PATIENCE_SECONDS} s")
    os._exit(0)
