import json
import secrets

import pytest

import factstore
from support import PO, SHOP, column, fact, spec, write_pack


@pytest.mark.parametrize("as_json", [False, True])
def test_a_store_from_init_to_drop(cli, factstore_admin_dsn, monkeypatch, as_json):
    name = f"test_{secrets.token_hex(6)}"
    if as_json:
        assert cli("init", name, "--bare", "--json").json == {"store": name, "installed": []}
    else:
        created = cli("init", name)
        assert (created.lines[0], created.err) == (f"created store {name}", "")
        assert created.lines[1].startswith("factstore-core ")
    try:
        [listed] = [store for store in cli("stores", "--json").json["stores"] if store["name"] == name]
        version = listed["format"]
        assert any(line.startswith(f"{name} {version} ") for line in cli("stores").lines)
        assert cli("upgrade", name).lines == [f"{name} has the newest format, {version}"]
        assert cli("upgrade", name, "--json").json == {
            "store": name,
            "from": version,
            "to": version,
            "packs": [],
            "differing_values": 0,
        }
        monkeypatch.setenv("FACTSTORE_ADMIN_DSN", "overridden by the option")
        assert cli("--admin-dsn", factstore_admin_dsn, "query", "select 7", "--store", name).lines[2] == "7"
    finally:
        options = ["--json"] if as_json else []
        dropped = cli("drop", name, "--yes", "--admin-dsn", factstore_admin_dsn, *options)
    assert dropped.lines == [f'{{"dropped":"{name}"}}' if as_json else f"dropped store {name}"]
    assert name not in cli("stores").out


def test_install_and_packs(cli, store_name, store, tmp_path):
    folder = write_pack(tmp_path, "acme-wine", attributes=[spec("wine/grape")])
    assert cli("install", store_name, folder).lines == [
        f"acme-wine 1.0: registered 1 attributes in transaction {store.changes().cursor}"
    ]
    assert cli("install", store_name, folder).lines == ["acme-wine 1.0: already installed"]
    folder = write_pack(tmp_path, "acme-wine", "1.1", [spec("wine/grape"), spec("wine/year", "decimal")])
    assert cli("install", store_name, folder, "--json").json["installed"][0]["registered"] == ["wine/year"]

    assert "acme-wine 1.1 installed For a test." in cli("packs", store_name).lines
    held = {pack["name"]: pack["installed"] for pack in cli("packs", store_name, "--json").json["packs"]}
    assert {name: version for name, version in held.items() if version} == store.packs()
    assert {pack["installed"] for pack in cli("packs", "--json").json["packs"]} == {None}


def test_actor_and_credential_print_credentials_of_each_kind(cli, store_name, store, monkeypatch):
    store.register_attribute(SHOP)
    heading, dsn = cli("actor", store_name, "importer").lines
    [e] = store.resolve([["fs/name", "importer"]])
    assert heading == f"actor {e}"
    for option in ("read-only", "excise", "owner"):
        made = cli("actor", store_name, "importer", f"--{option}", "--json").json
        assert (made["actor"], made["name"], made["kind"]) == (e, "importer", option)

    facts = json.dumps([fact(PO, "po/status", "sent")])
    [read_only] = cli("credential", store_name, e, "--read-only").lines
    monkeypatch.setenv("FACTSTORE_DSN", read_only)
    assert "credential" in cli("transact", "-", input=facts, code=1).err
    monkeypatch.setenv("FACTSTORE_DSN", dsn)
    cli("transact", "-", input=facts)
    assert [value.actor for value in store.entity(PO).values] == [e, e]


def test_owner_rights_through_allow_personal_and_transact(cli, store_name, store):
    store.register_attribute(SHOP)
    assert cli("allow-personal", store_name, "po/status").lines == ["po/status may hold personal data"]
    assert column(store, 'select v from "core/personal"') == [True]
    facts = json.dumps([fact(["fs/ident", "po/status"], "core/personal", False)])
    assert "owner" in cli("transact", "-", "--store", store_name, input=facts, code=1).err
    cli("transact", "-", "--store", store_name, "--owner", input=facts)
    assert column(store, 'select v from "core/personal"') == [False]


def test_retire_check_lets_writes_go_on(cli, store_name, store, plugin, tmp_path):
    checks = [
        factstore.Validator(name, ["wine/grape"], check_value=lambda _: None, pack="acme-wine")
        for name in ("known", "spelt")
    ]
    plugin(register_validators=lambda: checks)
    cli("install", store_name, write_pack(tmp_path, "acme-wine", attributes=[spec("wine/grape")]))
    factstore.plugin_manager().unregister(name="sample")

    write = ["transact", "-", "--store", store_name]
    facts = json.dumps([fact("tmp:a", "wine/grape", "Gamay")])
    assert "sample:known" in cli(*write, input=facts, code=1).err
    assert cli("retire-check", store_name, "sample:known").out.startswith("retired sample:known in")
    assert cli("retire-check", store_name, "sample:spelt", "--json").json["retired"] == "sample:spelt"
    cli(*write, input=facts)
    assert column(store, 'select v from "wine/grape"') == ["Gamay"]
