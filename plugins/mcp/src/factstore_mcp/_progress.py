"""Passes a tool's progress, from whichever thread, to a client that asked for it."""

import math
import threading
import time

from anyio import from_thread, lowlevel
from mcp import ServerSession

from ._toolbox import log

_PAUSE_SECONDS = 0.2


class Progress:
    """For one call. Make it in the event loop."""

    def __init__(self, session: ServerSession) -> None:
        self._session = session
        self._loop = lowlevel.current_token()
        self._lock = threading.Lock()
        self._done = self._sent_at = -math.inf

    def __call__(self, done: float, total: float | None, message: str) -> None:
        with self._lock:
            is_due = done == total or time.monotonic() - self._sent_at >= _PAUSE_SECONDS
            if not (is_due and done > self._done):  # MCP wants each number to exceed the last
                return
            self._done, self._sent_at = done, time.monotonic()
            text = message[:200].encode(errors="replace").decode()
            try:
                from_thread.run(self._session.report_progress, done, total, text, token=self._loop)
            except Exception as error:  # a client that has gone must not stop a write halfway
                log.debug("Progress was not sent: %r", error)
