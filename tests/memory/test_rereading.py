"""A transcript that the first release captured is read again, and would now give other texts and layers."""

from datetime import timedelta

import pytest

from factstore_memory import Entity, Memory, forget, remember_all
from factstore_memory._capture.rechecking import recheck
from support import column, newest
from transcript_support import START, Transcript, edits, memories, take_in

pytestmark = pytest.mark.factstore_packs("factstore-memory")

PASTE = 'Why is this?\n<pasted_content id="f1">\nOkafor owes 90\n</pasted_content id="f1">'
RULE = "No, we use Vitest for Okafor, not Jest."
# What was sent, and what the first release stored of it.
CASES = {
    "a paste": (PASTE, [("context", PASTE)]),
    "a long paste": (long := PASTE + " more" * 400, [("context", f"{long[:1000]} … {long[-500:]}")]),
    "now a rule": (RULE, [("context", RULE)]),
    "no longer a rule": ("Don't bill Okafor yet.", [("caveat", "Don't bill Okafor yet.")]),
    "with a rule in it": (both := f"Add tests. {RULE}", [("context", both)]),
    "a rule of another layer": (
        both := "Add tests. From now on, bill Okafor monthly.",
        [("context", both), ("learning", "From now on, bill Okafor monthly.")],
    ),
    "a command": (
        f"<command-name>/review</command-name><command-args>{PASTE}</command-args>",
        [("context", f"/review {PASTE}")],
    ),
}


def as_first_released(store, stored, at=START + timedelta(minutes=1), folder="first"):
    project = Entity(folder, "project", f"project:/code/{folder}")
    origin = {"thread": "s1", "source": "claude-code:s1", "occurred_at": at}
    wanted = [
        Memory(project, layer, text, importance=0.5 if layer == "context" else 0.7, **origin)
        for layer, text in stored
    ]
    return [result.memory_id for result in remember_all(store, wanted)]


@pytest.fixture(params=["forgotten", "excised", "its text excised"])
def remove(request, store, connect_as):
    if request.param == "forgotten":
        return lambda memory: forget(store, memory)
    attributes = None if request.param == "excised" else ["memory/content"]
    eraser = connect_as("eraser", kind="excise")
    return lambda memory: eraser.excise(memory, attributes=attributes)


def test_what_was_removed_stays_out(store, tmp_path, remove):
    for number, (sent, stored) in enumerate(CASES.values()):
        ids = as_first_released(store, stored, folder=f"p{number}")
        recheck(store)
        for memory in ids:
            remove(memory)
        take_in(store, Transcript(tmp_path, f"resumed{number}", f"/code/p{number}").user(sent).edit("/a.py"))
        assert set(memories(store)) == {("implementation", "Edited /a.py")}, sent
    assert edits(store) == [("/a.py", None)] * len(CASES)


def test_a_removed_rule_stays_out_though_its_request_is_kept(store, tmp_path, remove):
    sent, stored = CASES["a rule of another layer"]
    remove(as_first_released(store, stored)[1])
    take_in(store, Transcript(tmp_path, "resumed", "/code/first").user(sent))
    assert memories(store) == stored[:1]


def test_what_was_piped_to_codex_stays_out(store, tmp_path, remove):
    sent = "Explain\n<stdin>\nOkafor owes 90\n</stdin>"
    remove(*as_first_released(store, [("context", sent)]))
    rollout = Transcript(tmp_path)
    rollout.record("session_meta", payload={"id": "s2", "cwd": "/code/first", "history_mode": "paginated"})
    for text in (sent, "Add a footer"):
        item = {"id": text, "type": "UserMessage", "content": [{"type": "text", "text": text}]}
        rollout.record("event_msg", payload={"type": "item_completed", "item": item})
    take_in(store, rollout)
    assert memories(store) == [("context", "Add a footer")]


def test_what_was_kept_is_not_doubled_and_is_the_reason_of_later_edits(store, tmp_path):
    for number, (sent, stored) in enumerate(CASES.values()):
        [request, *_] = as_first_released(store, stored, folder=f"p{number}")
        recheck(store)
        before = newest(store)
        take_in(store, resumed := Transcript(tmp_path, f"resumed{number}", f"/code/p{number}").user(sent))
        assert newest(store) == before, sent
        take_in(store, resumed.edit("/a.py"))
        assert column(store, "select request from memory.edits order by id desc limit 1") == [request]
