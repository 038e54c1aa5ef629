"""Awkward shapes of use: a fresh store, a hot value, many writers, reads during a load, and 2,000 attributes.

./run nox -s bench -- edges
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import count, takewhile
from statistics import quantiles

import factstore
import questions
import workload
from arena import BULK, WITH_PACKS, Contender, server
from scale import milliseconds

_WRITERS = 8


def asking(store: factstore.Store, number: int) -> float:
    """The slowest of the selective questions."""
    return max(milliseconds([partial(store.query, sql)]) for sql in questions.selective(number).values())


def spread(each: list[float]) -> str:
    cuts = quantiles(each, n=100, method="inclusive")
    return f"median {cuts[49]:.0f} ms, 99th percentile {cuts[98]:.0f} ms"


def one_order(store: factstore.Store, first: int) -> float:
    return milliseconds(partial(store.transact, facts) for facts in workload.batches("orders", first, 300, 1))


def fresh_store(store: factstore.Store) -> Iterator[str]:
    yield f"One order in an empty store | {one_order(store, 0):.1f} ms"
    slowest = []
    for number, facts in enumerate(workload.batches("orders", 1000, 20 * BULK, BULK), 1):
        store.transact(facts)
        slowest.append(asking(store, number * BULK))
    yield f"Slowest selective question, asked after each of the first 20 bulk writes | {max(slowest):.0f} ms"


def hot_value(store: factstore.Store) -> Iterator[str]:
    def replacing(first: int, times: int) -> float:
        facts = ({"e": workload.order(0), "a": "order/total", "v": n} for n in range(first, first + times))
        return milliseconds(partial(store.transact, [fact]) for fact in facts)

    first, _, last = replacing(0, 500), replacing(500, 9000), replacing(9500, 500)
    yield f"Replacing one value: the first 500 times, and the last 500 of 10,000 | {first:.1f} ms, {last:.1f} ms"
    sql = questions.point_read(0).replace("order/status", "order/total")
    middle = store.head() - 5000
    now, then = (milliseconds([partial(store.query, sql, as_of=as_of)] * 21) for as_of in (None, middle))
    yield f"Reading it: now, and as of halfway | {now:.1f} ms, {then:.1f} ms"


def crowd(dsn: str, store: factstore.Store) -> Iterator[str]:
    with ExitStack() as opened:
        writers = [opened.enter_context(closing(Contender(store.name, dsn, []))) for _ in range(_WRITERS)]
        started = time.perf_counter()
        for place, writer in enumerate(writers):
            writer.send("write", "orders", 30_000 + 500 * place, 500, 1)
        each = [1000 * seconds for writer in writers for seconds in writer.answer()["each"]]
        rate = len(each) / (time.perf_counter() - started)
        yield f"Eight writers, one order a call | {rate:.0f} orders/s; {spread(each)}"

        writers[0].send("write", "orders", 40_000, 40 * BULK, BULK)
        last = [workload.order(40_000 + 40 * BULK - 1)]
        while store.resolve([workload.order(40_000)]) == [None]:
            time.sleep(0.05)
        loading = takewhile(lambda _: store.resolve(last) == [None], count(1000))
        each = [asking(store, number) for number in loading]
        writers[0].answer()
        yield f"Slowest selective question during a bulk load | {spread(each)}"


def many_attributes(store: factstore.Store) -> Iterator[str]:
    words = [hashlib.sha256(bytes(n)).hexdigest()[:12] for n in range(2000)]
    specs = [
        {"ident": f"n{word[:3]}/a{word}", "type": "string", "doc": f"Holds {word[::-1]}."} for word in words
    ]
    seconds = milliseconds([partial(store.register_attribute, specs)]) / 1000
    store.transact({"e": f"tmp:{n}", "a": spec["ident"], "v": "x"} for n, spec in enumerate(specs))
    yield f"Registering 2,000 attributes in one call | {seconds:.0f} s"
    times = f"{one_order(store, 90_000):.1f} ms, {asking(store, 1500):.1f} ms"
    yield f"With those: one order, and the slowest selective question | {times}"
    calls = (
        store.stats,
        partial(store.search_attributes, "order total"),
        partial(store.entity, workload.order(5)),
    )
    times = ", ".join(f"{milliseconds([call] * 5):.0f} ms" for call in calls)
    yield f"With those: `stats`, `search_attributes` and `entity` | {times}"


def main() -> None:
    print("| Case | Result |\n|---|---|")
    with server() as dsn:
        Contender("shop", dsn, WITH_PACKS).close()
        admin = factstore.Admin(dsn)
        with factstore.connect(admin.actor("shop", "agent").dsn) as store:
            for case in (fresh_store(store), hot_value(store), crowd(dsn, store), many_attributes(store)):
                for line in case:
                    print(f"| {line} |", flush=True)


if __name__ == "__main__":
    main()
