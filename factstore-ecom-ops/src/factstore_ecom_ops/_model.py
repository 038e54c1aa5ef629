"""The supply chain as the tools see it: one object for each survivor, and None for what is not recorded."""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal


@dataclass(frozen=True)
class Named:
    e: int
    name: str


@dataclass(frozen=True)
class Money:
    """`rival` is a different currency that the merged entity has, other than the one written with the amount."""

    amount: Decimal
    currency: str | None
    rival: str | None


@dataclass(eq=False)
class Order:
    e: int
    name: str
    supplier: Named | None
    status: str | None
    etd: date | None
    superseded: bool
    lines: list["OrderLine"] = field(default_factory=list)


@dataclass(eq=False)
class OrderLine:
    e: int
    name: str
    order: Order | None
    sku: Named | None
    tariff_code: str | None
    quantity: Decimal | None
    price: Money | None
    superseded: bool
    warnings: list[str]
    cargo: list["ShipmentLine"] = field(default_factory=list)


@dataclass(eq=False)
class CustomsEntry:
    e: int
    name: str
    duty: Money | None
    fees: Money | None


@dataclass(eq=False)
class Shipment:
    e: int
    name: str
    status: str | None
    etd: datetime | None
    eta: datetime | None
    delivered_at: datetime | None
    freight: Money | None
    lines: list["ShipmentLine"] = field(default_factory=list)
    entries: list[CustomsEntry] = field(default_factory=list)
    # Some line is part of this shipment and of another, so its contents are not known.
    shares_lines: bool = False

    @property
    def stage(self) -> str | None:
        """A delivery on record settles it, whatever the status was left at."""
        return "delivered" if self.delivered_at else self.status


@dataclass(eq=False)
class ShipmentLine:
    e: int
    name: str
    shipment: Shipment | None
    order_line: OrderLine | None
    quantity: Decimal | None
    cartons: Decimal | None
    warnings: list[str]
