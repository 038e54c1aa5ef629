"""Reverting statements in a store whose format has no claims would leave the wrong values current."""

from factstore import FormatMismatch, Reversal, Store

_STATED = """
    with touched as materialized (select unnest(%s::bigint[]) as e)
    select from documents.ever_made
    where e in (table touched) or statement in (table touched) or document in (table touched) limit 1
"""


def require_claims_for_statements(store: Store, reversal: Reversal) -> None:
    try:
        store.require_claims("Reverting what documents have spoken of")
    except FormatMismatch:
        touched = list({fact.e for fact in reversal.facts})
        if "statement/entity" in store.attributes() and store.query(_STATED, [touched]).rows:
            raise
