"""`load`: many transactions, each parsed and checked while Postgres writes the one before."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from .._model.errors import FactstoreError
from .._model.results import Guard, LoadResult, TransactResult
from .._model.values import BadValue
from .._postgres.session import Session
from .._reading.reader import Reader
from .call import Call, listed
from .checks import Checks
from .sourcing import Sourcing, sourcing_of
from .transact import (
    combined,
    guard_parameters,
    parameters_of,
    refusing_bad_values,
    report,
    send,
    transact_listed,
)

# Sending gives up the GIL many times, and each would cost a whole switch interval if this thread were parsing.
_HEAD_START_SECONDS = 0.01


class _Prepared(NamedTuple):
    """A batch that has been parsed and checked."""

    facts: list[Any]
    call: Call
    parameters: list[object] | None  # None if it has a problem, which the batch before may yet solve
    validators_read: Guard | None


def load(
    session: Session,
    batches: Iterable[object],
    guard: Guard | None,
    on_written: Callable[[TransactResult], object] | None,
    source: object,
    issued_at: object,
    series: object,
) -> LoadResult:
    with refusing_bad_values():
        if isinstance(batches, str | bytes | Mapping) or not isinstance(batches, Iterable):
            raise BadValue("Expected batches, each a list of facts.")
        if not (on_written is None or callable(on_written)):
            raise BadValue("on_written must be a function of one result.")
        loader = _Loader(session, guard, sourcing_of(source, issued_at, series))
    with closing(loader.results(batches)) as results:
        for written in results:
            if on_written:
                on_written(written)
    return loader.total


class _Loader:
    """Writes batches in a second thread, and keeps their totals."""

    def __init__(self, session: Session, guard: Guard | None, sourcing: Sourcing | None) -> None:
        self._session, self._guard, self._sourcing = session, guard, sourcing
        self.total = LoadResult(batches=0, transactions=[], facts=0, unchanged=0)

    def results(self, batches: Iterable[object]) -> Generator[TransactResult, None, None]:
        """However it ends, the batch in flight ends first."""
        try:
            with ThreadPoolExecutor(1, "factstore load") as background:
                yield from self._overlapped(batches, background)
        except FactstoreError as error:
            error.batch = written = self.total.batches
            error.args = (
                f"{error}\nThis was batch {written}, counting from 0. Those before it are written.",
            )
            raise

    def _overlapped(self, batches: Iterable[object], background: Executor) -> Iterator[TransactResult]:
        sent: deque[Future[TransactResult]] = deque()
        try:
            for batch in batches:
                prepared = self._prepare(batch)
                if sent:
                    sent[0].result()
                sent.append(background.submit(self._write, prepared))
                wait([sent[-1]], _HEAD_START_SECONDS)
                if len(sent) > 1:
                    yield sent.popleft().result()
        except Exception:
            # What became of the batch before comes first, be it a result or an error.
            yield from (writing.result() for writing in sent)
            raise
        yield from (writing.result() for writing in sent)

    @refusing_bad_values()
    def _prepare(self, batch: object) -> _Prepared:
        facts = listed(batch)
        vocabulary, reader = self._session.cached_vocabulary(), Reader(self._session)
        call = Call(vocabulary, facts, sourcing=self._sourcing)
        Checks.of(self._session.name, vocabulary).run(call, reader)
        return _Prepared(facts, call, None if call.problems else parameters_of(call, False), reader._guard())

    def _write(self, prepared: _Prepared) -> TransactResult:
        # If the prepared call wrote nothing, the usual way retries or explains.
        written = self._send(prepared) or transact_listed(
            self._session, prepared.facts, False, self._guard, sourcing=self._sourcing
        )
        self.total.batches += 1
        self.total.facts += len(prepared.facts)
        self.total.unchanged += len(written.unchanged)
        if written.tx:
            self.total.transactions.append(written.tx)
            # It held up to here, and the load's own writes must not break it.
            self._guard = self._guard and replace(self._guard, basis=written.tx)
        return written

    def _send(self, prepared: _Prepared) -> TransactResult | None:
        registered = prepared.call.vocabulary.attributes.keys()
        if not prepared.parameters or (self._guard and not set(self._guard.attributes) <= registered):
            return None
        try:
            guarding = guard_parameters(combined(self._guard, prepared.validators_read))
        except BadValue:
            return None
        outcome = send(self._session, prepared.call, prepared.parameters + guarding, False)
        is_done = "ids" in outcome and "problems" not in outcome
        return report(prepared.call, outcome, {}, False) if is_done else None
