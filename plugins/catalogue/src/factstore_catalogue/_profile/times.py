"""Which column holds the time of day for which date, and which one its zone."""

import re
from typing import NamedTuple

from factstore_formats import ZONE_ABBREVIATIONS, parse_zone

from .._tables import is_time, zone_in_header
from .columns import Column
from .survey import Survey

_NAMES_A_ZONE = re.compile(r"zone|(?:^|_)tz$|fuseau|时区").search


class Clock(NamedTuple):
    date: Column
    time: Column
    zone: Column | None
    has_zone: bool  # from a column, a header or the user


def clocks_of(survey: Survey) -> list[Clock]:
    """A time belongs to the nearest date on its left, or else to the first."""
    columns = [column for column in survey.columns if column.is_kept and not survey.is_of_item(column)]
    dates = [column for column in columns if column.type == "date"]
    zone = next((one for one in columns if _NAMES_A_ZONE(one.words) and all(map(_is_zone, one.values))), None)
    clocks = []
    for time in columns if dates else ():
        if time.type in ("text", "identifier") and all(is_time(cell.strip()) for cell in time.some(1000)):
            date = next((one for one in reversed(dates) if one.index < time.index), dates[0])
            is_told = any(zone_in_header(column.name, None) for column in (date, time))
            clocks.append(Clock(date, time, zone, bool(zone or is_told or survey.table.options.timezone)))
    return clocks


def _is_zone(cell: str) -> bool:
    text = cell.strip()
    return text.upper() in ZONE_ABBREVIATIONS or parse_zone(text) is not None
