"""The one way that statements reach the store: planned from a reading, and planned again if that goes stale."""

from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from factstore import Batch, EntityRef, FactstoreError, Guard, Store, TransactResult, Validator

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
