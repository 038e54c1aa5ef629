"""`AsyncStore`: the SDK's calls for async programs. Each runs in a worker thread, so the event loop never waits."""

import functools
from collections.abc import Callable, Coroutine, Generator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import anyio
import anyio.to_thread

from .store import Store, dsn_from_environment

P = ParamSpec("P")
T = TypeVar("T")


def connect_async(dsn: str | None = None, *, read_dsn: str | None = None) -> "AsyncStore":
    """Like `connect`. Await the result, or use it in `async with`."""
    return AsyncStore(Store(dsn if dsn is not None else dsn_from_environment(), read_dsn=read_dsn))


def _awaitable(
    method: Callable[Concatenate[Store, P], T],
) -> Callable[Concatenate["AsyncStore", P], Coroutine[Any, Any, T]]:
    async def call(self: "AsyncStore", /, *arguments: P.args, **options: P.kwargs) -> T:
        return await self._run(functools.partial(method, self.sync, *arguments, **options))

    functools.update_wrapper(call, method)
    return call


class AsyncStore:
    """A `Store` whose calls are awaited, under asyncio or Trio. `sync` is that store, for plugins' functions.

    Cancelling a task doesn't stop its call, so a write may still be committed.
    """

    def __init__(self, sync: Store) -> None:
        self.sync = sync
        # Calls that wait for one of the store's connections must not use up the program's own worker threads.
        self._threads = anyio.CapacityLimiter(16)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        try:
            await self._run(self.sync._session.connect)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"<AsyncStore {self.name}>"

    @property
    def name(self) -> str:
        return self.sync.name

    async def close(self) -> None:
        with anyio.CancelScope(shield=True):
            await self._run(self.sync.close)

    async def _run(self, call: Callable[[], T]) -> T:
        return await anyio.to_thread.run_sync(call, limiter=self._threads)

    transact = _awaitable(Store.transact)
    put = _awaitable(Store.put)
    load = _awaitable(Store.load)
    check = _awaitable(Store.check)
    register_attribute = _awaitable(Store.register_attribute)
    move_attribute = _awaitable(Store.move_attribute)
    revert = _awaitable(Store.revert)
    excise = _awaitable(Store.excise)
    preview_excision = _awaitable(Store.preview_excision)
    lift_erasure = _awaitable(Store.lift_erasure)
    retire_check = _awaitable(Store.retire_check)
    call = _awaitable(Store.call)

    query = _awaitable(Store.query)
    rows = _awaitable(Store.rows)
    entity = _awaitable(Store.entity)
    resolve = _awaitable(Store.resolve)
    names = _awaitable(Store.names)
    suggest_duplicates = _awaitable(Store.suggest_duplicates)
    changes = _awaitable(Store.changes)
    stats = _awaitable(Store.stats)
    kinds = _awaitable(Store.kinds)
    attributes = _awaitable(Store.attributes)
    search_attributes = _awaitable(Store.search_attributes)
    packs = _awaitable(Store.packs)
    manifests = _awaitable(Store.manifests)
    head = _awaitable(Store.head)
    mask_personal_data = _awaitable(Store.mask_personal_data)
    folder = _awaitable(Store.folder)
    require_claims = _awaitable(Store.require_claims)
