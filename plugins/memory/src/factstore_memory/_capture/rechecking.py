"""Judges again the rules, goals and decisions that earlier releases captured, since they took pastes for typing."""

from collections import defaultdict
from typing import Any

import factstore

from .._entities import fact
from .._search.terms import parsed
from .pastes import is_all_typed, typed_lines, without_quotations, without_quoted_sentences
from .recording import INCIDENTAL, IS_CAPTURED, SAID_BY_USER
from .risks import is_risky
from .wording import is_about_one_task, statements

# Only those releases gave the importance 0.7. One that has been set since, also by a revert, is somebody's choice.
_UNCHECKED = f"""
    select m.id, m.layer, m.content, m.source, m.occurred_at
    from "memory/importance" given, lateral (select * from memory.memories where id = given.e offset 0) m
    where given.v = 0.7 and given.tx = (select tx from "memory/hash" where e = given.e)
      and m.layer in ('goal', 'caveat', 'learning') and {IS_CAPTURED}
"""
# The requests at those times. From the history, because a sweep takes a request and leaves its rules.
_REQUESTS = """
    select distinct source.v, at.v, content.v from history."memory/occurred_at" at,
        lateral (select v from history."memory/source" where e = at.e offset 0) source,
        lateral (select v from history."memory/content" where e = at.e offset 0) content
    where at.v = any(%s::timestamptz[])
      and exists (select from history."memory/layer" where e = at.e and v = 'context' offset 0)
      and not exists (select from history."memory/importance" where e = at.e and v = 0.7 offset 0)
"""
# Those from a session that are as they were imported, and not pinned.
_IMPORTED = """
    select m.id, m.layer, m.content
    from "memory/source" source, lateral (select * from memory.memories where id = source.e offset 0) m
    where source.v like 'linksee-memory:%' and m.layer in ('goal', 'caveat', 'learning')
      and m.thread is not null and m.importance < 0.9
      and source.tx = (select tx from "memory/layer" where e = m.id)
      and source.tx = (select tx from "memory/importance" where e = m.id)
"""
# Where linksee-memory's capture puts the prompt, in the content of each layer.
_PROMPT_FIELDS = {"goal": "intent", "caveat": "rule_or_warning", "learning": "decision"}


def recheck(store: factstore.Store) -> None:
    """Moves to `context` what was pasted or was about one task. No text is lost, and a revert undoes it for good."""
    factstore.retry_on_conflict(lambda: _recheck(store))


def _recheck(store: factstore.Store) -> None:
    basis = store.head()
    if not (unchecked := store.rows(_UNCHECKED)):
        return
    requests = defaultdict(list)
    for source, at, text in store.rows(_REQUESTS, [[row[-1] for row in unchecked]]):
        requests[source, at].append(text)
    facts = []
    for e, layer, content, source, at in unchecked:
        # A message that was nothing but the statement has no memory of its own.
        is_typed = any(_was_typed(content, request) for request in requests[source, at] or [content])
        if is_typed and _may_stand(layer, content):
            facts.append(fact(e, "memory/importance", str(SAID_BY_USER)))
        else:
            facts += _demotion(e)
    store.transact(facts, guard=factstore.Guard(basis, entities=[row[0] for row in unchecked]))


def recheck_imported(store: factstore.Store) -> int:
    """The same for the prompts that linksee-memory kept as rules, goals and decisions. Returns how many it moved."""
    return factstore.retry_on_conflict(lambda: _recheck_imported(store))


def _recheck_imported(store: factstore.Store) -> int:
    basis, moved = store.head(), []
    for e, layer, content in store.rows(_IMPORTED):
        fields = parsed(content)
        prompt = fields.get(_PROMPT_FIELDS[layer]) if isinstance(fields, dict) else None
        if isinstance(prompt, str) and not (is_all_typed(prompt) and _may_stand(layer, prompt)):
            moved.append(e)
    if moved:
        facts = [one for e in moved for one in _demotion(e)]
        store.transact(facts, guard=factstore.Guard(basis, entities=moved))
    return len(moved)


def _may_stand(layer: str, words: str) -> bool:
    return not (is_risky(words) or (layer == "caveat" and is_about_one_task(words)))


def _demotion(e: int) -> list[dict[str, Any]]:
    return [fact(e, "memory/importance", str(INCIDENTAL)), fact(e, "memory/layer", "context")]


def _was_typed(statement: str, request: str) -> bool:
    if without_quoted_sentences(statement) != statement and not any(statements(statement)):
        return False  # it was the quotation that read like a rule
    typed = without_quotations(" ".join(typed_lines(request)))
    return "".join(without_quotations(statement).split()) in "".join(typed.split())
