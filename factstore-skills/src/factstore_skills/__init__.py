"""The factstore-skills pack. Its attributes are in manifest.json, and its hooks put shapes on the explorer's map."""

from collections.abc import Iterable

import factstore

_SHAPES = """
    select name.v, (select v from "shape/doc" where e = name.e), array_agg(ident.v order by ident.v)
    from "shape/name" name join "shape/signature" part using (e) join "fs/ident" ident on ident.e = part.v
    group by name.e, name.v order by name.v
"""


@factstore.hookimpl(optionalhook=True)
def explorer_kinds(store: "factstore.Store") -> Iterable[tuple[str, str | None, list[str]]]:
    return map(tuple, store.rows(_SHAPES)) if "shape/signature" in store.attributes() else ()


@factstore.hookimpl(optionalhook=True)
def explorer_attributes() -> Iterable[tuple[str, str]]:
    return [(f"shape/{name}", "metadata") for name in ("name", "signature", "doc")]
