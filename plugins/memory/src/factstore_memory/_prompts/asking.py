"""Asks the process that stays running with the index and the model loaded, and starts one if there is none."""

import json
import os
import socket
import sys
from zlib import crc32

from .._capture.hook import _flags, _read_event
from .._capture.log import folder, log

_LONGEST_PROMPT = 20_000
_PATIENCE_SECONDS = 10


def output_for(arguments: list[str]) -> str:
    """What the hook should print for the event on stdin."""
    try:
        text = _ask(_read_event(), *_flags(arguments))
    except Exception as error:
        log(f"added nothing to the prompt: {error}")
        return ""
    output = {"hookEventName": "UserPromptSubmit", "additionalContext": text}
    return json.dumps({"hookSpecificOutput": output}) + "\n" if text else ""


def _ask(event: dict[str, object], store: str | None, actor: str) -> str:
    prompt = event.get("prompt")
    request = {
        "prompt": prompt[:_LONGEST_PROMPT] if isinstance(prompt, str) else "",
        "cwd": os.path.abspath(str(event.get("cwd") or "")),  # noqa: PTH100
        "session": str(event.get("session_id")),
    }
    place = [sys.prefix, store, actor, os.environ.get("FACTSTORE_DSN"), os.environ.get("FACTSTORE_ADMIN_DSN")]
    name = f"prompts-{crc32(ascii(place).encode()):08x}.sock"
    if home := os.environ.get("FACTSTORE_HOME"):
        os.environ["FACTSTORE_HOME"] = os.path.abspath(os.path.expanduser(home))  # noqa: PTH100, PTH111
    os.chdir(folder())  # a socket's path can have only about 100 bytes
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(name):
            _start_listener(name, store, actor)
            connection.connect(name)
        if not request["prompt"]:  # as when a session starts, which is the time to get ready
            return ""
        connection.settimeout(_PATIENCE_SECONDS)
        connection.sendall(json.dumps(request).encode() + b"\n")
        return str(json.loads(connection.makefile("rb").readline() or '""'))


def _start_listener(name: str, store: str | None, actor: str) -> None:
    """Forked with its socket open, so that this very prompt can wait for it. A second one takes over from the first."""
    with socket.socket(socket.AF_UNIX) as listening:
        listening.bind(draft := f"{name}.{os.getpid()}")
        listening.listen()
        identity = os.stat(draft)  # noqa: PTH116
        os.replace(draft, name)  # noqa: PTH105
        if os.fork():
            return
        try:
            # Holding none of our pipes, so that the hook doesn't await it.
            for descriptor in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            from .listener import listen

            listen(listening, name, identity, store, actor)
        except Exception as error:
            log(f"the prompts' listener failed: {error}")
        finally:
            os._exit(0)
