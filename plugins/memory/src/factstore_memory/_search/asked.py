"""A question as it meets an index: what its terms weigh there, and which days and entities it means."""

import math
from dataclasses import dataclass, field
from datetime import date

from .._model import NAMES_OF_THE_USER
from .entries import Entry
from .index import DAY, Index
from .question import Question, Term

_DATE = 1.0
# What happens on a day is often told in the days after it.
_DAYS_AFTER = 7
_SHARE_OF_DAYS_AFTER = 0.6
_UNIX_EPOCH = date(1970, 1, 1).toordinal()
_SYNONYM = 0.5
TELLING = 0.5
# A name that no memory has is a strong sign that the question is about something else.
_UNKNOWN_NAME = 3.0
# From here on, closeness in meaning is a reason for a match.
CLOSE = 0.45


@dataclass(slots=True, eq=False)
class Match:
    entry: Entry
    # Each of the question's terms that the memory has, with its part of the score.
    gains: dict[str, float]
    relevance: float = 0.0
    # What it gains from its neighbours' terms, and the neighbour that gives most.
    borrowed: dict[str, float] = field(default_factory=dict)
    beside: int | None = None
    closeness: float | None = None
    certainty: float = 0.0

    @property
    def is_sure(self) -> bool:
        return self.certainty >= 1


class Asked:
    def __init__(self, index: Index, question: Question) -> None:
        self.index, self.question = index, question
        own = {term.text for term in question.terms}
        self.date_terms = {term.text for term in question.date_terms} - own
        every = (*question.date_terms, *question.terms)
        self.synonyms = {t.text: [] if question.pasted else t.synonyms for t in question.terms}
        texts = {term.text for term in every}.union(*self.synonyms.values())
        self.having = {text: index.by_term.having(text) for text in texts}
        self.weights = self._weights_of_synonyms() | {
            term.text: term.weight * self._rarity(term.text) * (0.5 if term.text in self.date_terms else 1)
            for term in every
            if self.having[term.text]
        }
        self.telling = {term.text for term in every if term.weight >= TELLING}
        self.telling.update(*(self.synonyms.get(text, ()) for text in list(self.telling)))
        self.needs = {term.text: self._need(term) for term in question.terms}
        self.has_unknown_name = any(term.is_name and not self.having[term.text] for term in question.terms)
        self.days = self._days_meant()
        self.date_weight = _DATE * self._idf(sum(len(index.by_day[day]) for day in self.days))
        words = {term.word.lower() for term in question.terms}
        self._may_mean_the_user = not question.pasted and "users" not in words
        self.named = self._entities_named()

    def _idf(self, count: int, padding: int = 0) -> float:
        return math.log(1 + (len(self.index.entries) + padding - count + 0.5) / (count + 0.5))

    def _rarity(self, term: str) -> float:
        return self._idf(len(self.having[term]))

    def _weights_of_synonyms(self) -> dict[str, float]:
        return {
            other: _SYNONYM * term.weight * min(self._rarity(other), self._rarity(term.text))
            for term in self.question.terms
            for other in self.synonyms[term.text]
            if self.having[other]
        }

    def _need(self, term: Term) -> float:
        """How much a term says about what is wanted, from 0 to about 1."""
        if count := len(self.having[term.text]):
            # In a small store a word can be in every memory, and still be what the question is about.
            return term.weight * max(TELLING, self._idf(count, padding=300) / self._idf(1, padding=300))
        return term.weight * (_UNKNOWN_NAME if term.is_name else 0.5 if term.is_pair else 1.0)

    def _days_meant(self) -> dict[int, float]:
        """The days with memories that lie in the question's period or just after it, each with its share."""
        if (period := self.question.period) is None:
            return {}
        known, later = self.index.by_day, 0 if period.is_range else _DAYS_AFTER
        before = {day - back for day in known for back in range(later + 1)}
        inside = {
            day for day in before if day > -_UNIX_EPOCH and period.holds(date.fromordinal(day + _UNIX_EPOCH))
        }
        after = {day + on: _SHARE_OF_DAYS_AFTER for day in inside for on in range(1, later + 1)}
        return {day: share for day, share in (after | dict.fromkeys(inside, 1.0)).items() if day in known}

    def _entities_named(self) -> list[int]:
        """Those whose whole name is in the question. For a person, part of it will do."""
        entities = self.index.entities
        touched = (e for term in self.needs for e in sorted(self.index.entities_by_term.get(term, ())))
        return [
            e
            for e in dict.fromkeys(touched)
            if self.name_of(e) and (entities[e].kind == "person" or entities[e].terms <= self.needs.keys())
        ]

    def name_of(self, entity: int | None) -> frozenset[str]:
        """The terms by which the question can name it. A product's "users" are not the person called user."""
        named = self.index.entities.get(entity or 0)
        if not named or (named.name.lower() in NAMES_OF_THE_USER and not self._may_mean_the_user):
            return frozenset()
        return named.terms

    def share_of_date(self, entry: Entry) -> float:
        return self.days.get(int(entry.at // DAY), 0.0)

    def is_quoting_the_date(self, entry: Entry) -> bool:
        terms = self.date_terms
        return (
            bool(terms) and all(term in entry.terms for term in terms) and terms <= set(entry.terms.split())
        )

    def reasons(self, match: Match) -> list[str]:
        entry, reasons = match.entry, []
        own_terms = set(entry.terms.split()) & match.gains.keys()
        asked = (*self.question.terms, *self.question.date_terms)
        if words := dict.fromkeys(term.word for term in asked if term.text in own_terms and term.word):
            reasons.append(f"words: {' '.join(words)}")
        others = (
            t.word for t in asked if t.text not in own_terms and own_terms & {*self.synonyms.get(t.text, ())}
        )
        if words := dict.fromkeys(others):
            reasons.append(f"synonyms: {' '.join(words)}")
        if (match.closeness or 0) >= CLOSE:
            reasons.append("meaning")
        if match.gains.keys() & self.name_of(entry.entity):
            reasons.append("entity")
        if self.share_of_date(entry):
            reasons.append("date")
        if match.beside and match.borrowed.keys() - match.gains.keys():
            reasons.append(f"beside {match.beside}")
        return reasons or ["characters" if match.gains else "meaning"]
