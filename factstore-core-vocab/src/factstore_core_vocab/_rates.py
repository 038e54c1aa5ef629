"""Exchange rates: the checks on them, and recording one. Which rate applies on a day is the SQL function core.rate."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from factstore import Batch, Store

from ._currencies import check_currency

KEY, RATE = "core/rate_key", "core/rate"
PARTS = ("core/rate_from", "core/rate_to", "core/rate_on")
_KEY = re.compile(r"([A-Z]{3})/([A-Z]{3})/([0-9]{4}-[0-9]{2}-[0-9]{2})")
_EXAMPLE = "CNY/USD/2026-03-01"


def _parts_of(key: str) -> tuple[str, str, date] | None:
    found = _KEY.fullmatch(key)
    if not found or found[1] == found[2] or check_currency(found[1]) or check_currency(found[2]):
        return None
    try:
        return found[1], found[2], date.fromisoformat(found[3])
    except ValueError:
        return None


def check_key(key: str) -> str | None:
    if _parts_of(key):
        return None
    return f"it must be two different ISO 4217 codes and a day, such as {_EXAMPLE} (not RMB)"


def check_rate(rate: Decimal) -> str | None:
    return None if rate > 0 else "it must be above zero"


def require_agreement(batch: Batch) -> Iterator[tuple[int, str]]:
    """A rate's currencies and day must be there, and be its key's, or the kind and core.rate would disagree."""
    if batch.is_revert:
        return
    asserted = [(index, fact) for index, fact in batch.facts(KEY, RATE, *PARTS) if fact.op == "assert"]
    references = list({fact.e for _, fact in asserted})
    ids = dict(zip(references, batch.reader.resolve(references), strict=True))
    stored = batch.reader.values(filter(None, ids.values()), KEY)
    keys: dict[Any, str] = {given: stored[e][0] for given, e in ids.items() if e in stored}
    keys |= {given: given[1] for given in references if isinstance(given, tuple) and given[0] == KEY}
    keys |= {fact.e: fact.v for _, fact in asserted if fact.a == KEY}

    written: dict[str, dict[str, tuple[int, Any]]] = defaultdict(dict)
    for index, fact in asserted:
        if fact.e in keys:
            written[keys[fact.e]][fact.a] = index, fact.v
        else:
            yield index, f'{fact.a} belongs on an entity with a {KEY}. Name it as ["{KEY}", "{_EXAMPLE}"].'

    holders = dict(zip(written, batch.reader.resolve([[KEY, key] for key in written]), strict=True))
    held = {a: batch.reader.values(filter(None, holders.values()), a) for a in PARTS}
    for key, values in written.items():
        missing = []
        for a, wanted in zip(PARTS, _parts_of(key) or (), strict=False):
            if a in values and values[a][1] != wanted:
                yield values[a][0], f"{a} of the rate {key} must be {wanted}. Another rate takes another key."
            elif a not in values and held[a].get(holders[key] or 0) != [wanted]:
                missing.append(f"{a} {wanted}")
        if missing and (fact_of := values.get(RATE) or values.get(KEY)):
            yield fact_of[0], f"the rate {key} also needs {', '.join(missing)}. Add them to this call."


def record_rate(store: Store, source: str, target: str, day: date, rate: str) -> int | None:
    parts = dict(zip(PARTS, (source, target, day), strict=True))
    return store.put({KEY: f"{source}/{target}/{day}", **parts, RATE: rate}).tx
