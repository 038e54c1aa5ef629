"""What the user can say about a file that its content leaves open."""

import re
from dataclasses import dataclass
from datetime import tzinfo

from factstore_formats import parse_charset, parse_zone

from .errors import TableError, quoted


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the file's content. Raises TableError for an unknown charset or zone."""

    charset: str | None = None  # --charset
    day_first: bool | None = None  # --day-first / --month-first
    decimal_comma: bool | None = None  # --decimal-comma / --decimal-point
    timezone: str | None = None  # --timezone, for times that name none: Europe/Berlin, UTC, +08:00
    columns: tuple[str, ...] = ()  # --columns, for a table with no header

    def __post_init__(self) -> None:
        if self.charset is not None:
            codec_named(self.charset)
        if self.timezone is not None:
            zone_named(self.timezone)


def column_names(given: str | None) -> tuple[str, ...]:
    """The names in --columns, which commas or semicolons separate."""
    return tuple(name.strip() for name in re.split("[,;，\t]", given)) if given else ()


def codec_named(name: str) -> str:
    if codec := parse_charset(name):
        return codec
    raise TableError(
        f"--charset {quoted(name)} is not a charset. Usual ones: utf-8, utf-16, cp1252, gb18030, shift_jis."
    )


def zone_named(name: str) -> tzinfo:
    if zone := parse_zone(name):
        return zone
    raise TableError(
        f"--timezone {quoted(name)} is not a time zone. Give one such as America/New_York, UTC or +08:00."
    )
