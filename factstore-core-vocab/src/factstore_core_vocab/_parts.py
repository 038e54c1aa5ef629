"""A part's key often has its whole's key in it, as #5/A has #5. Erasing the one must erase the other."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from factstore import Erasure, Reader

_KEYS = """
    select c.e, c.a, c.v from {values} c where c.a in (
        select ident.v from "fs/ident" ident join "fs/unique" is_key using (e) join "fs/type" type using (e)
        where is_key.v = 'identity' and (type.v = 'string' or c.e = %(e)s))
"""
_WITH_CLAIMS = """factstore.ever_claimed(
    array(select e from factstore.ever_claimed(array[%(e)s::bigint], 'core/part_of')) || %(e)s::bigint)"""
# For a store whose format has no claims yet.
_FROM_HISTORY = """(select * from history.facts
    where e = any (array(select e from history."core/part_of" where v = %(e)s) || %(e)s::bigint))"""
_RELATED_KEYS = """
    select ident.v from "fs/ident" ident join "fs/unique" is_key using (e) join "fs/type" type using (e)
    where is_key.v = 'identity' and type.v = 'string' and starts_with(ident.v, %s) and ident.v <> %s
"""
# '0' is the character after '/'.
_UNATTACHED = """
    select distinct e from history."{ident}" key where v > %(key)s || '/' and v < %(key)s || '0'
    and not exists (select from history."core/part_of" where e = key.e)
"""


def keys_of_parts(reader: Reader, whole: int, attributes: Sequence[str] | None) -> list[Erasure]:
    """The identity attributes, of the parts that it has ever had, with a value that spells an erased key."""
    if reader.resolve([["fs/ident", "core/part_of"]]) == [None]:
        return []
    [[has_claims]] = reader.query("select to_regproc('factstore.ever_claimed') is not null", reads=[]).rows
    sql = _KEYS.format(values=_WITH_CLAIMS if has_claims else _FROM_HISTORY)
    keys = reader.query(sql, {"e": whole}, reads=["core/part_of"]).rows
    erased = [(a, v) for e, a, v in keys if e == whole and (attributes is None or a in attributes)]
    if not erased:
        return []
    either = "|".join(re.escape(v) for _, v in erased)
    spells = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])").search
    found: dict[int, set[str]] = defaultdict(set)
    for e, a, v in keys:
        if e != whole and spells(v):
            found[e].add(a)
    for e, a in _unattached(reader, erased):
        found[e].add(a)
    return [Erasure(e, sorted(idents)) for e, idents in sorted(found.items())]


def _unattached(reader: Reader, keys: list[tuple[str, str]]) -> Iterator[tuple[int, str]]:
    """Lines that nobody has made a part of anything, but whose key is KEY/... in a namespace like the whole's."""
    for a, key in keys:
        for (ident,) in reader.query(_RELATED_KEYS, [a.partition("/")[0], a], reads=[]).rows:
            found = reader.query(_UNATTACHED.format(ident=ident), {"key": key}, reads=[ident]).rows
            yield from ((e, ident) for (e,) in found)
