"""Adds an order's own payments to those that payables has, counting once what both have."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

_DAYS_TO_BOOK = 10
_LARGEST_FEE = Decimal("0.03")  # as a share of the amount


class Paid(NamedTuple):
    """An amount in the order's currency, paid on some day from `first` to `last`."""

    amount: Decimal
    first: date = date.min
    last: date = date.max
    is_converted: bool = False

    def days_from(self, other: "Paid") -> int:
        return max(0, (self.first - other.last).days, (other.first - self.last).days)

    def is_near(self, others: list["Paid"]) -> bool:
        return any(self.days_from(other) <= _DAYS_TO_BOOK for other in others)


def paid_in_all(
    name: str, value: Decimal | None, own: list[Paid], booked: list[Paid], warnings: list[str]
) -> Decimal:
    """Two of about the same amount and day are one payment. The order's own amount has no bank's fee in it.

    Of the rest, those that are near in time may still overlap, so only the larger side of them counts, unless both
    together are just the order's value, as a deposit and its balance are.
    """
    own, booked, total, unsure = list(own), list(booked), Decimal(0), []
    pairs = [
        (abs(one.amount - other.amount), one.days_from(other), one, other)
        for one in own
        for other in booked
        if one.is_near([other]) and abs(one.amount - other.amount) <= _LARGEST_FEE * abs(one.amount)
    ]
    for *_, one, other in sorted(pairs):
        if one in own and other in booked:
            own.remove(one)
            booked.remove(other)
            total += other.amount if one.is_converted else one.amount
            if one.first != one.last or (other.first != other.last and one.first > other.last):
                unsure.append(one.amount)
    if value and total + _sum(own) + _sum(booked) == value and _sum(own) != _sum(booked):
        return value
    warnings += [
        f"{name} has {amount} in its own payments and in payables, which counts once. If they are two payments, "
        "nothing is owed: record the other as a po_payment too, and give both their po_payment/paid_on."
        for amount in unsure
        if total + _sum(own) + _sum(booked) + amount == value
    ]

    ours = _sum([one for one in own if one.is_near(booked)])
    theirs = _sum([one for one in booked if one.is_near(own)])
    if ours != theirs:
        warnings.append(
            f"{name} has {ours} in its own payments and {theirs} in payables, undated or of about the same days. They "
            "may overlap, so only the larger counts, and more may have been paid. Record the missing ones in either."
        )
    apart = [one for one in own if not one.is_near(booked)]
    booked_apart = [one for one in booked if not one.is_near(own)]
    warnings += [
        f"{name} has {one.amount} in its own payments on {one.last}, and in payables on {other.last}. Both count. "
        "If they are one, correct its po_payment/paid_on."
        for one in apart
        for other in booked_apart
        if one.amount == other.amount
    ]
    return total + max(ours, theirs, key=abs) + _sum(apart) + _sum(booked_apart)


def _sum(payments: list[Paid]) -> Decimal:
    return sum((one.amount for one in payments), Decimal(0))
