"""Decides what to keep of a conversation's requests and edits, and stores it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from factstore import Store

from .._model import Entity, Memory
from .._redaction import redact
from .._remember import remember_all
from .edits import FileEdit, stored_among, write_edits
from .projects import project_of
from .recognizing import captured_before
from .transcripts import Edit, Event, Request
from .wording import statements

_TURNS_PER_BATCH = 200
_LONGEST_REQUEST = 1500
_LONGEST_READ = 100_000
_SHORTEST_BRIEF = 20
_STATEMENTS_PER_REQUEST = 8
_FILES_NAMED = 20

# Importances. The user's words rank no higher than what somebody chose to remember.
SAID_BY_USER = 0.5
INCIDENTAL = 0.3
# SQL: whether the row `m` of memory.memories was taken from a transcript.
IS_CAPTURED = "coalesce(m.source in ('claude-code:' || m.thread, 'codex:' || m.thread), false)"

# Edits, and the request that caused them, if it is known.
_Turn = tuple[Request | None, list[Edit]]


@dataclass
class Tally:
    """What a run has added."""

    transcripts: int = 0
    memories: int = 0
    edits: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"transcripts read: {self.transcripts}, new memories: {self.memories}, new edits: {self.edits}"


def record(store: Store, requests: Sequence[Request], edits: Sequence[Edit], tally: Tally) -> None:
    """Safe to repeat, and so to interrupt: whatever is stored already stays as it is."""
    turns: dict[Request | None, list[Edit]] = {request: [] for request in requests}
    seen = stored_among(store, [edit.key for edit in edits])
    for edit in edits:
        if edit.key not in seen:
            seen.add(edit.key)
            turns.setdefault(edit.request, []).append(edit)
    remaining = iter(turns.items())
    while batch := list(islice(remaining, _TURNS_PER_BATCH)):
        _record_turns(store, batch, tally)


def _record_turns(store: Store, turns: list[_Turn], tally: Tally) -> None:
    known = captured_before(store, {request: _forms_of(request) for request, _ in turns if request})
    planned = [_memories_of(None if request in known else request, edits) for request, edits in turns]
    results = remember_all(store, [memory for memories in planned for memory in memories])
    tally.memories += sum(result.status == "created" for result in results)

    ids = (None if result.status == "forgotten" else result.memory_id for result in results)
    rows = []
    for (request, edits), memories in zip(turns, planned, strict=True):
        own = list(islice(ids, len(memories)))
        asked = None
        if request and edits:
            asked = known[request] if request in known else own.pop(0)
        linked = [*filter(None, own)]
        rows += [FileEdit(e.key, e.path, e.operation, e.at, e.session, asked, memories=linked) for e in edits]
    tally.edits += write_edits(store, rows, tally.problems)


def _memories_of(request: Request | None, edits: list[Edit]) -> list[Memory]:
    """The request's own memory comes first."""
    memories = []
    if request and not request.delegated:
        memories += _said_by_user(request)
    elif request and (edits or len(request.text) >= _SHORTEST_BRIEF):
        memories.append(_brief(request, request.text))
    if edits:
        first = edits[0]
        paths = list(dict.fromkeys(edit.path.removeprefix(f"{first.cwd}/")[-300:] for edit in edits))
        rest = f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
        memories.append(
            _memory(first, "implementation", f"Edited {', '.join(paths[:_FILES_NAMED])}{rest}", INCIDENTAL)
        )
    return memories


def _brief(request: Request, text: str) -> Memory:
    """A model wrote it, so its "do not" is no caveat of the user's."""
    brief = _shortened(_without_secrets(text), _LONGEST_REQUEST // 3)
    return _memory(request, "context", f"Asked of a subagent: {brief}", INCIDENTAL)


def _forms_of(request: Request) -> list[Memory]:
    """What its own memory can be, in any release. One that is a single statement may lie in that one's layer."""
    texts = {request.text, request.former_text} - {""}
    if request.delegated:
        return [_brief(request, text) for text in texts]
    forms = []
    for text in map(_without_secrets, texts):
        forms.append(_memory(request, "context", _shortened(text, _LONGEST_REQUEST), SAID_BY_USER))
        if len(text) <= _LONGEST_REQUEST:
            forms += [_memory(request, layer, text, SAID_BY_USER) for layer in ("goal", "caveat", "learning")]
    return forms


def _said_by_user(request: Request) -> list[Memory]:
    text = _without_secrets(request.text)
    # From the whole message: shortening it could cut away what shows a paste.
    whole = text if len(request.text) <= _LONGEST_READ else redact(request.text)
    found = list(dict.fromkeys(statements(whole)))[:_STATEMENTS_PER_REQUEST]
    memories = [_memory(request, layer, words, SAID_BY_USER) for layer, words in found]
    if [words for _, words in found] == [text]:
        return memories
    return [_memory(request, "context", _shortened(text, _LONGEST_REQUEST), SAID_BY_USER), *memories]


def _without_secrets(text: str) -> str:
    """Before it is shortened, since half a secret can no longer be recognised."""
    return redact(_shortened(text, _LONGEST_READ))


def _shortened(text: str, most: int) -> str:
    """Both ends, because people put their question before or after what they paste."""
    return text if len(text) <= most else f"{text[: most * 2 // 3]} … {text[-(most // 3) :]}"


def _memory(event: Event, layer: str, content: str, importance: float) -> Memory:
    project = _project(event.cwd)
    return Memory(
        project,
        layer,
        content,
        importance=importance,
        thread=event.session[:200],
        occurred_at=event.at,
        source=f"{event.client}:{event.session[:200]}",
        project=project.key,
    )


@lru_cache(maxsize=1024)
def _project(cwd: str) -> Entity:
    project = project_of(cwd)
    return Entity(project.name, "project", project.key)
