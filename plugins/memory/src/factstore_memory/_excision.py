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
# From the history, since a forgotten copy still has its text there.
_OF_A_COPY = ["memory/entity", "memory/layer", "memory/content", "memory/project"]
_COPIES = r"""
    select distinct other.e from history."memory/entity" own join history."memory/entity" other using (v)
    where own.e = %(e)s and other.e <> own.e
      and array(select distinct v from history."memory/project" where e = other.e order by v)
       <> array(select distinct v from history."memory/project" where e = own.e order by v)
      and exists (select from history."memory/layer" a join history."memory/layer" b using (v)
                  where a.e = own.e and b.e = other.e)
      and exists (select from history."memory/content" a, history."memory/content" b
                  where a.e = own.e and b.e = other.e
                    and regexp_split_to_array(normalize(a.v), '\s+') = regexp_split_to_array(normalize(b.v), '\s+'))
    order by 1
"""
_MOST_MENTIONS = 20
_SHORTEST_QUOTE = 12
_QUOTING = f"""
    select m.id, m.layer, (select name from memory.entities where id = m.entity) from (
        select distinct kept.e from "memory/content" kept
        join history."memory/content" erased on strpos(kept.v, erased.v) > 0
        where erased.e = %(e)s and length(erased.v) >= {_SHORTEST_QUOTE} and kept.e <> all(%(going)s::bigint[])
        order by 1 limit {_MOST_MENTIONS}
    ) quoting, lateral (select * from memory.memories where id = quoting.e offset 0) m
"""


def further_erasures(
    reader: factstore.Reader, entity: int, attributes: Sequence[str] | None
) -> list[factstore.Erasure]:
    """An entity takes its memories and links with it, forgotten ones too. A memory takes its summaries,
    and the copies of it that other projects have.
    """
    if not _has_attribute(reader, "memory/content"):
        return []
    erasures, about = [], []
    if attributes is None:
        about = _referring(reader, _ABOUT, [entity])
    elif hashes := sorted({_HASH_OF[ident] for ident in attributes if ident in _HASH_OF} - set(attributes)):
        erasures.append(factstore.Erasure(entity, hashes))
    if attributes is None or "memory/content" in attributes:
        copies = _copies_of(reader, entity)
        if attributes is not None:
            erasures += [factstore.Erasure(e, attributes) for e in copies]
        else:
            about += copies
        about += _referring(reader, ["memory/summarizes"], [entity, *copies, *about])
        going = [entity, *copies, *about]
        corrected = reader.query(_CORRECTED, {"going": going}, reads=[_SUPERSEDED_BY]).rows
        erasures += [factstore.Erasure(e, [_SUPERSEDED_BY]) for (e,) in corrected]
    return erasures + [factstore.Erasure(e) for e in dict.fromkeys(about) if e != entity]


def _copies_of(reader: factstore.Reader, memory: int) -> list[int]:
    if not _has_attribute(reader, "memory/project"):
        return []
    return [e for (e,) in reader.query(_COPIES, {"e": memory}, reads=_OF_A_COPY).rows]


def _has_attribute(reader: factstore.Reader, ident: str) -> bool:
    return bool(reader.query('select e from "fs/ident" where v = %s', [ident], reads=[]).rows)


def memories_quoting(store: factstore.Store, going: Sequence[factstore.ToErase]) -> list[dict[str, object]]:
    """Those that stay and hold an excised memory's whole text, such as the request that a rule was taken from."""
    if "memory/content" not in going[0].facts:
        return []
    rows = store.rows(_QUOTING, {"e": going[0].e, "going": [one.e for one in going]})
    return [{"e": e, "title": f"Memory ({layer}) about {name}"} for e, layer, name in rows]


def _referring(reader: factstore.Reader, idents: list[str], targets: list[int]) -> list[int]:
    sql = " union ".join(
        f'select e from history."{ident}" where v = any(%(targets)s::bigint[])' for ident in idents
    )
    return sorted(e for (e,) in reader.query(sql, {"targets": targets}, reads=idents).rows)
