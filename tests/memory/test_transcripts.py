import io

import pytest

from factstore_memory._capture import transcripts
from factstore_memory._capture.wording import is_assent, statements
from transcript_support import START, Transcript

REQUEST = "Cache the order totals"
COMMAND = "<command-message>{0}</command-message>\n<command-name>/{0}</command-name>\n<command-args>{1}</command-args>"


def read(data, start=0):
    return transcripts.read(io.BytesIO(data), start, session="unnamed", at=START)


def reasons(reading):
    return [(edit.path, edit.request and edit.request.text) for edit in reading.edits]


@pytest.fixture
def said(tmp_path):
    return Transcript(tmp_path).user(REQUEST).assistant()


@pytest.mark.parametrize(
    "between",
    [
        lambda t: t.user("yes"),
        lambda t: t.user("Yes, please go ahead!").assistant().user("option 2"),
        lambda t: t.user([{"type": "image", "source": {}}]),
        lambda t: t.user("<system-reminder>The todo list is empty</system-reminder>"),
        lambda t: t.user("<task-notification>A build ended, and the tag was never closed"),
        lambda t: t.user("<bash-input>ls</bash-input>").user(
            "<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>"
        ),
        lambda t: t.user("Base directory for this skill: x", isMeta=True),
        lambda t: t.user("The work so far", isCompactSummary=True),
        lambda t: t.user("This session is being continued from a previous conversation that ran out."),
        lambda t: t.user("[Request interrupted by user for tool use]"),
        lambda t: t.user("/compact keep the plan"),
        lambda t: t.user(COMMAND.format("model", "opus")),
        lambda t: t.user(COMMAND.format("theme", "")).user(
            "<local-command-stdout>Dark</local-command-stdout>"
        ),
        lambda t: t.user("A message from another agent", origin={"kind": "peer"}),
        lambda t: t.queued("The build has ended", origin={"kind": "task-notification"}),
        lambda t: t.user("Find every caller of total()", isSidechain=True),
        lambda t: t.record("summary", summary="A title").record("of-a-later-version", message=7),
        lambda t: t.raw(b'{"type": "user", "mess\n\n[1]\n\xff\xfe\n' + b"[" * 100_000 + b"\n"),
        lambda t: (
            t.user(None)
            .user([7, {"type": "text", "text": 7}])
            .record("assistant", message={"content": [{"name": []}]})
        ),
    ],
)
def test_what_is_no_request_leaves_the_reason_alone(said, between):
    between(said).edit("/code/shop/db.py")
    assert reasons(read(said.path.read_bytes())) == [("/code/shop/db.py", REQUEST)]


@pytest.mark.parametrize(
    ("between", "reason"),
    [
        (lambda t: t.user("add tests"), "add tests"),
        (lambda t: t.user("yes, and log each miss"), "yes, and log each miss"),
        (lambda t: t.user("修复登录"), "修复登录"),
        (lambda t: t.user("drop the\0 index \ud83d"), "drop the index"),
        (lambda t: t.user("Why does <bash-input> show in the log"), "Why does <bash-input> show in the log"),
        (
            lambda t: t.user(
                "<ide_opened_file>a.py</ide_opened_file>Rename it\n<system-reminder>x</system-reminder>"
            ),
            "Rename it",
        ),
        (lambda t: t.queued([{"type": "text", "text": "Use Redis there"}]), "Use Redis there"),
        (
            lambda t: t.user(COMMAND.format("deploy", "staging")).user("Its body", isMeta=True),
            "/deploy staging",
        ),
        (lambda t: t.user("<scheduled-task>Tidy up</scheduled-task>"), None),
    ],
)
def test_a_new_request_becomes_the_reason(said, between, reason):
    between(said).edit("/code/shop/db.py")
    assert reasons(read(said.path.read_bytes())) == [("/code/shop/db.py", reason)]


def test_only_edits_that_succeeded_count(said):
    said.failed_edit("/failed.py")
    said.call("/rejected.py").result("The user doesn't want to proceed with this tool use.")
    said.call("/unflagged.py").result([{"type": "text", "text": "<tool_use_error>No</tool_use_error>"}])
    said.call("/summary.py").result("", summary="Error: File has not been read yet")
    said.call("/unanswered.py").edit("/read.py", "Read")
    said.edit("/a.py", "Write").edit("/b.py", "MultiEdit").edit("/c.ipynb", "NotebookEdit")
    said.edit("src/../d.py").edit("C:\\code\\e.py")
    assert [(edit.path, edit.operation) for edit in read(said.path.read_bytes()).edits] == [
        ("/a.py", "write"),
        ("/b.py", "edit"),
        ("/c.ipynb", "edit"),
        ("/code/shop/d.py", "edit"),
        ("C:\\code\\e.py", "edit"),
    ]


def test_a_file_cut_at_any_byte_and_resumed_reads_like_the_whole(said):
    said.user("yes").call("/a.py").queued("Also log each miss").result().edit("/b.py")
    said.user(COMMAND.format("review", "")).edit("/c.py")
    data = said.path.read_bytes()
    whole = read(data)
    assert reasons(whole) == [("/a.py", REQUEST), ("/b.py", "Also log each miss"), ("/c.py", "/review")]
    line_ends = [index for index, byte in enumerate(data) if byte == 10]
    for cut in {*range(0, len(data), 37), *line_ends, *(end + 1 for end in line_ends)}:
        first = read(data[:cut])
        second = read(data, first.resume)
        assert first.edits + [edit for edit in second.edits if edit.offset >= first.end] == whole.edits
        assert {*first.requests, *second.requests} == {*whole.requests}
        assert not first.unreadable


def test_a_call_that_never_ended_does_not_hold_the_reading_back(said):
    size = said.call("/a.py").path.stat().st_size
    assert read(said.user("Something else").path.read_bytes()).resume == size


def test_a_byte_order_mark_and_crlf_change_nothing(said):
    data = said.edit("/a.py").path.read_bytes()
    [clean], [saved] = read(data).edits, read(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")[:-2]).edits
    assert (saved.key, saved.at, saved.request.key) == (clean.key, clean.at, clean.request.key)


def test_assent():
    assent = [
        "y",
        "OK.",
        "do it",
        "lgtm, thanks",
        "try again",
        "1",
        "👍",
        "はい、お願いします",
        "好的，继续吧",
    ]
    requests = [
        "fix the tests",
        "use sqlite",
        "ok now deploy",
        "revert",
        "テストを直して",
        "继续写测试",
        "fix 404",
    ]
    assert [text for text in assent + requests if is_assent(text)] == assent


@pytest.mark.parametrize(
    ("layer", "texts"),
    [
        (
            "caveat",
            [
                "Never run migrations on Friday.",
                "Please don’t touch the vendor folder. It is generated.",
                "Do not change the public API, because other teams call it",
                "Always pass --frozen to uv, e.g. in CI.",
                "The worker must not retry a charge.",
                "Never merge until the tests pass",
                "We deploy with make ship, not the dashboard.",
                "You force-pushed to main. Never do that again!",
                "本番のDBは絶対に消さないでください。",
                "不要在生产环境直接改数据。",
            ],
        ),
        (
            "learning",
            [
                "We decided to keep Postgres.",
                "Let's go with Redis for the cache. It is already deployed.",
                "Use pnpm instead of npm",
                "キャッシュはRedisにしよう。",
                "我们决定用Redis。",
            ],
        ),
        (
            "goal",
            [
                "The goal is to ship checkout by June.",
                "Our main aim this week is a green build.",
                "目标是六月上线。",
            ],
        ),
        (
            None,
            [
                "I don't know why it fails.",
                "Don't worry about it. Never mind.",
                "The tests don't pass.",
                "Don't merge before I review it",
                "Don't add tests for this.",
                "It should never return null, but it does.",
                "Fix it, but do not change the public API",
                "It builds, but never finished.",
                "The job is slow and always fails.",
                "Should we never cache it?",
                "要不要加缓存",
                "それは分からないです。",
                "Here:\n```\n# Do not edit this file\nNever edit\n```",
                "WARNING: do not run pip as root\n2026-03-02 10:00 we decided\n    // never null",
                "let's go with option 2",
            ],
        ),
    ],
)
def test_statements(layer, texts):
    assert [list(statements(text)) for text in texts] == [[(layer, text)] if layer else [] for text in texts]


def test_statements_are_picked_out_of_a_longer_message():
    text = "Add a cache. We decided on Redis. Then run the tests.\n- Never flush the cache in production\n- add docs"
    assert list(statements(text)) == [
        ("learning", "We decided on Redis."),
        ("caveat", "Never flush the cache in production"),
    ]
