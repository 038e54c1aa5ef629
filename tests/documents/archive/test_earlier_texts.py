"""A store whose quotes a release took from the texts that it made. scripts/paperwork_sample.py wrote it."""

import re
import secrets
import shutil
from pathlib import Path

import pytest

import factstore
from factstore_documents import open_document, read, record, search
from statements_support import says
from support import call, column, mcp_client

RELEASED = Path(__file__).with_name("released")
QUOTES = """
    select k.v, s.statement, s.passage from documents.statements s join "line/key" k on k.e = s.e
    where s.a = 'line/word'
"""
# Each passage as it reads today, where that differs in more than the spaces between its words.
TODAY = {
    "report.docx 1": "Result: ☐Accepted",
    "prices.xlsx 3": "Bowl\t[struck out: 3.1]",
    "prices.xlsx 4": "Plate\t£2.66 [=2.655]",
    "prices.xlsx 5": "[hidden: Saucer]\t[hidden: 1]",
    "form.html 1": "Send by ☒ Sea",
    "price.eml 6": "Bowls cost [struck out: 3.10] 3.25 each.",
    "stray.eml 6": None,  # the stray line, and the header after it, which passed for the body
    "stray.eml 7": None,
}


@pytest.fixture
def files(tmp_path):
    shutil.unpack_archive(RELEASED / "paperwork.zip", tmp_path / "files")
    return tmp_path / "files"


@pytest.fixture
def store(factstore_admin):
    factstore_admin.restore(RELEASED / "paperwork.fsb", name := f"test_{secrets.token_hex(6)}")
    try:
        factstore_admin.upgrade(name)
        with factstore_admin.connect(name) as opened:
            yield opened
    finally:
        factstore_admin.drop(name)


def words(text):
    return re.findall(r"[^\s|]+", text)


def in_the_explorer(store):
    """Each line's stored quote, and the words that the explorer marks for it."""
    rows = store.query(QUOTES).rows
    marked = factstore.plugin_manager().hook.explorer_passages(
        store=store, statements=[statement for _, statement, _ in rows], as_of=store.head()
    )
    return {key: (quote, marked.get(statement, [None] * 3)[1]) for key, statement, quote in rows}


@pytest.mark.parametrize("has_archive", [True, False])
def test_every_document_is_known_and_every_passage_is_found(store, files, cli, has_archive):
    before, values = in_the_explorer(store), store.query('select e, v from "line/word" order by e').rows
    assert len(before) > 40
    assert all(marked for _, marked in before.values())
    if not has_archive:
        shutil.rmtree(store.folder())

    listed = cli("documents", files, "--store", store.name, "--json").json["documents"]
    assert [one["title"] for one in listed if not one["in_store"]] == ["Bo Wu"]  # a message that was dropped
    assert "Archived" not in cli("documents", files, "--store", store.name).err
    shutil.rmtree(files)

    after = in_the_explorer(store)
    assert {key: quote for key, (quote, _) in after.items()} == {
        key: quote for key, (quote, _) in before.items()
    }
    changed = {key: now for key, (_, now) in after.items() if words(now or "") != words(before[key][1])}
    assert changed == TODAY
    assert store.query('select e, v from "line/word" order by e').rows == values
    assert [search(store, word)[0]["file_name"] for word in ("cobalt", "booked")] == [
        "prices.xlsx",
        "web.txt",
    ]
    assert "archive has all 10 documents" in cli("doctor", store.name).out


def test_reading_again_adds_no_document_and_takes_the_quotes_as_they_were(store, files):
    hashes = set(column(store, 'select v from "document/hash"'))
    for name, line, word, quote in [
        ("report.docx", 3, "Bowl", "Bowl | 2 | 180.00"),
        ("prices.xlsx", 4, "Plate", "Plate | 2.655"),
        ("invoice.pdf", 3, "Plate", "Plate 36 95.40"),
        ("stray.eml", 9, "Kiln", "Kiln repairs are done."),
        ("web.txt", 1, "Ann", "Ann Li: cartons sealed"),
    ]:
        document = next(read(files / name, issued_at="2026-02-09", timezone="UTC"))
        record(
            store, document, [says(["line/key", f"{name} {line}"], "line/word", word, quote, confidence=0.9)]
        )
    assert set(column(store, 'select v from "document/hash"')) == hashes


def test_an_impossible_time_that_was_stored_can_be_corrected(store, files):
    document = open_document(files / "future.eml", issued_at="2026-02-10")
    record(store, document, [])
    sql = 'select t.v from "document/issued_at" t join "document/hash" h using (e) where h.v = %s'
    assert column(store, sql, [document.hash]) == [document.issued_at]


@pytest.mark.anyio
async def test_an_agent_gets_the_old_passage_and_the_better_text(store, files, factstore_admin):
    environment = {
        "FACTSTORE_HOME": str(factstore.home()),
        "FACTSTORE_DSN": factstore_admin.actor(store.name, "claude").dsn,
    }
    async with mcp_client(environment) as client:
        assert "Plate | 2.655" in str(await call(client, "why", ref=["line/key", "prices.xlsx 4"]))
        archived = await call(client, "read_document", hash=open_document(files / "price.eml").hash)
        assert "[struck out: 3.10] 3.25" in archived["text"]


def test_excision_reaches_old_documents_and_quotes_of_both_texts(store, files, cli, factstore_admin, on_disk):
    cli("documents", files, "--store", store.name)
    later = [
        says(["line/key", "same words"], "line/word", "Plate", "Plate\t36", confidence=0.9),
        says(["line/key", "other words"], "line/word", "Harbour", "Harbour hall", confidence=0.9),
    ]
    record(store, open_document(files / "report.docx"), later)
    with factstore.connect(factstore_admin.actor(store.name, "eraser", kind="excise").dsn) as eraser:
        eraser.excise(["line/key", "report.docx 4"])
        quotes = {key: quote for key, _, quote in store.query(QUOTES).rows}
        assert (quotes["same words"], quotes["other words"]) == (None, "Harbour hall")
        for word in ("cobalt", "kiln", "booked"):
            eraser.excise(search(store, word)[0]["document"])
            assert word.encode() not in on_disk(store.folder())
    cli("documents", files, "--store", store.name)
    assert search(store, "cobalt") == search(store, "kiln") == search(store, "booked") == []
