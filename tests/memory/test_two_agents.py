"""Two MCP servers on one memory."""

from functools import partial

import anyio
import pytest
from mcp import types

from factstore_memory._search.terms import terms_of
from support import call, column, mcp_client

pytestmark = [pytest.mark.anyio, pytest.mark.factstore_packs("memory")]


async def test_two_agents_share_one_memory(server_environment, store, store_name):
    def agent(name):
        return mcp_client(server_environment, "--store", store_name, "--actor", name)

    about = {"entity_name": "Acme", "entity_kind": "company"}
    async with agent("claude") as claude, agent("codex") as codex:
        async with anyio.create_task_group() as calls:
            for number in range(40):
                remember = partial(call, (claude, codex)[number % 2], "remember", **about)
                calls.start_soon(partial(remember, layer="context", content=f"Shipment {number} arrived"))
        assert column(store, "select count(*) from memory.memories group by learned_by") == [20, 20]
        assert column(store, "select name from memory.entities") == ["Acme"]

        caveat = {"rule": "Acme pays 30 days late", "reason": "Its approvals are monthly"}
        stored = await call(claude, "remember", **about, layer="warning", content=caveat)
        [seen] = (await call(codex, "recall", query="Why does Acme pay late?", limit=1))["memories"]
        assert (seen["id"], seen["layer"], seen["content"]) == (stored["memory_id"], "caveat", caveat)
        assert (seen["by"], seen["entity"]["name"]) == ("claude", "Acme")

        assert "no memory 0" in (await call(codex, "forget", memory_id=0, fails=True))["error"]
        assert (await call(codex, "consolidate", dry_run=True))["clustersCompressed"] == 0
        await call(codex, "forget", memory_id=seen["id"])
        assert (await call(claude, "recall", query="approvals"))["memories"] == []


async def once_the_model_is_ready(agent, query):
    with anyio.fail_after(120):
        while (reply := await call(agent, "recall", query=query))["search"] == "words":
            assert "still loading" in reply["note"]
            await anyio.sleep(0.1)
    return reply


async def test_agents_in_two_repositories_each_get_their_own_answer(model, agent_environment, repositories):
    (inside := repositories["blog"] / "src").mkdir()
    deploying, secrets = "how do we deploy?", "where do we store login credentials?"
    answers = {
        ("shop", deploying): "Releases go out with `make ship`.",
        ("blog", deploying): "Publishing is a git push to the pages branch.",
        ("shop", secrets): "Passwords and API tokens are kept in Vault.",
        ("blog", secrets): "Private keys and passphrases live in an encrypted dotenv file.",
    }
    async with (
        mcp_client(agent_environment, cwd=repositories["shop"]) as shop,
        mcp_client(agent_environment, cwd=inside) as blog,
    ):
        agents = {"shop": shop, "blog": blog}
        about = {"entity_name": "conventions", "entity_kind": "concept", "layer": "learning"}
        for (name, _), answer in answers.items():
            for content in (answer, "The logo is green", "Tabs are four spaces wide"):
                assert (await call(agents[name], "remember", **about, content=content))["scope"] == name
        for (name, question), answer in answers.items():
            assert set(terms_of(question)).isdisjoint(terms_of(answer))
            reply = await once_the_model_is_ready(agents[name], question)
            assert reply["memories"][0]["content"] == answer
            assert not any("project" in memory for memory in reply["memories"])


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_server_started_elsewhere_takes_the_project_from_its_clients_roots(
    agent_environment, repositories, mode
):
    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=repositories["blog"].as_uri())])

    async with mcp_client(agent_environment, cwd="/", mode=mode, list_roots_callback=list_roots) as agent:
        about = {"entity_name": "Stripe", "entity_kind": "company", "layer": "caveat"}
        assert (await call(agent, "remember", **about, content="Webhooks come twice"))["scope"] == "blog"
        assert (await call(agent, "remember", **about, content="Needs a key", scope="user"))[
            "scope"
        ] == "user"
        assert (await call(agent, "recall", query="Stripe", scope="project"))["count"] == 1


async def test_remember_shows_what_it_resembles_and_what_it_replaced(agent_environment, repositories):
    async with mcp_client(agent_environment, cwd=repositories["shop"]) as agent:
        remember = partial(call, agent, "remember", entity_name="Acme", entity_kind="company", layer="caveat")
        old = await remember(content="Invoices are paid after 30 days", scope="user")
        assert "similar" not in await remember(content="Orders come by fax")
        new = await remember(content="Invoices are paid after 60 days")
        expected = {"id": old["memory_id"], "content": "Invoices are paid after 30 days"}
        assert new["similar"] == [expected | {"entity": "Acme", "layer": "caveat"}]

        again = await remember(content="Invoices are paid after 60 days", supersedes=old["memory_id"])
        assert (again["memory_id"], again["superseded"]) == (new["memory_id"], [expected])
        assert (new["scope"], again["scope"]) == ("shop", "user")
