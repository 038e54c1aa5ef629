"""Converts amounts at the rates that core.rate gives, and keeps each rate for showing."""

from collections.abc import Iterable
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from ._snapshot import Snapshot

CENTS = Decimal("0.01")
_STALE_DAYS = 92
_RATE = "select recorded, is_inverse, key, rate_on from core.rate(%s, %s, %s)"


class Rates:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._found: dict[tuple[str, str, date], list[list[Any]]] = {}

    def find(self, source: str, target: str, day: date) -> list[Any] | None:
        """The rate of that day, else today's: people often record only that one."""
        for when in (day, self._snapshot.today) if self._snapshot.declares("core/rate_key") else ():
            if (source, target, when) not in self._found:
                self._found[source, target, when] = self._snapshot.query(_RATE, [source, target, when])
            if found := self._found[source, target, when]:
                return found[0]
        return None


class Conversion:
    """Into one currency. `used` has the rates that it has applied, by key, and `warnings` those it lacked."""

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
                f"No rate between {currency} and {self.target} is recorded, so there is no total in {self.target}. "
                f"Ask the user for one, and record it as core/rate_key {currency}/{self.target}/{day}."
            )
            return None
        recorded, is_inverse, key, rate_on = found
        if not 0 <= (day - rate_on).days <= _STALE_DAYS:
            self.warnings.append(f"The rate {key} stands in for that of {day}, which is not recorded.")
        self.used[key] = recorded
        return Decimal(amount / recorded if is_inverse else amount * recorded)

    @property
    def shown(self) -> list[dict[str, Any]]:
        return [{"key": key, "rate": rate} for key, rate in sorted(self.used.items())]
