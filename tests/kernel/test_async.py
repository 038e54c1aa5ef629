import inspect

import anyio
import pytest

import factstore
from support import PO

pytestmark = pytest.mark.anyio


async def test_calls_are_awaited_and_leave_the_event_loop_free(shop, factstore_admin, sql_as):
    dsn, blocker = factstore_admin.actor(shop.name, "server").dsn, sql_as("superuser")
    async with factstore.connect_async(dsn) as store:
        async with anyio.create_task_group() as tasks:
            with blocker.transaction():
                blocker.execute("select fs.lock_for_writing()")
                tasks.start_soon(store.put, {"po/number": "PO-1", "po/status": "sent"})
                await anyio.sleep(0.05)
                assert await store.rows("select status from kinds.po") == []
        assert (await store.entity(PO))["po/status"] == "sent"
        with pytest.raises(factstore.QueryError, match="only reads"):
            await store.query('delete from "po/status"')
    with pytest.raises(factstore.ConnectionFailed, match="closed"):
        await store.head()


async def test_awaiting_it_connects(shop, factstore_admin, monkeypatch):
    monkeypatch.setenv("FACTSTORE_DSN", dsn := factstore_admin.actor(shop.name, "server").dsn)
    store = await factstore.connect_async()
    assert (store.name, await store.head()) == (shop.name, shop.head())
    await store.close()
    with pytest.raises(factstore.ConnectionFailed):
        await factstore.connect_async(dsn.replace(shop.name, "nowhere"))


def test_it_has_every_call_of_store():
    calls = {
        name
        for name, member in vars(factstore.Store).items()
        if inspect.isfunction(member) and name[0] != "_"
    }
    awaitable = {
        name for name, member in vars(factstore.AsyncStore).items() if inspect.iscoroutinefunction(member)
    }
    assert calls - awaitable == {"require_same_store"}
