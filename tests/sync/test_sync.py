import json
import shutil
import signal
import subprocess
import sys

import pytest

from factstore import PermissionDenied
from factstore_documents import open_document, record, search
from factstore_payables import owed
from factstore_sync import sync
from formats_support import workbook_of
from mail_support import mail
from money_support import book, ofx, saved, totals, ubl, with_payables
from support import call, column, mcp_client

pytestmark = with_payables

PAID = ofx(("1", "2026-03-20", "-50.00", "BIRKHOLZ DRUCK", "R-100"))
CSV = "Date,Description,Amount\n2026-03-{},BIRKHOLZ DRUCK R-100,-30.00\n2026-03-28,FEE,-1.00\n"


def test_one_run_does_all_that_needs_no_model_and_a_second_writes_nothing(store, store_name, cli, tmp_path):
    saved(
        tmp_path,
        a_xml=ubl(),
        b_ofx=PAID,
        c_eml=mail("The glaze is late.\n"),
        d_csv=CSV.format(21),
        e_bin=b"\0\1\2",
    )
    saved(tmp_path, f_part=b"half", **{".hidden_txt": "x"})
    first = cli("sync", tmp_path, "--store", store_name, "--json").json
    assert first["changed"] == [
        f"{tmp_path}/b.ofx, as bank-entries: 1 rows, 1 new and 0 changed.",
        "E-invoices recorded: 1. invoice R-100 of Birkholz Druck GmbH, 150.00 EUR.",
        "Documents archived for search: 1.",
        "We owe 100.00 EUR. Before, it was nothing.",
    ]
    waiting = "\n".join(first["waiting"])
    assert all(
        part in waiting
        for part in ("to read (read_documents): 1, in c.eml", "e.bin: It", "d.csv: Its layout is new")
    )
    assert [one["file_name"] for one in search(store, "glaze") + search(store, "FEE")] == ["c.eml"]
    head = store.head()
    again = cli("sync", tmp_path, "--store", store_name, "--json").json
    assert again == first | {"changed": []}
    shutil.rmtree(store.folder() / ".sync")
    assert cli("sync", tmp_path, "--store", store_name).lines[0] == "Files: 5. Nothing has changed."
    assert store.head() == head


def test_a_layout_that_was_loaded_once_needs_nothing_more(store, store_name, cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    sync(store, saved(folder, a_xml=ubl(), b_csv=CSV.format(21), c_csv=CSV.format(22)))
    cli("profile", folder / "b.csv", "--store", store_name, "--save", tmp_path / "m.toml")
    cli("catalogue", folder / "b.csv", "--store", store_name, "--mapping", tmp_path / "m.toml")
    report = sync(store, folder)
    assert ("c.csv" in report.changed[0], "layout is new" in str(report.waiting)) == (True, False)
    assert totals(store) == {"EUR": 90}


def test_a_statement_in_a_workbook_is_named_until_its_layout_is_taught(store, store_name, cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    workbook_of(*(row.split(",") for row in CSV.format(21).splitlines())).save(folder / "b.xlsx")
    for _ in range(2):
        assert "Workbooks with a new layout: b.xlsx." in str(sync(store, saved(folder, a_xml=ubl())).waiting)
    cli("profile", folder / "b.xlsx", "--store", store_name, "--save", tmp_path / "m.toml")
    cli("catalogue", folder / "b.xlsx", "--store", store_name, "--mapping", tmp_path / "m.toml")
    assert ("b.xlsx" in str(sync(store, folder).waiting), totals(store)) == (False, {"EUR": 120})
    assert "no agent has read" not in str(owed(store)["warnings"])


@pytest.mark.anyio
async def test_what_is_archived_stays_unread_until_it_is_recorded(store, agent_environment, tmp_path):
    sync(store, saved(tmp_path, a_xml=ubl(), b_eml=mail("The glaze is late.\n"), c_txt="Nothing much."))
    async with mcp_client(agent_environment | {"FACTSTORE_ROOTS": str(tmp_path)}) as client:
        assert f"Unread documents in {tmp_path}: 2." in (await call(client, "overview"))["waiting"]
        unread = (await call(client, "read_documents", path="."))["documents"]
        assert [one["file"] for one in unread] == ["c.txt", "b.eml"]
        results = await call(client, "record_documents", documents=[{"id": one["id"]} for one in unread])
        assert [one.get("notes") for one in results["documents"]] == [None, None]
        assert (await call(client, "read_documents", path="."))["documents"] == []
    assert "agent" not in str(sync(store, tmp_path).waiting)


def test_a_reverted_reading_is_unread_again(store, tmp_path):
    sync(store, saved(tmp_path, b_eml=mail("Gorse Ltd is our printer.\n")))
    party = ["trade_party/name", "Gorse Ltd"]
    record(
        store,
        open_document(tmp_path / "b.eml"),
        [{"e": party, "a": party[0], "v": party[1], "quote": party[1]}],
    )
    assert "agent" not in str(sync(store, tmp_path).waiting)
    store.revert(file=tmp_path / "b.eml")
    assert "to read (read_documents): 1" in str(sync(store, tmp_path).waiting)


def test_reverted_files_come_back_and_erased_ones_do_not(store, connect_as, tmp_path):
    sync(store, saved(tmp_path, a_xml=ubl(), b_ofx=PAID, c_txt="About Ann Example."))
    for name in ("a.xml", "b.ofx"):
        store.revert(file=tmp_path / name)
    assert totals(store) == {}
    assert "It had been reverted" in sync(store, tmp_path).changed[0]
    assert totals(store) == {"EUR": 100}
    for name in ("a.xml", "c.txt"):
        connect_as("eraser", kind="excise").excise(["document/hash", open_document(tmp_path / name).hash])
    report = sync(store, tmp_path)
    assert (report.ok, report.changed, totals(store), search(store, "Ann")) == (True, [], {}, [])
    assert "whose files are still here: 2" in str(report.waiting)


def test_moved_files_are_found_again_and_a_lost_archive_is_refilled(store, tmp_path):
    sync(store, saved(tmp_path, a_xml=ubl(), c_txt="The glaze is late."))
    (tmp_path / "a.xml").rename(tmp_path / "paid.xml")
    shutil.rmtree(store.folder() / "archive")
    assert sync(store, tmp_path).changed == ["Documents found in a new place: 1."]
    assert len(search(store, "glaze") + search(store, "Birkholz")) == 2


def test_a_load_that_was_cut_off_is_finished(store, tmp_path):
    saved(tmp_path, a_ofx=ofx(*((str(n), "2026-03-20", "-1.00", "SHOP", "") for n in range(4000))))

    def stop(doing, share):
        if column(store, 'select count(*) from "bank_entry/key"') != [0]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sync(store, tmp_path, progress=stop)
    assert sync(store, tmp_path).ok
    assert column(store, "select count(*) from kinds.bank_lines") == [4000]


@pytest.mark.factstore_packs("factstore-documents", "factstore-catalogue")
def test_e_invoices_wait_for_their_pack(store, store_name, cli, tmp_path):
    report = sync(store, saved(tmp_path, a_xml=ubl()))
    assert f"factstore install {store_name} payables" in report.waiting[0]
    cli("install", store_name, "payables")
    assert "agent" not in str(sync(store, tmp_path).waiting)
    assert totals(store) == {"EUR": 150}


def test_bad_paths_and_options_are_named(store_name, cli, tmp_path):
    assert "Name a file or folder" in cli("sync", tmp_path / "none", "--store", store_name, code=1).err
    assert "Mars" in cli("sync", tmp_path, "--timezone", "Mars", "--store", store_name, code=1).err
    assert cli("sync", tmp_path, "--store", store_name).lines == ["Files: 0. Nothing has changed."]


def test_watching_takes_files_as_they_arrive(store, store_name, server_environment, tmp_path):
    command = [
        sys.executable,
        "-m",
        "factstore",
        "sync",
        str(tmp_path),
        "--watch",
        "--json",
        "--store",
        store_name,
    ]
    with subprocess.Popen(command, env=server_environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert json.loads(process.stdout.readline())["files"] == 0
            for files, wanted in ({"a_xml": ubl()}, 150), ({"b_ofx": PAID}, 100):
                saved(tmp_path, **files)
                assert json.loads(process.stdout.readline())["changed"]
                assert totals(store) == {"EUR": wanted}
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_a_statement_with_no_lines_is_loaded_once(store, tmp_path):
    assert len(sync(store, saved(tmp_path, a_ofx=ofx())).changed) == 1
    assert sync(store, tmp_path).changed == []


def test_owed_says_what_nobody_has_read(store, tmp_path):
    book(store)
    sync(store, saved(tmp_path, a_xml=ubl(), b_ofx=PAID, c_txt="Invoice 7, 90 EUR"))
    [warning] = owed(store)["warnings"]
    assert warning.startswith("Documents that no agent has read yet: 1.")
    record(store, open_document(tmp_path / "c.txt"), [], issued_at="2026-03-02")
    assert owed(store)["warnings"] == []


def test_one_number_and_total_in_two_years_is_said(store, tmp_path):
    sync(store, saved(tmp_path, a_xml=ubl(), b_xml=ubl(day="2025-03-02")))
    assert "different amounts or dates" in str(owed(store)["warnings"])


def test_a_reader_is_told_that_it_takes_a_writer(connect_as, tmp_path):
    with pytest.raises(PermissionDenied, match="needs a writer's credential"):
        sync(connect_as("viewer", kind="read-only"), saved(tmp_path, b_ofx=PAID))
