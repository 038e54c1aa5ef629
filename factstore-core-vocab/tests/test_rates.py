"""Exchange rates: their checks, the rule for which applies, and the command."""

import json
import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

import factstore

ASKED = """
    select a, b, day::date, round(r.rate, 12), r.key, r.rate_on
    from unnest('{USD,CNY,EUR}'::text[]) a, unnest('{USD,CNY,EUR}'::text[]) b
    cross join generate_series(date '2026-02-28', '2026-03-12', '1 day') day
    left join core.rate(a, b, day::date) r on true
"""


def rate(key, value):
    source, target, day = key.split("/")
    parts = {"core/rate_from": source, "core/rate_to": target, "core/rate_on": day}
    return {"core/rate_key": key, **parts, "core/rate": value}


def applying(rates, source, target, day):
    if source == target:
        return [1, None, None]
    for earlier in (day - timedelta(days) for days in range(20)):
        for key, power in ((f"{source}/{target}/{earlier}", 1), (f"{target}/{source}/{earlier}", -1)):
            if key in rates:
                return [round(rates[key] ** power, 12), key, earlier]
    return [None, None, None]


def test_the_latest_direct_or_inverse_rate_applies_as_of_and_known_at(store, connect_as):
    chance, rates, stages = random.Random(1), {}, []
    for month in (4, 5, 6):
        for _ in range(4):
            pair = chance.choice(["USD/CNY", "CNY/USD", "EUR/USD"])
            rates[f"{pair}/2026-03-{chance.choice([1, 4, 5, 10]):02}"] = Decimal(chance.randint(1, 900)) / 100
        source = ["document/hash", str(month) * 64]
        tx = store.put(
            [rate(*item) for item in rates.items()], source=source, issued_at=date(2026, month, 1)
        ).tx
        stages += [({"as_of": tx}, dict(rates)), ({"known_at": date(2026, month, 15)}, dict(rates))]
    reader = connect_as("reader", "read-only")
    for when, held in [*stages, ({}, rates), ({"known_at": "2026-01-01"}, {})]:
        rows = reader.query(ASKED, **when).rows
        assert len(rows) == 9 * 13
        assert [row[3:] for row in rows] == [applying(held, *row[:3]) for row in rows]
    assert reader.query("select count(*) from kinds.exchange_rates where rate_from <> rate_to").rows == [
        [len(rates)]
    ]
    for unknown in (None, "USD", "2026-04-01"), ("CNY", "USD", None):
        assert reader.query("select * from core.rate(%s, %s, %s)", unknown).rows == []


def test_a_rate_must_agree_with_its_key(store):
    good = rate("CNY/USD/2026-03-01", "0.138")
    for record, words in [
        (good | {"core/rate": 0}, "above zero"),
        (rate("RMB/USD/2026-03-01", 1), "ISO 4217"),
        (rate("USD/USD/2026-03-01", 1), "two different"),
        (good | {"core/rate_key": "CNY/USD/2026-02-30"}, "such as CNY/USD/2026-03-01"),
        (good | {"core/rate_from": "USD"}, "must be CNY"),
        (good | {"core/rate_on": "2026-03-02"}, "must be 2026-03-01"),
        (
            {"core/rate_key": good["core/rate_key"], "core/rate": 1},
            "needs core/rate_from CNY, core/rate_to USD",
        ),
        ({"e": "tmp:x", "core/rate": 1}, "with a core/rate_key"),
    ]:
        with pytest.raises(factstore.TransactError, match=words):
            store.put(record)
    first = store.put(good).tx
    corrected = store.put({"core/rate_key": good["core/rate_key"], "core/rate": "0.14"}).tx
    for tx, left in ((corrected, [[Decimal("0.138")]]), (first, [])):
        store.revert(tx=tx)
        assert store.query("select rate from core.rate('CNY', 'USD', 'infinity')").rows == left


def test_the_command_records_and_shows(store, command):
    assert "factstore rate CNY USD RATE" in command("rate", "CNY", "USD", code=1).err
    assert (
        command("rate", "usd", "cny", "8", "--on", "2026-03-01").out
        == "1 USD = 8 CNY (USD/CNY/2026-03-01: 8)\n"
    )
    assert command("rate", "CNY", "USD").out == "1 CNY = 0.125 USD (the inverse of USD/CNY/2026-03-01: 8)\n"
    upside_down = command("rate", "CNY", "USD", "7.9", "--on", "2026-03-02", "--json")
    assert (json.loads(upside_down.out)["tx"], "upside down" in upside_down.err) == (store.head(), True)
    assert "7,2" in command("rate", "USD", "CNY", "7,2", code=1).err
