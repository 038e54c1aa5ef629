"""Crashes, reboots and interrupted set-ups, and starting from nothing but a socket path."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import psycopg
import pytest

from factstore import FactstoreError
from factstore_local._plugin import start_server
from factstore_local._processes import is_alive


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("the condition never came true")


def leave_lock_files(server, first_line):
    status = server.status()
    for path in (Path(status["data"], "postmaster.pid"), Path(status["socket"], ".s.PGSQL.5432.lock")):
        path.write_text(first_line and f"{first_line}\n{status['data']}\n1700000000\n5432\n")


def test_committed_data_survives_a_killed_server(server, sql):
    dsn = server.start()
    status = server.status()
    with psycopg.connect(dsn, autocommit=True) as straggler:
        straggler.execute("create table kept as select 7 as n")
        os.kill(status["pid"], signal.SIGKILL)
        wait_until(lambda: not is_alive(status["pid"]))
        assert server.status()["state"] == "stopped"
        assert start_server(status["socket"], status["port"]) is True
    assert sql(dsn, "select n from kept") == 7


def test_stale_pid_files(server, sql):
    dsn = server.start()
    # Postgres itself sees through a reused pid only when the process belongs to another account.
    user = Path(server.status()["data"]).stat().st_uid if os.geteuid() == 0 else None
    with (
        subprocess.Popen(["sleep", "600"], user=user) as bystander,
        subprocess.Popen(["true"], user=user) as zombie,
    ):
        try:
            wait_until(lambda: not is_alive(zombie.pid))
            for first_line in ("", "garbage", "0", "-1", "4190000", str(zombie.pid), str(bystander.pid)):
                server.stop()
                leave_lock_files(server, first_line)
                assert (server.status()["state"], server.status()["pid"]) == ("stopped", None)
                server.stop()
                assert sql(server.start(), "select 1") == 1
            assert server.start() == dsn
            assert bystander.poll() is None
        finally:
            bystander.kill()


def test_the_server_is_recognised_when_its_working_folder_cannot_be_read(server, monkeypatch):
    def denied(process):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "cwd", denied)
    server.start()
    assert server.status()["pid"] is not None
    server.stop()
    leave_lock_files(server, str(os.getpid()))
    assert (server.status()["state"], server.status()["pid"]) == ("stopped", None)


def test_a_deleted_socket_is_brought_back(server, sql):
    dsn = server.start()
    socket = server.status()["socket"]
    shutil.rmtree(socket)
    assert start_server(socket, 5432) is True
    assert sql(dsn, "select 1") == 1


def test_a_first_start_killed_during_initdb(server, home, python, sql):
    starter = python("import factstore_local; factstore_local.LocalPostgres().start()", FACTSTORE_HOME=home)
    wait_until(lambda: any(home.glob("postgres/initdb-*/data/PG_VERSION")))
    starter.kill()
    starter.wait()
    assert server.status()["state"] == "absent"
    assert sql(server.start(), "select 1") == 1


def test_a_socket_path_is_enough_to_start_the_server(server, folder, python, sql):
    dsn = server.start()
    server.stop()
    script = """
import sys
from factstore_local._plugin import start_server
sys.exit(start_server(sys.argv[1], 5432) is not True)
"""
    client = python(script, server.status()["socket"], HOME=folder / "elsewhere")
    assert client.communicate(timeout=300)[0] == ""
    assert client.returncode == 0
    assert sql(dsn, "show fsync") == "off"
    assert not (folder / "elsewhere").exists()


def test_deleted_data_is_not_replaced(server, home):
    server.start()
    server.stop()
    status = server.status()
    shutil.rmtree(status["data"])
    assert start_server(status["socket"], 5432) is None
    with pytest.raises(FactstoreError, match="data is missing"):
        server.start()
    assert not Path(status["data"]).exists()

    server.destroy()
    assert start_server(status["socket"], 5432) is None
    assert list(home.iterdir()) == []


def test_other_hosts_are_ignored(folder):
    for host in ("db.example", "", "@abstract", "socket", str(folder), f"{folder}/socket", f"{folder}/a/b\0"):
        assert start_server(host, 5432) is None
    assert list(folder.iterdir()) == []


def test_files_that_others_could_have_written_are_not_trusted(server, home):
    server.start()
    server.stop()
    socket = server.status()["socket"]
    assert start_server(socket, 5433) is None
    for path in (home / "postgres", home / "postgres" / "server.json"):
        before = path.stat()
        path.chmod(0o777)
        assert start_server(socket, 5432) is None
        with pytest.raises(FactstoreError, match="Other users can write"):
            server.start()
        path.chmod(before.st_mode)
        if os.geteuid() == 0:
            os.chown(path, 54321, -1)
            assert start_server(socket, 5432) is None
            with pytest.raises(FactstoreError, match="belongs to another user"):
                server.start()
            os.chown(path, 0, -1)
    assert server.status()["state"] == "stopped"


def test_a_damaged_or_missing_record_leaves_the_data_alone(server, home, sql):
    sql(server.start(), "create table kept as select 7 as n")
    server.stop()
    record = home / "postgres" / "server.json"
    saved = record.rename(home / "saved")
    with pytest.raises(FactstoreError, match=r"no server\.json"):
        server.start()
    record.touch(0o600)
    with pytest.raises(FactstoreError, match="damaged"):
        server.start()
    saved.replace(record)
    assert sql(server.start(), "select n from kept") == 7
