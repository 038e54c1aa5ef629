"""One load writes to a store at a time, since each matches its records and links with what the store holds."""

import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from factstore import FactstoreError, Store

_PAUSE_SECONDS = 0.1
# The lease ends with its connection, which the store closes once it is idle. So it is renewed between batches too.
_RENEW_SECONDS = 5.0
_STUCK_SECONDS = 300.0


class LoadLock:
    """A lease on the store's catalogue, which a load renews before each batch."""

    def __init__(self, store: Store, on_waiting: Callable[[], object]) -> None:
        self._store, self._on_waiting = store, on_waiting
        self._load = uuid.uuid4()
        self._closing = threading.Event()
        self._renewer: threading.Thread | None = None
        self._acquired_at = 0.0

    def acquire(self) -> None:
        """Waits for the lock, or renews it."""
        while not self._take():
            self._on_waiting()
            time.sleep(_PAUSE_SECONDS)
        self._acquired_at = time.monotonic()
        if self._renewer is None:
            self._closing.clear()
            self._renewer = threading.Thread(
                target=self._renew, name="factstore catalogue lease", daemon=True
            )
            self._renewer.start()

    def _take(self) -> bool:
        return self._store.call("catalogue.take_turn", self._load) == [(True,)]

    def _renew(self) -> None:
        while not self._closing.wait(_RENEW_SECONDS):
            if time.monotonic() - self._acquired_at < _STUCK_SECONDS:
                with suppress(FactstoreError):  # the load's next call reports it
                    self._take()

    def close(self) -> None:
        self._closing.set()
        if self._renewer:
            self._renewer.join()
            self._renewer = None
        with suppress(FactstoreError):  # a lost connection has ended it already
            self._store.call("catalogue.end_turn", self._load)
