"""Recorded exchange rates. The rule for which one applies is the SQL function core.rate."""

from datetime import date
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from functools import cache
from typing import NamedTuple

from iso4217 import Currency

from factstore import Store


class Rate(NamedTuple):
    """`key` and `recorded` are as it was written, which may be the other way round."""

    factor: Decimal
    key: str | None
    recorded: Decimal | None

    def __str__(self) -> str:
        return f"{self.recorded} ({self.key})"

    def convert(self, amount: Decimal, currency: str) -> Decimal:
        places = Currency(currency).exponent
        return (amount * self.factor).quantize(
            Decimal(10) ** -(2 if places is None else places), ROUND_HALF_UP, Context(MAX_PREC)
        )


class Rates:
    def __init__(self, store: Store, as_of: int) -> None:
        self._store, self._as_of = store, as_of
        self.on = cache(self._read)

    def _read(self, source: str, target: str, day: date) -> Rate | None:
        sql = "select rate, key, recorded from core.rate(%s, %s, %s)"
        return next(
            (Rate(*row) for row in self._store.rows(sql, [source, target, day], as_of=self._as_of)), None
        )
