"""The one way that statements reach the store: planned from a reading, and planned again if that goes stale."""

import random
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

from factstore import Batch, Conflict, EntityRef, FactstoreError, Guard, Store, TransactResult, Validator

T = TypeVar("T")
Fact = dict[str, Any]

PACK = "factstore-documents"
_FIELDS = (
    "document",
    "entity",
    "attribute",
    "value",
    "ref",
    "basis",
    "confidence",
    "place",
    "valid_from",
    "withdrawn",
    "settled",
)
ATTRIBUTES = [f"statement/{field}" for field in _FIELDS]

_PATIENCE_SECONDS = 60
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
    store: Store, facts: list[Fact], guard: Guard | None, source: EntityRef | None = None
) -> TransactResult:
    token = _is_ours.set(True)
    try:
        return store.transact(facts, guard=guard, source=source)
    finally:
        _is_ours.reset(token)


def until_unopposed(store: Store, attempt: Callable[[int], T]) -> T:
    """Calls `attempt` with the newest transaction, again as long as another writer gets in between."""
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    pause = 0.02
    while True:
        try:
            return attempt(store.head())
        except Conflict:
            if time.monotonic() > give_up_at:
                raise FactstoreError(
                    "Other writers kept changing these statements for a minute. Nothing was written. Try again."
                ) from None
            time.sleep(random.uniform(0, pause))
            pause = min(2 * pause, 1.0)


def rows(store: Store, sql: str, params: object, as_of: int | None) -> list[list[Any]]:
    """Every row, or an error: a plan made from some of them would be wrong."""
    result = store.query(sql, params, as_of=as_of, max_rows=10_000_000)  # type: ignore[arg-type]
    if result.truncated:
        raise FactstoreError("These statements and their history are over 64 MB. Ask for fewer at a time.")
    return result.rows
