"""Adds the current format's sample to tests/releases: a backup of the demo with a bit of everything else,
the answers that it gives, and the routines that a store of this format has.

A released format's sample is never made again.
"""

import gzip
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import factstore
from factstore._postgres.format import current_format, scripts
from factstore_local import LocalPostgres
from factstore_memory import Entity, Memory, recall, remember_all

FOLDER = Path(__file__).parents[1] / "tests" / "releases"

# What every later release must answer in the same way, as of the sample's last transaction.
QUESTIONS = [
    "select e, a, v, tx, op from history.facts",
    "select e, a, v, tx from facts",
    "select statement, e, a, v, document, issued_at, basis from documents.statements",
    "select tx, source, issued_at, read_at, series from factstore.readings",
    "select e, a, v, kind, source, series, counts_from, valid_from, upcoming, tx from factstore.claims(null, null)",
    "select e, a, v, tx from factstore.known(null, '2026-03-10 00:00+00', null) where a not like 'fs/%'",
    "select e, a, v, tx from factstore.known('sample/fee', '2200-01-01 00:00+00', null)",
    "select id, content, learned_by from memory.memories",
    "select memory, count from memory.access",
]


def sql_checksum() -> str:
    return hashlib.sha256("".join((*scripts("migrations"), *scripts("routines"))).encode()).hexdigest()


def digest_of(store: factstore.Store, sql: str, as_of: int) -> str:
    rows = store.query(f"select one::text from ({sql}) one order by 1", as_of=as_of, max_rows=10**6).rows
    if not rows:
        raise SystemExit(f"This has no answer: {sql}")
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()


def make_every_kind_of_claim(store: factstore.Store) -> None:
    store.register_attribute(
        [
            {"ident": f"sample/{name}", "type": type, "cardinality": many, "unique": unique, "doc": doc}
            for name, type, many, unique, doc in [
                ("code", "string", "one", "identity", "What a rented locker is called."),
                ("shelf", "string", "one", "identity", "Where a board hangs."),
                ("colour", "string", "one", "none", "The paint outside."),
                ("stickers", "string", "many", "none", "Marks glued on."),
                ("charge", "string", "one", "none", "Rent, as it was written."),
                ("fee", "decimal", "one", "none", "Money owed each month."),
            ]
        ]
    )
    locker, upper, lower = ["sample/code", "L1"], ["sample/shelf", "L1/1"], ["sample/shelf", "L1/2"]

    def fact(e: object, a: str, v: object, **more: object) -> dict[str, object]:
        return {"e": e, "a": a, "v": v, **more}

    def source(month: int) -> list[str]:
        return ["document/hash", hashlib.sha256(bytes([month])).hexdigest()]

    def says(month: int, *facts: dict[str, object], series: str | None = None) -> None:
        store.transact(facts, source=source(month), issued_at=f"2026-{month:02}-01", series=series)

    listed: list[dict[str, object]] = [
        {"e": locker, "a": "sample/shelf", "op": "all_parts"},
        fact(upper, "core/part_of", locker),
    ]
    stickers = [fact(locker, "sample/stickers", v) for v in ("new", "large", "damp")]
    red, charge = fact(locker, "sample/colour", "red"), fact(locker, "sample/charge", "1200")
    says(2, *listed, fact(lower, "core/part_of", locker), red, charge, *stickers, series="lockers")
    says(4, *listed, {"e": locker, "a": "sample/colour", "op": "blank"}, charge, series="lockers")
    says(
        1,
        outranked := fact(locker, "sample/charge", "900"),
        fact(locker, "sample/charge", "950", valid_from="2026-01-15"),
    )
    says(3, stickers[0] | {"op": "retract"}, fact(locker, "sample/charge", "1350", valid_from="2199-03-01"))
    store.transact([stickers[1] | {"op": "retract"}])
    store.transact([outranked | {"op": "withdraw", "source": source(1)}])
    store.move_attribute("sample/charge", "sample/fee")


def fill(admin: factstore.Admin, store: factstore.Store) -> None:
    admin.install("demo", "memory")
    remember_all(store, [Memory(Entity("Hexi", "company"), "caveat", "蓝色釉料 gets pinholes")])
    recall(store, "pinholes")
    make_every_kind_of_claim(store)
    order = ["shopify/order_name", "#1001"]
    store.revert(tx=store.transact([{"e": order, "a": "order/total", "v": "0.00"}]).tx)
    with factstore.connect(admin.actor("demo", "eraser", kind="excise").dsn) as eraser:
        eraser.excise(["shopify/customer_id", "7005"])


def main() -> None:
    backup = FOLDER / f"{current_format()}.fsb"
    with tempfile.TemporaryDirectory() as home:
        postgres = LocalPostgres(Path(home))
        try:
            admin = factstore.Admin(dsn := postgres.start())
            environment = {**os.environ, "HOME": home, "FACTSTORE_HOME": home, "FACTSTORE_ADMIN_DSN": dsn}
            subprocess.run([sys.executable, "-m", "factstore", "demo"], env=environment, check=True)
            with admin.connect("demo") as store:
                fill(admin, store)
                tx = admin.backup("demo", backup).tx
                answers = {sql: digest_of(store, sql, tx) for sql in QUESTIONS}
        finally:
            postgres.destroy()
    expected = {"sql_checksum": sql_checksum(), "tx": tx, "answers": answers}
    backup.with_suffix(".sql.gz").write_bytes(gzip.compress("".join(scripts("routines")).encode(), mtime=0))
    backup.with_suffix(".json").write_text(json.dumps(expected, indent=2) + "\n")


if __name__ == "__main__":
    main()
