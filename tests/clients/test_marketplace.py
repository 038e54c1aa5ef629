"""The Claude Code plugins: their files agree with the packs, and their servers start."""

import json
import os
import secrets
import sysconfig
from pathlib import Path

import mcp
import pytest

import factstore
from factstore.cli import main
from support import call

ROOT = Path(__file__).parents[2]
PLUGINS = {
    plugin["name"]: ROOT / plugin["source"]
    for plugin in json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
}


def manifest(plugin):
    return json.loads((PLUGINS[plugin] / ".claude-plugin/plugin.json").read_text())


def server(plugin, **answers):
    """The plugin's server as Claude Code would start it, with these answers to its questions."""
    text = (PLUGINS[plugin] / ".mcp.json").read_text()
    for key, option in manifest(plugin).get("userConfig", {}).items():
        text = text.replace(f"${{user_config.{key}}}", answers.get(key, option["default"]))
    [entry] = json.loads(text)["mcpServers"].values()
    return mcp.StdioServerParameters(**{"env": {}} | entry)


@pytest.fixture
def launched(monkeypatch):
    """Runs a server's command in this process, and gives the arguments and credential that it would serve with."""

    def launch(entry):
        calls = []
        monkeypatch.setattr(os, "execve", lambda _, *rest: calls.append(rest))
        for name, value in entry.env.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(SystemExit, match="0"):
            main(entry.args)
        [(command, environment)] = calls
        return command[command.index("mcp") + 1 :], environment.get("FACTSTORE_DSN")

    return launch


def test_the_files_agree():
    assert [manifest(name)["name"] for name in PLUGINS] == ["factstore", "factstore-memory"]
    assert {manifest(name)["version"] for name in PLUGINS} == {factstore.__version__}
    assert manifest("factstore")["userConfig"]["credential"]["sensitive"] is True
    hooks = json.loads((PLUGINS["factstore-memory"] / "hooks/hooks.json").read_text())["hooks"]
    ours = [{"hooks": [{"type": "command", "command": "factstore memory hook"}]}]
    assert hooks == {"SessionStart": ours, "Stop": ours}


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_plugin_has_a_copy_of_each_skill(tmp_path):
    """An installed plugin follows no link out of its folder."""
    with pytest.raises(SystemExit, match="0"):
        main(["skills", str(tmp_path / "skills")])
    folder = PLUGINS["factstore"] / "skills"
    fix = (
        "Run: rm -r claude-plugins/factstore/skills && ./run factstore skills claude-plugins/factstore/skills"
    )
    assert files_in(folder) == files_in(tmp_path / "skills") != {}, fix
    assert not any(path.is_symlink() for path in folder.rglob("*")), fix


@pytest.mark.anyio
async def test_with_no_credential_the_store_is_made(server_environment, factstore_admin):
    entry = server("factstore", store=(name := f"test_{secrets.token_hex(6)}"))
    entry.env |= server_environment | {"PATH": sysconfig.get_path("scripts"), "FACTSTORE_DSN": "left over"}
    try:
        async with mcp.Client(entry) as client:
            found = await call(client, "query", sql='select current_database(), count(*) from "shape/name"')
            assert found["rows"] == [[name, 0]]
    finally:
        factstore_admin.drop(name)


def test_a_credential_stays_off_the_command_line_and_needs_no_admin(launched, monkeypatch):
    monkeypatch.setenv("FACTSTORE_ADMIN_DSN", "not one")
    entry = server("factstore", credential="postgresql://a:hunter2@/b ")
    assert "hunter2" not in str(entry.args)
    assert launched(entry) == ([], "postgresql://a:hunter2@/b")


def test_memory_is_added_to_a_store_that_exists(
    launched, monkeypatch, factstore_admin_dsn, store_name, store
):
    monkeypatch.setenv("FACTSTORE_ADMIN_DSN", factstore_admin_dsn)
    entry = server("factstore-memory")
    entry.args[entry.args.index("memory")] = store_name
    assert launched(entry)[0] == ["--store", store_name, "--actor", "claude-code", "--tools", "memory"]
    assert "factstore-memory" in store.packs()
