"""What every command shares: help, exit codes, and which stream gets what."""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import factstore
from support import PO, SHOP, fact, run_factstore

ROOT = Path(__file__).parents[2]
REFERENCE = runpy.run_path(str(ROOT / "scripts" / "cli_reference.py"))


def test_the_reference_is_current():
    page = (ROOT / "docs" / "cli.md").read_text("utf-8")
    assert page == REFERENCE["updated"](page), "Run: python scripts/cli_reference.py"


def test_each_commands_help_has_an_example_that_parses(cli):
    commands = dict(REFERENCE["commands"]())
    assert {"init", "query", "mcp", "local start"} <= set(commands)
    for name, command in commands.items():
        assert "Example" in cli(*name.split(), "--help").out, name
        examples = re.findall(
            rf"factstore {name}\b((?:%\(\w+\)s|[^|)\n])*)", command.help.partition("Example")[2]
        )
        assert examples, name
        for arguments in examples:
            command.make_context(name, shlex.split(arguments, comments=True))


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "factstore", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"psycopg", "pydantic", "mcp", "rich"})
    assert "Examples:" in result.stdout


def test_version(cli):
    assert cli("--version").out == f"factstore {factstore.__version__}\n"


def test_usage_errors_exit_with_2_and_print_no_result(cli):
    for arguments, message in [
        ([], "Commands:"),
        (["qery"], "Did you mean 'query'"),
        (["init"], "Missing argument"),
        (["query", "select 1", "--json"], "--store NAME, or set FACTSTORE_DSN"),
        (["query", "select 1", "--actor", "bob"], "--actor goes with --store"),
        (["query", "select 1", "--max-rows", "0"], "--max-rows"),
        (["entity", "PO-7"], "po/number=PO-7"),
        (["entity", "[" * 5000], "is not an entity"),
        (["actor", "acme", "bob", "--owner", "--excise"], "Choose one"),
        (["drop", "acme"], "Add --yes"),
        (["revert", "--actor", "bob"], "--since"),
        (["mcp"], "--store NAME"),
    ]:
        result = cli(*arguments, code=2)
        assert message in result.err
        assert result.out == ""


def test_failures_exit_with_1_and_are_json_on_request(cli, store_name):
    for arguments, message in [
        (["init", store_name], "exists already"),
        (["init", "a b"], "cannot name a store"),
        (["drop", f"{store_name}x", "--yes"], "There is no store"),
        (["stats", "--store", f"{store_name}x"], "There is no store"),
        (["credential", store_name, "nobody"], "There is no actor"),
        (["install", store_name, "no-such-pack"], "Nothing was installed"),
        (["retire-check", store_name, "a:b"], "requires no check"),
        (["query", "selec 1", "--store", store_name], "syntax error"),
        (["query", "select 1", "--as-of", "15/03/2026", "--store", store_name], "In as_of"),
        (["query", "select '\udcff'", "--store", store_name], "not valid Unicode"),
        (["entity", "999999", "--store", store_name], "names no entity"),
        (["transact", "missing.json", "--store", store_name], "Cannot read missing.json"),
    ]:
        result = cli(*arguments, code=1)
        assert re.match(f"error: .*{message}", result.err)
        assert result.out == ""
        assert message in cli(*arguments, "--json", code=1).json["error"]


def test_an_empty_option_never_falls_back_to_a_default(cli, store_name, agent_environment, monkeypatch):
    """`--store "$UNSET"` must not act on another store, server or actor."""
    monkeypatch.setenv("FACTSTORE_DSN", agent_environment["FACTSTORE_DSN"])
    for arguments, message in [
        (["drop", store_name, "--yes", "--admin-dsn", ""], "not a connection string"),
        (["--admin-dsn", "", "drop", store_name, "--yes"], "not a connection string"),
        (["transact", "-", "--store", ""], "cannot name a store"),
        (["transact", "-", "--store", store_name, "--actor", ""], "cannot name an actor"),
    ]:
        assert message in cli(*arguments, code=1, input="[]").err


def test_a_bug_is_reported_without_a_traceback(cli, monkeypatch):
    monkeypatch.setattr(factstore.Admin, "stores", lambda _: 1 / 0)
    result = cli("stores", "--json", code=1)
    assert "unexpected ZeroDivisionError" in result.json["error"]
    assert "FACTSTORE_DEBUG=1" in result.err


def test_stored_text_cannot_control_the_terminal(cli, store, store_name):
    text = "a\x1b[2J\x9b\u202e\nb"
    spec = {"ident": "po/status", "type": "string", "doc": "Red \x1b[31m."}
    store.register_attribute(spec)
    store.transact([fact("tmp:a", "po/status", text)])
    query = ["query", 'select v from "po/status"', "--store", store_name]
    assert cli(*query).lines[2:] == [r"a\x1b[2J\x9b\u202e\nb"]
    assert cli(*query, "--json").json["rows"] == [[text]]
    assert cli(*query, "--json").out.rstrip().isprintable()
    near = json.dumps(spec | {"ident": "po/statuses"})
    assert r"Red \x1b[31m." in cli("register", "-", "--store", store_name, input=near, code=1).err


def test_json_stays_json_in_an_ascii_locale_with_a_noisy_plugin(store, agent_environment, install_plugin):
    store.register_attribute(SHOP)
    store.transact([fact(PO, "po/status", "Café 已发货 🚢")])
    environment = os.environ | agent_environment | install_plugin("print('Loading!')")
    result = run_factstore(
        environment | {"PYTHONIOENCODING": "ascii"}, "query", 'select v from "po/status"', "--json"
    )
    assert json.loads(result.stdout)["rows"] == [["Café 已发货 🚢"]]
    assert (result.returncode, result.stderr) == (0, "Loading!\n")
