"""The Postgres that factstore runs when the user names none."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lazy_loader

import factstore

if TYPE_CHECKING:
    from ._messages import LocalError
    from ._server import Server

__all__ = ["LocalError", "LocalPostgres"]

# Imported on first use, because every run of the CLI loads this package.
__getattr__, _, _ = lazy_loader.attach(__name__, submod_attrs={"_messages": ["LocalError"]})


class LocalPostgres:
    """The local server of one factstore home. Creating this object touches nothing.

        server = LocalPostgres(folder, major=16, settings={"fsync": "off"})
        admin_dsn = server.start()
        ...
        server.destroy()

    `home` defaults to `factstore.home()`. `major` is the Postgres version to create, and an existing
    server of another version is refused. `settings` are Postgres parameters: they apply from the next
    time the server starts, and are remembered until others are given. Failures raise `LocalError`.
    """

    def __init__(
        self, home: Path | None = None, *, major: int | None = None, settings: Mapping[str, str] | None = None
    ) -> None:
        self._home = (factstore.home() if home is None else Path(home)).absolute()
        self._major = major
        self._settings = None if settings is None else dict(settings)

    def start(self) -> str:
        """Set the server up and start it, as far as either is needed. Returns the superuser's DSN."""
        with self._server() as server:
            return server.start(self._major, self._settings)

    def stop(self) -> None:
        """Disconnect the clients and shut down cleanly. Does nothing if the server is not running."""
        with self._server() as server:
            server.stop()

    def restart(self) -> None:
        """Stop, then start. DSNs stay valid."""
        self.stop()
        self.start()

    def status(self) -> dict[str, Any]:
        """Describe the server without starting or creating anything.

        `state` is "absent", "stopped", "starting" or "running". `major`, `pid`, `data`, `socket`,
        `port`, `bin` and `log` are None where they do not apply. The result is ready for JSON.
        """
        with self._server() as server:
            return server.status()

    def destroy(self) -> None:
        """Stop the server and delete its data, with every store in it. The rest of the home stays."""
        with self._server() as server:
            server.destroy()

    @contextmanager
    def _server(self) -> Iterator["Server"]:
        from ._messages import LocalError, explained_os_errors

        if sys.platform == "win32":
            raise LocalError(
                "The local Postgres does not run on Windows. Run factstore in WSL, or set "
                "FACTSTORE_ADMIN_DSN to a Postgres 16 or later, such as the one in factstore's compose.yaml."
            )
        from ._server import Server

        with explained_os_errors():
            yield Server.of_home(self._home)
