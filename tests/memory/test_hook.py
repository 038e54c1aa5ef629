"""The hook as Claude Code runs it: a process with an event on stdin."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict

import factstore
from factstore_memory._capture.log import log
from factstore_memory._read_smart.resets import last_reset
from support import call, mcp_client, wait_until
from transcript_support import Transcript, edits, memory_command  # noqa: F401

HOOK = [sys.executable, "-P", "-m", "factstore", "memory", "hook"]


def run(command, event, **options):
    """Its stdout. `run` returns only once nothing holds the pipes, so this also shows that the worker doesn't."""
    given = event if isinstance(event, str) else json.dumps(event)
    ended = subprocess.run(command, input=given, capture_output=True, text=True, timeout=60, **options)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


def stop(transcript):
    return {"hook_event_name": "Stop", "transcript_path": str(transcript.path), "stop_hook_active": False}


def logged(words, times=1):
    path = factstore.home() / "memory/hook.log"
    return wait_until(lambda: path.exists() and path.read_text().count(words) >= times and path.read_text())


@pytest.fixture
def new_store(factstore_admin):
    yield (name := f"test_{secrets.token_hex(6)}")
    factstore_admin.drop(name)


@pytest.mark.anyio
async def test_what_the_installed_hook_captures_answers_recall_file(memory_command, new_store, tmp_path):  # noqa: F811
    memory_command("setup", "--store", new_store)
    hooks = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]
    server = json.loads((Path.home() / ".claude.json").read_text())["mcpServers"]["factstore-memory"]
    (tmp_path / "json.py").write_text("raise SystemExit('a module of the project was imported')")
    as_the_client = {"shell": True, "cwd": tmp_path, "env": {"HOME": os.environ["HOME"]}}
    said = (
        Transcript(tmp_path, cwd=tmp_path)
        .user("Cache the totals. Never flush the cache.")
        .assistant()
        .user("yes")
    )
    said.subagent().user("Put a cache in front of total()").edit("src/db.py")

    for _ in range(2):  # their workers race
        assert run(hooks["Stop"][0]["hooks"][0]["command"], stop(said), **as_the_client) == ""
    assert logged("done:", times=2).count("new edits: 1") == 1

    async with mcp_client({"HOME": os.environ["HOME"], **server["env"]}, *server["args"][-6:]) as client:
        answer = await call(client, "recall_file", path_substring="db.py")
        await call(client, "recall_file", path_substring="db.py", max_intents=0, fails=True)
    assert answer["paths_matched"] == [{"file_path": f"{tmp_path}/src/db.py", "edits": 1}]
    assert [one["intent"] for one in answer["user_intents"]] == ["Cache the totals. Never flush the cache."]

    start = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(tmp_path)}
    assert "- Never flush the cache." in run(
        hooks["SessionStart"][0]["hooks"][0]["command"], start, **as_the_client
    )
    assert last_reset() is None
    logged("done:", times=3)


@pytest.mark.factstore_packs("factstore-memory")
def test_with_postgres_down_it_logs_and_the_next_run_catches_up(
    store, store_name, server_environment, tmp_path
):
    # The same DSN leads first to an empty folder, as when a server has taken its socket away, then to the server.
    service = tmp_path / "service.conf"
    given = conninfo_to_dict(server_environment["FACTSTORE_ADMIN_DSN"])
    environment = {**os.environ, "FACTSTORE_ADMIN_DSN": "service=memory", "PGSERVICEFILE": str(service)}
    hook = [*HOOK, "--store", store_name]

    def point_at(**address):
        service.write_text(
            "[memory]\n" + "".join(f"{key}={value}\n" for key, value in (given | address).items())
        )

    point_at(host=tmp_path)
    missed = Transcript(tmp_path).user("Cache the totals").edit("/a.py")
    assert run(hook, stop(missed), env=environment) == ""
    assert "Could not connect to Postgres" in logged("left for the next run")
    assert run(hook, {"hook_event_name": "SessionStart", "source": "compact"}, env=environment) == ""
    assert last_reset() is not None
    logged("left for the next run", times=2)

    point_at()
    run(
        hook,
        stop(Transcript(tmp_path, "s2", start=missed.clock).user("Add tests").edit("/b.py")),
        env=environment,
    )
    logged("done:")
    assert edits(store) == [("/a.py", "Cache the totals"), ("/b.py", "Add tests")]


@pytest.mark.parametrize(
    ("flags", "event", "reason"),
    [
        ([], "", "stdin was empty"),
        ([], "[1, 2", "no JSON object"),
        ([], {"hook_event_name": "Stop", "transcript_path": None}, "names no transcript"),
        ([], {"hook_event_name": "Stop", "transcript_path": "gone\n.jsonl"}, "no transcript at gone .jsonl"),
        ([], {"hook_event_name": "PreToolUse"}, "nothing to do"),
        (["--stor", "memory"], {"hook_event_name": "Stop"}, "it got: --stor"),
    ],
)
def test_bad_input_is_only_a_line_in_the_log(flags, event, reason, tmp_path):
    assert run([*HOOK, *flags], event, cwd=tmp_path) == ""
    [line] = logged("skipped").splitlines()
    assert reason in line


def test_it_waits_neither_for_stdin_to_close_nor_for_heavy_imports():
    with subprocess.Popen(
        [sys.executable, "-X", "importtime", *HOOK[1:]],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as hook:
        print('{"hook_event_name": "Stop"}', file=hook.stdin, flush=True)
        imported = {line.rpartition("|")[2].strip() for line in hook.stderr}
    assert hook.returncode == 0
    assert "factstore" in imported
    assert not imported & {"typer", "psycopg", "pydantic", "importlib_metadata", "importlib.metadata"}


def test_the_whole_cli_gives_its_help_and_runs_it_too(tmp_path):
    assert "Usage: factstore memory hook" in run([*HOOK, "--help"], "")
    assert run([*HOOK[:4], "--admin-dsn", f"host={tmp_path}", *HOOK[4:], "--odd"], "{}") == ""
    logged("it got: --odd")


def test_a_home_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    assert run(HOOK, "", env={**os.environ, "FACTSTORE_HOME": str(tmp_path / "file/home")}) == ""


def test_the_log_is_rotated():
    for _ in range(2100):
        log("x" * 2000)
    sizes = {path.name: path.stat().st_size for path in (factstore.home() / "memory").iterdir()}
    assert sizes.keys() == {"hook.log", "hook.log.1"}
    assert max(sizes.values()) < 1_002_000
