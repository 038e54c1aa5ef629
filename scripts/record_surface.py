"""Adds what is newly public to the snapshot in tests/surface. It removes nothing, and fails on what is broken.

With --check it writes nothing, and also fails on what the snapshot lacks.
"""

import argparse
import os
import secrets
import sys
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import factstore
from public_surface import commands, python, servers, snapshot, sql


def current_surface() -> dict[str, snapshot.Surface]:
    """Taken from a new store with every pack, on the server in FACTSTORE_TEST_ADMIN_DSN or a throw-away one."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        admin = factstore.Admin(
            os.environ.get("FACTSTORE_TEST_ADMIN_DSN")
            or stack.enter_context(
                factstore.plugin_manager().hook.provide_test_server(folder=folder / "server")
            )
        )
        _leave_the_users_files_alone(folder)
        admin.init(name := f"test_{secrets.token_hex(6)}")
        stack.callback(admin.drop, name)
        admin.install(name, *(pack["name"] for pack in sql.manifests()))
        dsn = admin.actor(name, "agent").dsn
        store = stack.enter_context(factstore.connect(dsn))
        parts: dict[str, Iterable[snapshot.Item]] = {
            "python": python.python_items(),
            "hooks": python.hook_items(factstore.plugin_manager()),
            "cli": commands.command_items(),
            "mcp": servers.mcp_items(dsn, admin.actor(name, "agent", kind="excise").dsn, folder),
            "http": servers.route_items(store, dsn),
            "sql": sql.sql_items(store, snapshot.read("sql")),
            "attributes": sql.attribute_items(store),
        }
        return {part: snapshot.surface_of(items) for part, items in parts.items()}


def _leave_the_users_files_alone(folder: Path) -> None:
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "LINKSEE_MEMORY_DIR", "FACTSTORE_READ_DSN"):
        os.environ.pop(name, None)
    os.environ.update(
        dict.fromkeys(("HOME", "FACTSTORE_HOME", "FACTSTORE_ROOTS"), str(folder)), FACTSTORE_OCR="0"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    only_check = parser.parse_args().check
    complaints = []
    for part, current in current_surface().items():
        released = snapshot.read(part)
        if not only_check and (added := snapshot.additions(released, current)):
            snapshot.write(part, released := {**released, **added})
            print(f"tests/surface/{part}.txt: {len(added)} recorded")
        complaints += snapshot.complaints(part, released, current)
    sys.exit("\n\n".join(complaints) or None)


if __name__ == "__main__":
    main()
