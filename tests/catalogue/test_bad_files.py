"""A file that would fill the memory is refused by name, and the others are loaded."""

import pytest

from bad_files_support import workbook_bomb
from exports_support import PRODUCTS
from factstore_catalogue import load
from support import column

pytestmark = pytest.mark.factstore_packs("ecom-index", "catalogue")


def test_each_costs_only_itself(store, tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook_bomb())
    (tmp_path / "b.csv").write_text(f'{PRODUCTS}\nmug,"{"x" * 50_000_000}",,MUG-1,12.00,\n')
    (tmp_path / "c.csv").write_text(f"{PRODUCTS}\n" + "tea,Tea,,TEA-2,9.00,\n" * 2000 + "1," * 25_000_000)
    (tmp_path / "d.jsonl").write_text('{"sku": 1}\n{"sku": [' + "0," * 11_000_000 + "0]}\n")
    (tmp_path / "e.csv").write_text(f"{PRODUCTS}\ntea,Tea,,TEA-1,9.00,\n")
    errors = [file.error for file in load(store, tmp_path).files]
    assert "needs more memory" in errors[0]
    assert [error.partition(" characters")[0] for error in errors[1:4]] == [
        "Line 2 has over 3,000,000",
        "Line 2,002 has over 3,000,000",
        "Line 2 has over 20,000,000",
    ]
    assert (errors[4], column(store, 'select v from "sku/code"')) == (None, ["TEA-1"])
