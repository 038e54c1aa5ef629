"""Writes transcripts as Claude Code does, and reads back what was captured."""

import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from factstore.cli import main
from factstore_memory._capture.capture import capture, transcripts_under
from factstore_memory._capture.recording import Tally

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


class Transcript:
    """Each method appends records, a minute apart, and returns the transcript."""

    def __init__(self, folder, session="s1", cwd="/code/shop", start=START, **envelope):
        self.path = folder / f"{session}.jsonl"
        self.clock = start
        self.envelope = {"sessionId": session, "cwd": str(cwd), "isSidechain": False, **envelope}
        folder.mkdir(parents=True, exist_ok=True)
        self.path.touch()

    def raw(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def record(self, type, **fields):
        self.clock += timedelta(minutes=1)
        stamp = self.clock.isoformat().replace("+00:00", ".000Z")
        record = {"type": type, "uuid": str(uuid.uuid4()), "timestamp": stamp, **self.envelope, **fields}
        return self.raw(json.dumps(record).encode() + b"\n")

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, text="Shall I go ahead?"):
        return self.record("assistant", message={"content": [{"type": "text", "text": text}]})

    def queued(self, prompt, **fields):
        attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt, **fields}
        return self.record("attachment", attachment=attachment)

    def call(self, path, tool="Edit", **fields):
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        given = {"notebook_path" if tool == "NotebookEdit" else "file_path": path, "new_string": "x = 1"}
        block = {"type": "tool_use", "id": self.call_id, "name": tool, "input": given}
        return self.record("assistant", message={"content": [block]}, **fields)

    def result(self, content="The file has been updated.", summary=None, **fields):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": content, **fields}
        return self.user([block], toolUseResult=summary or {})

    def edit(self, path, tool="Edit"):
        return self.call(path, tool).result()

    def failed_edit(self, path):
        return self.call(path).result("<tool_use_error>String not found.</tool_use_error>", is_error=True)

    def subagent(self, name="a1"):
        """A subagent that starts now."""
        folder = self.path.with_suffix("") / "subagents"
        agent = Transcript(folder, f"agent-{name}", start=self.clock - timedelta(seconds=30))
        agent.envelope = {**self.envelope, "isSidechain": True, "agentId": name}
        return agent


def take_in(store, *transcripts):
    tally = Tally()
    for transcript in transcripts:
        for path in transcripts_under(transcript.path):
            capture(store, path, tally)
    return tally


def edits(store):
    return [tuple(row) for row in store.query("select path, reason from memory.edits order by at, id").rows]


def memories(store):
    return [tuple(row) for row in store.query("select layer, content from memory.memories order by id").rows]


def everything(store):
    """Every value that was ever logged, as one text."""
    return "\n".join(value for (value,) in store.query("select v from history.facts", max_rows=10**6).rows)


@pytest.fixture
def memory_command(capsys, monkeypatch, factstore_admin_dsn):
    """Runs `factstore memory ...` in this process, checks its exit code, and gives its stdout and stderr."""
    monkeypatch.setenv("FACTSTORE_ADMIN_DSN", factstore_admin_dsn)

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as ended:
            main(["memory", *map(str, arguments)])
        printed = capsys.readouterr()
        assert ended.value.code == code, printed
        assert "unexpected" not in printed.err
        return printed

    return run
