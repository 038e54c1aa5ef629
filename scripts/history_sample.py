"""Makes tests/releases/history-N.fsb: a small store in which a release from before claims has ranked sources.

Run it with that release's Python, and name the folder to write to. Each order, #1 and so on, and each purchase
order has a story of its own. The JSON file beside the backup has the IDs that the tests need.
"""

import hashlib
import json
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import factstore
from factstore_catalogue import Report, load
from factstore_documents import Document, Recorded, record, withdraw
from factstore_local import LocalPostgres
from factstore_memory import Entity, Memory, remember_all

HEADER = "Name,Financial Status,Total,Lineitem quantity,Lineitem price,Lineitem sku"
JANUARY, FEBRUARY, MARCH = "2025-01-31", "2025-02-28", "2025-03-31"


def export(store: factstore.Store, order: int, day: str | None, status: str, skus: str = "A") -> Report:
    """Loads a file, in the current folder, of one order with a line for each letter of `skus`."""
    path = Path(f"{order}-{day}-{status}-{skus}.csv")
    # A column that the layout ignores gives each day's file its own hash.
    rows = [f"#{order},{status},5.00,1,5.00,{sku},{day}" for sku in skus]
    path.write_text("\n".join([f"{HEADER},Batch", *rows]))
    return load(store, path, exported_at=day)


def mail(store: factstore.Store, day: str, *said: tuple[Any, str, str], only: int | None = None) -> Recorded:
    """Records a mail that gives some entities a value each: all of them, or `only` one."""
    quotes = [f"{e[1]} is now {v}" for e, _, v in said]
    text = ". ".join(quotes)
    digest = hashlib.sha256(f"{day} {text}".encode()).hexdigest()
    document = Document(digest, f"mid:{digest[:8]}", None, text)
    statements = [{"e": e, "a": a, "v": v, "quote": q} for (e, a, v), q in zip(said, quotes, strict=True)]
    return record(store, document, statements if only is None else [statements[only]], issued_at=day)


def etd(number: int, day: int) -> tuple[Any, str, str]:
    return ["po/number", f"PO-{number}"], "po/etd", f"2025-05-{day:02}"


def status(number: int, text: str) -> tuple[Any, str, str]:
    return ["shopify/order_name", f"#{number}"], "order/status", text


def write(store: factstore.Store, said: tuple[Any, str, str]) -> int | None:
    return store.transact([dict(zip("eav", said, strict=True))]).tx


def last_load(store: factstore.Store) -> tuple[int, int]:
    """The newest export's transaction and document."""
    [(tx, document)] = store.query('select tx, e from "catalogue/layout" order by tx desc limit 1').rows
    return tx, document


def tell_of_exports(store: factstore.Store, eraser: factstore.Store, ids: dict[str, Any]) -> None:
    # March only confirms January.
    export(store, 1, JANUARY, "paid")
    ids["#1 January"] = last_load(store)[0]
    export(store, 1, MARCH, "paid")
    # March confirms February, whose revert wrongly brings January back.
    export(store, 2, JANUARY, "paid")
    export(store, 2, FEBRUARY, "refunded")
    february = last_load(store)[0]
    export(store, 2, MARCH, "refunded")
    store.revert(tx=february)
    # A lost line and a blank.
    export(store, 3, JANUARY, "paid", "AB")
    export(store, 3, MARCH, "")
    ids["#3 March"] = last_load(store)[0]
    # Out of order.
    export(store, 4, MARCH, "")
    export(store, 4, JANUARY, "paid", "AB")
    # Undated, and of one date: the order of loading decided.
    for text in ("pending", "paid", "refunded"):
        export(store, 5, None, text)
        ids["#5 last"] = last_load(store)[0]
        export(store, 6, MARCH, text)
    # A revert of a revert, and a revert that stands.
    export(store, 7, MARCH, "refunded")
    store.revert(tx=store.revert(tx=last_load(store)[0]).tx)
    export(store, 8, JANUARY, "paid", "AB")
    export(store, 8, FEBRUARY, "refunded")
    ids["#8 revert"] = store.revert(tx=last_load(store)[0]).tx
    # A correction by hand.
    export(store, 9, JANUARY, "paid")
    ids["#9 correction"] = write(store, status(9, "voided"))
    # A mail that wrongly outlasts the export that confirmed January.
    export(store, 10, JANUARY, "paid")
    export(store, 10, MARCH, "paid")
    mail(store, FEBRUARY, status(10, "pending"))
    # An erased export, and one that follows it.
    export(store, 11, JANUARY, "paid")
    eraser.excise(last_load(store)[1])
    export(store, 11, MARCH, "refunded")
    # The same file under two dates, and a date in the future.
    export(store, 12, JANUARY, "paid")
    load(store, f"12-{JANUARY}-paid-A.csv", exported_at=MARCH)
    export(store, 13, "2099-01-01", "paid")
    # A line that is lost and comes back, and one that a revert made March keep.
    for day, skus in [(JANUARY, "AB"), (FEBRUARY, "A"), (MARCH, "AB")]:
        export(store, 14, day, "paid", skus)
    export(store, 15, JANUARY, "paid", "AB")
    export(store, 15, FEBRUARY, "paid")
    store.revert(tx=last_load(store)[0])
    export(store, 15, MARCH, "paid")


def tell_of_mail(store: factstore.Store, eraser: factstore.Store, ids: dict[str, Any]) -> None:
    # Outranked, then confirmed.
    ids["PO-1 February"] = mail(store, FEBRUARY, etd(1, 2)).tx
    mail(store, JANUARY, etd(1, 1))
    march = mail(store, MARCH, etd(1, 2))
    ids["PO-1 March"], ids["PO-1 March statement"] = march.document, march.statements[0].statement
    # Withdrawn: beside another statement, and as all that was said of an entity.
    mail(store, JANUARY, etd(2, 1))
    ids["PO-2 withdrawal"] = withdraw(store, [mail(store, MARCH, etd(2, 3)).statements[0].statement])
    withdraw(store, [mail(store, MARCH, etd(3, 3)).statements[0].statement])
    # Given a later date.
    mail(store, FEBRUARY, etd(4, 2))
    mail(store, JANUARY, etd(4, 1))
    [(digest,)] = store.query('select v from "document/hash" order by tx desc limit 1').rows
    redated = Document(
        digest, f"mid:{digest[:8]}", datetime(2025, 3, 31, tzinfo=UTC), "PO-4 is now 2025-05-01"
    )
    ids["PO-4 new date"] = record(store, redated, []).tx
    # One mail in two calls.
    both = etd(5, 1), (["po/number", "PO-5"], "po/status", "sent")
    ids["PO-5 first call"] = mail(store, JANUARY, *both, only=0).tx
    mail(store, JANUARY, *both, only=1)
    # Reverted, and reverted twice.
    mail(store, JANUARY, etd(6, 1))
    ids["PO-6 revert"] = store.revert(tx=mail(store, MARCH, etd(6, 3)).tx).tx
    store.revert(tx=store.revert(tx=mail(store, MARCH, etd(7, 3)).tx).tx)
    # A correction by hand.
    mail(store, JANUARY, etd(8, 1))
    write(store, etd(8, 9))
    # Erased mail: with a rival, and without. Then an erased purchase order.
    mail(store, JANUARY, etd(9, 1))
    eraser.excise(mail(store, MARCH, etd(9, 3), etd(10, 3)).document)
    mail(store, JANUARY, etd(11, 1))
    eraser.excise(["po/number", "PO-11"])


def main() -> None:
    folder = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = os.environ["FACTSTORE_HOME"] = home
        os.chdir(home)
        postgres = LocalPostgres(Path(home))
        try:
            admin = factstore.Admin(postgres.start())
            admin.init("history")
            admin.install("history", "ecom-index", "ecom-ops", "catalogue", "documents", "memory")
            ids: dict[str, Any] = {}
            with (
                admin.connect("history") as store,
                factstore.connect(admin.actor("history", "eraser", kind="excise").dsn) as eraser,
            ):
                tell_of_exports(store, eraser, ids)
                tell_of_mail(store, eraser, ids)
                remember_all(store, [Memory(Entity("Hexi", "company"), "caveat", "Blue glaze gets pinholes")])
            [version] = [found.format for found in admin.stores()]
            ids["head"] = admin.backup("history", folder / f"history-{version}.fsb", overwrite=True).tx
        finally:
            postgres.destroy()
    (folder / f"history-{version}.json").write_text(json.dumps(ids, indent=2) + "\n")


if __name__ == "__main__":
    main()
