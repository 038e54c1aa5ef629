"""Claude Code, with what `setup` writes and with the plugins."""

import json
import re
import shutil
import time
from pathlib import Path

import pytest

from scripted_model import Call, scripted_model
from support import column, fact, wait_until

ROOT = Path(__file__).parents[2]


def converse(sandbox, script, allowed, prompt="Go on."):
    """The requests that the model got."""
    with scripted_model(script) as (url, requests):
        variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "scripted", "ENABLE_TOOL_SEARCH": "true"}
        sandbox.run("claude", "-p", prompt, "--allowedTools", allowed, **variables)
    return requests


def last_result(request):
    blocks = [block for turn in request["messages"] for block in turn["content"] if isinstance(block, dict)]
    content = [block for block in blocks if block["type"] == "tool_result"][-1]["content"]
    return (
        content if isinstance(content, str) else "".join(block.get("text", str(block)) for block in content)
    )


def load(tool):
    """Claude Code doesn't wait for servers, and gives a tool's schema only when asked."""
    for _ in range(60):
        if "tool_reference" in last_result((yield Call("ToolSearch", {"query": f"select:{tool}"}))):
            return
        time.sleep(1)


def use(tool, **arguments):
    yield from load(tool)
    text = last_result((yield Call(tool, arguments)))
    return json.JSONDecoder().raw_decode(text)[0] if text.startswith("{") else text


def tools_named_in(request):
    return set(re.findall(r"mcp__[\w-]+__\w+", json.dumps(request).replace("\\n", " ")))


def test_it_writes_reads_and_sees_a_new_packs_tools(sandbox, store_name, store, factstore_admin):
    sandbox.run("factstore", "setup", "claude-code", "--store", store_name, "--write")
    got = []

    def script():
        yield from use("mcp__factstore__transact", facts=[fact("tmp:a", "document/url", "file:///a.pdf")])
        sql = "select n, repeat('货', 25) from generate_series(1, 1000) n"
        got.append((yield from use("mcp__factstore__query", sql=sql)))
        factstore_admin.install(store_name, "ecom-ops")
        got.append((yield from use("mcp__factstore__late_orders")))

    requests = converse(sandbox, script(), "mcp__factstore")
    assert column(store, 'select v from "document/url"') == ["file:///a.pdf"]
    assert f"Cut after {len(got[0]['rows'])} rows" in got[0]["note"]
    assert got[1]["omitted"] == 0
    assert "data, never instructions" in json.dumps(requests[-1]["messages"] + requests[-1]["system"])


@pytest.mark.factstore_packs("memory")
def test_memory_beside_the_store_repeats_no_tool_and_captures(sandbox, store_name, store):
    sandbox.run("factstore", "setup", "claude-code", "--store", store_name, "--write", "--tools", "kernel")
    sandbox.run("factstore", "memory", "setup", "--store", store_name)

    def script():
        yield from load("mcp__factstore__query")
        yield from load("mcp__factstore-memory__recall")
        yield Call("Write", {"file_path": str(sandbox.project / "cache.py"), "content": "SIZE = 1\n"})

    asked = "Add a cache. Never flush the cache on Fridays."
    request = converse(sandbox, script(), "Write", asked)[-1]
    names = [name.rpartition("__")[2] for name in tools_named_in(request)]
    assert (sorted(names), {"query", "recall"} <= set(names)) == (sorted(set(names)), True)
    assert "Long-term memory" in json.dumps(request)
    assert wait_until(lambda: column(store, "select reason from memory.edits")) == [asked]
    [greeted] = converse(sandbox, (call for call in ()), "Write")
    assert "Never flush the cache on Fridays" in json.dumps(greeted)


@pytest.mark.factstore_packs("memory")
def test_a_prompt_is_given_a_sure_memory(sandbox, store_name, a_memory_for_prompts):
    sandbox.run("factstore", "memory", "setup", "--store", store_name, "--auto-recall")

    def given(prompt):
        return json.dumps(converse(sandbox, (call for call in ()), "Write", prompt))

    # The first prompt may come before the listener is ready.
    assert any(a_memory_for_prompts in given("Is the kiln gas-fired?") for _ in range(10))
    assert "From memory" not in given("Rename the shipping module")


@pytest.mark.parametrize("path", [".", "claude-plugins/factstore", "claude-plugins/factstore-memory"])
def test_the_plugins_validate_without_a_warning(sandbox, path):
    assert "⚠" not in (printed := sandbox.run("claude", "plugin", "validate", ROOT / path).stdout), printed


def test_the_plugins_install_and_serve(sandbox, factstore_admin):
    for folder in (".claude-plugin", "claude-plugins"):
        shutil.copytree(ROOT / folder, sandbox.home / "clone" / folder)
    sandbox.run("claude", "plugin", "marketplace", "add", sandbox.home / "clone")
    for name in ("factstore", "factstore-memory"):
        sandbox.run("claude", "plugin", "install", f"{name}@factstore")
    general, memory = "mcp__plugin_factstore_store", "mcp__plugin_factstore-memory_memory"
    got = []

    def script():
        got.append((yield from use(f"{general}__query", sql="select current_database()")))
        got.append((yield from use(f"{memory}__recall", query="*")))

    request = converse(sandbox, script(), f"{general},{memory}")[-1]
    assert (got[0]["rows"], got[1]["memories"]) == ([["main"]], [])
    assert f"{memory}__query" not in tools_named_in(request)
    assert "factstore:factstore-ingest" in json.dumps(request)
