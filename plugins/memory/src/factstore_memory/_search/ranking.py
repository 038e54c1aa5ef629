"""Relevance: BM25, helped by a memory's thread, its date and its entity, and fused with closeness in meaning."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import filterfalse, islice
from typing import TYPE_CHECKING

from .._model import EPISODIC_LAYERS
from .asked import Asked, Match
from .certainty import certainty_of, is_more_than_chance
from .entries import Entry
from .index import Index

if TYPE_CHECKING:
    from .._meaning.vectors import Closeness

Filter = Callable[[Entry], bool]

_K1 = 1.2
_B = 0.6
# How much of a neighbour's score a memory gains, by its place. An answer gains most from its question.
_SHARES = {-2: 0.4, -1: 0.4, 1: 0.3, 2: 0.25}
_SHARE_OF_A_QUESTION = 0.8
_SHARE_OF_THE_THREAD = 0.3
_NAMED_ENTITY = 1.4
_ASKS = 0.85
# A result this far behind the best is noise.
_TAIL = 0.15

# With a model, the best score by words is 1 if they cover the question, and as little as this if they don't.
_WEAK_WORDS = 0.05
_FULL_FIT = 2.8
_MEANING = 0.6
_MEANING_OF_NEIGHBOURS = {-1: 0.3, 1: 0.15}
_ENTITY_BY_MEANING = 0.2
# A rule or a decision is more often the answer than is a record of some occasion.
_LASTING = 0.08
_LEAST_CLOSENESS = 0.15
_CLOSE_IN_TAIL = 0.3
_TAIL_WITH_MEANING = 0.3

_SEEDS = 100
_SEEDS_BY_MEANING = 40
_FEW = 15
_JUDGED = 20
_COMMON = 20_000


class Search:
    """One question put to the index, among the memories that `allowed` lets through."""

    def __init__(self, asked: Asked, allowed: Filter | None, closeness: "Closeness | None") -> None:
        self._asked, self._allowed, self._closeness = asked, allowed, closeness
        self._index: Index = asked.index
        self._mean_length = self._index.total_length / max(1, len(self._index.entries)) or 1
        self._matches: dict[int, Match] = {}

    def ranked(self, wanted: int) -> list[Match]:
        """Those that may fit, best first: at least `wanted`, if there are so many. The first have a certainty."""
        matches = self._ranked(max(_SEEDS, wanted), max(_SEEDS_BY_MEANING, wanted))
        return [m for m in matches if m.is_sure or is_more_than_chance(self._asked, m, _LEAST_CLOSENESS)]

    def without_tail(self, matches: list[Match]) -> list[Match]:
        """Of ranked matches, the sure ones and those that are not far behind the best."""
        least = (_TAIL_WITH_MEANING if self._closeness else _TAIL) * matches[0].relevance
        return [
            match
            for match in matches
            if match.is_sure
            or (match.relevance >= least and is_more_than_chance(self._asked, match, _CLOSE_IN_TAIL))
        ]

    def sure_alone(self, certainty: float = 1) -> list[Match]:
        """A quicker look, for the few that are so certain without their neighbours' help."""
        matches = [match for match in self._ranked(_FEW, _FEW) if match.is_sure]
        for match in matches:
            match.certainty = certainty_of(self._asked, replace(match, borrowed={}))
        return [match for match in matches if match.certainty >= certainty]

    def _ranked(self, by_words: int, by_meaning: int) -> list[Match]:
        seeds = [self._match(entry) for entry in self._seeds(by_words)]
        if self._closeness:
            closest = filter(None, map(self._index.entries.get, self._closeness.closest(_LEAST_CLOSENESS)))
            for entry in islice(filter(self._allowed, closest), by_meaning):
                self._match(entry)
        matches = self._scored_by_words(seeds)
        if self._closeness and matches:
            first = matches[0]
            is_answer_by_words = certainty_of(self._asked, first) >= 1
            self._fuse(matches, self._closeness)
            if is_answer_by_words:  # a model must not lose what words alone would find
                first.relevance = max(
                    first.relevance, 1.001 * sorted(matches, key=_best_first)[:3][-1].relevance
                )
            matches.sort(key=_best_first)
        for match in matches[:_JUDGED]:
            match.certainty = certainty_of(self._asked, match)
        return matches

    def _scored_by_words(self, seeds: list[Match]) -> list[Match]:
        in_threads: dict[str | None, dict[str, float]] = defaultdict(dict)
        for seed in seeds:
            self._lend(seed)
            if seed.entry.thread is not None:
                _keep_best(in_threads[seed.entry.thread], seed.gains, _SHARE_OF_THE_THREAD)
        named = set(self._asked.named)
        matches = [m for m in self._matches.values() if self._allowed is None or self._allowed(m.entry)]
        of_thread = {thread: sum(gains.values()) for thread, gains in in_threads.items()}
        for match in matches:
            entry = match.entry
            score = sum(match.gains.values()) + sum(match.borrowed.values()) + of_thread.get(entry.thread, 0)
            score += self._asked.date_weight * self._asked.share_of_date(entry)
            match.relevance = (
                score * (_NAMED_ENTITY if entry.entity in named else 1) * (_ASKS if entry.asks else 1)
            )
        return sorted(matches, key=_best_first)

    def _fuse(self, matches: list[Match], closeness: "Closeness") -> None:
        fit = max(certainty_of(self._asked, match) for match in matches[:_JUDGED])
        scale = max(_WEAK_WORDS, min(1, fit / _FULL_FIT) ** 2) / (matches[0].relevance or 1)
        named, closeness_of = set(self._asked.named), cache(closeness.of)
        for match in matches:
            entry = match.entry
            match.closeness = closeness_of(entry.memory)
            by_words = scale * match.relevance
            if match.closeness is None:
                match.relevance = by_words * (1 + _MEANING)
                continue
            beside = 0.0
            for distance, other in self._index.neighbours(entry, 1):
                if (its_own := closeness_of(other.memory) or 0) > 0:
                    beside += _MEANING_OF_NEIGHBOURS[distance] * its_own
            standing = _ENTITY_BY_MEANING * (entry.entity in named) + _LASTING * (
                entry.layer not in EPISODIC_LAYERS
            )
            match.relevance = max(1e-3, by_words + _MEANING * (match.closeness + beside) + standing)

    def _seeds(self, wanted: int) -> list[Entry]:
        """The memories with the most weight of terms. Scoring all of them in full would take too long."""
        asked, entries = self._asked, self._index.entries
        lists = [(asked.having[term], weight) for term, weight in asked.weights.items()]
        for share in set(asked.days.values()):
            days = [self._index.by_day[day] for day, its_share in asked.days.items() if its_share == share]
            lists.append(([memory for day in days for memory in day], share * asked.date_weight))
        scores: dict[int, float] = {}

        def first_allowed(memories: Iterable[int]) -> list[Entry]:
            return list(islice(filter(self._allowed, map(entries.__getitem__, memories)), wanted))

        for memories, weight in sorted(lists, key=lambda pair: -pair[1]):
            is_enough = len(memories) > _COMMON and len(first_allowed(scores)) == wanted
            for memory in (shared := scores.keys() & memories):
                scores[memory] += weight
            if not is_enough:
                scores.update(dict.fromkeys(filterfalse(shared.__contains__, memories), weight))
        # Of equals, the newest.
        return first_allowed(sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True))

    def _match(self, entry: Entry) -> Match:
        if (match := self._matches.get(entry.memory)) is None:
            match = self._matches[entry.memory] = Match(entry, self._gains(entry))
        return match

    def _gains(self, entry: Entry) -> dict[str, float]:
        text, name = entry.terms, self._asked.name_of(entry.entity)
        gains, terms = {}, None
        for term, weight in self._asked.weights.items():
            if term in text or term in name:  # most neighbours have none, and are never split
                terms = terms or text.split()
                if count := terms.count(term) + (term in name):
                    damping = _K1 * (1 - _B + _B * len(terms) / self._mean_length)
                    gains[term] = weight * count * (_K1 + 1) / (count + damping)
        return gains

    def _lend(self, seed: Match) -> None:
        name = self._index.entity_of(seed.entry).terms
        gains = {term: gain for term, gain in seed.gains.items() if term not in name}
        for distance, entry in self._index.neighbours(seed.entry, 2) if gains else ():
            share = _SHARE_OF_A_QUESTION if distance == 1 and seed.entry.asks else _SHARES[-distance]
            match = self._match(entry)
            _keep_best(match.borrowed, gains, share)
            match.beside = match.beside or seed.entry.memory


def _best_first(match: Match) -> tuple[float, int]:
    return -match.relevance, -match.entry.memory


def _keep_best(best: dict[str, float], gains: dict[str, float], share: float) -> None:
    for term, gain in gains.items():
        if share * gain > best.get(term, 0.0):
            best[term] = share * gain
