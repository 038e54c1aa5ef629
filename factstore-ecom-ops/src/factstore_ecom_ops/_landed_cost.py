"""`landed_cost`: what one unit of each shipment line costs by the time it has cleared customs."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from factstore import FactstoreError

from ._allocation import PRECISION, Allocation, doubts_about, price_of
from ._arguments import LandedCostArguments
from ._duty import attach_invoices
from ._model import Shipment, ShipmentLine
from ._paging import Row, page
from ._prices import settle_prices
from ._rates import Conversion, Rates
from ._receipts import apply_receipts
from ._selection import Selection
from ._sources import Cited
from ._supply import Supply
from ._totals import home_currency, rate_day, shipment_total, totalled


def landed_cost(supply: Supply, given: LandedCostArguments) -> dict[str, Any]:
    selection = Selection(supply, given.sku, given.supplier, given.po)
    apply_receipts(supply)
    settle_prices(supply)
    rates = Rates(supply.snapshot)
    rows: list[Row] = []
    warnings = list(attach_invoices(supply))
    for shipment in _shipments(supply, given.shipment):
        if not shipment.lines:
            warnings.append(f"{shipment.name} has no lines to bear its costs.")
        lines = [line for line in shipment.lines if selection.has_line(line.order_line, line.name)]
        warnings += [
            f"{line.name} has no units recorded, so it has no cost per unit."
            for line in lines
            if not line.quantity
        ]
        priced = [
            (line, line.quantity) for line in sorted(lines, key=lambda line: line.name) if line.quantity
        ]
        allocation, day = Allocation(shipment, given.freight_by), rate_day(shipment, supply.snapshot.today)
        target = given.currency or home_currency(allocation)
        # Each rate takes a query, so only the rows that were asked for are converted.
        is_asked = len(rows) < given.offset + given.limit and len(rows) + len(priced) > given.offset
        conversion = Conversion(rates, target.strip().upper()) if target and is_asked else None
        own = [_row(shipment, line, units, allocation, conversion, day) for line, units in priced]
        total = shipment_total(shipment, allocation, conversion, day)
        for row in own:
            row.whole = total
            row.warnings += conversion.warnings if conversion else []
            if "one_off" in total:
                row.warnings.append(
                    f"The orders in {shipment.name} have one_off costs, which are in no total."
                )
        rows += own
    warnings += _left_out(supply, selection, of_one_shipment=given.shipment is not None)
    return page(
        supply.snapshot,
        "lines",
        rows,
        [*selection.warnings, *warnings],
        given.offset,
        given.limit,
        wholes="shipments",
    )


def _shipments(supply: Supply, name: str | None) -> list[Shipment]:
    if name is None:
        return sorted(supply.shipments.values(), key=_recency, reverse=True)
    if shipment := supply.shipments.get(supply.shipment_names.find(name)):
        return [shipment]
    raise FactstoreError(f"The shipment {name!r} is superseded. Name the one that has core/supersedes to it.")


def _recency(shipment: Shipment) -> tuple[Any, ...]:
    moment = shipment.delivered_at or shipment.eta or shipment.etd
    return moment is not None, moment, shipment.e


def _row(
    shipment: Shipment,
    line: ShipmentLine,
    units: Decimal,
    allocation: Allocation,
    conversion: Conversion | None,
    day: date,
) -> Row:
    source, price = line.order_line, price_of(line)
    parts: list[dict[str, Any]] = []
    if price:
        parts.append({"part": "price", "amount": price.amount, "currency": price.currency})
    parts += [
        {"part": c.part, "amount": c.per_unit(line, units), "currency": c.currency, "basis": c.basis}
        for c in allocation.charges
    ]
    missing = allocation.missing if price else ["price", *allocation.missing]
    entries = [entry.e for entry in shipment.entries]
    cited: dict[str, Cited | str] = {
        "units": Cited("shipment_line/quantity", [line.e]),
        "price": Cited("po_line/unit_price", [source.e] if source else []),
        "freight": Cited("shipment/freight_cost", [shipment.e]),
        "duty": Cited("customs/duty", entries),
        "fees": Cited("customs/fees", entries),
    }
    for part in allocation.billed:
        invoices = dict.fromkeys(holder for holder, _ in shipment.billed[part] if holder != shipment.name)
        cited[part] = "; ".join(invoices) or Cited(f"shipment/billed_{part}", [shipment.e])
    if line.own_price:
        cited["price"] = Cited("shipment_line/unit_price", [line.e])
    elif line.price and line.price.tx:
        cited["price"] = Cited("po_line/unit_price", [source.e] if source else [], line.price.tx)
    data = {
        "sku": source.sku.name if source and source.sku else None,
        "po": source.order.name if source and source.order else None,
        "po_line": source and source.name,
        "shipment": shipment.name,
        "units": units,
        **totalled(parts, missing, conversion, day, PRECISION),
        "price_basis": line.price and line.price.basis,
        "sources": {key: cited[key] for key in ("units", *(part["part"] for part in parts))},
    }
    if line.price and line.price.note:
        data["price_note"] = line.price.note
    if line.is_booked_in:
        data["received"] = line.received
    return Row(data, [*_line_warnings(line), *allocation.warnings])


def _line_warnings(line: ShipmentLine) -> Iterator[str]:
    yield from line.warnings
    if line.price and line.price.doubt:
        yield line.price.doubt
    if line.is_booked_in and line.received != line.quantity:
        yield (
            f"{line.name} has its costs shared over the {line.quantity} units shipped, "
            f"but {line.received} were received."
        )
    source = line.order_line
    if source is None:
        yield f"{line.name} has no order line, so its {'SKU is' if line.price else 'SKU and price are'} missing."
        return
    yield from source.warnings
    yield from doubts_about(source.name, "price", price_of(line))
    if source.sku is None:
        yield f"{source.name} has no SKU."
    if source.superseded:
        yield f"{source.name} is superseded, so its price may be out of date."
    shipped = sum(cargo.quantity or 0 for cargo in source.cargo)
    if source.quantity is not None and shipped > source.quantity:
        yield f"{source.name} is over-shipped: {source.quantity} ordered, {shipped} in shipments."


def _left_out(supply: Supply, selection: Selection, *, of_one_shipment: bool) -> Iterator[str]:
    for entry in supply.stray_entries:
        yield f"Customs entry {entry.name} belongs to no current shipment, so its duty and fees are left out."
    for cargo in supply.shipment_lines:
        if cargo.shipment is None and selection.has_line(cargo.order_line, cargo.name):
            yield from cargo.warnings
    if of_one_shipment:
        return
    unshipped = [
        line.name
        for line in supply.order_lines.values()
        if not (
            line.cargo
            or line.superseded
            or line.quantity == 0
            or (line.order and line.order.status == "cancelled")
        )
        and selection.has_line(line, line.name)
    ]
    if unshipped:
        more = f" and {len(unshipped) - 5} more" if len(unshipped) > 5 else ""
        yield f"Order lines in no shipment have no landed cost: {', '.join(unshipped[:5])}{more}."
