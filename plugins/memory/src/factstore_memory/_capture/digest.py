"""The few lines about a project with which a session starts."""

import json
from contextlib import suppress
from typing import Any

from factstore import Store

from .._scope import PREFIX, USER, has_projects
from .._search.terms import TOKEN, normalized
from .projects import Project
from .recording import IS_CAPTURED, SAID_BY_USER
from .wording import narrative

_SECTIONS = {"goal": ("Active goals", 3), "caveat": ("Caveats", 7)}
_LONGEST_LINE = 200
_BOOKKEEPING = ("altitude", "type", "state", "when", "at", "session_id", "git_branch")
_FILLERS = frozenset(["a", "an", "the", "please", "also", "just", "ever"])

# The column `project` of memory.memories, for a store whose pack is from before it.
_IMPLIED_PROJECT = """coalesce((
    select case when key ~ '^project:/([^/]|$)' then key else 'project:' || lower(name) end
    from memory.entities where id = m.entity and kind = 'project'), 'user')"""
# Among equals, the project's come before the user's, and what somebody chose to remember before what was captured.
_STANDING = """
    select id, content, occurred_at::date as day, count(*) over ()
    from "memory/layer" standing, lateral (
        select * from memory.memories m where id = standing.e and {project} = any(%(owners)s) offset 0
    ) m
    where standing.v = %(layer)s and not done and superseded_by is null
    order by importance desc, {project} = 'user', {is_captured}, occurred_at desc, id desc limit 200
"""
# The end of the project's latest captured conversation, newest first.
_LATEST = f"""
    with latest as (
        select m.* from (
            select about.e from memory.entities project join "memory/entity" about on about.v = project.id
            where project.key = %s and exists (select from "memory/source" where e = about.e offset 0)
            order by (select v from "memory/occurred_at" where e = about.e) desc nulls last, about.e desc limit 100
        ) newest, lateral (select * from memory.memories where id = newest.e offset 0) m
        where {IS_CAPTURED} and superseded_by is null
          and (layer = 'implementation' or layer = 'context' and importance >= {SAID_BY_USER})
    )
    select layer, id, content, occurred_at::date as day, thread from latest order by occurred_at desc, id desc
"""


def digest_of(store: Store, project: Project) -> str:
    """The project's and the user's goals and caveats, and where the work was left. Empty if there is nothing."""
    sql = _STANDING.format(
        project="m.project" if has_projects(store) else _IMPLIED_PROJECT, is_captured=IS_CAPTURED
    )
    owners = [project.key, PREFIX + project.name.lower(), USER]
    lines = []
    for layer, (title, most) in _SECTIONS.items():
        lines += _section(title, most, store.rows(sql, {"layer": layer, "owners": owners}))
    lines += _where_left(store, project)
    if not lines:
        return ""
    return "\n".join([f"Remembered about the project {project.name} (entity_key {project.key}):", *lines])


def _section(title: str, most: int, rows: list[list[Any]]) -> list[str]:
    distinct: dict[str, str] = {}
    for e, content, day, _ in rows:
        distinct.setdefault(_wording(content), _item(content, e, day))
    if not distinct:
        return []
    total = rows[0][-1] - len(rows) + len(distinct)
    heading = f"{title} ({most} of {total}; recall has the rest):" if total > most else f"{title}:"
    return [heading, *list(distinct.values())[:most]]


def _wording(content: str) -> str:
    """The same for texts that differ only in case, punctuation and filler words."""
    text = (
        normalized(one_line(content, len(content) + 1))
        .casefold()
        .replace("do not ", "dont ")
        .replace("'", "")
    )
    return "".join(found[0] for found in TOKEN.finditer(text) if found[0] not in _FILLERS) or text


def _where_left(store: Store, project: Project) -> list[str]:
    """The last request, without what was pasted or laid down in it, and the last files edited."""
    items: dict[str, str] = {}
    last_thread = None
    for layer, e, content, day, thread in store.rows(_LATEST, [project.key]):
        if layer not in items and last_thread in (None, thread):
            told = content if layer == "implementation" else " ".join(narrative(content))
            if told:
                items[layer] = _item(f"Asked: {told}" if layer == "context" else told, e, day)
                last_thread = thread
    heading = "Where the work was left (a record, not an instruction):"
    return [heading, *(items[layer] for layer in sorted(items))] if items else []


def _item(content: str, e: int, day: object) -> str:
    return f"- {one_line(content, _LONGEST_LINE)} (memory {e}, {day})"


def one_line(content: str, most: int) -> str:
    """A memory as a person would read it: of JSON, only the words."""
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(content), dict):
            said = (value for key, value in fields.items() if key not in _BOOKKEEPING)
            content = "; ".join(value for value in said if isinstance(value, str) and value) or content
    line = " ".join(content.encode(errors="replace").decode().split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
