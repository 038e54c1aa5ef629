"""Where a quote stands in its document, as statement/place has it: "char=120,145;check=9f2c", or "page=2"."""

import hashlib
import re
from typing import NamedTuple

from .._document import Document, page_of

_PLACE = re.compile(r"(?:char=(\d+),(\d+);check=(\w+))?;?(?:page=(\d+))?").fullmatch


class Place(NamedTuple):
    """A reading from a page's image has only the page, and places that earlier releases wrote have none."""

    start: int = 0
    end: int = 0
    check: str = ""
    page: int | None = None

    @classmethod
    def parse(cls, text: str | None) -> "Place":
        start, end, check, page = found.groups() if (found := _PLACE(text or "")) else [None] * 4
        return cls(int(start or 0), int(end or 0), check or "", int(page) if page else None)

    @classmethod
    def within(cls, document: Document, start: int, end: int) -> "Place":
        return cls(start, end, _checksum(document.text[start:end]), page_of(document, start))

    def __str__(self) -> str:
        parts = (
            self.check and f"char={self.start},{self.end};check={self.check}",
            self.page and f"page={self.page}",
        )
        return ";".join(part for part in parts if part)

    @property
    def spot(self) -> "Place":
        """The same for one quote, whichever release recorded it."""
        return self._replace(page=None) if self.check else self

    def fits(self, document: Document) -> bool:
        """Whether this reading of the document still has the quote there."""
        return self.is_of(document.text[self.start : self.end])

    def is_of(self, passage: str) -> bool:
        return len(passage) == self.end - self.start and _checksum(passage) == self.check

    def overlaps(self, other: "Place") -> bool:
        return self.start < other.end and other.start < self.end


def _checksum(passage: str) -> str:
    """It is too short to recover the passage from."""
    return hashlib.sha256(passage.encode(errors="replace")).hexdigest()[:4]
