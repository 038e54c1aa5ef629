"""For plugins that serve pages: a port with clear errors, a quiet server, and the Host header's name."""

import socket
from contextlib import suppress
from typing import TYPE_CHECKING

from ._model.errors import FactstoreError

if TYPE_CHECKING:
    from starlette.types import ASGIApp

__all__ = ["LOOPBACK_NAMES", "host_name", "listen", "serve"]

LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "[::1]"})


def host_name(header: str) -> str:
    """A Host header in lower case, without its port."""
    name, colon, port = header.lower().rpartition(":")
    return name if colon and port.isdecimal() else header.lower()


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket, and its URL. Port 0 takes any that is free."""
    is_six = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_six else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise FactstoreError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with --port."
        ) from None
    # Connections inherit this. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{f'[{host}]' if is_six else host}:{listener.getsockname()[1]}"


def serve(app: "ASGIApp", listener: socket.socket, *, head_bytes: int | None = None) -> None:
    """Until SIGINT or SIGTERM. Requests are not logged, since their URLs may hold secrets.

    `head_bytes` makes room for a long URL: it is the most that a request's line and headers may take.
    """
    import uvicorn

    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=15,
        http="h11" if head_bytes else "auto",
        h11_max_incomplete_event_size=head_bytes,
    )
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
