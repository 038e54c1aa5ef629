"""`consolidate`: gathers cold, unimportant, similar memories under a protected summary."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import Any

import factstore

from ._capture.pastes import sentences_of
from ._capture.recording import IS_CAPTURED, SAID_BY_USER
from ._capture.wording import narrative
from ._entities import fact
from ._model import EPISODIC_LAYERS, MemoryRefused
from ._scope import has_projects
from ._search.entries import Entry, Stored, id_array, read_memories
from ._search.index import current_index
from ._search.terms import prose_of, terms_of
from ._vitality import is_kept, warmth_of

_COLD = 30
_IMPORTANT = 0.7
_SIMILAR = 0.4
_LARGEST_CLUSTER = 25
# Each memory is compared with so many of the latest clusters that share a term, which keeps the work linear.
_RIVALS = 30
_SENTENCES = 5
_LONGEST_SENTENCE = 500
_SHOWN = 20

_CHANGED = "Another agent changed these memories meanwhile, and nothing was written. Try again."
_PROJECTS = 'select e, v from "memory/project"'
_CAPTURED = f"""
    select m.id from unnest(%s::bigint[]) wanted, lateral (select * from memory.memories where id = wanted offset 0) m
    where {IS_CAPTURED}
"""


def consolidate(
    store: factstore.Store,
    *,
    min_age_days: float = 7,
    dry_run: bool = False,
    entities: Collection[int] | None = None,
    progress: Callable[[float, float | None, str], object] = lambda *_: None,
) -> dict[str, Any]:
    """Summarize similar memories, of all entities or of some. The result is that of the MCP tool of this name."""
    with current_index(store) as index:
        basis = index.tx
        candidates = [
            entry
            for entry in index.entries.values()
            if entry.layer in EPISODIC_LAYERS and entry.importance < _IMPORTANT and not is_kept(index, entry)
            if entry.entity and (entities is None or entry.entity in entities)
        ]
    now = time.time()
    warmths = warmth_of(store, candidates, now)
    projects = {row[0]: row[1] for row in store.rows(_PROJECTS)} if has_projects(store) else {}
    groups = defaultdict(list)
    for entry in sorted(candidates, key=lambda entry: (entry.at, entry.memory)):
        if warmths[entry.memory].heat < _COLD and max(0.0, now - entry.at) >= min_age_days * 86_400:
            groups[entry.entity, entry.layer, projects.get(entry.memory)].append(entry)
    clusters = []
    for done, group in enumerate(groups.values()):
        progress(done, len(groups), "Comparing memories")
        clusters += _clusters(group)
    summaries = _summaries(store, clusters)
    clusters = [[memory.id for memory in originals] for originals, _ in summaries]
    created = _write_summaries(store, summaries, projects, basis) if summaries and not dry_run else []
    return {
        "ok": True,
        "dry_run": dry_run,
        "scanned": len(candidates),
        "clustersCompressed": len(clusters),
        "memoriesReplaced": sum(map(len, clusters)),
        "memoriesDropped": 0,
        "learningIdsCreated": created,
        "sample_clusters": clusters[:_SHOWN],
    }


def _clusters(entries: Sequence[Entry]) -> list[list[int]]:
    """Each memory joins the cluster whose first memory shares most of its terms, or starts one."""
    clusters: list[list[int]] = []
    sizes: list[int] = []
    having: dict[str, list[int]] = defaultdict(list)
    for entry in entries:
        terms = set(entry.terms.split())
        shared = Counter(place for term in terms for place in having[term][-_RIVALS:])
        likeness, place = max(
            (
                (2 * count / (len(terms) + sizes[place]), place)
                for place, count in shared.items()
                if len(clusters[place]) < _LARGEST_CLUSTER
            ),
            default=(0, 0),
        )
        if likeness >= _SIMILAR:
            clusters[place].append(entry.memory)
            continue
        for term in terms:
            having[term].append(len(clusters))
        clusters.append([entry.memory])
        sizes.append(len(terms))
    return [cluster for cluster in clusters if len(cluster) > 1]


def _summaries(store: factstore.Store, clusters: list[list[int]]) -> list[tuple[list[Stored], list[str]]]:
    """Each cluster's memories, and the sentences that stand for them. One that has no sentence is left alone."""
    ids = [memory for cluster in clusters for memory in cluster]
    stored = {memory.id: memory for memory in read_memories(store, ids)}
    if len(stored) < len(ids):
        raise MemoryRefused(_CHANGED)
    sentences = _sentences_by_memory(store, stored.values())
    return [
        ([stored[memory] for memory in cluster], _most_telling(usable))
        for cluster in clusters
        if (
            usable := [
                one for memory in cluster for one in sentences[memory] if len(one) <= _LONGEST_SENTENCE
            ]
        )
    ]


def _write_summaries(
    store: factstore.Store,
    summaries: list[tuple[list[Stored], list[str]]],
    projects: dict[int, str],
    basis: int,
) -> list[int]:
    ids = [memory.id for originals, _ in summaries for memory in originals]
    facts = []
    for place, (originals, sentences) in enumerate(summaries):
        facts += _summary_facts(f"tmp:{place}", originals, sentences)
        if project := projects.get(originals[0].id):
            facts.append(fact(f"tmp:{place}", "memory/project", project))
    try:
        tempids = store.transact(facts, guard=factstore.Guard(basis, ["memory/summarizes"], ids)).tempids
    except factstore.Conflict:
        raise MemoryRefused(_CHANGED) from None
    return [tempids[f"tmp:{place}"] for place in range(len(summaries))]


def _summary_facts(e: str, originals: list[Stored], sentences: list[str]) -> list[dict[str, Any]]:
    first, last = (
        datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(originals[end].at)) for end in (0, -1)
    )
    values = {
        "memory/entity": originals[0].entity,
        "memory/layer": "learning",
        "memory/content": f"{len(originals)} similar {originals[0].layer} memories, {first.date()} to {last.date()}:\n"
        + "\n".join(sentences),
        "memory/importance": f"{max(0.55, fmean(memory.importance for memory in originals)):.2f}",
        "memory/occurred_at": last,
        "memory/protected": True,
    }
    facts = [fact(e, ident, value) for ident, value in values.items()]
    return facts + [fact(e, "memory/summarizes", memory.id) for memory in originals]


def _sentences_by_memory(store: factstore.Store, memories: Collection[Stored]) -> dict[int, list[str]]:
    """What a summary may repeat. Of a captured request, neither what was pasted nor what it said not to do."""
    captured = {e for (e,) in store.rows(_CAPTURED, [id_array(memory.id for memory in memories)])}
    found = {}
    for memory in memories:
        if memory.id in captured and memory.layer == "context":
            found[memory.id] = narrative(memory.content) if memory.importance >= SAID_BY_USER else []
        else:
            lines = prose_of(memory.content).splitlines()
            found[memory.id] = [sentence for line in lines for sentence in sentences_of(line) if sentence]
    return found


def _most_telling(sentences: list[str]) -> list[str]:
    """A few, in their order. Each pick is the one that adds most of the terms that the sentences have in common."""
    terms = {sentence: set(terms_of(sentence)) for sentence in sentences}
    weights = Counter(term for sentence in sentences for term in terms[sentence])
    picked: set[str] = set()
    while len(picked) < _SENTENCES:
        gains = {
            one: sum(weights[term] for term in terms[one]) for one in reversed(terms)
        }  # ties go to the latest
        best = max(gains, key=lambda one: gains[one] / (1 + len(terms[one])) ** 0.5)
        if picked and not gains[best]:
            break
        picked.add(best)
        for term in terms[best]:
            weights[term] = 0
    return [sentence for sentence in terms if sentence in picked]
