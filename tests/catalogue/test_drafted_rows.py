"""Totals, footers and headings among the records of a drafted table."""

import pytest

from exports_support import count_and_sum, held, problems

pytestmark = pytest.mark.factstore_packs("catalogue")


@pytest.mark.parametrize(
    ("lines", "skipped"),
    [
        (
            ["SKU,Depot,Qty", "A-1,East,4", "B-1,East,6", "East Total,,10", "C-1,West,5", "Grand Total,,15"],
            {"totals": 2},
        ),
        (
            ["Teil;Ort;Qty", "A-1;Ost;4", "B-1;Ost;6", "Summe Ost;;10", "C-1;West;5", "Gesamtsumme;;15"],
            {"totals": 2},
        ),
        (["Osa,Paikka,Qty", "A-1,Itä,4", "B-1,Itä,6", "C-1,Länsi,5", "Yhteensä,,15"], {"totals": 1}),
        (
            [
                "日期,摘要,Qty",
                "2026-05-02,甲,4",
                "2026-05-03,乙,6",
                "港币合计,,10",
                "2026-05-04,丙,5",
                "欧元合计,,5",
            ],
            {"totals": 2},
        ),
        (
            [
                "Ref,Day,Qty",
                "R1,2026-05-02,4",
                "R2,2026-05-03,6",
                "R3,2026-05-04,5",
                "No liability is accepted for errors,,",
            ],
            {"notes": 1},
        ),
        (["SKU,Qty", "A-1,4", "SKU,Qty", "B-1,6", "C-1,5"], {"headers": 1}),
        (
            [
                "Depot,Kind,Qty",
                "East,Mug,4",
                "East,Pot,6",
                "East,All,10",
                "West,Mug,5",
                "West,All,5",
                "All,All,15",
            ],
            {"totals": 3},
        ),
        (
            ["Depot,Kind,Qty", "West,Mug,5", "West,Total,5", "East,Mug,4", "East,Pot,6", "East,Total,10"],
            {"totals": 2},
        ),
        (
            [
                "Depot,Kind,Qty",
                "All,All,15",
                "East,All,10",
                "East,Mug,4",
                "East,Pot,6",
                "West,All,5",
                "West,Mug,5",
            ],
            {"totals": 3},
        ),
        (["SKU,Depot,Qty", "East Total,,10", "A-1,East,4", "B-1,East,6", "C-1,West,5"], {"totals": 1}),
        (["Depot,Kind,Qty", "East,Mug,4", "East,All,4", "West,All,7"], {}),
        (
            ["Depot,SKU,Qty", "East,A-1,4", "East,B-1,6", "East,,10", "West,C-1,5", "West,,5", ",,15"],
            {"totals": 3},
        ),
        (["Order,SKU,Qty", "O-1,A-1,4", "O-1,B-1,6", "O-1,,10", "O-2,C-1,5", "O-2,,5"], {"totals": 2}),
        (
            [
                "Day,Text,Qty",
                "2026-05-02,a,4",
                "2026-05-02,b,6",
                "2026-05-02,Day total,10",
                "2026-05-03,c,5",
                "2026-05-03,Day total,5",
            ],
            {"totals": 2},
        ),
        (
            ["SKU,Depot,Qty", "A-1,East,4", "B-1,East,6", "C-1,West,5", "Average,,5", "Total,,15"],
            {"notes": 1, "totals": 1},
        ),
        (
            [
                "SKU,Depot,Qty",
                "A-1,East,4",
                "B-1,East,6",
                "C-1,West,5",
                "Items:,3,",
                "Printed on,2026-05-02,",
            ],
            {"notes": 2},
        ),
    ],
)
def test_totals_and_footers_are_counted_skips(drafted, store, lines, skipped):
    report = drafted("stock.csv", *lines)
    assert (report.skipped, report.problems, report.entities_new) == (skipped, [], 3)
    assert count_and_sum(store, "stock_export/qty") == (3, "15")


def test_a_total_is_a_check(drafted):
    assert problems(drafted("stock.csv", "SKU,Depot,Qty", "A-1,East,4", "B-1,East,6", "Total,,17")) == [
        (4, None, False)
    ]


@pytest.mark.parametrize(
    "last",
    ["2026-05-02,,10.00", "2026-05-02,,-7.00", "2026-05-03,,-10.00", "2026-05-02,Pot,-10.00"],
)
def test_a_row_that_only_resembles_a_subtotal_is_a_record(drafted, last):
    report = drafted("bank.csv", "Date,Text,Amount", "2026-05-02,Van,-4.00", "2026-05-02,Ink,-6.00", last)
    assert (report.skipped, report.entities_new) == ({}, 3)


def test_a_summary_under_a_statement_is_no_part_of_it(drafted, store):
    report = drafted(
        "bank.csv",
        "Date,Text,Debit,Credit",
        "*****,*****,*****,*****",
        "2026-05-02,Van,15.50,",
        "2026-05-03,Sale,,1200.00",
        "*****,*****,*****,*****",
        "Summary,,,",
        "Opening balance,,Debits,Credits",
        "100.00,,15.50,1200.00",
    )
    assert (report.skipped, report.problems) == ({"notes": 5}, [])
    assert held(store, "bank_export/amount") == ["-15.50", "1200.00"]


@pytest.mark.parametrize(
    ("lines", "skipped"),
    [
        (["SKU,Name,Qty", "Lamps,,", "L-1,Desk,4", "L-2,Floor,6", "Bulbs,,", "B-1,Warm,5"], {"headings": 2}),
        (["Range,SKU,Qty", "Lamps,,", ",L-1,4", ",L-2,6", "Bulbs,,", ",B-1,5"], {"headings": 2}),
        (["SKU,Name,Qty", "L-0,,", "L-1,Desk,9", "L-2,Floor,6"], {}),
    ],
)
def test_a_heading_is_no_record_and_a_sparse_record_is(store, drafted, lines, skipped):
    report = drafted("stock.csv", *lines)
    assert (report.skipped, report.rows_rejected) == (skipped, 0)
    assert store.rows("select count(*), sum(qty) from kinds.stock_export") == [[3, 15]]
    if lines[0].startswith("Range"):
        assert store.rows("select range from kinds.stock_export order by sku") == [
            ["Bulbs"],
            ["Lamps"],
            ["Lamps"],
        ]
