"""What must be erased along with an entity or a memory."""

from collections.abc import Sequence

import factstore

_ABOUT = ["memory/entity", "memory_link/from", "memory_link/to"]
# A hash would confirm a guess at the text that it was made from.
_HASH_OF = {
    "memory/content": "memory/hash",
    "memory_entity/name": "memory_entity/hash",
    "memory_entity/key": "memory_entity/hash",
    "memory_link/relation": "memory_link/hash",
}
_SUPERSEDED_BY = "memory/superseded_by"
# What a memory corrected comes back, as when it is forgotten, unless it was corrected in turn.
_CORRECTED = f"""
    select e from "{_SUPERSEDED_BY}" link where v = any(%(going)s::bigint[]) and e <> all(%(going)s::bigint[])
    and not exists (select from "{_SUPERSEDED_BY}" where e = link.v) order by e
"""


def further_erasures(
    reader: factstore.Reader, entity: int, attributes: Sequence[str] | None
) -> list[factstore.Erasure]:
    """An entity takes its memories and links with it, forgotten ones too. A memory takes its summaries."""
    if not reader.query('select e from "fs/ident" where v = %s', ["memory/content"], reads=[]).rows:
        return []
    erasures, about = [], []
    if attributes is None:
        about = _referring(reader, _ABOUT, [entity])
    elif hashes := sorted({_HASH_OF[ident] for ident in attributes if ident in _HASH_OF} - set(attributes)):
        erasures.append(factstore.Erasure(entity, hashes))
    if attributes is None or "memory/content" in attributes:
        about += _referring(reader, ["memory/summarizes"], [entity, *about])
        going = [entity, *about]
        corrected = reader.query(_CORRECTED, {"going": going}, reads=[_SUPERSEDED_BY]).rows
        erasures += [factstore.Erasure(e, [_SUPERSEDED_BY]) for (e,) in corrected]
    return erasures + [factstore.Erasure(e) for e in dict.fromkeys(about) if e != entity]


def _referring(reader: factstore.Reader, idents: list[str], targets: list[int]) -> list[int]:
    sql = " union ".join(
        f'select e from history."{ident}" where v = any(%(targets)s::bigint[])' for ident in idents
    )
    return sorted(e for (e,) in reader.query(sql, {"targets": targets}, reads=idents).rows)
