"""`duplicates`, `merge` and `distinct`."""

import json
import os
import re
import sys

import anyio
import mcp
import pytest

import factstore


@pytest.fixture(autouse=True)
def _vocabulary(store):
    keys = {"firm/code": "A firm's code.", "boat/hull": "The number on a hull."}
    others = {
        "firm/name": "What a firm is called.",
        "firm/vat_no": "A VAT number.",
        "boat/name": "A yacht's name.",
    }
    others |= {"firm/city": "The town of its office.", "crew/name": "How a team is known."}
    store.register_attribute(
        [
            {"ident": ident, "type": "string", "doc": doc, "unique": "identity" if ident in keys else "none"}
            | {"distinct_from": [other for other in keys | others if other != ident]}
            for ident, doc in (keys | others).items()
        ]
    )


def firms(store, **named):
    store.put(
        {"firm/code": code} | dict(zip(("firm/name", "firm/vat_no", "firm/city"), values, strict=False))
        for code, values in named.items()
    )


def pairs(store, **options):
    return [(one["duplicate_name"], one["survivor_name"]) for one in store.suggest_duplicates(**options)]


def test_what_is_suggested_and_why(store):
    firms(
        store,
        A=["Coolblue B.V."],
        B=["Coolblue"],
        C=["Acme Ltd", "GB123456789"],
        D=["Acme", "GB987654321"],
        E=["Oak Trading", "NL8104.33.941.B01"],
        F=["Eik", "810433941B01"],
        G=["Depot 1"],
        H=["Depot 2"],
    )
    store.put([{"boat/hull": hull} for hull in ("NL-1042", "NL-1043", "nl 1042")])
    store.put(
        [
            {"boat/hull": "X", "boat/name": "Coolblue"},
            *({"e": f"tmp:{n}", "crew/name": n} for n in ("Reds", "REDS")),
        ]
    )
    found = store.suggest_duplicates()
    assert [(one["duplicate_name"], one["survivor_name"], one["kind"]) for one in found] == [
        ("F", "E", "firm"),
        ("nl 1042", "NL-1042", "boat"),
        ("REDS", "Reds", "crew"),
        ("B", "A", "firm"),
    ]
    assert found[0]["reason"] == 'both have the tax number "810433941B01"'
    assert found[3]["reason"] == 'name "Coolblue" and "Coolblue B.V.": the same but for the legal form'
    assert pairs(store, kind="boat") == [("nl 1042", "NL-1042")]
    with pytest.raises(factstore.FactstoreError, match="The store has: boat"):
        store.suggest_duplicates(kind="boats")


def test_a_merge_shows_what_it_hides_and_can_be_undone(store, command):
    firms(store, A=["Coolblue B.V.", None, "Rotterdam"], B=["Coolblue", "NL810433941B01", "Tilburg"])
    assert "Coolblue B.V." in command("duplicates").out
    before = store.head()
    rehearsed = json.loads(command("merge", "Coolblue", "firm/code=A", "--dry-run", "--json").out)
    assert (store.head(), rehearsed["tx"]) == (before, None)
    assert [list(row.values()) for row in rehearsed["shadowed"]] == [
        ["firm/city", "Rotterdam", "Tilburg"],
        ["firm/code", "A", "B"],
        ["firm/name", "Coolblue B.V.", "Coolblue"],
    ]
    told = command("merge", rehearsed["duplicate"], "A").out
    assert store.rows("select city, vat_no from kinds.firm") == [["Rotterdam", "NL810433941B01"]]
    assert command("duplicates").out == "No likely duplicates.\n"
    assert "already" in command("merge", "B", "A").out
    command(*re.search(r"factstore (revert --tx \d+)", told)[1].split())
    assert pairs(store) == [("A", "B")]


def test_what_is_refused(store, command):
    firms(store, A=["Oak"], B=["Oak"], C=["Elm"])
    [a] = store.resolve([["firm/code", "A"]])
    store.put({"boat/hull": str(a)})
    tx = json.loads(command("merge", "B", "A", "--json").out)["tx"]
    for arguments, words in [
        (
            ("merge", "A", "B"),
            f"would make a cycle. To turn that merge round, undo it first: factstore revert --tx {tx}",
        ),
        (("merge", "A", "firm/code=A"), "two different entities"),
        (("merge", "B", "C"), "is merged into A"),
        (("merge", f"boat/hull={a}", "C"), "different kinds of thing"),
        (("merge", a, "C"), f"fits 2 entities. Name one as: e={a} (A)"),
        (("merge", "Oak", "C"), "fits 2 entities"),
        (("merge", "Ash'", "C"), "No entity is known"),
        (("merge", tx, "C"), "No entity is known"),
        (("distinct", "A", "B"), "They are merged"),
    ]:
        assert words in command(*arguments, code=1).err
    assert store.head() == tx
    command("merge", f"boat/hull={a}", "C", "--force")


def test_two_that_are_distinct_stay_apart_through_other_merges(store, command):
    firms(store, A=["Coolblue"], B=["Coolblue B.V."], C=["Elm"])
    assert command("distinct", "B", "A").out == "B and A are different things.\n"
    assert pairs(store) == []
    command("merge", "A", "C")
    assert pairs(store) == []
    assert "recorded as different things" in command("merge", "B", "C", code=1).err


@pytest.mark.usefixtures("command")
def test_through_a_real_client(store):
    firms(store, A=["Coolblue B.V."], B=["Coolblue"])
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "factstore", "mcp"], env=dict(os.environ)
    )

    async def talk():
        async with mcp.Client(server) as client:
            [found] = json.loads((await client.call_tool("duplicates", {})).content[0].text)["suggestions"]
            merged = await client.call_tool("merge", {"duplicate": found["duplicate"], "survivor": "A"})
            return json.loads(merged.content[0].text)

    assert anyio.run(talk)["tx"] == store.head()
    assert store.rows("select code from kinds.firm") == [["A"]]
