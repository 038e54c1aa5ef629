"""Keeps Postgres busy: each batch is built while it works on the one before."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from .._records import Batch
from .plan import Plan
from .writer import Writer


def write_all(writer: Writer, batches: Iterator[Batch], progress: Callable[[int], object]) -> None:
    """`progress` is told how many rows have been handed on for writing."""

    def counted() -> Iterator[Batch]:
        rows = 0
        for batch in batches:
            yield batch
            progress(rows := rows + batch.rows)

    remaining = counted()
    with ThreadPoolExecutor(1, "factstore catalogue") as background:
        writing: Future[None] | None = None
        for batch in remaining:
            plan = writer.plan_ahead(batch)
            if writing:
                writing.result()
            for left in _stream(writer, batch, plan, remaining) if plan else [batch]:
                if writing:
                    writing.result()
                writing = background.submit(writer.write, left)
        if writing:
            writing.result()


def _stream(writer: Writer, first: Batch, plan: Plan, remaining: Iterator[Batch]) -> deque[Batch]:
    """Loads batches for as long as they hold only new records. Returns those that it took and did not write."""
    taken = deque([first])

    def plans() -> Iterator[Plan]:
        upcoming: Plan | None = plan
        while upcoming:
            yield upcoming
            if (batch := next(remaining, None)) is None:
                return
            taken.append(batch)
            upcoming = writer.plan_ahead(batch)

    writer.write_planned(plans(), taken.popleft)
    return taken
