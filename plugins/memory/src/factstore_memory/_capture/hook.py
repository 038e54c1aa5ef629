"""`factstore memory hook`. The agent waits for it after every turn, so it imports next to nothing."""

import json
import os
import select
import sys
import time
from typing import Any

from . import ACTOR

_CAPTURING = ("Stop", "SubagentStop", "SessionEnd", "PreCompact")
_STDIN_SECONDS = 0.5


class _Skip(Exception):
    """The reason why there is nothing to do."""


def main(arguments: list[str]) -> int:
    """Always 0: any other status shows the user an error, and 2 keeps the agent from stopping."""
    try:
        if sys.platform == "win32":
            raise _Skip("on Windows, capture needs WSL")
        event = _read_event()
        _handle(event, *_flags(arguments))
    except (Exception, KeyboardInterrupt) as error:
        from .log import log

        log(f"skipped: {error}" if isinstance(error, _Skip) else f"failed: {type(error).__name__}: {error}")
    return 0


def _handle(event: dict[str, Any], store: str | None, actor: str) -> None:
    name = event.get("hook_event_name", "Stop")
    if name == "SessionStart":
        from .session_start import greet

        try:
            greet(event, store, actor)
        finally:
            _start_worker(store, "", actor)
    elif name in _CAPTURING:
        transcript = event.get("transcript_path")
        if not isinstance(transcript, str) or not transcript:
            raise _Skip("the event names no transcript")
        if not os.path.isfile(transcript := os.path.expanduser(transcript)):  # noqa: PTH111, PTH113
            raise _Skip(f"there is no transcript at {transcript}")
        _start_worker(store, transcript, actor)
    else:
        raise _Skip(f"there is nothing to do for the event {name}")


def _flags(arguments: list[str]) -> tuple[str | None, str]:
    """The store and the actor."""
    given: dict[str, str] = {}
    words = iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        value = value if equals else next(words, "")
        # Carrying on past a misspelt flag could put someone's transcripts in the wrong store.
        if flag not in ("--store", "--actor") or flag in given or not value:
            raise _Skip(f"the only flags are --store NAME and --actor NAME, and it got: {flag}")
        given[flag] = value
    return given.get("--store"), given.get("--actor", ACTOR)


def _read_event() -> dict[str, Any]:
    """The JSON object on stdin, without waiting long for a caller that keeps it open."""
    received = b""
    deadline = time.monotonic() + _STDIN_SECONDS
    while select.select([0], [], [], max(0, deadline - time.monotonic()))[0] and (
        more := os.read(0, 1 << 20)
    ):
        received += more
        if received.rstrip().endswith(b"}"):
            try:
                return dict(json.loads(received))
            except ValueError:
                pass
        if time.monotonic() > deadline:
            break
    raise _Skip("stdin held no JSON object" if received.strip() else "stdin was empty")


def _start_worker(store: str | None, transcript: str, actor: str) -> None:
    """In a session of its own and holding none of our pipes, so that the client neither awaits nor ends it."""
    # -P: the working directory is the user's project, whose modules must not stand in for ours.
    command = [sys.executable, "-P", "-m", f"{__package__}.worker", store or "", transcript, actor]
    silence = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in (0, 1, 2)]
    os.posix_spawn(sys.executable, command, os.environ, file_actions=silence, setsid=True)
