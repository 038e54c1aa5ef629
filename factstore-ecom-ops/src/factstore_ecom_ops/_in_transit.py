"""`in_transit`: where the units are that have been ordered and not yet delivered."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from factstore.replies import first_that_fit

from ._arguments import Arguments
from ._model import Named, OrderLine, Shipment, ShipmentLine
from ._paging import Row, page
from ._receipts import apply_receipts
from ._selection import Selection
from ._sources import Cited
from ._supply import Supply

_PLACES = ("at_factory", "on_water", "at_port", "unlocated")
_PLACE_AT_STAGE = {"departed": "on_water", "arrived": "at_port"}
_BEING_MADE = ("sent", "confirmed", "in_production", "ready", "partly_shipped")
_NOT_COMING = ("draft", "cancelled", "received")
_DIFFERENCE_CHARACTERS = 8_000
_ZERO = Decimal(0)


@dataclass
class _Stock:
    """One SKU's units."""

    units: dict[str, Decimal] = field(default_factory=lambda: dict.fromkeys(_PLACES, _ZERO))
    orders: list[dict[str, Any]] = field(default_factory=list)
    shipments: dict[Shipment, list[ShipmentLine]] = field(default_factory=lambda: defaultdict(list))
    warnings: list[str] = field(default_factory=list)


def in_transit(supply: Supply, given: Arguments) -> dict[str, Any]:
    selection = Selection(supply, given.sku, given.supplier, given.po)
    stocks: dict[Named | None, _Stock] = defaultdict(_Stock)
    doubts = [text for sku, text in apply_receipts(supply) if selection.has_sku(sku)]
    differences = []
    for line in supply.order_lines.values():
        if (found := list(_differences(line))) and selection.has_line(line, line.name):
            differences += found
        if not _is_closed(line) and selection.has_line(line, line.name):
            stock = stocks[line.sku]
            stock.warnings += line.warnings
            if line.sku is None:
                stock.warnings.append(f"{line.name} has no SKU: its units are under sku null.")
            for cargo in line.cargo:
                _add_cargo(stock, cargo)
            _add_unshipped(stock, line)
    for cargo in supply.shipment_lines:
        if cargo.order_line is None and _stage(cargo) != "delivered" and selection.has_line(None, cargo.name):
            stocks[None].warnings.append(
                f"{cargo.name} has no order line: its units are under sku null, and may also count at the factory."
            )
            _add_cargo(stocks[None], cargo)

    rows = [_row(sku, stock) for sku, stock in stocks.items() if any(stock.units.values())]
    rows.sort(key=lambda row: (-row.data["total"], row.data["sku"] or ""))
    without_lines = list(_without_lines(supply, selection))
    warnings = [warning for stock in stocks.values() for warning in stock.warnings]
    totals = {place: sum((row.data[place] for row in rows), _ZERO) for place in (*_PLACES, "total")}
    differences.sort(
        key=lambda row: (row["status"] == "received", -row["short"] - row["excess"], row["po_line"])
    )
    told = [_told(row) for row in differences if row["status"] != "received"]
    shown = first_that_fit(differences, _DIFFERENCE_CHARACTERS)
    return {"totals": totals} | page(
        supply.snapshot,
        "skus",
        rows,
        [*selection.warnings, *told, *without_lines, *warnings, *doubts],
        given.offset,
        given.limit,
        beside={"differences": shown, "omitted_differences": len(differences) - len(shown)},
    )


def _differences(line: OrderLine) -> Iterator[dict[str, Any]]:
    """Where the warehouse counted more or fewer than were sent."""
    counts = [
        (cargo.shipment, cargo.quantity, cargo.received, cargo.receipts)
        for cargo in line.cargo
        if cargo.is_booked_in
    ]
    if line.received and (line.received > line.unlisted or _status(line) in ("shipped", "received")):
        counts.append((None, line.unlisted, line.received, line.receipts))
    for shipment, expected, received, receipts in counts:
        if expected is not None and received is not None and expected != received:
            yield {
                "sku": line.sku and line.sku.name,
                "po_line": line.name,
                "status": _status(line),
                "shipment": shipment and shipment.name,
                "expected": expected,
                "received": received,
                "short": max(expected - received, _ZERO),
                "excess": max(received - expected, _ZERO),
                "receipts": receipts,
            }


def _told(row: dict[str, Any]) -> str:
    where = f" in {row['shipment']}" if row["shipment"] else ""
    gap = f"{row['short']} short" if row["short"] else f"{row['excess']} too many"
    return f"Of {row['expected']} units of {row['po_line']}{where}, {row['received']} were received: {gap}."


def _awaited(cargo: ShipmentLine) -> Decimal:
    """Its units that the warehouse still waits for."""
    return _ZERO if cargo.is_booked_in else (cargo.quantity or _ZERO) - (cargo.received or _ZERO)


def _stage(cargo: ShipmentLine) -> str | None:
    if cargo.is_booked_in:
        return "delivered"
    return cargo.shipment.stage if cargo.shipment else None


def _status(line: OrderLine | None) -> str | None:
    return line.order.status if line and line.order else None


def _is_closed(line: OrderLine) -> bool:
    return _status(line) == "received" and all(_stage(cargo) in (None, "delivered") for cargo in line.cargo)


def _add_cargo(stock: _Stock, cargo: ShipmentLine) -> None:
    shipment, stage, status = cargo.shipment, _stage(cargo), _status(cargo.order_line)
    stock.warnings += cargo.warnings
    if cargo.quantity is None:
        stock.warnings.append(f"{cargo.name} has no quantity, so its units are not placed.")
    elif stage != "delivered" and stage != "booked":
        stock.units[_PLACE_AT_STAGE.get(stage or "", "unlocated")] += _awaited(cargo)
    if shipment is None:
        return
    if stage == "delivered":
        if shipment.delivered_at and shipment.status not in (None, stage):
            stock.warnings.append(
                f"{shipment.name} is marked {shipment.status} but has a delivery time, so it counts as delivered."
            )
        return
    if cargo.quantity:
        stock.shipments[shipment].append(cargo)
    if cargo.received:
        stock.warnings.append(
            f"Only {cargo.received} of the {cargo.quantity} units of {cargo.name} are on a receipt, "
            "so the rest count as coming."
        )
    elif any(other.is_booked_in for other in shipment.lines):
        stock.warnings.append(
            f"Other goods of {shipment.name} were received, but no receipt has {cargo.name}."
        )
    if stage is None:
        stock.warnings.append(f"{shipment.name} has no status, so its units are unlocated.")
    elif stage == "departed" and shipment.eta is None:
        stock.warnings.append(f"{shipment.name} has no ETA.")
    if stage and status in _NOT_COMING:
        stock.warnings.append(
            f"The order of {cargo.name} is marked {status}, yet {shipment.name} is {stage}. "
            "The shipment is believed."
        )


def _add_unshipped(stock: _Stock, line: OrderLine) -> None:
    """Adds the units that no shipment has taken away. Booked ones have not left yet."""
    if line.superseded:
        stock.warnings.append(
            f"{line.name} is superseded: only its shipped units count, and they are not taken off its successor."
        )
        return
    if line.quantity is None:
        stock.warnings.append(f"{line.name} has no quantity, so its unshipped units are not counted.")
        return
    listed = sum((cargo.quantity or _ZERO for cargo in line.cargo), _ZERO)
    if listed > line.quantity:
        stock.warnings.append(f"{line.name} is over-shipped: {line.quantity} ordered, {listed} in shipments.")
    booked = sum((_awaited(cargo) for cargo in line.cargo if _stage(cargo) == "booked"), _ZERO)
    units = max(line.unlisted - line.received, _ZERO) + booked
    order, status = line.order, _status(line)
    # Once a wholly shipped order is booked in, what the warehouse did not count is short.
    if status in _NOT_COMING or (status == "shipped" and 2 * line.received >= line.unlisted):
        if status == "draft" and units > booked:
            stock.warnings.append(f"{line.name} is on a draft order: {units - booked} units are left out.")
        units = booked
    if not units:
        return
    doubt = _doubt_about(line)
    stock.units["unlocated" if doubt else "at_factory"] += units
    if doubt:
        stock.warnings.append(f"{units} units of {line.name} are unlocated: {doubt}.")
    elif order:
        stock.orders.append(
            {
                "po": order.name,
                "po_line": line.name,
                "supplier": order.supplier and order.supplier.name,
                "status": status,
                "etd": order.etd,
                "units": units,
                "booked": booked,
                "sources": {
                    "status": Cited("po/status", [order.e]),
                    "etd": Cited("po/etd", [order.e]),
                    "ordered": Cited("po_line/quantity", [line.e]),
                },
            }
        )


def _doubt_about(line: OrderLine) -> str | None:
    """Why a line's unshipped units can't be said to be at the factory."""
    if line.order is None:
        return "its order is not known"
    if line.order.status is None:
        return f"{line.order.name} has no status"
    if any(cargo.quantity is None and _stage(cargo) != "booked" for cargo in line.cargo):
        return "some of them may be in a shipment line that has no quantity"
    if line.order.status == "shipped":
        return f"{line.order.name} is marked shipped, but no shipment has left with them"
    if line.order.status == "partly_shipped" and not any(map(_has_begun, line.order.lines)):
        return f"{line.order.name} is marked partly shipped, but no shipment or receipt says which units have left"
    return None


def _has_begun(line: OrderLine) -> bool:
    return bool(line.received) or any(_stage(cargo) != "booked" for cargo in line.cargo)


def _without_lines(supply: Supply, selection: Selection) -> Iterator[str]:
    for order in supply.orders.values():
        is_open = order.status in (*_BEING_MADE, "shipped", None) and not order.superseded
        if is_open and not order.lines and selection.has_order(order):
            yield f"{order.name} has no lines, so its units are not counted."
    for shipment in supply.shipments.values():
        if not shipment.lines and shipment.stage not in ("booked", "delivered"):
            yield f"{shipment.name} has no lines, so what it carries may be counted elsewhere or not at all."


def _row(sku: Named | None, stock: _Stock) -> Row:
    shipments = sorted(stock.shipments, key=lambda shipment: (not shipment.eta, shipment.eta, shipment.name))
    data = {
        "sku": sku and sku.name,
        **stock.units,
        "total": sum(stock.units.values(), _ZERO),
        "orders": sorted(stock.orders, key=lambda order: (not order["etd"], order["etd"], order["po_line"])),
        "shipments": [_carried(shipment, stock.shipments[shipment]) for shipment in shipments],
    }
    return Row(data, stock.warnings)


def _carried(shipment: Shipment, cargo: list[ShipmentLine]) -> dict[str, Any]:
    sources = {key: Cited(f"shipment/{key}", [shipment.e]) for key in ("status", "etd", "eta")}
    return {
        "shipment": shipment.name,
        "status": shipment.status,
        "etd": shipment.etd,
        "eta": shipment.eta,
        "units": sum(map(_awaited, cargo), _ZERO),
        "sources": sources | {"units": Cited("shipment_line/quantity", [line.e for line in cargo])},
    }
