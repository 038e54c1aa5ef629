"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import factstore

from . import LocalPostgres

if TYPE_CHECKING:
    import typer


@factstore.hookimpl
def provide_admin_dsn() -> str:
    return LocalPostgres().start()


@factstore.hookimpl
def start_server(host: str, port: int) -> bool | None:
    if sys.platform == "win32" or not host.startswith("/"):
        return None
    from ._messages import explained_os_errors
    from ._server import Server

    server = Server.behind_socket(host, port)
    if server is None:
        return None
    with explained_os_errors():
        server.resume()
    return True


@factstore.hookimpl
def upgrade_store(host: str, port: int, store: str) -> bool | None:
    if sys.platform == "win32" or not host.startswith("/"):
        return None
    from ._server import Server
    from ._upgrading import upgrade_after_backup

    home = factstore.home()
    dsn = Server.of_home(home).dsn_if_behind(host, port)
    if dsn is None:
        return None
    return upgrade_after_backup(factstore.Admin(dsn), store, home.absolute() / "backups")


@factstore.hookimpl
@contextmanager
def provide_test_server(folder: Path) -> Iterator[str]:
    server = LocalPostgres(
        folder,
        settings={
            "fsync": "off",
            "full_page_writes": "off",
            "scram_iterations": "1",
            "shared_buffers": "128MB",
        },
    )
    try:
        yield server.start()
    finally:
        server.destroy()


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._commands import local

    cli.add_typer(local, name="local")
