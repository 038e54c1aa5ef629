"""The one way that statements reach the store: planned from a reading, and planned again if that goes stale."""

from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from factstore import Batch, EntityRef, FactstoreError, Guard, Store, TransactResult, Validator

from .stored import Stored
from .values import Node, as_text

Fact = dict[str, Any]

PACK = "factstore-documents"
_FIELDS = (
    "document entity attribute value ref basis confidence place quote valid_from withdrawn settled mended"
)
ATTRIBUTES = [f"statement/{field}" for field in _FIELDS.split()]
QUOTE, MENDED, PARSED = "statement/quote", "statement/mended", "document/is_parsed"
PARSED_SERIES = "documents/parsed"  # in which a later document ends what it lacks of an earlier one

_is_ours = ContextVar("factstore_documents writing", default=False)


def _refuse_others(batch: Batch) -> Iterator[tuple[int, str]]:
    """Otherwise `transact` could pass off any value as a checked one."""
    if not (_is_ours.get() or batch.is_revert):
        for index, fact in batch.facts(*ATTRIBUTES):
            yield index, f"{fact.a} is written only by record_statements and withdraw_statements."


ONLY_THROUGH_RECORD = Validator(
    "statements", ATTRIBUTES, check_batch=_refuse_others, replaces_personal_data_rules=True
)


def fact(e: object, a: str, v: object, op: str = "assert") -> Fact:
    return {"e": e, "a": a, "v": v} if op == "assert" else {"e": e, "a": a, "v": v, "op": op}


def restatement(id: str, like: Stored, e: Node, v: Any) -> list[Fact]:
    """A new statement that is like a stored one but for its entity and value, with its claim unless it is withdrawn."""
    fields: dict[str, Any] = {
        "document": like.document,
        "entity": e,
        "attribute": like.a,
        "basis": like.basis,
    }
    fields |= {"ref": v} if like.is_ref else {"value": as_text(v)}
    fields |= {"place": like.place, "quote": like.passage, "confidence": like.confidence}
    fields |= {"valid_from": like.valid_from, "withdrawn": like.withdrawn or None}
    facts = [fact(id, f"statement/{name}", value) for name, value in fields.items() if value is not None]
    claim = fact(e, like.a, v) | ({"valid_from": like.valid_from} if like.valid_from else {})
    return facts if like.withdrawn else [*facts, claim]


def require_pack(store: Store) -> None:
    if PACK not in store.packs():
        raise FactstoreError(
            f"This store cannot hold statements yet. Run: factstore install {store.name} documents"
        )


def write(
    store: Store,
    facts: list[Fact],
    guard: Guard | None,
    source: EntityRef | None = None,
    series: str | None = None,
) -> TransactResult:
    token = _is_ours.set(True)
    try:
        return store.transact(facts, guard=guard, source=source, series=series)
    finally:
        _is_ours.reset(token)
