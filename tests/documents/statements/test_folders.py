"""`read_documents`, `record_documents`, `overview` and `why`, through a real MCP client."""

import json
import runpy
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from factstore_documents import withdraw
from mail_support import mail
from support import PO, call, column, mcp_client

pytestmark = pytest.mark.anyio

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
CHAT = """[2026-03-03, 09:40:00] Mei: PO-1 ETD is 22 March
[2026-03-03, 09:52:00] Ann: OK
[2026-03-19, 16:21:00] Mei: PO-1 slips two weeks
[2026-03-19, 16:22:00] Ann: OK
"""


@pytest.fixture
def agent(agent_environment, tmp_path):
    @asynccontextmanager
    async def session():
        async with mcp_client(agent_environment | {"FACTSTORE_ROOTS": str(tmp_path)}) as client:
            yield lambda tool, **arguments: call(client, tool, **arguments)

    return session


async def record(ask, id, *records, options=None, **more):
    result = await ask(
        "record_documents", documents=[{"id": id, "records": list(records), **more}], **options or {}
    )
    return {key: value for key, value in result["documents"][0].items() if key != "id"}


async def test_a_refused_document_needs_only_what_was_wrong_and_spares_the_others(agent, store, tmp_path):
    (tmp_path / "order.txt").write_text(
        "Order PO-1, Sent to Acme (S1)\nTotal 12.50\nETD 1 May 2026\nTags: red, big"
    )
    (tmp_path / "mail.eml").write_bytes(mail("PO-2 is ready."))
    async with agent() as ask:
        order, letter = (await ask("read_documents", path="."))["documents"]
        assert (order["needs"], letter["text"].strip().endswith("PO-2 is ready.")) == ("issued_at", True)
        said = {
            "po/status": "sent",
            "po/number": "PO-1",
            "po/supplier": {"supplier/code": "S1", "supplier/name": "Acme"},
            "po/tag": ["red", "big"],
            "po/rush": None,
            "po/total": "12.50",
            "po/etd": "2026-05-02",
            "quote": ["Total 12.50", "ETD 1 May 2026"],
        }
        documents = [
            {"id": order["id"], "issued_at": "2026-03-01", "records": [said, {"po/total": "1"}]},
            {"id": letter["id"], "records": [{"po/number": "PO-2", "po/status": "ready"}]},
        ]
        first, second = (await ask("record_documents", documents=documents))["documents"]
        assert [problem[:28] for problem in first["refused"]] == [
            "record 1: it has no key. Giv",
            "record 0, po/etd: the quote ",
        ]
        assert (second["recorded"], column(store, "select number from kinds.po")) == (1, ["PO-2"])
        assert [one["id"] for one in (await ask("read_documents", path="."))["documents"]] == [order["id"]]

        corrected = {"po/number": "PO-1", "po/etd": "2026-05-01"}
        assert "needs a quote" in (await record(ask, order["id"], corrected, retry=True))["refused"][0]
        assert await record(ask, order["id"], corrected | {"quote": "1 May 2026"}, retry=True) == {
            "recorded": 7
        }
        assert "Nothing is kept" in (await record(ask, order["id"], retry=True))["error"]
        assert await ask("read_documents", path=".") == {"documents": [], "read_before": 2}
    entity = store.entity(PO)
    assert [str(entity[f"po/{a}"]) for a in ("status", "total", "etd", "tag")] == [
        "sent",
        "12.50",
        "2026-05-01",
        "['big', 'red']",
    ]
    assert store.entity(entity["po/supplier"])["supplier/name"] == "Acme"


async def test_a_chat_is_one_conversation_whose_messages_rank_by_their_own_times(agent, store, tmp_path):
    (tmp_path / "chat.txt").write_text(CHAT)
    early = {"po/number": "PO-1", "po/etd": "2026-03-22", "quote": "ETD is 22 March"}
    late = {"po/number": "PO-1", "po/etd": "2026-04-05", "quote": "slips two weeks", "confidence": 0.8}
    async with agent() as ask:
        [chat] = (await ask("read_documents", path="chat.txt"))["documents"]
        assert (chat["needs"], chat["messages"]["2"]) == ("timezone", "Ann (2026-03-03, 09:52:00): OK")
        [problem] = (await record(ask, chat["id"], late, early))["refused"]
        assert "pass timezone" in problem
        unsure = {"po/number": "PO-1", "po/status": "agreed", "quote": "OK", "confidence": 0.5}
        zone = {"timezone": "Asia/Shanghai"}
        assert (
            "number of its message"
            in (await record(ask, chat["id"], unsure, retry=True, options=zone))["refused"][0]
        )
        assert column(store, "select count(*) from kinds.documents") == [0]
        done = await record(ask, chat["id"], unsure | {"message": 4}, retry=True)
        assert done == {"recorded": 3}
    assert [
        str(column(store, "select etd from kinds.po", known_at=day)[0])
        for day in ("2026-03-10", "2026-03-20")
    ] == [
        "2026-03-22",
        "2026-04-05",
    ]

    (tmp_path / "chat.txt").write_text(CHAT + "[2026-04-01, 08:00:00] Mei: Shipped\n")
    async with agent() as ask:
        assert "Unread documents in" in (await ask("overview"))["waiting"][0]
        [more] = (await ask("read_documents", path=".", **zone))["documents"]
        assert (list(more["messages"]), len(more["read_before"])) == (["5"], 3)
    async with agent() as ask:
        assert "give the path" in (await record(ask, more["id"]))["error"]
        assert await record(ask, more["id"], options=zone | {"path": "."}) == {"recorded": 0}
        assert not any("Unread" in sentence for sentence in (await ask("overview"))["waiting"])


async def test_paging_shows_every_document_and_message_once(agent, tmp_path):
    for n in range(30):
        (tmp_path / f"{n:02}.txt").write_text(f"Note {n}: " + "货" * 500 * (n % 3))
    (tmp_path / "long.txt").write_text("word " * 9000)
    (tmp_path / "noise.bin").write_bytes(bytes(range(256)))
    lines = (
        f"[2026-03-03, 09:{n // 60:02}:{n % 60:02}] Mei: message {n} {'x' * 20000 * (n == 200)}\n"
        for n in range(400)
    )
    (tmp_path / "chat.txt").write_text("".join(lines))
    pages = []
    async with agent() as ask:
        while not pages or "more" in pages[-1]:
            pages.append(
                await ask(
                    "read_documents",
                    path=".",
                    timezone="UTC",
                    offset=pages[-1]["next_offset"] if pages else 0,
                )
            )
        shown = [one for page in pages for one in page["documents"]]
        [long] = [one for one in shown if one["file"] == "long.txt"]
        assert (await ask("read_document", path=".", hash=long["id"], page=2))["text"].count("word") > 100
    assert sum(len(one.get("messages", "1")) for one in shown) == 431
    assert len({one["id"] for one in shown}) == len(shown)
    assert ("unfinished" in long, "noise.bin" in pages[0]["skipped"][0]) == (True, True)
    assert not any("truncated" in page for page in pages)


async def test_why_gives_each_kind_of_source(agent, store, tmp_path):
    (tmp_path / "mail.eml").write_bytes(mail("PO-1 costs 10, and from 1 March 2059 it costs 12. It is sent."))
    store.put(
        {"po/number": "PO-1", "po/total": 9}, source=["document/hash", "a" * 64], issued_at="2026-01-01"
    )
    store.put({"po/number": "PO-1", "po/supplier": {"supplier/code": "S1"}})
    order = {"po/number": "PO-1"}
    async with agent() as ask:
        [letter] = (await ask("read_documents", path="."))["documents"]
        later = order | {
            "po/total": "12",
            "valid_from": "2059-03-01",
            "quote": "from 1 March 2059 it costs 12",
        }
        said = order | {"po/total": "10", "po/status": "sent", "quote": "costs 10"}
        assert (done := await record(ask, letter["id"], said, later)).get("recorded") == 3, done
        [total] = (await ask("why", ref=PO, attribute="total"))["values"]
        [source] = total["sources"]
        assert (total["v"], source["source"], source["date"], source["passage"]) == (
            "10",
            "mail.eml",
            "2026-03-02",
            "costs 10",
        )
        assert [(one["v"], one["date"]) for one in total["others_say"] + total["upcoming"]] == [
            ("9", "2026-01-01"),
            ("12", "2026-03-02"),
        ]

        withdraw(store, [source["statement"]])
        store.put(order | {"po/status": "paid"})
        values = {one["a"]: one for one in (await ask("why", ref=PO))["values"]}
        assert (values["po/total"]["v"], values["po/supplier"]["v"]) == ("9", "S1")
        assert (values["po/status"]["written_by"], values["po/status"]["others_say"][0]["v"]) == (
            "test",
            "sent",
        )
        assert (await ask("why", ref=PO, attribute="po/etd"))["values"] == [{"a": "po/etd", "v": None}]
        assert (
            "The entity has: po/number" in (await ask("why", ref=PO, attribute="colour", fails=True))["error"]
        )


async def test_the_overview_stays_short_and_leaves_nothing_unmentioned(agent, store):
    specs = [
        {
            "ident": f"thing{n}/{name}",
            "type": "string",
            "unique": "identity" if name == "tag" else "none",
            "doc": f"A {n}.",
        }
        for n in range(40)
        for name in ("tag", *(f"a_rather_long_column_{letter}" for letter in "abcde"))
    ]
    every = [one["ident"] for one in specs]
    store.register_attribute(
        [one | {"distinct_from": [a for a in every if a != one["ident"]]} for one in specs]
    )
    store.put(dict.fromkeys(every[n : n + 6], "x") for n in range(0, len(every), 6))
    store.put(
        [
            {"po/number": "PO-1", "po/supplier": {"supplier/code": "S1"}},
            {"po/number": "PO-2"},
            {"e": "tmp:a", "core/currency": "USD"},
        ]
    )
    async with agent() as ask:
        overview = await ask("overview")
        details = await ask("overview", kinds=["po"])
    assert len(json.dumps(overview, separators=(",", ":"))) < 5000
    assert (len(overview["kinds"]), overview["kinds"]["po"]) == (
        42,
        {"count": 2, "columns": "number* supplier>supplier"},
    )
    assert overview["attributes_outside_kinds"] == {"core/currency": 1}
    assert details["attributes"]["po"]["po/etd"] == "date: The po/etd."
    assert details["attributes"]["po"]["newest"] == ["po/number=PO-2", "po/number=PO-1"]


async def test_the_demos_paperwork_and_questions_take_under_a_third_of_the_characters(
    factstore_admin, tmp_path, monkeypatch, store_name
):
    monkeypatch.syspath_prepend(BENCHMARKS)
    benchmark, totals, outcomes = runpy.run_path(str(BENCHMARKS / "characters.py")), [], []
    for name, routines in {
        "old": ("read_one_by_one", "answer_from_attributes"),
        "new": ("read_together", "answer_from_kinds"),
    }.items():
        factstore_admin.init(name := f"{store_name}_{name}")
        try:
            agents, outcome = await benchmark["measure"](
                factstore_admin, name, tmp_path, *map(benchmark.get, routines)
            )
        finally:
            factstore_admin.drop(name)
        totals.append(sum(one.characters for one in agents))
        outcomes.append(outcome)
    assert outcomes[0] == outcomes[1]
    assert 3 * totals[1] < totals[0]


async def test_a_ref_is_stated_by_a_name_that_the_same_call_gives_it(agent, store, tmp_path):
    (tmp_path / "mail.eml").write_bytes(mail("PO-1 goes to Acme Mugs.\nPO-2 has 3 lines.\nAcme Mugs is S1."))
    supplier = {"supplier/code": "S1", "supplier/name": "Acme Mugs"}
    named = {"po/number": "PO-1", "po/supplier": {"supplier/code": "S1"}, "quote": "PO-1 goes to Acme Mugs"}
    unnamed = {"po/number": "PO-2", "po/supplier": {"supplier/code": "S2"}, "quote": "PO-2 has 3 lines"}
    async with agent() as ask:
        [letter] = (await ask("read_documents", path="."))["documents"]
        [problem] = (await record(ask, letter["id"], supplier, named, unnamed))["refused"]
        assert problem.startswith("record 2")
        assert "no key or name of that entity (S2)" in problem
        assert (await record(ask, letter["id"], retry=True))["recorded"] == 2
        [value] = (await ask("why", ref=PO, attribute="supplier"))["values"]
    assert value["sources"][0]["passage"] == "PO-1 goes to Acme Mugs"


async def test_a_chat_counts_once_and_what_is_outranked_is_explained(agent, store, tmp_path):
    (tmp_path / "chat.txt").write_text(CHAT)
    store.put({"po/number": "PO-1", "po/etd": "2026-05-01"})
    early = {"po/number": "PO-1", "po/etd": "2026-03-22", "quote": "ETD is 22 March"}
    async with agent() as ask:
        [chat] = (await ask("read_documents", path=".", timezone="UTC"))["documents"]
        result = await ask("record_documents", documents=[{"id": chat["id"], "records": [early]}])
        assert result["documents"][0]["not_current"] == ["PO-1 po/etd"]
        assert "a later source outranks it" in result["note"]
        assert (await ask("read_documents", path=".", timezone="UTC"))["read_before"] == 1


async def test_why_tells_a_tie_from_a_revision_and_says_how_to_see_more(agent, store):
    for name, day, total in (("a", 1, 7), ("b", 2, 8), ("c", 2, 9)):
        source = ["document/hash", name * 64]
        store.put({"po/number": "PO-1", "po/total": total}, source=source, issued_at=f"2026-01-0{day}")
    async with agent() as ask:
        [total] = (await ask("why", ref=PO, attribute="total"))["values"]
        assert [(one["date"], "tied" in one) for one in total["others_say"]] == [
            ("2026-01-02", True),
            ("2026-01-01", False),
        ]
        assert "For more_, give the attribute" in (await ask("why", ref=PO))["note"]


async def test_a_word_elsewhere_does_not_excuse_a_wrong_quote(agent, store, tmp_path):
    (tmp_path / "mail.eml").write_bytes(
        mail("PO-1 is late.\n\nYour letter was received.\n\nS10 has 5.\nS20 has 7.")
    )
    store.put({"supplier/code": "S20"})
    invented = {"po/number": "PO-1", "po/status": "received", "quote": "PO-1 was received"}
    wrong_row = {
        "po/number": "PO-1",
        "po/supplier": {"supplier/code": "S10"},
        "po/total": 7,
        "quote": "S20 has 7",
    }
    async with agent() as ask:
        [letter] = (await ask("read_documents", path="."))["documents"]
        first, second = (await record(ask, letter["id"], invented, wrong_row))["refused"]
    assert ("not in the document" in first, "speaks of S20" in second) == (True, True)


async def test_a_second_try_loses_and_adds_nothing_unsaid(agent, store, tmp_path):
    (tmp_path / "mail.eml").write_bytes(mail("PO-1 is sent. It costs 10, and leaves on 1 May 2026."))
    said = {
        "po/number": "PO-1",
        "po/status": "sent",
        "po/total": 11,
        "po/etd": "2026-05-02",
        "quote": "It costs 10",
    }
    total = {"po/number": "PO-1", "po/total": 10, "quote": "costs 10"}
    async with agent() as ask:
        [letter] = (await ask("read_documents", path="."))["documents"]
        assert len((await record(ask, letter["id"], said))["refused"]) == 2
        rekeyed = await record(ask, letter["id"], total | {"po/number": "1"}, retry=True)
        assert "now under another key" in rekeyed["error"]
        [note] = (await record(ask, letter["id"], total))["notes"]
        assert note.startswith("po/status: passed earlier")
        await record(ask, letter["id"], said)
        [note] = (await record(ask, letter["id"], total, retry=True))["notes"]
        assert note.startswith("po/etd: refused earlier")
        assert (await ask("why", ref={"po/number": "PO-1"}, attribute="status"))["values"][0]["v"] == "sent"
    assert column(store, "select number from kinds.po") == ["PO-1"]


async def test_an_undated_file_is_marked_as_read_and_unseen_pages_are_named(agent, store, tmp_path):
    (tmp_path / "menu.txt").write_text("Soup of the day. PO-1 is sent.")
    (tmp_path / "long.eml").write_bytes(mail("word word word\n" * 2500))
    async with agent() as ask:
        menu, long = (await ask("read_documents", path="."))["documents"]
        assert await record(ask, menu["id"]) == {"recorded": 0}
        await ask("read_document", path=".", hash=long["id"], page=2)
        assert "its pages [3]" in (await record(ask, long["id"]))["notes"][0]
        assert (await ask("read_documents", path="."))["documents"] == []
        assert (await ask("search_documents", query="soup"))["matches"][0]["issued_at"] is None
        sent = {"po/number": "PO-1", "po/status": "sent"}
        assert "issued_at" in (await record(ask, menu["id"], sent))["refused"][0]
        assert await record(ask, menu["id"], sent, issued_at="2026-03-01") == {"recorded": 1}


async def test_unseen_pages_are_named_for_an_undated_file_too(agent, tmp_path):
    (tmp_path / "terms.txt").write_text("word word word\n" * 1500)
    async with agent() as ask:
        [terms] = (await ask("read_documents", path="."))["documents"]
        assert "its pages [2]" in (await record(ask, terms["id"]))["notes"][0]
