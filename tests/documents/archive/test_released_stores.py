"""The demo as each earlier release stored it, with its paperwork in another folder."""

import secrets

import pytest

from factstore_demo._paperwork import ORDER, papers
from factstore_documents import search
from mail_support import save
from releases_support import restore_as_it_was


@pytest.mark.parametrize("version", [1, 2, 3])
def test_it_is_listed_before_its_upgrade_and_filled_in_after(version, factstore_admin, cli, tmp_path):
    for paper in papers():
        save(tmp_path / paper.name, paper.content)
    restore_as_it_was(factstore_admin, name := f"test_{secrets.token_hex(6)}", version, prefix="")
    try:
        assert "new-etd.eml" in cli("documents", tmp_path, "--store", name).out
        assert "still speak of it" in cli("excise", "po/number=PO-1042", "--dry-run", "--store", name).out
        factstore_admin.upgrade(name)
        assert "Quotes filled in" in cli("documents", tmp_path, "--store", name).err
        for paper in papers():
            (tmp_path / paper.name).unlink()
        with factstore_admin.connect(name) as store:
            [etd] = [value for value in store.entity(ORDER).values if value.a == "po/etd"]
            assert "5 April 2026" in etd.notes["sources"][0]["passage"]
            assert search(store, "rework")[0]["file_name"] == "new-etd.eml"
    finally:
        factstore_admin.drop(name)
