"""Dates and times as people write them, read both month first and day first."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple

from factstore_formats import MONTHS, ZONE_ABBREVIATIONS, parse_offset, parse_zone

from .cells import read_text
from .errors import BadValue
from .numbers import PLACEHOLDERS


class Written(NamedTuple):
    """A date or time as the cell has it."""

    at: datetime  # aware if the cell's zone is beyond doubt
    has_time: bool = False
    zone: str | None = None  # an abbreviation that several zones share, such as CST


Readings = tuple[Written | None, Written | None]

# In a column of dates, a name's first three or four letters can only be a month too. "jui" is juin or juillet.
_MONTHS = {name[:end]: month for name, month in MONTHS.items() for end in (3, 4, None) if name[:end] != "jui"}

_TIME = re.compile(
    r"""(?:\bat\ |\bum\ |(?<=\d)t)? (?P<half>上午|下午|午前|午後)?\ ?
    (?<![\d:])(?P<hour>\d\d?):(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d+))? )?
    \ ?(?: (?P<meridiem>[ap])\.?\ ?m\b\.? | uhr )?
    \ ?(?P<zone> (?:utc|gmt)?\ ?[+-]\d\d?(?::?\d\d)?\b | [a-z]{1,5}\b )? (?:\ \([a-z\ ]+\))?""",
    re.VERBOSE,
)
_HEADER_ZONE = re.compile(
    r"[(\[（](?:in )?(?P<bracketed>[^)\]）]{2,40})[)\]）]"
    r"|(?<![a-z])(?P<bare>(?:utc|gmt)(?: ?[+-][\d:]+)?|[ecmp][sd]t|ces?t|mes?z|jst|北京时间|日本時間)$"
    r"|^(?P<leading>utc|gmt)(?=[ _]?(?:date|time))",
    re.IGNORECASE,
).search
# Zones as people call them, less any "time" or "standard time".
_SPOKEN_ZONES = {
    name: zone
    for zone, names in {
        "America/Los_Angeles": "pt|pacific",
        "America/Denver": "mt|mountain",
        "America/Chicago": "ct|central",
        "America/New_York": "et|eastern",
        "Europe/London": "uk|london",
        "Europe/Berlin": "central european",
        "Asia/Kolkata": "india",
        "Asia/Shanghai": "china|beijing|北京时间",
        "Asia/Tokyo": "japan|日本時間",
    }.items()
    for name in names.split("|")
}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)[日일.]?").fullmatch
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)").fullmatch
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)").fullmatch
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|er)?", r"(?P<m>[a-z]{3,10})", r"(?P<y>\d{4}|\d\d)"
_GAP = r"(?: de | of |[-/., ]+)"
_NAMED = [
    re.compile(pattern).fullmatch
    for pattern in (
        f"{_DAY}{_GAP}?{_MONTH}{_GAP}?{_YEAR}",
        f"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"(?P<y>\d{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}",
    )
]
# Days since 1900 as spreadsheets count them (1954 to 2119), or Unix time in seconds or milliseconds.
IS_COUNT = re.compile(r"[2-7]\d{4}(?:[.,]\d+)?|1\d{9}(?:\d{3})?", re.ASCII).fullmatch


def date_readings(cell: str, *, counts: bool = False) -> Readings | None:
    """The cell read month first and day first; None where it can't be that. `counts` admits IS_COUNT numbers.

    Returns None for a blank cell, and raises BadValue if it is no date either way.
    """
    text = read_text(cell)
    if text is None or text.casefold() in PLACEHOLDERS:
        return None
    text = text.removeprefix("'")
    if counts and IS_COUNT(text):
        return _counted(text), _counted(text)
    try:
        month_first, day_first = _parse(_fold(text)) if len(text) < 100 else (None, None)
    except ValueError:
        month_first = day_first = None
    if month_first is None and day_first is None:
        raise BadValue(text, "is not a date")
    return month_first, day_first


def is_date(cell: str) -> bool:
    try:
        return date_readings(cell) is not None
    except BadValue:
        return False


def read_time(cell: str) -> str | None:
    """The time of day in a cell, alone or after a date, as 23:30:05 with any zone that follows it."""
    text = read_text(cell)
    if text is None or text.casefold() in PLACEHOLDERS:
        return None
    readings = date_readings(f"2000-01-01 {text}" if is_time(text) else text, counts=True)
    written = next(filter(None, readings or ()))
    return f"{written.at.timetz().isoformat()} {written.zone or ''}".strip() if written.has_time else None


def is_time(text: str) -> bool:
    return len(text) < 40 and _TIME.fullmatch(_fold(text)) is not None


def zone_in_header(header: str, given: tzinfo | None) -> tzinfo | None:
    """The zone that a header such as "Created (UTC)" names, or else `given`."""
    found = _HEADER_ZONE(header) or _HEADER_ZONE(re.sub("(?<=[a-z])(?=[A-Z])", " ", header))
    name = found[found.lastgroup or 0].strip() if found else ""
    name = _SPOKEN_ZONES.get(re.sub("^us | (?:standard )?time$", "", name.lower()), name)
    # "PST" heads a whole year's times, summer's too, so the user's own zone is the better reading of it.
    if given and name.upper() in {datetime(2026, month, 1, tzinfo=given).tzname() for month in (1, 7)} - {
        "GMT"
    }:
        return given
    named = ZONE_ABBREVIATIONS.get(name.upper()) or parse_offset(name) or ("/" in name and parse_zone(name))
    return named or given


def in_zone(written: Written, zone: tzinfo | None) -> datetime | None:
    """The instant, with `zone` for a time that names none or a doubtful one. None if it stays in doubt."""
    if written.at.tzinfo is not None:
        return written.at
    if zone is None:
        return None
    for fold in (0, 1):
        at = written.at.replace(tzinfo=zone, fold=fold)
        if written.zone in (None, at.tzname()) or (isinstance(zone, timezone) and zone is not UTC):
            return at.replace(tzinfo=timezone(at.utcoffset() or timedelta()), fold=0)
    return None


def _fold(text: str) -> str:
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.replace("−", "-")))
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.lower().split())


def _counted(text: str) -> Written:
    count = float(text.replace(",", "."))
    if count > 100_000:
        return Written(datetime.fromtimestamp(count / 1000 if len(text) == 13 else count, UTC), True)
    at = datetime.combine(date(1899, 12, 30), time()) + timedelta(seconds=round(count * 86_400))
    return Written(at, not count.is_integer())


def _parse(text: str) -> Readings:
    clock, doubtful = time(), None
    if found := _TIME.search(text):
        clock, doubtful = _clock(found)
        text = f"{text[: found.start()].strip(' ,')} {text[found.end() :].strip(' ,')}".strip()
    month_first, day_first = (
        Written(datetime.combine(day, clock), found is not None, doubtful) if day else None
        for day in _days(_WEEKDAY.sub("", text))
    )
    return month_first, day_first


def _clock(found: re.Match[str]) -> tuple[time, str | None]:
    hour = int(found["hour"])
    if half := found["meridiem"] or found["half"]:
        is_afternoon = half in ("p", "下午", "午後")
        if hour > 12 and not is_afternoon:
            raise ValueError("no morning has this hour")
        hour = hour if hour > 12 else hour % 12 + 12 * is_afternoon
    name = (found["zone"] or "").upper().replace(" ", "")
    zone = ZONE_ABBREVIATIONS.get(name) or parse_offset(name)
    if zone is None and name and not name.isalpha():
        raise ValueError("no zone has this offset")
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    clock = time(hour, int(found["minute"]), int(found["second"] or 0), microsecond, zone)
    return clock, name if name and zone is None else None


def _days(text: str) -> tuple[date | None, date | None]:
    if found := _YEAR_LAST(text):
        return _day(found[4], found[1], found[3]), _day(found[4], found[3], found[1])
    day = None
    if found := _YEAR_FIRST(text) or _COMPACT(text):
        day = _day(*found.groups())
    elif found := next(filter(None, (fits(text) for fits in _NAMED)), None):
        day = _day(found["y"], _MONTHS.get(found["m"], 0), found["d"])
    return day, day


def _day(year: str, month: str | int, day: str) -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
