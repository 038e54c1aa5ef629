"""What a validator sees of a call."""

from typing import Any

from .._model.results import Fact
from .._reading.reader import Reader
from .call import CREATING_LOOKUP, LOOKUP, Call

__all__ = ["Batch", "Reader"]


class Batch:
    """The facts of one call, and a reader of the store as it is before them.

    An entity appears as its ID, its temporary ID, or its lookup as a tuple. If something read
    through `reader` changes before the write, the validator is run again. `is_revert` says that the
    facts undo earlier ones; those that a validator refuses are then left as they are.
    """

    def __init__(self, call: Call, reader: Reader) -> None:
        self._call = call
        self.reader = reader
        self.is_revert = call.is_revert

    def facts(self, *attributes: str) -> list[tuple[int, Fact]]:
        """Each fact with its index in the input: all of them, or those of some attributes."""
        call = self._call
        wanted = {
            p for p, used in enumerate(call.attributes, 1) if not attributes or used.ident in attributes
        }
        rows = [row for row, position in enumerate(call.positions) if position in wanted] if wanted else []
        return [(call.indexes[row], call.fact(row, self._entity)) for row in rows]

    def _entity(self, slot: int) -> Any:
        call = self._call
        if call.kinds[slot - 1] in (LOOKUP, CREATING_LOOKUP):
            return call.key_attribute(slot).ident, call.key(slot)
        return call.references[slot - 1]
