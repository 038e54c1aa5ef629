"""`names`: what people call each entity."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from .._model.errors import QueryError
from .._model.values import BadValue, encode_id, show
from .._postgres.session import Session
from .._vocabulary.catalog import Vocabulary
from .entity import stamps
from .kinds import kinds_from
from .reader import Reader, facts_about

_LONGEST = 200
_LONG_KEY = 40  # a hash or a long ID, which says least to a person
_KNOWN = "SELECT e, a, v FROM factstore.known(NULL, %s, %s::bigint[]) WHERE a = ANY (%s::text[]) ORDER BY v"


def checked_ids(entities: Iterable[object]) -> list[int]:
    found = {}
    for e in entities:
        if type(e) is not int:
            raise QueryError(f"names takes entities' IDs, not {show(e)}. `resolve` finds a lookup's ID.")
        try:
            found[e] = encode_id(e)
        except BadValue as problem:
            raise QueryError(f"Cannot name the entity: {problem}.") from None
    return list(found)


def read_names(
    session: Session, entities: Collection[int], as_of: int, known_at: datetime | None
) -> dict[int, str]:
    """The kernel's own name for each entity."""
    if known_at:
        session.require_claims("known_at")
    vocabulary = session.vocabulary()
    places = _key_places(session, vocabulary)
    titles = [
        a.ident
        for a in vocabulary.attributes.values()
        if a.type == "string" and a.ident.endswith(("/name", "/title"))
    ]
    idents = {*places, *titles}

    def values_of(wanted: Collection[int], *, history: bool) -> dict[int, dict[str, str]]:
        numbers = [vocabulary.numbers[ident] for ident in idents]
        rows = facts_about(session, wanted, numbers, as_of, history) if wanted else []
        found: dict[int, dict[str, str]] = defaultdict(dict)
        # Of several values, the first that it was given; of former ones, the last that it lost.
        for e, number, text, *_ in sorted(rows, key=lambda row: (row[3], row[2]), reverse=not history):
            found[e][vocabulary.by_number[number].ident] = text
        return found

    held = values_of(entities, history=False)
    if known_at:
        known = Reader(session, as_of).query(_KNOWN, [known_at, list(entities), list(idents)], reads=[])
        held |= {e: {} for e, _, _ in known.rows}  # or a key that came later could be preferred
        for e, ident, text in known.rows:
            held[e][ident] = text
    rest = [e for e in entities if e not in held]
    names = {e: f"Entity {e}" for e in entities}
    names |= {e: f"formerly {_best(lost, places)}" for e, lost in values_of(rest, history=True).items()}
    names |= {tx: f"Transaction {tx}" for tx in (stamps(session, rest, as_of) if rest else ())}
    return names | {e: _best(values, places) for e, values in held.items()}


def _key_places(session: Session, vocabulary: Vocabulary) -> dict[str, int]:
    """Each key's place among its kind's. A store in an earlier format has no kinds, so its keys are equals."""
    listed = session.value("SELECT factstore.list_kinds()") if vocabulary.has_kinds else []
    kinds = [kind for kind in kinds_from(listed, session.vocabulary()) if not kind.needs]
    places = {key: place for kind in kinds for place, key in enumerate(kind.keys)}
    keys = (a.ident for a in vocabulary.attributes.values() if a.unique == "identity" and a.type != "ref")
    return {key: places.get(key, 0) for key in keys}


def _best(values: Mapping[str, str], places: Mapping[str, int]) -> str:
    def rank(ident: str) -> tuple[int, int, int, str]:
        length = len(values[ident])
        if ident not in places:
            return 1, 0, 0, ident
        return 0 if length < _LONG_KEY else 2, places[ident], length, ident

    ident = min(values, key=rank)
    text = values[ident]
    if ident in places and re.fullmatch("[0-9a-f]{40,}", text):
        return f"{ident.partition('/')[0]} {text[:8]}"
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
