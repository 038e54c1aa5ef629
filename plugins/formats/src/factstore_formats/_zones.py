"""Time zones by abbreviation, offset and name."""

import re
from collections.abc import Mapping
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_BY_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "PDT MST", -6: "MDT", -5: "EST CDT", -4: "EDT", -3: "BRT",
    0: "Z UT UTC GMT GMTZ WET", 1: "BST CET MET MEZ WEST", 2: "CEST MEST MESZ EET", 3: "EEST MSK",
    8: "HKT SGT AWST", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
}  # fmt: skip
# What an abbreviation means after a time. CST and IST are left out: each is written in several places.
ZONE_ABBREVIATIONS: Mapping[str, timezone] = {
    name: timezone(timedelta(hours=hours)) for hours, names in _BY_HOURS.items() for name in names.split()
}
_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-])(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE).fullmatch


def parse_offset(text: str) -> timezone | None:
    """The zone for an offset such as -0400, +05:30 or GMT-7; None if it is none, or is over 14 hours."""
    if not (found := _OFFSET(text)):
        return None
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return None if offset > timedelta(hours=14) else timezone(-offset if found[1] == "-" else offset)


def parse_zone(name: str) -> tzinfo | None:
    """The zone that a user names for times written without one: Europe/Berlin, UTC or an offset. Else None."""
    name = name.strip()
    if name.upper() in ("Z", "UTC", "GMT"):
        return UTC
    # The zone database has these as fixed offsets, while people mean the place and its summer time.
    if name.upper() in ("EST", "MST"):
        return None
    try:
        return parse_offset(name) or ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None
