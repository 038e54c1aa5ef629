"""Adds the current format's sample to tests/formats: a backup of the demo with a bit of everything else,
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
from factstore._format import current_format, scripts
from factstore_local import LocalPostgres
from factstore_memory import Entity, Memory, recall, remember_all

FOLDER = Path(__file__).parents[1] / "tests" / "formats"

# What every later release must answer in the same way, as of the sample's last transaction.
QUESTIONS = [
    "select e, a, v, tx, op from history.facts",
    "select e, a, v, tx from facts",
    "select statement, e, a, v, document, issued_at, basis from documents.statements",
    "select record, document, layout, exported_at from catalogue.seen",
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


def fill(admin: factstore.Admin, store: factstore.Store) -> None:
    admin.install("demo", "memory")
    remember_all(store, [Memory(Entity("Hexi", "company"), "caveat", "蓝色釉料 gets pinholes")])
    recall(store, "pinholes")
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
            environment = {**os.environ, "FACTSTORE_HOME": home, "FACTSTORE_ADMIN_DSN": dsn}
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
