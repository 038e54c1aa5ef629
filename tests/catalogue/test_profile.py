"""`factstore profile` and `profile_export`: from an unfamiliar file to a loaded one."""

import json
import os
import shlex
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from factstore.cli import main
from factstore_catalogue._profile import survey
from support import call, column, fact, mcp_client, newest

RETURNS = """Returns desk
March

RMA No;Item;Qty;Refund;Refunds;Received;Restocked;Customer name;Reach;Notes;Spare
R-001;MUG-1;2;1.024,50 €;1;14.03.2026;yes;Ann Example;ann@example.com;rang Ann twice;
R-002;TEA-1;1;9,99 €;1;02.03.2026;no;Bo Sample;bo@example.com;;
R-003;MUG-1;1;12,00 €;2;;yes;Cy Fiction;;;
Total;;4;1.046,49 €;;;;;;;
"""
PERSONAL = ("Ann", "ann@", "Sample", "Fiction", "example.com")

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops", "factstore-catalogue")


@pytest.fixture
def run(capsys, monkeypatch, tmp_path, factstore_admin_dsn):
    """Runs a command in this process, in the test's folder. Returns what it printed."""
    monkeypatch.setenv("FACTSTORE_ADMIN_DSN", factstore_admin_dsn)
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, code=0):
        with pytest.raises(SystemExit) as ended:
            main(list(arguments))
        out, err = capsys.readouterr()
        assert ended.value.code == code, out + err
        return err if code else out

    return run_command


@pytest.fixture
def profile(run, tmp_path):
    def profile_text(text, *options, name="stock.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return json.loads(run("profile", name, "--json", *options))

    return profile_text


@pytest.fixture
def load(run, tmp_path, store_name):
    """Profiles a file, then runs the command that the profile ends with."""

    def profile_and_load(name, text, *options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        printed = run("profile", name, "--store", store_name, "--save", f"{name}.toml", *options)
        run(*shlex.split(printed.splitlines()[-1])[1:])
        return printed

    return profile_and_load


def by_name(found, field):
    return {column["name"]: column[field] for column in found["columns"] if field in column}


def test_an_unfamiliar_csv_goes_from_profile_to_loaded(load, store):
    store.transact([fact(["sku/code", code], "sku/code", code) for code in ("MUG-1", "TEA-1")])
    printed = load("Returns 2026-03.csv", RETURNS)
    assert "2 of 2 are sku/code" in printed
    assert store.query(
        """select rma.v, sku.v, refund.v, received.v from "returns_export/rma_no" rma
        join "returns_export/item" item using (e) join "sku/code" sku on sku.e = item.v
        join "returns_export/refund" refund on refund.e = rma.e
        left join "returns_export/received" received on received.e = rma.e order by 1"""
    ).rows == [
        ["R-001", "MUG-1", Decimal("1024.50"), date(2026, 3, 14)],
        ["R-002", "TEA-1", Decimal("9.99"), date(2026, 3, 2)],
        ["R-003", "MUG-1", 12, None],
    ]
    stored = " ".join(column(store, "select v from facts where a not like 'fs/%'"))
    assert not [word for word in PERSONAL if word in stored + printed]

    # Next month's file gets the same attributes, and a different layout of the same name gets its own.
    assert "registers: 0" in load("Returns April.csv", RETURNS.replace("R-003", "R-004"))
    assert len(column(store, 'select v from "returns_export/rma_no"')) == 4
    load("returns.csv", "RMA No,Carrier\nR-001,DHL\n")
    assert column(store, 'select v from "returns_export2/carrier"') == ["DHL"]


def test_drafts_load_whatever_the_keys_and_headers(load, store):
    load("lines.csv", "Order,SKU,Qty\n1001,A-1,1\n1001,B-1,2\n1002,C-1,3\n")
    assert sorted(column(store, 'select v from "lines_export/key"')) == ["1001/A-1", "1001/B-1", "1002/C-1"]

    load("orders.csv", "Order,Status,Total\n7,paid,2.50\n7,paid,2.50\n")
    assert column(store, 'select sum(v) from "orders_export/total"') == [5]

    odd = '编号,,"Say ""hi""",Qty,Quantity,Qty,*Contact Name,Product Name,2026\nA1,x,hi,1,2,3,Ann,Mug,4\n'
    load("库存.csv", odd)
    assert sorted(column(store, "select v from facts where a like 'data_export/%'")) == sorted(
        ["A1", "x", "hi", "1", "2", "3", "Mug", "4"]
    )

    load(
        "counts.csv",
        "Bin,Counted,At\nB-1,03/04/2026,2026-04-03 09:00\n",
        "--day-first",
        "--timezone",
        "+08:00",
    )
    assert column(store, 'select v from "counts_export/counted"') == [date(2026, 4, 3)]
    assert column(store, "select extract(hour from v at time zone 'UTC') from \"counts_export/at\"") == [1]


def test_a_json_list_is_drafted_as_parts(load, store):
    parcels = [
        {"id": "P1", "fee": 4.5, "items": [{"sku": "A-1", "units": 2}, {"sku": "A-1", "units": 1}]},
        {"id": "P2", "fee": 3, "items": []},
    ]
    load("parcels.json", json.dumps({"parcels": parcels}), "--explode", "items")
    assert column(store, 'select sum(v) from "parcels_export/fee"') == [Decimal("7.5")]
    assert store.query(
        """select id.v, units.v from "core/part_of" part join "parcels_export/id" id on id.e = part.v
        left join "parcels_export/items_units" units on units.e = part.e order by 2"""
    ).rows == [["P1", 1], ["P1", 2]]


def test_columns_are_described_and_personal_ones_masked(profile):
    found = profile(RETURNS)
    assert (found["rows"], found["header_line"], found["other_rows"]) == (3, 4, {"totals": 1})
    assert list(by_name(found, "type").values()) == [
        "identifier", "identifier", "decimal", "decimal", "decimal", "date", "boolean", "text", "text", "text",
    ]  # fmt: skip
    assert (by_name(found, "fill")["Received"], found["empty_columns"]) == (0.67, ["Spare"])
    assert found["keys"][0] == ["RMA No"]
    assert list(by_name(found, "personal")) == ["Customer name", "Reach", "Notes"]
    assert by_name(found, "examples")["Reach"] == ["x…@x….x…"]
    assert not [word for word in PERSONAL if word in json.dumps(found)]


@pytest.mark.parametrize(
    ("header", "cell", "type", "is_personal"),
    [
        ("Barcode", "4006381333931", "identifier", False),
        ("Ref", "0042", "identifier", False),
        ("Order ID", "2125550147", "identifier", False),
        ("Number of items", "3", "decimal", False),
        ("On order", "30", "decimal", False),
        ("Ship date", "46095", "date", False),
        ("Views", "46095", "decimal", False),
        ("Name", "Blue mug", "text", False),
        ("Customer ID", "C-17", "identifier", False),
        ("Accepts email", "yes", "boolean", False),
        ("Customer", "Ann Example", "text", True),
        ("Ship To - Postal Code", "10115", "identifier", True),
        ("收件人", "张三", "text", True),
        ("Other", "call +44 20 7946 0958", "text", True),
    ],
)
def test_types_and_personal_data(profile, header, cell, type, is_personal):
    [_, described] = profile(f"Key,{header}\nK-1,{cell}\n")["columns"]
    assert (described["type"], "personal" in described) == (type, is_personal)


def test_bad_cells_and_doubts_are_named(profile):
    found = profile(
        "Barcode,Qty,Day\n4006381333931,1,03/04/2026\n3.65275E+11,2,\n5012345678900,x,\nA,1,2,3\n"
    )
    assert by_name(found, "first_bad")["Qty"] == "line 4 is not a number"
    assert by_name(found, "first_bad")["Barcode"].startswith("line 3 was rounded")
    assert ["Barcode"] not in found["keys"]
    assert found["broken"][0].startswith("line 5 has 4 cells")
    assert "'03/04/2026' on line 2" in found["questions"][0]


def test_a_key_must_hold_beyond_the_sample(profile, monkeypatch):
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 2)
    found = profile("Lot,Bin\nL-1,B-1\nL-2,B-2\nL-1,B-3\n")
    assert (found["rows"], found["rows_sampled"], found["keys"]) == (3, 2, [["Bin"]])


def test_a_mapping_that_fits_is_named(profile, plugin, tmp_path):
    (tmp_path / "known.toml").write_text(
        'name = "acme-bins"\nsource = "Acme"\npersonal = ["Picker"]\n'
        '[entity.bin]\nkey = "bin/code"\nvalues."bin/code" = "Acme bin"\n'
    )
    plugin(catalogue_mappings=lambda: [tmp_path / "known.toml"])
    found = profile("Acme bin,Picker\nB-1,Ann\n")
    assert (found["mapping"], "draft" in found, by_name(found, "examples")["Picker"]) == (
        "acme-bins",
        False,
        ["x…"],
    )


def test_a_sheet_is_chosen(run, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for row in (["Bin", "Qty"], ["B-1", 2]):
        (book["Bins"] if "Bins" in book else book.create_sheet("Bins")).append(row)
    book.save(tmp_path / "a.xlsx")
    found = json.loads(run("profile", "a.xlsx", "--json"))
    assert (found["table"], found["other_tables"]) == ("Bins", ["Sheet"])
    assert "no records" in run("profile", "a.xlsx", "--table", "sheet")
    assert "Its tables: Sheet, Bins" in run("profile", "a.xlsx", "--table", "Other", code=1)


def test_the_command_keeps_edits_and_the_terminal_safe(run, tmp_path):
    (tmp_path / "a.csv").write_text("Bin\x1b[2J,Label\nB-1,\x1b[31mred\n" + "B-2,plain text here\n" * 9)
    assert "\x1b" not in run("profile", "a.csv")
    (tmp_path / "a.toml").write_text("# mine")
    assert "a.toml exists" in run("profile", "a.csv", "--save", "a.toml", code=1)
    assert (tmp_path / "a.toml").read_text() == "# mine"
    assert "gone.csv: The file can't be read" in run("profile", "gone.csv", code=1)


@pytest.mark.anyio
async def test_a_model_profiles_and_loads_inside_its_roots(tmp_path, factstore_admin, store_name, store):
    (root := tmp_path / "root").mkdir()
    (root / "counts.csv").write_text("Bin,Counted\nB-1,03/04/2026\n")
    (tmp_path / "outside.csv").write_text("Bin\nB-1\n")
    (root / "link.csv").symlink_to(tmp_path / "outside.csv")
    environment = {
        "FACTSTORE_HOME": os.environ["FACTSTORE_HOME"],
        "FACTSTORE_DSN": factstore_admin.actor(store_name, "claude").dsn,
        "FACTSTORE_ROOTS": str(root),
    }
    before = newest(store)
    async with mcp_client(environment) as client:
        assert "outside" in (await call(client, "profile_export", fails=True, path="link.csv"))["error"]
        asked = await call(client, "profile_export", path="counts.csv")
        assert asked["questions"][0].endswith("Give day_first=false or day_first=true.")
        found = await call(client, "profile_export", path="counts.csv", day_first=True)
        assert newest(store) == before
        await call(client, "catalogue_export", path="counts.csv", mapping=found["draft"])
    assert column(store, 'select v from "counts_export/counted"') == [date(2026, 4, 3)]


def test_the_commands_name_columns_and_accounts(load, run, store, store_name, tmp_path):
    load("bank.csv", "22.05.2026;Porto;-0,85\n23.05.2026;Zinsen;1,25\n", "--columns", "Date, Text, Amount")
    (tmp_path / "other.csv").write_text("22.05.2026;Porto;-0,85\n")
    assert "needs no --mapping" in run("profile", "other.csv", "--store", store_name)
    run("catalogue", "other.csv", "--store", store_name, "--account", "savings")
    assert column(store, 'select sum(v) from "bank_export/amount"') == [Decimal("-0.45")]
