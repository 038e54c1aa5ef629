"""Adds up the parts of a cost, for one unit or for a whole shipment."""

from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import Any

from ._allocation import Allocation
from ._model import Shipment
from ._rates import CENTS, Conversion


def totalled(
    parts: list[dict[str, Any]], missing: list[str], conversion: Conversion | None, day: date, step: Decimal
) -> dict[str, Any]:
    """`total` is never converted. `converted` is there if the parts are not all in the wanted currency."""
    # Zero is the same in every currency, so free freight stands in the way of no total.
    counted = [part for part in parts if part["amount"]] or parts[:1]
    by_currency: dict[str, Decimal] = defaultdict(Decimal)
    for part in counted:
        if part["currency"]:
            by_currency[part["currency"]] += part["amount"]
    is_whole = not missing and all(part["currency"] for part in counted)
    currency, total = next(iter(by_currency.items())) if is_whole and len(by_currency) == 1 else (None, None)
    data = {
        "parts": parts,
        "missing": missing,
        "by_currency": dict(by_currency),
        "total": total,
        "currency": currency,
    }
    if conversion and is_whole and currency != conversion.target:
        converted = conversion.total(((amount, code, day) for code, amount in by_currency.items()), step)
        if converted is not None:
            return data | {"converted": {"total": converted, "currency": conversion.target}}
    return data


def home_currency(allocation: Allocation) -> str | None:
    """Duty is paid where the goods land, so its currency comes first. Then the fees', then the freight's."""
    paid = [cost for cost in allocation.costs if cost.amount and cost.currency]
    return next(
        (cost.currency for part in ("duty", "fees", "freight") for cost in paid if cost.part == part), None
    )


def rate_day(shipment: Shipment, today: date) -> date:
    """The day it left, else the nearest that is known."""
    filed = min(filter(None, (entry.filed_on for entry in shipment.entries)), default=None)
    return shipment.etd.date() if shipment.etd else filed or shipment.arrival or today


def shipment_total(
    shipment: Shipment, allocation: Allocation, conversion: Conversion | None, day: date
) -> dict[str, Any]:
    """From the amounts as recorded, so no rounded share is in it."""
    lines = [line for line in shipment.lines if line.quantity != 0]
    values = [
        (line.quantity * line.price.money.amount, line.price.money.currency)
        for line in lines
        if line.quantity and line.price
    ]
    goods: dict[str, Decimal] = defaultdict(Decimal)
    for amount, currency in values:
        if currency:
            goods[currency] += amount
    parts = [{"part": "goods", "amount": amount, "currency": currency} for currency, amount in goods.items()]
    parts += [
        {"part": "goods", "amount": amount, "currency": None} for amount, currency in values if not currency
    ]
    parts += [
        {"part": cost.part, "amount": cost.amount, "currency": cost.currency} for cost in allocation.costs
    ]
    has_all_goods = lines and len(values) == len(lines) and not shipment.shares_lines
    missing = [*([] if has_all_goods else ["goods"]), *allocation.unknown]
    data = {"shipment": shipment.name, **totalled(parts, missing, conversion, day, CENTS)}
    if conversion and conversion.used:
        data |= {"rate_day": day, "rates": conversion.shown}
    if one_off := [
        {
            "po": order.name,
            "description": charge.description,
            "amount": charge.money.amount,
            "currency": charge.money.currency,
        }
        for order in shipment.orders
        for charge in order.charges
        if charge.money
    ]:
        data["one_off"] = one_off
    return data
