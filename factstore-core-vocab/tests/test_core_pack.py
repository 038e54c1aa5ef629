import hashlib
import json
import os
import subprocess
import sys

import psycopg
import pytest

import factstore

VOCABULARY = {
    ("string", "one", "identity"): "document/hash core/rate_key",
    (
        "string",
        "one",
        "none",
    ): "core/authoritative_source core/currency document/url core/rate_from core/rate_to",
    ("boolean", "one", "none"): "core/personal",
    ("decimal", "one", "none"): "core/confidence core/rate",
    ("date", "one", "none"): "core/rate_on core/period core/valid_from core/valid_to",
    ("instant", "one", "none"): "document/issued_at",
    ("ref", "one", "none"): "core/supersedes core/same_as core/on_behalf_of",
    ("ref", "many", "none"): "core/part_of core/evidence core/not_same_as",
}
HASH = hashlib.sha256(b"invoice").hexdigest()


@pytest.mark.factstore_packs("factstore-core")
def test_a_new_store_has_the_vocabulary(store, factstore_admin):
    held = {
        i: (a.type, a.cardinality, a.unique) for i, a in store.attributes().items() if not i.startswith("fs/")
    }
    assert held == {ident: spec for spec, idents in VOCABULARY.items() for ident in idents.split()}
    assert list(store.packs()) == ["factstore-core"]
    assert [done.tx for done in factstore_admin.install(store.name, "core")] == [None]


def test_currencies_confidence_and_hashes_are_checked(store):
    for attribute, good, bad, allowed in [
        ("core/currency", ["USD", "CNY", "EUR", "HRK"], ["usd", "RMB", "$", "USD ", "ABC", ""], "ISO 4217"),
        ("core/confidence", [0, 1, "0.85", "1.000"], ["-0.01", "1.0001", 85], "at least 0 and be at most 1"),
        ("document/hash", [HASH], [HASH.upper(), HASH[1:], HASH + "\n", f"sha256:{HASH}"], "SHA-256"),
    ]:
        facts = [{"e": f"tmp:{n}", "a": attribute, "v": v} for n, v in enumerate(bad + good)]
        errors = store.transact(facts, dry_run=True).errors
        assert [error["index"] for error in errors] == list(range(len(bad)))
        assert all(allowed in error["message"] for error in errors)
        assert store.transact(facts[len(bad) :]).tx
    with pytest.raises(factstore.TransactError, match=r"'invoice\.pdf': it must be a SHA-256"):
        store.transact([{"e": "tmp:tx", "a": "core/evidence", "v": ["document/hash", "invoice.pdf"]}])


def test_only_an_owner_sets_personal(store, connect_as, factstore_admin):
    allowing = {"e": ["fs/ident", "document/url"], "a": "core/personal", "v": True}
    with pytest.raises(factstore.PermissionDenied, match="only an owner"):
        store.transact([allowing])

    def in_plain_sql(kind, asserts):
        sql = """select factstore.write(null, false, '{core/personal}', '{i}', '{0}', %s,
                                        '{1}', '{1}', '{true}', %s)"""
        with psycopg.connect(factstore_admin.actor(store.name, kind, kind=kind).dsn) as connection:
            url = store.attributes()["document/url"].e
            [(outcome,)] = connection.execute(sql, [[str(url)], [asserts]])
        stored = store.query('select v from "core/personal"').rows
        return [problem["code"] for problem in outcome.get("problems", [])], stored

    assert in_plain_sql("writer", True) == (["owner_only"], [])
    assert in_plain_sql("owner", True) == ([], [[True]])
    assert in_plain_sql("writer", False) == (["owner_only"], [[True]])
    assert connect_as("boss", "owner").transact([allowing | {"v": False}]).tx


def test_allow_personal_switches_one_attribute(store, factstore_admin, factstore_admin_dsn, tmp_path):
    def allow(*arguments):
        command = [sys.executable, "-m", "factstore", "allow-personal", store.name, *arguments]
        environment = {
            **os.environ,
            "FACTSTORE_ADMIN_DSN": factstore_admin_dsn,
            "FACTSTORE_HOME": str(tmp_path),
        }
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    def refusals():
        facts = [{"e": "tmp:a", "a": a, "v": "Ada Example"} for a in personal]
        return {personal[error["index"]]: error["message"] for error in store.check(facts)}

    personal = ["club/chair", "club/treasurer"]
    attributes = [{"ident": ident, "type": "string", "doc": "An officer."} for ident in personal]
    manifest = {
        "name": "club",
        "version": "1",
        "doc": "A club.",
        "attributes": attributes,
        "personal": personal,
    }
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    factstore_admin.install(store.name, tmp_path)

    assert refusals()["club/chair"].endswith(f"factstore allow-personal {store.name} club/chair")
    assert allow("club/chair").stdout == "club/chair may hold personal data\n"
    assert list(refusals()) == ["club/treasurer"]
    assert store.transact([{"e": "tmp:a", "a": "club/chair", "v": "Ada Example"}]).tx

    assert json.loads(allow("club/chair", "--off", "--json").stdout)["personal"] is False
    with pytest.raises(factstore.TransactError, match="personal data"):
        store.transact([{"e": "tmp:b", "a": "club/chair", "v": "Bo Example"}])

    failed = allow("club/char")
    assert (failed.returncode, failed.stdout, "Traceback" in failed.stderr) == (1, "", False)
    assert "no attribute 'club/char'" in failed.stderr
