from collections.abc import Sequence

import factstore

TASTINGS = """
    select t.e, 'tasting of ' || w.v from "tasting/wine" t join "wine/code" w on w.e = t.v
    where t.e = any (%s::bigint[])
"""


@factstore.hookimpl
def name_entities(store: "factstore.Store", entities: Sequence[int], as_of: int) -> list[tuple[int, str]]:
    """A tasting has no key, so it goes by its wine."""
    if "cellar" not in store.packs():
        return []
    return [(e, name) for e, name in store.rows(TASTINGS, [list(entities)], as_of=as_of)]
