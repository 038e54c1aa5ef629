"""What reading gives, and recording takes."""

from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime

from factstore import FactstoreError


@dataclass(frozen=True)
class Document:
    """One file, mail message, attachment or chat message.

    `hash`, `url` and `text` are the same in every copy of it, except that a plain file's URL is its location.
    `issued_at` is None if the file doesn't settle it, and `needs` then says which argument would.
    """

    hash: str
    url: str
    issued_at: datetime | None
    text: str = field(repr=False)
    _: KW_ONLY
    kind: str = "text"
    title: str = ""  # a file name, subject or sender: shown to the reader, and never stored
    location: str | None = None  # a file: URL, with the place in that file as its fragment
    needs: str | None = None
    # It takes its time from the mail that carried it, so it may be older than that.
    dated_by_carrier: bool = False
    page_starts: tuple[int, ...] = ()  # where in `text` each page begins
    scanned_pages: tuple[int, ...] = ()  # those, counted from 1, with pictures that `text` cannot show
    charset: str | None = None  # of a text, chat or mail
    charset_in_doubt: bool = False  # it was a guess, or some bytes don't fit it
    other_hashes: tuple[str, ...] = field(default=(), repr=False)  # what it would have in other charsets

    @property
    def hashes(self) -> tuple[str, ...]:
        """All that a store may know it by, `hash` first."""
        return tuple(dict.fromkeys((self.hash, *self.other_hashes)))


class UnreadableDocument(FactstoreError):
    """A file is missing, encrypted, broken, too large, or of no known kind."""
