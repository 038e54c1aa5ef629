"""`order_balances`: what each purchase order costs, what has been paid on it, and what is still owed."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from ._arguments import OrderArguments
from ._model import Money, Order, OrderLine
from ._paging import Row, page
from ._paid import Paid, paid_in_all
from ._payables import booked_by_order
from ._prices import settle_prices
from ._rates import CENTS, Conversion, Rates
from ._receipts import apply_receipts
from ._selection import Selection
from ._sources import Cited
from ._supply import Supply

_ZERO = Decimal(0)
_LEFT = ("partly_shipped", "shipped", "received")

Amount = tuple[Decimal, str | None, date]


def order_balances(supply: Supply, given: OrderArguments) -> dict[str, Any]:
    selection = Selection(supply, None, given.supplier, given.po)
    apply_receipts(supply)
    settle_prices(supply)
    # What was paid on an order that has been reissued counts towards its successor.
    versions: dict[int, list[Order]] = defaultdict(list)
    for order in supply.orders.values():
        versions[supply.successor(order.e)].append(order)
    wanted = [
        (supply.orders[e], group)
        for e, group in versions.items()
        if e in supply.orders and any(map(selection.has_order, group))
    ]
    booked = booked_by_order(supply)
    rates, rows = Rates(supply.snapshot), []
    for order, group in wanted:
        row = _Balance(order, group, booked[order.e], rates, supply.snapshot.today).row()
        is_void = order.status in ("draft", "cancelled") and not (row.data["value"] or row.data["paid"] != 0)
        if given.po is not None or not (is_void or row.data["owed"] == 0):
            rows.append(row)
    rows.sort(key=lambda row: (row.data["currency"] or "", -(row.data["owed"] or 0), row.data["po"]))
    totals: dict[str, Decimal] = defaultdict(Decimal)
    overpaid: dict[str, Decimal] = defaultdict(Decimal)
    for row in rows:
        if (owed := row.data["owed"]) is not None and row.data["currency"]:
            # What one supplier owes us back pays no other.
            (overpaid if owed < 0 else totals)[row.data["currency"]] += abs(owed)
    left_out = sum(row.data["owed"] is None or not row.data["currency"] for row in rows)
    warnings = [*selection.warnings, *supply.strays]
    if not supply.snapshot.declares("po_payment/amount"):
        warnings.append(
            "This store's ecom-ops is too old to hold payments. "
            f"Run: factstore install {supply.snapshot.store.name} ecom-ops"
        )
    return {"totals": dict(totals), "overpaid": dict(overpaid), "not_in_totals": left_out} | page(
        supply.snapshot, "orders", rows, warnings, given.offset, given.limit
    )


class _Balance:
    def __init__(
        self, order: Order, versions: list[Order], booked: list[Mapping[str, Any]], rates: Rates, today: date
    ) -> None:
        self._order, self._booked, self._today = order, booked, today
        self._payments = [payment for version in versions for payment in version.payments]
        self._warnings = [warning for version in versions for warning in version.item_warnings]
        prices = [order.total, *(line.price for line in order.lines)]
        currencies = [*(money.currency for money in prices if money), order.currency]
        self._currency = next(filter(None, [*currencies, *(entry["currency"] for entry in booked)]), None)
        self._conversion = Conversion(rates, self._currency or "")

    def row(self) -> Row:
        order = self._order
        value, basis = self._beside_invoices(*self._value())
        paid = self._paid(value)
        if self._currency is None:
            self._warnings.append(f"{order.name} has no core/currency, so it is in no total.")
        if value and paid == 0:
            self._warnings.append(f"{order.name} has no payment recorded, so all of it counts as owed.")
        if value is not None and paid is not None and paid > value:
            self._warnings.append(f"{order.name} is overpaid by {paid - value}.")
        data = {
            "po": order.name,
            "supplier": order.supplier and order.supplier.name,
            "status": order.status,
            "terms": order.terms,
            "currency": self._currency,
            "value": value,
            "value_from": basis,
            "paid": paid,
            "owed": None if value is None or paid is None else value - paid,
            "payments": [
                {"payment": one.name, "paid_on": one.day, "amount": money.amount, "currency": money.currency}
                for one in self._payments
                if (money := one.money)
            ],
            "sources": {
                "value": Cited("po/total", [order.e] if basis == "po/total" else []),
                "paid": Cited("po_payment/amount", [payment.e for payment in self._payments]),
            },
        }
        if self._booked:
            keys = ("currency", "invoiced", "paid", "invoices")
            data["payables"] = [{key: entry[key] for key in keys} for entry in self._booked]
        if self._conversion.used:
            data["rates"] = self._conversion.shown
        return Row(data, [*self._warnings, *self._conversion.warnings])

    def _sum(self, amounts: list[Amount]) -> Decimal | None:
        if self._currency is None:
            has_none = all(currency is None for _, currency, _ in amounts)
            return sum((amount for amount, *_ in amounts), _ZERO) if has_none else None
        return self._conversion.total(amounts, CENTS)

    def _value(self) -> tuple[Decimal | None, str]:
        order = self._order
        if order.status == "draft":
            return _ZERO, "draft"
        lines = self._from_lines(at_first=False)
        if order.status == "cancelled":
            return lines, "shipped before it was cancelled"
        if order.total is None:
            return lines, "lines"
        stated = self._sum([(order.total.amount, order.total.currency, self._today)])
        if lines is not None and lines != stated:
            if self._from_lines(at_first=True) == stated:
                self._warnings.append(
                    f"{order.name} has the total {stated}, from before a price changed. {lines} is used."
                )
                return lines, "lines"
            self._warnings.append(
                f"{order.name} has the total {stated}, which is used, but its lines and charges give {lines}."
            )
        return stated, "po/total"

    def _beside_invoices(self, value: Decimal | None, basis: str) -> tuple[Decimal | None, str]:
        """What was invoiced stands in for an unknown value. It may be only a part, so it replaces no known one."""
        order = self._order
        invoiced = self._sum([(entry["invoiced"], entry["currency"], self._today) for entry in self._booked])
        if value is None:
            instead = f" What is invoiced so far, {invoiced}, is used." if invoiced else ""
            self._warnings.append(
                f"{order.name} has no usable po/total, and its lines can't be added up.{instead}"
            )
            return (invoiced, "invoices") if invoiced else (None, basis)
        credited = self._sum(
            [(one.get("credited", _ZERO), one["currency"], self._today) for one in self._booked]
        )
        if invoiced and credited and invoiced + credited == value:
            return invoiced, "invoices"  # all of it was invoiced, and a part then credited
        is_complete = order.status in ("shipped", "received", "cancelled")
        if invoiced and (invoiced > value or (is_complete and invoiced < value)):
            self._warnings.append(
                f"{order.name} is worth {value}, which is used, but {invoiced} is invoiced."
            )
        return value, basis

    def _from_lines(self, *, at_first: bool) -> Decimal | None:
        """With its one-off charges. Shipped units have the price that held for them, unless `at_first`."""
        order = self._order
        priced: list[tuple[Decimal | None, Money | None]] = [
            (Decimal(1), charge.money) for charge in order.charges
        ]
        for line in (line for line in order.lines if not line.superseded):
            if at_first and line.price:
                priced.append(
                    (line.quantity, Money(line.first_price or line.price.amount, line.price.currency, None))
                )
            else:
                priced += self._lots(line)
        amounts = [
            (units * m.amount, m.currency, self._today) for units, m in priced if units is not None and m
        ]
        is_complete = len(amounts) == len(priced) and (order.lines or order.status == "cancelled")
        return self._sum(amounts) if is_complete else None

    def _lots(self, line: OrderLine) -> list[tuple[Decimal | None, Money | None]]:
        gone = [cargo for cargo in line.cargo if cargo.has_left]
        self._warnings += [cargo.price.doubt for cargo in gone if cargo.price and cargo.price.doubt]
        lots = [(cargo.quantity, cargo.price.money if cargo.price else None) for cargo in gone]
        shipped = sum((cargo.quantity or _ZERO for cargo in gone), _ZERO)
        if self._order.status == "cancelled":
            lots.append((line.received, line.price))
        else:
            lots.append((None if line.quantity is None else max(line.quantity - shipped, _ZERO), line.price))
        has_gone_unlisted = line.received or (not gone and self._order.status in _LEFT)
        if has_gone_unlisted and line.price and line.first_price not in (None, line.price.amount):
            self._warnings.append(
                f"{line.name} once cost {line.first_price}. "
                "Its units that left in no recorded shipment have the current price."
            )
        if self._order.status == "received" and gone and line.quantity and shipped < line.quantity:
            self._warnings.append(
                f"{line.name} counts as ordered, {line.quantity}, though only {shipped} were shipped."
            )
        self._warnings += [
            f"{cargo.name} counts as shipped, {cargo.quantity}, though {cargo.received} were received."
            for cargo in gone
            if cargo.is_booked_in and cargo.received != cargo.quantity
        ]
        return [lot for lot in lots if lot[0] != 0]

    def _paid(self, value: Decimal | None) -> Decimal | None:
        name = self._order.name
        if lacking := [one.name for one in self._payments if one.money is None]:
            self._warnings.append(f"{lacking[0]} has no amount, so what is paid on {name} is not known.")
            return None
        amounts = [(one.money.amount, one.money.currency, one.day) for one in self._payments if one.money]
        if len(set(amounts)) < len(amounts):
            self._warnings.append(
                f"{name} has payments of the same amount and day, and each counts. If they are one, merge them."
            )
        own = [
            self._converted(one.money.amount, one.money.currency, one.day, one.day)
            for one in self._payments
            if one.money
        ]
        booked = [
            self._converted(one["amount"], entry["currency"], one.get("on"), one.get("on") or one.get("by"))
            for entry in self._booked
            for one in entry.get("payments", [{"amount": entry["paid"]}])
            if one["amount"]
        ]
        if self._currency and any(entry["paid"] and not entry["currency"] for entry in self._booked):
            self._warnings.append(
                f"A payment on {name} has no currency, so what is paid is not known. "
                'Give the mapping of its statement a statement.currency, such as "USD", and load a file with that.'
            )
        if None in own or None in booked:
            return None
        paid = paid_in_all(name, value, list(filter(None, own)), list(filter(None, booked)), self._warnings)
        return self._sum([(paid, self._currency, self._today)])

    def _converted(
        self, amount: Decimal, currency: str | None, first: date | None, last: date | None
    ) -> Paid | None:
        converted = self._sum([(amount, currency, last or self._today)])
        return (
            None
            if converted is None
            else Paid(converted, first or date.min, last or date.max, currency != self._currency)
        )
