"""`landed_cost`: what one unit of each shipment line costs by the time it has cleared customs."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from factstore import FactstoreError

from ._allocation import Allocation, doubts_about, price_of
from ._arguments import LandedCostArguments
from ._model import Shipment, ShipmentLine
from ._paging import Row, page
from ._selection import Selection
from ._sources import Cited
from ._supply import Supply


def landed_cost(supply: Supply, given: LandedCostArguments) -> dict[str, Any]:
    selection = Selection(supply, given.sku, given.supplier, given.po)
    rows, warnings = [], []
    for shipment in _shipments(supply, given.shipment):
        if not shipment.lines:
            warnings.append(f"{shipment.name} has no lines to bear its costs.")
        lines = [line for line in shipment.lines if selection.has_line(line.order_line, line.name)]
        allocation = Allocation(shipment, given.freight_by)
        for line in sorted(lines, key=lambda line: line.name):
            if line.quantity:
                rows.append(_row(shipment, line, line.quantity, allocation))
            else:
                warnings.append(f"{line.name} has no units recorded, so it has no cost per unit.")
    warnings += _left_out(supply, selection, of_one_shipment=given.shipment is not None)
    return page(supply.snapshot, "lines", rows, [*selection.warnings, *warnings], given.offset, given.limit)


def _shipments(supply: Supply, name: str | None) -> list[Shipment]:
    if name is None:
        return sorted(supply.shipments.values(), key=_recency, reverse=True)
    if shipment := supply.shipments.get(supply.shipment_names.find(name)):
        return [shipment]
    raise FactstoreError(f"The shipment {name!r} is superseded. Name the one that has core/supersedes to it.")


def _recency(shipment: Shipment) -> tuple[Any, ...]:
    moment = shipment.delivered_at or shipment.eta or shipment.etd
    return moment is not None, moment, shipment.e


def _row(shipment: Shipment, line: ShipmentLine, units: Decimal, allocation: Allocation) -> Row:
    source, price = line.order_line, price_of(line)
    parts: list[dict[str, Any]] = []
    if price:
        parts.append({"part": "price", "amount": price.amount, "currency": price.currency})
    parts += [
        {"part": c.part, "amount": c.per_unit(line, units), "currency": c.currency, "basis": c.basis}
        for c in allocation.charges
    ]
    missing = allocation.missing if price else ["price", *allocation.missing]
    # Zero is the same in every currency, so free freight stands in the way of no total.
    counted = [part for part in parts if part["amount"]] or parts[:1]
    by_currency: dict[str, Decimal] = defaultdict(Decimal)
    for part in counted:
        if part["currency"]:
            by_currency[part["currency"]] += part["amount"]
    has_total = not missing and len(by_currency) == 1 and all(part["currency"] for part in counted)
    currency, total = next(iter(by_currency.items())) if has_total else (None, None)
    entries = [entry.e for entry in shipment.entries]
    cited = {
        "units": Cited("shipment_line/quantity", [line.e]),
        "price": Cited("po_line/unit_price", [source.e] if source else []),
        "freight": Cited("shipment/freight_cost", [shipment.e]),
        "duty": Cited("customs/duty", entries),
        "fees": Cited("customs/fees", entries),
    }
    data = {
        "sku": source.sku.name if source and source.sku else None,
        "po": source.order.name if source and source.order else None,
        "po_line": source and source.name,
        "shipment": shipment.name,
        "units": units,
        "parts": parts,
        "missing": missing,
        "by_currency": dict(by_currency),
        "total": total,
        "currency": currency,
        "sources": {key: cited[key] for key in ("units", *(part["part"] for part in parts))},
    }
    return Row(data, [*_line_warnings(line), *allocation.warnings])


def _line_warnings(line: ShipmentLine) -> Iterator[str]:
    yield from line.warnings
    source = line.order_line
    if source is None:
        yield f"{line.name} has no order line, so its SKU and price are missing."
        return
    yield from source.warnings
    yield from doubts_about(source.name, "price", source.price)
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
        if not (line.cargo or line.superseded or line.quantity == 0) and selection.has_line(line, line.name)
    ]
    if unshipped:
        more = f" and {len(unshipped) - 5} more" if len(unshipped) > 5 else ""
        yield f"Order lines in no shipment have no landed cost: {', '.join(unshipped[:5])}{more}."
