"""Counts a shipment's duty and fees once, though a forwarder who paid them for us bills them again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from factstore_formats import key_likeness

from ._model import CustomsEntry, Money, Shipment
from ._names import bare
from ._payables import ask_payables
from ._supply import Supply


@dataclass
class Levy:
    """Duty or fees: each amount with the name of its holder, and None where a holder lacks one."""

    amounts: list[tuple[str, Money | None]]
    is_billed: bool = False
    warnings: list[str] = field(default_factory=list)


def attach_invoices(supply: Supply) -> Iterator[str]:
    """Puts what invoices in payables pass on in place of each shipment's own record of that. Yields warnings."""
    named: dict[str, set[Shipment]] = defaultdict(set)
    carrying: dict[str, set[Shipment]] = defaultdict(set)
    for shipment in supply.shipments.values():
        for name in (*supply.shipment_names.all_of(shipment.e), *(entry.name for entry in shipment.entries)):
            named[bare(name)].add(shipment)
        for order in shipment.orders:
            for name in supply.order_names.all_of(order.e):
                carrying[bare(name)].add(shipment)
    billed: dict[tuple[Shipment, str], list[tuple[str, Money]]] = defaultdict(list)
    for row in ask_payables(supply.snapshot, "payables_passed_on"):
        if row["passes_on"] not in ("duty", "fees") or row["amount"] is None:
            continue
        invoice = f"Invoice {row['invoice']}"
        by_name, by_order = named[bare(row["reference"] or "")], carrying[bare(row["order_number"] or "")]
        # Containers are used again, and an order may go in several shipments.
        if len(found := (by_name & by_order) or by_name or by_order) == 1:
            billed[next(iter(found)), row["passes_on"]].append(
                (invoice, Money(row["amount"], row["currency"], None))
            )
        else:
            which = " or ".join(sorted(shipment.name for shipment in found)) or "no known shipment"
            yield (
                f"{invoice} passes on {row['passes_on']} for {which}, so that is left out. "
                "Its line needs the number of the bill of lading or the customs entry."
            )
    for (shipment, part), amounts in billed.items():
        shipment.billed[part] = amounts


def levy(shipment: Shipment, part: str) -> Levy:
    """The customs entries' amounts. What was billed again stands in only where they have none."""
    entries, warnings = _distinct_entries(shipment)
    declared = [(f"Customs entry {entry.name}", getattr(entry, part)) for entry in entries]
    billed = shipment.billed.get(part, [])
    if billed and not any(money for _, money in declared):
        return Levy(list(billed), is_billed=True, warnings=warnings)
    if billed and (again := _sums(billed)) != (own := _sums(declared)):
        warnings.append(
            f"The {part} of {shipment.name} is billed again as {again}, "
            f"but its customs entries have {own}, which counts."
        )
    return Levy(declared, warnings=warnings)


def _distinct_entries(shipment: Shipment) -> tuple[list[CustomsEntry], list[str]]:
    """A forwarder's invoice is easily recorded as a second entry, with no number or another spelling of it."""
    kept: list[CustomsEntry] = []
    warnings = []
    for entry in sorted(shipment.entries, key=lambda entry: (not entry.has_number, entry.fees is None)):
        alike = (other for other in kept if not entry.has_number or key_likeness(entry.name, other.name))
        if (
            entry.duty
            and entry.duty.amount
            and (original := next((o for o in alike if o.duty == entry.duty), None))
        ):
            warnings.append(
                f"Customs entry {entry.name} repeats {original.name} and its duty, so they count once."
            )
        else:
            kept.append(entry)
    return kept, warnings


def _sums(amounts: Sequence[tuple[str, Money | None]]) -> str:
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for money in filter(None, (money for _, money in amounts)):
        sums[money.currency or ""] += money.amount
    return " and ".join(f"{amount:.2f} {currency}".strip() for currency, amount in sorted(sums.items()))
