"""Claims through a real MCP client."""

import pytest

from claims_support import source, store_in_format_2
from support import PO, SHOP, SUPPLIER, call, fact, mcp_client

pytestmark = pytest.mark.anyio

STATUS = 'select v from "po/status"'


async def test_sources_dates_and_duplicates(agent_environment, store):
    store.register_attribute(SHOP)
    async with mcp_client(agent_environment) as client:

        async def say(name, day, status, **more):
            facts = [fact(PO, "po/status", status, **more)]
            return await call(client, "transact", facts=facts, source=source(name), issued_at=day)

        assert not {"outranked", "note"} & set(await say("march", "2026-03-01", "ready"))
        plain = await call(client, "entity", ref=PO)
        assert set(plain) == {"e", "as_of", "values", "transactions", "related"}
        assert all(set(value) == {"a", "v", "tx"} for value in plain["values"])

        older = await say("january", "2026-01-01", "sent")
        assert (older["outranked"], older["unchanged"], bool(older["tx"])) == ([0], 0, True)
        again = await say("march", "2026-03-01", "ready")
        assert (again["tx"], "has these claims already" in again["note"]) == (None, True)
        confirmed = await say("april", "2026-04-01", "ready")
        assert (confirmed["unchanged"], bool(confirmed["tx"]), "note" in confirmed) == (1, True, False)
        assert (await say("may", "2026-05-01", "closed", valid_from="2099-01-01"))["outranked"] == [0]
        refused = await call(client, "transact", facts=[], issued_at="2026-01-01", fails=True)
        assert "go with a source" in refused["problems"][0]["message"]

        known = await call(client, "query", sql=STATUS, known_at="2026-02-01")
        assert (known["rows"], "notes" in known) == ([["sent"]], False)
        early = await call(client, "query", sql=STATUS, as_of="2001-01-01")
        assert (early["truncated"], "known_at" in early["notes"][0]) == (False, True)

        order = await call(client, "entity", ref=PO)
        assert [claim["counts_from"][:7] for claim in order["values"][1]["claims"]] == ["2026-04", "2026-03"]
        [upcoming] = order["upcoming"]
        assert (upcoming["v"], upcoming["valid_from"][:10]) == ("closed", "2099-01-01")
        assert order["related"][str(upcoming["source"])]["document/hash"] == source("may")[1]

        old = ["supplier/code", "S0"]
        store.transact([fact(PO, "po/supplier", old), fact(old, "supplier/name", "Hexi")])
        store.transact([fact(old, "core/same_as", SUPPLIER)])
        merged = await call(client, "entity", ref=SUPPLIER)
        [e] = merged["duplicates"]
        assert [(value["v"], value.get("duplicate")) for value in merged["values"]] == [
            ("S1", None),
            ("Hexi", e),
        ]
        assert {(value["a"], value["duplicate"]) for value in merged["shadowed"]} >= {("supplier/code", e)}
        assert all(str(value["tx"]) in merged["transactions"] for value in merged["shadowed"])
        assert [group.get("duplicate", "own") for group in merged["referrers"]] == ["own", e]


@pytest.mark.factstore_packs("documents")
async def test_a_statement_from_a_later_date(agent_environment, store, tmp_path):
    store.register_attribute(SHOP)
    (path := tmp_path / "notice.txt").write_text(
        "PO-1: the fee is 1,200. From 1 March 2099 the fee is 1,350."
    )
    statements = [
        fact(PO, "po/total", "1200", quote="the fee is 1,200"),
        fact(PO, "po/total", "1350", quote="From 1 March 2099 the fee is 1,350", valid_from="2099-03-01"),
    ]
    async with mcp_client(agent_environment | {"FACTSTORE_ROOTS": str(tmp_path)}) as client:
        await call(client, "record_statements", path=str(path), issued_at="2026-01-05", statements=statements)
        order = await call(client, "entity", ref=PO)
        fee = order["values"][1]
        assert (fee["v"], "claims" in fee, order["upcoming"][0]["v"]) == ("1200", False, "1350")
        later = await call(client, "query", sql='select v from "po/total"', known_at="2099-03-01")
        assert later["rows"] == [["1350"]]


async def test_in_an_earlier_format_what_needs_claims_names_the_upgrade(agent_environment, factstore_admin):
    with store_in_format_2(factstore_admin) as name:
        dsn = factstore_admin.credential(name, "demo reader").dsn
        async with mcp_client(agent_environment | {"FACTSTORE_DSN": dsn}) as client:
            facts = [fact(PO, "po/status", "sent")]
            assert (await call(client, "transact", facts=facts))["tx"]
            assert len((await call(client, "entity", ref=PO))["values"]) == 2
            for tool, arguments in {
                "transact": {"facts": facts, "source": source("a")},
                "late_orders": {},
            }.items():
                assert (
                    f"factstore upgrade {name}"
                    in (await call(client, tool, fails=True, **arguments))["error"]
                )
