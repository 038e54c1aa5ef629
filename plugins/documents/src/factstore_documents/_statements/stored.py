"""Statements as the store has them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from factstore import Attribute, Store

from .values import native


@dataclass(frozen=True)
class Stored:
    statement: int
    e: int
    a: str
    v: Any
    document: int
    issued_at: datetime | None
    basis: str
    confidence: Decimal | None
    place: str | None
    withdrawn: bool
    tx: int
    valid_from: datetime | None
    passage: str | None
    is_ref: bool

    @property
    def is_naming(self) -> bool:
        return self.basis == "named"

    @property
    def mentions(self) -> list[int]:
        return [self.e, self.v] if self.is_ref else [self.e]


def statements_where(
    store: Store, attributes: Mapping[str, Attribute], column: str, among: list[int], as_of: int
) -> list[Stored]:
    """Those whose `column` in documents.statements is among these IDs, oldest first."""
    # Earlier versions of the pack lack these.
    valid_from = "valid_from" if "statement/valid_from" in attributes else "null"
    passage = "passage" if "statement/quote" in attributes else "null"
    sql = f"""
        select statement, e, a, v, document, issued_at, basis, confidence, place, withdrawn, tx, {valid_from}, {passage}
        from documents.statements where {column} = any (%s::bigint[]) order by statement
    """
    found = []
    for row in store.rows(sql, [among], as_of=as_of) if among else ():
        attribute = attributes[row[2]]
        row[3] = native(attribute, row[3])
        found.append(Stored(*row, is_ref=attribute.type == "ref"))  # type: ignore[misc]
    return found


def by_value(statements: Iterable[Stored]) -> dict[str, dict[tuple[int, Any], list[Stored]]]:
    """By attribute, and then by entity and value."""
    groups: dict[str, dict[tuple[int, Any], list[Stored]]] = {}
    for one in statements:
        groups.setdefault(one.a, {}).setdefault((one.e, one.v), []).append(one)
    return groups
