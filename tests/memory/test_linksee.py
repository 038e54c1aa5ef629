import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from factstore_memory._linksee.importing import import_file
from factstore_memory._model import Entity
from factstore_memory._remember import remember_all
from support import column, newest, retraction
from transcript_support import START, Transcript, edits, everything, memories, memory_command, take_in  # noqa: F401

pytestmark = pytest.mark.factstore_packs("factstore-memory")

THEN = int(START.timestamp())
EARLY = """
    create table entities (id integer primary key, kind, name, canonical_key, attributes, created_at);
    create table memories (id integer primary key, entity_id, layer, content, importance default 0.5, protected,
                           source, created_at default {0}, last_accessed_at, access_count default 0);
    create table edges (id integer primary key, from_id, to_id, relation, weight);
    create table events (id integer primary key, entity_id, kind);
    create table session_file_edits (id integer primary key, session_id, memory_id, file_path, operation, turn_uuid,
                                     context_snippet, occurred_at);
    create table file_facts (id integer primary key, file_path, fact, layer, extracted_at);
"""
LATER = """
    alter table memories add thread_id;
    alter table memories add mem_state as (case when json_valid(content) then content ->> 'state' end);
    create table memory_edges (id integer primary key, from_memory_id, to_memory_id, relation);
    create table drift_anchors (id integer primary key, kind, statement, rationale, status);
    create virtual table memories_fts using fts5(content);
    pragma writable_schema = on;
    update sqlite_master set sql = replace(sql, '(content)', '(content, tokenize=unheard_of)')
    where name = 'memories_fts';
"""


class Source:
    """A memory.db whose writer is still running, so that its rows are only in the -wal."""

    def __init__(self, path):
        self.path = path
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.connection.executescript(
            "pragma synchronous = off; pragma journal_mode = wal;" + EARLY.format(THEN)
        )

    def add(self, table, **row):
        marks = ", ".join("?" * len(row))
        sql = f"insert into {table} ({', '.join(row)}) values ({marks})"
        return self.connection.execute(sql, [*row.values()]).lastrowid

    def memory(self, content, layer="learning", entity_id=1, **more):
        return self.add("memories", entity_id=entity_id, layer=layer, content=content, **more)

    def into(self, store):
        return import_file(store, self.path, lambda done, total: None)


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "my memory?#").mkdir()
    source = Source(folder / "memory.db")
    source.add("entities", kind="project", name="shop")
    with closing(source.connection):
        yield source


def test_an_early_file_comes_over_whole_untouched_and_once(memory_command, source, store, store_name):  # noqa: F811
    ana = source.add(
        "entities", kind="person", name="Ana", canonical_key="ana@example.com", attributes='{"role": "CFO"}'
    )
    source.add("edges", from_id=ana, to_id=1, relation="owns")
    source.add("events", entity_id=1, kind="memory_stored")
    source.memory(
        "No Friday deploys",
        "caveat",
        importance=0.75,
        protected=1,
        access_count=4,
        last_accessed_at=THEN + 60,
    )
    told = json.dumps({"file": "db.py", "when": "2025-12-01T08:00:00.000Z"})
    linked = source.memory(told, "implementation", source='{"session_id": "s0"}')
    source.add("file_facts", file_path="/code/db.py", fact="It opens the pool", extracted_at=THEN)
    edit = {
        "session_id": "s0",
        "file_path": "/code/db.py",
        "turn_uuid": "u",
        "occurred_at": THEN,
        "memory_id": linked,
    }
    for operation in ("edit", "edit", "read"):
        source.add("session_file_edits", operation=operation, context_snippet="Use password=hunter2", **edit)
    files = {path: path.read_bytes() for path in source.path.parent.iterdir()}

    printed = memory_command("import-linksee", source.path, "--store", store_name)
    assert printed.out.splitlines() == [
        "rows read: entities 2, memories 2, edges 1, session_file_edits 3, file_facts 1",
        "memories: created 4",
        "tables left out: events 1",
        "new edits: 3",
    ]
    assert {path: path.read_bytes() for path in source.path.parent.iterdir()} == files
    rows = "select layer, content, importance::float, protected, thread, occurred_at from memory.memories order by id"
    assert store.query(rows).rows[:2] == [
        ["caveat", "No Friday deploys", 0.75, True, None, START],
        ["implementation", told, 0.5, False, "s0", datetime(2025, 12, 1, 8, tzinfo=UTC)],
    ]
    assert memories(store)[2:] == [("context", '{"role": "CFO"}'), ("learning", "It opens the pool")]
    assert column(store, "select distinct learned_by from memory.memories") == ["linksee-memory"]
    links = "select key, relation from memory.links join memory.entities e on e.id = from_entity"
    assert store.query(links).rows == [["ana@example.com", "owns"]]
    assert store.query("select count, last_at from memory.access").rows == [[4, START + timedelta(minutes=1)]]
    assert edits(store) == [("/code/db.py", "Use password=[redacted]")] * 2
    assert column(
        store, 'select distinct m.v from "memory_edit/memory" l join "memory/content" m on m.e = l.v'
    ) == [told]

    # Neither new IDs there, nor a memory forgotten or a namesake made here, leads to a second copy.
    source.connection.execute("update session_file_edits set id = id + 10")
    [caveat] = column(store, "select id from memory.memories where layer = 'caveat'")
    store.transact([retraction(caveat, "memory/content", "No Friday deploys")])
    remember_all(store, [], entities=[Entity("shop", "project", f"project:/{place}/shop") for place in "ab"])
    before = newest(store)
    assert source.into(store).memories == {"duplicate": 3, "forgotten": 1}
    assert newest(store) == before


def test_a_later_file_keeps_its_threads_corrections_and_decisions(source, store):
    source.connection.executescript(LATER)
    first, second, back, other = (
        source.memory(text, thread_id="t") for text in ("Redis", "Valkey", "Redis", "Why")
    )
    source.memory('{"type": "goal", "state": "done", "what": "Ship"}', "goal", importance=0.95)
    for newer, relation, older in [
        (second, "supersedes", first),
        (back, "supersedes", second),
        (other, "extends", back),
    ]:
        source.add("memory_edges", from_memory_id=newer, to_memory_id=older, relation=relation)
    source.add("drift_anchors", kind="prohibition", statement="No ORM", status="active")
    source.add("drift_anchors", kind="prohibition", statement="No SQL", status="retired")

    report = source.into(store)
    assert (report.left_out, report.problems) == ({}, [])
    threaded = "select content, superseded_by is null from memory.memories where thread = 't' order by id"
    assert store.query(threaded).rows == [["Redis", True], ["Valkey", False], ["Why", True]]
    assert store.query("select done, protected from memory.memories where layer = 'goal'").rows == [
        [True, True]
    ]
    assert len(store.query('select from "memory/extends"').rows) == 1
    assert [layer for layer, content in memories(store) if "statement" in content] == ["caveat", "context"]
    before = newest(store)
    source.into(store)
    assert newest(store) == before


def test_prompts_that_it_took_for_rules_are_judged_again(source, store):
    def captured(layer, field, prompt, **more):
        source.memory(json.dumps({field: prompt}), layer, source='{"session_id": "s0"}', **more)

    def layers():
        return [layer for layer, _ in memories(store)]

    captured("caveat", "rule_or_warning", "Never deploy on Fridays.")
    captured("goal", "intent", "Add a cart\n- and write tests for it")
    captured("caveat", "rule_or_warning", "Don't merge yet.", importance=0.95)
    source.memory("Don't merge yet.", "caveat")
    captured("caveat", "rule_or_warning", "Don't push yet.")
    captured("caveat", "rule_or_warning", "Here is the log:\nnever feed the zebra")
    captured("learning", "decision", "The vendor wrote: we decided on a zebra.")
    assert source.into(store).problems[0].endswith("are now context: 3.")
    assert layers() == ["caveat", "goal", "caveat", "caveat", *["context"] * 3]
    tx = newest(store)
    assert (source.into(store).problems, newest(store)) == ([], tx)
    store.revert(tx=tx)
    source.into(store)
    assert "context" not in layers()


def test_odd_rows_are_kept_or_reported(source, store):
    namesake = source.add("entities", kind="project", name="Shop", canonical_key="example.com/shop")
    source.memory("Of the namesake", entity_id=namesake)
    source.memory("Said twice", importance=0.1)
    source.memory("Said twice", importance=7, created_at="2026-03-02 09:00:00")
    source.memory(
        b"a\0 blob \xff", "musing", entity_id=source.add("entities", kind="team", name=" "), created_at=1e30
    )
    source.memory(
        "An orphan with sk-ant-" + "a1B2" * 8, entity_id=99, importance=None, created_at=THEN * 1000
    )
    source.memory("".join(f"{number:09} " for number in range(2500)))
    source.memory(" ")
    source.add("edges", from_id=1, to_id=99, relation="uses")
    source.add("session_file_edits", file_path="/a.py")

    report = source.into(store)
    assert [problem[-2:] for problem in report.problems] == ["1."] * 3
    [_, twice, blob, orphan, *pieces] = store.query(
        "select content, importance from memory.memories order by id"
    ).rows
    assert (twice, blob[0], orphan[0]) == (["Said twice", 1], "a blob \ufffd", "An orphan with [redacted]")
    assert sum(len(content.split()) for content, _ in pieces) == 2500
    assert "sk-ant" not in everything(store)
    assert len(column(store, "select id from memory.entities where kind = 'project'")) == 2
    assert source.into(store).memories == {"duplicate": 7}


def test_an_edit_both_imported_and_captured_counts_once(source, store, tmp_path):
    source.add(
        "session_file_edits",
        session_id="s1",
        file_path="/a.py",
        context_snippet="yes",
        occurred_at=THEN + 180,
    )
    source.into(store)
    take_in(store, Transcript(tmp_path).user("Cache the totals").user("yes").edit("/a.py"))
    assert edits(store) == [("/a.py", "Cache the totals")]


def test_another_kind_of_file_is_refused(memory_command, store_name, tmp_path):  # noqa: F811
    (tmp_path / "text.db").write_text("Not a database. " * 100)
    (tmp_path / "empty.db").touch()
    for name, reason in {
        "text.db": "is damaged",
        "empty.db": "no table of memories",
        "gone.db": "Cannot read",
        "": "Cannot read",
    }.items():
        assert reason in memory_command("import-linksee", tmp_path / name, "--store", store_name, code=1).err
    assert not (tmp_path / "gone.db").exists()
