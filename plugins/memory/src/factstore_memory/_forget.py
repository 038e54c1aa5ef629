"""`forget`: retracts one memory or link, or sweeps away those that have gone unused."""

import time
from collections.abc import Sequence
from typing import Any

import factstore

from ._entities import fact
from ._model import MemoryRefused
from ._scope import has_projects
from ._search.entries import id_array
from ._search.index import current_index
from ._vitality import forgetting_risk, is_kept, warmth_of

_RISK_TO_COMPRESS = 50
_RISK_TO_DROP = 200
_MOST_IN_A_SWEEP = 20_000
_SAMPLE = 20
_PAGE = 2000

# The hash stays, so that an import doesn't bring the memory back, and `remember` gives it its old ID.
_FACTS = """
    select e, a, v from unnest(%s::bigint[]) wanted, lateral (select e, a, v from facts where e = wanted offset 0) f
    where split_part(a, '/', 1) in ('memory', 'memory_link') and split_part(a, '/', 2) <> 'hash'
"""
_SUPERSEDED_BY = "memory/superseded_by"
_CORRECTED = f'select e from "{_SUPERSEDED_BY}" where v = %s order by e'
_SUMMARIES = 'select e from "memory/summarizes" where v = %s'


def forget(store: factstore.Store, memory_id: int | None = None, *, dry_run: bool = False) -> dict[str, Any]:
    """Forget one memory or link, or without an ID sweep. The result is that of the MCP tool of this name."""
    if memory_id is None:
        return _sweep(store, dry_run)
    retractions = _retractions(store, [memory_id]) if 0 < memory_id < 2**63 else []
    if not retractions:
        raise MemoryRefused(
            f"There is no memory {memory_id}, or it is forgotten already. Take the id from recall."
        )
    # A summary repeats its originals' sentences, so it goes too. The other originals stay.
    summaries = [e for (e,) in store.rows(_SUMMARIES, [memory_id])]
    reply: dict[str, Any] = {"ok": True, "memory_id": memory_id} | (
        {"summaries": summaries} if summaries else {}
    )
    # What it corrected comes back, unless it was corrected in turn.
    corrected = [e for (e,) in store.rows(_CORRECTED, [memory_id])]
    successor = next((one["v"] for one in retractions if one["a"] == _SUPERSEDED_BY), None)
    retractions += [
        fact(e, _SUPERSEDED_BY, successor or memory_id, "assert" if successor else "retract")
        for e in corrected
    ]
    if corrected and not successor:
        reply["restored"] = corrected
    if dry_run:
        return reply | {"dry_run": True, "deleted": 0, "to_drop": 1}
    tx = store.transact(retractions + _retractions(store, summaries)).tx
    _drop_vectors(store, [memory_id, *summaries])
    return reply | {"deleted": 1, "tx": tx}


def _drop_vectors(store: factstore.Store, memories: Sequence[int]) -> None:
    """Now, and not only when the next recall follows the log."""
    if has_projects(store):
        store.call("memory.drop_stale_vectors", id_array(memories))


def _sweep(store: factstore.Store, dry_run: bool) -> dict[str, Any]:
    with current_index(store) as index:
        basis, scanned = index.tx, len(index.entries)
        candidates = [entry for entry in index.entries.values() if not is_kept(index, entry)]
    warmths = warmth_of(store, candidates, time.time())
    risks = {entry.memory: forgetting_risk(entry, warmths[entry.memory]) for entry in candidates}
    to_drop = sorted(
        (memory for memory in risks if risks[memory] >= _RISK_TO_DROP), key=lambda memory: -risks[memory]
    )
    reply = {
        "ok": True,
        "dry_run": dry_run,
        "scanned": scanned,
        "to_drop": len(to_drop),
        "to_compress": sum(_RISK_TO_COMPRESS <= risk < _RISK_TO_DROP for risk in risks.values()),
        "sample_ids_to_drop": to_drop[:_SAMPLE],
        "deleted": 0,
    }
    if dry_run or not to_drop:
        return reply
    dropped = to_drop[:_MOST_IN_A_SWEEP]
    try:
        tx = store.transact(
            _retractions(store, dropped), guard=factstore.Guard(basis, ["memory/summarizes"], dropped)
        ).tx
    except factstore.Conflict:
        raise MemoryRefused(
            "Another agent changed these memories meanwhile, and none was forgotten. Try again."
        ) from None
    _drop_vectors(store, dropped)
    return reply | {"deleted": len(dropped), "tx": tx, "has_more": len(dropped) < len(to_drop)}


def _retractions(store: factstore.Store, ids: Sequence[int]) -> list[dict[str, Any]]:
    attributes, retractions = store.attributes(), []
    for start in range(0, len(ids), _PAGE):
        page = id_array(ids[start : start + _PAGE])
        for e, ident, text in store.rows(_FACTS, [page]):
            retractions.append(fact(e, ident, attributes[ident].parse(text), "retract"))
    return retractions
