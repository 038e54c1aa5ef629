"""Current values whose transaction has a core/confidence below 1: guesses, and links that a plugin worked out."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from factstore import Attribute, Store

from ._queue import Item

_ABOUT = """
    select e, a, v from facts where e in (
        select e from "core/confidence" where v < 1 and e not in (select factstore.voided())
    )
"""
_STILL_HELD = """
    select given, logged.e, logged.a, logged.v from unnest(%s::bigint[]) given,
         lateral (select e, a, v from factstore.log where tx = given and op = 'assert' and e <> given offset 0) logged
    where exists (select from facts where e = logged.e and a = logged.a and v = logged.v offset 0)
"""
_CLAIMS = (
    "select e, v, source, tx from factstore.claims(%s, %s::bigint[]) where kind = 'stated' order by rank"
)


def unsure_items(store: Store) -> Iterator[Item]:
    attributes = store.attributes()
    about: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for tx, a, v in store.rows(_ABOUT) if "core/confidence" in attributes else ():
        about[tx][a].append(v)
    # A document's statements have a confidence each, and their plugin lists them.
    ours = [tx for tx, facts in about.items() if not any(attributes[a].role == "bookkeeping" for a in facts)]
    held: dict[str, dict[tuple[int, Any], int]] = defaultdict(dict)
    for tx, e, a, text in store.rows(_STILL_HELD, [ours]) if ours else ():
        if attributes[a].unique != "identity" and attributes[a].role not in ("description", "issued_at"):
            held[a][e, attributes[a].parse(text)] = tx
    for ident, values in held.items():
        attribute, sources = attributes[ident], {}
        for e, text, source, tx in store.rows(_CLAIMS, [ident, sorted({e for e, _ in values})]):
            if tx not in about:  # another source is sure of it
                values.pop((e, attribute.parse(text)), None)
            sources[e, tx] = source
        for (e, v), tx in values.items():
            yield _item(store, e, attribute, v, tx, sources.get((e, tx)), about[tx])


def _item(
    store: Store,
    e: int,
    attribute: Attribute,
    v: Any,
    tx: int,
    source: int | None,
    about: dict[str, list[str]],
) -> Item:
    attributes = store.attributes()
    confidence, cited = Decimal(about["core/confidence"][0]), list(map(int, about.get("core/evidence", ())))
    is_link = any(attributes[a].role == "inferred" for a in about)
    remarks = [
        text
        for a, texts in about.items()
        for text in texts
        if attributes[a].type == "string" and not attributes[a].role
    ]
    how = (
        f"The link is a guess, matched by {remarks[0][:200]}"
        if is_link and remarks
        else "Its writer was not sure of it"
    )
    return {
        "kind": "link" if is_link else "value",
        "identity": (
            e,
            attribute.ident,
            v if is_link else tx,
            v if attribute.cardinality == "many" else None,
        ),
        "weight": (0.3 if is_link else 0.5) + 0.4 * float(1 - confidence),
        "e": e,
        "a": attribute.ident,
        "v": v,
        "reason": f"{how} (confidence {confidence}).",
        "verdicts": ("accept", "correct", "reject"),
        "sources": lambda: [{"document": document} for document in cited[:3]],
        "decide": partial(
            _decide, store, {"e": e, "a": attribute.ident, "v": v}, source, [] if is_link else cited
        ),
    }


def _decide(
    store: Store,
    old: dict[str, Any],
    source: int | None,
    cited: list[int],
    verdict: str,
    value: object,
    stamp: list[dict[str, Any]],
) -> int | None:
    """A source's claim is withdrawn, and a correction takes its place, at that source's date."""
    facts = [*stamp, *({"e": "tmp:tx", "a": "core/evidence", "v": document} for document in cited)]
    if verdict != "accept":
        facts.append(old | ({"op": "withdraw", "source": source} if source else {"op": "retract"}))
        if old["a"] == "core/same_as" and "core/not_same_as" in store.attributes():
            facts.append(old | {"a": "core/not_same_as"})  # or the pair would come back as likely duplicates
    if verdict != "correct" or source is None:
        return store.transact(facts + [old | {"v": value}] * (verdict == "correct")).tx
    sql = "select max(issued_at) from factstore.readings where source = %s and tx not in (select factstore.voided())"
    return store.transact(
        [*facts, old | {"v": value}], source=source, issued_at=store.rows(sql, [source])[0][0]
    ).tx
