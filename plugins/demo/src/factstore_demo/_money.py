"""What Larkspur is billed and has paid, in the files that need no model: an e-invoice and a bank statement."""

from decimal import Decimal

_UBL = "urn:oasis:names:specification:ubl:schema:xsd:"
US = "Larkspur Tableware"


def e_invoice(number: str, seller: str, day: str, due: str, item: str, amount: Decimal) -> bytes:
    """With one line, and no tax."""

    def money(*names: str) -> str:
        return "".join(f'<b:{name}Amount currencyID="USD">{amount:.2f}</b:{name}Amount>' for name in names)

    def party(role: str, name: str) -> str:
        named = f"<a:Party><a:PartyName><b:Name>{name}</b:Name></a:PartyName></a:Party>"
        return f"<a:Accounting{role}Party>{named}</a:Accounting{role}Party>"

    return f"""<?xml version="1.0" encoding="UTF-8"?>
<Invoice xmlns="{_UBL}Invoice-2" xmlns:a="{_UBL}CommonAggregateComponents-2" xmlns:b="{_UBL}CommonBasicComponents-2">
<b:ID>{number}</b:ID><b:IssueDate>{day}</b:IssueDate><b:DueDate>{due}</b:DueDate>
<b:InvoiceTypeCode>380</b:InvoiceTypeCode><b:DocumentCurrencyCode>USD</b:DocumentCurrencyCode>
{party("Supplier", seller)}
{party("Customer", US)}
<a:LegalMonetaryTotal>{money("LineExtension", "TaxExclusive", "TaxInclusive", "Payable")}</a:LegalMonetaryTotal>
<a:InvoiceLine><b:ID>1</b:ID>{money("LineExtension")}<a:Item><b:Name>{item}</b:Name></a:Item></a:InvoiceLine>
</Invoice>
""".encode()


def bank_statement(*lines: tuple[str, Decimal, str, str]) -> bytes:
    """As OFX. Each line is a day, what was paid, to whom, and the memo."""
    body = "".join(
        f"<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>{day.replace('-', '')}<TRNAMT>{-amount:.2f}<FITID>{id}"
        f"<NAME>{name}<MEMO>{memo}</STMTTRN>\n"
        for id, (day, amount, name, memo) in enumerate(lines, 1)
    )
    return (
        "OFXHEADER:100\nDATA:OFXSGML\nVERSION:102\n\n<OFX><BANKMSGSRSV1><STMTTRNRS><TRNUID>1<STMTRS><CURDEF>USD\n"
        "<BANKACCTFROM><BANKID>0<ACCTID>4471<ACCTTYPE>CHECKING</BANKACCTFROM>\n"
        f"<BANKTRANLIST>\n{body}</BANKTRANLIST></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>\n"
    ).encode()
