"""Which memories have each term."""

from collections import defaultdict
from collections.abc import Collection, MutableMapping
from typing import Any

_SLICE = 3000


class Postings:
    """Listing 100,000 memories by term takes a second. So new ones wait, and are scanned, until `sort_some` is done."""

    def __init__(self) -> None:
        self._lists: dict[str, list[int]] = defaultdict(list)
        self._waiting: dict[int, str] = {}

    def add(self, memory: int, terms: str, name: str) -> None:
        """Both are terms with spaces between."""
        self._waiting[memory] = f" {terms} {name} "

    def remove(self, memories: set[int], terms: Collection[str]) -> None:
        for memory in memories:
            self._waiting.pop(memory, None)
        strike(memories, self._lists, terms)

    def sort_some(self) -> bool:
        """Whether any are still waiting."""
        lists = self._lists
        for _ in range(min(_SLICE, len(self._waiting))):
            memory, terms = self._waiting.popitem()
            for term in set(terms.split()):
                lists[term].append(memory)
        if not self._waiting:
            self._waiting = {}  # an emptied dict keeps its size
        return bool(self._waiting)

    def having(self, term: str) -> list[int]:
        spaced = f" {term} "
        scanned = [memory for memory, terms in self._waiting.items() if spaced in terms]
        return self._lists.get(term, []) + scanned if scanned else self._lists.get(term, [])


def strike(ids: set[int], lists: MutableMapping[Any, list[int]], keys: Collection[Any]) -> None:
    for key in keys:
        if kept := [memory for memory in lists.pop(key, ()) if memory not in ids]:
            lists[key] = kept
