from collections.abc import Sequence

import factstore

LISTS = 'select e, v from "document/url" where strpos(v, (select v from "wine/code" where e = %s)) > 0'


@factstore.hookimpl
def find_mentions(store: "factstore.Store", going: "Sequence[factstore.ToErase]") -> list[dict[str, object]]:
    """A wine's data sheet is named after it."""
    if "cellar" not in store.packs():
        return []
    return [{"e": e, "title": url} for e, url in store.rows(LISTS, [going[0].e])]
