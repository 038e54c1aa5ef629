"""`entity`: why does the store say this?"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from .._model.errors import QueryError
from .._model.results import Claim, Entity, Fact, Referrers, Value
from .._model.values import plain_array, show
from .._postgres.session import Session
from .._vocabulary.catalog import Vocabulary
from .arguments import positive, transaction_at
from .claims import sourced_claims
from .reader import Reader, facts_about

_REFERRERS = 100
_VALUES_OF_RELATED = 10
_CLAIMS_OF_A_VALUE = 5


def stamps(session: Session, transactions: Iterable[int], as_of: int) -> dict[int, tuple[int, str, datetime]]:
    """The actor, its name and the time of each of these IDs that is a transaction."""
    rows = session.value("SELECT factstore.stamps(%s, %s)", [plain_array(transactions), as_of])
    return {tx: (actor, name, datetime.fromisoformat(at)) for tx, actor, name, at in rows}


def read_entity(session: Session, reference: Any, point: object, history: bool, limit: int | None) -> Entity:
    return session.on_replica(lambda chosen: _read_entity(chosen, reference, point, history, limit))


def _read_entity(session: Session, reference: Any, point: object, history: bool, limit: int | None) -> Entity:
    most = None if limit is None else positive("limit", limit)
    as_of = transaction_at(session, point)
    # Read after as_of, so that it has every attribute in use by then.
    vocabulary = session.vocabulary()
    [e] = Reader(session, as_of).resolve([reference])
    if e is None:
        when = "" if point is None else f" as of transaction {as_of}"
        advice = "Check the value, or search for it with a query."
        if as_of == 0:
            advice = "The store did not exist yet. For what the sources said by then, query with known_at."
        raise QueryError(f"{show(reference)} names no entity{when}. {advice}")

    rows = facts_about(session, [e], None, as_of, bool(history), most)
    transactions = {row[3] for row in rows}
    stamped = stamps(session, {e, *transactions}, as_of)
    stated = [(*vocabulary.decode(number, text), op, tx) for _, number, text, tx, op, _ in rows]
    if e in stamped:
        transactions.add(e)
        stated = [("fs/actor", stamped[e][0], "assert", e), ("fs/at", stamped[e][2], "assert", e), *stated]
    tx_facts: dict[int, list[Fact]] = defaultdict(list)
    for tx, number, text, *_ in facts_about(session, transactions, None, as_of):
        tx_facts[tx].append(Fact(tx, *vocabulary.decode(number, text)))
    values = [Value(a, v, op, tx, *stamped[tx], tx_facts[tx]) for a, v, op, tx in stated]
    values.sort(key=lambda value: (value.a, value.tx, value.op == "assert"))
    counting, upcoming = sourced_claims(session, vocabulary, e, as_of)
    by_source: dict[tuple[str, Any], dict[int, Claim]] = defaultdict(dict)
    for claim in counting:
        by_source[claim.a, claim.v].setdefault(claim.source, claim)
    for value in (value for value in values if value.op == "assert"):
        value.claims.extend(list(by_source[value.a, value.v].values())[:_CLAIMS_OF_A_VALUE])

    incoming = session.value(
        "SELECT factstore.referrers(%s, %s, %s)", [e, as_of, min(most or _REFERRERS, _REFERRERS)]
    )
    referrers = [
        Referrers(vocabulary.by_number[number].ident, count, first) for number, count, first in incoming
    ]

    def targets(facts: Iterable[Fact | Value | Claim]) -> set[int]:
        return {fact.v for fact in facts if vocabulary.attributes[fact.a].type == "ref"}

    cited = targets(fact for facts in tx_facts.values() for fact in facts)
    cited |= {claim.source for value in values for claim in value.claims} | {
        claim.source for claim in upcoming
    }
    linked = targets([*values, *upcoming]).union(*(group.entities for group in referrers))
    identities = [
        number for number, attribute in vocabulary.by_number.items() if attribute.unique == "identity"
    ]
    related = facts_about(session, cited, None, as_of, most=_VALUES_OF_RELATED)
    if emptied := cited - {row[0] for row in related}:  # by a revert, which must not hide the evidence
        related += [row for row in facts_about(session, emptied, None, as_of, True, 2) if row[4] == "assert"]
    related += facts_about(session, linked - cited, identities, as_of, most=_VALUES_OF_RELATED)
    omitted = {vocabulary.by_number[row[1]].ident: row[5] - most for row in rows if most and row[5] > most}
    entity = Entity(e, as_of, values, referrers, _describe(vocabulary, related), omitted, upcoming)
    many = frozenset(
        ident for ident, attribute in vocabulary.attributes.items() if attribute.cardinality == "many"
    )
    vars(entity).update(_many=many, _same_as=vocabulary.with_role("same_as"))
    return entity


def _describe(vocabulary: Vocabulary, rows: list[list[Any]]) -> dict[int, dict[str, Any]]:
    described: dict[int, dict[str, Any]] = defaultdict(dict)
    for e, number, text, *_ in rows:
        ident, value = vocabulary.decode(number, text)
        if vocabulary.by_number[number].cardinality == "many":
            described[e].setdefault(ident, []).append(value)
        else:
            described[e][ident] = value
    return dict(described)
