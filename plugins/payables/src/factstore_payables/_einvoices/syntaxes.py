"""Where UBL and CII keep each field of EN 16931. Of several paths, the first that is filled counts."""

from xml.etree.ElementTree import Element

Paths = dict[str, list[str]]


def _paths(**fields: str) -> Paths:
    return {name: text.split() for name, text in fields.items()}


_TOTALS = "LegalMonetaryTotal"
UBL = _paths(
    number="ID",
    type="InvoiceTypeCode CreditNoteTypeCode",
    issued_on="IssueDate",
    due_on="DueDate PaymentMeans/PaymentDueDate PaymentTerms/PaymentDueDate",
    currency="DocumentCurrencyCode",
    terms="PaymentTerms/Note",
    order_number="OrderReference/ID",
    contract_number="ContractDocumentReference/ID",
    preceding_number="BillingReference/InvoiceDocumentReference/ID",
    payment_reference="PaymentMeans/PaymentID",
    iban="PaymentMeans/PayeeFinancialAccount/ID",
    payee="PayeeParty/PartyName/Name",
    issuer="AccountingSupplierParty/Party",
    buyer="AccountingCustomerParty/Party",
    party_name="PartyLegalEntity/RegistrationName PartyName/Name PartyTaxScheme/RegistrationName",
    party_other_name="PartyName/Name",
    party_vat_number="PartyTaxScheme/TaxScheme[ID='VAT']/../CompanyID",
    party_legal_id="PartyLegalEntity/CompanyID",
    lines_total=f"{_TOTALS}/LineExtensionAmount",
    allowances=f"{_TOTALS}/AllowanceTotalAmount AllowanceCharge[ChargeIndicator='false']/Amount",
    charges=f"{_TOTALS}/ChargeTotalAmount AllowanceCharge[ChargeIndicator='true']/Amount",
    net=f"{_TOTALS}/TaxExclusiveAmount",
    tax="TaxTotal/TaxAmount",
    total=f"{_TOTALS}/TaxInclusiveAmount",
    prepaid=f"{_TOTALS}/PrepaidAmount",
    rounding=f"{_TOTALS}/PayableRoundingAmount",
    payable=f"{_TOTALS}/PayableAmount",
    taxes="TaxTotal/TaxSubtotal",
    tax_category="TaxCategory/ID",
    tax_rate="TaxCategory/Percent Percent",
    tax_base="TaxableAmount",
    tax_amount="TaxAmount",
    lines="InvoiceLine CreditNoteLine",
    line_description="Item/Name Item/Description",
    line_item_code="Item/SellersItemIdentification/ID",
    line_quantity="InvoicedQuantity CreditedQuantity",
    line_unit_price="Price/PriceAmount",
    line_price_quantity="Price/BaseQuantity",
    line_net="LineExtensionAmount",
    line_tax_rate="Item/ClassifiedTaxCategory/Percent TaxTotal/TaxSubtotal/TaxCategory/Percent",
    line_role="",
)

_AGREEMENT = "SupplyChainTradeTransaction/ApplicableHeaderTradeAgreement"
_SETTLEMENT = "SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement"
_SUMS = f"{_SETTLEMENT}/SpecifiedTradeSettlementHeaderMonetarySummation"
_ACCOUNT = f"{_SETTLEMENT}/SpecifiedTradeSettlementPaymentMeans/PayeePartyCreditorFinancialAccount"
_ORDER, _CONTRACT = f"{_AGREEMENT}/BuyerOrderReferencedDocument", f"{_AGREEMENT}/ContractReferencedDocument"
_PRICE = "SpecifiedLineTradeAgreement/NetPriceProductTradePrice"
CII = _paths(
    number="ExchangedDocument/ID",
    type="ExchangedDocument/TypeCode",
    issued_on="ExchangedDocument/IssueDateTime/DateTimeString",
    due_on=f"{_SETTLEMENT}/SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString",
    currency=f"{_SETTLEMENT}/InvoiceCurrencyCode",
    terms=f"{_SETTLEMENT}/SpecifiedTradePaymentTerms/Description",
    order_number=f"{_ORDER}/IssuerAssignedID {_ORDER}/ID",
    contract_number=f"{_CONTRACT}/IssuerAssignedID {_CONTRACT}/ID",
    preceding_number=f"{_SETTLEMENT}/InvoiceReferencedDocument/IssuerAssignedID",
    payment_reference=f"{_SETTLEMENT}/PaymentReference",
    iban=f"{_ACCOUNT}/IBANID {_ACCOUNT}/ProprietaryID",
    payee=f"{_SETTLEMENT}/PayeeTradeParty/Name",
    issuer=f"{_AGREEMENT}/SellerTradeParty",
    buyer=f"{_AGREEMENT}/BuyerTradeParty",
    party_name="Name",
    party_other_name="SpecifiedLegalOrganization/TradingBusinessName",
    party_vat_number="SpecifiedTaxRegistration/ID[@schemeID='VA']",
    party_legal_id="SpecifiedLegalOrganization/ID",
    lines_total=f"{_SUMS}/LineTotalAmount",
    allowances=f"{_SUMS}/AllowanceTotalAmount",
    charges=f"{_SUMS}/ChargeTotalAmount",
    net=f"{_SUMS}/TaxBasisTotalAmount",
    tax=f"{_SUMS}/TaxTotalAmount",
    total=f"{_SUMS}/GrandTotalAmount",
    prepaid=f"{_SUMS}/TotalPrepaidAmount",
    rounding=f"{_SUMS}/RoundingAmount",
    payable=f"{_SUMS}/DuePayableAmount",
    taxes=f"{_SETTLEMENT}/ApplicableTradeTax",
    tax_category="CategoryCode",
    tax_rate="RateApplicablePercent ApplicablePercent",
    tax_base="BasisAmount",
    tax_amount="CalculatedAmount",
    lines="SupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem",
    line_description="SpecifiedTradeProduct/Name",
    line_item_code="SpecifiedTradeProduct/SellerAssignedID",
    line_quantity="SpecifiedLineTradeDelivery/BilledQuantity",
    line_unit_price=f"{_PRICE}/ChargeAmount",
    line_price_quantity=f"{_PRICE}/BasisQuantity",
    line_net="SpecifiedLineTradeSettlement/*/LineTotalAmount",
    line_tax_rate="*/ApplicableTradeTax/RateApplicablePercent */ApplicableTradeTax/ApplicablePercent",
    line_role="AssociatedDocumentLineDocument/LineStatusReasonCode",
)

_SINCE_ZUGFERD_1 = {
    "HeaderExchangedDocument": "ExchangedDocument",
    "SpecifiedSupplyChainTradeTransaction": "SupplyChainTradeTransaction",
    "SpecifiedTradeSettlementMonetarySummation": "SpecifiedTradeSettlementHeaderMonetarySummation",
} | {
    f"{start}SupplyChainTrade{end}": f"{start}{level}Trade{end}"
    for start, level in (("Applicable", "Header"), ("Specified", "Line"))
    for end in ("Agreement", "Delivery", "Settlement")
}


def find_invoice(root: Element) -> tuple[Element, Paths] | None:
    """Peppol's access points deliver an invoice inside an envelope."""
    for element in root if root.tag == "StandardBusinessDocument" else [root]:
        if element.tag in ("Invoice", "CreditNote") and element.find("AccountingSupplierParty") is not None:
            return element, UBL
        if element.tag in ("CrossIndustryInvoice", "CrossIndustryDocument"):
            for inner in element.iter():
                inner.tag = _SINCE_ZUGFERD_1.get(inner.tag, inner.tag)
            return element, CII
    return None
