"""Finds the requests that were captured before, also in another form.

A memory is known by a hash of its text and layer, which is all that outlasts forgetting and excision. Releases
differ in the text and the layer that they give a request, so each form that it can have had is looked for.
"""

from collections.abc import Mapping, Sequence

from factstore import Store

from .._cleaning import clean_memory
from .._entities import Directory, fact
from .._model import Memory
from .._remember import memory_hash
from .transcripts import Request

_STORED = """
    select h, holder.e, exists (select from "memory/content" where e = holder.e),
           (select v from "memory/occurred_at" where e = holder.e)
    from unnest(%s::text[]) h, lateral (select e from "memory/hash" where v = h offset 0) holder
"""


def captured_before(store: Store, forms: Mapping[Request, Sequence[Memory]]) -> dict[Request, int | None]:
    """Each with the ID of its memory, or None if that was forgotten or excised."""
    cleaned = [(request, clean_memory(form)) for request, its in forms.items() for form in its]
    directory = Directory(store, (form.entity for _, form in cleaned))
    hashes = [
        (request, memory_hash(directory.find_or_plan(form.entity).hash, form)) for request, form in cleaned
    ]
    wanted = sorted({hashed for _, hashed in hashes})
    stored = {row[0]: row[1:] for row in store.rows(_STORED, [wanted])}
    gone = {hashed for hashed, (_, is_live, _) in stored.items() if not is_live}
    gone |= _erased_among(store, [hashed for hashed in wanted if hashed not in stored])
    found: dict[Request, int | None] = {request: None for request, hashed in hashes if hashed in gone}
    # The same words at another time are another request.
    for request, hashed in hashes:
        if hashed in stored and hashed not in gone and stored[hashed][2] == request.at:
            found[request] = stored[hashed][0]
    return found


def _erased_among(store: Store, hashes: Sequence[str]) -> set[str]:
    """The store shows an erased key only by refusing it."""
    if not (hashes and store.rows('select from "fs/excised_entity" limit 1')):
        return set()
    facts = [fact(["memory/hash", hashed], "memory/layer", "context") for hashed in hashes]
    errors = store.transact(facts, dry_run=True).errors
    return {hashes[error["index"]] for error in errors if error.get("code") == "erased"}
