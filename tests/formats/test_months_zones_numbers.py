import calendar
from datetime import datetime
from decimal import Decimal

import pytest

from factstore_formats import (
    ENGLISH_MONTHS,
    MONTHS,
    ZONE_ABBREVIATIONS,
    parse_number,
    parse_offset,
    parse_zone,
)


def hours_in_july(zone):
    return zone and datetime(2026, 7, 1, tzinfo=zone).utcoffset().total_seconds() / 3600


def test_months():
    assert list(ENGLISH_MONTHS) == [name.lower() for name in calendar.month_name[1:]]
    assert [MONTHS[name.lower()] for name in calendar.month_abbr[1:]] == list(range(1, 13))
    names = "jänner févr maart abril maggio juin luglio août setembro okt noviembre dez"
    assert [MONTHS[name] for name in names.split()] == list(range(1, 13))


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        *{"Europe/Berlin": 2, " utc ": 0, "+08:00": 8, "GMT-7": -7, "UTC+0530": 5.5}.items(),
        *((name, None) for name in ("EST", "CST", "Europe", "Mars/Olympus", "../../etc/passwd", "+15", "")),
    ],
)
def test_zones_that_users_name(name, hours):
    assert hours_in_july(parse_zone(name)) == hours


def test_zones_after_a_time():
    assert [hours_in_july(parse_offset(text)) for text in ("-0400", "+5:45", "+0860", "8")] == [
        -4,
        5.75,
        None,
        None,
    ]
    assert [hours_in_july(ZONE_ABBREVIATIONS.get(name)) for name in ("EST", "MESZ", "CST", "IST")] == [
        -5,
        2,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("digits", "with_point", "with_comma"),
    [
        ("1,234.50", "1234.50", None),
        ("1.234,50", None, "1234.50"),
        ("1,250", "1250", "1.250"),
        ("0,250", None, "0.250"),
        ("1\xa0234,5", None, "1234.5"),
        ("1'234.5", "1234.5", None),
        ("12,34,567", "1234567", None),
        (".5", "0.5", None),
        ("1,23,4", None, None),
        ("1,234 567", None, None),
        ("", None, None),
    ],
)
def test_numbers(digits, with_point, with_comma):
    assert parse_number(digits, ".") == (with_point and Decimal(with_point))
    assert parse_number(digits, ",") == (with_comma and Decimal(with_comma))
