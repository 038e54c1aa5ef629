"""Syncs e-invoices and bank statements, repeats that with nothing new, and asks what is owed.

./run nox -s bench -- invoices --invoices 10000 --lines 50000
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from statistics import median

import factstore
from arena import server
from factstore_payables import owed

_EXAMPLE = (Path(__file__).parents[1] / "examples/invoices/birkholz-R-100.xml").read_text()
_START = date(2024, 1, 1)
_STEPS = 4


def _name(chance: random.Random) -> str:
    return " ".join("".join(chance.choices("abdeiklmnoprstu", k=7)).capitalize() for _ in range(2))


def write_files(folder: Path, step: int, invoices: int, lines: int) -> Decimal:
    """A quarter of a year's files from 500 suppliers. Four invoices in five are paid. Returns what stays open."""
    suppliers = [_name(random.Random(number)) for number in range(500)]
    chance, rows, unpaid = random.Random(step), [], Decimal(0)

    def day() -> date:
        return _START + timedelta(90 * step + chance.randrange(90))

    for number in range(step * invoices, (step + 1) * invoices):
        seller, net, issued = (
            chance.choice(suppliers),
            Decimal(5 * chance.randrange(200, 90_000)) / 100,
            day(),
        )
        values = {"R-100": f"R-{number + 1000}", "Birkholz Druck": seller, "2026-03-02": str(issued)}
        values |= {
            ">500.00<": f">{net:.2f}<",
            ">100.00<": f">{net / 5:.2f}<",
            ">600.00<": f">{net * 6 / 5:.2f}<",
        }
        parts = re.split(f"({'|'.join(values)})", _EXAMPLE)
        (folder / f"{number}.xml").write_text("".join(values.get(part, part) for part in parts))
        if chance.random() < 0.8:
            rows.append(f"{issued},SEPA {seller.upper()} RE R-{number + 1000},{-net * 6 / 5:.2f},EUR")
        else:
            unpaid += net * 6 / 5
    while len(rows) < lines:
        text = f"CARD {_name(chance).upper()} {chance.randrange(10_000)}"
        rows.append(f"{day()},{text},{Decimal(chance.randrange(-50_000, 20_000) or 1) / 100:.2f},EUR")
    (folder / f"bank-{step}.csv").write_text(
        "\n".join(["Date,Description,Amount,Currency", *sorted(rows), ""])
    )
    return unpaid


def seconds(run: Callable[[], object], turns: int = 1) -> float:
    times = []
    for _ in range(turns):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--invoices", type=int, default=10_000)
    parser.add_argument("--lines", type=int, default=50_000)
    given = parser.parse_args()
    with server() as dsn, tempfile.TemporaryDirectory() as home:
        (folder := Path(home, "inbox")).mkdir()
        os.environ["FACTSTORE_HOME"] = home
        (admin := factstore.Admin(dsn)).init("firm")
        admin.install("firm", "payables")
        os.environ["FACTSTORE_DSN"] = admin.actor("firm", "benchmark").dsn

        def command(*arguments: object) -> Callable[[], object]:
            words = [sys.executable, "-m", "factstore", *map(str, arguments)]
            return lambda: subprocess.run(words, check=True, capture_output=True)

        wanted = Decimal(0)
        for step in range(_STEPS):
            wanted += write_files(folder, step, given.invoices // _STEPS, given.lines // _STEPS)
            if step == 0:  # the store learns the layout from a few lines
                rows = (folder / "bank-0.csv").read_text().splitlines(keepends=True)
                (sample := Path(home, "bank.csv")).write_text("".join(rows[:50]))
                command("profile", sample, "--save", Path(home, "bank.toml"))()
                command("catalogue", sample, "--mapping", Path(home, "bank.toml"))()
            print(f"sync of quarter {step + 1}: {seconds(command('sync', folder)):.1f} s", flush=True)
        print(f"sync with nothing new: {seconds(command('sync', folder), 3):.2f} s")
        with factstore.connect() as store:
            if (found := owed(store)["totals"]) != {"EUR": wanted}:
                raise SystemExit(f"owed gives {found}, and the files {wanted}")
            print(f"owed, asked again: {seconds(lambda: owed(store), 5):.2f} s")
            times = []
            for turn in range(5):
                store.put({"trade_party/name": f"Newcomer {turn}"})
                times.append(seconds(lambda: owed(store)))
            print(f"owed, after a write: {median(times):.2f} s")
        print(f"owed, as a command: {seconds(command('owed'), 5):.2f} s")


if __name__ == "__main__":
    main()
