"""The table that each bank format becomes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """`id` tells it from other lines of the same account, day and amount."""

    account: str
    booked_on: date
    amount: Decimal
    currency: str
    id: str
    reference: str = ""
    counterparty: str = ""
    counterparty_iban: str = ""
    original_amount: Decimal | None = None
    original_currency: str = ""
    fee: Decimal | None = None


@dataclass
class Table:
    format: str
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add_statement(
        self, name: str, entries: list[Entry], opening: Decimal | None, closing: Decimal | None
    ) -> None:
        self.entries += entries
        if opening is not None and closing is not None:
            reached = opening + sum(entry.amount for entry in entries)
            if reached != closing:
                self.problems.append(
                    f"the lines of statement {name[:40]} lead from {opening} to {reached}, but it closes at {closing}, "
                    "so some are missing or misread"
                )

    def result(self) -> dict[str, Any]:
        return {
            "format": self.format,
            "headers": [f"bank_entry {name}" for name in ("format", *Entry._fields)],
            "rows": [[self.format, *map(_cell, entry)] for entry in self.entries],
            "notes": self.notes,
            "problems": self.problems,
        }


def _cell(value: object) -> str:
    return format(value, "f") if isinstance(value, Decimal) else " ".join(str(value or "").split())


def joined(texts: Iterable[str | None]) -> str:
    """Each once, without the words by which banks say that there is none."""
    given = (text.strip() for text in texts if text)
    return " ".join(dict.fromkeys(text for text in given if text not in ("NOTPROVIDED", "NONREF", "")))


def damaged(format: str, cause: object) -> ValueError:
    return ValueError(f"This {format} file is damaged or cut off ({str(cause)[:200]}). Download it again.")
