"""The paperwork of Larkspur Tableware, an invented brand, and the statements prepared for each document.

An agent would write these statements after reading. They go through the same checks.
"""

import random
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ._files import mail, pdf, scan, wechat
from ._money import US, bank_statement, e_invoice

Statement = dict[str, Any]

ORDER, NEXT_ORDER = ["po/number", "PO-1042"], ["po/number", "PO-1043"]
SKUS = {"MUG-12-BLU": "Stoneware mug, blue", "BOWL-6-WHT": "Cereal bowl, white"}
FACTORY_ZONE = "Asia/Shanghai"

_SUPPLIER, _SHIPMENT = ["supplier/code", "HEXI"], ["shipment/hbl", "TFL26040877"]
_FACTORY = "Ningbo Hexi Ceramics Co., Ltd."


@dataclass(frozen=True)
class Paper:
    """A file, and a list of statements for each document in it. `issued_at` is for a file with no date of its own.

    One with no readings needs no model.
    """

    name: str
    content: bytes
    readings: list[list[Statement]]
    issued_at: str | None = None


@dataclass(frozen=True)
class _Line:
    key: str
    sku: str
    units: int
    price: Decimal

    @property
    def text(self) -> str:
        return f"{self.key[-1]}. {self.sku}  {SKUS[self.sku]}  {self.units:,} pcs at USD {self.price}"


def says(e: Any, a: str, v: Any, quote: str, confidence: str | None = None) -> Statement:
    return {"e": e, "a": a, "v": v, "quote": quote} | ({"confidence": confidence} if confidence else {})


def _figures(seed: int = 2026) -> tuple[list[_Line], list[_Line], int]:
    """The lines of both orders, and the first one's freight."""
    chance = random.Random(seed)

    def lines(order: list[str]) -> list[_Line]:
        return [
            _Line(
                f"{order[1]}/{n}",
                sku,
                240 * chance.randint(4, 12),
                Decimal(chance.randint(160, 260)).scaleb(-2),
            )
            for n, sku in enumerate(SKUS, 1)
        ]

    return lines(ORDER), lines(NEXT_ORDER), chance.randint(1800, 2600)


def papers() -> list[Paper]:
    """Those of the purchases, oldest first."""
    first, second, freight = _figures()
    return [
        _purchase_order(ORDER, first, "2026-02-02", "2 February 2026"),
        _proforma(),
        _chat(),
        _inspection(
            "QC-2603-118", "2026-03-18", "18 March 2026", "FAIL", "Glaze pinholes on 31 of the mugs."
        ),
        _confirmation(),
        _inspection("QC-2604-007", "2026-04-01", "1 April 2026", "PASS", "The mugs have been glazed again."),
        _departure(first, freight),
        _purchase_order(NEXT_ORDER, second, "2026-04-10", "10 April 2026"),
        _customs_entry(first),
    ]


def further_papers() -> list[Paper]:
    """A scan that gets misread, the invoices, and a bank statement."""
    first, _, freight = _figures()
    return [_weighing(), _invoice(first), *_bills_and_payments(first, Decimal(freight))]


def _purchase_order(order: list[str], lines: list[_Line], day: str, written: str) -> Paper:
    supplier, date = f"Supplier: {_FACTORY} (HEXI)", f"Date: {written}"
    content = pdf(
        f"Purchase order {order[1]}", "Larkspur Tableware", date, supplier, *(n.text for n in lines)
    )
    said = [
        says(order, "po/placed_on", day, date),
        says(order, "po/supplier", _SUPPLIER, supplier),
        says(_SUPPLIER, "supplier/name", _FACTORY, supplier),
        says(order, "core/currency", "USD", lines[0].text),
        says(order, "po/status", "sent", f"Purchase order {order[1]}", "0.9"),
    ]
    for line in lines:
        e, sku = ["po_line/key", line.key], ["sku/code", line.sku]
        said += [
            says(e, "core/part_of", order, f"Purchase order {order[1]}"),
            says(e, "po_line/sku", sku, line.text),
            says(e, "po_line/quantity", line.units, line.text),
            says(e, "po_line/unit_price", line.price, line.text),
            says(sku, "sku/title", SKUS[line.sku], line.text),
        ]
    return Paper(f"{order[1]}.pdf", content, [said], issued_at=day)


def _proforma() -> Paper:
    terms, etd = "30% deposit, 70% against the bill of lading", "ETD Ningbo: 15 March 2026"
    invoice = pdf("Proforma invoice HX26-0211", _FACTORY, "Your order: PO-1042", f"Payment: {terms}", etd)
    body = "Order PO-1042 is confirmed. Our proforma invoice is attached."
    content = mail(
        "sales@hexi.example", "2026-02-04T10:12+08:00", "PI for PO-1042", body, attached=("PI.pdf", invoice)
    )
    in_the_invoice = [
        says(ORDER, "po/pi_number", "HX26-0211", "Proforma invoice HX26-0211"),
        says(ORDER, "po/etd", "2026-03-15", etd),
        says(_SUPPLIER, "supplier/payment_terms", terms, terms),
    ]
    return Paper("proforma.eml", content, [[says(ORDER, "po/status", "confirmed", body)], in_the_invoice])


def _chat() -> Paper:
    slip, rework = "釉料到晚了，PO-1042 交期推迟到3月22号", "PO-1042 要返工，再推迟两周"
    content = wechat(
        ("禾溪陶瓷", "2026-03-03 09:40", slip),
        ("Larkspur", "2026-03-03 09:52", "Understood, thank you."),
        ("禾溪陶瓷", "2026-03-19 16:21", rework),
    )
    two_weeks_later = says(ORDER, "po/etd", "2026-04-05", rework, "0.8")
    return Paper("wechat.txt", content, [[says(ORDER, "po/etd", "2026-03-22", slip)], [], [two_weeks_later]])


def _inspection(number: str, day: str, written: str, result: str, finding: str) -> Paper:
    order, date, verdict = "Order: PO-1042", f"Inspected on {written}", f"Result: {result}"
    content = pdf(
        f"Inspection report {number}", "Plumbline Inspection", order, date, "Sample: 200", finding, verdict
    )
    report = ["qc/report_no", number]
    said = [
        says(report, "qc/po", ORDER, order),
        says(report, "qc/inspected_on", day, date),
        says(report, "qc/sample_size", 200, "Sample: 200"),
        says(report, "qc/result", result, verdict),
    ]
    return Paper(f"{number}.pdf", content, [said], issued_at=day)


def _confirmation() -> Paper:
    body = "After the rework, the new ETD for PO-1042 is 5 April 2026."
    content = mail("sales@hexi.example", "2026-03-21T11:05+08:00", "Re: PO-1042", body)
    return Paper("new-etd.eml", content, [[says(ORDER, "po/etd", "2026-04-05", body)]])


def _departure(lines: list[_Line], freight: int) -> Paper:
    left = "Shipment TFL26040877 departed Ningbo (CNNGB) for Los Angeles (USLAX) in container TFLU2604087."
    eta, cost = "ETA: 2026-04-23 08:00 -0700", f"Freight: USD {freight:,}.00"
    packed = [f"{line.key} {line.sku}: {line.units:,} pcs in {line.units // 24} cartons" for line in lines]
    content = mail(
        "ops@tern.example", "2026-04-06T09:30+08:00", "PO-1042 has shipped", left, eta, cost, *packed
    )
    said = [
        says(ORDER, "po/status", "shipped", "PO-1042 has shipped"),
        says(_SHIPMENT, "shipment/status", "departed", left),
        says(_SHIPMENT, "shipment/origin", "CNNGB", left),
        says(_SHIPMENT, "shipment/destination", "USLAX", left),
        says(_SHIPMENT, "shipment/container_no", "TFLU2604087", left),
        says(_SHIPMENT, "shipment/eta", "2026-04-23T08:00-07:00", eta),
        says(_SHIPMENT, "shipment/freight_cost", freight, cost),
        says(_SHIPMENT, "core/currency", "USD", cost),
    ]
    for line, text in zip(lines, packed, strict=True):
        e = ["shipment_line/key", f"{_SHIPMENT[1]}/{line.key}"]
        said += [
            says(e, "core/part_of", _SHIPMENT, left),
            says(e, "shipment_line/po_line", ["po_line/key", line.key], text),
            says(e, "shipment_line/quantity", line.units, text),
            says(e, "shipment_line/cartons", line.units // 24, text),
        ]
    return Paper("departure.eml", content, [said])


def _weighing() -> Paper:
    """The reader takes a 3 for an 8, and nothing but a person's look can tell."""
    content = scan("Ningbo weighbridge, 5 April 2026", "Shipment TFL26040877", "Gross weight: 1939 kg")
    misread = says(_SHIPMENT, "shipment/gross_weight_kg", 1989, "Gross weight: 1989 kg", "0.8") | {"page": 1}
    return Paper("weighbridge.png", content, [[misread]], issued_at="2026-04-05")


def _value_of(lines: list[_Line]) -> Decimal:
    return sum((line.units * line.price for line in lines), Decimal(0))


def _invoice(lines: list[_Line]) -> Paper:
    title, order, day = "Commercial invoice HX26-0406", "Your order: PO-1042", "Date: 6 April 2026"
    due, total = "Balance due 6 May 2026", f"Total USD {_value_of(lines):,}"
    invoice = ["trade_invoice/key", f"{_FACTORY}/HX26-0406"]
    said = [
        says(invoice, "trade_invoice/number", "HX26-0406", title),
        says(_SUPPLIER, "supplier/name", _FACTORY, _FACTORY),
        says(invoice, "trade_invoice/issuer", _SUPPLIER, _FACTORY),
        says(invoice, "trade_invoice/order_number", "PO-1042", order),
        says(invoice, "trade_invoice/issued_on", "2026-04-06", day),
        says(invoice, "trade_invoice/due_on", "2026-05-06", due),
        says(invoice, "trade_invoice/total", _value_of(lines), total),
        says(invoice, "core/currency", "USD", total),
    ]
    content = pdf(title, _FACTORY, f"To: {US}", day, order, total, due)
    return Paper("HX26-0406.pdf", content, [said], issued_at="2026-04-06")


def _bills_and_payments(lines: list[_Line], freight: Decimal) -> list[Paper]:
    """The deposit names the order, the freight its invoice, and the last line nothing."""
    inspections = Decimal(560)
    files = {
        "tern-8812.xml": e_invoice(
            "TF-8812", "Tern Freight Inc", "2026-04-07", "2026-04-21", "Ocean freight", freight
        ),
        "plumbline-311.xml": e_invoice(
            "PL-311", "Plumbline Inspection Ltd", "2026-04-02", "2026-05-02", "Two inspections", inspections
        ),
        "bank.ofx": bank_statement(
            ("2026-02-06", _value_of(lines) * 3 / 10, "NINGBO HEXI CERAMICS CO", "DEPOSIT PO-1042"),
            ("2026-04-20", freight, "TERN FREIGHT", "INV TF-8812"),
            ("2026-04-28", inspections, "INTL WIRE", "OUTGOING"),
        ),
    }
    return [Paper(name, content, []) for name, content in files.items()]


def _customs_entry(lines: list[_Line]) -> Paper:
    value = _value_of(lines)
    amounts = {"entered_value": value, "duty": round(value / 10, 2), "fees": Decimal("48.20")}
    rows = {
        name: f"{name.replace('_', ' ').capitalize()}: USD {amount:,}" for name, amount in amounts.items()
    }
    bill, filed = "Bill of lading TFL26040877, arrived at Los Angeles", "Filed 04/24/2026"
    content = pdf("Customs entry K7Q-2604118-5", "Importer: Larkspur Tableware", bill, filed, *rows.values())
    entry = ["customs/entry_no", "K7Q-2604118-5"]
    said = [
        says(entry, "customs/shipment", _SHIPMENT, bill),
        says(_SHIPMENT, "shipment/status", "arrived", bill),
        says(entry, "customs/filed_on", "2026-04-24", filed),
        says(entry, "core/currency", "USD", rows["duty"]),
        *(says(entry, f"customs/{name}", amount, rows[name]) for name, amount in amounts.items()),
    ]
    return Paper("customs-entry.pdf", content, [said], issued_at="2026-04-24")
