"""What one file's bytes say."""

from dataclasses import dataclass, field
from datetime import datetime

NEEDS_DATE = "The file has no certain date: pass issued_at."


@dataclass(frozen=True)
class Extracted:
    """`issued_at` is only the file's own certain date. Without one, `needs` names the argument to pass."""

    kind: str
    text: str = field(repr=False)
    issued_at: datetime | None = None
    needs: str | None = NEEDS_DATE
    page_starts: tuple[int, ...] = ()
    scanned_pages: tuple[int, ...] = ()
    charset: str | None = None
    charset_in_doubt: bool = False
    picture_pages: tuple[int, ...] = ()


class Refusal(Exception):
    """Why a file cannot be read, and the fix. It reads on from the file's name: "is encrypted. Save..."."""


def too_large(what: str, limit: int) -> Refusal:
    return Refusal(f"is too large: it has more than {limit:,} {what}. Split it into smaller files.")


def broken(kind: str) -> Refusal:
    return Refusal(f"is a damaged or incomplete {kind}. Get a new copy, or open it and save it again.")


def encrypted() -> Refusal:
    return Refusal("is encrypted. Open it with its password and save a copy without one.")
