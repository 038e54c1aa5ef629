"""What claims cost: bytes, reloads, known_at, daily exports, recordings side by side, and plain writes.

./run nox -s bench -- claims
./run nox -s bench -- claims reload --rows 100000

A checkout that has no claims can run it too, and skips what it cannot do.
"""

import argparse
import csv
import inspect
import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import psycopg

import factstore
import factstore_catalogue
import factstore_documents
import workload
from arena import BULK, server
from catalogue import write_export
from factstore import Store

HAS_SOURCES = "source" in inspect.signature(Store.transact).parameters

_EARLIER, _LATER, _BETWEEN = "2025-06-01", "2025-07-01", "2025-06-15"
_FACTS_PER_ROW = 9.5  # of an orders export
_REPEATS = 9

Recording = tuple[factstore_documents.Document, list[dict[str, Any]]]


@dataclass
class Bench:
    dsn: str
    folder: Path
    sizes: argparse.Namespace

    @contextmanager
    def store(self) -> Iterator[Store]:
        admin = factstore.Admin(self.dsn)
        admin.init("shop")
        try:
            admin.install("shop", "ecom-index")
            self.credential = admin.actor("shop", "benchmark").dsn
            with factstore.connect(self.credential) as store:
                yield store
        finally:
            admin.drop("shop")

    def bytes_used(self, store: Store) -> int:
        """After a vacuum and with the kinds' rows stored, which would otherwise come at some time of their own."""
        store.kinds()
        [[database]] = store.query("select current_database()").rows
        with psycopg.connect(self.dsn, dbname=database, autocommit=True) as connection:
            connection.execute("VACUUM")
            [(size,)] = connection.execute("SELECT pg_database_size(current_database())")
        return int(size)

    def orders(self, rows: int) -> tuple[Path, Path]:
        """Two files with the same rows. A blank line at the end gives the second another hash."""
        first, second = self.folder / "orders.csv", self.folder / "orders-again.csv"
        write_export(first, rows)
        write_export(second, rows)
        with second.open("a", newline="") as file:
            file.write("\r\n")
        return first, second

    def customers(self, day: int, addresses: dict[int, str]) -> Path:
        with (path := self.folder / f"customers-{day}.csv").open("w", newline="") as file:
            out = csv.writer(file)
            out.writerow(["Customer ID", "Email", "Accepts Email Marketing", "Note"])
            out.writerows([7_000_000_000 + n, address, "no", day] for n, address in addresses.items())
        return path

    def recording(self, numbers: Sequence[int], status: str = "sent", day: str = _EARLIER) -> Recording:
        """A text that gives some purchase orders a status, and a statement for each."""
        quotes = {number: f"PO-{number} is {status}." for number in numbers}
        path = self.folder / f"{status}-{numbers[0]}.eml"
        dated = f"{date.fromisoformat(day):%a, %d %b %Y} 09:00:00 +0000"
        headers = f"From: sales@example.com\nDate: {dated}\nMessage-ID: <{path.stem}@example.com>\nSubject: Orders\n\n"
        path.write_text(headers + "\n".join(quotes.values()))
        return factstore_documents.open_document(path), [
            {"e": ["po/number", f"PO-{number}"], "a": "po/status", "v": status, "quote": quote}
            for number, quote in quotes.items()
        ]


def show(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def expect(what: str, found: object, right: object) -> None:
    if found != right:
        raise SystemExit(f"Wrong answer for {what}: {found!r}, and not {right!r}.")


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def count(store: Store, *idents: str) -> int:
    return sum(store.query(f'select count(*) from "{ident}"').rows[0][0] for ident in idents)


def load(store: Store, path: Path, day: str) -> None:
    expect(f"whether {path.name} loaded", factstore_catalogue.load(store, path, exported_at=day).ok, True)


def record(store: Store, recording: Recording) -> None:
    factstore_documents.record(store, *recording)


def addresses_of(customers: int) -> dict[int, str]:
    return {number: f"buyer{number}@example.com" for number in range(customers)}


def confirmed_bytes(bench: Bench) -> None:
    def measure(what: str, store: Store, idents: Iterable[str], again: Callable[[], object]) -> None:
        counting = partial(count, store, *idents)
        values, before = counting(), bench.bytes_used(store)
        again()
        grown = bench.bytes_used(store) - before
        expect(f"the values after {what}", counting(), values)
        show(f"Bytes for each of {values:,} confirmed values: {what}", f"{grown / values:.1f}")

    size = bench.sizes.records
    with bench.store() as store:
        first, second = bench.orders(size)
        load(store, first, _EARLIER)
        prefixes = ("order/", "line/", "shopify/order_", "sku/code", "core/currency", "core/part_of")
        idents = [ident for ident in store.attributes() if ident.startswith(prefixes)]
        measure("an orders export", store, idents, partial(load, store, second, _LATER))
    with bench.store() as store:
        load(store, bench.customers(1, addresses_of(size)), _EARLIER)
        again = partial(load, store, bench.customers(2, addresses_of(size)), _LATER)
        measure("a customers export", store, ["shopify/customer_id"], again)
    if not HAS_SOURCES:
        show("Bytes for each confirmed value: shuffled `transact`", "skipped")
        return
    with bench.store() as store:
        names = ["colour", "finish", "glaze", "handle", "lid", "maker", "origin", "pattern", "rim", "shape"]
        idents = [f"mug/{name}" for name in names]
        store.register_attribute(
            [{"ident": f"mug/{name}", "type": "string", "doc": f"Its {name}."} for name in names]
        )

        def state(numbers: Sequence[int], day: str) -> None:
            for start in range(0, len(numbers), BULK):
                facts = [
                    {"e": ["sku/code", f"MUG-{number}"], "a": ident, "v": f"kind {number % 97}"}
                    for number in numbers[start : start + BULK]
                    for ident in idents
                ]
                store.transact(facts, source=["document/hash", day.replace("-", "") * 8], issued_at=day)

        state(range(size), _EARLIER)
        shuffled = random.Random(0).sample(range(size), size)
        measure(
            f"shuffled `transact`, {BULK:,} records a call", store, idents, partial(state, shuffled, _LATER)
        )


def reload(bench: Bench) -> None:
    rows = bench.sizes.rows
    first, second = bench.orders(rows)
    with bench.store() as store:
        for what, path, day in [
            ("first load", first, _EARLIER),
            ("the same file again", first, _EARLIER),
            ("the same rows as a later export", second, _LATER),
        ]:
            taken = seconds(partial(load, store, path, day))
            expect(f"the lines after {what}", count(store, "line/quantity"), rows)
            show(f"Seconds for {rows:,} rows of orders: {what}", f"{taken:.1f}")


def time_known(store: Store, where: str, questions: dict[str, tuple[str, object]]) -> None:
    for what, (sql, right) in questions.items():
        times: list[float] = []
        try:
            while len(times) < _REPEATS and sum(times) < 15:
                started = time.perf_counter()
                found = store.query(sql, known_at=_BETWEEN).rows
                times.append(time.perf_counter() - started)
                expect(what, found, [[right]])
        except factstore.QueryError as error:
            show(f"Median ms of `known_at` {where}: {what}", f"failed: {str(error).splitlines()[0]}")
        else:
            show(f"Median ms of `known_at` {where}: {what}", f"{1000 * median(times):,.0f}")


def about_one(store: Store, key: str, name: str, ident: str, right: str) -> dict[str, tuple[str, object]]:
    [e] = store.resolve([[key, name]])
    return {
        "one entity by its key": (
            f"""select s.v from "{key}" k join "{ident}" s using (e) where k.v = '{name}'""",
            right,
        ),
        "one entity by `e`": (f'select v from "{ident}" where e = {e}', right),
        "one entity through `facts`": (
            f"select max(v) filter (where a = '{ident}') from facts where e = {e}",
            right,
        ),
    }


def known_in_statements(bench: Bench) -> None:
    orders = bench.sizes.statements // 2
    with bench.store() as store:
        for status, day in (("sent", _EARLIER), ("ready", _LATER)):
            for start in range(0, orders, 100):
                record(store, bench.recording(range(start, min(orders, start + 100)), status, day))
        questions = about_one(store, "po/number", "PO-7", "po/status", "sent")
        questions["a count over one attribute"] = (
            """select count(*) from "po/status" where v = 'sent'""",
            orders,
        )
        time_known(store, f"at {2 * orders:,} statements", questions)


def known_in_exports(bench: Bench) -> None:
    first, second = bench.orders(round(bench.sizes.facts / _FACTS_PER_ROW))
    second.write_bytes(second.read_bytes().replace(b",paid,", b",refunded,", 100))
    with first.open(newline="") as file:
        total = sum(Decimal(row["Total"] or 0) for row in csv.DictReader(file))
    with bench.store() as store:
        load(store, first, _EARLIER)
        load(store, second, _LATER)
        questions = about_one(store, "shopify/order_name", "#7", "order/status", "paid")
        questions["a total over one attribute"] = 'select sum(v) from "order/total"', total
        facts = sum(usage.values for usage in store.stats(limit=1000).attributes)
        time_known(store, f"at {facts:,} facts from two exports", questions)


def daily(bench: Bench) -> None:
    size, chance = bench.sizes.customers, random.Random(0)
    addresses = addresses_of(size)
    with bench.store() as store:
        for day in range(1, 21):
            path = bench.customers(day, addresses)
            taken = seconds(partial(load, store, path, str(date.fromisoformat(_EARLIER) + timedelta(day))))
            expect(f"the customers on day {day}", count(store, "shopify/customer_id"), size + 5 * (day - 1))
            if day in (2, 20):
                show(f"Seconds for daily export {day} of {size:,} customers", f"{taken:.2f}")
            if day == 1:
                del addresses[0]  # so that one is only in the first file
            for number in (*chance.sample(range(1, size), 5), *range(size + 5 * (day - 1), size + 5 * day)):
                addresses[number] = f"buyer{number}-{day}@example.com"


def beside_a_stream(bench: Bench) -> None:
    size, stop = bench.sizes.large, threading.Event()
    with bench.store() as store, factstore.connect(bench.credential) as other, ThreadPoolExecutor(1) as pool:

        def stream() -> int:
            written = 0
            while not stop.is_set():
                record(other, bench.recording([10 * size + written]))
                written += 1
            return written

        alone = seconds(partial(record, store, bench.recording(range(size))))
        show(f"Seconds for a `record` of {size:,} statements, alone", f"{alone:.2f}")
        large = bench.recording(range(size, 2 * size))
        small, recorded = pool.submit(stream), 2 * size
        try:
            figure = f"{seconds(partial(record, store, large)):.2f}"
        except factstore.FactstoreError as error:
            figure, recorded = f"failed: {str(error).splitlines()[0]}", size
        finally:
            stop.set()
        expect("the statuses recorded", small.result() + recorded, count(store, "po/status"))
        show(f"The same beside a stream of {small.result():,} small ones", figure)


def thirty_at_once(bench: Bench) -> None:
    with bench.store() as store, ExitStack() as stack, ThreadPoolExecutor(30) as pool:
        writers = [stack.enter_context(factstore.connect(bench.credential)) for _ in range(30)]

        def round_from(first: int, each: Callable[..., Iterable[None]]) -> float:
            recordings = [
                bench.recording(range(start, start + 10)) for start in range(first, first + 300, 10)
            ]
            return seconds(lambda: list(each(record, writers, recordings)))

        round_from(0, map)  # each connection's first call prepares its plans
        in_turn, at_once = round_from(300, map), round_from(600, pool.map)
        expect("the statuses recorded", count(store, "po/status"), 900)
    show("Seconds for thirty unrelated recordings in turn", f"{in_turn:.2f}")
    show("The same at once", f"{at_once:.2f}")


def plain_writes(bench: Bench) -> None:
    size = max(1, bench.sizes.records // BULK) * BULK
    with bench.store() as store:
        load(store, bench.orders(size)[0], _EARLIER)
        record(store, bench.recording(range(100)))
        before, first = count(store, "order/total"), 10 * size  # past the export's order IDs
        singles = list(workload.batches("orders", first, 300, 1))
        one = median(seconds(partial(store.transact, facts)) for facts in singles)
        show("Median ms for one plain order, among sources", f"{1000 * one:.2f}")
        batches = list(workload.batches("orders", first + 300, size, BULK))
        taken = seconds(partial(store.load, batches))
        expect("the orders written", count(store, "order/total") - before, 300 + size)
        show(
            f"Facts/s for {size:,} plain orders in bulk, among sources",
            f"{size * workload.FACTS_PER_ORDER / taken:,.0f}",
        )


CASES = {
    "bytes": confirmed_bytes,
    "reload": reload,
    "known-statements": known_in_statements,
    "known-exports": known_in_exports,
    "daily": daily,
    "stream": beside_a_stream,
    "thirty": thirty_at_once,
    "plain": plain_writes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", help=f"by default, all of: {', '.join(CASES)}")
    parser.add_argument("--records", type=int, default=50_000, help="for bytes and plain")
    parser.add_argument("--rows", type=int, default=1_000_000, help="for reload")
    parser.add_argument("--statements", type=int, default=50_000, help="for known-statements")
    parser.add_argument("--facts", type=int, default=1_000_000, help="for known-exports")
    parser.add_argument("--customers", type=int, default=20_000, help="for daily")
    parser.add_argument("--large", type=int, default=2_000, help="statements, for stream")
    sizes = parser.parse_args()
    if unknown := set(sizes.cases) - CASES.keys():
        parser.error(f"there is no case {min(unknown)}. The cases: {', '.join(CASES)}")
    print("| Measure | Figure |\n|---|---|")
    with server() as dsn:
        for name in sizes.cases or CASES:
            with tempfile.TemporaryDirectory() as folder:
                CASES[name](Bench(dsn, Path(folder), sizes))


if __name__ == "__main__":
    main()
