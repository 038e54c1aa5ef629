"""Shares a shipment's freight, duty and fees among its lines."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from ._duty import levy
from ._model import Money, Shipment, ShipmentLine

PRECISION = Decimal("0.0001")
_NEEDS = {
    "cartons": "cartons on every line",
    "weight": "a weight on every line",
    "volume": "a volume on every line",
    "units": "a quantity on every line",
    "value": "a quantity and a price on every line, all in one known currency",
}


@dataclass(frozen=True)
class Cost:
    """An amount for the whole shipment."""

    part: str
    amount: Decimal
    currency: str | None


@dataclass(frozen=True)
class Charge(Cost):
    """A cost, and each line's fraction of it."""

    basis: str
    fractions: dict[ShipmentLine, Decimal]

    def per_unit(self, line: ShipmentLine, units: Decimal) -> Decimal:
        return (self.amount * self.fractions[line] / units).quantize(PRECISION, ROUND_HALF_UP)


class Allocation:
    """`unknown` names the parts that are not recorded in full, and `missing` also those that can't be shared out."""

    def __init__(self, shipment: Shipment, freight_by: str | None) -> None:
        self._shipment = shipment
        self._lines = [line for line in shipment.lines if line.quantity != 0]
        self.costs: list[Cost] = []
        self.charges: list[Charge] = []
        self.unknown: list[str] = []
        self.billed: list[str] = []
        self.missing: list[str] = []
        self.warnings: list[str] = []
        freight_bases = (freight_by,) if freight_by else ("cartons", "units")
        self._share("freight", [(shipment.name, shipment.freight)], freight_bases)
        lacking = []
        for part in ("duty", "fees"):
            found = levy(shipment, part)
            self.warnings += found.warnings
            self.billed += [part] * found.is_billed
            if found.amounts:
                self._share(part, found.amounts, ("value", "units"))
            else:
                lacking.append(part)
        if lacking:
            self.unknown += lacking
            self.missing += lacking
            told = "duty is" if lacking == ["duty"] else f"{' and '.join(lacking)} are"
            self.warnings.append(f"{shipment.name} has no customs entry, so {told} missing.")
        self._warn_of_rough_duty()

    def _share(self, part: str, amounts: list[tuple[str, Money | None]], bases: tuple[str, ...]) -> None:
        sums: dict[str | None, Decimal] = defaultdict(Decimal)
        unlabelled: list[tuple[str | None, Decimal]] = []
        for holder, money in amounts:
            self.warnings += doubts_about(holder, part, money)
            if money and money.currency:
                sums[money.currency] += money.amount
            elif money:
                # Two amounts with no currency may be in different ones.
                unlabelled.append((None, money.amount))
        known = [*sums.items(), *unlabelled]
        self.costs += [Cost(part, amount, currency) for currency, amount in known]
        shares = next(((basis, found) for basis in bases if (found := self._fractions(basis))), None)
        if shares:
            self.charges += [Charge(part, amount, currency, *shares) for currency, amount in known]
        elif known:
            reason = (
                "one of its lines is part of another shipment too"
                if self._shipment.shares_lines
                else f"that needs {_NEEDS[bases[-1]]}"
            )
            self.warnings.append(f"The {part} of {self._shipment.name} cannot be shared out: {reason}.")
        if any(money is None for _, money in amounts):
            self.unknown.append(part)
        if not shares or part in self.unknown:
            self.missing.append(part)

    def _fractions(self, basis: str) -> dict[ShipmentLine, Decimal] | None:
        weights = {line: weight for line in self._lines if (weight := _weight(line, basis)) is not None}
        whole = sum(weights.values(), Decimal(0))
        if self._shipment.shares_lines or len(weights) < len(self._lines) or whole <= 0:
            return None
        # Within one line there is nothing to compare, so its currency doesn't matter.
        if basis == "value" and len(weights) > 1:
            currencies = {price.currency for line in weights if (price := price_of(line)) and price.amount}
            if None in currencies or len(currencies) > 1:
                return None
        return {line: weight / whole for line, weight in weights.items()}

    def _warn_of_rough_duty(self) -> None:
        name = self._shipment.name
        bases = {charge.basis for charge in self.charges if charge.part != "freight"}
        if "units" in bases and len(self._lines) > 1:
            self.warnings.append(
                f"Duty and fees of {name} are shared by units: value needs {_NEEDS['value']}."
            )
        codes = {line.order_line.tariff_code for line in self._lines if line.order_line}
        if bases and len({"".join(filter(str.isdigit, code)) for code in codes if code}) > 1:
            self.warnings.append(f"{name} carries several tariff codes, but its duty is shared at one rate.")


def price_of(line: ShipmentLine) -> Money | None:
    return line.price.money if line.price else None


def doubts_about(holder: str, part: str, money: Money | None) -> list[str]:
    if money is None:
        return [f"{holder} has no {part} recorded."]
    if money.currency is None and money.amount:
        return [f"{holder} has no core/currency for its {part}, which is added to nothing."]
    if money.rival:
        return [
            f"{holder} has its {part} in {money.currency}, as written, but is merged with {money.rival} records."
        ]
    return []


def _weight(line: ShipmentLine, basis: str) -> Decimal | None:
    if basis in ("cartons", "weight", "volume"):
        # Goods with zero cartons ride in another line's, which says nothing of their share.
        return line.measures.get(basis) or None
    if basis == "units":
        return line.quantity
    price = price_of(line)
    return None if price is None or line.quantity is None else line.quantity * price.amount
