"""What goes into and comes out of a reading."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import NamedTuple

Place = tuple[int, int]


@dataclass(frozen=True)
class Context:
    """What is known about a document apart from its text."""

    issued_at: datetime | None = None
    day_first: bool | None = None
    timezone: tzinfo | None = None


@dataclass(frozen=True)
class Reading:
    """Whether a quote states the value, and which values of that kind it does state.

    `objection` says why a value that is written there doesn't count, and what to do instead.
    `has_values` is true if any value of that kind is written there, stated or not.
    """

    readable: bool
    found: list[str] = field(default_factory=list)
    objection: str | None = None
    has_values: bool = False


class Found(NamedTuple):
    """A value that is written in a passage. `shown` is how a refusal lists it, if it does."""

    start: int
    end: int
    shown: str
    is_wanted: bool
    objection: str | None = None


@dataclass(frozen=True)
class Passage:
    """A quote with the folded text around it, so that tokens are judged whole. `text` is at `offset` in `document`."""

    text: str
    start: int
    end: int
    document: str = field(repr=False)
    offset: int

    @property
    def quote(self) -> str:
        return self.text[self.start : self.end]

    def holds(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end
