"""Reads Claude Code's and Codex's transcripts: JSON lines, in formats that are neither documented nor stable.

Whatever isn't understood is passed over.
"""

import json
import posixpath
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from hashlib import sha256
from typing import BinaryIO

from . import ACTOR
from .pastes import with_pastes_quoted
from .rollouts import Record, Rollout
from .wording import is_assent

_OPERATIONS = {"Edit": "edit", "MultiEdit": "edit", "NotebookEdit": "edit", "Write": "write"}
# What the client adds to a message, or sends in the user's name.
_TAG = (
    r"system-reminder|(?:local-)?command-[\w-]+|bash-[\w-]+|ide[_-][\w-]+|task-notification|teammate-message"
)
# Up to the last closing tag before another opens: a selection or a command's output can hold a forged one.
_WRAPPED = re.compile(rf"<({_TAG})\b[^>]*>.*?</\1>(?:(?:(?!<\1\b).)*</\1>)?|\A\s*<(?:{_TAG})\b.*", re.S)
_WRAPPED_FORMERLY = re.compile(rf"<({_TAG})\b[^>]*>.*?</\1>|\A\s*<(?:{_TAG})\b.*", re.S)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>(?:.*?<command-args>(.*?)</command-args>)?", re.S)
_HOUSEKEEPING = re.compile(
    r"/(?:compact|clear|model|resume|exit|help|config|cost|context|status|login|logout|mcp|permissions)(?:\s|$)"
)
_UNATTENDED = re.compile(r"\s*<(?:scheduled-task|automated-)")
_CLIENT_NOTICES = (
    "[Request interrupted by user",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
)
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Event:
    """`key` stays the same when a resumed session copies the record. `offset` is where its line starts."""

    key: str
    at: datetime
    session: str
    cwd: str
    offset: int
    client: str = field(default=ACTOR, kw_only=True)


@dataclass(frozen=True)
class Request(Event):
    """What the user asked for, or, if `delegated`, what the agent asked of a subagent.

    `former_text` is how the first release read it, by which a store of that time knows it.
    """

    text: str
    former_text: str
    delegated: bool = False


@dataclass(frozen=True)
class Edit(Event):
    """A change to a file that the tool reported as done. `offset` is that of the report."""

    path: str
    operation: str
    request: Request | None


@dataclass
class Reading:
    """`end` follows the last whole line. A reading that starts at `resume` knows all that later lines need."""

    resume: int
    end: int
    requests: list[Request] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    unreadable: list[int] = field(default_factory=list)


def read(file: BinaryIO, start: int, *, session: str, at: datetime) -> Reading:
    """The requests and edits from byte `start` on. `session` and `at` stand in where records lack their own."""
    rollout = _rollout_at(file, start)
    here = Event("", at, session, "", start, client="codex" if rollout else ACTOR)
    reader = _Reader(Reading(start, start), here)
    file.seek(start)
    for line in file:
        record = _parse(line)
        if record is not None:
            for one in rollout.translate(record) if rollout else [record]:
                reader.take(one, line)
        elif not line.endswith(b"\n"):
            break  # still being written
        elif line.strip():
            reader.reading.unreadable.append(reader.reading.end)
        reader.reading.end += len(line)
    return reader.finish()


def is_older_rollout(file: BinaryIO) -> bool:
    rollout = _rollout_at(file, 0)
    return bool(rollout and rollout.is_older)


def _rollout_at(file: BinaryIO, start: int) -> Rollout | None:
    """If the file is Codex's: what the lines before `start` say of those after it."""
    file.seek(0)
    rollout = Rollout.starting_with(_parse(file.readline()))
    while rollout and file.tell() < start and (line := file.readline()):
        if b'"turn_context"' in line:
            rollout.translate(_parse(line))
    return rollout


def _parse(line: bytes) -> Record | None:
    try:
        record = json.loads(line.decode("utf-8-sig", errors="replace").strip("\0"), strict=False)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


@dataclass
class _Reader:
    reading: Reading
    here: Event
    request: Request | None = None
    # A slash command is a request only if the model, and not the client, answers it.
    command: Request | None = None
    awaiting_result: dict[str, Edit] = field(default_factory=dict)

    def take(self, record: Record, line: bytes) -> None:
        at = _instant(record.get("timestamp"))
        self.here = Event(
            _key(record["uuid"], at) if record.get("uuid") else _key(line.strip()),
            at or self.here.at,
            _text(record.get("sessionId")) or self.here.session,
            _text(record.get("cwd")) or self.here.cwd,
            self.reading.end,
            client=self.here.client,
        )
        blocks = _blocks(_object(record.get("message")).get("content"))
        match record.get("type"):
            case "assistant":
                self._reply(blocks, at)
            case "user" if results := [block for block in blocks if block.get("type") == "tool_result"]:
                self._results(results, record.get("toolUseResult"))
            case "user" if _is_from_person(record):
                self._prompt(blocks, delegated=bool(record.get("isSidechain")), mid_turn=False)
            case "attachment" if _is_queued_prompt(queued := _object(record.get("attachment"))):
                self._prompt(
                    _blocks(queued.get("prompt")), delegated=bool(record.get("isSidechain")), mid_turn=True
                )
            case "system" if record.get("subtype") == "local_command":
                self.command = None

    def finish(self) -> Reading:
        unfinished = (edit.request or edit for edit in self.awaiting_result.values())
        needed = [self.request, self.command, *unfinished]
        self.reading.resume = min((event.offset for event in needed if event), default=self.reading.resume)
        return self.reading

    def _prompt(self, blocks: list[Record], *, delegated: bool, mid_turn: bool) -> None:
        blocks = [block for block in blocks if block.get("type") == "text"]
        raw = with_pastes_quoted("\n".join(_text(block.get("text")) for block in blocks))
        sent = "\n".join(_text(block.get("as_sent", block.get("text"))) for block in blocks)
        former = _WRAPPED_FORMERLY.sub("", sent).strip() or _command_in(sent)
        text = _WRAPPED.sub("", raw).strip()
        self.command = None
        if _UNATTENDED.match(raw):
            self.request = None
        elif not text and (typed := _command_in(raw)):
            if not _HOUSEKEEPING.match(typed):
                self.command = Request(**vars(self.here), text=typed, former_text=former, delegated=delegated)
        elif not (text.startswith(_CLIENT_NOTICES) or _HOUSEKEEPING.match(text) or is_assent(text)):
            if not (mid_turn or delegated):
                self.awaiting_result.clear()  # a call that has no result by now will never get one
            self._begin(Request(**vars(self.here), text=text, former_text=former, delegated=delegated))

    def _begin(self, request: Request) -> None:
        self.reading.requests.append(request)
        # Older versions wrote subagents into the main transcript, where the user's request still holds.
        if not request.delegated or self.request is None or self.request.delegated:
            self.request = request

    def _reply(self, blocks: list[Record], at: datetime | None) -> None:
        if self.command:
            self._begin(self.command)
            self.command = None
        for block in blocks:
            operation = _OPERATIONS.get(_text(block.get("name")))
            given = _object(block.get("input"))
            path = _text(given.get("file_path")) or _text(given.get("notebook_path"))
            if block.get("type") == "tool_use" and operation and path.strip():
                call = _text(block.get("id"))
                here = replace(self.here, key=_key(call, at, path))
                self.awaiting_result[call] = Edit(
                    **vars(here), path=_absolute(path, here.cwd), operation=operation, request=self.request
                )

    def _results(self, results: list[Record], summary: object) -> None:
        for result in results:
            edit = self.awaiting_result.pop(_text(result.get("tool_use_id")), None)
            if edit and not _has_failed(result, summary if len(results) == 1 else None):
                self.reading.edits.append(replace(edit, offset=self.here.offset))


def _command_in(message: str) -> str:
    command = _COMMAND.search(message)
    return " ".join(filter(None, command.groups())).strip() if command else ""


def _has_failed(result: Record, summary: object) -> bool:
    said = "".join(_text(block.get("text")) for block in _blocks(result.get("content"))).lstrip()
    return (
        bool(result.get("is_error"))
        or said.startswith(("<tool_use_error>", "The user doesn't want to", "[Request interrupted"))
        or _text(summary).startswith(("Error", "User rejected"))
    )


def _is_from_person(record: Record) -> bool:
    origin = _object(record.get("origin")).get("kind", "human")
    return origin == "human" and not record.get("isMeta") and not record.get("isCompactSummary")


def _is_queued_prompt(attachment: Record) -> bool:
    return (
        attachment.get("type") == "queued_command"
        and attachment.get("commandMode", "prompt") == "prompt"
        and _is_from_person(attachment)
    )


def _absolute(path: str, cwd: str) -> str:
    is_windows = re.match(r"[A-Za-z]:[\\/]|\\\\", path)
    return path if is_windows else posixpath.normpath(posixpath.join(cwd, path))


def _key(*parts: object) -> str:
    return sha256(ascii(tuple(map(str, parts))).encode()).hexdigest()[:32]


def _instant(value: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(_text(value))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _text(value: object) -> str:
    return _UNSTORABLE.sub("", value) if isinstance(value, str) else ""


def _object(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def _blocks(content: object) -> list[Record]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
