"""Which of the times that a file gives can be its issue time."""

from datetime import UTC, datetime, timedelta

NEEDS_POSSIBLE = "Its own date is in the future or before 1990, so it is not taken: pass issued_at."

# A program that has no date writes 1970, 1980 or the year 1.
_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
_CLOCKS_DIFFER = timedelta(days=2)


def is_possible(moment: datetime, after: timedelta = timedelta()) -> bool:
    """Now, or `after` some time. A time in the future would outrank all that has been said so far."""
    return (
        _EARLIEST <= moment.replace(tzinfo=moment.tzinfo or UTC) <= datetime.now(UTC) + _CLOCKS_DIFFER + after
    )
