"""The memories' vectors in a process, and how close each is to a question."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .chosen import Model
from .encoder import Encoder, Vector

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
_SAMPLE = 1000
# A partner judges only so many of the closest, since scanning all would double the time.
_SECOND_LOOK = 2000


class Closeness:
    """For one question: 0 is as close as memories usually are to it, and 1 as close as an answer usually is."""

    def __init__(self, values: Vector, ids: list[int], rows: dict[int, int]) -> None:
        self._values, self._ids, self._rows = values, ids, rows

    def of(self, memory: int) -> float | None:
        """None for a memory that has no vector yet."""
        row = self._rows.get(memory, len(self._values))
        return self._values.item(row) if row < len(self._values) else None

    def closest(self, least: float) -> Iterator[int]:
        rows = np.flatnonzero(self._values >= least)
        for row in map(int, rows[np.argsort(-self._values[rows])]):
            if self._rows.get(self._ids[row]) == row:
                yield self._ids[row]


class _Matrix:
    """One model's vectors. A row of zeros means that it has no say on that memory."""

    def __init__(self, model: Model, encode: Encoder) -> None:
        self._model = model
        self._ordinary = np.array([encode(note) for note in _ORDINARY_NOTES])
        self.width: int = self._ordinary.shape[1]
        self.rows = np.zeros((0, self.width), np.float32)

    def cosines(self, question: Vector, rows: slice | NDArray[np.intp]) -> Vector:
        # Not `@`, whose threads wait for each other on a busy machine.
        cosines: Vector = np.einsum("ij,j->i", self.rows[rows], question)
        return cosines

    def closeness(self, question: Vector, cosines: Vector, count: int) -> Vector:
        """Those cosines as a `Closeness` has them. `count` rows are in use."""
        sample = self.cosines(question, slice(0, count, count // _SAMPLE + 1))
        sample = sample[sample != 0]
        middle = float(np.median(sample)) if len(sample) else 0.0
        ordinary = float(np.median(np.einsum("ij,j->i", self._ordinary, question)))
        expected = (ordinary + self._model.unrelated) / 2
        usual = (len(sample) * middle + _PRIOR * expected) / (len(sample) + _PRIOR)
        return (cosines - usual) / (self._model.related - self._model.unrelated)


class Vectors:
    """Rows are only added, so that a `Closeness` stays right while more are."""

    def __init__(self, model: Model, encoders: Sequence[Encoder]) -> None:
        """There is an encoder for each of the model's parts."""
        self._encoders = encoders
        self._matrices = [_Matrix(part, encode) for part, encode in zip(model.parts, encoders, strict=True)]
        self._ids: list[int] = []
        self._rows: dict[int, int] = {}

    def encoded(self, text: str) -> list[Vector]:
        """The model's vector, then its partner's if the text is English."""
        encode, *partners = self._encoders
        return [encode(text), *(partner(text) for partner in partners if partner.is_english(text))]

    def packed(self, text: str) -> bytes:
        """Its vectors as they are saved: a byte for each number. The length is lost, and is 1 anyway."""
        scaled = [vector * (127 / (np.abs(vector).max() or 1)) for vector in self.encoded(text)]
        numbers = bytes(np.round(np.concatenate(scaled)).astype(np.int8))
        return numbers.ljust(sum(matrix.width for matrix in self._matrices), b"\0")

    def reserve(self, more: int) -> None:
        for matrix in self._matrices:
            if (needed := len(self._ids) + more) > len(matrix.rows):
                larger = np.zeros((2 * needed, matrix.width), np.float32)  # unused pages cost nothing
                larger[: len(self._ids)] = matrix.rows[: len(self._ids)]
                matrix.rows = larger

    def add(self, memories: Sequence[int], vectors: bytes) -> None:
        self.reserve(len(memories))
        first, numbers = len(self._ids), np.frombuffer(vectors, np.int8).reshape(len(memories), -1)
        for matrix in self._matrices:
            block = matrix.rows[first : first + len(memories)]
            block[:], numbers = numbers[:, : matrix.width], numbers[:, matrix.width :]
            block /= np.maximum(np.sqrt(np.einsum("ij,ij->i", block, block)), 1)[:, None]
        self._ids += memories
        self._rows.update(zip(memories, range(first, len(self._ids)), strict=True))

    def remove(self, memory: int) -> None:
        if (row := self._rows.pop(memory, None)) is not None:
            for matrix in self._matrices:
                matrix.rows[row] = 0

    def closeness(self, question: list[Vector]) -> Closeness:
        """`question` is as `encoded` gives it."""
        (own, *partners), count = self._matrices, len(self._ids)
        values = own.closeness(question[0], own.cosines(question[0], slice(count)), count)
        for partner, vector in zip(partners, question[1:], strict=False):
            rows = (
                np.argpartition(-values, _SECOND_LOOK)[:_SECOND_LOOK]
                if count > _SECOND_LOOK
                else np.arange(count)
            )
            cosines = partner.cosines(vector, rows)
            mean = (values[rows] + partner.closeness(vector, cosines, count)) / 2
            values[rows] = np.where(cosines == 0, values[rows], mean)
        return Closeness(values, self._ids, self._rows)
