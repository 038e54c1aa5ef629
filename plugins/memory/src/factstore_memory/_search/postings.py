"""Which memories have each term."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator, MutableMapping
from dataclasses import dataclass
from itertools import accumulate
from operator import add
from typing import Any

_SLICE = 2000


@dataclass
class _Slice:
    """Some memories' terms as one text, with the place where each memory's end."""

    memories: list[int]
    text: str
    ends: list[int]

    def having(self, term: str) -> Iterator[int]:
        wanted, start = f" {term} ", 0
        while (place := self.text.find(wanted, start)) >= 0:
            number = bisect(self.ends, place)
            yield self.memories[number]
            start = self.ends[number]


class Postings:
    """Listing 100,000 memories by term takes a second. So new ones are scanned until `sort_some` gets to them."""

    def __init__(self) -> None:
        self._lists: dict[str, list[int]] = defaultdict(list)
        self._waiting: list[_Slice] = []

    def add(self, memories: list[int], terms: list[str], endings: list[str]) -> None:
        """Each memory has its own terms, and an ending such as " acme \\n " with those of its entity."""
        for start in range(0, len(memories), _SLICE):
            part = slice(start, start + _SLICE)
            texts = list(map(add, terms[part], endings[part]))
            ends = list(accumulate(map(len, texts)))
            self._waiting.append(_Slice(memories[part], " " + "".join(texts), ends))

    def remove(self, memories: set[int], terms: Collection[str]) -> None:
        for piece in [
            piece for piece in self._waiting if memories and not memories.isdisjoint(piece.memories)
        ]:
            self._sort(piece)
        strike(memories, self._lists, terms)

    def sort_some(self) -> bool:
        """Whether any are still waiting."""
        if self._waiting:
            self._sort(self._waiting[-1])
        return bool(self._waiting)

    def _sort(self, piece: _Slice) -> None:
        lists = self._lists
        for memory, terms in zip(piece.memories, piece.text.split("\n"), strict=False):
            for term in set(terms.split()):
                lists[term].append(memory)
        self._waiting = [other for other in self._waiting if other is not piece]

    def having(self, term: str) -> list[int]:
        listed = self._lists.get(term, [])
        if not self._waiting:
            return listed
        return [*listed, *(memory for piece in self._waiting for memory in piece.having(term))]


def strike(ids: set[int], lists: MutableMapping[Any, list[int]], keys: Collection[Any]) -> None:
    for key in keys:
        if kept := [memory for memory in lists.pop(key, ()) if memory not in ids]:
            lists[key] = kept
