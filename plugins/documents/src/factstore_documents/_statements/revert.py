"""What a revert of recordings needs: claims, and taking along what was mended since."""

from collections.abc import Iterator

from factstore import Fact, FormatMismatch, Reversal, Store

from .writing import PACK, QUOTE

# When an entity loses its value of the first, these go too.
_MENDED = {"statement/entity": [QUOTE], "document/issued_at": ["document/location", "document/url"]}

_STATED = """
    with touched as materialized (select unnest(%s::bigint[]) as e)
    select from documents.ever_made
    where e in (table touched) or statement in (table touched) or document in (table touched) limit 1
"""


def require_claims_for_statements(store: Store, reversal: Reversal) -> None:
    """In a store whose format has no claims, the revert would leave the wrong values current."""
    try:
        store.require_claims("Reverting what documents have spoken of")
    except FormatMismatch:
        touched = list({fact.e for fact in reversal.facts})
        if "statement/entity" in store.attributes() and store.query(_STATED, [touched]).rows:
            raise


def mended_since(store: Store, reversal: Reversal) -> Iterator[Fact]:
    """Retracts the quotes and locations that later listings wrote, which would keep a document in the store."""
    attributes = store.attributes() if PACK in store.packs() else {}
    planned = {(fact.e, fact.a) for fact in reversal.facts}
    for first, others in _MENDED.items():
        changed = [fact for fact in reversal.facts if fact.a == first]
        gone = {fact.e for fact in changed} - {fact.e for fact in changed if fact.op == "assert"}
        for a in filter(attributes.__contains__, others):
            for e, [v] in reversal.reader.values(gone, a).items():
                if (e, a) not in planned:
                    yield Fact(e, a, v, "retract")
