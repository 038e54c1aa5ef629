"""The MCP tools remember, recall, forget and consolidate. Models pay for every character of the descriptions."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

import factstore

from ._consolidate import consolidate
from ._corrections import replaced, similar_to
from ._forget import forget
from ._model import NAMES_OF_THE_USER, Entity, Link, Memory, MemoryRefused, Remembered, layer_named
from ._recall import recall
from ._remember import remember_all
from ._scope import USER, has_projects, keys_of, project_key, project_name
from ._search.index import current_index
from ._vitality import PINNED, momentum_band, momentum_of
from ._warming import warm_up

Kind = Literal["person", "company", "project", "concept", "file", "other"]
_ENTITIES_OF_SESSION = "memory.entities"


class LinkArguments(BaseModel):
    relation: str
    entity_name: str
    entity_kind: Kind
    entity_key: str | None = None


class RememberArguments(BaseModel):
    entity_name: str
    entity_kind: Kind
    layer: str = Field(
        description="goal, context, emotion, implementation, caveat (a lasting warning) or learning"
    )
    content: str | dict[str, Any]
    entity_key: str | None = Field(None, description="Tells namesakes apart: a path, a domain")
    importance: float | None = Field(None, description="0 to 1, default 0.5. From 0.9 it is never swept")
    thread: str | None = Field(None, description="Conversation ID")
    occurred_at: str | int | None = Field(None, description="ISO date or time, if not now")
    supersedes: int | list[int] | None = Field(None, description="ID of the memory that this corrects")
    done: bool | None = Field(None, description="For a goal")
    links: list[LinkArguments] | None = Field(
        None, description="From this entity to others, such as works_at"
    )
    scope: Literal["project", "user"] | None = Field(None, description="user if it holds in every project")
    force: bool | None = Field(None, description="Ignored")


class RecallArguments(BaseModel):
    query: str = Field(max_length=20_000, description="A question or keywords; * lists all")
    entity_name: str | None = None
    layer: str | None = None
    band: Literal["hot", "warm", "cold", "frozen"] | None = None
    max_tokens: int = 2000
    limit: int = 20
    offset: int = 0
    mark_accessed: bool = True
    scope: str | None = Field(
        None, description="project, user, all or a project's name. Default: this project and the user first"
    )


class ForgetArguments(BaseModel):
    memory_id: int | None = None
    dry_run: bool = False


class ConsolidateArguments(BaseModel):
    scope: Literal["all", "session"] = "all"
    min_age_days: float = Field(7, ge=0)
    dry_run: bool = False


def _instant(given: str | int) -> datetime:
    """Without a time zone, UTC. A number is Unix time."""
    try:
        if isinstance(given, int):
            return datetime.fromtimestamp(given, UTC)
        moment = datetime.fromisoformat(given.strip())
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise MemoryRefused(
            f"occurred_at cannot be {str(given)[:40]!r}. Write it as 2026-05-03 or 2026-05-03T14:30:00Z."
        ) from None


def _project_of(context: factstore.ToolContext) -> str | None:
    return project_key(context.workspace) if context.workspace else None


def _owner(context: factstore.ToolContext, given: RememberArguments, corrected: Sequence[int]) -> str | None:
    """A correction belongs where the mistake did."""
    here = _project_of(context)
    if given.scope:
        return USER if given.scope == "user" else here
    if corrected:
        with current_index(context.store) as index:
            owners = {index.project_of(index.entries[old]) for old in corrected if old in index.entries}
        if len(owners) == 1 and not (here and owners <= keys_of(here)):
            return owners.pop()
    return (
        USER
        if given.entity_name.strip().lower() in NAMES_OF_THE_USER and given.entity_kind == "person"
        else here
    )


def _remember(context: factstore.ToolContext, given: RememberArguments) -> dict[str, Any]:
    corrected = [given.supersedes] if isinstance(given.supersedes, int) else given.supersedes or []
    entity = Entity(given.entity_name, given.entity_kind, given.entity_key)
    memory = Memory(
        entity,
        given.layer,
        given.content,
        importance=given.importance,
        thread=given.thread,
        occurred_at=None if given.occurred_at in (None, "") else _instant(given.occurred_at),
        done=given.done,
        supersedes=corrected,
        project=_owner(context, given, corrected),
        links=[
            Link(entity, link.relation, Entity(link.entity_name, link.entity_kind, link.entity_key))
            for link in given.links or ()
        ],
    )
    [result] = remember_all(context.store, [memory], restore=True)
    if result.status == "erased":
        raise MemoryRefused("This memory or its entity was erased for good, and is not stored again.")
    context.state.setdefault(_ENTITIES_OF_SESSION, set()).add(result.entity_id)
    with current_index(context.store) as index:
        momentum = momentum_of(index, result.entity_id, time.time())
        entry = index.entries.get(result.memory_id or 0)
        owner = entry and index.project_of(entry)
        is_new = result.status in ("created", "restored")
        similar = similar_to(context.store, index, entry.memory, memory.project) if entry and is_new else []
    reply = {
        "ok": True,
        "memory_id": result.memory_id,
        "entity_id": result.entity_id,
        "layer": layer_named(given.layer),
        "status": result.status,
        "momentum": {"score": momentum, "band": momentum_band(momentum)},
    }
    extras = {
        "pinned": (given.importance or 0) >= PINNED,
        "redacted": result.redacted,
        "scope": owner and (USER if owner == USER else project_name(owner)),
        "superseded": replaced(context.store, [old for old in corrected if old != result.memory_id]),
        "similar": similar,
        "note": _advice(context.store, memory, result, bool(similar)),
    }
    return reply | {name: value for name, value in extras.items() if value}


def _advice(store: factstore.Store, memory: Memory, result: Remembered, has_similar: bool) -> str | None:
    if result.superseded_by:
        return f"Memory {result.superseded_by} corrected this. To reinstate it, repeat with supersedes."
    if memory.project and not has_projects(store):
        return f"This store cannot keep a memory's project yet. Its owner can run: factstore upgrade {store.name}"
    return "If this corrects a similar one, repeat it with supersedes." if has_similar else None


def _recall(context: factstore.ToolContext, given: RecallArguments) -> dict[str, Any]:
    return recall(context.store, **given.model_dump(), project=_project_of(context), wait=0)


def _forget(context: factstore.ToolContext, given: ForgetArguments) -> dict[str, Any]:
    return forget(context.store, given.memory_id, dry_run=given.dry_run)


def _consolidate(context: factstore.ToolContext, given: ConsolidateArguments) -> dict[str, Any]:
    entities = context.state.get(_ENTITIES_OF_SESSION, set()) if given.scope == "session" else None
    return consolidate(
        context.store,
        min_age_days=given.min_age_days,
        dry_run=given.dry_run,
        entities=entities,
        progress=context.progress,
    )


TOOLS = [
    factstore.Tool(
        "remember",
        "Save a goal, decision, warning or fact, and why, for all of the user's agents. "
        "One point per call. Repeats are merged and secrets redacted.",
        RememberArguments,
        _remember,
        uses_workspace=True,
    ),
    factstore.Tool(
        "recall",
        "Search what any agent remembered. Use it before a task or a decision. "
        "Ask in words, or paste an error. Results in nearest are unconfirmed guesses.",
        RecallArguments,
        _recall,
        read_only=True,
        uses_workspace=True,
        warm_up=warm_up,
    ),
    factstore.Tool(
        "forget",
        "Forget a memory or link by ID. Without an ID, sweep away old, unused, unimportant memories, "
        "but no caveat or active goal.",
        ForgetArguments,
        _forget,
        destructive=True,
    ),
    factstore.Tool(
        "consolidate",
        "Summarize old, unused, similar memories. The originals stay.",
        ConsolidateArguments,
        _consolidate,
    ),
]
