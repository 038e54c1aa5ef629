import pytest

from factstore_payables import due
from money_support import book, invoice, with_payables

pytestmark = with_payables

YEARLY = {"starts_on": "2025-01-01", "term_months": 12, "renewal_months": 12}
TERMS = [
    (YEARLY | {"notice_months": 3}, "2026-09-30", "notice 2026-09-30, renews 2027-01-01"),
    (YEARLY | {"notice_months": 3}, "2026-10-01", "renews 2027-01-01, notice 2027-09-30"),
    (YEARLY | {"notice_days": 30}, "2026-01-01", "notice 2026-12-01, renews 2027-01-01"),
    (YEARLY | {"notice_by": "2025-10-31"}, "2026-02-01", "notice 2026-10-31, renews 2027-01-01"),
    (YEARLY | {"notice_months": 3, "terminated_on": "2026-12-31"}, "2026-02-01", "ends 2026-12-31"),
    ({"ends_on": "2026-06-30", "notice_months": 3}, "2026-01-01", "notice 2026-03-31, ends 2026-06-30"),
    ({"ends_on": "2026-06-30"}, "2026-07-01", ""),
    ({"starts_on": "2026-01-31", "renewal_months": 1}, "2026-03-01", "renews 2026-03-31"),
    ({"ends_on": "9999-12-31", "renewal_months": 12}, "2026-03-01", ""),
]


def contract(values):
    values = {"key": "Hostwerk/1", "title": "Hosting", "party": {"trade_party/name": "Hostwerk AG"}} | values
    return {f"trade_contract/{name}": value for name, value in values.items()}


@pytest.mark.parametrize(("terms", "day", "wanted"), TERMS)
def test_the_next_dates(store, terms, day, wanted):
    store.put(contract(terms))
    assert ", ".join(f"{one['what']} {one['on']}" for one in due(store, on=day)["contracts"]) == wanted


def test_due_has_invoices_and_contracts_within_some_days(store, store_name, cli):
    days = {"R-1": "2026-09-20", "R-2": "2026-04-01", "R-3": "2026-11-01"}
    book(
        store,
        contract(YEARLY | {"notice_months": 3}),
        *(invoice(n, "10", due_on=day) for n, day in days.items()),
    )
    answer = cli("due", "--on", "2026-09-01", "--within", 30, "--json", "--store", store_name).json
    assert [(one["number"], one.get("days_overdue")) for one in answer["invoices"]] == [
        ("R-2", 153),
        ("R-1", None),
    ]
    assert [(one["what"], one["days_left"]) for one in answer["contracts"]] == [("notice", 29)]
    assert answer["totals"] == {"EUR": "20.00"}
    printed = cli("due", "--on", "2026-09-01", "--store", store_name).lines
    assert any(line.startswith("2026-09-30 notice Hostwerk AG Hosting 2026-12-31") for line in printed)


def test_a_contract_with_no_term_is_named(store):
    store.put(contract({"notice_months": 1}))
    assert "no notice date: Hosting with Hostwerk AG" in due(store)["warnings"][0]


def test_a_part_of_a_month_is_not_rounded_away(store):
    store.put(contract(YEARLY | {"renewal_months": "1.5"}))
    answer = due(store)
    assert (answer["contracts"], "no whole number of months" in str(answer["warnings"])) == ([], True)
