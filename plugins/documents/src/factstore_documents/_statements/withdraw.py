"""`withdraw`: takes back statements that were misread."""

from collections.abc import Collection, Iterable

from factstore import FactstoreError, Guard, Store, retry_on_conflict

from .stored import statements_where
from .values import native
from .writing import Fact, fact, require_pack, write

_NAMINGS = "select distinct e, a, v, source from factstore.claims(null, %s::bigint[]) where kind = 'named'"


def withdraw(store: Store, statements: Iterable[int]) -> int | None:
    """Withdraw misreadings, by their IDs. Each value goes back to what the other sources say.

    Returns the transaction, or None if all were withdrawn already.
    """
    ids = list(statements) if isinstance(statements, Iterable) else []
    if not ids or not all(type(one) is int and 0 < one < 2**63 for one in ids):
        raise FactstoreError(
            "Give a list of statements' IDs. `entity` shows them among each value's sources."
        )
    require_pack(store)
    store.require_claims("Withdrawing statements")
    return retry_on_conflict(lambda: _withdraw(store, ids, store.head()))


def _withdraw(store: Store, ids: list[int], basis: int) -> int | None:
    facts, guard = withdrawal(store, ids, basis)
    return write(store, facts, guard).tx if facts else None


def withdrawal(
    store: Store, ids: list[int], basis: int, replaced: Collection[int] = ()
) -> tuple[list[Fact], Guard | None]:
    """Those that are `replaced` get a successor in the same transaction, so their entity stays named."""
    attributes = store.attributes()
    chosen = statements_where(store, attributes, "statement", ids, basis)
    if unknown := set(ids) - {one.statement for one in chosen}:
        raise FactstoreError(
            f"{min(unknown)} is not a statement, so nothing was withdrawn. `entity` shows each value's statements."
        )
    gone = [one for one in chosen if not one.withdrawn]
    if not gone:
        return [], None
    if corrected := next((one for one in gone if one.basis == "corrected"), None):
        raise FactstoreError(
            f"Statement {corrected.statement} is a person's correction, so nothing was withdrawn. "
            f"They can undo it with: factstore revert --tx {corrected.tx} --store {store.name}"
        )
    siblings = statements_where(store, attributes, "document", [one.document for one in gone], basis)
    staying = [one for one in siblings if not one.withdrawn and one.statement not in ids]
    # An entity of which a document no longer says anything is no longer named by it either.
    mentioned = {(one.document, e) for one in staying if not one.is_naming for e in one.mentions}
    mentioned |= {(one.document, one.e) for one in gone if one.statement in replaced}
    idle = {(one.document, e) for one in gone for e in one.mentions} - mentioned
    gone += [one for one in staying if one.is_naming and (one.document, one.e) in idle]

    claims = {(one.document, one.e, one.a, one.v, one.valid_from) for one in gone}
    for e, a, text, document in store.rows(_NAMINGS, [sorted({e for _, e in idle})], as_of=basis):
        if (document, e) in idle:
            claims.add((document, e, a, native(attributes[a], text), None))
    # A key that the document both states and names an entity by is one claim.
    claims -= {
        (one.document, one.e, one.a, one.v, one.valid_from)
        for one in staying
        if (one.document, one.e) not in idle
    }

    facts = [fact(one.statement, "statement/withdrawn", True) for one in gone]
    facts.append(fact("tmp:tx", "statement/settled", True))
    facts += [
        fact(e, a, v, "withdraw") | {"source": document, "valid_from": valid_from}
        for document, e, a, v, valid_from in claims
    ]
    watched = [*{one.document for one in gone}, *(one.statement for one in siblings)]
    return facts, Guard(basis, entities=watched)
