"""What a revert means for exports."""

from factstore import FormatMismatch, Reversal, Store

_LOADS = """
    select from "core/evidence" cited join history."catalogue/layout" export on export.e = cited.v
    where cited.e = any (%(named)s::bigint[])
       or cited.e in (select v from "fs/reverts" where e = any (%(named)s::bigint[]))
    limit 1
"""


def require_claims_for_exports(store: Store, reversal: Reversal) -> None:
    """Without claims, the records would go even where other exports list them."""
    try:
        store.require_claims("Reverting the load of an export")
    except FormatMismatch:
        named = {"named": list(reversal.transactions)}
        if "catalogue/layout" in store.attributes() and store.query(_LOADS, named).rows:
            raise


def has_exports(store: Store) -> bool:
    """Whether any was ever loaded. A store without claims refuses to revert one, so it has none that matter."""
    try:
        store.require_claims("Linking")
    except FormatMismatch:
        return False
    return "catalogue/layout" in store.attributes() and bool(
        store.query('select from history."catalogue/layout" limit 1').rows
    )
