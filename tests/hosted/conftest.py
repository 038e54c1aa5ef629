"""A real PgBouncer, and a stand-in for a provider's proxy, each in front of the test server."""

import os
import re
import select
import shutil
import socket
import struct
import subprocess
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from support import SHOP, wait_until


@pytest.fixture
def shop(store):
    store.register_attribute(SHOP)
    return store


@pytest.fixture
def superuser(factstore_admin_dsn):
    with psycopg.connect(factstore_admin_dsn, autocommit=True) as connection:
        yield connection


@pytest.fixture(scope="session")
def pgbouncer_program():
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pgbouncer is not installed")
    printed = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
    return program, tuple(map(int, re.search(r"(\d+)\.(\d+)", printed).groups()))


@pytest.fixture
def pgbouncer(pgbouncer_program, factstore_admin_dsn, superuser):
    """`pgbouncer(**settings)` starts one, and returns a function that sends a DSN through it."""
    program, version = pgbouncer_program
    server = superuser.info
    account = None
    if os.geteuid() == 0:  # it refuses to run as root
        account = Path(server.host).stat().st_uid if server.host.startswith("/") else "nobody"

    with ExitStack() as running:

        def start(**settings):
            if version < (1, 21) and settings.pop("max_prepared_statements", 0):
                pytest.skip("PgBouncer has prepared statements from 1.21")
            folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
            (folder / "users").write_text(f'"{server.user}" "{server.password}"\n')
            settings = {
                "unix_socket_dir": folder,
                "listen_port": 6432,
                "auth_type": "scram-sha-256",
                "auth_file": folder / "users",
                "auth_user": server.user,
                "pool_mode": "transaction",
                "default_pool_size": 1,
                "query_wait_timeout": 60,
                **settings,
            }
            lines = [f"{name} = {value}" for name, value in settings.items()]
            databases = ["[databases]", f"* = host={server.host} port={server.port}"]
            (folder / "ini").write_text("\n".join([*databases, "[pgbouncer]", *lines, ""]))
            if account:
                shutil.chown(folder, account)
            process = running.enter_context(subprocess.Popen([program, folder / "ini"], user=account))
            running.callback(process.kill)
            wait_until(lambda: process.poll() is not None or (folder / ".s.PGSQL.6432").exists())
            assert process.poll() is None
            return lambda dsn: make_conninfo(dsn, host=str(folder), port=6432)

        yield start


class Proxy:
    """Passes each client to a server process of its own, under a process ID that it makes up.

    It wants `suffix` after the user's name and `route` as the options, and passes neither on.
    """

    def __init__(self, server, suffix, route, hides_process):
        self._server, self._suffix, self._route, self._hides_process = server, suffix, route, hides_process
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.sent = b""
        self.round_trips = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def dsn_for(self, dsn):
        user = conninfo_to_dict(dsn)["user"] + self._suffix
        port = self._listener.getsockname()[1]
        return make_conninfo(dsn, host="127.0.0.1", port=port, user=user, sslmode="disable")

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, client):
        host, port = self._server
        is_local = host.startswith("/")
        with (
            client,
            socket.socket(socket.AF_UNIX if is_local else socket.AF_INET) as server,
            suppress(OSError),
        ):
            if startup := self._startup(client):
                server.connect(f"{host}/.s.PGSQL.{port}" if is_local else (host, port))
                server.sendall(startup)
                self._relay(client, server)

    def _startup(self, client):
        (size,) = struct.unpack("!I", client.recv(4, socket.MSG_WAITALL))
        packet = client.recv(size - 4, socket.MSG_WAITALL)
        if size == 8:  # a request for encryption
            client.sendall(b"N")
            return self._startup(client)
        words = packet[4:-2].decode().split("\0")
        given = dict(zip(words[::2], words[1::2], strict=True))
        options = given.pop("options", "").split()
        if not given["user"].endswith(self._suffix) or (self._route and self._route not in options):
            return None
        given["user"] = given["user"].removesuffix(self._suffix)
        body = packet[:4] + "".join(f"{name}\0{value}\0" for name, value in given.items()).encode() + b"\0"
        return struct.pack("!I", len(body) + 4) + body

    def _relay(self, client, server):
        while True:
            if client in select.select([client, server], [], [])[0]:
                if not (data := client.recv(65536)):
                    return
                self.sent += data
                server.sendall(data)
                continue
            if not (head := server.recv(5, socket.MSG_WAITALL)):
                return
            size = struct.unpack("!I", head[1:])[0] - 4
            body = server.recv(size, socket.MSG_WAITALL) if size else b""
            if head[:1] == b"K" and self._hides_process:
                body = b"\x7f" + body[1:]
            self.round_trips += head[:1] == b"Z"
            client.sendall(head + body)


@pytest.fixture
def proxy(superuser):
    with ExitStack() as running:

        def start(suffix="", route="", hides_process=True):
            started = Proxy((superuser.info.host, superuser.info.port), suffix, route, hides_process)
            running.callback(started.close)
            return started

        yield start
