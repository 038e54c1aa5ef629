"""The arguments that settle issue times."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from factstore import FactstoreError
from formats_support import read_one, times

CHAT = "03/07/26, 12:00 - Ann Li: ok"


@pytest.mark.parametrize(
    ("issued_at", "timezone", "moment"),
    [
        ("2026-03-15", None, "2026-03-15 00:00:00"),
        (date(2026, 3, 15), "Asia/Shanghai", "2026-03-15 00:00:00"),
        (" 2026-03-15T09:30+08:00 ", "Europe/Berlin", "2026-03-15 01:30:00"),
        ("2026-03-15 09:30", "Asia/Shanghai", "2026-03-15 01:30:00"),
        (datetime(2026, 3, 15, 9, 30, tzinfo=UTC), None, "2026-03-15 09:30:00"),
    ],
)
def test_issued_at(issued_at, timezone, moment):
    assert times([read_one("Total", issued_at=issued_at, timezone=timezone)]) == [moment]


@pytest.mark.parametrize(
    ("timezone", "clock"),
    [
        ("America/New_York", "16:00"),
        (ZoneInfo("Europe/Berlin"), "10:00"),
        ("utc", "12:00"),
        ("+05:30", "06:30"),
        ("UTC+8", "04:00"),
        ("-0300", "15:00"),
    ],
)
def test_timezone(timezone, clock):
    assert times([read_one(CHAT, timezone=timezone, day_first=True)]) == [f"2026-07-03 {clock}:00"]


def test_day_first_as_a_word():
    months = [read_one(CHAT, timezone="UTC", day_first=word).issued_at.month for word in ("True", "false")]
    assert months == [7, 3]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("issued_at", v) for v in ("3/4/26", "2026-02-30", "2026-W11", "2026-03-15+08:00", "", 20260315)),
        *(("timezone", v) for v in ("CST", "EST", "Beijing", "Asia", "../UTC", "+15:00", "", 8)),
        *(("day_first", v) for v in ("maybe", 1)),
    ],
)
def test_a_value_that_would_need_a_guess_is_refused_by_name(name, value):
    with pytest.raises(FactstoreError, match=name):
        read_one("Total", **{"timezone": "UTC", name: value})


@pytest.mark.parametrize(
    ("issued_at", "reason"),
    [
        ("2026-03-15T09:30", "no time zone"),
        ("9999-12-31T23:59-08:00", "Check the year"),
        ("0026-03-02", "Check the year"),
    ],
)
def test_a_time_that_is_no_instant_is_refused(issued_at, reason):
    with pytest.raises(FactstoreError, match=reason):
        read_one("Total", issued_at=issued_at)
