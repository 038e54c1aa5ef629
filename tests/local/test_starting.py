"""A first start, and what the server is like afterwards."""

import os
import stat
import sys
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from factstore import FactstoreError
from factstore_local import LocalPostgres, _plugin

PROVIDE = """
import sys
from factstore_local._plugin import provide_admin_dsn
print(provide_admin_dsn(), file=sys.stderr)
"""


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_first_start_gives_a_durable_private_server(home, monkeypatch, sql):
    monkeypatch.setenv("FACTSTORE_HOME", str(home))
    dsn = _plugin.provide_admin_dsn()
    status = LocalPostgres().status()

    assert dsn.startswith("postgresql://")
    assert status["state"] == "running"
    assert status["data"] == str(home / "postgres" / "data")
    assert int(sql(dsn, "show server_version_num")) // 10_000 == status["major"] >= 16
    expected = {"fsync": "on", "is_superuser": "on", "server_encoding": "UTF8", "timezone": "UTC"}
    assert {name: sql(dsn, f"show {name}") for name in expected} == expected
    sql(dsn, "create extension pg_trgm")
    assert sql(dsn, "select show_trgm('深圳工厂')")

    assert sql(dsn, "show listen_addresses") == ""
    assert sql(dsn, "select array_agg(distinct auth_method) from pg_hba_file_rules") == ["scram-sha-256"]
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(dsn, password="wrong")
    assert mode(status["socket"]) == 0o700
    assert mode(home / "postgres" / "password") == mode(status["log"]) == 0o600
    assert os.getsid(status["pid"]) != os.getsid(0)


def test_later_starts_give_the_same_server(server, home, sql):
    dsn = server.start()
    pid = server.status()["pid"]
    sql(dsn, "create table kept as select 7 as n")
    assert LocalPostgres(home).start() == dsn
    assert server.status()["pid"] == pid

    LocalPostgres(home).restart()
    assert server.status()["pid"] != pid
    assert sql(dsn, "select n from kept") == 7
    assert sql(dsn, "show fsync") == "off"


def test_first_starts_race_in_hostile_environments_and_leave_stdout_alone(home, python, sql):
    hostile = {
        "PGDATA": "/nowhere",
        "PGPORT": "1",
        "PGSERVICE": "none",
        "LC_ALL": "xx_XX",
        "TZ": "Asia/Tokyo",
    }
    racers = [python(PROVIDE, umask=0o077, FACTSTORE_HOME=home, **hostile) for _ in range(3)]
    # This returns only if the server has let go of the pipes.
    outputs = [racer.communicate(timeout=300) for racer in racers]

    assert [racer.returncode for racer in racers] == [0, 0, 0], outputs
    assert [out for out, _ in outputs] == ["", "", ""]
    assert sum(err.count("Creating the local Postgres") for _, err in outputs) == 1
    (dsn,) = {err.splitlines()[-1] for _, err in outputs}
    assert sql(dsn, "select 1") == 1


def test_the_log_is_short_and_holds_no_values(server, sql):
    dsn = server.start()
    with pytest.raises(psycopg.DataError):
        sql(dsn, "select 'ada@example.com'::int")
    log = Path(server.status()["log"])
    assert "ada@example.com" not in log.read_text()
    assert conninfo_to_dict(dsn)["password"] not in log.read_text()

    with log.open("a") as file:
        file.write("noise\n" * 500_000)
    server.start()
    server.stop()
    assert "database system is shut down" in log.read_text()
    assert log.stat().st_size < 10_000
    assert log.with_name("server.log.old").stat().st_size <= 1_000_000


def test_a_bad_setting_is_explained_and_can_be_corrected(home, sql):
    with pytest.raises(FactstoreError, match=r'(?s)did not start.*"work_mem": "plenty"'):
        LocalPostgres(home, settings={"fsync": "off", "work_mem": "plenty"}).start()
    assert sql(LocalPostgres(home, settings={"work_mem": "5MB"}).start(), "show work_mem") == "5MB"


def test_tcp_cannot_be_switched_on(home):
    with pytest.raises(FactstoreError, match="only on its own socket"):
        LocalPostgres(home, settings={"listen_addresses": "*"}).start()


def test_nothing_but_start_creates_files(server, home):
    server.stop()
    server.destroy()
    assert server.status()["state"] == "absent"
    assert not home.exists()


def test_windows_is_told_the_alternatives(server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        with pytest.raises(FactstoreError, match=r"WSL.*FACTSTORE_ADMIN_DSN.*compose\.yaml"):
            server.start()


def test_the_entry_point_imports_nothing_heavy(python):
    script = """
import sys
from factstore import hookimpl
before = set(sys.modules)
import factstore_local._plugin
print(*sorted(set(sys.modules) - before))
"""
    out, _ = python(script).communicate()
    added = {name for name in out.split() if name.partition(".")[0] not in sys.stdlib_module_names}
    assert added == {"factstore_local", "factstore_local._plugin"}
