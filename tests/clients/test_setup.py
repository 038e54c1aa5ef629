"""What `factstore setup` prints and where it writes, and that a client could start it."""

import json
import tomllib

import mcp
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from support import call


def entry_in(text):
    servers = json.loads(text)["mcpServers"] if text[0] == "{" else tomllib.loads(text)["mcp_servers"]
    return servers["factstore"]


@pytest.mark.parametrize(
    ("client", "for_user", "for_project", "passed_on"),
    [
        ("claude-code", ".claude.json", ".mcp.json", {"env": {"FACTSTORE_DSN": "${FACTSTORE_DSN}"}}),
        (
            "cursor",
            ".cursor/mcp.json",
            ".cursor/mcp.json",
            {"env": {"FACTSTORE_DSN": "${env:FACTSTORE_DSN}"}},
        ),
        (
            "codex",
            ".codex/config.toml",
            ".codex/config.toml",
            {"env_vars": ["FACTSTORE_DSN"], "required": True},
        ),
        (
            "gemini",
            ".gemini/settings.json",
            ".gemini/settings.json",
            {"env": {"FACTSTORE_DSN": "${FACTSTORE_DSN}"}},
        ),
    ],
)
def test_a_credential_is_referred_to_and_never_copied(
    setup_command, monkeypatch, home, tmp_path, client, for_user, for_project, passed_on
):
    monkeypatch.setenv("FACTSTORE_DSN", "postgresql://login:hunter2@/acme")
    printed = setup_command(client)
    assert (str(home / for_user) in printed.err, list(home.iterdir())) == (True, [])
    assert entry_in(printed.out).items() >= passed_on.items()
    assert "hunter2" not in printed.out + printed.err

    setup_command(client, "--write")
    setup_command(client, "--write", "--project", tmp_path)
    assert (home / for_user).read_text() == (tmp_path / for_project).read_text() == printed.out


def test_the_clients_own_variables_move_its_files(setup_command, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/one")
    monkeypatch.setenv("CODEX_HOME", "/two")
    monkeypatch.setenv("GEMINI_CLI_HOME", "/three")
    assert "/three/.gemini/settings.json" in setup_command("gemini").err
    assert "/one/.claude.json" in setup_command("claude-code").err
    assert "/two/config.toml" in setup_command("codex").err


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["chatgpt"], 2, "docs/clients.md"),
        (["cursor", "--write"], 2, "--store NAME"),
        (["cursor", "--actor", "a"], 2, "goes with --store"),
        (["cursor", "--store", "postgresql://a:hunter2@/b"], 1, "a store's name"),
        (["cursor", "--store", "a", "--actor", "${HOME}"], 1, "An actor's name"),
        (["cursor", "--tools", "kernel,document"], 1, "documents, "),
        (["cursor", "--name", "a.b"], 1, "A server's name"),
        (["cursor", "--project", "no-such-folder"], 1, "no folder"),
        (["cursor", "--store", "no_such_store", "--write"], 1, "factstore init no_such_store"),
    ],
)
def test_mistakes(setup_command, monkeypatch, factstore_admin_dsn, home, arguments, code, words):
    monkeypatch.setenv("FACTSTORE_ADMIN_DSN", factstore_admin_dsn)
    error = setup_command(*arguments, code=code).err
    assert (words in error, "hunter2" in error, list(home.iterdir())) == (True, False, [])


def test_an_entry_that_names_another_server_is_refused(setup_command, home):
    entry = {"command": "factstore", "env": {"FACTSTORE_ADMIN_DSN": "host=elsewhere"}}
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"factstore": entry}}))
    assert "different stores" in setup_command("claude-code", "--store", "a", "--write", code=1).err


@pytest.mark.anyio
async def test_the_entry_starts_a_server_without_any_password(
    setup_command, monkeypatch, factstore_admin_dsn, store_name, tmp_path
):
    password = conninfo_to_dict(factstore_admin_dsn).get("password", "hunter2")
    monkeypatch.setenv("FACTSTORE_ADMIN_DSN", make_conninfo(factstore_admin_dsn, password=password))
    setup_command("codex", "--store", store_name, "--write", "--project", tmp_path, "--tools", "kernel")
    entry = entry_in((tmp_path / ".codex/config.toml").read_text())
    assert set(entry["env"]) == {"FACTSTORE_HOME", "FACTSTORE_ADMIN_DSN"}
    assert "password" not in conninfo_to_dict(entry["env"]["FACTSTORE_ADMIN_DSN"])

    server = mcp.StdioServerParameters(command=entry["command"], args=entry["args"], env=entry["env"])
    async with mcp.Client(server) as client:
        assert "list_documents" not in [tool.name for tool in (await client.list_tools()).tools]
        await call(client, "transact", facts=[{"e": "tmp:a", "a": "document/url", "v": "file:///a.pdf"}])
        writer = (
            'select n.v from "document/url" d join "fs/actor" a on a.e = d.tx join "fs/name" n on n.e = a.v'
        )
        assert (await call(client, "query", sql=writer))["rows"] == [["codex"]]
