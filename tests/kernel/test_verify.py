"""verify, compact and doctor."""

import pytest

from factstore import AdminError
from factstore._admin import compact
from support import PO, SUPPLIER, everything_in, fact


@pytest.fixture
def filled(shop):
    shop.transact(
        [fact(PO, "po/status", "draft"), fact(PO, "po/total", "1.0"), fact(PO, "po/supplier", SUPPLIER)]
    )
    shop.transact([fact(PO, "po/status", "sent")])
    shop.stats()
    return shop


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("UPDATE fs.live SET v_string = 'paid' WHERE v_string = 'sent'", "differ from the log"),
        ("UPDATE fs.live SET v_decimal = 1.00 WHERE v_decimal = 1", "differ from the log"),
        ("INSERT INTO fs.live SELECT * FROM fs.live WHERE v_decimal = 1", "differ from the log"),
        ("DELETE FROM fs.ended", "differ from the log"),
        ("DELETE FROM fs.span", "differ from the log"),
        ("UPDATE fs.attribute SET many = true WHERE ident = 'po/status'", "settings differ"),
        (
            "UPDATE fs.attribute SET many = true WHERE ident = 'po/status'; UPDATE fs.kinds_defined SET basis = NULL",
            "settings differ",
        ),
        ("UPDATE fs.ref_count SET refs = refs + 1", "behind stats"),
        ("DELETE FROM fs.signature_count", "behind stats"),
    ],
)
def test_damage_is_found_and_repaired(cli, filled, sql_as, damage, fault):
    expected = everything_in(filled)
    assert cli("verify", filled.name).out.startswith("ok")
    sql_as("superuser").execute(damage)
    filled.query("select from kinds.po")  # the kinds may follow the damage
    found = cli("verify", filled.name, code=1)
    assert (fault in found.out, "--repair" in found.err) == (True, True)
    assert cli("verify", filled.name, "--repair", "--json").json["repaired"]
    assert cli("verify", filled.name, "--json").json["faults"] == []
    assert everything_in(filled) == expected


def test_a_damaged_log_is_not_called_repaired(cli, filled, sql_as):
    sql_as("superuser").execute(
        "ALTER TABLE fs.log_block DISABLE TRIGGER append_only; DELETE FROM fs.log_block WHERE NOT asserted"
    )
    found = cli("verify", filled.name, "--repair", code=1)
    assert "two values of a one-valued attribute: 1" in found.out
    assert "Restore a backup" in found.err


def test_compact_takes_erased_values_out_of_the_files(shop, connect_as, sql_as, factstore_admin, monkeypatch):
    def files_holding_it():
        superuser.execute("CHECKPOINT")
        return superuser.execute("""
            SELECT FROM pg_class, pg_read_binary_file(pg_relation_filepath(oid), 0, 100000000, true) content
            WHERE NOT relisshared AND position('Zofia' in content) > 0""").rowcount

    superuser, reader = sql_as("superuser"), sql_as("read-only")
    shop.transact([fact(SUPPLIER, "supplier/name", "Zofia"), fact(PO, "po/status", "sent")])
    superuser.execute("ANALYZE")
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    connect_as("eraser", "excise").excise(SUPPLIER)
    with monkeypatch.context() as patch, pytest.raises(AdminError, match="open transaction"):  # noqa: PT012
        patch.setattr(compact, "_PATIENCE_SECONDS", 0.1)
        factstore_admin.compact(shop.name)
    assert files_holding_it() >= 2
    reader.execute("COMMIT")
    expected = everything_in(shop)
    factstore_admin.compact(shop.name)
    assert (files_holding_it(), everything_in(shop)) == (0, expected)


def test_doctor_names_a_stalled_writer_a_missing_check_and_a_bad_credential(cli, shop, sql_as, monkeypatch):
    assert f"store {shop.name}: It opens" in cli("doctor", shop.name).out
    sql_as("superuser").execute("INSERT INTO fs.required_check VALUES ('gone:check', 'gone', '{}')")
    (stalled := sql_as("writer", "sleepy")).execute("BEGIN")
    stalled.execute("SELECT factstore.write(NULL, true, '{}', '{}', '{}', '{}', '{}', '{}', '{}', '{}')")
    monkeypatch.setenv("FACTSTORE_DSN", "postgresql://nobody:hunter2@/x?host=/nowhere")
    findings = cli("doctor", shop.name, "--json", code=1).json["findings"]
    credential, check, writer = (found["message"] for found in findings if found["level"] == "problem")
    assert "hunter2" not in credential
    assert f"retire-check {shop.name} gone:check" in check
    assert "sleepy" in writer
    assert f"pg_terminate_backend({stalled.info.backend_pid})" in writer
