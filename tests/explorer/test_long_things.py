"""Whatever a page cuts has a way to the rest, and what it shortens stays distinct."""

import re

import pytest

from claims_support import export
from explorer_support import link_to, page_of, response_to
from factstore_explorer._layout import captions
from support import PO, SHOP, fact


@pytest.mark.parametrize("time", ["", "?time=known_at&when=2026-02-01"])
def test_all_of_many_values(store, time):
    store.register_attribute(SHOP)
    export(store, "a.csv", "2026-01-01", *(fact(PO, "po/tag", f"tag-{n}") for n in range(70)))
    page = f"/entity/{store.entity(PO).e}{time}"
    assert "20 more values of po/tag" in page_of(store, page)
    values = page_of(store, link_to(store, page, "Show all")).partition("Timeline")[0]
    assert len(re.findall(r"tag-\d+", values)) == 70


def test_all_of_a_long_timeline(store):
    store.register_attribute(SHOP)
    for n in range(30):
        store.transact([fact(PO, "po/status", f"step-{n}")])
    page = f"/entity/{store.entity(PO).e}"
    assert "step-0" not in page_of(store, page)
    assert "step-0" in page_of(store, link_to(store, page, "Show all"))


def test_an_answers_cells_are_whole_and_not_in_python(store):
    cells = "array[1.50, null], array[date '2026-03-01'], array['a, b'], '{\"k\": true}'::jsonb, length('a%0D%0Ab')"
    page = page_of(store, f"/sql?sql=select {cells}, repeat('x', 5000) || 'end'")
    assert '[1.50, null] [2026-03-01] ["a, b"] {"k": true} 3 ' in page
    assert page.endswith("x" * 5000 + "end")


@pytest.mark.parametrize(
    "names",
    [
        ["supplier_agreement_2026_north", "supplier_agreement_2026_south", "supplier_agreement_2026"],
        [f"quarterly_statement_of_{a}_held_by_the_warehouse_in_{b}" for a in ("mugs", "jugs") for b in "AB"],
        ["供应商年度质量检验报告汇总表北区", "供应商年度质量检验报告汇总表南区"],
    ],
)
def test_captions_fit_and_differ(names):
    found = captions(names)
    assert (len(set(found)), max(map(len, found)) <= 20) == (len(names), True)


def test_namesakes_on_the_map_are_told_apart(store, plugin):
    store.register_attribute(SHOP)
    store.transact([fact(PO, "po/supplier", ["supplier/code", "S1"])])
    plugin(explorer_kinds=lambda: [("supplier", None, ["po/number"])])
    drawn = re.findall(r"<text x[^>]*>([^<]*)", response_to(store, "/").text)
    assert len(drawn) == len(set(drawn)) == 2
