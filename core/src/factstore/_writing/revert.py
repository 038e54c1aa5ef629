"""`revert`: one transaction that takes others back. sql/routines/85_revert.sql works out its facts."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._model import limits
from .._model.errors import Conflict, PermissionDenied, QueryError, RevertError, TransactError
from .._model.results import Fact, Guard, LeftAlone, RevertResult, TransactResult
from .._model.values import BadValue, encode_id, plain_array, show, text_array
from .._plugins.calling import collect
from .._plugins.extension import Reversal
from .._postgres.session import Session
from .._reading.changes import actor_named, last_before
from .._reading.reader import Reader, facts_about, former_holders
from .._sdk.retry import retry_on_conflict
from .._vocabulary.catalog import Vocabulary
from .transact import transact_listed

if TYPE_CHECKING:
    from .._sdk.store import Store

_DENIED = "This credential may not revert. Use a writer's for its own work, or an owner's for anyone's."
_SCOPE = "SELECT factstore.revert_scope(%s, %s, %s, %s)"
_SCOPE_OF_SOURCES = "SELECT factstore.revert_scope_of_sources(%s, %s)"
_IN_USE = "has built on this entity"
_REASONS = {
    "changed": "transaction {} has changed it since",
    "in_use": f"transaction {{}} {_IN_USE}",
    "vocabulary": "attributes and actors never go back",
}


def revert(
    store: "Store",
    session: Session,
    tx: object,
    actor: object,
    since: object,
    file: object,
    source: Any,
    dry_run: object,
) -> RevertResult:
    if not isinstance(dry_run, bool):
        raise RevertError("dry_run must be True or False.")
    if sum(given is not None for given in (tx, actor, file, source)) != 1 or (actor is None) != (
        since is None
    ):
        raise RevertError(
            "Give either tx, file, source, or both actor and since. since=0 means all of the actor's work."
        )
    if tx is None and actor is None:
        scope = _SCOPE_OF_SOURCES, [plain_array(_sources(store, session, file, source))]
    else:
        scope = _SCOPE, _selection(session, tx, actor, since)
    result = retry_on_conflict(lambda: _attempt(store, session, scope, tx, dry_run), error=RevertError)
    if result.tx is None:
        return result
    collect("after_revert", store=store, result=result)
    return _release_keys(store, session, result)


def _release_keys(store: "Store", session: Session, result: RevertResult) -> RevertResult:
    """A key that was left for other values goes after all if a plugin has just taken those away."""
    attributes = session.cached_vocabulary().attributes
    keys = [
        one for one in result.left if one.reason.endswith(_IN_USE) and attributes[one.a].unique == "identity"
    ]
    if not keys or not session.has_claims() or store.head() == result.tx:
        return result
    pairs = [plain_array(one.e for one in keys), text_array([one.a for one in keys])]
    gone = set(
        map(tuple, session.write("SELECT * FROM factstore.release_keys(%s, %s)", pairs, denied=_DENIED))
    )
    return replace(
        result,
        facts=[
            *result.facts,
            *(Fact(one.e, one.a, one.v, "retract") for one in keys if (one.e, one.a) in gone),
        ],
        left=[one for one in result.left if (one.e, one.a) not in gone],
    )


def _selection(session: Session, tx: object, actor: object, since: object) -> list[Any]:
    try:
        if tx is not None:
            return [int(encode_id(tx)), None, None]
        return [None, actor_named(session, actor), last_before(session, since)]
    except (BadValue, QueryError) as problem:
        raise RevertError(f"Nothing was reverted: {str(problem).rstrip('.')}.") from None


def _sources(store: "Store", session: Session, file: object, source: Any) -> list[int]:
    session.require_claims("Reverting a file or a source")
    if source is not None:
        try:
            [e] = Reader(session).resolve([source])
        except QueryError as problem:
            raise RevertError(f"Nothing was reverted. {problem}") from None
        if e is None and isinstance(source, list | tuple):
            return former_holders(session, *session.vocabulary().lookup(source)) or _no_source(show(source))
        return [e] if e else _no_source(show(source))
    if not isinstance(file, str | os.PathLike):
        raise RevertError(f"file must be a path, not {show(file)}.")
    if Path(file).is_dir():
        raise RevertError(
            f"{file} is a folder. Revert its files one by one, or the run by its actor and since."
        )
    failed: set[str] = set()
    found = [one.item for one in collect("find_sources", failed, store=store, path=Path(file))]
    if failed:
        raise RevertError(f"The plugin {min(failed)} could not read {file}, so nothing was reverted.")
    return found or _no_source(f"{file}, as it is now,")


def _no_source(name: str) -> list[int]:
    raise RevertError(
        f"Nothing was reverted: {name} is no source of this store. It was never read, has changed since, "
        "or is reverted already. `factstore changes` shows what each transaction cites."
    )


def _attempt(
    store: "Store", session: Session, scoping: tuple[str, list[Any]], tx: object, dry_run: bool
) -> RevertResult:
    sql, selection = scoping
    [(scope,)] = session.read(sql, [*selection, limits.FACTS_PER_REVERT], denied=_DENIED)
    _refuse_objections(scope, tx)
    if not scope["changes_anything"]:
        return RevertResult(None, [], [], [], dry_run)

    named, vocabulary = scope["named"], session.vocabulary()
    planned, left, cited = _plan(session, vocabulary, named)
    reader = Reader(session, scope["head"])
    facts, unsettled = _amended(store, vocabulary, Reversal(reader, named, planned))
    entities = {one.e for one in left}.union(fact.e for fact in facts)
    read = reader._guard() or Guard(reader.as_of)
    guard = Guard(reader.as_of, ["fs/reverts", *read.attributes], [*entities, *read.entities])
    marks = [Fact("tmp:tx", "fs/reverts", tx) for tx in named]
    if evidence := vocabulary.with_role("evidence"):
        marks += [Fact("tmp:tx", evidence, source) for source in cited]
    while True:
        try:
            written = transact_listed(session, [*facts, *marks], dry_run, guard, is_revert=True)
            if unsettled and written.tx and vocabulary.has_claims:
                pairs = [plain_array(f.e for f in unsettled), text_array([f.a for f in unsettled])]
                session.write("SELECT factstore.leave_unsettled(%s, %s)", pairs, denied=_DENIED)
            return _report(written, named, facts, left)
        except Conflict:
            raise
        except TransactError as error:
            # What a check or an invariant refuses today stays as it is.
            refused = {p["index"]: p["message"] for p in reversed(error.errors)}
            if fatal := [text for index, text in refused.items() if index is None or index >= len(facts)]:
                raise RevertError(f"Nothing was reverted: {fatal[0]}") from None
            _refuse_keyless(
                session, vocabulary, {facts[i]: text for i, text in refused.items()}, reader.as_of
            )
            left += [LeftAlone(facts[i].e, facts[i].a, facts[i].v, refused[i]) for i in sorted(refused)]
            unsettled += [facts[index] for index in refused]
            facts = [fact for index, fact in enumerate(facts) if index not in refused]


def _refuse_objections(scope: Mapping[str, Any], tx: object) -> None:
    if tx is not None and not scope["named"]:
        raise RevertError(f"{tx} is not a transaction. `factstore changes` lists them.")
    if scope["objection"] == "not_own":
        raise PermissionDenied("Only an owner credential may revert another actor's work.")
    if scope["objection"]:
        raise RevertError(
            "Installing a pack, retiring a check, moving an attribute, an excision and lifting an erasure "
            "cannot be reverted. Name other transactions."
        )
    if scope["facts"] > limits.FACTS_PER_REVERT:
        raise RevertError(
            "A revert takes at most 2,000,000 facts. Revert the newest first, with a later since."
        )


def _plan(
    session: Session, vocabulary: Vocabulary, named: list[int]
) -> tuple[list[Fact], list[LeftAlone], list[int]]:
    """The facts, what is left alone, and the sources of the values that come back."""
    facts, left, cited = [], [], []
    for e, number, text, step, by_tx in session.read(
        "SELECT * FROM factstore.revert_plan(%s)", [plain_array(named)]
    ):
        if step == "cite":
            cited.append(e)
            continue
        a, v = vocabulary.decode(number, text)
        if step in _REASONS:
            left.append(LeftAlone(e, a, v, _REASONS[step].format(by_tx)))
        else:
            facts.append(Fact(e, a, v, "assert" if step == "assert" else "retract"))
    return facts, left, cited


def _amended(store: "Store", vocabulary: Vocabulary, reversal: Reversal) -> tuple[list[Fact], list[Fact]]:
    """All the facts, and those of them that plugins gave."""

    def slot(fact: Fact) -> tuple[Any, ...]:
        is_many = vocabulary.attributes[fact.a].cardinality == "many"
        return (fact.e, fact.a, fact.v) if is_many else (fact.e, fact.a)

    failed: set[str] = set()
    amendments = {}
    for found in collect("extend_revert", failed, store=store, reversal=reversal):
        fact = found.item
        if isinstance(fact, Fact) and isinstance(fact.e, int) and fact.a in vocabulary.attributes:
            amendments[slot(fact)] = fact
        else:
            failed.add(found.plugin)
    if failed:
        raise RevertError(
            f"The plugin {min(failed)} could not say what else must change, so nothing was reverted."
        )
    kept: Iterable[Fact] = (
        (f for f in reversal.facts if slot(f) not in amendments) if amendments else reversal.facts
    )
    return [*kept, *amendments.values()], list(amendments.values())


def _refuse_keyless(session: Session, vocabulary: Vocabulary, refused: dict[Fact, str], as_of: int) -> None:
    """An entity that came back without its key would be counted beside the one that has the key now."""
    keys = {
        f.e: text
        for f, text in refused.items()
        if f.op == "assert" and vocabulary.named(f.a).unique != "none"
    }
    identities = [number for number, attribute in vocabulary.by_number.items() if attribute.unique != "none"]
    if keyless := keys.keys() - {row[0] for row in facts_about(session, keys, identities, as_of)}:
        e = min(keyless)
        raise RevertError(f"Nothing was reverted, because entity {e} cannot have its key back: {keys[e]}")


def _report(
    written: TransactResult, named: list[int], facts: list[Fact], left: list[LeftAlone]
) -> RevertResult:
    unchanged = set(written.unchanged)
    changes = [fact for index, fact in enumerate(facts) if index not in unchanged]
    return RevertResult(written.tx, named, changes, left, written.dry_run)
