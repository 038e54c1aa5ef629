"""Codex's transcripts, in the form that 0.177 writes, and its hooks."""

import json
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace

import pytest

from factstore_memory._capture.capture import _stamp
from support import column
from transcript_support import edits, memories, memory_command, take_in  # noqa: F401

pytestmark = pytest.mark.factstore_packs("factstore-memory")


def write(transcript, *records):
    with transcript.path.open("a") as file:
        for kind, payload in records:
            print(
                json.dumps({"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload}), file=file
            )


def started(tmp_path, source="cli", history_mode="paginated"):
    transcript = SimpleNamespace(path=tmp_path / "rollout.jsonl")
    write(
        transcript,
        ("session_meta", {"id": "s1", "cwd": "/code/first", "source": source, "history_mode": history_mode}),
    )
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


def test_the_older_form_is_read_though_an_earlier_release_passed_over_it(store, tmp_path):
    """As 0.130 writes it."""
    applied = {"type": "patch_apply_end", "call_id": "c1", "success": True}
    write(
        rollout := started(tmp_path, history_mode=None),
        ("event_msg", {"type": "user_message", "message": "Cache the order totals"}),
        ("event_msg", applied | {"changes": {"/code/first/a.py": {"type": "add"}}}),
        ("event_msg", applied | {"changes": {"/code/first/no.py": {"type": "add"}}, "success": False}),
    )
    data, name = rollout.path.read_bytes(), sha256(bytes(rollout.path.resolve())).hexdigest()
    store.call("memory.keep_bookmark", name, _stamp(rollout.path), 0, len(data), sha256(data).hexdigest())
    take_in(store, rollout)
    assert edits(store) == [("/code/first/a.py", "Cache the order totals")]


@pytest.mark.parametrize(
    "text",
    [
        "Fix the job. Never log tokens.\n\n<stdin>\nAlways retry.\n</stdin>\nNever stop.\n</stdin>",
        "# Context from my IDE setup:\n\n## Active selection of the file:\nAlways retry.\n"
        "## My request for Codex:\nFix the job. Never log tokens.",
    ],
)
def test_what_was_piped_or_selected_lays_down_nothing(store, tmp_path, text):
    write(rollout := started(tmp_path), said("u1", text))
    take_in(store, rollout)
    [(_, request), *rest] = memories(store)
    assert (request.splitlines()[0], rest) == (
        "Fix the job. Never log tokens.",
        [("caveat", "Never log tokens.")],
    )


def test_import_finds_codexs_own_folder(memory_command, store, store_name):  # noqa: F811
    (folder := Path.home() / ".codex/sessions/2026/03/01").mkdir(parents=True)
    write(started(folder), said("u1", "Cache the order totals"))
    memory_command("import", "--store", store_name, "--actor", "codex")
    assert column(store, "select learned_by from memory.memories") == ["codex"]
