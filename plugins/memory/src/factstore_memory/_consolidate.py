"""`consolidate`: gathers cold, unimportant, similar memories under a protected summary."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import Any

import factstore

from ._entities import fact
from ._model import EPISODIC_LAYERS, MemoryRefused
from ._search.entries import Entry, Stored, read_memories
from ._search.index import current_index
from ._search.question import parse_question
from ._search.terms import prose_of
from ._vitality import is_kept, warmth_of

_COLD = 30
_IMPORTANT = 0.7
_SIMILAR = 0.4
_LARGEST_CLUSTER = 25
# Each memory is compared with so many of the latest clusters that share a term, which keeps the work linear.
_RIVALS = 30
_TOPICS = 12
_SHOWN = 20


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
    groups = defaultdict(list)
    for entry in sorted(candidates, key=lambda entry: (entry.at, entry.memory)):
        if warmths[entry.memory].heat < _COLD and max(0.0, now - entry.at) >= min_age_days * 86_400:
            groups[entry.entity, entry.layer].append(entry)
    clusters = []
    for done, group in enumerate(groups.values()):
        progress(done, len(groups), "Comparing memories")
        clusters += _clusters(group)
    created = _write_summaries(store, clusters, basis) if clusters and not dry_run else []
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


def _write_summaries(store: factstore.Store, clusters: list[list[int]], basis: int) -> list[int]:
    ids = [memory for cluster in clusters for memory in cluster]
    stored = {memory.id: memory for memory in read_memories(store, ids)}
    facts = []
    try:
        if len(stored) == len(ids):
            for place, cluster in enumerate(clusters):
                facts += _summary_facts(f"tmp:{place}", [stored[memory] for memory in cluster])
            tempids = store.transact(facts, guard=factstore.Guard(basis, ["memory/summarizes"], ids)).tempids
            return [tempids[f"tmp:{place}"] for place in range(len(clusters))]
    except factstore.Conflict:
        pass
    raise MemoryRefused("Another agent changed these memories meanwhile, and nothing was written. Try again.")


def _summary_facts(e: str, originals: list[Stored]) -> list[dict[str, Any]]:
    first, last = (
        datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(originals[end].at)) for end in (0, -1)
    )
    values = {
        "memory/entity": originals[0].entity,
        "memory/layer": "learning",
        "memory/content": f"{len(originals)} similar {originals[0].layer} memories, {first.date()} to {last.date()}: "
        + ", ".join(_topics(originals)),
        "memory/importance": f"{max(0.55, fmean(memory.importance for memory in originals)):.2f}",
        "memory/occurred_at": last,
        "memory/protected": True,
    }
    facts = [fact(e, ident, value) for ident, value in values.items()]
    return facts + [fact(e, "memory/summarizes", memory.id) for memory in originals]


def _topics(originals: list[Stored]) -> list[str]:
    """The words that most of them share."""
    counts: Counter[str] = Counter()
    words: dict[str, str] = {}
    for memory in originals:
        for term in parse_question(prose_of(memory.content), datetime.now(UTC).date()).terms:
            if term.weight >= 0.4:
                counts[term.text] += 1
                words.setdefault(term.text, term.word)
    return list(dict.fromkeys(words[term] for term, count in counts.most_common(_TOPICS) if count > 1))
