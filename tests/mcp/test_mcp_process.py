"""The MCP server as a process: what it writes to stdout, and what it survives."""

import json
import os
import signal
import subprocess
import sys

import pytest
from psycopg.conninfo import conninfo_to_dict

import factstore
from factstore_local import LocalPostgres
from support import PO, SHOP, call, fact, mcp_client

NOISY_PLUGIN = """
import os
import factstore

print("noise while loading", flush=True)

@factstore.hookimpl
def register_tools():
    from pydantic import BaseModel

    class Nothing(BaseModel):
        pass

    def run(context, given):
        print("noise left in the buffer")
        os.write(1, b"noise from below Python\\n")
        raise KeyError("a bug")

    return [factstore.Tool("noisy", "For a test.", Nothing, run)]
"""


@pytest.fixture
def local():
    """The Postgres of this test's own home, not set up yet."""
    server = LocalPostgres()
    yield server
    server.destroy()


def test_stdout_is_only_json_rpc_through_a_first_run_and_a_restart(local, install_plugin, tmp_path):
    """By hand, since a client would skip a stray line, or never read what comes at exit."""
    environment = os.environ | install_plugin(NOISY_PLUGIN) | {"FACTSTORE_DEBUG": "1", "PYTHONUNBUFFERED": ""}
    command = [sys.executable, "-m", "factstore", "mcp", "--store", "acme"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        (tmp_path / "stderr").open("w") as log,
        subprocess.Popen(command, env=environment, stderr=log, text=True, **pipes) as server,
    ):
        ids = iter(range(100))

        def send(line):
            server.stdin.write(line + "\n")
            server.stdin.flush()

        def request(method, **params):
            send(
                json.dumps(
                    {"jsonrpc": "2.0", "id": (number := next(ids)), "method": method, "params": params}
                )
            )
            while (reply := json.loads(server.stdout.readline())).get("id") != number:
                assert reply["jsonrpc"] == "2.0"
            return reply["result"]

        def use(tool, fails=False, **arguments):
            result = request("tools/call", name=tool, arguments=arguments)
            assert result["isError"] == fails, result
            return json.loads(result["content"][0]["text"])

        client = {"name": "by hand", "version": "1"}
        assert local.status()["state"] == "absent"
        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        assert "query" in [tool["name"] for tool in request("tools/list")["tools"]]
        assert local.status()["state"] == "running"
        assert "factstore init acme" in use("stats", fails=True)["error"]

        factstore.Admin().init("acme", bare=True)
        use("register_attribute", attributes=SHOP)
        use("transact", facts=[fact(PO, "po/status", "draft")])
        send("this is not JSON")
        assert "syntax error" in use("query", sql="selec", fails=True)["error"]
        assert "failed unexpectedly: KeyError" in use("noisy", fails=True)["error"]

        local.restart()
        assert use("transact", facts=[fact(PO, "po/status", "sent", was="draft")])["retracted"] == 1
        local.stop()  # as after a reboot: the next call starts it
        assert use("query", sql='select v from "po/status"')["rows"] == [["sent"]]
        assert {t["actor"] for t in use("entity", ref=PO)["transactions"].values()} == {"agent"}

        assert server.communicate(timeout=60)[0] == ""
        assert server.returncode == 0

    logged = (tmp_path / "stderr").read_text()
    assert logged.count("noise ") == 3
    assert "DEBUG: " in logged
    for dsn in (local.start(), factstore.Admin().saved_credential("acme", "agent")):
        assert conninfo_to_dict(dsn)["password"] not in logged


def test_ctrl_c_ends_a_waiting_server(agent_environment):
    command = [sys.executable, "-m", "factstore", "mcp"]
    with subprocess.Popen(
        command, env=os.environ | agent_environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(server.stdout.readline())["id"] == 1
        server.send_signal(signal.SIGINT)
        assert server.wait(timeout=60) == -signal.SIGINT


@pytest.mark.anyio
async def test_an_empty_store_name_does_not_mean_the_store_in_the_environment(
    server_environment, agent_environment
):
    async with mcp_client(server_environment | agent_environment, "--store", "") as client:
        assert "cannot name a store" in (await call(client, "stats", fails=True))["error"]
