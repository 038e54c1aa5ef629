import io
from datetime import date

import openpyxl
import pytest

from factstore_formats import SpecialCell, WorkbookError, read_workbook
from formats_support import saved


def workbook():
    made = openpyxl.Workbook()
    made.active.append(["Mug", 12.5, date(2026, 3, 1), "#DIV/0!", "=B1*2", 501])
    made.active["F1"].number_format = "00000"
    made.create_sheet("Old").sheet_state = "hidden"
    return saved(made)


def sheets_of(content, **options):
    return read_workbook(io.BytesIO(content), **{"max_bytes": 10**6, "max_cells": 100} | options)


def test_cells_whose_stored_value_would_mislead_are_marked():
    [sheet] = sheets_of(workbook())
    [row] = sheet.rows()
    assert row == [
        *("Mug", 12.5, date(2026, 3, 1)),
        SpecialCell(error="#DIV/0!"),
        SpecialCell(formula="B1*2", has_result=False),
        SpecialCell(501, padded="00501"),
    ]
    assert [one.is_hidden for one in sheets_of(workbook(), hidden=True)] == [False, True]


def test_a_cut_off_or_oversized_workbook_is_refused():
    with pytest.raises(WorkbookError, match="damaged or cut off"):
        sheets_of(workbook()[:-200])
    with pytest.raises(WorkbookError, match="cells"):
        sheets_of(workbook(), max_cells=3)
