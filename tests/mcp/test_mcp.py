"""The MCP server, through a real client on stdio. A server takes seconds to start, so each test does a lot."""

import hashlib
import json
import re
import secrets
import sys
from decimal import Decimal
from pathlib import Path

import jsonschema
import mcp
import pytest

from support import PO, SHOP, SUPPLIER, call, fact, mcp_client, newest, spec

pytestmark = pytest.mark.anyio

READING = {"query", "search_attributes", "stats", "entity", "changes", "why"}
NESTED_TOOL = """
import factstore

@factstore.hookimpl
def register_tools():
    from typing import Any, Literal
    from pydantic import BaseModel

    class Part(BaseModel):
        title: str
        parts: list["Part"] = []

    class Arguments(BaseModel):
        part: Part
        pair: tuple[int, str] | None = None
        records: list[dict[str, Any]] = []
        counts: dict[str, int] = {}
        anything: Any = None
        level: Literal[1, 2] = 1
        mode: Literal["only"] = "only"

    def run(context, given):
        return {"titles": [part.title for part in given.part.parts]}

    return [
        factstore.Tool("nested", "For a test.", Arguments, run),
        factstore.Tool("absent", "Its pack is not installed.", Arguments, run, pack="acme-wine"),
        factstore.Tool("excise", "The name is taken.", Arguments, run),
    ]
"""


@pytest.fixture
def with_excise(agent_environment, factstore_admin, store_name):
    dsn = factstore_admin.actor(store_name, "dpo", kind="excise").dsn
    return agent_environment | {"FACTSTORE_EXCISE_DSN": dsn}


def nodes(schema):
    yield schema
    inner = [schema[key] for key in ("items", "additionalProperties") if key in schema]
    for part in [*inner, *schema.get("anyOf", ()), *schema.get("properties", {}).values()]:
        yield from nodes(part)


def assert_portable(tool):
    assert 0 < len(tool.description) < 2000
    for node in nodes(tool.input_schema):
        assert isinstance(node, dict)
        assert not {"$ref", "$defs", "oneOf", "prefixItems", "const"} & set(node)
        assert isinstance(node.get("type"), str) or "anyOf" in node
        assert node.get("type") != "array" or "items" in node
        assert all(isinstance(choice, str) for choice in node.get("enum", ()))


async def record_order(client, file):
    order = json.loads(file.read_bytes())["order"]
    e = ["shopify/order_id", str(order["id"])]
    document = ["document/hash", hashlib.sha256(file.read_bytes()).hexdigest()]
    facts = [
        fact(e, "order/financial_status", order["financial_status"]),
        fact(e, "order/total", order["total_price"]),
        fact(document, "document/url", file.name),
        fact("tmp:tx", "core/evidence", document),
    ]
    return await call(client, "transact", facts=facts)


async def test_an_agent_records_an_order_and_reads_it_back(server_environment, store_name, tmp_path):
    for name, status in (("monday", "pending"), ("friday", "paid")):
        order = {"id": 450789469, "financial_status": status, "total_price": "598.90"}
        (tmp_path / f"{name}.json").write_text(json.dumps({"order": order}))
    attributes = [
        spec("shopify/order_id", unique="identity", doc="Shopify's ID for an order."),
        spec("order/financial_status", doc="How far payment has got."),
        spec("order/total", "decimal", doc="What the buyer owes, with tax."),
    ]
    script = mcp.StdioServerParameters(
        command=str(Path(sys.executable).with_name("factstore-mcp")),
        args=["--store", store_name, "--actor", "claude"],
        env=server_environment,
    )
    async with mcp.Client(script) as client:
        assert client.server_info.name == "factstore"
        refused = await call(client, "transact", facts=[fact("tmp:a", "order/total", "1")], fails=True)
        assert (refused["problems"][0]["index"], refused["unknown_attributes"]) == (0, ["order/total"])
        assert "search_attributes" in refused["next"]
        assert len((await call(client, "register_attribute", attributes=attributes))["registered"]) == 3
        near = await call(client, "register_attribute", attributes=[spec("order/totals")], fails=True)
        assert near["near_matches"]["order/totals"][0]["ident"] == "order/total"
        found = await call(client, "search_attributes", text="payment status")
        assert found["attributes"][0]["ident"] == "order/financial_status"

        first = await record_order(client, tmp_path / "monday.json")
        second = await record_order(client, tmp_path / "friday.json")
        assert (first["created"], second["created"], second["old_values"][0][2]) == (2, 1, "pending")

        sql = 'select s.v, t.v from "order/financial_status" s join "order/total" t using (e)'
        assert (await call(client, "query", sql=sql))["rows"] == [["paid", "598.90"]]
        for point in (first["tx"], first["at"]):
            earlier = await call(client, "query", sql=sql, as_of=point)
            assert (earlier["rows"], earlier["as_of"]) == ([["pending", "598.90"]], first["tx"])

        why = await call(client, "entity", ref=["shopify/order_id", "450789469"])
        [status] = [value for value in why["values"] if value["a"] == "order/financial_status"]
        written = why["transactions"][str(status["tx"])]
        [(attribute, document)] = written["facts"]
        assert (written["actor"], written["at"], attribute) == ("claude", second["at"], "core/evidence")
        assert why["related"][str(document)]["document/url"] == "friday.json"
        [change] = (await call(client, "changes", since=first["tx"]))["transactions"]
        assert [why["e"], "order/financial_status", "pending", "retract"] in change["facts"]
        assert (await call(client, "stats", namespaces=["order"]))["entities"] == 1

        again = await record_order(client, tmp_path / "friday.json")
        assert (again["tx"], again["asserted"], again["created"]) == (None, 0, 0)
        assert (await call(client, "changes", since=second["tx"]))["transactions"] == []


@pytest.mark.factstore_packs
async def test_the_tool_list_and_strict_arguments(with_excise, store):
    store.register_attribute(SHOP)
    async with mcp_client(with_excise) as client:
        listing = await client.list_tools()
        tools = {tool.name: tool for tool in listing.tools}
        assert set(tools) == READING | {"transact", "register_attribute", "excise"}
        assert len(json.dumps(listing.model_dump(mode="json", by_alias=True, exclude_none=True))) < 10_000
        for name, tool in tools.items():
            assert_portable(tool)
            assert bool(tool.annotations.read_only_hint) == (name in READING)
            assert tool.annotations.destructive_hint == (None if name in READING else name == "excise")

        facts = [fact(PO, "po/status", "[1, 2]"), fact(PO, "po/total", "12.50"), fact(PO, "po/tag", "7")]
        assert (await call(client, "transact", facts=json.dumps(facts), dry_run="true"))["dry_run"]
        tx = (await call(client, "transact", facts=json.dumps(facts), dry_run=None))["tx"]
        sql = 'select v from "po/status" where v = %s'
        found = await call(client, "query", sql=sql, params='["[1, 2]"]', max_rows="5", as_of=str(tx))
        assert found["rows"] == [["[1, 2]"]]
        for ref in (json.dumps(PO), str(store.entity(PO).e)):
            assert (await call(client, "entity", ref=ref))["e"] == store.entity(PO).e
        assert len((await call(client, "search_attributes", text="po", limit=2.0))["attributes"]) == 2
        for text in ("4711", "null", "[]"):
            assert (await call(client, "search_attributes", text=text))["attributes"] == []

        paid = [fact(PO, "po/status", "paid")]
        for tool, arguments, message in [
            ("transact", {"facts": paid, "dryRun": True}, "'dryRun'. Did you mean dry_run?"),
            ("transact", {"facts": paid, "dry_run": "yes"}, "dry_run: "),
            ("transact", {"facts": paid, "actor": "admin"}, "no argument 'actor'"),
            ("transact", {"facts": json.dumps(paid)[:-1]}, "facts: "),
            ("transact", {"facts": [fact(PO, "po/total", 1.1)]}, "Send a decimal as a string"),
            ("transact", {"facts": [fact(PO, "po/tag", "7", operation="retract")]}, "'operation'"),
            ("transact", {}, "facts: Field required"),
            ("excise", {"entity": PO, "attribute": ["po/tag"]}, "'attribute'. Did you mean attributes?"),
            ("excise", {"entity": PO, "attributes": "po/tag"}, "attributes: "),
            ("excise", {"entity": PO, "attributes": []}, "at least one attribute"),
            ("query", {"sql": "select 1", "as_of": True}, "as_of"),
            ("query", {"sql": "select 1", "max_rows": 1.5}, "max_rows: "),
            ("query", {"sql": 'delete from "po/tag"'}, "only reads"),
        ]:
            assert message in str(await call(client, tool, fails=True, **arguments)).replace("\\'", "'")
        with pytest.raises(mcp.MCPError, match=r"no tool 'transactt'\. There are: .*transact") as unknown:
            await client.call_tool("transactt", {})
        assert (unknown.value.code, newest(store)) == (-32602, tx)
        assert (await client.list_resource_templates()).resource_templates == []

        assert await call(client, "excise", entity=PO, attributes='["po/tag"]') == {"tx": newest(store)}
        assert {value.a for value in store.entity(PO).values} == {"po/number", "po/status", "po/total"}


async def test_excise_refuses_a_credential_for_another_store(agent_environment, factstore_admin, store):
    other = f"test_{secrets.token_hex(6)}"
    factstore_admin.init(other, bare=True)
    try:
        dsn = factstore_admin.actor(other, "dpo", kind="excise").dsn
        async with mcp_client(agent_environment | {"FACTSTORE_EXCISE_DSN": dsn}) as client:
            refusal = await call(client, "excise", entity=newest(store), fails=True)
        assert f"opens another store ({other})" in refusal["error"]
    finally:
        factstore_admin.drop(other)


@pytest.mark.factstore_packs
async def test_a_plugins_tools_get_flat_schemas_and_strict_arguments(agent_environment, install_plugin):
    async with mcp_client(agent_environment | install_plugin(NESTED_TOOL)) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert set(tools) == READING | {"transact", "register_attribute", "nested"}
        assert_portable(tools["nested"])
        assert "title" in tools["nested"].input_schema["properties"]["part"]["properties"]
        part = {"title": "a", "parts": [{"title": "b"}]}
        assert await call(client, "nested", part=json.dumps(part), pair=[1, "x"]) == {"titles": ["b"]}
        assert "part.titel" in (await call(client, "nested", part=part | {"titel": 1}, fails=True))["error"]
        for name in ("absent", "excise"):
            with pytest.raises(mcp.MCPError, match="There is no tool"):
                await client.call_tool(name, {})
        free = {"records": [{"po/etd": [1, {"a": None}]}], "counts": {"a": 1}, "anything": {"b": []}}
        jsonschema.validate({"part": part, "pair": [1, "x"], **free}, tools["nested"].input_schema)
        assert await call(client, "nested", part=part, **free) == {"titles": ["b"]}
        for wrong in ({"level": 3}, {"pair": [1, "x", 2]}, {"counts": {"a": "b"}}, {"record": []}):
            assert (
                next(iter(wrong)) in (await call(client, "nested", part=part, fails=True, **wrong))["error"]
            )


async def test_results_are_compact_bounded_and_honest(agent_environment, store):
    store.register_attribute(SHOP)
    async with mcp_client(agent_environment) as client:

        async def within(size, tool, **arguments):
            result = await call(client, tool, **arguments)
            text = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
            as_codex_counts = json.dumps({"content": [{"type": "text", "text": text}]}, ensure_ascii=False)
            assert len(as_codex_counts.encode()) <= size
            return result

        facts = [fact(["po/number", f"PO-{n}"], "po/status", "sent") for n in range(399)]
        facts += [fact("tmp:s", "supplier/code", "S1"), fact("tmp:tx", "core/confidence", 1)]
        for dry_run in (True, False):
            written = await within(300, "transact", facts=facts, dry_run=dry_run)
            assert (written["asserted"], written["created"]) == (800, 400)
        assert written["tempids"] == {"tmp:s": store.entity(SUPPLIER).e, "tmp:tx": written["tx"]}

        cell = await within(40_000, "query", sql="select repeat('x', 5000000), 'end'")
        assert cell["truncated"]
        assert cell["rows"][0][0].endswith("[cut: 5,000,000 characters in all]")
        assert cell["rows"][0][1] == "end"
        wide = await within(40_000, "query", sql="select repeat('货', 50000)")
        assert wide["rows"][0][0].endswith("[cut: 50,000 characters in all]")
        for letter in '货"':
            sql = f"select repeat('{letter}', 15) from generate_series(1, 1000)"
            heavy = await within(40_000, "query", sql=sql)
            assert f"Cut after {len(heavy['rows'])} rows" in heavy["note"]
        many = await within(40_000, "query", sql="select generate_series(1, 6000000)", max_rows=10_000)
        assert many["rows"] == [[n + 1] for n in range(len(many["rows"]))]
        assert f"Cut after {len(many['rows'])} rows" in many["note"]
        for sql in (
            "select array(select generate_series(1, 100000))",
            "select jsonb_object_agg(n, n) from generate_series(1, 20000) n",
            "select " + ", ".join(["repeat('x', 3000)"] * 300),
        ):
            assert (await within(40_000, "query", sql=sql))["truncated"]
        assert not (await within(40_000, "query", sql="select generate_series(1, 1000)"))["truncated"]

        new = [fact(f"tmp:{n}", "supplier/name", "Acme") for n in range(4000)]
        bulk = await within(40_000, "transact", facts=new)
        assert (bulk["tx"], bulk["created"], bulk["truncated"]) == (newest(store), 4000, True)
        assert "undoes no write" in bulk["note"]
        bad = await within(40_000, "transact", facts=[fact(PO, "po/etd", "soon")] * 3000, fails=True)
        assert (bad["problems"][0]["index"], bad["truncated"]) == (0, True)

        store.transact([fact(PO, "po/status", "x" * 1_000_000)])
        assert (await within(40_000, "entity", ref=PO))["truncated"]

        start = newest(store)
        wanted = [
            store.transact([fact(PO, "po/tag", f"{n}/{m} {'x' * 300}") for m in range(21)]).tx
            for n in range(12)
        ]
        page = await within(40_000, "changes", since=start)
        rest = await within(40_000, "changes", since=page["cursor"])
        assert (page["more"], rest["more"]) == (True, False)
        seen = [(t["tx"], t["omitted_facts"]) for t in page["transactions"] + rest["transactions"]]
        assert seen == [(tx, 1) for tx in wanted]


@pytest.mark.factstore_packs("ecom-ops")
async def test_every_sql_example_gives_the_right_answer(agent_environment, store):
    order, document = ["po/number", "PO-7"], ["document/hash", "a" * 64]
    facts = [
        fact("tmp:acme", "supplier/name", "Acme"),
        fact("tmp:twin", "core/same_as", "tmp:acme"),
        fact(order, "po/supplier", "tmp:acme"),
        fact(["po/number", "PO-8"], "po/supplier", "tmp:twin"),
        fact(order, "po/etd", "2026-03-15"),
        fact(order, "core/currency", "USD"),
        fact(document, "document/url", "mail.eml"),
        fact("tmp:tx", "core/evidence", document),
    ]
    for line in ("tmp:1", "tmp:2"):
        facts += [
            fact(line, "core/part_of", order),
            fact(line, "po_line/quantity", 3),
            fact(line, "po_line/unit_price", Decimal("1.25")),
        ]
    written = store.transact(facts)
    acme = written.tempids["tmp:acme"]

    async with mcp_client(agent_environment) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        for tool in tools.values():
            assert_portable(tool)
        [resource] = (await client.list_resources()).resources
        assert str(resource.uri) in tools["query"].description
        guide = (await client.read_resource(resource.uri)).contents[0].text
        examples = re.findall(r"```sql\n(.*?)```", guide, re.DOTALL)
        examples += re.findall(r"^select .*", tools["query"].description, re.MULTILINE)
        kinds, *answers, attributes, described = [
            (await call(client, "query", sql=sql))["rows"] for sql in examples
        ]
        with pytest.raises(mcp.MCPError, match="no such resource"):
            await client.read_resource("factstore://guide/other")

    assert answers == [
        [["PO-7", "Acme", "2026-03-15"], ["PO-8", "Acme", None]],
        [["PO-7", "USD", "7.50"]],
        [["PO-7", None, "2026-03-15"], ["PO-8", None, None]],
        [[acme, 2]],
        [[acme, 2]],
        [["2026-03-15", "assert", written.at.isoformat(), "test", "mail.eml"]],
        [[store.entity(order).e, "2026-03-15", written.at.isoformat(), False, None]],
        [[store.entity(order).e, "po/number", "PO-7"]],
    ]
    assert {row[0] for row in attributes} == {a for a in store.attributes() if a.startswith("po/")}
    assert sorted(described) == [["PO-7", None], ["PO-8", None]]
    assert dict(kinds)["suppliers"].startswith("e, code, name, ")
