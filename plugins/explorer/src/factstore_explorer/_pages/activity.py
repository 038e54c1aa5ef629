"""Transactions: by actor and by document, what each changed, and how to undo it."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from .. import _undoing
from .._visit import NotFound, Visit
from . import statements

_PAGE, _FACTS, _SAMPLE, _CHOICES, _HEADLINES_SHOWN = 25, 100, 1000, 15, 5

# A bulk write is summed up from its first facts, or a page of them would take seconds.
_SUMMARIES = f"""
    select given, a, count(*) from unnest(%s::bigint[]) given,
         lateral (select a from factstore.log where tx = given and e <> tx limit {_SAMPLE}) sample
    group by 1, 2 order by 3 desc, 2
"""
_HEADLINES = 'select tx, e, op from history."{}" where tx = any (%s::bigint[]) order by e'
_ACTORS = "select actor, count(*) from factstore.transactions group by 1 order by max(tx) desc limit %s"
_DOCUMENTS = 'select v, count(*) from "core/evidence" group by 1 order by max(e) desc limit %s'
_ABOUT = """
    select given, a, v from unnest(%s::bigint[]) given, lateral (select a, v from facts where e = given offset 0) f
    where a not in ('fs/at', 'fs/actor') order by 2, 3
"""
_ISSUED = '(select v from "document/issued_at" where e = {})'
_READ_AS_OF = (
    "(select least(r.read_at, coalesce(r.issued_at, {})) from factstore.readings r where r.tx = t.tx)"
)
_LATEST_EVIDENCE = f"""(
    select max(coalesce({_ISSUED.format("cited.v")}, t.at)) from "core/evidence" cited where cited.e = t.tx)"""


@dataclass
class Transaction:
    tx: int
    actor: int
    at: datetime
    replaces_attribute: bool
    claims_as_of: datetime | None  # None unless it has a source
    about: list[tuple[str, str]] = field(default_factory=list)
    changed: dict[str, int] = field(default_factory=dict)
    headlines: list[tuple[int, str]] = field(default_factory=list)  # entities, with "assert" or "retract"
    is_void: bool = False
    undo: str | None = None
    undo_from_here: str | None = None


def _transactions(visit: Visit, tests: list[str], known_at: datetime | None) -> list[Transaction]:
    has_dates = {"core/evidence", "document/issued_at"} <= visit.attributes.keys()
    issued = _ISSUED.format("r.source") if has_dates else "null"
    claims_as_of = _READ_AS_OF.format(issued) if visit.has_claims else "null"
    params = []
    if known_at:
        cited = _LATEST_EVIDENCE if has_dates else "null"
        tests = [*tests, f"coalesce({claims_as_of}, least(t.at, {cited})) <= %s"]
        params = [known_at]
    sql = f"""select tx, actor, at, tx in (select tx from history."fs/replaced_by"), {claims_as_of}
              from factstore.transactions t where {" and ".join(tests) or "true"} order by tx desc limit {_PAGE + 1}"""
    found = {row[0]: Transaction(*row) for row in visit.recorded(sql, params)}
    for tx, a, count in visit.recorded(_SUMMARIES, [list(found)]):
        found[tx].changed[a] = count
    for tx, a, v in visit.recorded(_ABOUT, [list(found)]):
        found[tx].about.append((a, v))
    for ident in visit.shown_as["headline"] & visit.attributes.keys():
        for tx, e, op in visit.recorded(_HEADLINES.format(ident), [list(found)]):
            found[tx].headlines.append((e, op))
    reverted = visit.reverted(found)
    for one in found.values():
        idents = {a for a, _ in one.about}
        is_revert = "fs/reverts" in idents
        # A source's claims can be reverted even if they changed nothing.
        has_data = one.claims_as_of or not all(a.startswith("fs/") for a in one.changed)
        is_final = any(a.startswith("fs/") for a in idents) or one.replaces_attribute or not has_data
        one.is_void = one.tx in reverted
        if not one.is_void and (is_revert or not is_final):
            one.undo = _undoing.command(visit, "--tx", one.tx)
    return list(found.values())


def _shared(visit: Visit, transactions: list[Transaction], more: set[int]) -> dict[str, Any]:
    linked = {int(v) for one in transactions for a, v in one.about if a in visit.refs}
    linked |= {e for one in transactions for e, _ in one.headlines[:_HEADLINES_SHOWN]}
    return {
        "most_headlines": _HEADLINES_SHOWN,
        "names": visit.names({*more, *linked, *(one.actor for one in transactions)}),
        "sample": _SAMPLE,
    }


def _bookkeeping(visit: Visit) -> set[str]:
    """Attributes whose changes would bury those that a person cares about."""
    headlined = tuple(f"{ident.partition('/')[0]}/" for ident in visit.shown_as["headline"])
    return visit.shown_as["internal"] | {
        a.ident for a in visit.attributes.values() if a.role == "bookkeeping" or a.ident.startswith(headlined)
    }


def feed(visit: Visit) -> dict[str, Any]:
    actor, document, before = (visit.number(name) for name in ("actor", "document", "before"))
    has_evidence = "core/evidence" in visit.attributes
    tests = [f"actor = {actor}"] * bool(actor) + [f"tx < {before}"] * bool(before)
    if document:
        tests.append(
            f'tx in (select e from "core/evidence" where v = {document})' if has_evidence else "false"
        )
    found, most = _transactions(visit, tests, visit.known_at), visit.most(_CHOICES)
    actors = visit.recorded(_ACTORS, [most + 1])
    documents = visit.recorded(_DOCUMENTS, [most + 1]) if has_evidence else []
    content = _shared(
        visit, found, {*filter(None, (actor, document)), *(e for e, _ in (*actors, *documents))}
    )
    shown, bookkeeping = found[:_PAGE], _bookkeeping(visit)
    can_undo = actor and not document and visit.time == "now"
    final = _undoing.last_final(visit, actor) if can_undo else 0
    for one in shown:
        values = {a: count for a, count in one.changed.items() if a not in bookkeeping}
        one.changed = values if values or one.headlines else one.changed
        if can_undo and one.tx > final:
            one.undo_from_here = _undoing.command_from(visit, actor, one.tx)
    return content | {
        "transactions": shown,
        "next": shown[-1].tx if len(found) > _PAGE else None,
        "actors": actors,
        "documents": documents,
        "most": most,
        "actor": actor,
        "document": document,
        "offers": _undoing.offers(visit, actor, final) if can_undo else [],
        "final": final,
    }


def transaction(visit: Visit) -> dict[str, Any]:
    tx, skipped = visit.number("tx"), visit.number("skip")
    # A value that was known on a date may have been logged by a transaction whose source is later.
    found = _transactions(visit, [f"tx = {tx}"], None)
    if not found:
        raise NotFound(f"There is no transaction {tx}{' at that time' if visit.time == 'as_of' else ''}.")
    said, named = statements.listed(visit, statements.said(visit, "transaction", tx, tx))
    logged = f"from factstore.log where tx = {tx} and e <> tx"
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for a, op, count in visit.recorded(f"select a, op, count(*) {logged} group by 1, 2 order by 1"):
        counts[a][op] = count
    hidden = set() if visit.text("all") else counts.keys() & _bookkeeping(visit)
    left_out = sum(count for a in hidden for count in counts.pop(a).values())
    page = f"and a <> all (%s::text[]) order by e, a, op desc, v offset {skipped} limit {_FACTS}"
    rows = visit.recorded(f"select e, a, v, op {logged} {page}", [list(hidden)])
    facts = [(e, a, visit.attributes[a].parse(v), op) for e, a, v, op in rows]
    linked = {v for _, a, v, _ in facts if a in visit.refs}
    total = sum(count for by_op in counts.values() for count in by_op.values())
    return (
        _shared(visit, found, {*linked, *named, *(e for e, *_ in facts)})
        | said
        | {
            "one": found[0],
            "counts": counts,
            "facts": facts,
            "total": total,
            "left_out": left_out,
            "skipped": skipped,
            "next": skipped + _FACTS if skipped + _FACTS < total else None,
        }
    )
