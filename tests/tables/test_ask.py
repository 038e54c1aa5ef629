"""Saved questions, `kinds` and CSV, from the command line and over MCP."""

import csv
import io

import pytest

from factstore import PermissionDenied
from factstore_tables import ask, questions, save_question
from support import call, fact, mcp_client, spec, write_pack

pytestmark = pytest.mark.factstore_packs("ecom-ops")

DUE = "select number from kinds.purchase_orders where etd <= %(day)s and number like 'PO-%' order by 1 limit %(most)s;"


@pytest.fixture
def run(cli, store):
    store.put({"po/number": f"PO-{month}", "po/etd": f"2026-0{month}-01"} for month in (3, 4, 5))
    return lambda *arguments, **options: cli(*arguments, "--store", store.name, **options)


def test_a_question_is_saved_listed_run_changed_and_deleted(run, store):
    before = store.head()
    run("ask", "due", "most=10", "--save", DUE, "--description", "Orders due by a day.", "--actor", "ann")
    assert "due day=? most=10 ann Orders due by a day." in run("ask").lines
    assert run("ask", "due", "day=2026-04-15").lines[2:] == ["PO-3", "PO-4"]
    assert run("ask", "due", "day=2026-04-15", "most=1", "--csv").out == "number\r\nPO-3\r\n"
    assert run("ask", "due", "--show").out.strip() == DUE

    store.put({"po/number": "PO-3", "po/etd": "2026-09-01"})
    assert run("ask", "due", "day=2026-03-15", "--json").json["rows"] == []
    assert run("ask", "due", "day=2026-03-15", "--as-of", before, "--json").json["rows"] == [["PO-3"]]

    run("ask", "due", "--save", "-", input="select %(most)s::int % 4")
    assert (ask(store, "due").rows, questions(store)["due"].description) == ([[2]], "Orders due by a day.")
    deleted = run("ask", "due", "--delete", "--json").json
    assert list(questions(store)) == ["open-orders"]
    run("revert", "--tx", deleted["tx"])
    assert ask(store, "due", {"most": 7}).rows == [[3]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dew"], "The questions are: due, open-orders"),
        (["open-order"], "Did you mean open-orders"),
        (["due", "most=1"], "needs a value for day"),
        (["due", "dy=1"], "It takes: day, most"),
        (["due", "day=soon", "most=1"], "invalid input syntax for type date"),
        (["new", "--save", "select nothing"], "not saved"),
        (["new", "--save", 'delete from "po/etd"'], "only reads"),
        (["new", "--save", "select '%%%(word)s%%'"], "inside quotes"),
        (["new", "x=1", "--save", "select 1"], "no parameter 'x'"),
        (["my question", "--save", "select 1"], "cannot name a question"),
        (["open-orders", "--save", "select 1"], "factstore-ecom-ops has a question"),
        (["open-orders", "--delete"], "cannot be deleted"),
    ],
)
def test_a_mistake_is_explained(run, store, arguments, message):
    save_question(store, "due", DUE)
    before = questions(store)
    assert message in run("ask", *arguments, code=1).err
    assert questions(store) == before


def test_a_value_stays_a_value_and_a_question_has_only_the_readers_rights(store, connect_as):
    save_question(store, "echo", "select %(text)s::text, '100%' -- %(not_one)s")
    reader, text = connect_as("analyst", "read-only"), "'; select 1 --%s\\"
    assert ask(reader, "echo", {"text": text}).rows == [[text, "100%"]]
    with pytest.raises(PermissionDenied):
        save_question(reader, "mine", "select 1")
    store.transact([fact(["saved_question/name", "echo"], "saved_question/sql", "table fs.login")])
    with pytest.raises(Exception, match="permission denied"):
        ask(connect_as("boss", "owner"), "echo")


def test_saving_works_beside_similar_attributes_and_outlasts_a_packs_question(
    store, factstore_admin, tmp_path
):
    store.register_attribute([spec("saved_questions/name"), spec("question/description")])
    save_question(store, "total", "select 1")
    brought = {
        name: {"doc": "A number.", "sql": ["select", "%(n)s"], "defaults": {"n": 2}}
        for name in ("total", "two")
    }
    factstore_admin.install(store.name, write_pack(tmp_path, "numbers", questions=brought))
    assert (ask(store, "total").rows, ask(store, "two").rows) == ([[1]], [[2]])


def test_csv_has_every_row_and_keeps_text_as_text(run):
    sql = "select n, -1.50 as amount, '=cmd', E'杯,\\n\"', null, array[1, 2] from generate_series(1, 2500) n"
    whole = run("query", sql, "--csv")
    rows = list(csv.reader(io.StringIO(whole.out, newline="")))
    assert (len(rows), rows[1], whole.err) == (2501, ["1", "-1.50", "'=cmd", '杯,\n"', "", "[1,2]"], "")
    assert "Only the first 1,000 rows" in run("query", sql, "--csv", "--max-rows", 1000).err
    assert "Only the first 1,000 rows" in run("query", sql).err
    assert "Choose one" in run("query", sql, "--csv", "--json", code=2).err


def test_kinds_lists_those_with_rows_and_describes_one(run):
    assert run("kinds").lines[2:] == ["purchase_orders 3 po/number Our orders to suppliers."]
    assert len(run("kinds", "--all", "--json").json["kinds"]) > 5
    assert any(line.startswith("part_of ref[] core/part_of") for line in run("kinds", "po_lines").lines)
    assert "There are: asins" in run("kinds", "order", code=1).err


@pytest.mark.anyio
async def test_an_agent_lists_and_runs_them(run, store, agent_environment):
    save_question(store, "due", DUE, description="Orders due by a day.", defaults={"most": 1})
    async with mcp_client(agent_environment) as client:
        listed = (await call(client, "ask"))["questions"]
        assert listed[0] == {
            "name": "due",
            "description": "Orders due by a day.",
            "params": {"day": None, "most": 1},
        }
        assert (await call(client, "ask", name="due", params={"day": "2026-12-01"}))["rows"] == [["PO-3"]]
        assert "needs a value" in (await call(client, "ask", name="due", fails=True))["error"]
