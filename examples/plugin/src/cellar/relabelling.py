import factstore

LABELS = """
    select e, concat_ws(' ', code.v, year.v) from "wine/code" code left join "wine/vintage" year using (e)
    where e = any (%s::bigint[]) and e in (select wine from cellar.label)
"""


@factstore.hookimpl
def after_revert(store: "factstore.Store", result: "factstore.RevertResult") -> None:
    """A label has its wine's vintage on it."""
    wines = list({fact.e for fact in result.facts if fact.a == "wine/vintage"})
    if wines and "cellar" in store.packs():
        for wine, text in store.query(LABELS, [wines], max_rows=len(wines)).rows:
            store.call("cellar.keep_label", wine, text)
