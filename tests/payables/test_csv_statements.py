"""Banks' CSV exports, which the catalogue loads under attributes of their own."""

from decimal import Decimal

import pytest

from factstore_catalogue import load
from factstore_payables import owed
from formats_support import at, raw_pdf
from money_support import US, book, invoice, line, ofx, saved, still_open, totals, ubl, with_payables
from support import call, mcp_client

pytestmark = with_payables


@pytest.fixture
def load_csv(cli, store_name, tmp_path):
    def run(text, name="export.csv", edit=lambda mapping: mapping):
        (path := tmp_path / name).write_text(text)
        (mapping := tmp_path / "m.toml").unlink(missing_ok=True)
        cli("profile", path, "--store", store_name, "--save", mapping)
        mapping.write_text(edit(mapping.read_text()))
        cli("catalogue", path, "--store", store_name, "--mapping", mapping)

    return run


@pytest.mark.anyio
async def test_a_pdf_invoice_from_a_real_client_is_settled_by_a_line_of_a_csv(
    store, agent_environment, tmp_path
):
    lines = ["Hazel Studio LLC", "Invoice HS-2207", f"To: {US}", "Date: 3 March 2026", "Logo design 127.50"]
    lines += ["Total USD 127.50", "Terms: Net 30"]
    pdf = raw_pdf(" ".join(at(50, text, 800 - 20 * place) for place, text in enumerate(lines)))
    (folder := tmp_path / "invoices").mkdir()
    saved(folder, hazel_pdf=pdf, birkholz_xml=ubl())
    saved(
        tmp_path,
        bank_csv="Date,Description,Amount\n03/17/2026,ACH HAZEL STUDIO HS-2207,-127.50\n03/18/2026,FEE,-2.00\n",
    )
    key = {"trade_invoice/key": "Hazel Studio LLC/HS-2207"}
    records = [
        key
        | {
            "trade_invoice/number": "HS-2207",
            "trade_invoice/issuer": {"trade_party/name": "Hazel Studio LLC"},
            "trade_invoice/issued_on": "2026-03-03",
            "trade_invoice/payment_days": 30,
            "trade_invoice/total": "127.50",
            "core/currency": "USD",
            "quote": [lines[3], lines[5], lines[6]],
        },
        {
            "trade_invoice_line/key": "Hazel Studio LLC/HS-2207/1",
            "core/part_of": key,
            "trade_invoice_line/net": "127.50",
            "quote": lines[4],
        },
    ]
    async with mcp_client(agent_environment | {"FACTSTORE_ROOTS": str(tmp_path)}) as client:
        plain, parsed = (await call(client, "read_documents", path="invoices"))["documents"]
        assert (parsed["text"], "invoice R-100 of Birkholz Druck GmbH" in parsed["parsed"]) == ("", True)
        sent = [{"id": plain["id"], "issued_at": "2026-03-03", "records": records}, {"id": parsed["id"]}]
        results = (await call(client, "record_documents", documents=sent))["documents"]
        assert [sorted(one) for one in results] == [["id", "recorded"]] * 2
        assert (await call(client, "owed"))["totals"] == {"EUR": "150.00", "USD": "127.50"}
        assert [one["due_on"] for one in (await call(client, "due"))["invoices"]] == [
            "2026-04-01",
            "2026-04-02",
        ]

        draft = (await call(client, "profile_export", path="bank.csv"))["draft"]
        assert (await call(client, "catalogue_export", path="bank.csv", mapping=draft))["ok"]
        answer = await call(client, "owed", party="hazel")
    [settled] = answer["parties"][0]["invoices"]
    assert (answer["totals"], settled["sources"], settled["passage"]) == (
        {"USD": "0.00"},
        ["hazel.pdf"],
        lines[5],
    )
    assert [(one["amount"], one["sources"]) for one in settled["settled_by"]] == [("127.50", ["bank.csv"])]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Name,IBAN,Reference,Amount\n2026-03-20,Birkholz Druck,DE89370400440532013000,RE R-100,-40.00\n"
        "2026-03-21,Quarry Lane Press,DE02120300000000202051,Paper,-5.00\n",
        "Buchungstag;Empfänger;Verwendungszweck;Soll;Haben;Währung\n20.03.2026;Birkholz Druck;RE R-100;40,00;;EUR\n"
        "21.03.2026;Kunde;Danke;;9,00;EUR\n",
        "Date,Description,Amount,Currency,State\n2026-03-19,To Birkholz Druck R-100,-40.00,EUR,DECLINED\n"
        "2026-03-20,To Birkholz Druck R-100,-40.00,EUR,COMPLETED\n",
        "Date,Name,Reference,Amount\n2026-03-20,Birkholz Druck GmbH,R-100,-40.00\n"
        f"2026-03-21,{US},Savings,-5.00\n",
        "Buchungstag;Verwendungszweck;Betrag;Info\n20.03.2026;Birkholz Druck R-100;-40,00;Umsatz gebucht\n"
        "21.03.2026;Birkholz Druck R-100;-9,00;Umsatz vorgemerkt\n",
    ],
    ids=["name-column", "debit-and-credit", "declined", "known-names", "pending"],
)
def test_layouts_of_banks(store, load_csv, text):
    book(store, invoice("R-100", "150"))
    load_csv(text)
    assert totals(store) == {"EUR": 110}


def test_the_same_account_as_csv_and_as_ofx_counts_once(store, load_csv, tmp_path):
    book(store, invoice("R-100", "150"))
    load_csv(
        "Date,Description,Amount\n2026-03-20,BIRKHOLZ DRUCK R-100,-40.00\n2026-03-27,BIRKHOLZ DRUCK R-100,-40.00\n"
    )
    load(
        store, saved(tmp_path, a_ofx=ofx(("1", "2026-03-21", "-40.00", "BIRKHOLZ DRUCK", "R-100"))) / "a.ofx"
    )
    assert totals(store) == {"EUR": 70}


def test_an_account_has_one_currency_though_its_export_names_none(store, load_csv):
    book(store, invoice("R-100", "150", currency="USD"), invoice("R-101", "1100"))
    rows = "Date,Description,Amount\n2026-03-20,BIRKHOLZ DRUCK R-100,-150.00\n2026-03-21,BIRKHOLZ DRUCK R-101,-1200\n"
    load_csv(rows)
    assert totals(store) == {"EUR": 1100}
    assert "names no currency, and is taken to be in USD" in owed(store)["warnings"][0]
    load_csv(rows, edit=lambda mapping: mapping.replace("statement = {", 'statement = { currency = "USD",'))
    assert ["for want of a rate" in warning for warning in owed(store)["warnings"]] == [True]


def test_lines_that_may_be_the_invoices_themselves_are_suggested(store, load_csv):
    book(store, invoice("S-100", "150.25", US, buyer="Quarry Lane Press"), invoice("R-100", "150"))
    load_csv(
        "Date,Type,Details,Amount\n2026-03-02,Sale,Quarry Lane Press S-100,150.25\n"
        "2026-03-20,Bill,Birkholz Druck R-100,-40.00\n"
    )
    assert still_open(store) == {"S-100": Decimal("150.25"), "R-100": 150}
    assert [one["invoice"]["number"] for one in owed(store)["suggestions"]] == ["S-100", "R-100"]


def test_a_list_of_sales_pays_nothing(store, load_csv):
    book(store, invoice("S-100", "150.25", US, buyer="Quarry Lane Press"))
    rows = "Date,Details,Amount\n2026-03-02,Quarry Lane Press S-100,150.25\n2026-03-03,Stall,9.50\n"
    load_csv(rows, "sales.csv")
    assert totals(store, "owed_to_us") == {"EUR": Decimal("150.25")}
    assert "statement.is_bank" in owed(store)["suggestions"][0]["reason"]
    load_csv(
        rows, "sales.csv", lambda mapping: mapping.replace("statement = {", "statement = { is_bank = true,")
    )
    assert totals(store, "owed_to_us") == {}


def _charged(header, *rows):
    """Each row is the invoice that it pays, and its numbers."""
    lines = [f"2026-03-{20 + n},Birkholz Druck {row},EUR" for n, row in enumerate(rows)]
    return "\n".join([f"Date,Description,{header},Currency", *lines, ""])


@pytest.mark.parametrize(
    "export",
    [
        _charged("Amount,Total fees", "R-1,-101.20,1.20", "R-2,-50.80,0.80"),
        _charged("Amount,Fee", "R-1,-100.00,1.20", "R-2,-50.00,0.80"),
        _charged("Net,Fee", "R-1,-101.20,-1.20", "R-2,-50.80,-0.80"),
        # Part payments only, so that it takes the balances.
        _charged(
            "Amount,Fee,Balance", "R-1,-61.20,1.20,938.80", "R-1,-40.50,0.50,898.30", "R-2,-50.80,0.80,847.50"
        ),
        _charged(
            "Amount,Fee,Balance", "R-1,-60.00,1.20,938.80", "R-1,-40.00,0.50,898.30", "R-2,-50.00,0.80,847.50"
        ),
        # The fee has a line of its own.
        _charged(
            "Amount,Fee,Balance", "R-2,-50.00,0.80,950.00", "fee,-0.80,,949.20", "R-1,-100.00,1.20,849.20"
        ),
    ],
)
def test_a_fee_pays_no_invoice_whether_the_amount_includes_it_or_not(store, load_csv, export):
    book(store, invoice("R-1", "100.00"), invoice("R-2", "200.00"))
    load_csv(export)
    assert (still_open(store), owed(store)["warnings"]) == ({"R-2": 150}, [])


def test_a_providers_fee_leaves_nothing_open_on_our_invoice(store, load_csv):
    book(store, invoice("R-1", "100.00", seller=US, buyer="Birkholz Druck GmbH"))
    load_csv(_charged("Net,Fee", "R-1,96.80,-3.20", "other,-9.00,0.00"))
    [[one]] = [row["invoices"] for row in owed(store, party="birkholz")["parties"]]
    assert (one["open"], one["settled_by"][0]["fee"]) == (0, Decimal("3.20"))


def test_a_fee_that_nothing_explains_is_reported_and_the_mapping_settles_it(store, load_csv):
    book(store, invoice("R-2", "200.00"))
    load_csv(export := _charged("Amount,Fee", "R-2,-50.80,0.80"))
    assert ("statement.includes_fee" in str(owed(store)["warnings"]), totals(store)) == (
        True,
        {"EUR": Decimal("149.20")},
    )
    load_csv(
        export + "2026-03-30,Coffee,-3.00,0.00,EUR\n",
        edit=lambda mapping: mapping.replace("statement = { ", "statement = { includes_fee = true, "),
    )
    assert (owed(store)["warnings"], totals(store)) == ([], {"EUR": 150})


@pytest.mark.parametrize("row", ["R-1,-101.20,1.20", "R-1,-100.00,1.20"])
def test_a_line_with_a_fee_counts_once_beside_a_format_that_books_the_sum(store, load_csv, row):
    book(store, invoice("R-1", "100.00"), line("-101.20", "Birkholz Druck R-1"))
    load_csv(_charged("Amount,Fee", row))
    assert (still_open(store), owed(store)["warnings"]) == ({}, [])
