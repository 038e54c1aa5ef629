"""A value as the entity page shows it, with its reasons."""

from dataclasses import dataclass, field
from typing import Any

from factstore import Claim, Value

Source = dict[str, Any]


@dataclass
class Held:
    """A value, the transaction that `wrote` it, the statements that are its `sources`, and their `rivals`."""

    wrote: Value
    sources: list[Source] = field(default_factory=list)
    rivals: list[Source] = field(default_factory=list)
    more: int = 0

    @classmethod
    def of(cls, value: Value) -> "Held":
        notes = value.notes
        more = notes.get("more_sources", 0) + notes.get("more_other_values", 0)
        return cls(value, notes.get("sources", []), notes.get("other_values", []), more)

    @property
    def a(self) -> str:
        return self.wrote.a

    @property
    def v(self) -> Any:
        return self.wrote.v

    @property
    def unquoted(self) -> list[Claim]:
        """The claims that have no statement, such as an export's."""
        quoted = {note["document"] for note in self.sources}
        return [claim for claim in self.wrote.claims if claim.source not in quoted]
