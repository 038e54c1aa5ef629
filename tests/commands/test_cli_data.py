import json
import secrets
from functools import partial

import pytest

from support import PO, SHOP, SUPPLIER, citing, column, fact, newest, spec

pytestmark = pytest.mark.factstore_packs()


@pytest.fixture
def run(cli, store, store_name):
    """Runs a command on a store that has the shop's attributes."""
    store.register_attribute(SHOP)
    return lambda *arguments, **options: cli(*arguments, "--store", store_name, **options)


def test_register(run):
    grape = json.dumps(spec("wine/grape"))
    assert run("register", "-", input=grape).lines == ["1 registered, 0 there already"]
    assert run("register", "-", "--json", input=grape).json["existing"] == ["wine/grape"]
    reworded = run("register", "-", input=json.dumps(spec("wine/grape", doc="The variety.")))
    assert reworded.lines == ["0 registered, 1 there already"]
    assert "keeps its doc" in reworded.err
    refused = run("register", "-", "--json", input=json.dumps(spec("wine/grapes")), code=1)
    assert refused.json["near_matches"]["wine/grapes"][0]["ident"] == "wine/grape"
    assert "distinct_from" in refused.err


def test_transact(run, store):
    transact = partial(run, "transact", "-", "--actor", "importer")
    facts = json.dumps([fact(PO, "po/status", "sent")])
    assert transact("--dry-run", input=facts).lines == ["dry run: 2 asserted, 0 retracted, 0 unchanged"]
    assert store.resolve([PO]) == [None]
    assert transact(input=facts).lines == [
        f"transaction {newest(store)}: 2 asserted, 0 retracted, 0 unchanged"
    ]
    assert store.entity(PO).values[0].actor_name == "importer"
    assert transact(input=facts).lines == ["nothing written: 0 asserted, 0 retracted, 1 unchanged"]
    assert transact("--json", input=facts).json["unchanged"] == [0]
    new = transact(input=json.dumps([fact("tmp:a", "supplier/code", "S1")]))
    assert new.lines[-1] == f"tmp:a {store.entity(SUPPLIER).e}"

    before = newest(store)
    bad = json.dumps([fact(PO, "po/status", "paid"), fact(PO, "po/etd", "03/04/2026")])
    for options in ([], ["--dry-run"]):
        assert "fact 1: " in transact(*options, input=bad, code=1).err
    assert transact("--json", input=bad, code=1).json["problems"][0]["index"] == 1
    assert transact("--json", "--dry-run", input=bad, code=1).json["errors"][0]["index"] == 1
    assert newest(store) == before


def test_a_file_as_people_save_it_gives_the_same_facts(run, tmp_path):
    first = '{"e": ["po/number", "PO-1"], "a": "po/status", "v": "Café 已发货"}'
    second = '{"e": ["po/number", "PO-1"], "a": "po/total", "v": 12345678901234567890.10}'
    listed = f"[\n{first},\n{second}\n]"
    for content in [
        listed.encode(),
        listed.encode("utf-8-sig"),
        listed.replace("\n", "\r\n").encode("utf-16"),
        f"{first}\r{second}\r \r".encode(),
        f'{{"facts": {listed}}}'.encode(),
        f"\n```json\r\n{listed}\r\n```\r\n".encode(),
    ]:
        (file := tmp_path / "订单 1.JSON").write_bytes(content)
        written = run("transact", file, "--dry-run", "--json").json["facts"]
        assert {fact["v"] for fact in written} == {"PO-1", "Café 已发货", "12345678901234567890.10"}


def test_a_bad_file_is_refused_with_its_cause(cli, tmp_path):
    for content, message in [
        (b" \n", "is empty"),
        (b'[\r{"e": 1},\r]', "Remove the comma"),
        (b'[{"e": 1,}]', "Remove the comma"),
        (b"```\n[\n// orders\n]\n```", "line 3, column 1 (Expecting value). JSON has no comments"),
        (b"[{'e': 1}]", "straight double quotes"),
        (b'[{"e": 1}', "may have been cut off"),
        (b"e,a,v\n", "The text there is 'e,a,v'"),
        (b'[{"v": "two\nlines"}]', "line 1, column 12"),
        (b'[{"v": 1, "v": 2}]', "the key 'v' twice"),
        (b"[1e99999999999999999999]", "exponent"),
        ('["Café"]'.encode("cp1252"), "Save it as UTF-8"),
        (b"[" * 100_000, "not valid JSON"),
    ]:
        (file := tmp_path / "input.json").write_bytes(content)
        for command in ("transact", "register"):
            assert message in cli(command, file, code=1).err


def test_reading_commands(run, store):
    order = [fact(PO, "po/status", "草稿"), fact(PO, "po/total", "12.50"), fact(PO, "po/supplier", SUPPLIER)]
    first = store.transact([*order, *citing("mail")]).tx
    second = store.transact([fact(PO, "po/status", "sent")]).tx
    e, supplier = store.resolve([PO, SUPPLIER])

    sql = 'select s.v as s, t.v as total, null as note from "po/status" s join "po/total" t using (e)'
    assert run("query", sql, "--as-of", first).out == "s     total  note\n----  -----  ----\n草稿  12.50\n"
    assert run("query", "-", "--json", input=f"-- a comment\n{sql};\n").json == {
        "columns": ["s", "total", "note"],
        "rows": [["sent", "12.50", None]],
        "truncated": False,
        "as_of": second,
    }
    cut = run("query", "select generate_series(1, 3)", "--max-rows", 2)
    assert cut.lines[2:] == ["1", "2"]
    assert "Only the first 2 rows" in cut.err

    shown = run("entity", "po/number=PO-1").lines
    assert shown[0] == f"PO-1 (entity {e}, as of transaction {second})"
    [line] = [line for line in shown if line.startswith("po/supplier")]
    assert line.startswith(f"po/supplier S1 (tx {first} by test, ")
    assert line.endswith("UTC, source mail)")
    assert f"po/status 草稿 → sent (tx {second} by test" in " ".join(run("entity", e, "--history").lines)
    assert run("entity", supplier).lines[-1] == "po/supplier: PO-1"
    earlier = run("entity", json.dumps(PO), "--as-of", first, "--json").json
    assert [value["v"] for value in earlier["values"] if value["a"] == "po/status"] == ["草稿"]

    _, heading, line = run("changes", "--since", first).lines
    assert (heading.startswith(f"tx {second} "), line) == (True, "PO-1: status 草稿 → sent")
    page = run("changes", "--actor", "test", "--limit", 2, "--max-facts", 1)
    assert page.lines[-1] == f"To list them: --since {first - 1} --limit 1 --max-facts 7"
    assert f"--since {first}" in page.err
    assert run("changes", "--since", first, "--json").json["cursor"] == second

    usage = run("stats").lines
    assert usage[0] == f"3 entities, as of transaction {second}"
    assert "po/total decimal 1 1" in usage
    assert "2 rarer signatures" in run("stats", "--limit", 1).err
    assert run("stats", "--namespace", "supplier", "--json").json["entities"] == 1

    assert run("search", "po", "total").lines[2] == "po/total decimal one none The po/total."
    assert run("search", "status", "--json").json["attributes"][0]["ident"] == "po/status"
    nothing = run("search", "zebra")
    assert (nothing.out, nothing.err) == ("", "No attribute matches.\n")
    assert newest(store) == second


def test_excise(run, cli, store, store_name, factstore_admin, monkeypatch):
    store.transact([fact(PO, "po/status", "sent"), fact(PO, "po/total", "1"), fact(PO, "po/rush", True)])

    def left():
        return set(column(store, "select a from history.facts where a like 'po/%'"))

    erase = ["excise", "po/number=PO-1", "--yes"]
    assert run(*erase, "--attribute", "po/rush").lines == [f"excised in transaction {newest(store)}"]
    monkeypatch.setenv("FACTSTORE_DSN", factstore_admin.actor(store_name, "bob").dsn)
    assert "needs its own credential" in cli(*erase, code=1).err

    other = f"test_{secrets.token_hex(6)}"
    factstore_admin.init(other, bare=True)
    try:
        monkeypatch.setenv("FACTSTORE_EXCISE_DSN", factstore_admin.actor(other, "dpo", kind="excise").dsn)
        assert f"opens another store ({other})" in cli(*erase, code=1).err
    finally:
        factstore_admin.drop(other)
    assert left() == {"po/number", "po/status", "po/total"}

    monkeypatch.setenv("FACTSTORE_EXCISE_DSN", factstore_admin.actor(store_name, "dpo", kind="excise").dsn)
    [going] = (preview := cli(*erase, "--json", "--dry-run").json)["entities"]
    assert (preview["tx"], going["facts"]) == (None, {"po/number": 1, "po/status": 1, "po/total": 1})
    assert f"{going['e']} po/status 1" in cli(*erase[:2], code=2).lines
    assert cli(*erase, "--json").json == {"tx": newest(store), "entities": [going]}
    assert left() == set()
