"""Tells a client when its list of tools is out of date."""

from collections.abc import Sequence
from contextlib import suppress

import anyio
from anyio.to_thread import run_sync
from mcp import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from factstore import FactstoreError, Tool

from ._installs import last_install
from ._toolbox import Toolbox

_PAUSE_SECONDS = 1


class ListChanges:
    """It asks the store after an install on this machine, and after calls, for one made elsewhere."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self._bus)
        self._session: ServerSession | None = None
        self._told: Sequence[Tool] = ()
        self._install = last_install()
        self._was_called = False

    def note_listing(self, session: ServerSession, tools: Sequence[Tool]) -> None:
        self._session, self._told = session, tools

    def note_call(self) -> None:
        self._was_called = True

    async def watch(self) -> None:
        while True:
            await anyio.sleep(_PAUSE_SECONDS)
            install = last_install()
            if self._session and (self._was_called or install != self._install):
                self._was_called, self._install = False, install
                with suppress(FactstoreError):
                    await self._compare(self._session)

    async def _compare(self, session: ServerSession) -> None:
        tools = await run_sync(self._toolbox.available, abandon_on_cancel=True)
        if tools == self._told:
            return
        self._told = tools
        if session.protocol_version >= "2026-07-28":  # it hears only of what it has subscribed to
            await self._bus.publish(ToolsListChanged())
        else:
            await session.send_tool_list_changed()
