"""One side of a comparison: reads requests as JSON lines, and answers each with its timings.

It runs in our environment or the peer's, so but for `stream` and `kinds` it uses only the calls that both SDKs have.
"""

import gc
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import factstore
import workload


def _connect() -> "factstore.Store":
    return factstore.connect(os.environ["FACTSTORE_DSN"])


_reader = cache(_connect)


def _timed(action: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def prepare() -> None:
    with _connect() as store:
        known = {row[0] for row in store.query('select v from "fs/ident"').rows}
        for spec in workload.ATTRIBUTES:
            if spec["ident"] in known:
                continue
            try:
                store.register_attribute(spec)
            except factstore.RegistrationRefused as refusal:
                near = [match.ident for found in refusal.near_matches.values() for match in found]
                store.register_attribute({**spec, "distinct_from": near})


def write(kind: str, first: int, count: int, per_transaction: int, stream: bool = False) -> dict[str, Any]:
    batches = list(workload.batches(kind, first, count, per_transaction))
    gc.freeze()  # the input is not what is measured
    each = []
    with _connect() as store:
        store.transact(batches[0][:8], dry_run=True)  # connecting and importing are not what is measured
        started = time.perf_counter()
        if stream:
            store.load(batches)
        else:
            each = [_timed(partial(store.transact, batch))[0] for batch in batches]
    # Closing waits for the counting in the background, so that counts against whoever started it.
    seconds = time.perf_counter() - started
    # It doesn't wait for the kinds' stored rows. This does, so that they take nothing from the other side's turn.
    if hasattr(store, "kinds"):
        with _connect() as again:
            again.kinds()
    with_kinds = time.perf_counter() - started
    return {"seconds": seconds, "with_kinds": with_kinds, "each": each, "facts": sum(map(len, batches))}


def ask(sql: str, as_of_the_mark: bool = False) -> dict[str, Any]:
    seconds, result = _timed(partial(_reader().query, sql, as_of=mark() if as_of_the_mark else None))
    return {"seconds": seconds, "rows": [list(map(str, row)) for row in result.rows]}


@cache
def mark() -> int:
    """The newest transaction when it is first asked for."""
    return int(ask('select max(e) from "fs/at"')["rows"][0][0])


def stats_after_a_write(number: int) -> dict[str, Any]:
    _reader().transact(workload.order_facts(number))
    return {"seconds": _timed(_reader().stats)[0]}


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


if __name__ == "__main__":
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments)), flush=True)
