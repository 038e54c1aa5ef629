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


@dataclass(frozen=True)
class Price:
    """What a shipment line's units cost, and why. `tx` stated it, unless it is the current value."""

    money: Money
    basis: str
    note: str | None = None
    doubt: str | None = None
    tx: int | None = None


@dataclass(frozen=True)
class Item:
    """A payment on an order, or a one-off charge."""

    e: int
    name: str
    money: Money | None
    day: date | None
    description: str | None


@dataclass(eq=False)
class Order:
    e: int
    name: str
    supplier: Named | None
    status: str | None
    etd: date | None
    superseded: bool
    currency: str | None
    total: Money | None
    terms: str | None
    lines: list["OrderLine"] = field(default_factory=list)
    payments: list[Item] = field(default_factory=list)
    charges: list[Item] = field(default_factory=list)
    item_warnings: list[str] = field(default_factory=list)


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
    first_price: Decimal | None = None
    # What the warehouse booked in with no shipment on record.
    received: Decimal = Decimal(0)
    receipts: list[str] = field(default_factory=list)

    @property
    def unlisted(self) -> Decimal:
        """The units that are in no shipment."""
        return (self.quantity or Decimal(0)) - sum(cargo.quantity or 0 for cargo in self.cargo)


@dataclass(eq=False)
class CustomsEntry:
    e: int
    name: str
    duty: Money | None
    fees: Money | None
    has_number: bool
    filed_on: date | None


@dataclass(eq=False)
class Shipment:
    e: int
    name: str
    status: str | None
    etd: datetime | None
    eta: datetime | None
    delivered_at: datetime | None
    freight: Money | None
    # Duty and fees as a forwarder bills them again, each with the name of its holder.
    billed: dict[str, list[tuple[str, Money]]]
    lines: list["ShipmentLine"] = field(default_factory=list)
    entries: list[CustomsEntry] = field(default_factory=list)
    # Some line is part of this shipment and of another, so its contents are not known.
    shares_lines: bool = False

    @property
    def stage(self) -> str | None:
        """A delivery on record settles it, whatever the status was left at."""
        return "delivered" if self.delivered_at else self.status

    @property
    def orders(self) -> list[Order]:
        found = (line.order_line.order for line in self.lines if line.order_line)
        return list(dict.fromkeys(filter(None, found)))

    @property
    def arrival(self) -> date | None:
        moment = self.delivered_at or self.eta
        return moment.date() if moment else None


@dataclass(eq=False)
class ShipmentLine:
    e: int
    name: str
    shipment: Shipment | None
    order_line: OrderLine | None
    quantity: Decimal | None
    measures: dict[str, Decimal]  # its cartons, weight and volume
    own_price: Money | None
    counted: Decimal | None  # shipment_line/received_quantity
    warnings: list[str]
    price: Price | None = None
    received: Decimal | None = None
    receipts: list[str] = field(default_factory=list)
    is_named_by_receipt: bool = False

    @property
    def has_left(self) -> bool:
        """A status is often left at booked, so a customs entry or a receipt shows it too."""
        shipment = self.shipment
        return not shipment or shipment.stage != "booked" or bool(shipment.entries) or self.is_booked_in

    @property
    def is_booked_in(self) -> bool:
        """Whether what the warehouse has not counted is short, and no longer on its way. A few units may be samples."""
        return self.received is not None and (
            self.is_named_by_receipt or 2 * self.received >= (self.quantity or 0)
        )
