import json
from datetime import UTC, datetime

import psycopg
import pytest

from factstore.replies import REPLY_CHARACTERS, size_of, to_json
from factstore_memory import Entity, Memory, recall, remember_all
from factstore_memory._search.entries import saved_entries
from support import fact, newest

pytestmark = pytest.mark.factstore_packs("memory")

STORED = {
    "上线前用redis缓存订单数据": ["缓存", "redis 订单", "订单数据怎么缓存？"],
    "本番環境ではキャッシュを削除しないでください": ["キャッシュ", "本番環境の削除について"],
    "The Go build fails in CI": ["Go CI"],
    "We deployed the worker by hand": ["deploying"],
    "Error: can't open src/db.py": ["can't open src/db.py"],
    "Masks are combined as a & (b | c)": ["a & (b"],
    "Coverage is at 100% now": ["100%"],
}


def test_words_stems_and_cjk_are_found_with_no_syntax(note, found):
    ids = {text: note(text) for text in STORED}
    assert {query: found(query)[:1] for queries in STORED.values() for query in queries} == {
        query: [ids[text]] for text, queries in STORED.items() for query in queries
    }
    for query in (
        "What is the capital of Mongolia?",
        "Why did Beatrix sell the worker?",
        "火星天气",
        "?!",
        "\0",
    ):
        assert found(query) == [], query


def test_an_entity_a_layer_and_a_query_all_apply(store, note, found):
    wanted = note("Invoices are paid late", "caveat", "Acme Ltd", "company")
    note("Invoices go by post", "context", "Acme Ltd", "company")
    note("Likes blue glaze", "caveat", "Acme Ltd", "company")
    note("Invoices are paid early", "caveat", "Birch", "company")
    assert found("invoices", entity_name="acme", layer="warning") == [wanted]
    assert len(found("*", entity_name="Acme Ltd")) == 3
    assert recall(store, "invoices", entity_name="Cedar")["note"] == "No entity has that name."


def test_a_thread_a_date_and_a_name_help(store, note):
    asked = note("Which courier should we use for Norway?", thread="t1")
    answer = note("Bring, as it is cheapest", thread="t1")
    reasons = {m["id"]: m["match_reasons"] for m in recall(store, "courier for Norway")["memories"]}
    assert reasons == {asked: ["words: courier Norway"], answer: [f"beside {asked}"]}

    def visit(name, month):
        when = datetime(2025, month, 3, tzinfo=UTC)
        return Memory(Entity(name, "person"), "context", "Visited the kiln", occurred_at=when)

    ids = [one.memory_id for one in remember_all(store, [visit("Ana", 3), visit("Ana", 9), visit("Bo", 3)])]
    best = recall(store, "What did Ana visit in March 2025?")["memories"][0]
    assert (best["id"], best["match_reasons"]) == (ids[0], ["words: visit", "entity", "date"])


def test_being_recalled_does_not_outrank_a_better_answer(store, note, found):
    popular = note("Redis is down again", importance=1)
    better = note("Redis eviction policy is allkeys-lru", days=200, importance=0.1)
    store.call("memory.import_accesses", [popular], [500], [datetime.now(UTC)])
    before = newest(store)
    assert found("redis")[0] == popular
    assert found("redis eviction")[0] == better
    assert newest(store) == before


@pytest.mark.parametrize("max_tokens", [100, 400, 2000])
def test_a_reply_keeps_to_its_budget(store, max_tokens):
    texts = [f"{'Filler words. ' * 40 * (n % 4)}Glaze batch {n} cracked" for n in range(30)]
    remember_all(store, [Memory(Entity("shop", "project"), "context", text) for text in texts])
    reply = recall(store, "glaze", max_tokens=max_tokens, limit=200)
    assert len(json.dumps(reply, separators=(",", ":"))) <= 3 * max_tokens
    assert (bool(reply["memories"]), reply["has_more"], reply["stopped_by"]) == (True, True, "tokens")


def test_pages_do_not_overlap(note, found):
    ids = {note(f"Glaze batch {n} cracked") for n in range(5)}
    assert {*found("glaze", limit=3), *found("glaze", limit=3, offset=3)} == ids


def test_the_index_follows_the_log_whoever_writes(store, connect_as, note, found):
    memory = note("The kiln is gas-fired")
    assert found("kiln") == [memory]
    other = connect_as("other")
    edit = other.transact([fact(memory, "memory/content", "The oven is electric")])
    assert (found("kiln"), found("oven")) == ([], [memory])
    other.revert(tx=edit.tx)
    assert (found("kiln"), found("oven")) == ([memory], [])
    assert recall(connect_as("viewer", "read-only"), "kiln")["memories"][0]["by"] == "test"


def test_each_version_of_the_pack_gives_the_same_saved_index(store, note, found, monkeypatch):
    ids = [note("Kilns are hot", thread="t"), note("Is the glaze dry?", days=3)]
    assert found("kiln") == ids[:1]
    tx, entries = saved_entries(store)
    assert (tx, sorted(entry.memory for entry in entries)) == (newest(store), ids)
    for version in ("0.1.0", "0.2.0"):
        monkeypatch.setattr(type(store), "packs", lambda _, version=version: {"factstore-memory": version})
        assert saved_entries(store) == (tx, entries)


def test_verify_covers_the_saved_index(store, note, found, factstore_admin, factstore_admin_dsn, connect_as):
    kept, _ = note("The kiln is gas-fired"), note("Lunch was late")
    found("kiln")
    note("Not yet in the saved index")
    assert (factstore_admin.verify(store.name).ok, factstore_admin.verify(store.name).unchecked) == (True, [])
    with psycopg.connect(factstore_admin_dsn, dbname=store.name) as superuser:
        superuser.execute("UPDATE memory.entry SET terms = 'x' WHERE memory = %s", [kept])
    assert [fault.count for fault in factstore_admin.verify(store.name).faults] == [1]
    factstore_admin.verify(store.name, repair=True)
    assert recall(connect_as("other"), "kiln")["memories"][0]["id"] == kept


def test_a_page_fits_a_reply_whatever_its_characters(store, note):
    for number in range(12):
        note(f"Settings {number}: " + '"a" ' * 1000)
    page = recall(store, "*", max_tokens=100_000)
    assert size_of(to_json(page)) < REPLY_CHARACTERS - 1000
    assert (page["count"] > 1, page["stopped_by"]) == (True, "tokens")
