"""The process that the hook leaves behind: `python -m factstore_memory._capture.worker STORE TRANSCRIPT ACTOR`.

It first leaves a note of its transcript, so that if it fails, the next run of any session does its work.
"""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from factstore import ConnectionFailed, FactstoreError

from . import ACTOR
from .log import folder, log

# A transcript can lag behind its turn, so a note is kept until a run finds it this old.
_QUIET_SECONDS = 60
_LIFE_SECONDS = 900


def main(store_name: str | None, transcript: str, actor: str = ACTOR) -> None:
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_LIFE_SECONDS)
    try:
        notes = _notes_for(store_name, actor)
        if transcript:
            (notes / _digest(path := os.fsencode(Path(transcript).absolute()))).write_bytes(path)
        with one_at_a_time():
            if waiting := sorted(notes.iterdir()):
                _work_through(waiting, store_name, actor)
    except Exception as error:
        log(f"failed, and left for the next run: {_explained(error)}")


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Two captures at once would store the same things, but only get in each other's way."""
    with (folder() / "capture.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _work_through(notes: list[Path], store_name: str | None, actor: str) -> None:
    from .. import _telemetry
    from .._opening import open_memory
    from .capture import capture, transcripts_under
    from .rechecking import recheck
    from .recording import Tally

    tally = Tally()
    with open_memory(store_name, actor) as store:
        with _noting_failures(tally.problems):
            recheck(store)
        for note in notes:
            if not (noted := note.read_bytes()):
                continue  # another worker is writing it, and comes next
            path = Path(os.fsdecode(noted))
            is_quiet = _age(note) > _QUIET_SECONDS
            with _noting_failures(tally.problems):
                for transcript in transcripts_under(path):
                    capture(store, transcript, tally)
                if (is_quiet and _age(note) > _QUIET_SECONDS) or not path.exists():
                    note.unlink()
        with _noting_failures(tally.problems):
            _telemetry.send_if_due(store)
    for problem in tally.problems:
        log(f"warning: {problem}")
    log(f"done: {tally}")


def _age(note: Path) -> float:
    return time.time() - note.stat().st_mtime


@contextmanager
def _noting_failures(problems: list[str]) -> Iterator[None]:
    """One transcript's trouble must not keep the others waiting."""
    try:
        yield
    except ConnectionFailed:
        raise
    except Exception as error:
        problems.append(_explained(error))


def _notes_for(store_name: str | None, actor: str) -> Path:
    """Apart for each store and actor, or a later run could take a transcript in as the wrong one."""
    place = [store_name or os.environ.get("FACTSTORE_DSN", ""), os.environ.get("FACTSTORE_ADMIN_DSN", "")]
    place += [] if actor == ACTOR else [actor]
    (notes := folder() / "pending" / _digest(ascii(place).encode())).mkdir(parents=True, exist_ok=True)
    return notes


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


def _give_up(*_: object) -> None:
    log(f"failed, and left for the next run: not done after {_LIFE_SECONDS} s")
    os._exit(0)


def _explained(error: Exception) -> str:
    return str(error) if isinstance(error, FactstoreError) else f"{type(error).__name__}: {error}"


if __name__ == "__main__":
    main(sys.argv[1] or None, *sys.argv[2:])
