import ctypes
import re
from decimal import Decimal
from io import BytesIO

import pypdfium2
import pytest

from factstore_documents import open_document
from factstore_payables import owed
from factstore_review import decide, queue
from factstore_sync import sync
from formats_support import at, raw_pdf
from mail_support import archive, attachment, mail
from money_support import naming, saved, still_open, totals, ubl, with_payables
from support import column

pytestmark = with_payables

CII = """<?xml version="1.0" encoding="UTF-8"?>
<rsm:CrossIndustryInvoice xmlns:rsm="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100"
 xmlns="urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100">
<rsm:ExchangedDocument><ID>F-7</ID><TypeCode>380</TypeCode>
<IssueDateTime><DateTimeString format="102">20260305</DateTimeString></IssueDateTime></rsm:ExchangedDocument>
<rsm:SupplyChainTradeTransaction>
<IncludedSupplyChainTradeLineItem><SpecifiedTradeProduct><Name>Tasse (size=L)</Name></SpecifiedTradeProduct>
<SpecifiedLineTradeSettlement><SpecifiedTradeSettlementLineMonetarySummation><LineTotalAmount>200.00</LineTotalAmount>
</SpecifiedTradeSettlementLineMonetarySummation></SpecifiedLineTradeSettlement></IncludedSupplyChainTradeLineItem>
<ApplicableHeaderTradeAgreement><SellerTradeParty><Name>Poterie Aubépine</Name>
<SpecifiedTaxRegistration><ID schemeID="FC">201/113</ID></SpecifiedTaxRegistration>
<SpecifiedTaxRegistration><ID schemeID="VA">FR40123456824</ID></SpecifiedTaxRegistration></SellerTradeParty>
</ApplicableHeaderTradeAgreement>
<ApplicableHeaderTradeSettlement><InvoiceCurrencyCode>USD</InvoiceCurrencyCode>
<SpecifiedTradeSettlementHeaderMonetarySummation><LineTotalAmount>200.00</LineTotalAmount>
<AllowanceTotalAmount>20.00</AllowanceTotalAmount><TaxBasisTotalAmount>180.00</TaxBasisTotalAmount>
<TaxTotalAmount currencyID="EUR">33.10</TaxTotalAmount><TaxTotalAmount currencyID="USD">36.00</TaxTotalAmount>
<GrandTotalAmount>216.00</GrandTotalAmount><TotalPrepaidAmount>16.00</TotalPrepaidAmount>
<DuePayableAmount>200.00</DuePayableAmount></SpecifiedTradeSettlementHeaderMonetarySummation>
</ApplicableHeaderTradeSettlement></rsm:SupplyChainTradeTransaction></rsm:CrossIndustryInvoice>"""


def factur_x(xml):
    document = pypdfium2.PdfDocument(raw_pdf(at(50, "Facture F-7")))
    content = xml.encode()
    document.new_attachment("factur-x.xml").set_data(ctypes.create_string_buffer(content, len(content)))
    document.save(written := BytesIO())
    return written.getvalue()


def zugferd_1(xml):
    for new, old in {
        "CrossIndustryInvoice": "CrossIndustryDocument",
        "rsm:ExchangedDocument": "rsm:HeaderExchangedDocument",
        "rsm:SupplyChain": "rsm:SpecifiedSupplyChain",
        "ApplicableHeader": "ApplicableSupplyChain",
        "SpecifiedLine": "SpecifiedSupplyChain",
        "SettlementHeader": "Settlement",
        "SettlementLine": "Settlement",
    }.items():
        xml = xml.replace(new, old)
    return xml


def test_each_value_points_at_its_element(store, tmp_path):
    assert sync(store, saved(tmp_path, a_xml=ubl())).ok
    text = open_document(tmp_path / "a.xml").text
    stated = store.rows("select a, v, basis, place, passage from documents.statements where basis <> 'named'")
    for _, _, basis, place, passage in stated:
        start, end = map(int, place.removeprefix("char=").partition(";")[0].split(","))
        assert (basis, text[start:end]) == ("quoted", passage)
    assert ["trade_invoice/total", "150.00", "TaxInclusiveAmount: 150.00 (currencyID=EUR)"] in [
        [a, v, passage] for a, v, *_, passage in stated
    ]
    sql = """select l.description, l.quantity, l.unit_price, l.net, i.number
             from kinds.invoice_lines l join kinds.invoices i on i.e = l.part_of[1] order by l.key"""
    assert store.rows(sql) == [
        ["Leaflets", 10, 10, 100, "R-100"],
        ["Leaflets", 10, Decimal("2.5"), 25, "R-100"],
    ]
    assert store.rows("select category, rate, base, amount from kinds.invoice_taxes") == [["S", 20, 125, 25]]


@pytest.mark.parametrize(
    "files",
    [
        {"a_xml": CII},
        {"a_xml": zugferd_1(CII)},
        {"a_xml": CII.replace("UTF-8", "UTF-16").replace("\n", "\r\n").encode("utf-16")},
        {"a_xml": CII.replace("UTF-8", "ISO-8859-1").encode("latin-1")},
        {"a_pdf": factur_x(CII)},
        {"a_zip": archive({"x/a.xml": CII.encode()})},
        {"a_eml": mail("See the invoice.\n", attachment("a.pdf", factur_x(CII)))},
        {"a_pdf": factur_x(CII), "b_xml": CII},
    ],
    ids=["xml", "zugferd-1", "utf-16", "latin-1", "pdf", "zip", "mail", "twice"],
)
def test_cii_gives_the_same_however_it_comes(store, tmp_path, files):
    assert sync(store, saved(tmp_path, **files)).ok
    assert store.rows("select number, total, tax, issued_on::text from kinds.invoices") == [
        ["F-7", 216, 36, "2026-03-05"]
    ]
    assert store.rows("select name, vat_number from kinds.parties") == [
        ["Poterie Aubépine", ["FR40123456824"]]
    ]
    assert column(store, "select description from kinds.invoice_lines") == ["Tasse (size=L)"]
    assert totals(store) == {"USD": 200}


def test_an_invoice_in_peppols_envelope_is_read(store, tmp_path):
    inner = ubl().partition("\n")[2]
    wrapped = f'<?xml version="1.0"?><StandardBusinessDocument><Header/>{inner}</StandardBusinessDocument>'
    sync(store, saved(tmp_path, a_xml=wrapped))
    assert totals(store) == {"EUR": 150}


def test_a_number_identifies_an_invoice_only_with_its_issuer_and_type(store, tmp_path):
    credit = ubl(root="CreditNote", extra=naming("R-100"))
    sync(
        store,
        saved(tmp_path, a_xml=credit, b_xml=ubl(), c_xml=ubl(seller="Quarry Lane Press", nets=["10.00"])),
    )
    assert column(store, "select count(*) from kinds.invoices") == [3]
    assert totals(store) == {"EUR": 12}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"sum": "126.00"}, "its lines come to 125.00, but its LineExtensionAmount is 126.00"),
        ({"net": "125.01"}, "its TaxExclusiveAmount is 125.01"),
        ({"tax": "26.00"}, "its rows of tax come to 25.00"),
        ({"total": "151.00"}, "net and tax come to 150.00"),
        ({"payable": "15.00"}, "its PayableAmount is 15.00"),
        ({"payable": "1,50"}, "'1,50', which is no number"),
        ({"day": "02.03.2026"}, "which is no date"),
        ({"number": ""}, "It has no number"),
    ],
)
def test_a_faulty_one_is_named_and_left_for_an_agent(store, tmp_path, fault, message):
    saved(tmp_path, a_xml=ubl(**fault), b_xml=ubl("R-101"))
    for _ in range(2):
        report = sync(store, tmp_path)
        [problem] = report.problems
        assert ("a.xml" in problem, message in problem, report.ok) == (True, True, False)
        assert "Documents for an agent to read (read_documents): 1, in a.xml." in report.waiting
    assert column(store, "select number from kinds.invoices") == ["R-101"]


def test_personal_data_in_a_line_is_masked(store, tmp_path):
    assert sync(store, saved(tmp_path, a_xml=ubl(item="Licence for ann@shop.example"))).ok
    assert column(store, "select count(*) from facts where v like '%@%example%'") == [0]
    assert totals(store) == {"EUR": 150}


def test_other_xml_is_only_archived(store, tmp_path):
    order = ubl().replace("<Invoice ", "<Order ").replace("</Invoice>", "</Order>")
    assert sync(store, saved(tmp_path, a_xml=order, b_xml="<Invoice><Total>5</Total></Invoice>")).ok
    assert column(store, "select count(*) from kinds.invoices") == [0]


LINES = "select net from kinds.invoice_lines where part_of is not null or net is not null order by key"


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_reissue_ends_the_lines_and_the_deposit_that_it_lacks(store, cli, store_name, tmp_path, names):
    first = ubl(nets=["100.00", "25.00", "75.00"], prepaid="40.00")
    again = re.sub("<cbc:PrepaidAmount.*?</cbc:PrepaidAmount>", "", ubl(nets=["90.00"], day="2026-03-09"))
    for name in names:
        assert sync(store, saved(tmp_path, **{f"{name}_xml": {"a": first, "b": again}[name]})).ok
    assert store.rows("select total, prepaid, payable from kinds.invoices") == [[108, None, 108]]
    assert (column(store, LINES), totals(store)) == ([90], {"EUR": 108})
    assert column(store, "select count(*) from kinds.invoice_lines") == [1]
    assert any("different amounts or dates" in warning for warning in owed(store)["warnings"])

    cli("revert", "--file", tmp_path / "b.xml", "--store", store_name)
    assert (column(store, LINES), totals(store)) == ([100, 25, 75], {"EUR": 200})


def test_a_reissue_of_the_same_day_with_another_amount_due_is_reported(store, tmp_path):
    sync(store, saved(tmp_path, a_xml=ubl(), b_xml=ubl(prepaid="50.00")))
    [warning] = [one for one in owed(store)["warnings"] if "different amounts" in one]
    assert "R-100" in warning
    assert "factstore review" in warning


def test_a_reissued_credit_note_reduces_only_the_invoice_that_it_now_names(store, tmp_path):
    wrong = ubl("C-1", root="CreditNote", extra=naming("R-100"))
    right = ubl("C-1", root="CreditNote", extra=naming("R-101"), day="2026-03-09")
    sync(store, saved(tmp_path, a_xml=ubl(), b_xml=ubl("R-101"), c_xml=right, d_xml=wrong))
    assert still_open(store) == {"R-100": 150}


def test_a_copy_with_only_the_sums_leaves_the_lines(store, tmp_path):
    sums = re.sub("(?s)<IncludedSupply.*LineItem>|<(LineTotal|AllowanceTotal)Amount>.*?Amount>", "", CII)
    assert sync(store, saved(tmp_path, a_xml=CII, b_xml=sums.replace("20260305", "20260306"))).ok
    assert (column(store, LINES), column(store, "select allowances from kinds.invoices")) == ([200], [20])


def test_a_reissue_ends_the_due_date_and_leaves_earlier_days_as_they_were(store, tmp_path):
    again = re.sub("<cbc:DueDate>.*?</cbc:DueDate>", "", ubl(nets=["90.00"], day="2026-04-03"))
    sync(store, saved(tmp_path, a_xml=ubl(prepaid="40.00"), b_xml=again))
    assert column(store, "select due_on from kinds.invoices") == [None]
    days = ("2026-03-01", "2026-03-31", "2026-04-03")
    assert [still_open(store, on=day) for day in days] == [{}, {"R-100": 110}, {"R-100": 108}]


@pytest.mark.parametrize("spaces", [0, 2])  # which change the hash, and so the winner
@pytest.mark.parametrize(("nets", "other"), [(["90.00"], 108), (["100.00", "25.00"], 150)])
def test_choosing_the_other_issue_of_one_day_takes_its_deposit_too(store, tmp_path, spaces, nets, other):
    again = re.sub("<cbc:PrepaidAmount.*?</cbc:PrepaidAmount>", "", ubl(nets=nets))
    sync(store, saved(tmp_path, a_xml=ubl(prepaid="40.00") + " " * spaces, b_xml=again))
    [wanted] = {110, other} - {totals(store)["EUR"]}
    for name in ("total", "payable") if other == 108 else ("payable",):
        [tie] = [one for one in queue(store)["items"] if one["a"] == f"trade_invoice/{name}"]
        decide(store, tie["id"], "reject")
        assert totals(store) == {"EUR": wanted}


def test_a_deposit_that_is_added_to_an_e_invoice_counts(store, tmp_path):
    sync(store, saved(tmp_path, a_xml=ubl()))
    store.put({"trade_invoice/key": "Birkholz Druck GmbH/R-100", "trade_invoice/prepaid": 30})
    assert totals(store) == {"EUR": 120}
