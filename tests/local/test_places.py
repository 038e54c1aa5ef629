"""Awkward homes, root, and ordinary users."""

import json
import os
import pwd
import shutil
import stat
from pathlib import Path

import pytest

from factstore import FactstoreError
from factstore_local import LocalPostgres
from factstore_local._plugin import start_server

FAST = {"fsync": "off"}
root_only = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.mark.parametrize(
    ("name", "holds_socket"),
    [('it\'s "a" $home 100% 家&\\', True), ("a,b", False), ("long" * 40, False)],
    ids=["punctuation", "comma", "long"],
)
def test_awkward_paths(folder, name, holds_socket, sql):
    home = folder / name
    server = LocalPostgres(home, settings=FAST)
    dsn = server.start()
    socket = Path(server.status()["socket"])
    assert sql(dsn, "show data_directory") == str(home / "postgres" / "data")
    assert socket.is_relative_to(home) == holds_socket

    server.stop()
    assert start_server(str(socket), 5432) is True
    assert sql(dsn, "select 1") == 1

    server.stop()
    shutil.rmtree(socket if holds_socket else socket.parent)
    assert server.start() == dsn
    server.destroy()
    assert not socket.parent.exists()


def test_impossible_homes_are_explained(folder):
    (folder / "file").touch()
    with pytest.raises(FactstoreError, match="FACTSTORE_HOME"):
        LocalPostgres(folder / "file" / "home").start()
    with pytest.raises(FactstoreError, match="line break"):
        LocalPostgres(folder / "a\nb").start()


def test_a_link_to_the_home_is_the_same_server(server, home, folder):
    dsn = server.start()
    (folder / "link").symlink_to(home)
    assert LocalPostgres(folder / "link").start() == dsn
    (folder / "link").unlink()


@root_only
def test_root_with_a_home_that_no_one_else_can_enter(server, home, folder, sql):
    home.mkdir(0o700)
    dsn = server.start()
    status = server.status()
    data = Path(status["data"])
    assert data.is_relative_to(Path("/var/lib/factstore").resolve())
    assert data.stat().st_uid != 0
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    server.stop()
    assert start_server(status["socket"], 5432) is True

    # A copy of the home must not be able to delete the original's data. A moved home keeps it.
    shutil.copytree(home, folder / "copy")
    try:
        with pytest.raises(FactstoreError, match="is a copy of"):
            LocalPostgres(folder / "copy").destroy()
    finally:
        shutil.rmtree(folder / "copy")
    moved = LocalPostgres(home.rename(folder / "moved"))
    assert moved.start() == dsn
    assert sql(dsn, "select 1") == 1

    moved.destroy()
    assert not data.parent.exists()


# Root's Python may be unreadable to others, so everything is imported before the switch.
AS_ORDINARY_USER = """
import encodings.idna, json, os, sys
import platformdirs, psutil, psycopg
from factstore_local import LocalPostgres, _download, _plugin, _server

os.setgroups([])
os.setgid(int(sys.argv[2]))
os.setuid(int(sys.argv[1]))
server = LocalPostgres(settings={"fsync": "off"})
try:
    dsn = server.start()
    server.stop()
    status = server.status()
    assert _plugin.start_server(status["socket"], 5432)
    psycopg.connect(dsn).close()
    print(json.dumps(status | {"owner": os.stat(status["data"]).st_uid}))
finally:
    server.destroy()
"""


@root_only
def test_an_ordinary_user_needs_nothing_outside_their_own_folder(folder, python, monkeypatch):
    """Every other test takes this path too, when the suite is not run by root."""
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    own = folder / "user"
    own.mkdir(0o700)
    nobody = pwd.getpwnam("nobody")
    os.chown(own, nobody.pw_uid, nobody.pw_gid)
    home = own / ("long" * 30)
    user = python(AS_ORDINARY_USER, nobody.pw_uid, nobody.pw_gid, HOME=own, FACTSTORE_HOME=home)
    out, err = user.communicate(timeout=600)
    assert user.returncode == 0, err
    status = json.loads(out)
    assert status["owner"] == nobody.pw_uid
    assert Path(status["data"]).is_relative_to(home)
    assert Path(status["socket"]).is_relative_to(own)
