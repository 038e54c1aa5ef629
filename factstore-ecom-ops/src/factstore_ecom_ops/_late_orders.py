"""`late_orders`: how far and how often each order's ETD moved."""

from itertools import pairwise
from typing import Any

from ._arguments import LateOrdersArguments
from ._etd_history import etd_histories
from ._model import Order
from ._paging import Row, page
from ._selection import Selection
from ._sources import Cited
from ._supply import Supply


def late_orders(supply: Supply, given: LateOrdersArguments) -> dict[str, Any]:
    selection = Selection(supply, given.sku, given.supplier, given.po)
    timelines = etd_histories(supply.snapshot)
    held = supply.snapshot.all_held("po/etd")
    reasons = supply.snapshot.values("po/delay_reason")
    rows, warnings, checked = [], [], 0
    for order in supply.orders.values():
        is_open = order.status not in ("shipped", "received", "cancelled")
        if (given.open_only and not is_open) or not selection.has_order(order):
            continue
        if order.status == "cancelled" and given.po is None:
            continue
        if order.superseded and given.po is None:
            warnings.append(f"{order.name} is superseded and left out. Its successor's ETDs start afresh.")
            continue
        if order.e not in timelines:
            warnings.append(f"{order.name} has no ETD, so it was not checked.")
            continue
        checked += 1
        row = _row(order, timelines[order.e])
        if order.e in reasons:
            row.data["delay_reason"] = reasons[order.e]
            row.data["sources"]["delay_reason"] = Cited("po/delay_reason", [order.e])
        if others := sorted({str(etd.v) for etd in held.get(order.e, ()) if etd.v != order.etd}):
            row.warnings.append(
                f"{order.name} has the ETD {order.etd}, which is used, but a duplicate of it has {', '.join(others)}."
            )
        if given.open_only and order.status is None:
            row.warnings.append(f"{order.name} has no status, so it counts as open.")
        if row.data["slips"] or given.po is not None:
            rows.append(row)
        else:
            warnings += row.warnings

    rows.sort(key=lambda row: (-(row.data["days_slipped"] or 0), -row.data["slips"], row.data["po"]))
    totals = {"checked": checked, "slipped": sum(row.data["slips"] > 0 for row in rows)}
    return {"totals": totals} | page(
        supply.snapshot, "orders", rows, [*selection.warnings, *warnings], given.offset, given.limit
    )


def _row(order: Order, timeline: list[dict[str, Any]]) -> Row:
    dates = [step["etd"] for step in timeline]
    data = {
        "po": order.name,
        "supplier": order.supplier and order.supplier.name,
        "status": order.status,
        "first_etd": dates[0],
        "etd": order.etd,
        "days_slipped": (order.etd - dates[0]).days if order.etd else None,
        "slips": sum(later > earlier for earlier, later in pairwise(dates)),
        "history": timeline,
        "sources": {"status": Cited("po/status", [order.e]), "etd": Cited("po/etd", [order.e])},
    }
    if order.etd is None:
        return Row(data, [f"{order.name} has no ETD now: {dates[-1]} was retracted."])
    return Row(data, [])
