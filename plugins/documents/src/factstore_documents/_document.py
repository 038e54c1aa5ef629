"""What reading gives, and recording takes."""

from bisect import bisect_right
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
    title: str = ""  # a file name, subject or sender: shown to the reader, and never in the store
    location: str | None = None  # a file: URL, with the place in that file as its fragment
    needs: str | None = None
    # It takes its time from the mail that carried it, so it may be older than that.
    dated_by_carrier: bool = False
    page_starts: tuple[int, ...] = ()  # where in `text` each page begins
    scanned_pages: tuple[int, ...] = ()  # those, counted from 1, whose words the file has only as a picture
    charset: str | None = None  # of a text, chat or mail
    charset_in_doubt: bool = False  # it was a guess, or some bytes don't fit it
    other_hashes: tuple[str, ...] = field(default=(), repr=False)  # in other charsets, or in earlier releases
    picture_pages: tuple[int, ...] = ()  # those that have their text, and also a logo, a stamp or handwriting
    # Each page that OCR has read, with its start and end in `text`.
    ocr_spans: tuple[tuple[int, int, int], ...] = ()
    sender: str = ""  # of a mail or chat message. Like the title and `file_name`, it never reaches the store.
    file_name: str = ""  # of the file on disk that holds it
    # For a chat message whose layout earlier releases didn't know: the whole file, which stores have as one text.
    whole_chat: "Document | None" = field(default=None, repr=False, compare=False)

    @property
    def hashes(self) -> tuple[str, ...]:
        """All that a store may know it by, `hash` first."""
        return tuple(dict.fromkeys((self.hash, *self.other_hashes)))


def page_of(document: Document, offset: int) -> int | None:
    """The page that this offset into the text is on, if the document has pages."""
    return ocr_page_of(document, offset) or bisect_right(document.page_starts, offset) or None


def ocr_page_of(document: Document, offset: int) -> int | None:
    return next((page for page, start, end in document.ocr_spans if start <= offset < end), None)


def label(title: str, sender: str, file_name: str) -> str:
    """What a person can tell a document by: "New ETD, from Mei Lin, in inbox.mbox"."""
    name = sender.partition("<")[0].strip(' "') or sender.strip("<>")
    parts = [
        title,
        name not in ("", title) and f"from {name}",
        file_name not in ("", title) and f"in {file_name}",
    ]
    return ", ".join(part for part in parts if part)


class UnreadableDocument(FactstoreError):
    """A file is missing, encrypted, broken, too large, or of no known kind."""
