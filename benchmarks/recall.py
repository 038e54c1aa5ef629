"""How long `recall` takes, from an MCP client's call to its answer, as the memory grows.

./run nox -s bench -- recall --memories 6000 100000 [--model english]

Texts are drawn from 20,000 invented words by Zipf's law. A question has four words of a stored memory.
Half of the memories belong to the project in which the questions are asked.
The model makes the vectors for the first size. Later memories borrow those, which are as slow to scan.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate, count, cycle, islice, product
from statistics import median, quantiles

import psutil

import factstore
from factstore_memory import Entity, Memory, project_key, remember_all
from memory_agent import Agent, add_options, agent_on, new_store, setting, wait_for_vectors

_VOCABULARY = 20_000
_BATCH = 2000
_QUESTIONS = 200
_THREAD_LENGTH = 20
_OPENING = "what was that about the"  # so that a model of English is asked too
_FIRST_RECALL = """
import sys, time, factstore
from factstore_memory import project_key, recall
with factstore.connect(sys.argv[1]) as store:
    start = time.perf_counter()
    assert recall(store, sys.argv[2], project=project_key("."))["memories"]
    print(1000 * (time.perf_counter() - start))
"""


def invented_memories(chance: random.Random) -> Iterator[Memory]:
    syllables = ["".join(pair) for pair in product("bdfgklmnprtvz", "aiou")]
    words = chance.sample(["".join(three) + "k" for three in product(syllables, repeat=3)], _VOCABULARY)
    # In real text the first ten ranks are stop words, which are not indexed.
    weights = list(accumulate(1 / rank for rank in range(11, 11 + _VOCABULARY)))
    projects = [Entity(f"project{name}", "project") for name in syllables]
    start = datetime.now(UTC) - timedelta(days=400)
    for number in count():
        yield Memory(
            chance.choice(projects),
            chance.choice(["context", "implementation", "learning", "caveat"]),
            " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(8, 32))),
            importance=chance.randint(3, 8) / 10,
            thread=f"thread {number // _THREAD_LENGTH}",
            occurred_at=start + timedelta(minutes=5 * number),
            project=project_key(os.curdir) if number % 2 else None,
        )


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def borrow_vectors(store: factstore.Store, memories: list[int | None]) -> None:
    """Gives these memories the vectors of earlier ones, if there are any."""
    if made := store.rows(
        "select model, encode(numbers, 'hex') from memory.vector order by random() limit 2000"
    ):
        rows = store.rows('select e, tx from "memory/content" where e = any(%s::bigint[])', [memories])
        ids, txs = (f"{{{','.join(map(str, column))}}}" for column in zip(*rows, strict=True))
        vectors = [bytes.fromhex(numbers) for _, numbers in islice(cycle(made), len(rows))]
        store.call("memory.save_vectors", made[0][0], ids, txs, vectors)


def server_seconds() -> float:
    """The processor time that the MCP server has used."""
    return sum(
        sum(child.cpu_times()[:2]) for child in psutil.Process().children() if "mcp" in child.cmdline()
    )


def first_recall(dsn: str, question: str) -> float:
    """In milliseconds, in a new process that has connected."""
    return float(subprocess.check_output([sys.executable, "-c", _FIRST_RECALL, dsn, question]))


def report(agent: Agent, dsn: str, texts: list[str], chance: random.Random) -> None:
    questions = [
        " ".join([_OPENING, *chance.sample(text.split(), 4)])
        for text in chance.choices(texts[1::2], k=_QUESTIONS)
    ]
    filling = milliseconds(partial(wait_for_vectors, agent))
    first = median(first_recall(dsn, question) for question in questions[:5])
    if not all(agent("recall", query=question)["memories"] for question in questions[:10]):
        raise SystemExit("A question that quotes a memory found nothing.")
    before = server_seconds()
    times = [milliseconds(partial(agent, "recall", query=question)) for question in questions]
    processor = 1000 * (server_seconds() - before) / len(times)
    note = partial(agent, "remember", entity_name="benchmark", entity_kind="project", layer="context")
    writes = [milliseconds(partial(note, content=f"note {len(texts)} {number}")) for number in range(50)]
    print(
        f"{len(texts):>8,} memories: recall median {median(times):.1f} ms, 95th percentile "
        f"{quantiles(times, n=20)[-1]:.1f} ms, the server's processor {processor:.1f} ms; "
        f"a process's first {first:,.0f} ms; remember median {median(writes):.1f} ms; "
        f"waited {filling / 1000:.0f} s for vectors; load average {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--memories", type=int, nargs="+", default=[6000, 100_000])
    add_options(parser)
    options = parser.parse_args()
    chance = random.Random(0)
    memories, texts = invented_memories(chance), list[str]()
    with (
        setting(options) as admin_dsn,
        new_store(admin_dsn) as dsn,
        agent_on(dsn) as agent,
    ):
        for size in sorted(options.memories):
            with factstore.connect(dsn) as store:
                while batch := list(islice(memories, min(_BATCH, size - len(texts)))):
                    stored = remember_all(store, batch)
                    borrow_vectors(store, [one.memory_id for one in stored])
                    texts += [str(memory.content) for memory in batch]
            report(agent, dsn, texts, chance)


if __name__ == "__main__":
    main()
