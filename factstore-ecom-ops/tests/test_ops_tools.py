"""What the three tools share: filters, limits, and being served over MCP."""

import json
import sys
from dataclasses import replace

import anyio
import mcp
import pytest

import factstore

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops")

TOOLS = ("in_transit", "late_orders", "landed_cost")


@pytest.fixture
def serve(factstore_admin, store_name):
    """Makes calls through a real client. Gives the listed tools, and each call's failure flag and result."""
    env = {"FACTSTORE_DSN": factstore_admin.actor(store_name, "agent").dsn}
    server = mcp.StdioServerParameters(command=sys.executable, args=["-m", "factstore", "mcp"], env=env)

    async def talk(*calls):
        async with mcp.Client(server) as client:
            listed = {tool.name: tool for tool in (await client.list_tools()).tools}
            results = [await client.call_tool(name, arguments) for name, arguments in calls]
        return listed, [(result.is_error, json.loads(result.content[0].text)) for result in results]

    return lambda *calls: anyio.run(talk, *calls)


def test_through_a_real_client(books, serve):
    books.po("PO-1", "ready", currency="USD", etd="2026-03-01")
    then = books.line("PO-1/1", "MUG", 1000, "2.50")
    books.po("PO-1", etd="2026-03-15")
    books.shipment("H1", "departed", freight_cost=200, currency="USD", eta="2026-04-02T00:00:00Z")
    books.cargo("H1/PO-1/1", 400)
    now = books.entry("E1", "H1", duty=100, fees=20)
    listed, results = serve(
        *((name, {}) for name in TOOLS), ("in_transit", {"as_of": then}), ("in_transit", {"sku": "MUGG"})
    )
    assert sum(len(listed[name].model_dump_json(by_alias=True, exclude_none=True)) for name in TOOLS) < 2400
    assert [failed for failed, _ in results] == [False, False, False, False, True]
    transit, late, landed, earlier, unknown = (answer for _, answer in results)
    [mug] = transit["skus"]
    assert (mug["at_factory"], mug["on_water"]) == ("600", "400")
    assert mug["shipments"][0]["eta"] == "2026-04-02T00:00:00+00:00"
    assert [(row["etd"], row["days_slipped"]) for row in late["orders"]] == [("2026-03-15", 14)]
    assert [(row["total"], row["currency"]) for row in landed["lines"]] == [("3.3000", "USD")]
    assert landed["as_of"] == now
    assert (earlier["as_of"], earlier["totals"]["at_factory"]) == (then, "1000")
    assert "Did you mean MUG?" in unknown["error"]


@pytest.mark.factstore_packs("factstore-core")
def test_absent_without_the_pack(serve):
    listed, _ = serve()
    assert "query" in listed
    assert listed.keys().isdisjoint(TOOLS)


def test_a_long_answer_is_paged_and_never_cut(store, serve):
    facts = [{"e": ["po/number", "PO-1"], "a": "po/status", "v": "sent"}]
    for i in range(1, 601):
        values = {"core/part_of": ["po/number", "PO-1"], "po_line/sku": ["sku/code", f"S{i}"]}
        values |= {"po_line/quantity": i} if i <= 300 else {}
        facts += [{"e": ["po_line/key", f"PO-1/{i}"], "a": a, "v": v} for a, v in values.items()]
    store.transact(facts)
    _, [(_, most), (_, few)] = serve(
        ("in_transit", {"limit": 1000}), ("in_transit", {"limit": 2, "offset": 5})
    )
    assert "truncated" not in most
    assert most["omitted"] == 300 - len(most["skus"]) > 0
    assert most["omitted_warnings"] == 300 - len(most["warnings"]) > 0
    assert ([row["sku"] for row in few["skus"]], few["omitted"]) == (["S295", "S294"], 293)
    assert few["totals"]["total"] == "45150"


def test_an_unknown_filter_is_an_error(ask):
    filters = [(name, argument) for name in TOOLS for argument in ("sku", "supplier", "po")]
    for name, argument in [*filters, ("landed_cost", "shipment")]:
        with pytest.raises(factstore.FactstoreError, match="is known as 'X'"):
            ask(name, **{argument: "X"})


def test_filters_take_other_names(books, ask):
    books.po("PO-1", "sent", supplier="NBHX", pi_number="PI-9")
    books.line("PO-1/1", "MUG", 10)
    books.line("PO-1/2", "CUP", 5)
    books.write("supplier/code", "NBHX", {"supplier/name": "Hexin Ceramics"})
    books.write("sku/code", "MUG", {"sku/upc": "036000291452"})
    books.write("amazon/seller_sku", "MUG-FBA", {"listing/sku": ["sku/code", "MUG"]})
    books.write("amazon/seller_sku", "UNLINKED", {})
    for sku in ("mug ", "036000291452", "MUG-FBA"):
        assert ask("in_transit", sku=sku, supplier="hexin ceramics", po="PI-9")["totals"]["total"] == 10
    with pytest.raises(factstore.FactstoreError, match="No SKU"):
        ask("in_transit", sku="UNLINKED")
    books.po("PO-2", pi_number="PI-9")
    with pytest.raises(factstore.FactstoreError, match="more than one purchase order: PO-1, PO-2"):
        ask("in_transit", po="PI-9")


def test_what_a_filter_cannot_judge_is_named(books, ask):
    books.po("PO-1", "sent")
    books.line("PO-1/1", "MUG", 10)
    books.write("supplier/code", "NBHX", {})
    answer = ask("in_transit", supplier="NBHX")
    assert answer["skus"] == []
    assert answer["warnings"] == ["PO-1/1 is left out, though it may match: its supplier is not known."]


def test_a_write_during_the_call_is_not_seen(books, store, ask, monkeypatch):
    books.po("PO-1", "sent")
    before = books.line("PO-1/1", "MUG", 10)
    query = store.query

    def query_then_write(*arguments, **options):
        result = query(*arguments, **options)
        books.line("PO-1/1", "MUG", 20)
        return result

    monkeypatch.setattr(store, "query", query_then_write)
    answer = ask("in_transit")
    assert (answer["as_of"], answer["totals"]["total"]) == (before, 10)


def test_a_truncated_read_is_an_error(store, ask, monkeypatch):
    query = store.query
    monkeypatch.setattr(store, "query", lambda *given, **more: replace(query(*given, **more), truncated=True))
    with pytest.raises(factstore.FactstoreError, match="a part would mislead"):
        ask("in_transit")


def test_an_attribute_made_many_is_not_guessed_at(books, connect_as, ask):
    widen = {"e": ["fs/ident", "po/etd"], "a": "fs/cardinality", "v": "many"}
    connect_as("boss", kind="owner").transact([widen])
    books.po("PO-1", etd="2026-03-01")
    books.po("PO-1", etd="2026-03-09")
    with pytest.raises(factstore.FactstoreError, match="several values of po/etd"):
        ask("late_orders")
