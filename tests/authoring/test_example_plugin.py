"""Runs each example in docs/plugins.md, and the manifest in docs/packs.md, through the kernel."""

import asyncio
import hashlib
import json
import os
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import factstore
from claims_support import store_in_format_2
from support import call, column, fact, mcp_client, rejected, spec

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
WINE, OTHER_WINE = ["wine/code", "W-1"], ["wine/code", "W-2"]


@pytest.fixture
def load(monkeypatch):
    """Registers one of the example's modules as a plugin, until the test ends."""
    monkeypatch.syspath_prepend(EXAMPLE / "src")
    manager, names = factstore.plugin_manager(), []
    yield lambda module: names.append(manager.register(import_module(module), module))
    for name in names:
        manager.unregister(name=name)


@pytest.fixture
def cellar(load, factstore_admin, store_name, store):
    load("cellar")
    factstore_admin.install(store_name, "cellar")
    return store


def taste(store, wine, score, at="2026-03-01T18:00:00Z"):
    values = {"tasting/wine": wine, "tasting/score": score, "tasting/at": at}
    return store.transact([fact("tmp:t", a, v) for a, v in values.items()]).tempids["tmp:t"]


def test_validators_and_personal_data_rules(cellar):
    tasting = taste(cellar, WINE, 91)
    cases = [
        (fact(WINE, "wine/vintage", 19), "wine/vintage cannot be '19': it must be a year, such as 2019."),
        (fact(tasting, "tasting/score", 92), "has a score already"),
        (fact(tasting, "tasting/remark", "For CLUB-123456"), "a club card number, which is personal data"),
        # From here on, what the manifest declares.
        (fact("tmp:w", "wine/code", "W-1x"), "it must be W- and a number"),
        (fact(WINE, "wine/colour", "blue"), "one of red, white, rosé"),
        (fact("tmp:t", "tasting/score", 101), "at least 50 and be at most 100"),
        (fact("tmp:t", "tasting/wine", tasting), "must point at an entity with wine/code"),
        (fact(tasting, "tasting/guest", "anyone"), "rule cellar:personal"),
    ]
    for refused, reason in cases:
        [(_, message)] = rejected(cellar, [refused])
        assert reason in message
    fine = [
        fact(WINE, "wine/vintage", 2019),
        fact(WINE, "wine/colour", "rosé"),
        fact(tasting, "tasting/remark", "For the club"),
        fact(tasting, "tasting/score", 91),
    ]
    assert cellar.transact(fine).unchanged == [3]


def test_personal_data_switch(cellar, load, connect_as):
    load("cellar.switch")
    owner = connect_as("officer", kind="owner")
    owner.register_attribute(spec("policy/approved", "boolean", writable_by="owner"))
    guest = [fact("tmp:t", "tasting/guest", "A. Taster")]
    [(_, message)] = rejected(cellar, guest)
    assert message.endswith(f"ask the privacy officer to approve tasting/guest in {cellar.name}.")
    owner.transact([fact(["fs/ident", "tasting/guest"], "policy/approved", True)])
    assert cellar.transact(guest).tx


def test_known_at(cellar):
    taste(cellar, WINE, 95, "2026-06-01T18:00:00Z")
    moved = taste(cellar, WINE, 70, "2026-01-01T18:00:00Z")
    taste(cellar, WINE, 88, "2026-02-01T18:00:00Z")
    cellar.transact([fact(moved, "tasting/at", "2026-09-01T18:00:00Z")])
    scores = 'select v from "tasting/score" order by v;'
    for day, expected in {"2026-01-31": [], "2026-02-01": [88], "2026-12-31": [70, 88, 95]}.items():
        assert column(cellar, scores, known_at=day) == expected
    with pytest.raises(factstore.QueryError, match="cannot answer under known_at"):
        cellar.query('select v from current."tasting/score"', known_at="2026-02-01")


def test_notes_excision_and_the_packs_own_table(cellar, connect_as):
    tasting, other = taste(cellar, WINE, 91), taste(cellar, OTHER_WINE, 80)
    notes = {value.a: value.notes for value in cellar.entity(tasting).values if value.notes}
    assert notes == {"tasting/score": {"grade": "outstanding"}}
    assert cellar.names([tasting]) == {tasting: f"tasting of {WINE[1]}"}

    for wine, label in zip(cellar.resolve([WINE, OTHER_WINE]), ("First", "Second"), strict=True):
        cellar.call("cellar.keep_label", wine, label)
    with pytest.raises(factstore.PermissionDenied):
        connect_as("reader", kind="read-only").call("cellar.keep_label", 1, "Forged")
    assert cellar.preview_excision(WINE)[0].rows == {"cellar.label": 1}
    taste(cellar, ["wine/code", "W-001"], 70)
    connect_as("eraser", kind="excise").excise(WINE, duplicates=True)
    assert column(cellar, 'select e from history."tasting/score"') == [other]
    assert column(cellar, "select printed from cellar.label") == ["Second"]


def test_mentions_files_and_findings(cellar, connect_as, factstore_admin):
    cellar.transact([fact(WINE, "wine/colour", "red"), fact("tmp:sheet", "document/url", "file:///W-1.pdf")])
    assert "Wines with no vintage: 1." in [found.message for found in factstore_admin.doctor(cellar.name)]
    [going] = cellar.preview_excision(WINE)
    assert [one["title"] for one in going.mentioned_in] == ["file:///W-1.pdf"]
    (photo := cellar.folder() / "cellar" / f"{going.e}.jpg").parent.mkdir(parents=True)
    photo.touch()
    connect_as("eraser", kind="excise").excise(WINE)
    assert not photo.exists()


def test_a_plugin_suggests_duplicates(cellar):
    cellar.transact([fact(wine, "wine/colour", "red") for wine in (WINE, OTHER_WINE)])
    for wine in cellar.resolve([WINE, OTHER_WINE]):
        cellar.call("cellar.keep_label", wine, "Reserve")
    assert [one["reason"] for one in cellar.suggest_duplicates()] == ["their labels read the same"]


def test_verify_asks_the_plugin(cellar, factstore_admin):
    assert factstore_admin.verify(cellar.name).ok
    cellar.call("cellar.keep_label", 1, "Stray")
    assert factstore_admin.verify(cellar.name).faults == [
        factstore.Fault("wrong rows in cellar.label", 1, True)
    ]


def test_extend_revert(cellar):
    tasting = taste(cellar, WINE, 91)
    cellar.transact([fact(tasting, "tasting/remark", "Superb")])
    cellar.revert(tx=column(cellar, 'select tx from "tasting/score"')[0])
    assert column(cellar, 'select v from "tasting/remark"') == []


def test_after_install(cellar, factstore_admin, store_name):
    factstore.home().mkdir(parents=True, exist_ok=True)
    (menu := factstore.home() / f"cellar-menu-{store_name}.html").write_text("Wines only")
    factstore_admin.install(store_name, "factstore-documents")
    assert not menu.exists()


def test_after_revert(cellar):
    cellar.transact([fact(WINE, "wine/vintage", 2019)])
    typo = cellar.transact([fact(WINE, "wine/vintage", 1919)]).tx
    cellar.call("cellar.keep_label", *cellar.resolve([WINE]), "W-1 1919")
    cellar.revert(tx=typo)
    assert column(cellar, "select printed from cellar.label") == ["W-1 2019"]


def test_find_sources(cellar, tmp_path):
    (file := tmp_path / "march.tastings").write_text("W-1 red\nW-2 white\n")
    for line in file.read_text().splitlines():
        code, colour = line.split()
        source = ["document/hash", hashlib.sha256(line.encode()).hexdigest()]
        cellar.transact([fact(["wine/code", code], "wine/colour", colour)], source=source)
    assert len(cellar.revert(file=file).reverted) == 2
    assert column(cellar, 'select v from "wine/colour"') == []


def test_upgrade_store(load, monkeypatch, factstore_admin, factstore_admin_dsn):
    load("cellar")
    monkeypatch.setenv("FACTSTORE_ADMIN_DSN", factstore_admin_dsn)
    with store_in_format_2(factstore_admin) as name, psycopg.connect(factstore_admin_dsn) as server:
        dsn = factstore_admin.credential(name, "demo reader").dsn
        with factstore.connect(dsn) as store, pytest.raises(factstore.FormatMismatch):
            store.require_claims("This")
        monkeypatch.setenv("CELLAR_TEST_ADDRESS", f"{server.info.host}:{server.info.port}")
        with factstore.connect(dsn) as store:
            assert column(store, "select factstore.format()") > [2]


def test_the_plugin_leaves_a_store_without_its_pack_alone(load, store, connect_as):
    load("cellar")
    store.register_attribute(spec("wine/vintage", "decimal"))
    e = store.transact([fact("tmp:w", "wine/vintage", 19)]).tempids["tmp:w"]
    connect_as("eraser", kind="excise").excise(e)
    assert column(store, 'select v from "wine/vintage"') == []


def test_once_installed_it_brings_packs_a_command_a_hook_and_a_tool(environment, store):
    environment.pip("install", EXAMPLE)
    environment.factstore("install", store.name, "cellar-spirits")
    assert set(store.packs()) >= {"factstore-core", "cellar", "cellar-spirits"}

    # This process lacks the plugin, so the writes go through the environment that has it.
    async def write_and_rank():
        facts = [fact(WINE, "wine/vintage", 1996), fact(OTHER_WINE, "wine/vintage", 2019)]
        for wine, score in ((WINE, 91), (OTHER_WINE, 80), (OTHER_WINE, 94)):
            facts += [
                fact(f"tmp:{score}", "tasting/wine", wine),
                fact(f"tmp:{score}", "tasting/score", score),
            ]
        async with mcp_client(
            environment.variables, "--store", store.name, python=environment.python
        ) as client:
            await call(client, "transact", facts=facts)
            return await call(client, "best_wines", limit=1)

    assert asyncio.run(write_and_rank()) == {"wines": [{"code": "W-2", "score": "94"}]}
    listed = json.loads(environment.factstore("wines", "--store", store.name, "--json").stdout)
    assert listed["wines"] == [["W-1", "1996", ["old"]], ["W-2", "2019", []]]


def test_provide_admin_dsn(load, tmp_path, monkeypatch, factstore_admin_dsn, store_name):
    load("cellar")
    (tmp_path / "secret").write_text(f"{factstore_admin_dsn}\n")
    monkeypatch.setenv("CELLAR_ADMIN_DSN_FILE", str(tmp_path / "secret"))
    assert "factstore-core" in [pack.name for pack in factstore.Admin().packs(store_name) if pack.installed]


def test_provide_test_server(load, tmp_path, monkeypatch):
    load("cellar")
    monkeypatch.setenv("CELLAR_TEST_TIMEZONE", "Asia/Shanghai")
    with (
        factstore.plugin_manager().hook.provide_test_server(folder=tmp_path) as dsn,
        psycopg.connect(dsn) as connection,
    ):
        assert connection.execute("show timezone").fetchall() == [("Asia/Shanghai",)]
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(dsn)


@contextmanager
def stopped_until(flag, dsn):
    """A port that hangs up until the file `flag` exists, and then leads to the server in `dsn`."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            if not flag.exists():
                return
            with socket.socket(family) as server, suppress(ConnectionError):
                server.connect(address)
                other = {server: self.request, self.request: server}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    with psycopg.connect(dsn) as connection, socket.socket(fileno=os.dup(connection.fileno())) as known:
        family, address = known.family, known.getpeername()
        if family == socket.AF_UNIX:
            address = f"{connection.info.host}/.s.PGSQL.{connection.info.port}"
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.02]).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()


def test_start_server(load, tmp_path, monkeypatch, factstore_admin, store_name):
    load("cellar")
    started, docker = tmp_path / "started", tmp_path / "docker"
    docker.write_text(f'#!/bin/sh\necho "$@" > "{started}"\n')
    docker.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    credential = factstore_admin.actor(store_name, "test").dsn
    with stopped_until(started, credential) as port:
        dsn = make_conninfo(credential, host="127.0.0.1", port=port)
        with pytest.raises(factstore.ConnectionFailed):
            factstore.connect(dsn)
        monkeypatch.setenv("CELLAR_COMPOSE_ADDRESS", f"127.0.0.1:{port}")
        with factstore.connect(dsn) as store:
            assert "factstore-core" in store.packs()
    assert started.read_text() == "compose up --wait\n"
