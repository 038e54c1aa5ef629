"""Converts amounts at the rates that core.rate gives, and keeps each rate for showing."""

from collections.abc import Iterable
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from ._snapshot import Snapshot

CENTS = Decimal("0.01")
_RATE = "select recorded, is_inverse, key from core.rate(%s, %s, %s)"


class Rates:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._found: dict[tuple[str, str, date], list[list[Any]]] = {}

    def find(self, source: str, target: str, day: date) -> list[Any] | None:
        if (source, target, day) not in self._found:
            has_rates = self._snapshot.declares("core/rate_key")
            self._found[source, target, day] = (
                self._snapshot.query(_RATE, [source, target, day]) if has_rates else []
            )
        return next(iter(self._found[source, target, day]), None)


class Conversion:
    """Into one currency. `used` has the rates that it has applied, by key, and `warnings` those that it lacked."""

    def __init__(self, rates: Rates, target: str) -> None:
        self._rates, self.target = rates, target
        self.used: dict[str, Decimal] = {}
        self.warnings: list[str] = []

    def total(self, amounts: Iterable[tuple[Decimal, str | None, date]], step: Decimal) -> Decimal | None:
        """The sum of amounts, each with its currency and day. None if any can't be converted."""
        converted = [self._convert(*amount) for amount in amounts]
        known = [amount for amount in converted if amount is not None]
        return sum(known, Decimal(0)).quantize(step, ROUND_HALF_UP) if len(known) == len(converted) else None

    def _convert(self, amount: Decimal, currency: str | None, day: date) -> Decimal | None:
        if currency == self.target or not amount:
            return amount
        if currency is None:
            return None
        if (found := self._rates.find(currency, self.target, day)) is None:
            self.warnings.append(
                f"No rate between {currency} and {self.target} is recorded on or before {day}, so there is no total "
                f"in {self.target}. Ask the user for one, and record it as core/rate_key {currency}/{self.target}/{day}."
            )
            return None
        recorded, is_inverse, key = found
        self.used[key] = recorded
        return Decimal(amount / recorded if is_inverse else amount * recorded)

    @property
    def shown(self) -> list[dict[str, Any]]:
        return [{"key": key, "rate": rate} for key, rate in sorted(self.used.items())]
