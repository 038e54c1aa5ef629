"""Finding and downloading the Postgres programs."""

import asyncio
import os
import shutil
from pathlib import Path

import pytest

from factstore import FactstoreError
from factstore_local import LocalPostgres, _binaries
from factstore_local._account import Account
from factstore_local._cluster import Cluster


def fake_install(prefix, version, extensions=("plpgsql", "pg_trgm")):
    """Programs that tell their version and fail at anything else."""
    for part in ("", "bin", "share", "share/extension"):
        (prefix / part).mkdir()
        (prefix / part).chmod(0o755)
    for name in extensions:
        (prefix / "share" / "extension" / f"{name}.control").touch()
    for name in ("postgres", "initdb"):
        program = prefix / "bin" / name
        program.write_text(f'#!/bin/sh\necho "{name} (PostgreSQL) {version}"\n[ "$1" = --version ]\n')
        program.chmod(0o755)
    return prefix / "bin"


def test_a_download_is_shared_and_repeated_when_it_vanishes(
    bare_machine, folder, home, monkeypatch, capfd, sql
):
    for leftover in ("postgresql-16.partial/prefix", "postgresql-16/bin"):
        (bare_machine / leftover).mkdir(parents=True)
    bare_machine.chmod(0o755)
    monkeypatch.setenv("FACTSTORE_POSTGRES_VERSION", "16")
    server = LocalPostgres(home, settings={"fsync": "off"})
    umask = os.umask(0o077)
    try:
        dsn = server.start()
    finally:
        os.umask(umask)
    out, err = capfd.readouterr()
    assert out == ""
    assert "Downloading Postgres 16" in err
    assert {path.name for path in bare_machine.iterdir()} == {"postgresql-16", "postgresql-16.lock"}
    sql(dsn, "set timezone = 'Asia/Shanghai'; create table kept as select 7 as n")

    other = Cluster(folder / "other", Account.choose())
    assert _binaries.find(other, 16) == Path(server.status()["bin"])
    assert "Downloading" not in capfd.readouterr().err

    server.stop()
    shutil.rmtree(bare_machine)
    monkeypatch.setenv("FACTSTORE_POSTGRES_VERSION", "18")

    async def start_as_an_mcp_server_would():
        return server.start()

    assert asyncio.run(start_as_an_mcp_server_would()) == dsn
    assert server.status()["major"] == 16
    assert sql(dsn, "select n from kept") == 7
    with pytest.raises(FactstoreError, match="belongs to Postgres 16, not 18"):
        LocalPostgres(home, major=18).start()


@pytest.mark.usefixtures("no_network")
def test_without_a_network_it_says_what_to_install(bare_machine, server, capfd):
    with pytest.raises(FactstoreError, match=r"(?s)apt install postgresql-18.*FACTSTORE_ADMIN_DSN"):
        server.start()
    assert capfd.readouterr().out == ""
    assert server.status()["state"] == "absent"
    assert [path.name for path in bare_machine.iterdir()] == ["postgresql-18.lock"]


@pytest.mark.usefixtures("bare_machine", "no_network")
def test_the_newest_suitable_system_postgres_is_used(folder, monkeypatch):
    found = {version: fake_install(folder / version, version) for version in ("15.9", "16.4", "17.2", "19.0")}
    found["19.0"].chmod(0o777)
    without_trigrams = fake_install(folder / "18", "18.1", extensions=["plpgsql"])
    monkeypatch.setattr(_binaries, "_system_folders", lambda: [*found.values(), without_trigrams])
    cluster = Cluster(folder / "postgres", Account.choose())
    assert _binaries.find(cluster, None) == found["17.2"]
    assert _binaries.find(cluster, 16) == found["16.4"]

    monkeypatch.setattr(_binaries, "_system_folders", lambda: [found["15.9"]])
    with pytest.raises(FactstoreError, match="No Postgres 18 was found"):
        _binaries.find(cluster, None)


def test_a_named_bin_folder_is_checked_and_used(server, folder, home, monkeypatch):
    for named, complaint in [
        (folder, "has no postgres and initdb"),
        (fake_install(folder / "old", "15.9"), "holds Postgres 15"),
        (fake_install(folder / "new", "17.2"), r"(?s)initdb could not create.*17\.2"),
    ]:
        monkeypatch.setenv("FACTSTORE_POSTGRES_BIN", str(named))
        with pytest.raises(FactstoreError, match=complaint):
            server.start()
    assert not any(home.glob("postgres/initdb-*"))


@pytest.mark.parametrize("version", ["15", "latest", "16.2"])
def test_an_unusable_version_is_refused(server, monkeypatch, version):
    monkeypatch.setenv("FACTSTORE_POSTGRES_VERSION", version)
    with pytest.raises(FactstoreError, match="FACTSTORE_POSTGRES_VERSION"):
        server.start()
