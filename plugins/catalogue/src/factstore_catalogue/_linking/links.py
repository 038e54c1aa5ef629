"""Reads links with who made them, and writes ours: one transaction for each kind and its evidence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from factstore import Store, TransactError, plugin_manager

from .._report import Doubt, Linked, Report, add_doubt
from .._sql import in_chunks, values_of
from .._writing import LoadLock

_FACTS_PER_TRANSACTION = 10_000

_OF_ENTITIES = """
    select given, link.v::text, link.tx from unnest(%s::bigint[]) given,
         lateral (select v, tx from "{attribute}" where e = given offset 0) link
"""
# The reverts that name no source's transaction and no other revert. They are a person's word on the links.
_BY_HAND = """
    select e from "fs/reverts" group by e
    having not bool_or(v in (select tx from factstore.readings) or v in (select e from "fs/reverts")
                       or v in (select cited.e from "core/evidence" cited join "fs/excised_entity" using (v)))
"""
_MAKERS = """
    select given, rule.v, (select v from "core/confidence" where e = given) from unnest(%s::bigint[]) given,
         lateral (select v from "catalogue/link_rule" where e = given offset 0) rule
"""
_RESTORING = f"""select e from "fs/reverts" where e = any (%s::bigint[]) except {_BY_HAND}"""
_CLAIMED_IN = """
    select distinct on (e) e, tx from (select %s::bigint[] as ids) given, factstore.claims(%s, ids)
    where kind = 'stated' and not upcoming order by e, rank desc
"""
_DOCUMENTS = """
    select given, cited.v from unnest(%s::bigint[]) given,
         lateral (select v from "core/evidence" where e = given offset 0) cited
    where exists (select from "document/hash" where e = cited.v)
"""
_LAST_RETRACTIONS = """
    select given, max(gone.tx) from unnest(%s::bigint[]) given,
         lateral (select tx from history."{attribute}" where e = given and op = 'retract' offset 0) gone
    where gone.tx not in (select factstore.voided()) group by given
"""
# Links of ours that someone else retracted or replaced, or reverted by hand, unless that was undone.
_TAKEN_AWAY = f"""
    select gone.e, gone.v::text from history."{{attribute}}" gone, lateral (
        select tx from history."{{attribute}}"
        where e = gone.e and v = gone.v and op = 'assert' and tx < gone.tx offset 0
    ) made
    where gone.op = 'retract' and gone.tx not in (select e from "fs/excised_entity")
      and (select v from "catalogue/link_rule" where e = gone.tx) is null
      and (select v from "catalogue/link_rule" where e = made.tx) is not null
      and (gone.tx not in (select factstore.voided())
           or (gone.tx in ({_BY_HAND}) and made.tx in (select factstore.voided())
               and exists (select from "fs/reverts" where e = gone.tx and v = made.tx)))
"""


class Stored(NamedTuple):
    """A link that the store has."""

    v: str
    rule: str | None  # None if a file or a person stated it
    confidence: Decimal | None
    tx: int


class Wanted(NamedTuple):
    """A link that a rule has worked out."""

    v: int | str
    rule: str
    confidence: Decimal
    how: str
    transactions: tuple[int, ...] = ()  # that stated what it rests on
    documents: tuple[int, ...] = ()


def identity_of(e: int, doubt: Doubt) -> dict[str, Any]:
    """What tells a doubt apart in the review queue. Other candidates make it a new one."""
    return {"kind": "link", "identity": (e, doubt.attribute, doubt.candidates)}


class Links:
    """Reads and writes links for one run.

    `documents` are this run's, which a transaction cites if it rests on no others.

    `orphans` are the entities that have a key only until their links are gone.
    """

    def __init__(self, store: Store, lock: LoadLock, documents: Sequence[int], report: Report) -> None:
        self.store, self.report = store, report
        self.orphans: set[int] = set()
        self._lock, self._documents = lock, documents
        self._taken_away: dict[str, set[tuple[int, str]]] = {}
        self._made: Counter[tuple[str, str, Decimal]] = Counter()

    def values(self, ident: str) -> Iterator[list[Any]]:
        return (row for row in values_of(self.store, ident) if row[0] not in self.orphans)

    def having(self, ident: str) -> set[int]:
        return {e for e, _, _ in self.values(ident)}

    def stored(self, attribute: str, entities: Collection[int] | None = None) -> dict[int, Stored]:
        if entities is None:
            found = list(values_of(self.store, attribute))
        else:
            found = self.store.rows(_OF_ENTITIES.format(attribute=attribute), [list(entities)])
        # A value that a revert brought back has that transaction, and is still its first maker's.
        restoring = {tx for (tx,) in in_chunks(self.store, _RESTORING, {tx for *_, tx in found})}
        restored = [e for e, _, tx in found if tx in restoring]
        made_in = {e: tx for e, _, tx in found} | dict(
            map(tuple, in_chunks(self.store, _CLAIMED_IN, restored, attribute))
        )
        makers = {
            tx: (rule, sure) for tx, rule, sure in in_chunks(self.store, _MAKERS, set(made_in.values()))
        }
        return {e: Stored(v, *makers.get(made_in[e], (None, None)), made_in[e]) for e, v, _ in found}

    def doubt(self, e: int, doubt: Doubt) -> None:
        """Reports it, unless a person has settled it in review."""
        if not (self._verdict_on and self._verdict_on(identity_of(e, doubt))):
            add_doubt(self.report, doubt)

    @cached_property
    def _verdict_on(self) -> Callable[[dict[str, Any]], object] | None:
        ask = getattr(plugin_manager().hook, "review_settled", None)
        return ask(store=self.store) if ask else None

    def was_taken_away(self, attribute: str, e: int, v: object) -> bool:
        if attribute not in self._taken_away:
            found = self.store.rows(_TAKEN_AWAY.format(attribute=attribute))
            self._taken_away[attribute] = {(entity, value) for entity, value in found}
        return (e, str(v)) in self._taken_away[attribute]

    def settle(
        self,
        attribute: str,
        stored: dict[int, Stored],
        wanted: dict[int, Wanted],
        rules: Collection[str],
        is_ref: bool = True,
    ) -> None:
        """Makes the links of these rules, among those `stored`, be the ones `wanted`. Others' links stay."""
        wanted = {e: link for e, link in wanted.items() if not self.was_taken_away(attribute, e, link.v)}
        gone = {}
        for e, old in stored.items():
            new = wanted.get(e)
            if old.rule not in rules or (new and old[:3] == (str(new.v), new.rule, new.confidence)):
                wanted.pop(e, None)
            else:
                gone[e] = old
                self.report.links_removed += new is None
        self._retract(attribute, gone, is_ref)
        self._assert(attribute, wanted)
        self.report.links = [Linked(*kind, count) for kind, count in self._made.items() if count]

    def _retract(self, attribute: str, gone: dict[int, Stored], is_ref: bool) -> None:
        """A retraction also cites what the link did, or under known_at it could come before it."""
        cited = self._cited_by({old.tx for old in gone.values()})
        groups: dict[tuple[str, frozenset[int]], list[dict[str, Any]]] = defaultdict(list)
        for e, old in gone.items():
            fact = {"e": e, "a": attribute, "v": int(old.v) if is_ref else old.v, "op": "retract"}
            groups[str(old.rule), frozenset([*self._documents, *cited[old.tx]])].append(fact)
        for (rule, documents), facts in groups.items():
            self._write(facts, {"catalogue/link_rule": rule}, documents)

    def _assert(self, attribute: str, wanted: dict[int, Wanted]) -> None:
        """A link is known from the date of the latest document that it cites, so each cites only its own.

        One that follows a retraction also cites what that did, or under known_at it could come before it.
        """
        retracted = dict(
            map(tuple, in_chunks(self.store, _LAST_RETRACTIONS.format(attribute=attribute), wanted))
        )
        cited = self._cited_by(
            {tx for link in wanted.values() for tx in link.transactions}.union(retracted.values())
        )
        groups: dict[tuple[Decimal, str, str, tuple[int, ...]], list[dict[str, Any]]] = defaultdict(list)
        for e, link in wanted.items():
            own = set(link.documents).union(*(cited[tx] for tx in link.transactions)) or set(self._documents)
            documents = tuple(sorted(own.union(cited[retracted[e]]) if e in retracted else own))
            groups[link.confidence, link.rule, link.how, documents].append(
                {"e": e, "a": attribute, "v": link.v, "was": None}
            )
        for (confidence, rule, how, documents), facts in sorted(groups.items(), reverse=True):
            about = {"catalogue/link_rule": rule, "catalogue/matched_by": how, "core/confidence": confidence}
            self._made[attribute, how, confidence] += self._write(facts, about, documents)

    def _cited_by(self, transactions: Iterable[int]) -> dict[int, list[int]]:
        cited = defaultdict(list)
        for tx, document in in_chunks(self.store, _DOCUMENTS, transactions):
            cited[tx].append(document)
        return cited

    def _write(self, facts: list[dict[str, Any]], about: dict[str, Any], documents: Iterable[int]) -> int:
        stamp = [{"e": "tmp:tx", "a": a, "v": v} for a, v in about.items()]
        stamp += [{"e": "tmp:tx", "a": "core/evidence", "v": e} for e in sorted(documents)]
        written = 0
        for start in range(0, len(facts), _FACTS_PER_TRANSACTION):
            self._lock.acquire()
            written += self._write_what_passes(facts[start : start + _FACTS_PER_TRANSACTION], stamp)
        return written

    def _write_what_passes(self, facts: list[dict[str, Any]], stamp: list[dict[str, Any]]) -> int:
        while facts:
            try:
                self.store.transact(facts + stamp)
                break
            except TransactError as refusal:
                refused = {error["index"] for error in refusal.errors}
                if None in refused or max(refused) >= len(facts):
                    raise
                if told := [error["message"] for error in refusal.errors if error.get("code") != "erased"]:
                    self.report.notes.append(
                        f"Links that the store refused: {len(told):,}. The first: {told[0]}"
                    )
                facts = [fact for index, fact in enumerate(facts) if index not in refused]
        return len(facts)
