"""Reverts a whole load, and then the revert.

./run nox -s bench -- revert --orders 85000
"""

import argparse
import resource
import time

import factstore
import workload
from arena import server
from questions import TOTALS

_ABOUT_THE_PRESENT = [sql for sql in TOTALS.values() if "history." not in sql]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=85_000, help="85,000 log about a million facts")
    orders = parser.parse_args().orders
    with server() as dsn:
        admin = factstore.Admin(dsn)
        admin.init("shop")
        admin.install("shop", "ecom-index")
        with factstore.connect(admin.actor("shop", "importer").dsn) as store:
            store.load(workload.batches("orders", 0, orders, 1000))
            loaded = [store.query(sql).rows for sql in _ABOUT_THE_PRESENT]

            started = time.perf_counter()
            undo = store.revert(actor="importer", since=0)
            print(f"Reverted {len(undo.facts):,} facts in {time.perf_counter() - started:.0f} s.", flush=True)
            if undo.left or store.stats(namespaces=["order", "line", "shopify", "sku"]).entities:
                raise SystemExit("Some facts are still there.")

            tx, started = undo.tx, time.perf_counter()
            del undo
            store.revert(tx=tx)
            print(f"Brought them back in {time.perf_counter() - started:.0f} s.")
            if [store.query(sql).rows for sql in _ABOUT_THE_PRESENT] != loaded:
                raise SystemExit("The answers have changed.")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB.")


if __name__ == "__main__":
    main()
