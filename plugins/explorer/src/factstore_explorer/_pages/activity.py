"""Transactions: by actor and by document, what each changed, and how to undo it."""

import shlex
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from .._visit import NotFound, Visit

_PAGE, _FACTS, _SAMPLE, _DOCUMENTS = 25, 100, 1000, 15

# A bulk write is summed up from its first facts, or a page of them would take seconds.
_SUMMARIES = f"""
    select given, a, count(*) from unnest(%s::bigint[]) given,
         lateral (select a from factstore.log where tx = given and e <> tx limit {_SAMPLE}) sample
    group by 1, 2 order by 3 desc, 2
"""
_ACTORS = "select actor, count(*) from factstore.transactions group by 1 order by max(tx) desc limit 50"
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
    is_void: bool
    replaces_attribute: bool
    claims_as_of: datetime | None  # None unless it has a source
    about: list[tuple[str, str]] = field(default_factory=list)
    changed: dict[str, int] = field(default_factory=dict)
    undo: str | None = None


def _command(visit: Visit, *arguments: object) -> str:
    return shlex.join(["factstore", "revert", *map(str, arguments), "--store", visit.store.name])


def _transactions(visit: Visit, tests: list[str]) -> list[Transaction]:
    has_dates = {"core/evidence", "document/issued_at"} <= visit.attributes.keys()
    issued = _ISSUED.format("r.source") if has_dates else "null"
    claims_as_of = _READ_AS_OF.format(issued) if visit.has_claims else "null"
    params = []
    if visit.known_at:
        cited = _LATEST_EVIDENCE if has_dates else "null"
        tests = [*tests, f"coalesce({claims_as_of}, least(t.at, {cited})) <= %s"]
        params = [visit.known_at]
    sql = f"""select tx, actor, at, tx in (select factstore.voided()),
                     tx in (select tx from history."fs/replaced_by"), {claims_as_of}
              from factstore.transactions t where {" and ".join(tests) or "true"} order by tx desc limit {_PAGE + 1}"""
    found = {row[0]: Transaction(*row) for row in visit.recorded(sql, params)}
    for tx, a, count in visit.recorded(_SUMMARIES, [list(found)]):
        found[tx].changed[a] = count
    for tx, a, v in visit.recorded(_ABOUT, [list(found)]):
        found[tx].about.append((a, v))
    for one in found.values():
        idents = {a for a, _ in one.about}
        is_revert = "fs/reverts" in idents
        # A source's claims can be reverted even if they changed nothing.
        has_data = one.claims_as_of or not all(a.startswith("fs/") for a in one.changed)
        is_final = any(a.startswith("fs/") for a in idents) or one.replaces_attribute or not has_data
        one.is_void &= not is_revert
        one.undo = _command(visit, "--tx", one.tx) if is_revert or not (is_final or one.is_void) else None
    return list(found.values())


def _shared(visit: Visit, transactions: list[Transaction], more: set[int]) -> dict[str, Any]:
    refs = {ident for ident, attribute in visit.attributes.items() if attribute.type == "ref"}
    linked = {int(v) for one in transactions for a, v in one.about if a in refs}
    names = visit.names({*more, *linked, *(one.actor for one in transactions)})
    return {"refs": refs, "names": names, "sample": _SAMPLE}


def feed(visit: Visit) -> dict[str, Any]:
    actor, document, before = (visit.number(name) for name in ("actor", "document", "before"))
    has_evidence = "core/evidence" in visit.attributes
    tests = [f"actor = {actor}"] * bool(actor) + [f"tx < {before}"] * bool(before)
    if document:
        tests.append(
            f'tx in (select e from "core/evidence" where v = {document})' if has_evidence else "false"
        )
    found = _transactions(visit, tests)
    actors = visit.recorded(_ACTORS)
    latest = f'select v, count(*) from "core/evidence" group by 1 order by max(e) desc limit {_DOCUMENTS}'
    documents = visit.recorded(latest) if has_evidence else []
    content = _shared(
        visit, found, {*filter(None, (actor, document)), *(e for e, _ in (*actors, *documents))}
    )
    shown = found[:_PAGE]
    can_undo = (
        actor and not document and not before and visit.time == "now" and any(one.undo for one in shown)
    )
    return content | {
        "transactions": shown,
        "next": shown[-1].tx if len(found) > _PAGE else None,
        "actors": actors,
        "documents": documents,
        "actor": actor,
        "document": document,
        # By ID: a name is someone's text, and this is pasted into a shell.
        "undo": can_undo and _command(visit, "--actor", actor, "--since", shown[-1].tx - 1, "--dry-run"),
    }


def transaction(visit: Visit) -> dict[str, Any]:
    tx, skipped = visit.number("tx"), visit.number("skip")
    found = _transactions(visit, [f"tx = {tx}"])
    if not found:
        raise NotFound(f"There is no transaction {tx}{' at that time' if visit.when else ''}.")
    logged = f"from factstore.log where tx = {tx} and e <> tx"
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for a, op, count in visit.recorded(f"select a, op, count(*) {logged} group by 1, 2 order by 1"):
        counts[a][op] = count
    page = f"order by e, a, op desc, v offset {skipped} limit {_FACTS}"
    facts = visit.recorded(f"select e, a, left(v, 400), op {logged} {page}")
    linked = {int(v) for _, a, v, _ in facts if visit.attributes[a].type == "ref"}
    total = sum(count for by_op in counts.values() for count in by_op.values())
    return _shared(visit, found, {*linked, *(e for e, *_ in facts)}) | {
        "one": found[0],
        "counts": counts,
        "facts": facts,
        "total": total,
        "skipped": skipped,
        "next": skipped + _FACTS if skipped + _FACTS < total else None,
    }
