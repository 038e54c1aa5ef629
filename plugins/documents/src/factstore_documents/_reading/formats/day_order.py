"""Whether a chat writes the day or the month first: decided once for the file, from evidence."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from itertools import pairwise

from .extracted import Refusal

Written = tuple[int, int, int]
_ORDERS = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
_FIRST_YEAR = 2009  # WhatsApp's
_BUDDHIST_ERA = 543


@lru_cache(maxsize=4096)
def _reading(written: Written, order: str) -> date | None:
    year, month, day = (written[index] for index in _ORDERS[order])
    year += 2000 if year < 100 else -_BUDDHIST_ERA if year > 2500 else 0
    try:
        return date(year, month, day) if _FIRST_YEAR <= year < 2100 else None
    except ValueError:
        return None


def is_possible(written: Written) -> bool:
    return any(_reading(written, order) for order in _ORDERS)


def _runs_forward(days: Sequence[date]) -> bool:
    # Travel and late delivery can step back over midnight.
    return all(before - after <= timedelta(days=1) for before, after in pairwise(days))


def dates_of(written: Sequence[Written], day_first: bool | None, *, east_asian: bool) -> list[date] | None:
    """Each date, or None if the file fits several orders and `day_first` doesn't choose."""
    # Thai phones write the year 2569 as 69.
    years = range(_FIRST_YEAR + _BUDDHIST_ERA, datetime.now(UTC).year + _BUDDHIST_ERA + 2)
    if all(2500 + last in years for *_, last in written):
        written = [(first, second, 2500 + last) for first, second, last in written]
    fits = {}
    for order in _ORDERS:
        days = [day for numbers in written if (day := _reading(numbers, order))]
        if len(days) == len(written):
            fits[order] = days
    if not fits:
        raise Refusal("mixes dates with the day first and the month first. Read each export as its own file.")
    forward = [order for order, days in fits.items() if _runs_forward(days)]
    # Most short dates could start with the year, and few phones write them so: that needs its own evidence.
    if len(fits) > 1 and not east_asian and forward != ["ymd"]:
        fits.pop("ymd", None)
    if len(fits) == 1:
        return fits.popitem()[1]
    # One pasted line can leave only year-first running forward, so that alone settles nothing.
    if forward and forward != ["ymd"]:
        fits = {order: days for order, days in fits.items() if order in forward}
    first, *others = fits.values()
    if day_first is None:
        return first if all(other == first for other in others) else None
    for order in ("dmy",) if day_first else ("mdy", "ymd"):
        if order in fits:
            return fits[order]
    raise Refusal(
        f"would run backwards in time with day_first={str(day_first).lower()}. Leave day_first out."
    )
