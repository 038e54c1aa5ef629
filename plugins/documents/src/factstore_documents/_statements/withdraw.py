"""`withdraw`: takes back statements that were misread."""

from collections.abc import Collection, Iterable

from factstore import FactstoreError, Guard, Store, plugin_manager, retry_on_conflict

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
    _refuse_settled(store, ids, basis)
    facts, guard = withdrawal(store, ids, basis)
    return write(store, facts, guard).tx if facts else None


def _refuse_settled(store: Store, ids: list[int], basis: int) -> None:
    """What a person has corrected or accepted in review is theirs to take back."""
    ask = getattr(plugin_manager().hook, "review_settled", None)
    verdict_on = ask(store=store) if ask else lambda item: None
    for one in statements_where(store, store.attributes(), "statement", ids, basis):
        verdict = verdict_on({"e": one.e, "a": one.a, "v": one.v})
        if one.withdrawn:
            continue
        if one.basis == "corrected":
            what, tx = "is a person's correction", one.tx
        elif verdict and verdict["tx"] > one.tx:
            what, tx = f"gives a value that {verdict['by']} has checked", verdict["tx"]
        else:
            continue
        raise FactstoreError(
            f"Statement {one.statement} {what}, so nothing was withdrawn. "
            f"They can undo that with: factstore revert --tx {tx} --store {store.name}"
        )


def withdrawal(
    store: Store, ids: list[int], basis: int, still_named: Collection[tuple[int, int]] = ()
) -> tuple[list[Fact], Guard | None]:
    """`still_named` has pairs of a document and an entity on which it gets new statements in the same transaction."""
    attributes = store.attributes()
    chosen = statements_where(store, attributes, "statement", ids, basis)
    if unknown := set(ids) - {one.statement for one in chosen}:
        raise FactstoreError(
            f"{min(unknown)} is not a statement, so nothing was withdrawn. `entity` shows each value's statements."
        )
    gone = [one for one in chosen if not one.withdrawn]
    if not gone:
        return [], None
    siblings = statements_where(store, attributes, "document", [one.document for one in gone], basis)
    staying = [one for one in siblings if not one.withdrawn and one.statement not in ids]
    # An entity of which a document no longer says anything is no longer named by it either.
    mentioned = {(one.document, e) for one in staying if not one.is_naming for e in one.mentions}
    mentioned |= set(still_named)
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
