"""What the Claude Code plugins run: the MCP server, on a store that is made if there is none."""

import os
from collections.abc import Sequence
from typing import NoReturn

import factstore

from ._launch import program

# Not FACTSTORE_DSN itself: one left in the user's shell must not redirect a plugin, least of all memory.
_CREDENTIAL = "FACTSTORE_PLUGIN_CREDENTIAL"


def serve(store: str, packs: Sequence[str], bare: bool, tools: str | None) -> NoReturn:
    environment = dict(os.environ)
    credential = environment.pop(_CREDENTIAL, "").strip()
    if credential:
        environment["FACTSTORE_DSN"] = credential
        command = [*program(), "mcp"]
    else:
        _prepare(store, packs, bare)
        command = [*program(), "mcp", "--store", store, "--actor", "claude-code"]
    os.execve(command[0], [*command, *(["--tools", tools] if tools else [])], environment)


def _prepare(store: str, packs: Sequence[str], bare: bool) -> None:
    admin = factstore.Admin()
    try:
        statuses = admin.packs(store)
    except factstore.AdminError:
        try:
            admin.init(store, bare=bare)
        except factstore.AdminError:
            # Two sessions that open together both try.
            if store not in {known.name for known in admin.stores()}:
                raise
        statuses = admin.packs(store)
    current = {status.name for status in statuses if status.installed and not status.upgradable}
    if missing := [pack for pack in packs if pack not in current]:
        admin.install(store, *missing)
