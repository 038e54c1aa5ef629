"""Builds the model from a snapshot."""

from collections.abc import Iterable
from itertools import product

from ._copies import Candidate, find_copies
from ._model import CustomsEntry, Money, Named, Order, OrderLine, Shipment, ShipmentLine
from ._names import ORDER_NAMES, SHIPMENT_NAMES, Names
from ._snapshot import Held, Snapshot

# An entity is of a kind if it has any of that kind's attributes.
_ORDER = (*ORDER_NAMES, "po/supplier", "po/status", "po/etd")
_ORDER_LINE = ("po_line/key", "po_line/sku", "po_line/quantity", "po_line/unit_price")
_SHIPMENT = (
    *SHIPMENT_NAMES,
    *(f"shipment/{name}" for name in ("mode", "status", "etd", "eta", "freight_cost", "delivered_at")),
)
_SHIPMENT_LINE = tuple(f"shipment_line/{name}" for name in ("key", "po_line", "quantity", "cartons"))
_ENTRY = ("customs/entry_no", "customs/shipment", "customs/duty", "customs/fees")


class Supply:
    """Superseded shipments, shipment lines and customs entries are left out. Superseded orders are marked."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.sku_names = Names.of_skus(snapshot)
        self.supplier_names = Names.of_suppliers(snapshot)
        self.order_names = Names(snapshot, "purchase order", ORDER_NAMES)
        self.shipment_names = Names(snapshot, "shipment", SHIPMENT_NAMES)

        lines = snapshot.having(*_ORDER_LINE, *_SHIPMENT_LINE)
        everything = lines | snapshot.having(*_ORDER, *_SHIPMENT, *_ENTRY)
        snapshot.narrow("core/part_of", lines)
        snapshot.narrow("core/currency", everything)
        self._written_currency = {e: v for e, v, _ in snapshot.rows("core/currency")}
        self._superseded = {
            old
            for new, v, _ in snapshot.rows("core/supersedes")
            if (old := snapshot.survivor(v)) != snapshot.survivor(new)
        }
        self._currency = snapshot.values("core/currency")

        self.orders = self._read_orders()
        self.shipments = self._read_shipments()
        self.stray_entries = self._attach_entries()
        self.order_lines = self._read_order_lines()
        self.shipment_lines = self._read_shipment_lines()

    def _read_orders(self) -> dict[int, Order]:
        supplier = self.snapshot.refs("po/supplier")
        status, etd = map(self.snapshot.values, ("po/status", "po/etd"))
        return {
            e: Order(
                e,
                self.order_names.label(e),
                _named(self.supplier_names, supplier.get(e)),
                status.get(e),
                etd.get(e),
                e in self._superseded,
            )
            for e in sorted(self.snapshot.having(*_ORDER))
        }

    def _read_shipments(self) -> dict[int, Shipment]:
        status, etd, eta, delivered_at = (
            self.snapshot.values(f"shipment/{name}") for name in ("status", "etd", "eta", "delivered_at")
        )
        freight = self.snapshot.held("shipment/freight_cost")
        return {
            e: Shipment(
                e,
                self.shipment_names.label(e),
                status.get(e),
                etd.get(e),
                eta.get(e),
                delivered_at.get(e),
                self._money(freight.get(e)),
            )
            for e in sorted(self.snapshot.having(*_SHIPMENT) - self._superseded)
        }

    def _attach_entries(self) -> list[CustomsEntry]:
        """Returns those that belong to no shipment."""
        names = Names(self.snapshot, "customs entry", ("customs/entry_no",))
        shipment = self.snapshot.refs("customs/shipment")
        duty, fees = map(self.snapshot.held, ("customs/duty", "customs/fees"))
        stray: list[CustomsEntry] = []
        for e in sorted(self.snapshot.having(*_ENTRY) - self._superseded):
            entry = CustomsEntry(e, names.label(e), self._money(duty.get(e)), self._money(fees.get(e)))
            (self.shipments[shipment[e]].entries if shipment.get(e) in self.shipments else stray).append(
                entry
            )
        return stray

    def _read_order_lines(self) -> dict[int, OrderLine]:
        snapshot = self.snapshot
        names = Names(snapshot, "order line", ("po_line/key",))
        warnings = self._merge_copies(names, "po_line/sku", "po_line/quantity", self.orders)
        wholes = self._wholes(self.orders)
        sku, sold_as = map(snapshot.refs, ("po_line/sku", "listing/sku"))
        quantity, price = snapshot.values("po_line/quantity"), snapshot.held("po_line/unit_price")
        tariff_codes = snapshot.all_held("sku/hs_code")
        lines = {}
        for e in sorted(snapshot.having(*_ORDER_LINE)):
            name, links = names.label(e), wholes.get(e, [])
            orders = [self.orders[whole] for whole in self._survivors(links)]
            order = orders[0] if len(orders) == 1 else None
            stocked = sold_as.get(sku[e], sku[e]) if e in sku else None
            lines[e] = line = OrderLine(
                e,
                name,
                order,
                _named(self.sku_names, stocked),
                tariff_codes[stocked][0].v if stocked in tariff_codes else None,
                quantity.get(e),
                self._money(price.get(e), links if order else ()),
                e in self._superseded or (order is not None and order.superseded),
                warnings.get(e, []),
            )
            if order:
                order.lines.append(line)
            else:
                line.warnings.append(_homeless(name, "purchase order", [order.name for order in orders]))
        return lines

    def _read_shipment_lines(self) -> list[ShipmentLine]:
        snapshot = self.snapshot
        names = Names(snapshot, "shipment line", ("shipment_line/key",))
        every_shipment = snapshot.having(*_SHIPMENT)
        warnings = self._merge_copies(
            names, "shipment_line/po_line", "shipment_line/quantity", every_shipment
        )
        wholes = self._wholes(every_shipment)
        carried = snapshot.refs("shipment_line/po_line")
        quantity, cartons = map(snapshot.values, ("shipment_line/quantity", "shipment_line/cartons"))
        lines = []
        for e in sorted(snapshot.having(*_SHIPMENT_LINE)):
            name, parents = names.label(e), self._survivors(wholes.get(e, []))
            shipments = [self.shipments[whole] for whole in parents if whole in self.shipments]
            order_line = self.order_lines.get(carried[e]) if e in carried else None
            if e in self._superseded or (parents and not shipments):
                if order_line:
                    order_line.warnings.append(f"{name} is left out: it or its shipment is superseded.")
                continue
            shipment = shipments[0] if len(shipments) == 1 else None
            line = ShipmentLine(
                e, name, shipment, order_line, quantity.get(e), cartons.get(e), warnings.get(e, [])
            )
            lines.append(line)
            if order_line:
                order_line.cargo.append(line)
            if shipment:
                shipment.lines.append(line)
            else:
                line.warnings.append(_homeless(name, "shipment", [shipment.name for shipment in shipments]))
                for shipment in shipments:
                    shipment.shares_lines = True
        return lines

    def _wholes(self, kind: Iterable[int]) -> dict[int, list[Held]]:
        """Each line's links to wholes of one kind. A link to a superseded whole counts only if there is no other."""
        members = set(kind)
        current = members - self._superseded
        survivor = self.snapshot.survivor
        return {
            e: [link for link in links if survivor(link.v) in current]
            or [link for link in links if survivor(link.v) in members]
            for e, links in self.snapshot.all_held("core/part_of").items()
        }

    def _survivors(self, links: list[Held]) -> list[int]:
        """The wholes of a line. The survivor's own links win over its duplicates', as its values do."""
        return sorted({self.snapshot.survivor(link.v) for link in links if link.holder == links[0].holder})

    def _merge_copies(
        self, names: Names, subject: str, quantity: str, kind: Iterable[int]
    ) -> dict[int, list[str]]:
        """Merging two orders or shipments leaves the lines of both, which would count their goods twice."""
        snapshot = self.snapshot
        wholes, subjects, quantities = (
            self._wholes(kind),
            snapshot.all_held(subject),
            snapshot.values(quantity),
        )
        shipment_keys = {ident: snapshot.all_held(ident) for ident in SHIPMENT_NAMES}
        ranked = []
        for e in subjects.keys() & wholes.keys() - self._superseded:
            if len(parents := self._survivors(wholes[e])) != 1:
                continue
            # An order may list a SKU twice, but a shipment has one line for each order line.
            targets = [held.v for held in subjects[e]] if subject == "shipment_line/po_line" else [0]
            origins = [(link.v, target) for link in wholes[e] for target in targets]
            # One packing line may be keyed by the booking, and later by the bill of lading.
            keyed_by = [
                ident
                for ident, keys in shipment_keys.items()
                if any(names.label(e).startswith(f"{key.v}/") for key in keys.get(parents[0], ()))
            ]
            written = set(product(origins, keyed_by or SHIPMENT_NAMES))
            about = (parents[0], snapshot.survivor(subjects[e][0].v))
            nearness = min(sum(map(snapshot.distance, origin)) for origin in origins)
            ranked.append(((nearness, e), Candidate(e, names.label(e), about, written, quantities.get(e))))
        copies, warnings = find_copies(line for _, line in sorted(ranked, key=lambda pair: pair[0]))
        for copy, original in copies.items():
            snapshot.merge(copy, original)
        return warnings

    def _money(self, amount: Held | None, wholes: Iterable[Held] = ()) -> Money | None:
        """An amount keeps the currency written with it: merging must not turn 7,000 yuan into dollars."""
        if amount is None:
            return None
        links = list(wholes)
        beside = [amount.holder, *(link.v for link in links if link.holder == amount.holder)]
        merged = map(self.snapshot.survivor, [amount.holder, *(link.v for link in links)])
        written = next(filter(None, map(self._written_currency.get, beside)), None)
        inherited = next(filter(None, map(self._currency.get, merged)), None)
        currency = written or inherited
        return Money(amount.v, currency, inherited if inherited != currency else None)


def _named(names: Names, e: int | None) -> Named | None:
    return None if e is None else Named(e, names.label(e))


def _homeless(line: str, kind: str, wholes: list[str]) -> str:
    if wholes:
        return f"{line} is core/part_of more than one {kind} ({', '.join(wholes)}), so it counts under none."
    return f"{line} is not core/part_of any {kind}."
