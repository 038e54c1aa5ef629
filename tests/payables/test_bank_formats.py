from decimal import Decimal

import pytest

from factstore_catalogue import load
from money_support import book, invoice, ofx, saved, still_open, totals, with_payables

pytestmark = with_payables

LINES = (
    "select booked_on::text, amount, currency, counterparty, reference from kinds.bank_lines order by 1, 2"
)
MT940 = """:20:ST-9
:25:DE02120300000000202051
:28C:9/1
:60F:C260301EUR1000,00
:61:2603200320D150,00NTRFNONREF//B1
:86:116?00UEBERWEISUNG?20SVWZ+RE R-1?2100?31DE89370400440532013000?32BIRKHOLZ DRUCK GMBH
:61:2603210321RD20,00NTRFNONREF
:86:Returned
:62F:C260321EUR870,00
-
"""


def camt(*entries, closing="850.00", version="08"):
    def balance(code, amount):
        return f"""<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">{amount}</Amt>
            <CdtDbtInd>CRDT</CdtDbtInd></Bal>"""

    return f"""<?xml version="1.0"?><Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.{version}">
        <BkToCstmrStmt><Stmt><Id>ST-9</Id><Acct><Id><IBAN>DE02120300000000202051</IBAN></Id></Acct>
        {balance("OPBD", "1000.00")}{balance("CLBD", closing)}{"".join(entries)}</Stmt></BkToCstmrStmt></Document>"""


def entry(amount, *details, status="<Cd>BOOK</Cd>"):
    return f"""<Ntry><Amt Ccy="EUR">{amount}</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>{status}</Sts>
        <BookgDt><Dt>2026-03-20</Dt></BookgDt><NtryDtls>{"".join(details)}</NtryDtls></Ntry>"""


def detail(name, text, more=""):
    return f"""<TxDtls>{more}<RltdPties><Dbtr><Nm>Fernhill</Nm></Dbtr><Cdtr>{name}</Cdtr></RltdPties>
        <RmtInf><Ustrd>{text}</Ustrd></RmtInf></TxDtls>"""


BIRKHOLZ = "<Pty><Nm>Birkholz Druck GmbH</Nm></Pty>"
PAID = ("1", "2026-03-20", "-150.00", "BIRKHOLZ DRUCK GMBH", "RE R-100")
CAMT = camt(entry("150.00", detail(BIRKHOLZ, "RE R-100")))


@pytest.mark.parametrize(
    "files",
    [
        {"a_ofx": ofx(PAID)},
        {"a_qfx": ofx(PAID).replace("\n", "\r\n").encode("utf-8-sig")},
        {"a_ofx": ofx(PAID).replace("\n", "")},
        {"a_sta": MT940},
        {"a_txt": MT940.replace("\n", "\r\n").encode("utf-16")},
        {"a_sta": MT940.replace("\n", "\r")},
        {"a_xml": CAMT},
        {
            "a_xml": camt(
                entry("150.00", detail("<Nm>Birkholz Druck</Nm>", "R-100"), status="BOOK"), version="02"
            )
        },
        {"a_ofx": ofx(PAID, account="0000202051"), "b_sta": MT940, "c_xml": CAMT},
    ],
    ids=["ofx", "windows", "one-line", "mt940", "utf-16", "carriage-returns", "camt", "camt-02", "all-three"],
)
def test_each_format_settles_an_invoice_once(store, tmp_path, files):
    book(store, invoice("R-100", "200.00"))
    for _ in range(2):
        assert load(store, saved(tmp_path, **files)).ok
        assert totals(store) == {"EUR": 50}


def test_overlapping_files_count_each_line_once_and_twins_twice(store, tmp_path):
    coffee = [(id, "2026-03-21", "-4.50", "Café & Co", "") for id in "23"]
    load(store, saved(tmp_path, a_ofx=ofx(PAID, coffee[0]).encode("cp1252"), b_ofx=ofx(*coffee)))
    assert store.rows(LINES) == [
        ["2026-03-20", -150, "EUR", "BIRKHOLZ DRUCK GMBH", "RE R-100"],
        *[["2026-03-21", Decimal("-4.5"), "EUR", "Café & Co", None]] * 2,
    ]


def test_a_batch_is_split_and_pending_lines_wait(store, tmp_path):
    book(
        store,
        invoice("R-100", "100.00"),
        invoice("R-100", "80.00", "Quarry Lane Press", issued_on="2026-03-01"),
    )
    parts = [
        detail(name, "R-100", f'<Amt Ccy="EUR">{amount}</Amt>')
        for name, amount in ((BIRKHOLZ, 100), ("<Pty><Nm>Quarry Lane Press</Nm></Pty>", 50))
    ]
    pending = entry("30.00", parts[1], status="<Cd>PDNG</Cd>")
    [file] = load(store, saved(tmp_path, a_xml=camt(entry("150.00", *parts), pending))).files
    assert (file.problems, "has not booked them yet: 1" in file.notes[0]) == ([], True)
    assert still_open(store) == {"R-100": 30}


@pytest.mark.parametrize(
    ("iban", "name"), [("DE89370400440532013000", "Linden"), ("DE02120300000000202051", None)]
)
def test_a_reversal_may_name_the_other_party_in_either_role(store, tmp_path, iban, name):
    party = f"<Cdtr><Nm>Linden</Nm></Cdtr><CdtrAcct><Id><IBAN>{iban}</IBAN></Id></CdtrAcct>"
    back = entry("150.00", f"<TxDtls><RltdPties>{party}</RltdPties></TxDtls>")
    load(store, saved(tmp_path, a_xml=camt(back.replace("<Sts>", "<RvslInd>true</RvslInd><Sts>"))))
    assert store.rows("select counterparty from kinds.bank_lines") == [[name]]


def test_a_converted_payment_counts_in_the_currency_that_was_sent(store, tmp_path):
    book(store, invoice("R-100", "175.00", currency="USD"))
    sent = '<AmtDtls><InstdAmt><Amt Ccy="USD">170.00</Amt></InstdAmt></AmtDtls>'
    load(store, saved(tmp_path, a_xml=camt(entry("150.00", detail(BIRKHOLZ, "R-100", sent)))))
    assert totals(store) == {"USD": 5}


@pytest.mark.parametrize(
    "files", [{"a_sta": MT940.replace("870,", "860,")}, {"a_xml": camt(entry("140.00"))}]
)
def test_balances_that_do_not_follow_are_a_problem(store, tmp_path, files):
    report = load(store, saved(tmp_path, **files))
    assert not report.ok
    assert "some are missing or misread" in report.files[0].problems[0].reason


@pytest.mark.parametrize(
    "files",
    [
        {"a_ofx": ofx(PAID)[:-60]},
        {"a_ofx": ofx(PAID).replace("-150.00", "abc")},
        {"a_sta": MT940.partition(":62F:")[0]},
        {"a_sta": MT940.replace("2603200320D", "xx")},
        {"a_xml": CAMT[:-40]},
        {"a_xml": CAMT.replace("150.00", "1,5")},
        {"a_xml": CAMT.replace("<CdtDbtInd>DBIT</CdtDbtInd>", "")},
    ],
)
def test_a_damaged_file_loads_nothing(store, tmp_path, files):
    [file] = load(store, saved(tmp_path, **files)).files
    assert ("Download it again" in file.error, store.rows(LINES)) == (True, [])


@pytest.mark.factstore_packs("factstore-catalogue")
def test_a_store_without_the_pack_is_told_to_install_it(store, tmp_path):
    [file] = load(store, saved(tmp_path, a_ofx=ofx(PAID)) / "a.ofx").files
    assert f"factstore install {store.name} payables" in file.error


def test_an_ofx_line_may_have_a_currency_of_its_own_and_no_id(store, tmp_path):
    text = ofx(("", "2026-03-20", "-40.00", "HAZEL", "A-1"), ("", "2026-03-21", "-40.00", "ALDER", "A-2"))
    text = text.replace("A-1", "A-1\n<CURRENCY><CURRATE>0.9<CURSYM>USD</CURRENCY>").replace("CHECKING", "")
    load(store, saved(tmp_path, a_ofx=text) / "a.ofx")
    assert [row[2:4] for row in store.rows(LINES)] == [["USD", "HAZEL"], ["EUR", "ALDER"]]
