"""The memories' vectors in a process, and how close each is to a question."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .chosen import Model
from .encoder import Vector

# A few memories say little about what is usual. So these and the model's own figure count as `_PRIOR` more.
_ORDINARY_NOTES = (
    "The tests run on every push.",
    "Use the staging server for demos.",
    "Edited src/main.py, README.md",
    "Keep functions short.",
    "Please update the changelog",
    "The cache is cleared at startup.",
    "We moved the service to a new host.",
    "Never commit large files.",
    "The client asked for a weekly report.",
    "Add a button to the settings page",
    "The import script skips empty rows.",
    "Meetings are on Tuesday mornings.",
)
_PRIOR = 20
_SAMPLE = 2000


def packed(vector: Vector) -> bytes:
    """A byte for each number. The length is lost, and is 1 anyway."""
    return bytes(np.round(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8))


class Closeness:
    """For one question: 0 is as close as memories usually are to it, and 1 as close as an answer usually is."""

    def __init__(
        self, cosines: Vector, ordinary: float, ids: list[int], rows: dict[int, int], model: Model
    ) -> None:
        sample = cosines[:: len(cosines) // _SAMPLE + 1]
        sample = sample[sample != 0]  # the rows of what was forgotten or changed
        middle = float(np.median(sample)) if len(sample) else 0.0
        expected = (ordinary + model.unrelated) / 2
        usual = (len(sample) * middle + _PRIOR * expected) / (len(sample) + _PRIOR)
        self._values = (cosines - usual) / (model.related - model.unrelated)
        self._ids, self._rows = ids, rows

    def of(self, memory: int) -> float | None:
        """None for a memory that has no vector yet."""
        row = self._rows.get(memory, len(self._values))
        return self._values.item(row) if row < len(self._values) else None

    def closest(self, least: float) -> Iterator[int]:
        rows = np.flatnonzero(self._values >= least)
        for row in map(int, rows[np.argsort(-self._values[rows])]):
            if self._rows.get(self._ids[row]) == row:
                yield self._ids[row]


class Vectors:
    """Rows are only added, so that a `Closeness` stays right while more are."""

    def __init__(self, model: Model, encode: Callable[[str], Vector]) -> None:
        self._model = model
        self._ordinary = np.array([encode(note) for note in _ORDINARY_NOTES])
        self._matrix = np.zeros((0, self._ordinary.shape[1]), np.float32)
        self._ids: list[int] = []
        self._rows: dict[int, int] = {}

    def reserve(self, more: int) -> None:
        if (needed := len(self._ids) + more) > len(self._matrix):
            larger = np.zeros((2 * needed, self._matrix.shape[1]), np.float32)  # unused pages cost nothing
            larger[: len(self._ids)] = self._matrix[: len(self._ids)]
            self._matrix = larger

    def add(self, memories: Sequence[int], vectors: bytes) -> None:
        self.reserve(len(memories))
        first = len(self._ids)
        block = self._matrix[first : first + len(memories)]
        block[:] = np.frombuffer(vectors, np.int8).reshape(block.shape)
        block /= np.maximum(np.sqrt(np.einsum("ij,ij->i", block, block)), 1)[:, None]
        self._ids += memories
        self._rows.update(zip(memories, range(first, len(self._ids)), strict=True))

    def remove(self, memory: int) -> None:
        if (row := self._rows.pop(memory, None)) is not None:
            self._matrix[row] = 0

    def closeness(self, question: Vector) -> Closeness:
        # Not `@`, whose threads wait for each other on a busy machine.
        cosines = np.einsum("ij,j->i", self._matrix[: len(self._ids)], question)
        ordinary = float(np.median(np.einsum("ij,j->i", self._ordinary, question)))
        return Closeness(cosines, ordinary, self._ids, self._rows, self._model)
