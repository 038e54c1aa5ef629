"""Codex's transcripts, in the form that 0.177 writes, and its hooks."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import column
from transcript_support import edits, memories, memory_command, take_in  # noqa: F401

pytestmark = pytest.mark.factstore_packs("factstore-memory")


def write(transcript, *records):
    with transcript.path.open("a") as file:
        for kind, payload in records:
            print(
                json.dumps({"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload}), file=file
            )


def started(tmp_path, source="cli"):
    transcript = SimpleNamespace(path=tmp_path / "rollout.jsonl")
    write(transcript, ("session_meta", {"id": "s1", "cwd": "/code/first", "source": source}))
    return transcript


def item(key, kind, **rest):
    return "event_msg", {"type": "item_completed", "item": {"id": key, "type": kind, **rest}}


def said(key, text):
    return item(key, "UserMessage", content=[{"type": "text", "text": text}])


def changed(key, changes, status="completed"):
    return item(key, "FileChange", changes=changes, status=status)


def test_requests_and_finished_changes_are_kept_across_readings(store, tmp_path):
    added = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Never do this."}]}
    write(
        rollout := started(tmp_path),
        ("turn_context", {"cwd": "/code/shop"}),
        ("response_item", added),
        said("u1", "Cache the order totals"),
        changed("c1", {"/code/shop/a.py": {"type": "add"}, "/code/shop/b.py": {"type": "update"}}),
        changed("c2", {"/code/shop/refused.py": {"type": "add"}}, "declined"),
        changed("c3", {"/code/shop/odd.py": None}),
        ("event_msg", None),
    )
    take_in(store, rollout)
    write(rollout, said("u2", "yes"), changed("c4", {"/code/shop/b.py": {"move_path": "/code/shop/c.py"}}))
    assert take_in(store, rollout).edits == 1

    assert edits(store) == [(f"/code/shop/{name}.py", "Cache the order totals") for name in "abc"]
    assert [layer for layer, _ in memories(store)] == ["context", "implementation", "implementation"]
    assert column(store, "select name from memory.entities") == ["shop"]
    assert column(store, 'select distinct v from "memory/source"') == ["codex:s1"]


def test_a_subagents_brief_is_no_rule_of_the_users(store, tmp_path):
    write(
        rollout := started(tmp_path, {"subagent": "review"}),
        said("u1", "Never flush the cache in production."),
    )
    take_in(store, rollout)
    assert memories(store) == [("context", "Asked of a subagent: Never flush the cache in production.")]


def test_setup_gives_codex_hooks_that_write_as_codex(memory_command, store_name):  # noqa: F811
    assert "/hooks" in memory_command("setup", "codex", "--store", store_name)[1]
    hooks = json.loads((Path.home() / ".codex/hooks.json").read_text())["hooks"]
    for event in ("SessionStart", "Stop"):
        assert hooks[event][0]["hooks"][0]["command"].endswith(f"hook --store {store_name} --actor codex")
