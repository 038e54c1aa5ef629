"""Answers an HTTP request with plain JSON, unless it asks for progress, which needs a stream of events."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send


class Transport:
    def __init__(self, server: Server[Any], body_bytes: int) -> None:
        self._body_bytes = body_bytes
        self._plain, self._streaming = (
            StreamableHTTPSessionManager(
                server, json_response=is_plain, stateless=True, max_request_body_size=body_bytes
            )
            for is_plain in (True, False)
        )

    @asynccontextmanager
    async def run(self) -> AsyncIterator[None]:
        async with self._plain.run(), self._streaming.run():
            yield

    async def handle_request(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, last = bytearray(), dict[str, Any](more_body=True)
        while last.get("more_body") and len(body) <= self._body_bytes:  # a manager refuses a longer one
            last = dict(await receive())
            body += last.get("body", b"")
        unread = [last | {"body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        streams = "text/event-stream" in Headers(scope=scope).get("accept", "") and _wants_progress(body)
        await (self._streaming if streams else self._plain).handle_request(scope, replay, send)


def _wants_progress(body: bytearray) -> bool:
    try:
        return b"progressToken" in body and "progressToken" in json.loads(body)["params"]["_meta"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
