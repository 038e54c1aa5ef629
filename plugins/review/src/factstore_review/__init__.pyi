from ._queue import ReviewError as ReviewError
from ._queue import queue as queue
from ._verdicts import decide as decide
