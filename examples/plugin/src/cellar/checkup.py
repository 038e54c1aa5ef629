from collections.abc import Iterator

import factstore

UNDATED = 'select count(*) from "wine/code" where e not in (select e from "wine/vintage")'


@factstore.hookimpl
def check_store(store: "factstore.Store") -> Iterator["factstore.Finding"]:
    if "cellar" in store.packs() and (count := store.rows(UNDATED)[0][0]):
        yield factstore.Finding("warning", f"store {store.name}", f"Wines with no vintage: {count}.")
