"""The store keeps the mapping that loaded a file."""

import json
import shutil
from importlib.resources import files

import pytest

from exports_support import count_and_sum, held
from factstore_catalogue import load
from factstore_catalogue._profile.report import profile_file
from factstore_catalogue._tables import ReadOptions
from support import newest

pytestmark = pytest.mark.factstore_packs("catalogue")

HEADER = "Date,Text,Amount"


def test_a_colleague_needs_no_mapping(drafted, write, store, connect_as):
    drafted("bank.csv", HEADER, "05/22/2026,Van,-15.00")
    june = write(
        "june.csv", "DATE;text;Amount;Branch", "06/01/2026;Tea;-2,00;North", "06/02/2026;Ink;-1,00;North"
    )
    assert load(connect_as("colleague"), june).ok
    assert held(store, "bank_export/date") == ["2026-05-22", "2026-06-01", "2026-06-02"]
    found = profile_file(june, ReadOptions(), store=store, table_name=None, explode=None)
    assert (found["remembered"], found["draft"].startswith("# A draft")) == ("bank-export", True)


def test_an_earlier_day_order_counts_only_if_the_dates_bear_it_out(drafted, loaded):
    drafted("bank.csv", HEADER, "05/22/2026,Van,-15.00")
    assert "--day-first" in loaded("b.csv", HEADER, "01/06/2026,Tea,-2.00", "02/06/2026,Ink,-1.00").error


def test_a_further_column_that_may_change_the_amounts_makes_another_layout(drafted, loaded):
    drafted("bank.csv", HEADER, "2026-05-22,Van,-15.00")
    assert "Unknown layout" in loaded("b.csv", f"{HEADER},Debit/Credit", "2026-06-01,Tea,2.00,D").error
    error = loaded("c.csv", f"{HEADER},Kind", "2026-06-01,Tea,2.00,Debit").error
    assert "more columns than bank-export knows" in error


def test_the_latest_version_counts_and_a_repeat_writes_nothing(write, draft, loaded, store):
    path = write("bank.csv", HEADER, "2026-05-22,Van,-15.00")
    load(store, path, mappings=(mapping := draft(path)))
    edited = write(
        "m.toml", 'skip = [{ column = "Text", is = ["Tea"], reason = "tea" }]', mapping.read_text()
    )
    load(store, path, mappings=edited)
    before = newest(store)
    assert load(store, path, mappings=edited).ok
    assert load(store, path).ok
    assert (newest(store), len(held(store, "catalogue/mapping"))) == (before, 1)
    assert loaded("b.csv", HEADER, "2026-06-01,Tea,-2.00").skipped == {"tea": 1}


def test_a_dry_run_and_a_reverted_load_leave_no_mapping(write, draft, loaded, store):
    path = write("bank.csv", HEADER, "2026-05-22,Van,-15.00")
    load(store, path, mappings=draft(path), dry_run=True)
    assert not load(store, path).ok
    load(store, path, mappings=draft(path))
    store.revert(file=path)
    assert "Unknown layout" in loaded("b.csv", HEADER, "2026-06-01,Tea,-2.00").error


def test_a_mapping_with_personal_data_loads_but_is_not_kept(write, draft, store):
    path = write("bank.csv", HEADER, "2026-05-22,Van,-15.00")
    [report] = load(
        store, path, mappings=write("m.toml", "# by ann@example.com", draft(path).read_text())
    ).files
    assert any("won't remember" in note for note in report.notes)
    assert (held(store, "catalogue/mapping"), count_and_sum(store, "bank_export/amount")) == (
        [],
        (1, "-15.00"),
    )


def test_a_later_draft_with_another_key_doubles_nothing(drafted, store):
    header = "Date,Text,Cheque,Amount"
    drafted("bank May.csv", header, "2026-05-22,Van,,-15.00")
    report = drafted("bank June.csv", header, "2026-05-22,Van,,-15.00", "2026-06-01,Rent,K-7,-700.00")
    assert "another key" in report.notes[0]
    assert count_and_sum(store, "bank_export/amount") == (2, "-715.00")


@pytest.mark.factstore_packs
def test_an_older_pack_loads_and_says_how_to_upgrade(drafted, loaded, store, factstore_admin, tmp_path):
    pack = shutil.copytree(files("factstore_catalogue"), tmp_path / "pack")
    manifest = json.loads((pack / "manifest.json").read_text())
    older = [
        a for a in manifest["attributes"] if a["ident"] not in ("catalogue/mapping", "catalogue/account")
    ]
    del manifest["roles"]["catalogue/mapping"]
    (pack / "manifest.json").write_text(json.dumps(manifest | {"version": "0.2.0", "attributes": older}))
    factstore_admin.install(store.name, pack)
    lines, command = (HEADER, "2026-05-22,Van,-15.00"), f"factstore install {store.name} catalogue"
    assert command in drafted("bank.csv", *lines, account="main").error
    report = drafted("bank.csv", *lines)
    assert (report.entities_new, command in " ".join(report.notes)) == (1, True)

    factstore_admin.install(store.name, "catalogue")
    assert command not in " ".join(drafted("bank.csv", *lines).notes)
    assert loaded("b.csv", HEADER, "2026-06-01,Tea,-2.00").entities_new == 1
