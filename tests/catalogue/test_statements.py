"""Rows with no key of their own: overlapping exports, twins, several accounts, and balances as checks."""

import random

import pytest

import factstore
from exports_support import count_and_sum, held, problems
from factstore_catalogue import load
from support import newest

pytestmark = pytest.mark.factstore_packs("catalogue")

HEADER = "Date,Description,Amount,Balance"
MAY = [
    "05/04/2026,PAPER DEPOT 77,-20.00,980.00",
    "05/18/2026,TRAM TICKET,-3.00,977.00",
    "05/18/2026,TRAM TICKET,-3.00,974.00",
    "05/29/2026,WIRE FROM OAK LTD,500.00,1474.00",
]
JUNE = ["05/29/2026,STORAGE UNIT,-74.00,1400.00", "06/02/2026,TRAM TICKET,-3.00,1397.00"]
AMOUNT = "bank_export/amount"


def without_balances(lines):
    return [line.rpartition(",")[0] for line in lines]


@pytest.mark.parametrize("shape", [list, without_balances])
def test_overlapping_exports_count_each_line_once_and_twins_twice(drafted, loaded, store, shape):
    assert not drafted("bank May.csv", *shape([HEADER, *MAY])).problems
    report = loaded("june.csv", *shape([HEADER, *MAY[1:], *JUNE]))
    assert (report.layout, report.entities_new, report.entities_changed) == ("bank-export", 2, 0)
    assert (report.problems, count_and_sum(store, AMOUNT)) == ([], (6, "397.00"))
    assert held(store, "bank_export/description").count("TRAM TICKET") == 3


def test_a_day_that_two_exports_split_keeps_all_its_lines(drafted, loaded, store):
    drafted("bank.csv", HEADER, *MAY[:2])
    assert loaded("b.csv", HEADER, *MAY[2:]).entities_new == 2
    assert loaded("c.csv", HEADER, *JUNE).entities_new == 2
    assert count_and_sum(store, AMOUNT) == (6, "397.00")


@pytest.mark.parametrize("has_balances", [True, False])
def test_any_run_of_exports_gives_the_ledger(store, write, draft, has_balances):
    rng, ledger = random.Random(18), []
    for day in range(13, 29):
        ledger += [
            (day, *rng.choice([("TRAM", -3), ("TEA", -4), ("SALE", 25)])) for _ in range(rng.randint(1, 4))
        ]

    def export(name, first, last):
        """Each export has a day's lines in an order of its own, and so other balances."""
        balance, lines = 1000, []
        for day, text, amount in sorted(ledger, key=lambda line: (line[0], rng.random())):
            balance += amount
            if first <= day <= last:
                lines.append(f"2026-05-{day},{text},{amount}.00,{balance}.00")
        lines = [HEADER, *lines[:: rng.choice([1, -1])]]
        return write(name, *(lines if has_balances else without_balances(lines)))

    spans = [(13, 17), (15, 22), (22, 28), (14, 15), (20, 26), (13, 28)]
    files = [export(f"bank {first}-{last}.csv", first, last) for first, last in rng.sample(spans, len(spans))]
    assert load(store, files, mappings=draft(files[0])).ok
    assert count_and_sum(store, AMOUNT) == (len(ledger), f"{sum(amount for *_, amount in ledger)}.00")
    before = newest(store)
    assert load(store, files).ok
    assert newest(store) == before


def test_balances_keep_two_accounts_apart(drafted, loaded, store):
    drafted("bank.csv", HEADER, *MAY)
    report = loaded(
        "savings.csv", HEADER, "05/18/2026,TRAM TICKET,-3.00,8997.00", "05/29/2026,INTEREST,9.00,9006.00"
    )
    assert (report.entities_new, report.entities_changed, report.problems) == (2, 0, [])
    assert count_and_sum(store, AMOUNT) == (6, "480.00")


def test_without_balances_another_account_must_be_named(drafted, loaded, store):
    drafted("bank.csv", *without_balances([HEADER, *MAY]))
    card = ["Date,Description,Amount", "05/05/2026,BOOKS,-9.00", "05/18/2026,TRAM TICKET,-3.00"]
    card += ["05/20/2026,LUNCH,-8.00", "05/30/2026,TAXI,-6.00"]
    assert "--account" in loaded("card.csv", *card).error
    assert count_and_sum(store, AMOUNT) == (4, "474.00")
    assert loaded("card.csv", *card, account="Card").entities_new == 4
    assert held(store, "catalogue/account") == ["card"] * 5  # its lines and its document
    assert loaded("card.csv", *card).entities_new == 0
    assert "loaded with the account card" in loaded("card.csv", *card, account="other").error
    assert count_and_sum(store, AMOUNT) == (8, "448.00")


def test_once_every_file_names_its_account_the_next_must(drafted, loaded):
    drafted("bank.csv", HEADER, *MAY, account="main")
    assert "Earlier files of this layout have: main" in loaded("b.csv", HEADER, *JUNE).error
    with pytest.raises(factstore.FactstoreError, match="account's name"):
        loaded("b.csv", HEADER, *JUNE, account=" ")


@pytest.mark.parametrize("shape", [list, without_balances])
def test_naming_an_account_later_doubles_nothing(drafted, loaded, store, shape):
    drafted("bank.csv", *shape([HEADER, *MAY]))
    loaded("b.csv", *shape([HEADER, *MAY, *JUNE]), account="main")
    loaded("c.csv", *shape([HEADER, *MAY[1:], *JUNE]), account="main")
    assert count_and_sum(store, AMOUNT) == (6, "397.00")


def test_an_account_above_the_header_keeps_lines_apart(drafted, loaded, store):
    lines = ["", "Date,Text,Amount", "2026-05-31,FEE,-5.00"]
    drafted("bank.csv", "Account:,40011", *lines)
    loaded("b.csv", "Account:,40022", *lines)
    assert count_and_sum(store, AMOUNT) == (2, "-10.00")


def test_a_pending_line_is_the_one_that_is_booked_later(drafted, loaded, store):
    first = [
        "Processed,Details,Amount,",
        "Pending,Taxi,£8.00,",
        "20-May-2026,Taxi,£8.00,",
        "21-May-2026,Paid in,£90.00,CR",
    ]
    assert (drafted("bank.csv", *first).problems, count_and_sum(store, AMOUNT)) == ([], (3, "74.00"))
    later = [first[0], "23-May-2026,Taxi,£8.00,", *first[2:]]
    loaded("b.csv", *later)
    loaded("c.csv", *later, "24-May-2026,Tea,£2.00,")
    assert loaded("bank.csv", *first).entities_new == 0
    assert count_and_sum(store, AMOUNT) == (4, "72.00")
    assert held(store, "bank_export/processed") == ["2026-05-20", "2026-05-21", "2026-05-23", "2026-05-24"]


def test_a_reworded_line_is_matched_by_its_balance_or_else_reported(drafted, loaded, store):
    reworded = [HEADER, MAY[0].replace("PAPER", "THE PAPER"), *MAY[1:]]
    drafted("bank.csv", HEADER, *MAY)
    assert (loaded("b.csv", *reworded).problems, count_and_sum(store, AMOUNT)) == ([], (4, "474.00"))
    drafted("card.csv", *without_balances([HEADER, *MAY]))
    assert "count twice" in loaded("c.csv", *without_balances(reworded)).problems[0].reason
    drafted("till.csv", *without_balances([HEADER, *MAY]))
    later = without_balances([HEADER, *MAY[:3], MAY[3].replace("WIRE", "GIRO"), *JUNE])
    assert "count twice" in loaded("d.csv", *later).problems[0].reason


def test_a_file_that_now_reads_differently_must_be_reverted_first(drafted, loaded, store):
    lines = ["Date,Text,Amount", "03/04/2026,TEA,-4.00"]
    drafted("bank.csv", *lines, day_first=True)
    assert "revert --file" in loaded("bank.csv", *lines, day_first=False).error
    assert held(store, "bank_export/date") == ["2026-04-03"]


def test_times_tell_lines_apart(drafted, store):
    drafted(
        "bank.csv", "Paid at,Text,Amount", "2026-05-02 08:10:00,Van,15.00", "2026-05-02 17:45:30,Van,15.00"
    )
    assert held(store, "bank_export/paid_at_clock") == ["08:10:00", "17:45:30"]
    assert count_and_sum(store, AMOUNT) == (2, "30.00")


def test_a_row_number_is_no_key(drafted, loaded, store):
    drafted("bank.csv", "No,Date,Text,Amount", "1,2026-05-02,Van,15.00", "2,2026-05-03,Tea,2.00")
    loaded("b.csv", "No,Date,Text,Amount", "1,2026-05-03,Tea,2.00", "2,2026-06-01,Van,16.00")
    assert count_and_sum(store, AMOUNT) == (3, "33.00")


def test_a_key_that_names_another_record_stops_the_load(drafted, loaded, store):
    header = "Ref,Booked,Text,Amount"
    drafted("bank.csv", header, "T1,2026-05-02,Van,15.00", "T2,2026-05-03,Tea,2.00")
    assert loaded("b.csv", header, "T2,2026-05-03,Tea,2.50").entities_changed == 1
    other = [header, "T0,2026-06-01,Ink,1.00", "T1,2026-06-09,Rent,700.00"]
    assert loaded("c.csv", *other).error.startswith("Line 3 would overwrite what looks like another record")
    assert count_and_sum(store, AMOUNT) == (2, "17.50")
    assert loaded("c.csv", *other, account="shop").entities_new == 2
    assert held(store, "bank_export/ref") == ["T1", "T2", "shop/T0", "shop/T1"]


EARLY_DRAFT = """
name = "bank-export"
source = "The bank export"
attribute = [
  {{ ident = "bank_export/key", type = "string", unique = "identity", doc = "Names a record of the bank export." }},
  {{ ident = "bank_export/date", type = "date", doc = "Date, as the bank export gives it." }},
  {{ ident = "bank_export/amount", type = "decimal", doc = "Amount, as the bank export gives it." }},
]
[entity.record]
key = "bank_export/key"
values."bank_export/key" = {key}
values."bank_export/date" = "Date"
values."bank_export/amount" = "Amount"
"""


@pytest.mark.parametrize(
    ("key", "colliding"),
    [
        ('"Date"', "2026-05-03,Ink,-9.00"),
        ('"Text"', "2026-06-03,Tea,-2.00"),
        ('{ join = ["Date", "Text"] }', "2026-05-03,Tea,-9.00"),
    ],
)
def test_an_early_draft_keeps_loading_but_overwrites_nothing(write, loaded, drafted, store, key, colliding):
    header, mapping = "Date,Text,Amount", write("m.toml", EARLY_DRAFT.format(key=key))
    loaded("a.csv", header, "2026-05-02,Van,-15.00", "2026-05-03,Tea,-2.00", mappings=mapping)
    assert (
        loaded("b.csv", header, "2026-05-03,Tea,-2.00", "2026-05-04,Oil,-1.00", mappings=mapping).entities_new
        == 1
    )
    assert "looks like another record" in loaded("c.csv", header, colliding, mappings=mapping).error
    assert count_and_sum(store, AMOUNT) == (3, "-18.00")


def test_an_early_draft_keeps_rows_whose_times_its_key_cuts(write, loaded, store):
    mapping = write("m.toml", EARLY_DRAFT.format(key='{ join = ["Date", "Text"] }'))
    loaded(
        "a.csv",
        "Date,Text,Amount",
        "2026-05-02 08:10,Van,15.00",
        "2026-05-02 17:45,Van,15.00",
        mappings=mapping,
    )
    assert held(store, "bank_export/key") == ["2026-05-02/Van", "2026-05-02/Van/2"]


def test_fingerprints_never_change(drafted, store):
    """Stores hold them."""
    drafted("bank.csv", HEADER, MAY[1])
    assert held(store, "bank_export/fingerprint") == ["kmmgphjjhofdpdac-anfafmmd"]


def test_a_running_balance_finds_a_missing_row(drafted, loaded):
    assert drafted("bank.csv", HEADER, *MAY[::-1]).problems == []
    report = loaded("b.csv", HEADER, MAY[0], *MAY[2:], *JUNE)
    assert problems(report) == [(3, "Balance", False)]
    assert "is 974.00, but the amounts lead to 977.00" in report.problems[0].reason


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, "2026-05-02,A,10.00,110.00", "2026-05-03,B,5.00,115.00", "2026-05-04,C,-50.00,65.00"],
        [HEADER, "2026-05-02,A,-10.00,110.00", "2026-05-03,B,-5.00,115.00", "2026-05-04,C,50.00,65.00"],
        [HEADER, "2026-05-02,A,-1.00,99.00", "2026-05-03,B,-2.00,", "2026-05-03,C,-3.00,94.00"],
        [
            f"{HEADER},Fee",
            "2026-05-02,A,-1.00,99.00,0",
            "2026-05-03,B,-2.00,96.50,0.50",
            "2026-05-04,C,1.00,97.50,0",
        ],
        [
            f"{HEADER},Currency",
            "2026-05-02,A,1.00,9.00,EUR",
            "2026-05-03,B,2.00,52.00,USD",
            "2026-05-04,C,3.00,12.00,EUR",
        ],
    ],
)
def test_balances_as_banks_keep_them(drafted, loaded, lines):
    assert drafted("bank.csv", *lines).problems == []
    last = lines[-1].split(",")
    assert loaded("b.csv", *lines[:-1], ",".join([*last[:3], "7.77", *last[4:]])).problems


def test_opening_and_closing_balances_are_checks(drafted, loaded, store):
    lines = [
        "Date,Text,Amount",
        "2026-05-01,Opening balance,100.00",
        "2026-05-02,Van,-15.00",
        "2026-05-03,Tea,-2.00",
    ]
    report = drafted("bank.csv", *lines, "2026-05-31,Closing balance,83.00")
    assert (report.skipped, report.problems, count_and_sum(store, AMOUNT)) == (
        {"balances": 2},
        [],
        (2, "-17.00"),
    )
    assert problems(loaded("b.csv", *lines, "2026-05-31,Closing balance,80.00")) == [(5, None, False)]
