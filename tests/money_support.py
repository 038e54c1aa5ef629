"""Invented invoices and bank statements, and shorthand for asking what is owed."""

from decimal import Decimal
from xml.sax.saxutils import escape

import pytest

from factstore_payables import owed

US = "Fernhill Consulting Ltd"
with_payables = pytest.mark.factstore_packs("factstore-payables")


def ubl(number="R-100", seller="Birkholz Druck GmbH", *, nets=("100.00", "25.00"), root="Invoice", **more):
    """With 20% tax. `more` replaces a field, and `extra` adds XML."""
    net = sum(map(Decimal, nets))
    tax = round(net / 5, 2)
    given = {"day": "2026-03-02", "code": 380 if root == "Invoice" else 381, "buyer": US, "item": "Leaflets"}
    given |= {"sum": net, "net": net, "tax": tax, "total": net + tax, "prepaid": "0.00", "extra": ""} | more
    payable = more.get("payable", Decimal(given["total"]) - Decimal(given["prepaid"]))

    def money(name, amount):
        return f'<cbc:{name} currencyID="EUR">{amount}</cbc:{name}>'

    def party(role, name):
        return f"""<cac:Accounting{role}Party><cac:Party><cac:PartyLegalEntity>
            <cbc:RegistrationName>{escape(name)}</cbc:RegistrationName></cac:PartyLegalEntity>
            <cac:Contact><cbc:ElectronicMail>books@mail.example</cbc:ElectronicMail></cac:Contact>
            </cac:Party></cac:Accounting{role}Party>"""

    quantity = "InvoicedQuantity" if root == "Invoice" else "CreditedQuantity"
    lines = "".join(
        f"""<cac:{root}Line><cbc:ID>{place}</cbc:ID><cbc:{quantity} unitCode="C62">10</cbc:{quantity}>
        {money("LineExtensionAmount", amount)}<cac:Item><cbc:Name>{escape(given["item"])}</cbc:Name></cac:Item>
        <cac:Price>{money("PriceAmount", amount)}<cbc:BaseQuantity>10</cbc:BaseQuantity></cac:Price></cac:{root}Line>"""
        for place, amount in enumerate(nets, 1)
    )
    schema = "urn:oasis:names:specification:ubl:schema:xsd:"
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<{root} xmlns="{schema}{root}-2" xmlns:cac="{schema}CommonAggregateComponents-2"
 xmlns:cbc="{schema}CommonBasicComponents-2">
<cbc:ID>{number}</cbc:ID><cbc:IssueDate>{given["day"]}</cbc:IssueDate><cbc:DueDate>2026-04-01</cbc:DueDate>
<cbc:{root}TypeCode>{given["code"]}</cbc:{root}TypeCode><cbc:DocumentCurrencyCode>EUR</cbc:DocumentCurrencyCode>
{given["extra"]}{party("Supplier", seller)}{party("Customer", given["buyer"])}
<cac:TaxTotal>{money("TaxAmount", given["tax"])}<cac:TaxSubtotal>{money("TaxableAmount", net)}{money("TaxAmount", tax)}
<cac:TaxCategory><cbc:ID>S</cbc:ID><cbc:Percent>20</cbc:Percent></cac:TaxCategory></cac:TaxSubtotal></cac:TaxTotal>
<cac:LegalMonetaryTotal>{money("LineExtensionAmount", given["sum"])}{money("TaxExclusiveAmount", given["net"])}
{money("TaxInclusiveAmount", given["total"])}{money("PrepaidAmount", given["prepaid"])}{money("PayableAmount", payable)}
</cac:LegalMonetaryTotal>{lines}</{root}>"""


def naming(number):
    return f"""<cac:BillingReference><cac:InvoiceDocumentReference><cbc:ID>{number}</cbc:ID>
        </cac:InvoiceDocumentReference></cac:BillingReference>"""


def ofx(*lines, account="1234509876"):
    """Each line is an ID, a day, an amount, a name and a memo."""
    body = "".join(
        f"<STMTTRN>\n<TRNTYPE>OTHER\n<DTPOSTED>{day.replace('-', '')}230000.000[-8:PST]\n<TRNAMT>{amount}\n"
        f"<FITID>{id}\n<NAME>{escape(name)}\n<MEMO>{escape(memo)}\n</STMTTRN>\n"
        for id, day, amount, name, memo in lines
    )
    return (
        "OFXHEADER:100\nDATA:OFXSGML\nVERSION:102\nENCODING:USASCII\nCHARSET:1252\n\n<OFX>\n<BANKMSGSRSV1><STMTTRNRS>"
        f"<TRNUID>1\n<STMTRS><CURDEF>EUR\n<BANKACCTFROM><BANKID>1\n<ACCTID>{account}\n<ACCTTYPE>CHECKING\n"
        f"</BANKACCTFROM>\n<BANKTRANLIST>\n{body}</BANKTRANLIST></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>\n"
    )


def saved(folder, **files):
    """`a_xml="…"` is the file a.xml."""
    for name, content in files.items():
        path = folder / ".".join(name.rsplit("_", 1))
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def invoice(number, total, seller="Birkholz Druck GmbH", type=None, currency="EUR", buyer=US, **values):
    values = {"issued_on": "2026-03-02", "due_on": "2026-04-01", "number": number, "total": total} | values
    values |= {"issuer": {"trade_party/name": seller}, "buyer": {"trade_party/name": buyer}, "type": type}
    return {
        "trade_invoice/key": "/".join(filter(None, [seller, number, type])),
        "core/currency": currency,
        **{f"trade_invoice/{name}": value for name, value in values.items() if value is not None},
    }


def line(amount, text, day="2026-03-20", currency="EUR", **values):
    values = {"amount": amount, "reference": text, "booked_on": day, "format": "OFX"} | values
    key = " ".join(map(str, values.values()))
    return {"bank_entry/key": key, "core/currency": currency} | {
        f"bank_entry/{a}": v for a, v in values.items()
    }


def book(store, *things):
    store.put([{"trade_party/name": US, "trade_party/is_us": True}, *things])


def still_open(store, **options):
    """What is open on each invoice, by its number."""
    answer = owed(store, limit=10_000, **options)
    return {one["number"]: one["open"] for party in answer["parties"] for one in party["invoices"]}


def totals(store, side="totals"):
    return {currency: amount for currency, amount in owed(store)[side].items() if amount}
