from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import factstore
from factstore_memory._capture import transcripts
from support import column, newest, retraction
from transcript_support import START, Transcript, edits, everything, memories, take_in

pytestmark = pytest.mark.factstore_packs("factstore-memory")

REQUEST = "Cache the order totals"


def test_a_failed_edit_a_password_a_nul_and_a_yes(store, tmp_path):
    said = Transcript(tmp_path)
    said.user(
        "Connect to the\0 shop as ana@example.com. The password is Tr0ub4dor&3 for now"
    ).assistant().user("yes")
    said.failed_edit("/code/shop/wrong.py").edit("/code/shop/db.py")
    # A key that the cut at 1,000 characters would otherwise halve.
    said.user(f"{'word ' * 197}ghp_{'a1B2' * 9} {'more ' * 400}now deploy it").edit("/code/shop/deploy.sh")
    take_in(store, said)

    [first, (_, long)] = edits(store)
    assert first == (
        "/code/shop/db.py",
        "Connect to the shop as ana@example.com. The password is [redacted] for now",
    )
    assert long.endswith("now deploy it")
    assert [word for word in ("Tr0ub4dor", "ghp_", "wrong.py") if word in everything(store)] == []


def test_requests_decisions_and_warnings_are_kept_once(store, tmp_path):
    request = "Add a cache. We decided on Redis. Never flush the cache in production."
    said = (
        Transcript(tmp_path)
        .user(request)
        .edit("/code/shop/db.py")
        .edit("/code/shop/db.py")
        .edit("/etc/redis.conf")
    )
    said.user("Don't log order totals.")
    tally = take_in(store, said)

    assert memories(store) == [
        ("context", request),
        ("learning", "We decided on Redis."),
        ("caveat", "Never flush the cache in production."),
        ("implementation", "Edited db.py, /etc/redis.conf"),
        ("caveat", "Don't log order totals."),
    ]
    assert (tally.memories, tally.edits, tally.problems) == (5, 3, [])
    first = "select thread, occurred_at, protected from memory.memories order by id limit 1"
    assert store.query(first).rows == [["s1", START + timedelta(minutes=1), True]]

    before = newest(store)
    assert take_in(store, said).transcripts == 0
    copy = Transcript(tmp_path, "resumed").raw(said.path.read_bytes().replace(b'"s1"', b'"resumed"'))
    assert take_in(store, copy).transcripts == 1
    assert newest(store) == before

    copy.clock = said.clock
    take_in(store, copy.user("ok").edit("/code/shop/log.py"))
    assert edits(store)[3:] == [("/code/shop/log.py", "Don't log order totals.")]


def test_a_transcript_is_read_from_where_it_was_left_unless_it_was_rewritten(store, tmp_path, monkeypatch):
    starts, read = [], transcripts.read
    monkeypatch.setattr(
        transcripts, "read", lambda file, start, **rest: starts.append(start) or read(file, start, **rest)
    )
    said = Transcript(tmp_path).user("Set up the project").edit("/a.py").raw(b"not JSON\n")
    first_turn = said.path.read_bytes()
    whole = said.user(REQUEST).assistant().user("yes").edit("/b.py").path.read_bytes()

    said.path.write_bytes(whole[:-40])
    [problem] = take_in(store, said).problems
    assert "passed over: 1" in problem
    assert edits(store) == [("/a.py", "Set up the project")]
    said.path.write_bytes(whole)
    assert take_in(store, said).problems == []
    assert edits(store)[1:] == [("/b.py", REQUEST)]
    assert starts == [0, len(first_turn)]

    said.path.write_bytes(first_turn)
    take_in(store, said.edit("/c.py"))
    said.path.write_bytes(said.path.read_bytes().replace(b"/a.py", b"/z.py"))
    take_in(store, said)
    assert sorted(path for path, _ in edits(store)) == ["/a.py", "/b.py", "/c.py", "/z.py"]


def test_a_subagents_edit_is_owed_to_the_users_request(store, tmp_path):
    said = Transcript(tmp_path).user("Set up the project").user(REQUEST).assistant()
    agent = said.subagent().user("Find the callers of total(). Do not edit the tests.").edit("/a.py")
    take_in(store, said.user("Meanwhile, write the changelog"))
    agent.failed_edit("/wrong.py").edit("/b.py")
    orphan = Transcript(tmp_path, "agent-old", isSidechain=True, sessionId="gone", start=agent.clock)
    take_in(store, said, orphan.user("Tidy up").edit("/c.py"))

    assert edits(store) == [("/a.py", REQUEST), ("/b.py", REQUEST), ("/c.py", "Asked of a subagent: Tidy up")]
    assert (
        "context",
        "Asked of a subagent: Find the callers of total(). Do not edit the tests.",
    ) in memories(store)
    assert "caveat" not in dict(memories(store))


def test_two_captures_at_once_store_everything_once(connect_as, tmp_path):
    said = Transcript(tmp_path)
    for number in range(20):
        said.user(f"Fix bug number {number}").edit(f"/code/shop/{number}.py")
    stores = [connect_as("claude-code") for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        tallies = list(pool.map(take_in, stores, [said, said]))
    assert sum(tally.edits for tally in tallies) == len(edits(stores[0])) == 20
    assert len(memories(stores[0])) == 40
    assert column(stores[0], "select name from memory.entities") == ["shop"]


def test_what_was_forgotten_or_erased_stays_so(store, connect_as, tmp_path):
    said = Transcript(tmp_path).user("Rename the Okafor account").edit("/a.py").user(REQUEST).edit("/b.py")
    take_in(store, said)
    erased, forgotten = column(store, "select request from memory.edits order by at")
    connect_as("eraser", kind="excise").excise(erased)
    store.transact([retraction(forgotten, "memory/content", REQUEST)])

    take_in(store, said.edit("/c.py"))
    assert edits(store) == [("/a.py", None), ("/b.py", None), ("/c.py", None)]
    assert "Okafor" not in everything(store)


def test_an_edit_that_the_store_refuses_does_not_hold_up_the_rest(store, plugin, tmp_path):
    refuse = factstore.Validator(
        "paths", ["memory_edit/path"], check_value=lambda path: "no" if "a" in path else None
    )
    plugin(register_validators=lambda: [refuse])
    [problem] = take_in(store, Transcript(tmp_path).user(REQUEST).edit("/a.py").edit("/b.py")).problems
    assert "/a.py" in problem
    assert edits(store) == [("/b.py", REQUEST)]
