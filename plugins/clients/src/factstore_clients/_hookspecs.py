"""The hook by which other plugins put a store into a client's settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import factstore


@factstore.hookspec(firstresult=True)
def connect_client(
    client: str,
    name: str,
    store: str | None,
    actor: str | None,
    hooks: Mapping[str, Sequence[str] | Sequence[Sequence[str]]],
    project: Path | None,
    write: bool,
    tools: str | None = None,
) -> str | None:
    """Return the settings that connect a client, as text to print. With `write`, merge them and say what changed.

    Pass every argument but `tools`, by keyword:

        factstore.plugin_manager().hook.connect_client(
            client="claude-code", name="factstore-memory", store="memory", actor="claude-code",
            hooks={"Stop": ["memory", "hook"]}, project=None, write=True,
        )

    `client` is claude-code, cursor, codex or gemini. The answer for any other is None, unless a plugin knows it.
    `name` names the MCP server's entry. It serves `store`, which must exist, as `actor` (None: the client's
    name). With `store=None` it takes FACTSTORE_DSN from the client's environment.
    `hooks` maps Claude Code's or Codex's events to the arguments of a `factstore` command, or to a list of
    such. It replaces an earlier hook with the same words before the first option. Other clients ignore it.
    `project` is a project's folder, or None for the user's own settings.
    `tools` is the server's --tools, or None for all.

    The server and the hooks get this process's FACTSTORE_HOME, and FACTSTORE_ADMIN_DSN less its password: the
    actor's credential is saved beforehand, so they must open the store with `Admin.saved_credential`.
    A FactstoreError says why nothing was written.
    """
