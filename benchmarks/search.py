"""Records documents, and searches the archive for rare words, common ones, codes and Chinese.

./run nox -s bench -- search --documents 10000
"""

import argparse
import hashlib
import os
import random
import tempfile
import time
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from statistics import median

import factstore
from arena import server
from factstore_documents import Document, record, search

_COMMON = "the order carton vessel sample invoice deposit balance inspection 交期 货柜 样品".split()  # noqa: SIM905
_QUESTIONS = {
    "A word in one document": "Which document mentions Glacier?",
    "A code": "po-4711",
    "A word in nearly all": "invoices",
    "Three words in nearly all": "deposit balance invoice",
    "The same, and one in none": "deposit balance invoice zirconium",
    "Chinese, in most": "货柜的交期",
}


def document(number: int, chance: random.Random, words: list[str], weights: list[float]) -> Document:
    """About 300 words, whose frequencies follow Zipf's law."""
    lines = [" ".join(chance.choices(words, cum_weights=weights, k=12)) for _ in range(25)]
    text = "\n".join([f"About PO-{number}", *lines, "The Glacier glaze is late." * (number == 77)])
    issued_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    return Document(
        hashlib.sha256(text.encode()).hexdigest(), f"mid:{number}", issued_at, text, title=f"PO-{number}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000)
    count, chance = parser.parse_args().documents, random.Random(1)
    words = _COMMON + ["".join(chance.choices("abdeiklmnoprstu", k=7)) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    with server() as dsn, tempfile.TemporaryDirectory() as home:
        os.environ["FACTSTORE_HOME"] = home
        (admin := factstore.Admin(dsn)).init("shop")
        with factstore.connect(admin.actor("shop", "benchmark").dsn) as store:
            start = time.perf_counter()
            for number in range(count):
                record(store, document(number, chance, words, weights), [])
            print(
                f"Recording {count:,} documents: {1000 * (time.perf_counter() - start) / count:.1f} ms each"
            )
            for name, question in _QUESTIONS.items():
                times = []
                for _ in range(15):
                    start = time.perf_counter()
                    matches = search(store, question)
                    times.append(time.perf_counter() - start)
                print(f"{name:<30}{1000 * median(times):>8.1f} ms, {len(matches)} matches")


if __name__ == "__main__":
    main()
