"""A store on this home's server is upgraded at its first use, after a backup."""

import pytest

import factstore
from factstore._postgres.format import current_format
from releases_support import restore_as_it_was

OPEN = """
import sys, factstore
with factstore.connect(sys.argv[1]) as store:
    store.require_claims("This")
"""


@pytest.fixture
def admin(server, home, monkeypatch):
    monkeypatch.setenv("FACTSTORE_HOME", str(home))
    server.start()
    admin = factstore.Admin()
    restore_as_it_was(admin, "acme", 2)
    return admin


def format_of(admin):
    return {store.name: store.format for store in admin.stores()}["acme"]


def test_several_processes_make_one_backup_and_one_upgrade(admin, home, python):
    dsn = admin.actor("acme", "claude").dsn
    processes = [python(OPEN, dsn) for _ in range(3)]
    out, err = map("".join, zip(*(process.communicate(timeout=120) for process in processes), strict=True))
    assert [process.returncode for process in processes] == [0, 0, 0], err
    [backup] = (home / "backups").glob("*.fsb")
    assert out == ""
    assert err.count("Backing up") == err.count(str(backup)) == err.count("verify acme --repair") == 1
    assert "erase" in err
    assert backup.stat().st_mode & 0o077 == 0
    assert format_of(admin) == current_format()
    assert admin.restore(backup, "again").format == 2


def test_looking_after_a_store_does_not_upgrade_it_but_installing_does(admin, folder, monkeypatch):
    monkeypatch.setenv("FACTSTORE_DSN", admin.actor("acme", "claude").dsn)
    admin.backup("acme", folder / "acme.fsb")
    admin.export("acme", folder / "export")
    assert admin.verify("acme").ok
    assert any("factstore upgrade acme" in found.message for found in admin.doctor("acme"))
    assert format_of(admin) == 2
    admin.install("acme", "documents")
    assert format_of(admin) == current_format()


def test_another_homes_store_is_left_alone(admin, folder, monkeypatch):
    dsn = admin.actor("acme", "claude").dsn
    with monkeypatch.context() as patch:
        patch.setenv("FACTSTORE_HOME", str(folder / "other"))
        factstore.connect(dsn).close()
    assert format_of(admin) == 2
    assert not (folder / "other").exists()


@pytest.mark.parametrize("failing", ["backup", "upgrade"])
def test_after_a_failure_the_store_works_in_its_old_format(admin, server, home, sql, capsys, failing):
    if failing == "backup":
        (home / "backups").write_text("in the way")
    else:
        sql(server.start().replace("/postgres?", "/acme?"), "create schema fs_known")
    with admin.connect("acme") as store:
        assert store.transact([{"e": ["po/number", "PO-1"], "a": "po/status", "v": "sent"}]).tx
    said = capsys.readouterr()
    assert (said.out, said.err.count("factstore upgrade acme")) == ("", 1)
    assert format_of(admin) == 2
    assert not list(home.glob("backups/*.fsb"))
