"""Signs and currencies of the amounts in a drafted table."""

import pytest

from exports_support import held, problems, values
from factstore_catalogue._profile.report import profile_file
from factstore_catalogue._tables import ReadOptions

pytestmark = pytest.mark.factstore_packs("catalogue")


@pytest.mark.parametrize(
    "lines",
    [
        ["Date,Text,Amount", "2026-05-02,Van,15.50 DR", '2026-05-03,Sale,"1,200.00 CR"'],
        ["Date,Text,Amount", "2026-05-02,Van,15.50", "2026-05-03,Sale,1200.00CR"],
        ["Date;Text;Amount;S/H", "22.05.2026;Van;15,50;S", "23.05.2026;Sale;1.200,00;H"],
        ["Date,Text,Amount,Type", "2026-05-02,Van,15.50,DEBIT", "2026-05-03,Sale,1200.00,credit"],
        ["Date,Text,借贷,Amount", "2026-05-02,Van,借 Dr,15.50", "2026-05-03,Sale,贷 Cr,1200.00"],
        ["Date,Text,Amount,", "2026-05-02,Van,£15.50,", "2026-05-03,Sale,£1200.00,CR"],
        ["Kind,Date,Text,Amount", "Debit,2026-05-02,Van,15.50", "Credit,2026-05-03,Sale,1200.00"],
        ["Date,Text,Amount,Вид", "2026-05-02,Van,15.50,Расход", "2026-05-03,Sale,1200.00,Приход"],
        ["Date,Text,Borç,Alacak", "2026-05-02,Van,15.50,", "2026-05-03,Sale,,1200.00"],
        ["Date,Text,Paid out,Paid in", "2026-05-02,Van,15.50,", "2026-05-03,Sale,,1200.00"],
        ["Date,Text,Debit,Credit", "2026-05-02,Van,-15.50,0.00", "2026-05-03,Sale,0.00,1200.00"],
        ["Date,Text,Amount,Unit", '2026-05-02,Van,"-15.50"\t,HKD', '2026-05-03,Sale,"1,200.00"\t,HKD'],
    ],
)
def test_debits_are_below_zero(drafted, store, lines):
    assert drafted("bank.csv", *lines).problems == []
    assert held(store, "bank_export/amount") == ["-15.50", "1200.00"]


def test_a_sign_that_is_not_known_is_never_guessed(drafted, loaded, store):
    drafted("bank.csv", "Date,Text,Amount,Type", "2026-05-02,Van,15.50,Debit")
    assert problems(loaded("b.csv", "Date,Text,Amount,Type", "2026-06-02,Ink,3.00,ATM")) == [
        (2, "Type", True)
    ]
    drafted("card.csv", "Day,Shop,Amount", "2026-05-02,Van,15.50")
    assert (
        "only some amounts CR"
        in loaded("c.csv", "Day,Shop,Amount", "2026-06-02,A,1.00", "2026-06-03,B,9.00 CR").error
    )


def test_a_column_of_credits_may_be_empty_all_month(drafted, loaded, store):
    drafted("bank.csv", "Date,Text,Withdrawals,Deposits", "2026-05-02,Van,15.50,")
    loaded("b.csv", "Date,Text,Withdrawals,Deposits", "2026-06-02,Sale,,40.00")
    assert held(store, "bank_export/amount") == ["-15.50", "40.00"]


def test_each_amount_keeps_its_currency_or_the_load_stops(drafted, loaded, store):
    drafted(
        "fees.csv",
        "Ref,Day,Amount",
        "F1,2026-05-02,SEK 12.00",
        "F2,2026-05-03,€7.00",
        "F3,2026-05-03,usd 1.00",
    )
    assert values(store, "fees_export/ref", "fees_export/amount_currency") == {
        "F1": "SEK",
        "F2": "EUR",
        "F3": "USD",
    }
    drafted("costs.csv", "Code,Cost", "C1,12.00")
    assert "mixes currencies (EUR, SEK)" in loaded("b.csv", "Code,Cost", "C2,SEK 12.00", "C3,€7.00").error


def test_a_sign_column_holds_for_each_amount(drafted, store):
    drafted("bank.csv", "Date,Text,Dr/Cr,Amount,Paid amount,Fee amount", "2026-05-02,Van,Dr,15.50,15.00,0.20")
    amounts = [held(store, f"bank_export/{name}") for name in ("amount", "paid_amount", "fee_amount")]
    assert amounts == [["-15.50"], ["-15.00"], ["0.20"]]


def test_two_sides_under_unknown_headers_are_asked_about_and_both_tell_lines_apart(write, drafted, loaded):
    lines = (
        "Date,Text,Menot,Tulot",
        "2026-05-02,Van,15.50,",
        "2026-05-02,Ink,2.50,",
        "2026-05-03,Sale,,40.00",
    )
    found = profile_file(write("a.csv", *lines), ReadOptions(), store=None, table_name=None, explode=None)
    assert "either Menot or Tulot" in str(found["questions"])
    drafted("bank.csv", *lines)
    later = loaded("b.csv", lines[0], "2026-05-03,Sale,,55.00", "2026-05-04,Van,1.50,")
    assert (later.entities_new, later.entities_changed) == (2, 0)
