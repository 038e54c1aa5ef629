import csv
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow.parquet
import pytest

from support import PO, SUPPLIER, fact, newest

TEXTS = ["=1+1", " +cmd", "-2", "@x", "\tx", "'quoted", 'a,"b"\nc', "杯子"]


def rows_of(path):
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_the_log_and_the_state_are_exported(shop, connect_as, factstore_admin, tmp_path, kind):
    start = newest(shop)
    shop.transact([*(fact(PO, "po/tag", text) for text in TEXTS), fact(PO, "po/total", "1")])
    facts = [fact(PO, "po/total", "-400.00"), fact(PO, "po/sent_at", "2026-03-01T10:00:00+08:00")]
    last = connect_as("=evil()").transact(facts)
    made = factstore_admin.export(shop.name, tmp_path / "out", format=kind, since=start)
    log, current, transactions = (
        rows_of(tmp_path / "out" / f"{name}.{kind}") for name in ("log", "current", "transactions")
    )
    assert (made.tx, made.rows["log"], made.rows["current"]) == (last.tx, len(log), len(current))
    totals = [(row["v"], row["op"]) for row in log if row["a"] == "po/total"]
    assert totals == [("1", "assert"), ("1", "retract"), ("-400.00", "assert")]
    held = {row["a"]: (row["type"], row["v"]) for row in current}
    assert held["po/sent_at"] == ("instant", "2026-03-01T02:00:00+00:00")
    assert "fs/ident" in held

    texts = [row["v"] for row in current if row["a"] == "po/tag"] + [transactions[-1]["actor_name"]]
    if kind == "csv":
        assert not any(text.strip().startswith(tuple("=+-@")) for text in texts)
        texts = [text.removeprefix("'") for text in texts]
    assert sorted(texts) == sorted([*TEXTS, "=evil()"])
    assert datetime.fromisoformat(str(transactions[-1]["at"])) == last.at


def test_each_kind_with_rows_is_a_typed_file(shop, factstore_admin, tmp_path):
    moment = datetime(2026, 3, 1, 2, tzinfo=UTC)
    values = {
        "po/etd": date(2026, 5, 1),
        "po/total": Decimal("-0.125"),
        "po/rush": True,
        "po/sent_at": moment,
    }
    shop.put(
        [
            {"po/number": "=PO", "po/tag": ["b", "a"], "po/supplier": SUPPLIER, **values},
            {"po/number": "PO-2", "po/total": 12},
        ]
    )
    [order, supplier] = shop.resolve([["po/number", "=PO"], SUPPLIER])

    def first_row(kind):
        made = factstore_admin.export(shop.name, tmp_path / kind, format=kind)
        assert made.kinds == {"po": 2, "supplier": 1}
        assert sorted(path.stem for path in (tmp_path / kind / "kinds").iterdir()) == ["po", "supplier"]
        return rows_of(tmp_path / kind / "kinds" / f"po.{kind}")[0]

    typed = {"e": order, "number": "=PO", "status": None, "tag": ["a", "b"], "supplier": supplier}
    assert first_row("parquet") == typed | {ident[3:]: v for ident, v in values.items()}
    texts = {"etd": "2026-05-01", "total": "-0.125", "sent_at": "2026-03-01T02:00:00+00:00"}
    assert first_row("jsonl") == typed | texts | {"rush": True}
    cells = {"number": "'=PO", "status": "", "tag": '["a","b"]', "rush": "true"}
    assert first_row("csv") == texts | cells | {"e": str(order), "supplier": str(supplier)}

    shop.put({"po/number": "=PO", "po/total": (huge := "9" * 37 + ".25")})
    factstore_admin.export(shop.name, tmp_path / "huge", format="parquet")
    assert [row["total"] for row in rows_of(tmp_path / "huge" / "kinds" / "po.parquet")] == [huge, "12"]


def test_a_later_export_goes_on_and_names_what_was_erased(cli, shop, connect_as, tmp_path):
    [order] = shop.transact([fact(PO, "po/status", "sent")]).lookups
    first = cli("export", shop.name, tmp_path / "a", "--json").json
    assert "not an empty folder" in cli("export", shop.name, tmp_path / "a", code=1).err
    connect_as("eraser", "excise").excise(PO)
    cli("export", shop.name, tmp_path / "b", "--since", first["tx"], "--log-only")
    assert json.loads((tmp_path / "b" / "export.json").read_text())["excised"] == [order["e"]]
    assert [row["a"] for row in rows_of(tmp_path / "b" / "log.jsonl")] == ["fs/name", "fs/excised_entity"]
    assert not (tmp_path / "b" / "current.jsonl").exists()
