"""`excise`: erases an entity's facts, with whatever plugins say must go along."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from .._model.errors import ExcisionError, FactstoreError, QueryError
from .._model.results import Attribute, ToErase
from .._model.values import BadValue, plain_array, show
from .._plugins.calling import collect
from .._plugins.extension import Erasure
from .._postgres.session import Session
from .._reading.entity import stamps
from .._reading.reader import Reader, facts_about, former_holders
from .._vocabulary.catalog import UnknownAttribute
from .transact import guard_parameters

log = logging.getLogger("factstore")

_DENIED = "Excision needs its own credential. Make one with: factstore actor STORE NAME --excise"
_ATTEMPTS = 20


def excise(session: Session, entity: Any, attributes: Sequence[str] | None, duplicates: bool) -> int:
    for _ in range(_ATTEMPTS):
        reader = Reader(session)
        erasures = _erasures(session, reader, entity, attributes, duplicates)
        targets = [{"e": one.e, "attributes": one.attributes} for one in erasures]
        parameters = [json.dumps(targets), *guard_parameters(reader._guard())]
        [(tx,)] = session.write(
            "SELECT factstore.excise(%s, %s, %s, %s)", parameters, denied=_DENIED, invalid=ExcisionError
        )
        if tx is not None:
            try:
                session.read("SELECT factstore.resample()")
            except FactstoreError as error:
                log.warning(
                    "The facts are erased, but the planner's samples of them last until the next ANALYZE: %s",
                    error,
                )
            return int(tx)
    raise ExcisionError("The entity kept changing while its excision was prepared. Try again.")


def preview(
    session: Session, entity: Any, attributes: Sequence[str] | None, duplicates: bool
) -> list[ToErase]:
    reader, vocabulary = Reader(session), session.vocabulary()
    erasures = _erasures(session, reader, entity, attributes, duplicates)
    logged: dict[int, dict[str, int]] = defaultdict(dict)
    for e, number, *_, total in facts_about(
        session, {one.e for one in erasures}, None, reader.as_of, True, 1
    ):
        logged[e][vocabulary.by_number[number].ident] = total
    rows: dict[int, dict[str, int]] = defaultdict(dict)
    wholly = [one.attributes is None for one in erasures]
    for e, table, count in session.read(
        "SELECT * FROM factstore.pack_rows(%s, %s)", [plain_array(one.e for one in erasures), wholly]
    ):
        rows[e][table] = count
    if (
        any(a.startswith("fs/") for a in logged[erasures[0].e])
        or reader.query("select from factstore.transactions where tx = %s", [erasures[0].e], reads=[]).rows
    ):
        raise ExcisionError(
            "Transactions, attributes, actors and the records of excisions cannot be excised."
        )
    return [
        ToErase(
            one.e,
            {a: n for a, n in sorted(logged[one.e].items()) if one.attributes is None or a in one.attributes},
            rows[one.e],
        )
        for one in erasures
    ]


def _erasures(
    session: Session, reader: Reader, entity: Any, attributes: Sequence[str] | None, duplicates: bool
) -> list[Erasure]:
    """The entity first, and each other entity once."""
    if attributes is not None and (
        isinstance(attributes, str) or not isinstance(attributes, Sequence) or not attributes
    ):
        raise ExcisionError("attributes must be a list of at least one attribute, or left out to erase all.")
    if not isinstance(duplicates, bool):
        raise ExcisionError("duplicates must be True or False.")
    try:
        [e] = reader.resolve([entity])
    except QueryError as error:
        raise ExcisionError(str(error)) from None
    if e is None and isinstance(entity, list | tuple):
        e = next(iter(_reverted_holders(session, reader, [session.vocabulary().lookup(entity)])), None)
    if e is None:
        raise ExcisionError(f"{show(entity)} names no entity. Check it with `entity`.")

    if attributes is None and not session.has_claims() and _is_cited(session, e, reader.as_of):
        session.require_claims("Excising a source")

    failed: set[str] = set()
    twins = (
        [found.item for found in collect("find_duplicates", failed, reader=reader, entity=e)]
        if duplicates
        else []
    )
    twins += _reverted_holders(session, reader, _keys_ever(session, reader, [e, *twins]))
    erasures = [Erasure(one, attributes) for one in (e, *twins)]
    asked: set[tuple[int, str]] = set()
    for place, one in enumerate(erasures):  # it grows meanwhile
        erasures[place] = one = Erasure(one.e, _under_every_name(session, one.attributes))
        # An added key can take more along. A plugin that adds a whole entity, such as a statement, has seen to that.
        if (place <= len(twins) or one.attributes) and (one.e, str(one.attributes)) not in asked:
            asked.add((one.e, str(one.attributes)))
            added = collect("extend_excision", failed, reader=reader, entity=one.e, attributes=one.attributes)
            erasures += [found.item for found in added]
    if failed:
        raise ExcisionError(
            f"The plugin {min(failed)} could not say what else must go, so nothing was erased."
        )
    return _merged(session, erasures)


def _is_cited(session: Session, e: int, as_of: int) -> bool:
    groups = session.value("SELECT factstore.referrers(%s, %s, 1)", [e, as_of])
    cited_by = [first for number, _, [first] in groups if number != session.vocabulary().numbers["fs/actor"]]
    return bool(stamps(session, cited_by, as_of))


def _under_every_name(session: Session, idents: Sequence[str] | None) -> Sequence[str] | None:
    """Also the attributes that were moved to these, or that these were moved to: they have the same values."""
    moved_to = session.vocabulary().moved_to if idents else {}
    if not (idents and moved_to):
        return idents
    found = list(idents)
    for ident in found:
        found += {name for move in moved_to.items() if ident in move for name in move}.difference(found)
    return found


def _keys_ever(session: Session, reader: Reader, entities: list[int]) -> list[tuple[Attribute, str]]:
    by_number = session.vocabulary().by_number
    rows = facts_about(session, entities, None, reader.as_of, True)
    return [
        (by_number[number], text) for _, number, text, *_ in rows if by_number[number].unique == "identity"
    ]


def _reverted_holders(session: Session, reader: Reader, keys: list[tuple[Attribute, str]]) -> list[int]:
    """Entities that a revert or a source left with no key, and that had one of these: the same thing as before."""
    found: set[int] = set()
    for attribute, text in keys if session.has_claims() else ():
        found.update(former_holders(session, attribute, text))
    for ident, text in {(attribute.ident, text) for attribute, text in keys}:
        sql = f"""select e from history."{ident}"
                  where v = %s and op = 'retract' and tx in (select e from "fs/reverts")"""
        found.update(e for (e,) in reader.query(sql, [text], reads=["fs/reverts"]).rows)
    by_number = session.vocabulary().by_number
    held = facts_about(session, found, None, reader.as_of)
    return sorted(
        found - {e for e, number, *_ in held if by_number[number].unique == "identity"}, reverse=True
    )


def _merged(session: Session, erasures: list[Erasure]) -> list[Erasure]:
    vocabulary = session.vocabulary()
    merged: dict[int, list[str] | None] = {}
    for one in erasures:
        earlier = merged.get(one.e, [])
        try:
            idents = [vocabulary.named(a).ident for a in one.attributes or ()]
        except UnknownAttribute as problem:
            raise ExcisionError(
                f"Nothing was erased: there is no attribute {show(problem.ident)}. `entity` shows the entity's."
            ) from None
        merged[one.e] = None if earlier is None or one.attributes is None else earlier + idents
    return [Erasure(e, idents) for e, idents in merged.items()]


def lift_erasure(session: Session, lookup: Any) -> int:
    if not isinstance(lookup, list | tuple):
        raise ExcisionError('Give the erased key as a lookup, such as ["shopify/customer_id", "207119551"].')
    try:
        attribute, key = session.vocabulary().lookup(lookup)
    except BadValue as problem:
        raise ExcisionError(f"Nothing was lifted: {problem}.") from None
    [(tx,)] = session.write(
        "SELECT factstore.lift_erasure(%s, %s)",
        [attribute.ident, key],
        denied="Only an owner credential may lift an erasure.",
    )
    if tx is None:
        raise ExcisionError(f"That {attribute.ident} is not among the erased ones. Check its spelling.")
    return int(tx)
