"""One load writes to a store at a time, since each matches its records and links with what the store holds."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from factstore import FactstoreError, Store

_PAUSE_SECONDS = 0.1


class LoadLock:
    """A lease on the store's catalogue, which a load renews before each batch."""

    def __init__(self, store: Store, on_waiting: Callable[[], object]) -> None:
        self._store, self._on_waiting = store, on_waiting
        self._load = uuid.uuid4()

    def acquire(self) -> None:
        """Waits for the lock, or renews it."""
        while self._store.call("catalogue.take_turn", self._load) != [(True,)]:
            self._on_waiting()
            time.sleep(_PAUSE_SECONDS)

    def close(self) -> None:
        with suppress(FactstoreError):  # a lost connection has ended it already
            self._store.call("catalogue.end_turn", self._load)
