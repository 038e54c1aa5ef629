"""Which memories have each term."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, MutableMapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

_SLICE = 2000


@dataclass
class _Slice:
    """Some memories' terms as one text, with the place where each memory's end."""

    memories: list[int]
    text: str
    ends: list[int]


class Postings:
    """Listing 100,000 memories by term takes a second. So new ones are scanned until `sort_some` gets to them."""

    def __init__(self) -> None:
        self._lists: dict[str, list[int]] = defaultdict(list)
        self._waiting: list[_Slice] = []

    def add(self, memories: list[int], terms: list[str]) -> None:
        """Each memory's terms have a space before and after each, and a line break ends them."""
        for start in range(0, len(memories), _SLICE):
            texts = terms[start : start + _SLICE]
            ends = list(accumulate(map(len, texts)))
            self._waiting.append(_Slice(memories[start : start + _SLICE], "".join(texts), ends))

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
        places = re.compile(re.escape(f" {term} ")).finditer
        hits = ((piece, found.start()) for piece in self._waiting for found in places(piece.text))
        return [*listed, *{piece.memories[bisect(piece.ends, place)] for piece, place in hits}]


def strike(ids: set[int], lists: MutableMapping[Any, list[int]], keys: Collection[Any]) -> None:
    for key in keys:
        if kept := [memory for memory in lists.pop(key, ()) if memory not in ids]:
            lists[key] = kept
