"""For `factstore verify`: the saved index against the memories' facts."""

import factstore

from .._model import PACK
from .._scope import has_projects
from .entries import changes_since, entries_of, id_array, save_entries, saved_entries

_STALE_VECTORS = """
    select memory from memory.vector where tx is distinct from (select c.tx from "memory/content" c where c.e = memory)
"""


def wrong_rows(store: factstore.Store, repair: bool) -> dict[str, int]:
    if PACK not in store.packs():
        return {}
    until, entries = saved_entries(store)
    saved = {entry.memory: entry for entry in entries}
    fresh = {entry.memory: entry for entry in entries_of(store, changes_since(store, 0).memories or [])}
    # Asked last, so that it covers what was written meanwhile. From 0 it is all of them: nothing is saved.
    changes = changes_since(store, until)
    settled = (saved.keys() | fresh.keys()) - set(changes.memories or ()) if until else set()
    wrong = [memory for memory in settled if saved.get(memory) != fresh.get(memory)]
    if wrong and repair:
        mended = changes._replace(head=until, memories=wrong)
        save_entries(store, until, mended, [fresh[memory] for memory in wrong if memory in fresh])
    counts = {"memory.entry": len(wrong), "memory.watermark": 0}
    if has_projects(store):
        stale = {memory for (memory,) in store.rows(_STALE_VECTORS)}
        stale -= set(changes_since(store, until).memories or ())
        if stale and repair:
            store.call("memory.drop_stale_vectors", id_array(stale))
        counts["memory.vector"] = len(stale)
    return counts
