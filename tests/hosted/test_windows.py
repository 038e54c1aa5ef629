"""With what Python lacks on Windows taken away. That is as near as these tests come to it."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.factstore_packs("ecom-ops", "documents", "memory")

# The libraries are imported first, since they would look for Windows's own modules.
LIKE_WINDOWS = """
import asyncio, multiprocessing.connection, os, select, shutil, signal, subprocess, sys, tempfile, urllib.request, uuid
import anyio, mcp.server.stdio, platformdirs, psutil, psycopg, pydantic, sysconfig, typer, zoneinfo
sysconfig.get_config_vars()
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "resource", "termios"]))
for name in "chown fchmod fork geteuid getuid register_at_fork O_NOFOLLOW O_NONBLOCK".split():
    delattr(os, name)
del select.poll, signal.SIGALRM, signal.alarm
import factstore
"""


@pytest.fixture
def run(server_environment, agent_environment, tmp_path):
    def run(script, *arguments, **variables):
        environment = server_environment | agent_environment | {"HOME": str(tmp_path)} | variables
        command = [sys.executable, "-c", LIKE_WINDOWS + script, *map(str, arguments)]
        done = subprocess.run(command, env=environment, input="", capture_output=True, text=True, timeout=300)
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def command(run):
    return lambda *arguments, **variables: run(
        "from factstore.__main__ import main; main()", *arguments, **variables
    )


def test_the_sdk_works(run, store_name, tmp_path):
    script = """
for name in factstore.__all__:
    getattr(factstore, name)
import factstore_catalogue, factstore_documents, factstore_memory, factstore_tables
for module in (factstore_catalogue, factstore_documents, factstore_memory, factstore_tables):
    for name in module.__all__:
        getattr(module, name)
admin = factstore.Admin()
with factstore.connect(admin.saved_credential(sys.argv[1], "ann")) as store:
    for status in ("draft", "sent"):
        store.put({"po/number": "PO-1", "po/status": status})
        print(store.rows("select status from kinds.purchase_orders"))
    print(admin.backup(sys.argv[1], sys.argv[2]).tx == store.head())
print([found.message for found in admin.doctor(sys.argv[1]) if found.level == "problem"])
"""
    assert run(script, store_name, tmp_path / "backup").splitlines() == [
        "[['draft']]",
        "[['sent']]",
        "True",
        "[]",
    ]


def test_what_needs_wsl_says_so(run, command, agent_environment, tmp_path):
    assert "WSL" in command("stores", FACTSTORE_ADMIN_DSN="")
    assert "WSL" in command("memory", "import", tmp_path)
    assert command("memory", "hook") == ""
    assert "WSL" in Path(agent_environment["FACTSTORE_HOME"], "memory", "hook.log").read_text()
    script = """
import pathlib, factstore_documents
from factstore_memory._read_smart import texts
for read in (factstore_documents.read, texts._read):
    try:
        list(read(pathlib.Path(sys.argv[1])))
    except factstore.FactstoreError as error:
        print(error)
"""
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4\n")
    assert run(script, tmp_path / "a.pdf").count("WSL") == 2
