"""What `remember` shows so that an agent can correct the memory: what a new one resembles, and what it replaced."""

from collections.abc import Sequence
from typing import Any

import factstore

from ._budget import excerpt
from ._meaning.using import closeness_to
from ._scope import USER
from ._search.asked import Asked
from ._search.entries import id_array, read_memories
from ._search.finding import scope_named
from ._search.index import Index
from ._search.question import parse_statement
from ._search.ranking import Search
from ._search.terms import prose_of

_MOST_SIMILAR = 3
_TOKENS = 70
_CONTENTS = "select id, content from memory.memories where id = any(%s::bigint[]) order by id"


def similar_to(
    store: factstore.Store, index: Index, memory: int, project: str | None
) -> list[dict[str, Any]]:
    """Of this project's and the user's memories, those that the new one may correct."""
    if not (stored := next(read_memories(store, [memory]), None)):
        return []
    text, own = (
        prose_of(stored.content),
        scope_named(index, None, None if project == USER else project).projects,
    )
    asked, (closeness, _) = Asked(index, parse_statement(text)), closeness_to(store, index, text, wait=0)
    search = Search(
        asked, lambda e: e.memory != memory and (not own or index.project_of(e) in own), closeness
    )
    alike = [match.entry for match in search.sure_alone()]
    about = {entry.memory: index.entity_of(entry).name for entry in alike[:_MOST_SIMILAR]}
    return [
        _brief(other.id, other.content) | {"entity": about[other.id], "layer": other.layer}
        for other in read_memories(store, list(about))
    ]


def replaced(store: factstore.Store, memories: Sequence[int]) -> list[dict[str, Any]]:
    return [_brief(*row) for row in store.rows(_CONTENTS, [id_array(memories)])] if memories else []


def _brief(memory: int, content: str) -> dict[str, Any]:
    return {"id": memory, "content": excerpt(prose_of(content), _TOKENS, [])}
