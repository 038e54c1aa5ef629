"""Gemini CLI and Google's SDK, MCP Inspector, and MCP's conformance suite."""

import json
import os
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
import uvicorn

import factstore
from factstore.serving import listen
from factstore_mcp._http import build_app

pytestmark = pytest.mark.factstore_packs("ecom-ops", "ecom-index", "documents", "catalogue", "memory")

CONVERT = """
import json, sys, types
from google.genai._mcp_utils import mcp_to_gemini_tool

for tool in json.load(open(sys.argv[1]))["tools"]:
    [function] = mcp_to_gemini_tool(types.SimpleNamespace(**tool)).function_declarations
    print(function.parameters.model_dump_json(exclude_none=True))
"""
# The others need what the server doesn't offer: prompts, logging, sampling, audio, or the suite's own resources.
SCENARIOS = """server-initialize ping tools-list tools-call-simple-text tools-call-image tools-call-error
tools-call-with-progress resources-list server-sse-multiple-streams dns-rebinding-protection"""


def test_gemini_cli_connects(sandbox, store_name, agent_environment):
    sandbox.run("factstore", "setup", "gemini", "--store", store_name, "--write")
    sandbox.run("factstore", "setup", "gemini", "--name", "by-credential", "--write", **agent_environment)
    listed = sandbox.run("gemini", "mcp", "list", GEMINI_CLI_TRUST_WORKSPACE="true", **agent_environment)
    assert (listed.stdout + listed.stderr).count("- Connected") == 2, listed


def untyped(schema):
    """The parts that the Gemini API would refuse."""
    has_type = {"type", "any_of", "nullable"} & set(schema)
    if not has_type or (schema.get("type") == "ARRAY" and "items" not in schema):
        yield schema
    parts = [*schema.get("properties", {}).values(), *schema.get("any_of", ())]
    for part in parts + ([schema["items"]] if "items" in schema else []):
        yield from untyped(part)


def test_inspector_and_googles_sdk_accept_every_schema(sandbox, agent_environment):
    server = ["factstore-mcp", "-e", f"FACTSTORE_DSN={agent_environment['FACTSTORE_DSN']}"]
    listed = sandbox.run("mcp-inspector", "--cli", *server, "--method", "tools/list", "--strict")
    assert "warning" not in listed.stderr.lower(), listed.stderr
    tools = json.loads(listed.stdout)["tools"]
    assert {"transact", "remember", "record_statements", "late_orders"} <= {tool["name"] for tool in tools}

    (file := sandbox.home / "tools.json").write_text(listed.stdout)
    packages = str(Path(os.environ["FACTSTORE_TEST_CLIENTS"], "python"))
    converted = sandbox.run(
        sys.executable, "-S", "-W", "error::UserWarning", "-c", CONVERT, file, PYTHONPATH=packages
    )
    assert [list(untyped(json.loads(line))) for line in converted.stdout.splitlines()] == [[]] * len(tools)


def suites_tools():
    import time

    from pydantic import BaseModel

    class Nothing(BaseModel):
        pass

    def fail(context, given):
        raise factstore.FactstoreError("As asked.")

    def slowly(context, given):
        for done in (0, 50, 100):
            context.progress(done, 100, "Working")
            time.sleep(0.25)
        return {}

    runs = {
        "test_simple_text": lambda *_: {"text": "Hello"},
        "test_image_content": lambda *_: {"images": [factstore.Image(b"\x89PNG")]},
        "test_error_handling": fail,
        "test_tool_with_progress": slowly,
    }
    return [factstore.Tool(name, "The suite calls this.", Nothing, run) for name, run in runs.items()]


@pytest.fixture
def url(plugin, factstore_admin, store_name):
    """The HTTP server with the suite's tools. The suite can send no token, so each request is given one."""
    plugin(register_tools=suites_tools)
    header = (b"authorization", f"Bearer {factstore_admin.token(store_name, 'suite').token}".encode())
    with closing(
        factstore.TokenStores(factstore_admin.actor(store_name, "server", kind="owner").dsn)
    ) as stores:
        app = build_app(stores, [], [])

        async def with_token(scope, receive, send):
            await app(scope | {"headers": [*scope.get("headers", ()), header]}, receive, send)

        listener, address = listen("127.0.0.1", 0)
        server = uvicorn.Server(uvicorn.Config(with_token, log_level="warning", timeout_graceful_shutdown=2))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        yield f"{address}/mcp"
        server.should_exit = True
        thread.join()


def test_conformance(sandbox, url):
    for scenario in SCENARIOS.split():
        printed = sandbox.run("conformance", "server", "--url", url, "--scenario", scenario).stdout
        assert ", 0 failed" in printed, printed
