"""Where each client keeps its settings, and how it spells them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ._documents import Format, Json, Toml


@dataclass(frozen=True)
class Client:
    """The two paths are functions of a project's folder, or of None for the user's own settings.

    `credential` is how an entry's `env` refers to the client's own FACTSTORE_DSN. Codex lists the name instead.
    """

    title: str
    format: Format
    servers_key: str
    servers_file: Callable[[Path | None], Path]
    credential: str | None
    hooks_file: Callable[[Path | None], Path] | None = None
    defaults: dict[str, object] = field(default_factory=dict)
    about_hooks: str = ""


def _folder(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual).expanduser().absolute()


def _claude_servers(project: Path | None) -> Path:
    return project / ".mcp.json" if project else _folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"


def _claude_hooks(project: Path | None) -> Path:
    # The project's settings.json would run one person's hooks for everyone who clones it.
    if project:
        return project / ".claude" / "settings.local.json"
    return _folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"


def _cursor_servers(project: Path | None) -> Path:
    return (project or Path.home()) / ".cursor" / "mcp.json"


def _codex_servers(project: Path | None) -> Path:
    return (project / ".codex" if project else _folder("CODEX_HOME", ".codex")) / "config.toml"


def _codex_hooks(project: Path | None) -> Path:
    return _codex_servers(project).with_name("hooks.json")


def _gemini_servers(project: Path | None) -> Path:
    return (project or _folder("GEMINI_CLI_HOME", "")) / ".gemini" / "settings.json"


CLIENTS = {
    "claude-code": Client(
        "Claude Code",
        Json(),
        "mcpServers",
        _claude_servers,
        "${FACTSTORE_DSN}",
        _claude_hooks,
        {"type": "stdio"},
    ),
    "cursor": Client(
        "Cursor", Json(), "mcpServers", _cursor_servers, "${env:FACTSTORE_DSN}", None, {"type": "stdio"}
    ),
    # Codex begins a turn after 1 s without a server that isn't required, and Postgres may have to start first.
    "codex": Client(
        "Codex",
        Toml(),
        "mcp_servers",
        _codex_servers,
        None,
        _codex_hooks,
        {"required": True, "startup_timeout_sec": 60},
        about_hooks="Codex runs the hooks once you have trusted them: type /hooks there.",
    ),
    "gemini": Client("Gemini CLI", Json(), "mcpServers", _gemini_servers, "${FACTSTORE_DSN}"),
}
