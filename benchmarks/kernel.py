"""Writes and reads beside the peer, and then beside plain tables: the same facts on the same server, taking turns.

./run nox -s bench -- kernel --facts 1000000 --chart docs/performance.svg
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import Any

import psycopg

import factstore
import questions
import workload
from arena import BULK, WITH_PACKS, Contender, orders_for, server
from plain import compare_with_plain_tables
from scoreboard import Scoreboard

_SINGLES = 3000
_TURNS = 5
_ASKED = 60

Timings = dict[str, list[dict[str, Any]]]


def take_turns(sides: Sequence[Contender], requests: Iterable[Sequence[object]]) -> Timings:
    timings: Timings = {side.name: [] for side in sides}
    for turn, request in enumerate(requests):
        shift = turn % len(sides)  # nobody always goes first
        for side in (*sides[shift:], *sides[:shift]):
            own = [True] if side.name == "streamed" else []
            timings[side.name].append(side.ask(*request, *own))
    return timings


def write(sides: Sequence[Contender], kind: str, starts: range, per_transaction: int) -> Timings:
    return take_turns(sides, [("write", kind, first, starts.step, per_transaction) for first in starts])


def ask(sides: Sequence[Contender], requests: Sequence[Sequence[object]]) -> dict[str, float]:
    """Median milliseconds. Both sides must give the same answers, or their times mean nothing."""
    timings = take_turns(sides, requests)
    first, *others = ([turn.get("rows") for turn in turns] for turns in timings.values())
    if any(answers != first for answers in others) or not (any(first) or first[0] is None):
        raise SystemExit(f"The stores give different answers, or none, to: {requests[0]}")
    return {name: 1000 * median(turn["seconds"] for turn in turns) for name, turns in timings.items()}


def rates(timings: Timings, until: str = "seconds") -> dict[str, float]:
    return {name: median(t["facts"] / t[until] for t in turns) for name, turns in timings.items()}


def settle(dsn: str, sides: Sequence[Contender]) -> None:
    """Does now what Postgres would do in the background, during somebody's turn."""
    for side in sides:
        with psycopg.connect(dsn, dbname=side.name, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")
            connection.execute("CHECKPOINT")


def copy_rate(dsn: str, orders: int) -> float:
    """The limit: the same facts as text, into a table with one index, with no lookup and no check."""
    rates = []
    with psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute(
            "CREATE TABLE plain (e text, a text, v text, tx bigint); CREATE INDEX ON plain (tx)"
        )
        for tx, batch in enumerate(workload.batches("orders", 0, orders, BULK)):
            started = time.perf_counter()
            with connection.cursor().copy("COPY plain FROM STDIN") as copy:
                for fact in batch:
                    value = fact["v"]
                    copy.write_row((fact["e"][1], fact["a"], value[1] if type(value) is list else value, tx))
            rates.append(len(batch) / (time.perf_counter() - started))
    return median(rates)


def help_seconds() -> float:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name("factstore"), "--help"], capture_output=True, check=True
        )
        return time.perf_counter() - started

    return median(once() for _ in range(11))


def compare_writes(
    board: Scoreboard, dsn: str, sides: list[Contender], extras: list[Contender], orders: int
) -> None:
    turns = range(0, orders, orders // _TURNS)
    bulk = write([*sides, *extras], "orders", turns, BULK)
    figures = rates(bulk)
    board.add("Bulk load, facts/s", figures)
    board.add("Bulk load with `load`, facts/s", figures | {"ours": figures["streamed"]})
    board.add("Bulk load until the kinds are stored, facts/s", rates(bulk, "with_kinds"))
    costs = [a["seconds"] / b["seconds"] - 1 for a, b in zip(bulk["ours"], bulk["unchecked"], strict=True)]
    board.notes.append(f"Validators and personal-data rules add {median(costs):.1%} to the bulk load.")

    for extra in extras:  # or autovacuum would go on working on them
        factstore.Admin(dsn).drop(extra.name)

    [[facts]] = sides[0].ask("ask", "select count(*) from factstore.log")["rows"]
    board.notes.append(
        f"{int(facts):,} facts were logged, for {sum(t['facts'] for t in bulk['ours']):,} stated."
    )
    with psycopg.connect(dsn) as connection:
        sizes: dict[str, int] = dict(
            connection.execute("SELECT datname, pg_database_size(oid) FROM pg_database")
        )
    board.add("Bytes per fact", {s.name: sizes[s.name] / int(facts) for s in sides}, less=True)

    settle(dsn, sides)
    singles = write(sides, "orders", range(orders, orders + _SINGLES, _SINGLES // 15), 1)
    latencies = {name: 1000 * median(s for t in turns for s in t["each"]) for name, turns in singles.items()}
    board.add("One order, ms", latencies, less=True)

    def passes(*kinds: str) -> Timings:
        """A turn is over in a second or two, so five would be too few for a steady median."""
        return take_turns(sides, [("write", k, first, turns.step, BULK) for k in kinds for first in turns])

    board.add("Unchanged re-run, facts/s", rates(passes("orders", "orders", "orders")))
    take_turns(sides, [("mark",)])
    replacing = passes("refunds", "recharges", "refunds")
    board.add("Replacing values, facts/s", rates(replacing))
    board.add("Replacing until the kinds are stored, facts/s", rates(replacing, "with_kinds"))
    write(sides, "merges", range(0, 200, 200), 200)


def compare_reads(board: Scoreboard, dsn: str, sides: list[Contender], orders: int) -> None:
    settle(dsn, sides)
    numbers = range(0, 100 * _ASKED, 100)
    for label in questions.selective(0):
        asked = [("ask", questions.selective(number)[label]) for number in numbers]
        board.add(f"{label}, ms", ask(sides, asked), less=True)
    for label, sql in questions.TOTALS.items():
        board.add(f"{label}, ms", ask(sides, [("ask", sql)] * 15), less=True)
    point_reads = [("ask", questions.point_read(number), True) for number in numbers]
    board.add("As-of point read, ms", ask(sides, point_reads), less=True)
    counted = [("stats_after_a_write", orders + _SINGLES + number) for number in range(_TURNS)]
    board.add("`stats` after a write, ms", ask(sides, counted), less=True)
    board.add("Peak memory, MB", {side.name: side.ask("peak_megabytes") for side in sides}, less=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--peer-python", help="a Python that has the peer installed")
    parser.add_argument("--chart", type=Path, help="an SVG file for the ratios")
    options = parser.parse_args()
    orders, board = orders_for(options.facts), Scoreboard()

    with server() as dsn, ExitStack() as opened:

        def enter(*arguments: Any) -> Contender:
            return opened.enter_context(closing(Contender(*arguments)))

        sides = [enter("ours", dsn, WITH_PACKS)]
        if options.peer_python:
            sides.append(enter("peer", dsn, WITH_PACKS, options.peer_python))
        extras = [enter("streamed", dsn, WITH_PACKS), enter("unchecked", dsn, [["init", "--bare"]])]
        compare_writes(board, dsn, sides, extras, orders)
        compare_reads(board, dsn, sides, orders)
        compare_with_plain_tables(dsn, "ours", range(0, 100 * _ASKED, 100), 15)
        board.notes.append(f"Plain COPY takes {copy_rate(dsn, orders):,.0f} facts/s.")
    board.notes.append(
        f"factstore --help takes {help_seconds():.2f} s. This machine has {os.cpu_count()} cores."
    )
    print("", *board.notes, sep="\n")
    if options.chart:
        options.chart.write_text(board.chart())


if __name__ == "__main__":
    main()
