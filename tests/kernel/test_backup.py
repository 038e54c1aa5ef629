import json
import threading
import zipfile
from itertools import count

import pytest

import factstore
from factstore import Admin, AdminError, FormatMismatch
from support import PO, SUPPLIER, citing, column, everything_in, fact, rejected, spec, write_pack

AWKWARD = {
    "po/status": "tab\t, line\n\\., 杯子 \\N",
    "po/etd": "0001-01-01",
    "po/total": "-1.500",
    "po/rush": False,
    "po/sent_at": "2026-03-01T10:00:00.000001+08:00",
    "po/supplier": SUPPLIER,
    "why/note": "x" * 100_000,
}
NOTEBOOK = """
    CREATE TABLE page (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, about bigint, weight float8,
                       doubled float8 GENERATED ALWAYS AS (2 * weight) STORED);
    CREATE TABLE mark (page bigint REFERENCES page);
    CREATE TABLE scrap (about bigint);
    INSERT INTO page (weight) VALUES (1);
    CREATE FUNCTION marking() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN INSERT INTO notebook.mark VALUES (NEW.id); RETURN NEW; END $$;
    CREATE TRIGGER marking AFTER INSERT ON page FOR EACH ROW EXECUTE FUNCTION marking();
    CREATE FUNCTION add_page(e bigint) RETURNS bigint LANGUAGE sql SECURITY DEFINER SET search_path = notebook
        AS $$ INSERT INTO scrap VALUES (e);
              INSERT INTO page (about, weight) VALUES (e, 0.1::float8 + 0.2) RETURNING id $$;
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "shop.fsb"


def test_a_restored_store_is_the_same_store(shop, connect_as, factstore_admin, admin_with, name, file):
    shop.transact([*(fact(PO, a, v) for a, v in AWKWARD.items()), *citing("a")])
    shop.transact([fact(PO, "po/total", "2"), fact(["po/number", "PO-2"], "po/tag", "gone")])
    shop.transact([fact(PO, "po/total", "-1.5")])
    connect_as("eraser", "excise").excise(["po/number", "PO-2"])
    made = factstore_admin.backup(shop.name, file)
    assert file.stat().st_mode & 0o077 == 0

    other = Admin(admin_with("CREATEDB CREATEROLE"))
    assert other.restore(file, name) == made
    assert (other.credentials(name), other.verify(name).ok) == ([], True)
    with factstore.connect(other.credential(name, "test").dsn) as restored:
        assert everything_in(restored) == everything_in(shop)
        assert restored.entity(PO, history=True) == shop.entity(PO, history=True)
        assert "erased" in rejected(restored, [fact(["po/number", "PO-2"], "po/tag", "back")])[0][1]
        assert restored.transact([fact(PO, "po/status", "sent")]).tx == made.tx + 1
    assert other.backup(name, file, overwrite=True).tx == made.tx + 1


def test_a_packs_tables_come_back_without_the_pack(store, factstore_admin, admin_with, name, file, tmp_path):
    kinds = {"page": ("primary", ["about"]), "mark": ("derived", []), "scrap": ("cache", ["about"])}
    tables = {table: {"kind": kind, "entity_columns": columns} for table, (kind, columns) in kinds.items()}
    schema = {"name": "notebook", "migrations": ["1.sql"], "tables": tables}
    pack = write_pack(tmp_path, "notebook", "1.0", [spec("note/text")], {"1.sql": NOTEBOOK}, schema=schema)
    factstore_admin.install(store.name, pack)
    store.call("notebook.add_page", 1)
    factstore_admin.backup(store.name, file)

    (other := Admin(admin_with("CREATEDB CREATEROLE"))).restore(file, name)
    with factstore.connect(other.credential(name, "test").dsn) as restored:
        for sql in ("table notebook.page", "table notebook.mark"):
            assert restored.query(sql).rows == store.query(sql).rows
        assert restored.query("table notebook.scrap").rows == []
        assert restored.call("notebook.add_page", 1) == [(3,)]
        assert column(restored, "table notebook.mark") == [2, 3]
    assert other.verify(name).unchecked == ["notebook.mark"]
    assert other.install(name, pack)[0].tx is None


def test_a_backup_is_of_one_moment_while_writers_run(shop, factstore_admin, name, file):
    done = threading.Event()

    def write():
        for n in count():
            shop.transact([fact(PO, "po/total", n), fact(PO, "po/tag", str(n))])
            if done.is_set():
                return

    (writer := threading.Thread(target=write)).start()
    try:
        made = factstore_admin.backup(shop.name, file)
    finally:
        done.set()
        writer.join()
    factstore_admin.restore(file, name)
    assert factstore_admin.verify(name).ok
    sql = "select * from history.facts order by tx, e, a, op, v"
    with factstore_admin.connect(name) as restored:
        assert restored.query(sql, max_rows=10**6) == shop.query(sql, as_of=made.tx, max_rows=10**6)


def repacked(file, change):
    with zipfile.ZipFile(file) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    change(members)
    with zipfile.ZipFile(file, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)


def test_a_damaged_file_is_refused_and_leaves_nothing(shop, factstore_admin, name, file):
    factstore_admin.backup(shop.name, file)
    whole = file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        inside = archive.getinfo("fs/log_block.tsv").header_offset + 200
    flipped = whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :]
    repacked(
        file,
        lambda members: members.update({"fs/log_block.tsv": members["fs/log_block.tsv"].split(b"\n", 1)[1]}),
    )
    for content in (b"", b"PGDMP", whole[: len(whole) // 2], whole[:-30], flipped, file.read_bytes()):
        file.write_bytes(content)
        with pytest.raises(AdminError, match="cut short, damaged"):
            factstore_admin.restore(file, name)
    assert name not in [store.name for store in factstore_admin.stores()]


def test_a_failure_halfway_leaves_nothing(shop, factstore_admin, name, file, traces):
    def changing(**changes):
        key = "factstore-backup.json"
        return lambda members: members.update({key: json.dumps(json.loads(members[key]) | changes)})

    factstore_admin.backup(shop.name, file)
    repacked(file, changing(sequences={"gone": 1}))
    with pytest.raises(AdminError, match="gone"):
        factstore_admin.restore(file, name)
    assert traces() == set()
    repacked(file, changing(format=999))
    with pytest.raises(FormatMismatch, match="Install a newer factstore"):
        factstore_admin.restore(file, name)


def test_the_commands_overwrite_nothing(cli, shop, name, file, tmp_path):
    assert "up to transaction" in cli("backup", shop.name, file).out
    assert "--overwrite" in cli("backup", shop.name, file, code=1).err
    assert "No such file" in cli("backup", shop.name, tmp_path / "gone" / "x", code=1).err
    assert "exists already" in cli("restore", file, shop.name, code=1).err
    assert "No such file" in cli("restore", tmp_path / "x", name, code=1).err
    assert f"factstore credential {name} ACTOR" in cli("restore", file, name).out
    assert [path.name for path in tmp_path.iterdir()] == [file.name]
