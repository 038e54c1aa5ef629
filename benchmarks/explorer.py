"""How long the explorer's pages take on a large store.

./run nox -s bench -- explorer --facts 1000000
"""

import argparse
import hashlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.client import HTTPConnection
from statistics import median
from urllib.parse import quote, urlsplit

import psutil
import psycopg

import factstore
import workload
from arena import BULK, orders_for, server


def citing_files(orders: int) -> Iterator[list[workload.Fact]]:
    for number, facts in enumerate(workload.batches("orders", 0, orders, BULK)):
        file = ["document/hash", hashlib.sha256(bytes(number)).hexdigest()]
        issued = {"e": file, "a": "document/issued_at", "v": workload.moment(number * BULK)}
        yield [*facts, issued, {"e": "tmp:tx", "a": "core/evidence", "v": file}]


def fetch(url: str, link: str) -> None:
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc)
    connection.request("GET", f"{link}&{address.query}")
    response = connection.getresponse()
    if not response.read() or response.status != 200:
        raise SystemExit(f"{link} gave {response.status}.")


def processor_seconds(explorer: psutil.Process, postgres: psutil.Process) -> float:
    """Of the explorer and all of Postgres. Unlike the time that passes, it hardly depends on what else is running."""
    total = 0.0
    for process in (explorer, postgres, *postgres.children()):
        with suppress(psutil.NoSuchProcess):  # its parent has its time now
            total += sum(process.cpu_times()[:4])
    return total


def measured(
    url: str,
    link: str,
    explorer: psutil.Process,
    postgres: psutil.Process,
    times: int = 5,
    prepare: Callable[[], object] = lambda: None,
) -> str:
    elapsed, used = [], []
    for _ in range(times):
        prepare()
        before, start = processor_seconds(explorer, postgres), time.perf_counter()
        fetch(url, link)
        elapsed.append(time.perf_counter() - start)
        used.append(processor_seconds(explorer, postgres) - before)
    return f"{1000 * median(elapsed):,.0f} ({1000 * median(used):,.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--facts", type=int, default=1_000_000)
    orders = orders_for(parser.parse_args().facts)
    with server() as dsn:
        admin = factstore.Admin(dsn)
        admin.init("shop")
        admin.install("shop", "ecom-index")
        importer = admin.actor("shop", "importer").dsn
        with factstore.connect(importer) as store:
            written = store.load(citing_files(orders)).transactions
            order, sku, actor = store.resolve(
                [workload.order(7), ["sku/code", "MUG-007"], ["fs/name", "importer"]]
            )
        with psycopg.connect(dsn) as connection:
            postgres = psutil.Process(psutil.Process(connection.info.backend_pid).ppid())

        def write() -> None:
            time.sleep(2)  # for the search for duplicates that the last request has started
            with factstore.connect(importer) as store:
                store.put({"sku/code": "MUG-007", "sku/title": f"Mug {store.head()}"})

        pages = {
            "Map": "/?",
            "A kind's table": "/kind?name=shopify/order_id",
            "Its count alone": "/kind/count?name=shopify/order_id",
            "What links to a SKU": f"/kind?attribute=line/sku&to={sku}",
            "An order": f"/entity/{order}?",
            "A SKU on many lines": f"/entity/{sku}?",
            "Review": "/review?",
            "Activity": "/activity?",
            "An actor's runs": f"/activity?actor={actor}",
            "A bulk transaction": f"/transaction/{written[0]}?",
            "Search for a key": f"/search?q={workload.order(7)[1]}",
            "Search that finds thousands": "/search?q=500",
            "Search that finds nothing": "/search?q=zzz",
            "SQL, a total by status": "/sql?sql="
            + quote('select v, count(*) from "order/status" group by 1'),
        }
        halfway = quote(workload.moment(orders // 2))
        times = ["", f"&time=as_of&when={written[len(written) // 2]}", f"&time=known_at&when={halfway}"]
        command = [sys.executable, "-m", "factstore", "explore"]
        environment = {**os.environ, "FACTSTORE_DSN": admin.actor("shop", "viewer", kind="read-only").dsn}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as explorer:
            try:
                assert explorer.stdout is not None
                url = explorer.stdout.readline().strip()
                processes = psutil.Process(explorer.pid), postgres
                fetch(url, "/?")
                print(f"The review queue, at first: {measured(url, '/review?', *processes, times=1)}")
                for title, link in (
                    ("The review queue", "/review?"),
                    ("Its duplicates", "/review?kind=duplicate"),
                ):
                    print(f"{title}, after a write: {measured(url, link, *processes, prepare=write)}")
                print(
                    "| Page, ms (processor ms) | Now | As stored halfway | As known halfway |\n|---|---|---|---|"
                )
                for title, link in pages.items():
                    figures = (measured(url, link + then, *processes) for then in times)
                    print(f"| {title} | {' | '.join(figures)} |", flush=True)
            finally:
                explorer.terminate()


if __name__ == "__main__":
    main()
