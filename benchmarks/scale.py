"""Ours alone, from a tenth of the facts to all of them, with no VACUUM or ANALYZE by hand.

./run nox -s bench -- scale --facts 10000000
"""

import argparse
import math
import resource
import time
from collections.abc import Callable, Iterable
from functools import partial
from statistics import median

import factstore
import questions
import workload
from arena import BULK, orders_for, server
from plain import compare_with_plain_tables
from scoreboard import shown

_SINGLES = 500


def milliseconds(actions: Iterable[Callable[[], object]]) -> float:
    def timed(action: Callable[[], object]) -> float:
        started = time.perf_counter()
        action()
        return 1000 * (time.perf_counter() - started)

    return median(map(timed, actions))


def bulk_rate(dsn: str, first: int, orders: int) -> float:
    """Making the facts is part of it here, since there are too many to make beforehand."""
    started = time.perf_counter()
    with factstore.connect(dsn) as store:
        facts = store.load(workload.batches("orders", first, orders, BULK)).facts
    return facts / (time.perf_counter() - started)


def measure(store: factstore.Store, orders: int, spare: int) -> dict[str, float]:
    """`spare` is the first of some order numbers that no load uses."""
    store.kinds()  # waits for their stored rows
    singles = workload.batches("orders", spare, _SINGLES, 1)
    figures = {"One order, ms": milliseconds(partial(store.transact, facts) for facts in singles)}
    numbers = range(0, orders // 2, orders // 100)
    for label in questions.selective(0):
        figures[f"{label}, ms"] = milliseconds(
            partial(store.query, questions.selective(n)[label]) for n in numbers
        )
    as_of = store.head() // 2
    point_reads = (partial(store.query, questions.point_read(n), as_of=as_of) for n in numbers)
    figures["As-of point read, ms"] = milliseconds(point_reads)

    def counting() -> Iterable[Callable[[], object]]:
        for facts in workload.batches("orders", spare + _SINGLES, 9, 1):
            store.transact(facts)
            yield store.stats

    figures["`stats` after a write, ms"] = milliseconds(counting())
    for label, sql in questions.TOTALS.items():
        try:
            figures[f"{label}, ms"] = milliseconds([partial(store.query, sql)] * 3)
        except factstore.QueryError as error:
            if "time limit" not in str(error):
                raise
            figures[f"{label}, ms"] = math.inf
    return figures | {"Peak memory, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--facts", type=int, default=10_000_000)
    tenth = orders_for(parser.parse_args().facts // 10)
    with server() as admin_dsn:
        admin = factstore.Admin(admin_dsn)
        admin.init("shop")
        admin.install("shop", "ecom-index")
        dsn = admin.actor("shop", "importer").dsn
        with factstore.connect(dsn) as store:
            small = {"Bulk load of the last tenth, facts/s": bulk_rate(dsn, 0, tenth)}
            store.load(workload.batches("refunds", 0, tenth // 5, BULK))
            store.load(workload.batches("merges", 0, 200, 200))
            small |= measure(store, tenth, 10 * tenth)
            bulk_rate(dsn, tenth, 8 * tenth)
            large = {"Bulk load of the last tenth, facts/s": bulk_rate(dsn, 9 * tenth, tenth)}
            large |= measure(store, 10 * tenth, 10 * tenth + 1000)
            facts = sum(usage.values for usage in store.stats().attributes)
        [size] = [found.bytes for found in admin.stores()]
        compare_with_plain_tables(admin_dsn, "shop", range(0, 5 * tenth, tenth // 10), 5)
    print(f"\n| | A tenth | {facts:,} values |\n|---|---|---|")
    for label, figure in small.items():
        cells = [shown(one) if one < math.inf else "Over the time limit" for one in (figure, large[label])]
        print(f"| {label} | {' | '.join(cells)} |")
    print(f"\nThe store takes {(size or 0) / 1e9:.1f} GB.")


if __name__ == "__main__":
    main()
