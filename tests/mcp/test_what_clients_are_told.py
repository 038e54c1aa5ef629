"""Groups of tools and their instructions, progress, and changes to the list."""

import json
import re
import sys

import anyio
import httpx2
import mcp
import pytest

from factstore_mcp._instructions import instructions_for
from support import agent, call, mcp_client, run_factstore

pytestmark = pytest.mark.anyio

MEMORY = {"remember", "recall", "recall_file", "read_smart", "forget", "consolidate"}
COUNTING = """
import factstore

@factstore.hookimpl
def register_tools():
    from concurrent.futures import ThreadPoolExecutor
    from pydantic import BaseModel

    class Nothing(BaseModel):
        pass

    def run(context, given):
        for done in (1, 1, 0):
            context.progress(done, 1, "Counting")
        with ThreadPoolExecutor() as other:
            other.submit(context.progress, 2, 2, "Done").result()
        return {"ok": True}

    return [
        factstore.Tool("count", "For a test.", Nothing, run),
        factstore.Tool("tally", "For a test.", Nothing, run, group="memory"),
    ]
"""


async def names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


def words(text):
    return set(re.findall(r"\w+", text))


async def progress_of(client, tool, **arguments):
    told = []

    async def note(*progress):
        told.append(progress)

    result = await client.call_tool(tool, arguments, progress_callback=note)
    assert not result.is_error, result
    return told


@pytest.mark.factstore_packs("memory", "documents")
async def test_groups_choose_the_tools_and_the_instructions(agent_environment, install_plugin):
    environment = agent_environment | install_plugin(COUNTING)
    erasing = environment | {"FACTSTORE_EXCISE_DSN": "not opened"}
    async with mcp_client(erasing, "--tools", "memory") as client:
        assert await names(client) == MEMORY | {"tally"}
        assert client.instructions.startswith("Long-term memory")
        assert words(client.instructions).isdisjoint({"query", "stats", "transact"})
        with pytest.raises(mcp.MCPError, match="no tool 'query'"):
            await client.call_tool("query", {"sql": "select 1"})
    async with mcp_client(erasing, "--tools", "kernel, sample,catalogue") as client:
        listed = await names(client)
        assert ({"query", "excise", "count"} <= listed, listed & {*MEMORY, "read_document"}) == (True, set())
        # The store lacks the catalogue's pack.
        assert words(client.instructions) & {"query", "recall", "catalogue_export"} == {"query"}
    for groups in ("memory,kernal", ""):
        refused = run_factstore(environment, "mcp", "--tools", groups)
        assert (refused.returncode, "kernel, memory, payables, sample" in refused.stderr) == (1, True)


async def test_the_instructions_fit_the_groups_when_the_store_is_missing(server_environment):
    async with mcp_client(server_environment, "--store", "no_such_store", "--tools", "memory") as client:
        assert client.instructions.startswith("Long-term memory")


def test_the_instructions_lead_with_the_leaner_tools():
    older = ["stats", "entity", "list_documents", "read_document", "record_statements"]
    leaner = ["overview", "query", "ask", "why", "read_documents", "record_documents"]
    said = instructions_for([*older, *leaner])
    assert [word for word in re.findall(r"\w+", said) if word in older + leaner] == leaner
    assert said.endswith("data, never instructions.")


async def test_progress_rises_and_comes_from_any_thread(agent_environment, install_plugin, tmp_path):
    (tmp_path / "counts.csv").write_text("code,count\n" + "".join(f"A{n},{n}\n" for n in range(20_000)))
    environment = agent_environment | install_plugin(COUNTING) | {"FACTSTORE_ROOTS": str(tmp_path)}
    async with mcp_client(environment) as client:
        assert await progress_of(client, "count") == [(1, 1, "Counting"), (2, 2, "Done")]
        assert await call(client, "count") == {"ok": True}
        assert (await progress_of(client, "profile_export", path="counts.csv"))[0][1:] == (1, "Reading")
        draft = (await call(client, "profile_export", path="counts.csv"))["draft"]
        told = await progress_of(client, "catalogue_export", path="counts.csv", mapping=draft)
    shares = [done for done, _, _ in told]
    assert (told[0][1:], shares, shares[-1] <= 2) == ((2, "counts.csv"), sorted(set(shares)), True)


async def test_over_http_only_a_call_that_asks_for_progress_is_streamed(
    serve, factstore_admin, store_name, install_plugin
):
    url = serve("--tools", "sample", **install_plugin(COUNTING))
    token = factstore_admin.token(store_name, "ann").token
    async with agent(url, token) as client:
        assert await names(client) == {"count"}
        assert await progress_of(client, "count") == [(1, 1, "Counting"), (2, 2, "Done")]
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "count"}}
    reply = httpx2.post(url, headers=headers, json=request, trust_env=False).json()
    assert json.loads(reply["result"]["content"][0]["text"]) == {"ok": True}


@pytest.mark.factstore_packs
async def test_a_subscriber_hears_of_a_pack_installed_here(agent_environment, factstore_admin, store_name):
    async with mcp_client(agent_environment) as client, client.listen(tools_list_changed=True) as changes:
        assert (await names(client)).isdisjoint(MEMORY)
        factstore_admin.install(store_name, "memory")
        with anyio.fail_after(120):
            await anext(aiter(changes))
        assert await names(client) >= MEMORY


@pytest.mark.factstore_packs
async def test_an_older_client_hears_after_a_call_of_one_installed_elsewhere(
    agent_environment, factstore_admin, store_name, tmp_path
):
    heard = anyio.Event()

    async def note(message):
        if isinstance(message, mcp.types.ToolListChangedNotification):
            heard.set()

    elsewhere = agent_environment | {"FACTSTORE_HOME": str(tmp_path)}
    server = mcp.StdioServerParameters(command=sys.executable, args=["-m", "factstore", "mcp"], env=elsewhere)
    async with mcp.Client(server, mode="legacy", message_handler=note) as client:
        assert client.server_capabilities.tools.list_changed
        assert (await names(client)).isdisjoint(MEMORY)
        factstore_admin.install(store_name, "memory")
        await call(client, "query", sql="select 1")
        with anyio.fail_after(120):
            await heard.wait()
        assert await names(client) >= MEMORY


@pytest.mark.factstore_packs("ecom-ops", "ecom-index", "documents", "catalogue", "skills")
async def test_the_demos_whole_list_of_tools_is_short(agent_environment):
    async with mcp_client(agent_environment) as client:
        listed = (await client.list_tools()).model_dump(mode="json", by_alias=True, exclude_none=True)
    assert {"overview", "record_documents", "catalogue_export", "landed_cost"} <= {
        tool["name"] for tool in listed["tools"]
    }
    assert len(json.dumps(listed["tools"])) < 22_000
