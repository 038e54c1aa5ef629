"""Codex. Its usual models call tools from a script, through `exec`."""

import json

import pytest

from scripted_model import Call, scripted_model
from support import column, wait_until

SETTINGS = """
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", wire_api = "responses" }}
"""


def converse(sandbox, script, *options, prompt="Go on."):
    """The requests that the model got."""
    with scripted_model(script) as (url, requests):
        settings = [word for line in SETTINGS.format(url=url).strip().splitlines() for word in ("-c", line)]
        sandbox.run("codex", "exec", "--json", "--skip-git-repo-check", *settings, *options, prompt)
    return requests


def scripted(tool, **arguments):
    return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")


def results(requests):
    """Each tool's result as the model saw it. One that Codex has cut is no JSON."""
    seen = [item for item in requests[-1]["input"] if item["type"].endswith("_call_output")]
    texts = [json.loads(item["output"][-1]["text"]) for item in seen]
    return [json.loads(text["content"][0]["text"]) if "content" in text else text for text in texts]


def test_the_first_turn_has_our_tools_and_no_result_is_cut(sandbox, store_name):
    sandbox.run("factstore", "setup", "codex", "--store", store_name, "--write")
    queries = [
        "select n, repeat('货', 25) from generate_series(1, 1000) n",
        "select n, repeat('\"', 25) from generate_series(1, 1000) n",
        "select repeat('货', 50000)",
        "select array(select 'a' || n from generate_series(1, 100000) n)",
        "select n, repeat('货', 5) from generate_series(1, 1000) n",
    ]
    requests = converse(sandbox, (scripted("mcp__factstore__query", sql=sql) for sql in queries))
    *cut, whole = results(requests)
    assert [result["truncated"] for result in cut] == [True] * 4
    assert (whole["truncated"], len(whole["rows"])) == (False, 1000)


@pytest.mark.parametrize(
    "options", [["-m", "gpt-5.5"], ["-m", "unknown", "-c", "tool_output_token_limit=10000"]], ids=" ".join
)
def test_models_that_call_tools_directly(sandbox, store_name, options):
    sandbox.run("factstore", "setup", "codex", "--store", store_name, "--write")
    sql = "select n, repeat('货', 25) from generate_series(1, 1000) n"
    calls = (Call("query", {"sql": sql}, "mcp__factstore") for _ in "1")
    [result] = results(converse(sandbox, calls, *options))
    assert f"Cut after {len(result['rows'])} rows" in result["note"]


@pytest.mark.factstore_packs("memory")
def test_memory_is_captured_greets_and_reads_whole_pages(sandbox, store_name, store):
    sandbox.run("factstore", "memory", "setup", "codex", "--store", store_name)
    options = ["--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"]  # the hooks are ours
    patch = json.dumps("*** Begin Patch\n*** Add File: cache.py\n+SIZE = 1\n*** End Patch")
    edit = (Call("exec", f"await tools.apply_patch({patch})") for _ in "1")
    converse(sandbox, edit, *options, prompt=(asked := "Add a cache. Never flush the cache on Fridays."))
    edits = wait_until(lambda: store.query("select path, reason from memory.edits").rows)
    assert [list(row) for row in edits] == [[str(sandbox.project / "cache.py"), asked]]
    writers = """select distinct n.v from "memory/content" m
        join "fs/actor" a on a.e = m.tx join "fs/name" n on n.e = a.v"""
    assert column(store, writers) == ["codex"]

    (sandbox.project / "long.txt").write_text(text := '"货"\n' * 5000)
    pages = (scripted("mcp__factstore_memory__read_smart", path="long.txt", page=page) for page in (1, 2, 3))
    requests = converse(sandbox, pages, *options)
    assert "Never flush the cache on Fridays" in json.dumps(requests[0])
    assert "Asked: Add a cache." in json.dumps(requests[0])
    assert "".join(page["content"] for page in results(requests)) == text


@pytest.mark.factstore_packs("memory")
def test_a_prompt_is_given_a_sure_memory(sandbox, store_name, a_memory_for_prompts):
    sandbox.run("factstore", "memory", "setup", "codex", "--store", store_name, "--auto-recall")

    def given(prompt):
        trust = "--dangerously-bypass-hook-trust"  # the hooks are ours
        return json.dumps(converse(sandbox, (call for call in ()), trust, prompt=prompt))

    # The first prompt may come before the listener is ready.
    assert any(a_memory_for_prompts in given("Is the kiln gas-fired?") for _ in range(10))
    assert "From memory" not in given("Rename the shipping module")
