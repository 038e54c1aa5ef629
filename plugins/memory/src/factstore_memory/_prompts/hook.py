"""`factstore memory prompt-hook`. The user waits for it at every prompt, so it imports next to nothing.

It asks a process that stays running with the index and the model loaded, and starts one if there is none.
If that has no answer in time, it adds nothing.
"""

import json
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from zlib import crc32

from .._capture.hook import _flags, _read_event
from .._capture.log import folder, log

# Of 300 ms. The rest is for a shell to start and Python to end.
_SECONDS = 0.25
_LONGEST_PROMPT = 20_000


def main(arguments: list[str]) -> int:
    """Always 0, since 2 would block the prompt."""
    if sys.platform == "win32":
        return 0
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.setitimer(signal.ITIMER_REAL, max(0.03, _SECONDS - _age()))
    try:
        text = _ask(_read_event(), *_flags(arguments))
    except (Exception, KeyboardInterrupt) as error:
        text = ""
        log(f"added nothing to the prompt: {error}")
    signal.setitimer(signal.ITIMER_REAL, 0)
    if text:
        print(
            json.dumps(
                {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": text}}
            )
        )
    sys.stdout.flush()
    os._exit(0)  # Python's own ending would only add to the wait


def _age() -> float:
    """Of this process, in seconds. Without Linux's /proc its processor time must do, which is less when it is busy."""
    if sys.platform == "linux":
        with suppress(OSError), open("/proc/self/stat", "rb") as stat:  # noqa: PTH123
            ticks = int(stat.read().rpartition(b")")[2].split()[19])
            return max(0.0, time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK"))
    return time.process_time()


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
            # In a session of its own and holding none of our pipes, so that the client neither awaits nor ends it.
            os.setsid()
            for descriptor in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            from .listener import listen

            listen(listening, name, identity, store, actor)
        except Exception as error:
            log(f"the prompts' listener failed: {error}")
        finally:
            os._exit(0)
