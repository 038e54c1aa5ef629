"""Streamable HTTP for a team. Requests stand alone, so any number of these servers can share a store."""

import ipaddress
import sys
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, closing
from typing import Any
from weakref import WeakKeyDictionary

from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from factstore import FactstoreError, TokenStores
from factstore.serving import LOOPBACK_NAMES, host_name, listen, serve

from ._roots import configured_roots
from ._server import build_server
from ._streaming import Transport
from ._toolbox import Toolbox, log

BODY_BYTES = 8 * 1024 * 1024

# Each token has threads of its own, so that its slow calls take neither all threads nor all connections.
_CALLS_AT_ONCE = 8
_TOOLBOX, _THREADS = "factstore.toolbox", "factstore.threads"


def _refusal(status: int, error: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": error}, status, headers)


class _KnownCallersOnly:
    """Keeps web pages out: they can aim a request at any address, but cannot choose these two headers."""

    def __init__(self, app: ASGIApp, hosts: Sequence[str], origins: Sequence[str]) -> None:
        self._app = app
        self._hosts = {*LOOPBACK_NAMES, *map(host_name, hosts)}
        self._origins = {origin.lower().rstrip("/") for origin in origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host = headers.get("host", "").lower()
            origins = {*self._origins, f"http://{host}", f"https://{host}"}
            if host_name(host) not in self._hosts:
                app = _refusal(421, "This server doesn't answer to that Host. Start it with --allow-host.")
            elif not origins.issuperset(map(str.lower, headers.getlist("origin"))):
                app = _refusal(403, "This server doesn't answer that Origin. Start it with --allow-origin.")
        await app(scope, receive, send)


class _Endpoint:
    """The route /mcp. It finds the tools of the bearer token's actor, then hands the request on."""

    def __init__(self, stores: TokenStores, manager: Transport, groups: Collection[str] | None) -> None:
        self._stores, self._manager, self._groups = stores, manager, groups
        self._with_files = configured_roots() is not None
        self._toolboxes: dict[str, Toolbox] = {}
        self._threads: WeakKeyDictionary[Toolbox, CapacityLimiter] = WeakKeyDictionary()

    def _toolbox_for(self, token: str) -> Toolbox | None:
        store = self._stores.store_for(token)
        if store is None:
            self._toolboxes.pop(token, None)
        elif token not in self._toolboxes:
            made = Toolbox(
                lambda: store, None, with_files=self._with_files, stateless=True, groups=self._groups
            )
            return self._toolboxes.setdefault(token, made)  # another request may have been quicker
        return self._toolboxes.get(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        app: ASGIApp = self._manager.handle_request
        try:
            if scheme.lower() == "bearer":
                scope[_TOOLBOX] = await run_sync(self._toolbox_for, token.strip())
            if scope.get(_TOOLBOX) is None:
                advice = "Send `Authorization: Bearer TOKEN`, with a token from `factstore token` that isn't revoked."
                app = _refusal(401, advice, {"WWW-Authenticate": "Bearer"})
            else:
                scope[_THREADS] = self._threads.setdefault(scope[_TOOLBOX], CapacityLimiter(_CALLS_AT_ONCE))
        except FactstoreError as error:
            app = _unavailable(error)
        await app(scope, receive, send)


def _unavailable(error: FactstoreError) -> JSONResponse:
    log.warning("%s", error)
    return _refusal(503, "The store cannot be reached. The server's log says why.")


def _toolbox_of(context: Any) -> Toolbox:
    toolbox: Toolbox = context.request.scope[_TOOLBOX]
    return toolbox


def _threads_of(context: Any) -> CapacityLimiter:
    threads: CapacityLimiter = context.request.scope[_THREADS]
    return threads


def build_app(
    stores: TokenStores, hosts: Sequence[str], origins: Sequence[str], groups: Collection[str] | None = None
) -> Starlette:
    manager = Transport(build_server(_toolbox_of, _threads_of), BODY_BYTES)

    def health(request: Request) -> JSONResponse:
        try:
            stores.store_for("")
        except FactstoreError as error:
            return _unavailable(error)
        return JSONResponse({"ok": True})

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with manager.run():
            yield

    return Starlette(
        routes=[Route("/mcp", _Endpoint(stores, manager, groups)), Route("/health", health)],
        middleware=[Middleware(_KnownCallersOnly, hosts=hosts, origins=origins)],
        lifespan=lifespan,
    )


def serve_http(
    owner_dsn: str,
    host: str,
    port: int,
    hosts: Sequence[str],
    origins: Sequence[str],
    groups: Collection[str] | None,
) -> None:
    with closing(TokenStores(owner_dsn)) as stores:
        stores.store_for("")  # a credential that cannot look tokens up is refused now
        listener, url = listen(host, port)
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            print("Tokens cross the network unencrypted. Put a TLS proxy in front.", file=sys.stderr)
        print(f"{url}/mcp", flush=True)
        serve(build_app(stores, [host, *hosts], origins, groups), listener)
