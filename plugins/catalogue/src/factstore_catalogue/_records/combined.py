"""Values that several columns give together: an amount and its sign, debit and credit, a date and a time."""

from decimal import Context, Decimal
from functools import lru_cache

from factstore_formats import parse_zone

from .._mapping import Value
from .._tables import BadValue, date_readings, in_zone, side_of, zone_in_header
from .._tables.options import zone_named
from .cells import Cell, Getter, Slots

# How to get the value, and the places that it reads.
Combined = tuple[Getter, tuple[int, ...]]

EXACT = Context(prec=400)


def first_bad(*cells: Cell) -> Cell:
    return next((cell for cell in cells if type(cell) is list), None)


def signed(value: Value, slots: Slots) -> Combined:
    """The amount, below zero where its sign column says debit."""
    amount_at = slots.value(value.column or "", "decimal", blank=value.blank)
    mark_at, column = slots.value(value.sign or "", "mark"), slots.name(value.sign or "")
    own = {mark.strip().casefold(): "debit" for mark in value.minus}
    own |= {mark.strip().casefold(): "credit" for mark in value.plus}

    def get(cells: list[Cell]) -> Cell:
        amount, mark = cells[amount_at], cells[mark_at] or ""
        if type(amount) is not str or not (number := Decimal(amount)):
            return amount
        if type(mark) is list:
            return mark
        side = own.get(mark) or side_of(mark)
        if side is None:
            reason = "is neither debit nor credit; list it under `minus` or `plus` in the mapping"
            return [column, str(BadValue(mark, reason)), f"the cell {reason}"]
        if side == "credit" and number < 0:
            return [column, *["says credit, but the amount is below zero"] * 2]
        return f"-{amount}" if side == "debit" and number > 0 else amount

    return get, (amount_at, mark_at)


def credit_less_debit(value: Value, slots: Slots) -> Combined:
    """Banks write either column with a minus or without, so each is read by its own habit."""
    places = tuple(slots.value(column, "decimal", blank=value.blank) for column in value.columns)
    debit_sign, credit_sign = (-1 if slots.is_mostly_negative(column) else 1 for column in value.columns)

    def get(cells: list[Cell]) -> Cell:
        debit, credit = (cells[place] for place in places)
        if (bad := first_bad(debit, credit)) or (debit is None and credit is None):
            return bad
        paid_out = EXACT.multiply(Decimal(debit or 0), debit_sign)
        return format(EXACT.plus(EXACT.fma(Decimal(credit or 0), credit_sign, paid_out.copy_negate())), "f")

    return get, places


def instant(value: Value, slots: Slots) -> Combined:
    """The zone is the time's own, the zone column's, the one in a header, or else the user's."""
    date_column, time_column = slots.name(value.column or ""), slots.name(value.time or "")
    places: tuple[int, ...] = (
        slots.value(value.column or "", "date", blank=value.blank),
        slots.value(value.time or "", "time"),
    )
    places += (slots.value(value.zone, "text"),) if value.zone else ()
    usual = zone_named(slots.timezone) if slots.timezone else None
    usual = zone_in_header(time_column, zone_in_header(date_column, usual))

    @lru_cache(2048)
    def combine(day: str, time: str | None, zone: str | None = None) -> Cell:
        named = parse_zone(zone) if zone and "/" in zone else None
        try:
            readings = date_readings(f"{day} {time or '00:00'} {'' if named else zone or ''}")
        except BadValue:
            return [slots.name(value.zone or time_column), *["the cell is no time zone"] * 2]
        at = in_zone(next(filter(None, readings or ())), named or usual)
        if at is None:
            return [time_column, *["the time's zone is not known; give --timezone"] * 2]
        return at.isoformat()

    def get(cells: list[Cell]) -> Cell:
        picked = [cells[place] for place in places]
        return first_bad(*picked) or (picked[0] and combine(*picked))

    return get, places
