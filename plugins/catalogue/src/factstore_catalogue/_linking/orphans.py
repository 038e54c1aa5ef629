"""Takes our links off the entities that nothing names any more, since a link would keep their keys alive."""

from collections import defaultdict

from factstore import RevertResult, Store

from .._sql import in_chunks
from .links import Links

_LINKED = """
    select link.e, link.v::text from unnest(%s::bigint[]) given,
         lateral (select e, v from "{attribute}" where {end} = given offset 0) link
"""
_EVER_KEYED = """
    select given from unnest(%s::bigint[]) given
    where exists (select from history.facts where e = given and a = any (%s) offset 0)
"""
# The entities that still have a key from a source or a person.
# One that a link rule gave them, such as an FNSKU, doesn't count.
_NAMED = """
    select distinct claim.e from factstore.claims(null, %s::bigint[]) claim
    where claim.kind in ('stated', 'named') and claim.a = any (%s)
      and (select v from "catalogue/link_rule" where e = claim.tx) is null
      and exists (select from facts where e = claim.e and a = claim.a offset 0)
"""


def rules_used(store: Store) -> set[str]:
    """Each is named by a key and the attribute that it writes, with a space between."""
    return {name for (name,) in store.rows('select distinct v from "catalogue/link_rule"')}


def unlink_orphans(links: Links, result: RevertResult) -> None:
    """Also leaves them out of whatever `links` works out afterwards."""
    store, rules = links.store, rules_used(links.store)
    attributes = store.attributes()
    keys = {ident for ident, one in attributes.items() if one.unique == "identity"}
    written = {ident for name in rules for ident in name.split()[1:2] if ident in attributes}
    refs = {ident for ident in written if attributes[ident].type == "ref"}

    keyed = {one.e for one in result.left if one.a in keys}
    suspects = keyed | {f.e for f in result.facts if f.a in keys and f.op == "retract"}
    for fact in result.facts:  # a link that comes back may have lost an end meanwhile
        if fact.a in written and fact.op == "assert":
            suspects.update([fact.e, fact.v] if fact.a in refs else [fact.e])

    holders: dict[int, set[tuple[str, int]]] = defaultdict(set)
    for attribute in written:
        for end in ("e", "v") if attribute in refs else ("e",):
            for e, v in in_chunks(store, _LINKED.format(attribute=attribute, end=end), suspects):
                holders[e if end == "e" else int(v)].add((attribute, e))
    asked = keyed | {e for (e,) in in_chunks(store, _EVER_KEYED, holders.keys() - keyed, sorted(keys))}
    links.orphans = asked - {e for (e,) in in_chunks(store, _NAMED, asked, sorted(keys))}

    affected: dict[str, set[int]] = defaultdict(set)
    for orphan in links.orphans:
        for attribute, e in holders.get(orphan, ()):
            affected[attribute].add(e)
    for attribute, entities in sorted(affected.items()):
        links.settle(attribute, links.stored(attribute, entities), {}, rules, is_ref=attribute in refs)
