"""Repeats a read and its guarded write until no other writer gets in between."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from .._model.errors import Conflict, FactstoreError

T = TypeVar("T")


def retry_on_conflict(
    attempt: Callable[[], T], *, seconds: float = 60, error: Callable[[str], Exception] = FactstoreError
) -> T:
    """Call `attempt` until it raises no Conflict, and return its result. After `seconds`, raise `error(message)`.

    `attempt` must read the store afresh each time. The pauses are random, so that rivals fall out of step.
    """
    give_up_at, pause = time.monotonic() + seconds, 0.005
    while True:
        try:
            return attempt()
        except Conflict:
            if time.monotonic() > give_up_at:
                raise error(
                    f"Other writers kept changing the same entities for {seconds:g} s, and nothing was written. "
                    "Try again, or stop them first."
                ) from None
        time.sleep(random.uniform(0, pause))
        pause = min(2 * pause, 1.0)
