"""Works out which shipments, or which unshipped goods, the warehouse's receipts cover.

A receipt seldom names its shipment. It has an order, a SKU, a day and a count, which is rarely exact.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from factstore import plugin_manager

from ._copies import Candidate, find_copies
from ._model import OrderLine, Shipment, ShipmentLine
from ._names import bare
from ._supply import Supply

_ZERO = Decimal(0)
# A count within this share of what a shipment still owes is taken to be that shipment's.
_NEAR = Decimal("0.1")
# How far a day of arrival may be out.
_SLACK_DAYS = 7


@dataclass
class _Count:
    """One receipt's units of one SKU. `orders` and `shipments` are those that the receipt names."""

    receipt: str
    sku: int | None
    orders: set[int]
    shipments: set[int]
    day: date | None
    units: Decimal = _ZERO


@dataclass(eq=False)
class _Lot:
    """One shipment's lines of one SKU."""

    shipment: Shipment
    lines: list[ShipmentLine] = field(default_factory=list)

    @property
    def units(self) -> Decimal:
        return sum((line.quantity or _ZERO for line in self.lines), _ZERO)

    @property
    def open(self) -> Decimal:
        return self.units - sum((line.received or _ZERO for line in self.lines), _ZERO)

    @property
    def is_untouched(self) -> bool:
        return all(line.received is None for line in self.lines)

    @property
    def has_landed(self) -> bool:
        return self.shipment.stage in ("arrived", "delivered")

    def fits(self, units: Decimal) -> bool:
        return self.open > 0 and abs(self.open - units) <= _NEAR * self.open

    def can_take(self, units: Decimal) -> bool:
        """A small shortage stays one, unless the count is small enough to make it up."""
        return self.open > 0 and (self.open >= units or self.open > _NEAR * self.units)

    def book(self, count: _Count, units: Decimal) -> None:
        for line in self.lines:
            share = (
                units
                if line is self.lines[-1]
                else min(units, max((line.quantity or _ZERO) - (line.received or _ZERO), _ZERO))
            )
            line.received, units = (line.received or _ZERO) + share, units - share
            line.receipts.append(count.receipt)
            line.is_named_by_receipt |= bool(count.shipments)


def apply_receipts(supply: Supply) -> list[tuple[int | None, str]]:
    """Sets what each line has `received`. Returns warnings, each with the SKU that it is about."""
    by_sku: dict[int | None, list[OrderLine]] = defaultdict(list)
    for line in supply.order_lines.values():
        if line.sku:
            by_sku[line.sku.e].append(line)
    warnings = []
    for count in sorted(_counts(supply), key=lambda c: (not c.shipments, c.day or date.max, c.receipt)):
        lines = by_sku.get(count.sku, [])
        # An order that only receipts name is from before the store's time, or another spelling of one.
        count.orders = {e for e in count.orders if e in supply.orders and supply.orders[e].lines}
        if count.orders:
            lines = [line for line in lines if line.order and line.order.e in count.orders]
        place = _place if count.orders or count.shipments else _place_unlinked
        label = "an unknown SKU" if count.sku is None else supply.sku_names.label(count.sku)
        told = f"Receipt {count.receipt} has {count.units} of {label}"
        warnings += [(count.sku, f"{told}, {doubt}.") for doubt in place(count, lines)]
    for cargo in supply.shipment_lines:
        # A count that is recorded on the line itself is the same goods, and has the last word.
        if cargo.counted is not None:
            if cargo.received not in (None, cargo.counted):
                cargo.warnings.append(
                    f"{cargo.name} has {cargo.counted} received, which is used, but its receipts have {cargo.received}."
                )
            cargo.received, cargo.is_named_by_receipt = cargo.counted, True
    return warnings


def _counts(supply: Supply) -> list[_Count]:
    snapshot = supply.snapshot
    found = plugin_manager().hook.ecom_ops_receipt_lines(store=snapshot.store, as_of=snapshot.as_of)
    rows = _once_each(supply, [row for rows in found for row in rows])
    sold_as = snapshot.refs("listing/sku")
    containers = defaultdict(list)
    for e, number in snapshot.values("shipment/container_no").items():
        if e in supply.shipments:
            containers[bare(number)].append(supply.shipments[e])
    counts: dict[tuple[int, int | None], _Count] = {}
    for row in rows:
        sku = row["sku"] and snapshot.survivor(row["sku"])
        sku, day = sold_as.get(sku, sku), row["day"]
        count = counts.setdefault(
            (snapshot.survivor(row["receipt"]), sku), _Count(row["name"], sku, set(), set(), day)
        )
        count.units += row["quantity"]
        count.orders.update(supply.successor(snapshot.survivor(e)) for e in row["orders"])
        count.orders.update(map(snapshot.survivor, row["orders"]))
        count.shipments.update(supply.successor(snapshot.survivor(e)) for e in row["shipments"])
        if not row["shipments"]:
            # Containers are used again, so only the latest voyage before the receipt is meant.
            voyages = [
                s for number in row["containers"] for s in containers[bare(number)] if _had_left(s, day)
            ]
            latest = max((s.etd.date() for s in voyages if s.etd), default=None)
            count.shipments.update(s.e for s in voyages if not s.etd or s.etd.date() == latest)
    return [count for count in counts.values() if count.units]


def _once_each(supply: Supply, rows: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Without merged lines, superseded receipts, and the lines that two merged receipts both have."""
    survivor, distance = supply.snapshot.survivor, supply.snapshot.distance
    lines: dict[int, Mapping[str, Any]] = {}
    for row in sorted(rows, key=lambda row: (distance(row["e"]), distance(row["receipt"]), row["e"])):
        if supply.successor(receipt := survivor(row["receipt"])) == receipt:
            lines.setdefault(survivor(row["e"]), row)
    copies, _ = find_copies(
        Candidate(
            e, "", (survivor(row["receipt"]), survivor(row["sku"] or 0)), {row["receipt"]}, row["quantity"]
        )
        for e, row in lines.items()
    )
    return [row for e, row in lines.items() if e not in copies]


def _had_left(shipment: Shipment, day: date | None) -> bool:
    return day is None or shipment.etd is None or shipment.etd.date() <= day


def _lots(count: _Count, lines: list[OrderLine]) -> list[_Lot]:
    """Those that the count could be of, in the order of their arrival."""
    lots: dict[Shipment, _Lot] = {}
    for cargo in (cargo for line in lines for cargo in line.cargo):
        if (shipment := cargo.shipment) and cargo.quantity:
            is_possible = shipment.e in count.shipments if count.shipments else _had_left(shipment, count.day)
            if is_possible:
                lots.setdefault(shipment, _Lot(shipment)).lines.append(cargo)
    stages = {"delivered": 0, "arrived": 1, "booked": 3}
    return sorted(
        lots.values(),
        key=lambda lot: (
            stages.get(lot.shipment.stage or "", 2),
            lot.shipment.arrival or date.max,
            lot.shipment.e,
        ),
    )


def _best_fit(count: _Count, lots: list[_Lot]) -> list[_Lot]:
    """Of the lots whose open units are near the count, the likeliest first, then those that dates don't rule out."""
    fitting = [lot for lot in lots if lot.fits(count.units)]
    gaps = {lot: abs(gap) for lot in fitting if (gap := _days_before_arrival(count, lot)) is not None}
    if gaps and len(gaps) == len(fitting):
        fitting = [lot for lot in fitting if gaps[lot] <= min(gaps.values()) + _SLACK_DAYS]
    return sorted(fitting, key=lambda lot: (not lot.has_landed, abs(lot.open - count.units)))


def _days_before_arrival(count: _Count, lot: _Lot) -> int | None:
    arrival = lot.shipment.arrival
    return (arrival - count.day).days if arrival and count.day else None


def _is_too_early(count: _Count, lot: _Lot) -> bool:
    return (_days_before_arrival(count, lot) or 0) > _SLACK_DAYS


def _place_unlinked(count: _Count, lines: list[OrderLine]) -> Iterator[str]:
    """It may as well be a return or a transfer, so only a count that fits one shipment is taken."""
    lots = [lot for lot in _lots(count, lines) if lot.is_untouched and lot.shipment.stage != "booked"]
    waiting = [lot.shipment.name for lot in lots if lot.shipment.stage != "delivered"]
    # A shipment with no ETD would otherwise take any old receipt of the usual quantity.
    timely = [lot for lot in lots if count.day and lot.shipment.etd and not _is_too_early(count, lot)]
    fitting = _best_fit(count, timely)
    if len(fitting) == 1:
        fitting[0].book(count, count.units)
        if fitting[0].shipment.name in waiting:
            yield f"and names no order that has lines. It is taken for {fitting[0].shipment.name}, whose units it fits"
    elif waiting:
        yield f"but names no shipment or order that has lines, so they are not taken off {' or '.join(waiting[:3])}"


def _timely(count: _Count, lots: list[_Lot], unlisted: list[OrderLine]) -> list[_Lot]:
    """Without the lots that are far from port, if other goods could be meant."""
    timely = [lot for lot in lots if not _is_too_early(count, lot)]
    may_be_unlisted = not (count.shipments or _best_fit(count, lots)) and any(
        line.unlisted - line.received >= count.units for line in unlisted
    )
    return timely if may_be_unlisted or any(lot.can_take(count.units) for lot in timely) else lots


def _place(count: _Count, lines: list[OrderLine]) -> Iterator[str]:
    unlisted = [line for line in lines if line.unlisted > line.received]
    lots = _timely(count, _lots(count, lines), unlisted)
    if early := [lot.shipment.name for lot in lots if _is_too_early(count, lot)]:
        yield f"but is dated well before the arrival of {' and '.join(early)}. Check the ETA"
    if fitting := _best_fit(count, lots):
        fitting[0].book(count, count.units)
        if len(fitting) > 1:
            yield f"which fits several shipments. It is taken for {fitting[0].shipment.name}"
        return
    if not (lots or lines):
        yield "which is on none of its orders or shipments, so they are taken off nothing"
        return
    if count.shipments and not lots and not count.orders:
        yield "but its shipment has no line for them, so they are taken off nothing"
        return

    takers = [lot for lot in lots if lot.can_take(count.units)]  # the oldest goods first
    rest, taken = count.units, []
    for lot in takers:
        share = rest if rest - lot.open <= _NEAR * lot.units else lot.open
        lot.book(count, share)
        taken.append(lot.shipment.name)
        if not (rest := rest - share):
            break
    if len(takers) > 1:
        yield f"and fits no one shipment. It is taken for {' and '.join(taken)}, as the first to arrive"
    for line in unlisted if rest and not (count.shipments and lots) else ():
        share = rest if line is unlisted[-1] else min(rest, line.unlisted - line.received)
        line.received, rest = line.received + share, rest - share
        if share:
            line.receipts.append(count.receipt)
        if share and line.cargo:
            yield f"and {share} are taken for units of {line.name} that are in no shipment"
    if rest and lots:
        lots[-1].book(count, rest)
    elif rest:
        yield "but is dated before any shipment of them left, so they are taken off nothing"
