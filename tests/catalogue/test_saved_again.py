"""A file that is saved again in another way gives the same facts, or an error. It is never silently misread."""

import csv
import io
import random
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from exports_support import business_facts
from factstore_catalogue import load

pytestmark = pytest.mark.factstore_packs("ecom-index", "catalogue")

SAVES = 12
DATES = ("%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y/%m/%d")
CHARSETS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
CASES = (str, str.upper, str.lower)


class Word(str):
    """A cell whose letter case means nothing."""


def bank(days):
    texts = ["Café Müller", "Bäckerei Söhne", "Bäckerei Söhne", "Überweisung für Möbel; März"]
    amounts = list(map(Decimal, ["-4.50", "-12.00", "-12.00", "1250.75"]))
    rows = zip(days, map(Word, texts), amounts, strict=True)
    lines = [[*row, 2000 + sum(amounts[: place + 1]), Word("EUR")] for place, row in enumerate(rows)]
    return [["Date", "Description", "Amount", "Balance", "Currency"], *lines]


def orders(days):
    header = "Name,Financial Status,Currency,Total,Created at,Lineitem quantity,Lineitem price,Lineitem sku"
    total = Decimal("1040.50")
    lines = [
        [f"#{n}", Word("paid"), Word("USD"), total, day, 1, total, "MUG-1"] for n, day in enumerate(days)
    ]
    return [header.split(","), *lines]


def saved(rows, path, rng):
    """With no `rng`, the clean file."""
    pick = rng.choice if rng else lambda choices: choices[0]
    spelling, case, separator = pick(DATES), pick(CASES), pick(",;\t|")
    is_workbook, mark = path.suffix == ".xlsx", pick(".,")

    def spelled(cell):
        if isinstance(cell, date):
            return cell if is_workbook and spelling == DATES[0] else case(cell.strftime(spelling))
        if isinstance(cell, Decimal):
            return cell if is_workbook and mark == "." else str(cell).replace(".", mark)
        return case(str(cell)) if isinstance(cell, Word) else cell

    rows = [list(map(case, rows[0])), *(list(map(spelled, row)) for row in rows[1:])]
    if is_workbook:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
        path.write_bytes(text.getvalue().encode(pick(CHARSETS)))
    return path


def facts(store):
    def plain(attribute, value):
        is_number = store.attributes()[attribute].type == "decimal"
        return Decimal(value) if is_number else value.casefold() if "description" in attribute else value

    return [(key, attribute, plain(attribute, value)) for key, attribute, value in business_facts(store)]


@pytest.mark.parametrize("days", [(3, 4, 4, 21), (3, 4, 4, 9)], ids=["a day over 12", "none over 12"])
@pytest.mark.parametrize(
    ("table", "suffix", "mapping"),
    [
        (bank, ".csv", "drafted anew"),
        (bank, ".csv", "saved again"),
        (bank, ".xlsx", "remembered"),
        (orders, ".csv", None),
    ],
)
def test_saved_again(store, tmp_path, draft, table, suffix, mapping, days):
    rows, rng = table([date(2026, 5, day) for day in days]), random.Random(f"{suffix} {mapping} {days}")
    clean = saved(rows, tmp_path / f"bank{suffix}", None)
    first = [draft(clean)] if mapping else []
    assert load(store, clean, mappings=first, timezone="UTC", exported_at="2026-06-01").ok
    expected, loaded = facts(store), 0
    for number in range(SAVES):
        path, mappings = saved(rows, tmp_path / f"bank {number + 10}{suffix}", rng), []
        if mapping == "drafted anew":
            mappings = [draft(path)]
        elif mapping == "saved again":
            text = first[0].read_text().replace('"Description"', f'"{rng.choice(CASES)("Description")}"')
            (mappings := tmp_path / "m.toml").write_text(
                text, rng.choice(CHARSETS), newline=rng.choice(["\n", "\r\n"])
            )
        # Each is the newest export, so that a misread value would show.
        report = load(store, path, mappings=mappings, timezone="UTC", exported_at=f"2026-06-{number + 10}")
        assert facts(store) == expected, path.read_bytes()
        assert report.ok or "--day-first" in report.files[0].error
        loaded += report.ok
    assert loaded == SAVES if max(days) > 12 else loaded > 0
