"""What the caller knows that a file doesn't say, and the limits on what is read."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo

from factstore import FactstoreError
from factstore_formats import parse_charset, parse_zone

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 100 * MEGABYTE  # one file, message or attachment
MAX_UNPACKED_BYTES = 200 * MEGABYTE  # all that is unpacked from one archive or Office file
MAX_ARCHIVE_MEMBERS = 10_000
MAX_NESTING = 10  # attachments and archives inside each other
MAX_XML_BYTES = 30 * MEGABYTE  # the XML in one Word file or workbook, or embedded in a PDF
MAX_XML_DEPTH = 200
MAX_TEXT_CHARACTERS = 20_000_000
MAX_PAGES = 2_000
MAX_SHEET_CELLS = 5_000_000  # the rectangles around a workbook's values, which are held in memory whole
MAX_IMAGE_PIXELS = 80_000_000
PAGE_IMAGE_SIDE = 1_600
PAGE_IMAGE_BYTES = 700_000


@dataclass(frozen=True)
class Options:
    """The arguments that settle a document's issue time, and a charset that is in doubt."""

    issued_at: datetime | None = None
    timezone: tzinfo | None = None
    day_first: bool | None = None
    charset: str | None = None

    @classmethod
    def of(
        cls,
        issued_at: str | date | None = None,
        timezone: str | tzinfo | None = None,
        day_first: str | bool | None = None,
        charset: str | None = None,
    ) -> "Options":
        """Options from text or native values. A bare date counts from `day_start`."""
        zone = _zone(timezone)
        return cls(_issue_time(issued_at, zone), zone, _flag(day_first), _codec(charset))

    def instant(self, naive: datetime) -> datetime | None:
        """A wall-clock time in UTC, or None without a zone. `naive.fold` picks within a repeated hour."""
        return None if self.timezone is None else _in_utc(naive.replace(tzinfo=self.timezone))


def day_start(day: date, zone: tzinfo | None) -> datetime:
    """The first moment at which it is that day both in the zone and in UTC, in which stores show dates."""
    return max(datetime.combine(day, time(), UTC), datetime.combine(day, time(), zone or UTC)).astimezone(UTC)


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise FactstoreError(f"{moment.isoformat()} is outside the years 1 to 9999 in UTC.") from None


def _zone(value: object) -> tzinfo | None:
    if value is None or isinstance(value, tzinfo):
        return value
    if isinstance(value, str) and (zone := parse_zone(value)):
        return zone
    raise FactstoreError(
        f"timezone {value!r} is not known. Give a name such as Asia/Shanghai, or an offset such as +08:00."
    )


def _codec(value: object) -> str | None:
    codec = parse_charset(value) if isinstance(value, str) else None
    if value is not None and codec is None:
        raise FactstoreError(
            f"charset {value!r} is not known. Usual ones: utf-8, cp1252, gb18030, shift_jis."
        )
    return codec


def _issue_time(value: object, zone: tzinfo | None) -> datetime | None:
    if value is None:
        return None
    parsed = _iso(value.strip()) if isinstance(value, str) else value
    if not isinstance(parsed, date):
        raise FactstoreError(
            f"issued_at {value!r} is not an ISO date or time. Write 2026-03-15 or 2026-03-15T09:30+08:00."
        )
    if not 1900 <= parsed.year <= datetime.now(UTC).year + 100:
        raise FactstoreError(
            f"issued_at {parsed.isoformat()} cannot be when a document was issued. Check the year."
        )
    if not isinstance(parsed, datetime):
        return day_start(parsed, zone)
    if parsed.utcoffset() is None:
        if zone is None:
            raise FactstoreError(
                f"issued_at {parsed.isoformat()} has no time zone. Add an offset such as +08:00, or pass timezone."
            )
        parsed = parsed.replace(tzinfo=zone)
    return _in_utc(parsed)


def _iso(text: str) -> date | None:
    # Python would also take a week for its Monday, and the offset in 2026-03-15+08:00 for a time.
    if not re.match(r"\d{4}-?\d\d-?\d\d(?:$|[Tt ])", text):
        return None
    for parse in (date.fromisoformat, datetime.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    return None


def _flag(value: object) -> bool | None:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str) and (word := value.strip().lower()) in ("true", "yes", "false", "no"):
        return word in ("true", "yes")
    raise FactstoreError(f"day_first is {value!r}. Pass true if 03/04 is 3 April, or false if it is March 4.")
