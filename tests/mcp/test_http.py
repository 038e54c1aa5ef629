"""`factstore mcp --http`, with a real client."""

import httpx2
import pytest

from support import PO, agent, call, fact, run_factstore

pytestmark = [pytest.mark.anyio, pytest.mark.factstore_packs("ecom-ops", "documents", "memory")]

LISTING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def post(url, token, content=None, **headers):
    headers |= {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    body = {"content": content} if content else {"json": LISTING}
    return httpx2.post(url, headers=headers, trust_env=False, **body).status_code


async def test_each_token_is_one_actor_until_it_is_revoked(serve, factstore_admin, store_name):
    url = serve()
    assert url.startswith("http://127.0.0.1:")
    ann = factstore_admin.token(store_name, "ann").token
    bo = factstore_admin.token(store_name, "bo", kind="read-only").token
    async with agent(url, ann) as writer, agent(url, bo) as reader:
        await call(writer, "transact", facts=[fact(PO, "po/status", "sent")])
        [stamp] = (await call(reader, "entity", ref=PO))["transactions"].values()
        assert stamp["actor"] == "ann"
        await call(reader, "transact", facts=[fact(PO, "po/status", "draft")], fails=True)
        refused = await call(
            writer, "transact", facts=[fact(PO, "po/pi_number", "a@example.com")], fails=True
        )
        assert "personal data" in refused["problems"][0]["message"]
        await call(writer, "query", sql="select * from factstore.token_login('')", fails=True)

        tools = {tool.name for tool in (await writer.list_tools()).tools}
        assert {"in_transit", "recall"} <= tools
        assert tools.isdisjoint({"excise", "read_document", "record_statements", "read_smart"})
    assert post(url, ann) == 200
    factstore_admin.revoke(store_name, "ann")
    assert (post(url, ann), post(url, bo)) == (401, 200)


async def test_files_are_read_only_inside_the_roots(serve, factstore_admin, store_name, tmp_path):
    (tmp_path / "a.txt").write_text("hello")
    url = serve(FACTSTORE_ROOTS=str(tmp_path))
    async with agent(url, factstore_admin.token(store_name, "ann").token) as client:
        for _ in range(2):  # one token may serve two conversations
            assert (await call(client, "read_smart", path="a.txt"))["content"] == "hello"
        assert "outside" in (await call(client, "read_smart", path=__file__, fails=True))["error"]


def test_strangers_are_turned_away(serve, factstore_admin, store_name):
    url = serve("--allow-host", "facts.example.com", "--allow-origin", "https://app.example.com")
    token = factstore_admin.token(store_name, "ann").token
    assert [post(url, wrong) for wrong in (None, "x", token[:-1])] == [401] * 3
    assert [post(url, token, Host=host) for host in ("evil.example", "Facts.example.com:443")] == [421, 200]
    origins = ("https://evil.example", "null", "https://app.example.com")
    assert [post(url, token, Origin=origin) for origin in origins] == [403, 403, 200]
    own = url.removesuffix("/mcp")
    assert [post(url, token, Origin=origin) for origin in (own, "http://127.0.0.1:1")] == [200, 403]
    assert post(url, token, Host="evil.example", Origin="http://evil.example") == 421
    assert (post(url, token, b"{"), post(url, token, b" " * 9_000_000)) == (400, 413)

    health = url.replace("/mcp", "/health")
    assert httpx2.get(health, trust_env=False).json() == {"ok": True}
    factstore_admin.revoke(store_name, "admin")
    assert (httpx2.get(health, trust_env=False).status_code, post(url, token)) == (503, 503)


def test_it_will_not_start_on_a_writers_credential(agent_environment):
    result = run_factstore(agent_environment, "mcp", "--http", "--port", "0")
    assert (result.returncode, "owner credential" in result.stderr) == (1, True)
