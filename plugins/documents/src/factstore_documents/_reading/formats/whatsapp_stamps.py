"""The date and time that start a WhatsApp message, in each layout that phones and WhatsApp Web write."""

import re
from datetime import time
from typing import NamedTuple

from factstore_formats import MONTHS

from .chats import clock_time
from .day_order import Written, is_possible

_PERIOD = r"[^\W\d_]{1,11}\.?(?: ?[^\W\d_]\.)?"
_CLOCK = (
    rf"(?:(?P<before>{_PERIOD}) ?)?(?P<hour>\d{{1,2}})[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    rf"(?: ?(?P<after>{_PERIOD}))?"
)
# Canadian French writes 9 h 05, and Portuguese 9:05 da tarde.
_WORDY_CLOCK = (
    r"(?P<before>)(?P<hour>\d\d?)(?::| h )(?P<minute>\d\d)(?:(?::| min )(?P<second>\d\d)(?: s)?)?"
    r"(?: (?P<after>da \w{5,9}))?"
)
_BETWEEN = r"(?P<comma>[,،])? (?:(?:à|às|um|kl\.?|klo|a las) )?"
_MONTH, _YEAR = r"(?P<month>[^\W\d_]{3,10})\.?", r"(?:,? (?:de )?|-)(?P<year>\d{4}|\d\d)"
_DATES = {
    "digits": r"(?P<a>\d{1,4})(?P<separator>[./-]) ?(?P<b>\d{1,2})[./-] ?(?P<c>\d{1,4})\.?(?: г\.)?",
    "units": r"(?P<a>\d{4})(?P<separator>[年년]) ?(?P<b>\d\d?)[月월] ?(?P<c>\d\d?)[日일]",
    "day, month": rf"(?P<day>\d\d?)\.?(?P<separator>[ -])(?:de )?{_MONTH}{_YEAR}",
    "month, day": rf"{_MONTH}(?P<separator> )(?P<day>\d\d?){_YEAR}",
}
_NO_YEAR = r"(?P<a>\d\d?)(?P<separator>[./-])\d\d?\.?"  # messages that were copied on a phone
_DASH, _COLON = r"(?(bracket)\]| [-–])", r"(?(bracket)\]):"


def _layout(stamp: str, end: str = _DASH) -> re.Pattern[str]:
    return re.compile(rf" *(?P<bracket>\[)?(?P<stamp>{stamp}){end}(?: |$)(?P<rest>.*)")


USUAL = _layout(_DATES["digits"] + _BETWEEN + _CLOCK)
_LAYOUTS = [
    USUAL,
    *(_layout(f"{date}{_BETWEEN}(?:at )?{_CLOCK}") for date in _DATES.values()),
    *(_layout(_CLOCK + _BETWEEN + date) for date in _DATES.values()),
    _layout(_DATES["digits"] + _BETWEEN + _CLOCK, _COLON),  # iOS until 2017
    _layout(rf"(?<=\[){_NO_YEAR}{_BETWEEN}{_CLOCK}"),
    _layout(_DATES["digits"] + _BETWEEN + _WORDY_CLOCK),
    _layout(f"{_DATES['digits']} BE{_BETWEEN}{_CLOCK}"),  # the Buddhist era
]


class Stamp(NamedTuple):
    """`day` is None if it has no year."""

    day: Written | None
    clock: time
    match: re.Match[str]


def stamp_of(line: str, layout: re.Pattern[str] | None = None) -> Stamp | None:
    match = layout.match(line) if layout else next(filter(None, (one.match(line) for one in _LAYOUTS)), None)
    if not match:
        return None
    parts, day = match.groupdict(), None
    if "month" in parts:
        year = int(parts["year"])
        day = (year + 2000 * (year < 100), MONTHS.get(parts["month"].lower(), 0), int(parts["day"]))
    elif "c" in parts:
        day = (int(parts["a"]), int(parts["b"]), int(parts["c"]))
    clock = clock_time(match["hour"], match["minute"], match["second"], period(match))
    return Stamp(day, clock, match) if clock and (day is None or is_possible(day)) else None


def period(match: re.Match[str]) -> str | None:
    return match["before"] or match["after"]


def is_year_first(match: re.Match[str]) -> bool:
    return len(match.groupdict().get("a", "")) == 4


def shape(match: re.Match[str]) -> tuple[object, ...]:
    """What the stamps of one phone share, besides their layout."""
    return match["bracket"], match["separator"], is_year_first(match), bool(match["second"])
