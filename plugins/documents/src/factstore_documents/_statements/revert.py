"""What a revert of recordings needs: claims, and taking along what was mended since."""

import logging

from factstore import FormatMismatch, PermissionDenied, Reversal, RevertResult, Store

from .writing import MENDED

_ONLY_MENDED = f"""
    select c.v from "core/evidence" c left join "{MENDED}" m using (e)
    where c.v = any (%s::bigint[]) and c.e not in (select factstore.voided('{{}}'))
      and c.e not in (select e from "fs/reverts")
    group by 1 having count(m.v) = count(*)
"""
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


def revert_mending(store: Store, result: RevertResult) -> None:
    """A location or quote that a later listing wrote must not keep a reverted document in the store."""
    kept = [one.e for one in result.left if one.a == "document/hash"]
    for (document,) in store.rows(_ONLY_MENDED, [kept]) if kept and MENDED in store.attributes() else ():
        try:
            store.revert(source=document)
        except PermissionDenied:
            logging.getLogger("factstore.documents").warning(
                "A document stays in the store, since another actor has mended it. An owner can run: "
                f"factstore revert --source {document} --store {store.name}"
            )
