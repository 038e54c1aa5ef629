"""`transact` and `check`: parse, run the checks, make the one call, and report."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from .._model import limits
from .._model.errors import Conflict, Forbidden, TransactError
from .._model.results import Fact, Guard, TransactResult
from .._model.values import BadValue, encode_id, plain_array, text_array
from .._postgres.session import Prepared, Session
from .._reading.reader import Reader
from .._vocabulary.catalog import Vocabulary
from .call import CREATING_LOOKUP, LOOKUP, TEMPORARY, THIS_TX, Call, listed
from .checks import Checks
from .messages import ERASED, FORBIDDEN, Explainer
from .sourcing import Sourcing, sourcing_of
from .upkeep import after_write

_CALL = Prepared(f"CALL factstore.transact({', '.join(f'${n}' for n in range(1, 16))}, NULL)")
_CALL_WITH_CLAIMS = Prepared(
    f"CALL factstore.transact_claims({', '.join(f'${n}' for n in range(1, 21))}, NULL)"
)
_DENIED = "This credential may not write. Make a writer credential with: factstore actor STORE NAME"
_GUARD_BROKEN = "Something that this call rests on changed after transaction {}. Read it again, then retry."
_RETRY_SECONDS = 30.0


def transact(
    session: Session,
    facts: object,
    dry_run: bool,
    guard: Guard | None,
    source: object = None,
    issued_at: object = None,
    series: object = None,
) -> TransactResult:
    """`Store.transact`. A dry run returns its problems, where a real one raises them."""
    try:
        with refusing_bad_values():
            if not isinstance(dry_run, bool):
                raise BadValue("dry_run must be True or False.")
            sourcing = sourcing_of(source, issued_at, series)
            return transact_listed(session, listed(facts), dry_run, guard, sourcing=sourcing)
    except TransactError as error:
        return refused(error, dry_run)


def refused(error: TransactError, dry_run: bool) -> TransactResult:
    """Raises the error, or for a dry run returns its problems."""
    if dry_run is not True:
        raise error
    result = TransactResult(None, None, {}, True, error.errors, error.unknown_attributes)
    return result._defer(lookups=list, facts=list, unchanged=list)


@contextmanager
def refusing_bad_values() -> Iterator[None]:
    """Turns a BadValue that is about no single fact into the refusal of the whole call."""
    try:
        yield
    except BadValue as problem:
        raise TransactError(_as_errors([(None, str(problem))])) from None


@refusing_bad_values()
def transact_listed(
    session: Session,
    facts: list[Any],
    dry_run: bool,
    guard: Guard | None,
    *,
    is_revert: bool = False,
    sourcing: Sourcing | None = None,
) -> TransactResult:
    """Parses, checks and sends the facts, again if the vocabulary or what a validator read has changed."""
    vocabulary = session.cached_vocabulary()
    give_up_at = time.monotonic() + _RETRY_SECONDS
    pause = 0.002
    while True:
        call, reader = Call(vocabulary, facts, is_revert, sourcing), Reader(session)
        refused_keys = Checks.of(session.name, vocabulary).run(call, reader)
        if guard and not set(guard.attributes) <= vocabulary.attributes.keys():
            vocabulary = _with_guarded_attributes(session, guard)
            continue
        # A call with problems is still sent, as a dry run, to find the ones that only the store knows.
        outcome = _send(session, call, dry_run or bool(call.problems), combined(guard, reader._guard()))
        if "stale" in outcome:
            vocabulary = session.vocabulary()
        elif "guard_broken" not in outcome:
            return report(call, outcome, refused_keys, dry_run)
        else:
            # If the caller's own guard holds, it was a validator's reading that went stale.
            outcome = _send(session, Call(session.vocabulary(), []), True, guard) if guard else {}
            if is_revert or "guard_broken" in outcome or time.monotonic() > give_up_at:
                basis = guard.basis if guard else reader.as_of
                raise Conflict(_as_errors([(None, _GUARD_BROKEN.format(basis))]))
            if guard and "head" in outcome:
                guard = Guard(outcome["head"], guard.attributes, guard.entities)
            time.sleep(random.uniform(0, pause))
            pause = min(2 * pause, 0.25)


def _with_guarded_attributes(session: Session, guard: Guard) -> Vocabulary:
    """A fresh vocabulary, which must have the guard's attributes: a misspelt one would guard nothing."""
    vocabulary = session.vocabulary()
    try:
        for ident in guard.attributes:
            vocabulary.named(ident)
    except BadValue as problem:
        raise BadValue(f"In the guard: {problem}.") from None
    return vocabulary


def combined(*given: Guard | None) -> Guard | None:
    guards = [guard for guard in given if guard]
    if not guards:
        return None
    attributes = [ident for guard in guards for ident in guard.attributes]
    return Guard(
        min(guard.basis for guard in guards), attributes, [e for guard in guards for e in guard.entities]
    )


def guard_parameters(guard: Guard | None) -> list[object]:
    if guard is None:
        return [None, "{}", "{}"]
    try:
        basis = "0" if guard.basis == 0 else encode_id(guard.basis)
        return [basis, text_array(list(guard.attributes)), plain_array(map(encode_id, guard.entities))]
    except BadValue as problem:
        raise BadValue(f"In the guard: {problem}.") from None


def _send(session: Session, call: Call, dry_run: bool, guard: Guard | None) -> dict[str, Any]:
    return send(session, call, parameters_of(call, dry_run) + guard_parameters(guard), dry_run)


def parameters_of(call: Call, dry_run: bool) -> list[object]:
    """The procedure's parameters, without the guard's, which come last."""
    arrays = call.arrays()
    size = sum(len(array) for array in arrays if isinstance(array, str))
    # A character takes up to four bytes, so most calls need no exact count.
    if size > limits.TRANSACTION_BYTES // 4 and (
        sum(len(text.encode()) for text in call.values + call.keys) > limits.TRANSACTION_BYTES
    ):
        raise BadValue("A transaction takes at most 256 MB of values. Split it over several calls.")
    return [call.vocabulary.revision, dry_run, *arrays]


def send(session: Session, call: Call, parameters: list[object], dry_run: bool) -> dict[str, Any]:
    if call.has_claims:
        session.require_claims("Writing what a source says")
    sql = _CALL_WITH_CLAIMS if call.has_claims else _CALL
    [(reply,)] = (session.read if dry_run else session.write)(sql, parameters, denied=_DENIED)
    outcome: dict[str, Any] = reply
    if tx := outcome.get("tx"):
        after_write(session, call, outcome["head"], tx, len(outcome["logged"] or ()))
    return outcome


def _as_errors(problems: list[tuple[int | None, str]]) -> list[dict[str, Any]]:
    ordered = sorted(dict.fromkeys(problems), key=lambda problem: -1 if problem[0] is None else problem[0])
    return [
        {"index": index, "message": message} | ({"code": "erased"} if message.endswith(ERASED) else {})
        for index, message in ordered
    ]


def report(
    call: Call, outcome: dict[str, Any], refused_keys: dict[int, str], dry_run: bool
) -> TransactResult:
    """The result that Postgres's reply stands for. Raises the call's problems, if it has any."""
    ids: list[int] = outcome["ids"] or []
    found = outcome.get("problems", [])
    if call.problems or found:
        codes = {problem["code"] for problem in found}
        is_conflict = codes == {"was"} and not call.problems
        kind = Forbidden if codes & FORBIDDEN else Conflict if is_conflict else TransactError
        problems = [*call.problems, *Explainer(call, ids, refused_keys).explain(found)]
        raise kind(_as_errors(problems), list(call.unknown_attributes))

    head, tx = outcome["head"], outcome.get("tx")
    logged: list[int] = outcome.get("logged") or []

    # An entity that was not created after all has no ID to show.
    shown = ids if tx else [e if e <= head else call.as_given(slot) for slot, e in enumerate(ids, 1)]
    tempids = {}
    if tx and (TEMPORARY in call.kinds or THIS_TX in call.kinds):
        named = zip(call.kinds, call.references, ids, strict=True)
        tempids = {name: e for kind, name, e in named if kind in (TEMPORARY, THIS_TX)}

    def lookups() -> list[dict[str, Any]]:
        is_written = "logged" in outcome
        # An old entity that regains its key counts as created, and a new one whose key is outranked doesn't.
        returned, created = set(outcome.get("returned") or ()), set(outcome.get("created", ()))
        return [
            {
                "lookup": list(lookup),
                "e": named if is_written or e <= head else None,
                "created": slot in created if call.has_claims else is_written and (e > head or e in returned),
            }
            for slot, (kind, lookup, e, named) in enumerate(
                zip(call.kinds, call.references, ids, shown, strict=True), 1
            )
            if kind in (CREATING_LOOKUP, LOOKUP)
        ]

    def unchanged() -> list[int]:
        written = set(logged)
        return sorted(index for n, index in enumerate(call.input_indexes(), 1) if n not in written)

    result = TransactResult(
        tx, datetime.fromisoformat(outcome["at"]) if tx else None, tempids, dry_run, [], []
    )
    result.outranked = sorted(call.indexes[n - 1] for n in outcome.get("outranked") or ())
    for e, number, text, asserts in outcome.get("derived") or ():
        result.derived.append(
            Fact(e, *call.vocabulary.decode(number, text), "assert" if asserts else "retract")
        )

    def facts() -> list[Fact]:
        return _logged_facts(call, ids, shown, logged, outcome.get("replaced") or []) + result.derived

    return result._defer(lookups=lookups, facts=facts, unchanged=unchanged)


def _logged_facts(
    call: Call, ids: list[int], shown: list[Any], logged: list[int], replaced: list[list[Any]]
) -> list[Fact]:
    """In the order of the input, each replaced value just before the one that replaces it."""
    old = {}
    for e, number, text in zip(*replaced, strict=True):
        ident, value = call.vocabulary.decode(number, text)
        old[e, ident] = Fact(e, ident, value, "retract")
    facts = []
    stated = len(call.input_indexes())
    for n in sorted(logged):
        if n > stated:
            slot = n - stated
            fact = Fact(shown[slot - 1], call.key_attribute(slot).ident, call.key(slot))
        elif n <= len(call.indexes):
            slot, fact = call.subjects[n - 1], call.fact(n - 1, lambda slot: shown[slot - 1])
        else:
            continue  # what a blank ends is among the derived facts
        if gone := old.pop((ids[slot - 1], fact.a), None):
            facts.append(gone)
        facts.append(fact)
    return facts


def check(session: Session, facts: object) -> list[dict[str, Any]]:
    try:
        call = Call(vocabulary := session.vocabulary(), listed(facts))
    except BadValue as problem:
        return _as_errors([(None, str(problem))])
    reader = Reader(session)
    refused_keys = Checks.of(session.name, vocabulary).run(call, reader)
    found = reader.resolve([call.references[slot - 1] for slot in refused_keys])
    creating = {slot for slot, e in zip(refused_keys, found, strict=True) if e is None}
    for slot, indexes in call.facts_using(creating).items():
        call.problems += [(index, refused_keys[slot]) for index in indexes]
    return _as_errors(call.problems)
