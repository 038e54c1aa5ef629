from decimal import Decimal

import pytest

from factstore import FactstoreError, TransactError
from factstore_payables import due, owed
from money_support import US, book, invoice, line, still_open, totals, with_payables

pytestmark = with_payables

# The invoice's number and issuer, the bank's text, and what a payment of 40 with that text does to an invoice of 100.
TEXTS = [
    ("INV-1041", "Alder Studio LLC", "ACH ALDER STUDIO INV-1041", "settles"),
    ("INV-1042", "Beech Works Ltd", "beechworks inv1042", "settles"),
    ("INV-0043", "Cedar & Sons B.V.", "CEDAR SONS BV, INV 43", "settles"),
    ("INV-1044", "Dogwood Ltd", "DOGWOOD LTD 1044", "settles"),
    ("RE/2026/0045", "Müller Bäder GmbH", "MUELLER BAEDER RE 2026 45", "settles"),
    ("RE/2026/0046", "Görlitz Ofen AG", "GORLITZ OFEN RE20260046", "settles"),
    ("42180047", "Elmnest Web Services Inc", "ELMNEST 42180047", "settles"),
    ("A-48", "Fir Tree Instruments Limited", "FIR TREE INSTRU A-48", "settles"),
    ("49", "Gorse Ltd", "GORSE LTD invoice no. 49", "settles"),
    ("HX-50", "宁波榛木陶瓷有限公司", "付宁波榛木陶瓷货款HX-50", "settles"),
    ("INV-1051", "Holly Ltd", "HOLLY LTD INV-10511", "nothing"),
    ("INV-1052", "Ivy Ltd", "IVY LTD INV-1052-2", "suggests"),
    ("INV-1053", "Juniper Ltd", "JUNIPER LTD PO-1053", "suggests"),
    ("12", "Kapok Ltd", "KAPOK LTD 12/03/2026", "suggests"),
    ("2026", "Larch Ltd", "LARCH LTD RENT MARCH 2026", "suggests"),
    ("INV-1056", "Maple Studio", "MAPLE BAKERY INV-1056", "suggests"),
    ("INV-1057", "Nettle Ltd", "INV-1057", "suggests"),
    ("INV-1058", "Oak Ltd", "ALDER STUDIO INV-1058", "nothing"),
    ("INV-1059", "Alder", "ALDER STUDIO LLC INV-1059", "nothing"),
    ("INV-1060", "Pine Ltd", "PINE LTD", "nothing"),
]


def test_it_takes_the_reference_and_the_party(store):
    book(store, *(one for n, who, text, _ in TEXTS for one in (invoice(n, "100", who), line("-40", text))))
    answer, left = owed(store), still_open(store)
    suggested = {one["invoice"]["number"] for one in answer["suggestions"]}
    found = {
        n: "settles" if left[n] == 60 else "suggests" if n in suggested else "nothing" for n, *_ in TEXTS
    }
    assert found == {number: outcome for number, *_, outcome in TEXTS}


def test_an_equal_amount_is_only_suggested_until_a_person_decides(store, store_name, cli):
    book(
        store,
        invoice("R-100", "150"),
        line("-150", "TRANSFER"),
        line("150", "SALE"),
        line("-150", "X", "2024-01-01"),
    )
    [suggestion] = owed(store)["suggestions"]
    assert (suggestion["reason"], totals(store)) == ("only the amount is the same", {"EUR": 150})
    pair = suggestion["payment"]["e"], suggestion["invoice"]["e"], "--store", store_name
    assert "Open on invoice R-100 of Birkholz Druck GmbH: 0 EUR" in cli("settle", *pair).out
    cli("settle", *pair, "--no")
    assert (owed(store)["suggestions"], totals(store)) == ([], {"EUR": 150})
    assert "is no payment" in cli("settle", pair[1], pair[1], *pair[2:], code=1).err


def test_a_person_can_undo_a_match(store, store_name, cli):
    book(store, invoice("R-100", "150"), paid := line("-150", "BIRKHOLZ DRUCK R-100"))
    pair = store.resolve(
        [["bank_entry/key", paid["bank_entry/key"]], ["trade_invoice/key", "Birkholz Druck GmbH/R-100"]]
    )
    cli("settle", *pair, "--no", "--store", store_name)
    assert totals(store) == {"EUR": 150}


def paid(amount, text, day="2026-03-20", **more):
    return line(amount, f"BIRKHOLZ DRUCK {text}", day, **more)


def advice(amount, *references, day="2026-03-18", currency="EUR"):
    values = {
        "key": f"Birkholz/{day}/{amount}",
        "amount": amount,
        "paid_on": day,
        "reference": list(references),
    }
    values["payee"] = {"trade_party/name": "Birkholz Druck GmbH"}
    return {f"trade_payment/{name}": value for name, value in values.items()} | {"core/currency": currency}


A, B = invoice("R-101", "100"), invoice("R-102", "50", issued_on="2026-03-09")
PROFORMA = invoice("PI-7", "1000", type="proforma", issued_on="2026-01-05", order_number="PO-77")
DEPOSIT = paid("-300", "deposit PI-7", "2026-01-08")


def credit(total, *preceding):
    return invoice("CN-1", total, type="credit_note", preceding_number=list(preceding))


CASES = {
    "instalments": ([A, paid("-30", "R-101"), paid("-30", "R-101", "2026-03-27")], {"R-101": 40}),
    "several invoices": ([A, B, paid("-120", "R-101, R-102")], {"R-102": 30}),
    "a list of numbers": ([A, B, paid("-150", "RE R-101/102")], {}),
    "paid twice": ([A, paid("-100", "R-101"), paid("-100", "R-101", "2026-04-02")], {"R-101": -100}),
    "returned": ([A, paid("-100", "R-101"), paid("100", "R-101 returned", "2026-03-22")], {"R-101": 100}),
    "the wrong way": ([A, paid("100", "R-101")], {"R-101": 100}),
    "credit note": ([A, credit("30", "R-101"), paid("-70", "R-101")], {}),
    "credit note printed below zero": ([A, credit("-30", "R-101")], {"R-101": 70}),
    "credit note of its own": ([A, credit("30")], {"R-101": 100, "CN-1": -30}),
    "credit note deducted": ([A, credit("30"), paid("-70", "R-101 less CN-1")], {}),
    "credit note refunded": ([credit("30"), paid("30", "CN-1")], {}),
    "credit after payment": (
        [A, B, credit("30", "R-101"), paid("-100", "R-101"), paid("-20", "R-102 CN-1", "2026-04-01")],
        {},
    ),
    "invoice below zero": ([A, invoice("R-103", "-100", preceding_number=["R-101"])], {}),
    "correction": (
        [A, invoice("R-101b", "90", type="correction", preceding_number=["R-101"]), paid("-50", "R-101")],
        {"R-101b": 40},
    ),
    "two corrections on one day": (
        [
            invoice("R-8", "100"),
            invoice("R-9", "90", type="correction", preceding_number=["R-8"]),
            invoice("R-10", "80", type="correction", preceding_number=["R-9"]),
        ],
        {"R-10": 80},
    ),
    "two proformas on one day": (
        [
            invoice("P-9", "90", type="proforma"),
            invoice("P-10", "80", type="proforma", preceding_number=["P-9"]),
        ],
        {"P-10": 80},
    ),
    "cancelled and corrected": (
        [A, credit("100", "R-101"), invoice("R-109", "90", type="correction", preceding_number=["R-101"])],
        {"R-109": 90},
    ),
    "proforma": ([PROFORMA, DEPOSIT], {"PI-7": 700}),
    "final names proforma": (
        [PROFORMA, DEPOSIT, invoice("F-1", "980", preceding_number=["PI-7"])],
        {"F-1": 680},
    ),
    "final names order": ([PROFORMA, DEPOSIT, invoice("F-1", "1000", order_number="po 77")], {"F-1": 700}),
    "final has the same total": ([PROFORMA, DEPOSIT, invoice("F-1", "1000")], {"F-1": 700}),
    "final deducts the deposit": (
        [PROFORMA, DEPOSIT, invoice("F-1", "1000", order_number="PO-77", prepaid="300")],
        {"F-1": 700},
    ),
    "two finals": (
        [
            PROFORMA,
            DEPOSIT,
            invoice("F-1", "600", order_number="PO-77", prepaid="180"),
            invoice("F-2", "400", order_number="PO-77", prepaid="120", issued_on="2026-03-10"),
            paid("-420", "F-1"),
        ],
        {"F-2": 280},
    ),
    "half ahead and half after": (
        [invoice("F-1", "1000", prepaid="500"), paid("-500", "F-1", "2026-03-04")],
        {},
    ),
    "marked as paid": ([invoice("F-1", "80", prepaid="80"), paid("-80", "F-1", "2026-03-04")], {}),
    "deposit on the order": (
        [invoice("F-1", "1000", order_number="PO-77"), paid("-300", "PO-77", "2026-01-08")],
        {"F-1": 700},
    ),
    "contract fees": (
        [
            invoice("F-1", "99", contract_number="CON-28"),
            paid("-99", "CON-28", "2026-02-05"),
            invoice("F-2", "99", contract_number="CON-28", issued_on="2026-04-02"),
            paid("-99", "CON-28", "2026-03-05"),
        ],
        {"F-2": 99},
    ),
    "structured reference": (
        [invoice("F-1", "99", payment_reference="RF18539007547034"), line("-99", "RF18 5390 0754 7034")],
        {},
    ),
    "advice and bank line": ([A, advice("60", "R-101"), paid("-60", "R-101")], {"R-101": 40}),
    "advice and a bare line": ([A, B, advice("150", "R-101", "R-102"), paid("-150", "")], {}),
    "advice and a line with a fee": ([A, advice("100", "R-101"), paid("-102.50", "R-101")], {}),
    "two accounts": (
        [
            A,
            *(
                paid("-30", "R-101", account=n, format=f)
                for n, f in [("11122233", "OFX"), ("99988877", "MT940")]
            ),
        ],
        {"R-101": 40},
    ),
    "numbers with no space between": ([A, B, paid("-150", "R-101,R-102")], {}),
    "also for an invoice that is not here": ([A, paid("-170", "R-099 R-101")], {}),
    "a customer's number as the reference": (
        [
            invoice("F-1", "99", payment_reference="K-770012"),
            *(paid("-99", "K-770012", f"2026-0{month}-05") for month in range(1, 6)),
        ],
        {},
    ),
    "an earlier month's fee with that reference": (
        [invoice("F-1", "99", payment_reference="K-770012"), paid("-99", "K-770012", "2026-02-05")],
        {"F-1": 99},
    ),
    "a deposit with an invoice of its own": (
        [
            invoice("D-1", "300", order_number="PO-77", issued_on="2026-01-05"),
            invoice("F-1", "1000", order_number="PO-77", prepaid="300"),
            paid("-300", "PO-77", "2026-01-08"),
        ],
        {"F-1": 700},
    ),
    "only the proforma says what is paid": (
        [PROFORMA | {"trade_invoice/prepaid": "300"}, invoice("F-1", "1000", order_number="PO-77")],
        {"F-1": 700},
    ),
    "only one copy says what is paid": (
        [
            A | {"trade_invoice/prepaid": "40"},
            invoice("R 101", "100", "Birkholz Druck"),
            B,
            invoice("R-102", "50", "Birkholz Druck", prepaid="50", issued_on="2026-03-09"),
        ],
        {"R 101": 60},
    ),
    "instalments on an invoice below zero": (
        [invoice("F-1", "-100", prepaid="50", payable="-150")],
        {"F-1": -150},
    ),
    "a party that is only the bank's spelling": (
        [A, {"trade_party/name": "BIRKHOLZ DRUCK KASSEL"}, paid("-30", "KASSEL R-101")],
        {"R-101": 70},
    ),
    "written off": ([invoice("R-101", "100", written_off="2"), paid("-98", "R-101")], {}),
    "two spellings": ([A, invoice("R-101", "100", "Birkholz Druck"), paid("-30", "R-101")], {"R-101": 70}),
    "our own number": (
        [A, invoice("R-101", "70", US, buyer="Birkholz Druck GmbH"), paid("70", "R-101")],
        {"R-101": 100},
    ),
}


@pytest.mark.parametrize(("things", "wanted"), CASES.values(), ids=CASES)
def test_what_stays_open(store, things, wanted):
    book(store, *things)
    assert still_open(store) == wanted


def causes(answer):
    return [text.partition(":")[0] for text in answer["warnings"]]


def test_what_is_paid_beyond_a_total_is_said(store):
    book(
        store, A, B, paid("-100", "R-101"), paid("-100", "R-101", "2026-04-02"), paid("-80", "R-102 and 103")
    )
    lacking, twice = owed(store)["warnings"]
    assert "invoices that the store lacks: 30 of the payment of 2026-03-20" in lacking
    assert "invoice R-101 of Birkholz Druck GmbH, 200 for 100" in twice
    assert totals(store) == {"EUR": -100}


def test_an_advice_long_before_a_line_of_its_amount_is_said(store):
    book(store, A, advice("30", "R-101", day="2026-03-04"), paid("-30", "R-101"))
    assert causes(owed(store)) == ["An advice and a bank line both count, since their days are far apart"]


def test_a_payment_through_another_party_is_suggested_and_due_says_so(store):
    other = invoice("W-9001", "5", "Walletco Ltd")
    book(store, invoice("R-1001", "100"), other, line("-100", "WALLETCO R-1001"))
    [suggestion] = owed(store)["suggestions"]
    assert (suggestion["invoice"]["number"], totals(store)) == ("R-1001", {"EUR": 105})
    may_be_paid, unmatched = due(store)["warnings"]
    assert "may be paid already: invoice R-1001" in may_be_paid
    assert "name no invoice, and are not deducted: Walletco Ltd" in unmatched


def test_confirming_a_purchase_that_a_card_writes_above_zero_pays_the_invoice(store, store_name, cli):
    book(store, A, paid("100", "R-101"))
    [suggestion] = owed(store)["suggestions"]
    cli("settle", suggestion["payment"]["e"], suggestion["invoice"]["e"], "--store", store_name)
    assert totals(store) == {}


def test_one_number_under_two_spellings_with_two_totals_is_said(store):
    book(store, A, invoice("R-101", "84", "Birkholz Druck"))
    assert causes(owed(store))[0] == "Both count, though they have one number"


def test_odd_values_still_give_an_answer(store, store_name, cli):
    ring = [
        invoice(f"C-{n}", "7", type="correction", preceding_number=[f"C-{(n + 1) % 3}"]) for n in range(3)
    ]
    never = invoice("F-1", "1", due_on=None, issued_on="9999-12-31", payment_days=30)
    book(store, *ring, never, invoice("F-2", str(10**27), currency="CNY"))
    cli("rate", "CNY", "EUR", "2", "--on", "2026-03-01", "--store", store_name)
    assert owed(store, currency="EUR")["converted"]["total"] == 2 * 10**27 + 8


def test_currencies_meet_only_at_a_recorded_rate(store, store_name, cli):
    book(store, invoice("F-1", "7000", currency="CNY"), A, paid("-500", "F-1", currency="USD"))
    answer = owed(store, currency="eur")
    assert (answer["totals"], answer["converted"]["total"]) == ({"CNY": 7000, "EUR": 100}, None)
    assert [text.partition(":")[0] for text in answer["warnings"]] == [
        "Payments that are not counted, for want of a rate",
        f"No sum in EUR, for want of a rate by {answer['on']}",
    ]
    for rate in ("USD CNY 7", "EUR CNY 8"):
        cli("rate", *rate.split(), "--on", "2026-03-01", "--store", store_name)
    answer = owed(store, currency="EUR")
    assert answer["converted"] == {
        "currency": "EUR",
        "total": Decimal("537.50"),
        "owed_to_us": 0,
        "rates": {"EUR/CNY/2026-03-01": 8},
    }
    assert (
        "converted at 7 (USD/CNY/2026-03-01)" in answer["parties"][0]["invoices"][0]["settled_by"][0]["how"]
    )


def test_ageing_in_both_directions_and_on_an_earlier_day(store):
    days = ["2026-06-30", "2026-06-29", "2026-05-31", "2026-05-30", "2026-04-01", "2026-03-31", None]
    book(
        store,
        *(invoice(f"R-{n}", 2**n, due_on=day) for n, day in enumerate(days)),
        invoice("S-1", "500", US, buyer="Quarry Lane Press", due_on=None, payment_days=30),
        invoice("R-9", "1000", issued_on="2026-07-01"),
        line("500", "QUARRY LANE PRESS S-1", "2026-07-01"),
    )
    ours, theirs = owed(store, on="2026-06-30")["parties"]
    assert ours["ageing"] == {
        "not_due": 1,
        "1-30": 6,
        "31-60": 8,
        "61-90": 16,
        "over_90": 32,
        "no_due_date": 64,
    }
    assert (theirs["direction"], theirs["party"], theirs["ageing"]) == (
        "owed_to_us",
        "Quarry Lane Press",
        {"61-90": 500},
    )
    assert (totals(store), totals(store, "owed_to_us")) == ({"EUR": 1127}, {})
    assert still_open(store, party="quarry") == {"S-1": 0}
    with pytest.raises(FactstoreError, match="No party is called"):
        owed(store, party="nobody")


def test_our_company_is_guessed_aloud_until_it_is_marked(store, store_name, cli):
    store.put([A, invoice("S-1", "500", US, buyer="Quarry Lane Press")])
    assert f"so {US} is taken for it" in owed(store)["warnings"][0]
    assert (totals(store), totals(store, "owed_to_us")) == ({"EUR": 100}, {"EUR": 500})
    cli("our-company", US, "--store", store_name)
    assert "marked" not in str(owed(store)["warnings"])


def test_merged_parties_have_one_balance_and_answer_to_both_names(store, store_name, cli):
    book(store, A, invoice("R-102", "50", "BHD Printing"), line("-30", "BHD PRINTING R-101"))
    assert [row["open"] for row in owed(store)["parties"]] == [100, 50]
    pair = store.resolve([["trade_party/name", name] for name in ("BHD Printing", "Birkholz Druck GmbH")])
    cli("merge", *pair, "--store", store_name)
    assert [(row["party"], row["open"]) for row in owed(store)["parties"]] == [("Birkholz Druck GmbH", 120)]


def test_what_cannot_be_counted_is_said(store):
    book(store, invoice("R-1", None), invoice("R-2", "5", currency=None), PROFORMA, A, paid("-7", "thanks"))
    answer = owed(store)
    assert answer["totals"] == {"EUR": 1100, "unknown": 5}
    assert [text.partition(":")[0] for text in answer["warnings"]] == [
        "Not counted, for want of a total",
        "With no currency, and so under `unknown`",
        "Both count, though the second may be the proforma's final invoice",
    ]
    assert answer["parties"][0]["unmatched_payments"][0]["payment"] == -7


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"key": "R-1"}, "the issuer's name, a slash and the number"),
        ({"key": "RE/1", "number": "RE/1"}, "lacks the issuer"),
        ({"key": "Acme/R-1", "type": "credit_note"}, "its key must be Acme/R-1/credit_note"),
        ({"key": "Acme/R-1", "net": "100", "tax": "20", "total": "210"}, "don't add up"),
    ],
)
def test_an_invoice_that_would_mislead_is_refused(store, values, message):
    with pytest.raises(TransactError, match=message):
        store.put({f"trade_invoice/{name}": value for name, value in values.items()})


@pytest.mark.parametrize(
    ("first", "again", "left"),
    [
        ({"total": 600, "payable": 600}, {"total": 800}, 800),
        ({"total": 600, "prepaid": 100, "payable": 500}, {"total": 800}, 700),
        ({"total": 600, "prepaid": 100, "payable": 500}, {"total": 600, "payable": 600}, 600),
        ({"total": 600, "prepaid": 100, "payable": 500}, {"total": 800, "payable": 650}, 650),
        ({"total": 600, "payable": 500}, {"total": 600}, 500),
    ],
)
def test_amounts_of_an_earlier_issue_do_not_pass_for_a_deposit(store, first, again, left):
    book(store, invoice("R-100", None))
    for day, amounts in (("2026-03-09", again), ("2026-03-02", first)):
        e = ["trade_invoice/key", "Birkholz Druck GmbH/R-100"]
        facts = [{"e": e, "a": f"trade_invoice/{name}", "v": v} for name, v in amounts.items()]
        store.transact(facts, source=["document/hash", day[-1] * 64], issued_at=day)
    assert still_open(store) == {"R-100": left}


@pytest.mark.parametrize(
    ("prepaid", "amounts", "left", "warning"),
    [
        (200, [200], 400, "Counted once"),
        (300, [100, 200, 50], 250, "Counted once"),
        (250, [100, 150], 350, "Counted once"),
        (200, [200, 400], 0, None),
        (200, [150], 250, None),
        (300, [300], 0, "Taken as settled"),
    ],
)
def test_a_copy_that_says_what_is_paid_so_far_does_not_repeat_the_bank(
    store, prepaid, amounts, left, warning
):
    lines = [paid(-amount, "R-100", f"2026-03-2{n}") for n, amount in enumerate(amounts)]
    book(store, invoice("R-100", "600", prepaid=prepaid), *lines)
    answer = owed(store)
    assert answer["totals"] == {"EUR": left}
    assert [text.partition(",")[0] for text in answer["warnings"]] == [warning] * bool(warning)


def test_a_person_can_say_that_a_payment_came_on_top_of_the_deposit(store):
    bill = invoice("R-100", "600", prepaid=200)
    book(store, paid(-200, "R-100") | {"match/settles": [bill]})
    assert (totals(store), owed(store)["warnings"]) == ({"EUR": 200}, [])


def test_an_advice_counts_once_beside_a_line_whose_currency_is_only_assumed(store):
    lines = [paid(-1975, "R-100"), paid(-90, "R-101")]
    book(
        store,
        invoice("R-100", 45500, currency="CNY"),
        invoice("R-101", 90, currency="USD"),
        advice(13650, "R-100", currency="CNY"),
        *({a: v for a, v in one.items() if a != "core/currency"} for one in lines),
    )
    assert (still_open(store), owed(store)["warnings"]) == ({"R-100": 31850}, [])
