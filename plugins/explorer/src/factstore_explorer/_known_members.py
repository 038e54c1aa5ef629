"""A page of a kind's entities as known on a date, found without ranking the whole kind."""

from ._kinds import Kind, Kinds
from ._visit import Visit

_TRIED = 3  # for each that is wanted


def first_members(visit: Visit, kinds: Kinds, kind: Kind, after: int, count: int) -> list[int] | None:
    """The first `count` after an ID, or as many as there are. None if too few of the next IDs were known.

    It ranks the next entities that have ever held the kind's key, and those between them that were only claimed to.
    """
    if kind.rivals and not kind.relation:
        return None
    leaders = kind.leaders if kind.relation else kinds.with_replaced(kind.leaders[0])
    tried = _TRIED * count
    logged = (
        f"""(select e from history."{a}" where e > {after} and op = 'assert' order by e limit {tried})"""
        for a in leaders
    )
    sql = f"select e from ({' union all '.join(logged)}) logged order by e limit {tried}"
    ever = [e for (e,) in visit.recorded(sql)]
    last = ever[-1] if len(ever) == tried else visit.tx
    between = f"e > {after} and e <= {last} and e <> all (%(ever)s::bigint[])"
    claimed = visit.rows(
        " union ".join(f'select e from "{a}" where {between}' for a in leaders), {"ever": ever}
    )
    survivors = _survivors(visit) if kind.relation else {}
    candidates = {*ever, *(e for (e,) in claimed)}
    candidates |= {e for pair in survivors.items() if after < pair[1] <= last for e in pair}

    def holders(ident: str) -> set[int]:
        view = visit.values_of(ident, candidates) if kind.relation else kinds.view(ident, list(candidates))
        return {survivors.get(e, e) for (e,) in visit.rows(f"select distinct e from {view} one")}

    if not candidates:
        return []
    groups = list(map(holders, kind.needs or kind.leaders))
    members = set.intersection(*groups) if kind.needs else set.union(*groups)
    found = sorted(e for e in members if after < e <= last)[:count]
    return found if len(found) == count or last == visit.tx else None


def _survivors(visit: Visit) -> dict[int, int]:
    """What each duplicate was known to be merged into. Those in a circle of merges stay apart, as in a kind."""
    same_as = next((a.ident for a in visit.attributes.values() if a.role == "same_as"), None)
    rows = visit.rows(f'select e, min(v) from "{same_as}" group by e') if same_as else []
    links = {row[0]: row[1] for row in rows}
    found = {}
    for duplicate in links:
        e, passed = duplicate, set()
        while e in links and e not in passed:
            passed.add(e)
            e = links[e]
        if e not in links:
            found[duplicate] = e
    return found
