"""`search_attributes`: ranks attributes by how much of a question their names and docs cover."""

import math
from collections import defaultdict
from dataclasses import replace

from .._model.results import Attribute
from .catalog import Vocabulary
from .words import is_cjk, is_typo, literal_words, terms

_IN_NAME, _IN_NAMESPACE, _IN_DOC = 1.0, 0.9, 0.6
_LOOSELY = 0.8  # a typo, or the start of a word
_REPLACED = 0.9
_LEAST_SCORE = 0.15
_LONGEST_QUESTION = 500


class _Index:
    """An inverted index of the attributes' names and docs."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.size = len(vocabulary.attributes)
        self.by_term: dict[str, dict[str, float]] = defaultdict(dict)
        self.by_word: dict[str, dict[str, float]] = defaultdict(dict)
        for ident, attribute in vocabulary.attributes.items():
            namespace, name = ident.split("/")
            for text, weight in ((attribute.doc, _IN_DOC), (namespace, _IN_NAMESPACE), (name, _IN_NAME)):
                for term in terms(text):
                    self.by_term[term][ident] = weight
                for word in literal_words(text):
                    self.by_word[word][ident] = weight

    def matches(self, term: str) -> dict[str, float]:
        return self.by_term.get(term, {})

    def loose_matches(self, word: str) -> dict[str, float]:
        found: dict[str, float] = {}
        for known, holders in self.by_word.items():
            if (
                word in known
                if is_cjk(word)
                else (len(word) > 2 and known.startswith(word)) or is_typo(word, known, 4)
            ):
                for ident, weight in holders.items():
                    found[ident] = max(found.get(ident, 0), weight * _LOOSELY)
        return found


def search(vocabulary: Vocabulary, text: str, limit: int) -> list[Attribute]:
    index = vocabulary.derived("search", lambda: _Index(vocabulary))
    text = text.strip()[:_LONGEST_QUESTION]
    asked = terms(text)
    found = [index.matches(term) for term in sorted(asked) if index.matches(term)]
    for word in sorted(literal_words(text)):
        if not any(map(index.matches, terms(word))):
            found.append(index.loose_matches(word))

    scores: dict[str, float] = defaultdict(float)
    # Rare terms say more. One that matches nothing counts a little against every result.
    weights = [math.log(1 + index.size / len(holders)) if holders else 1.0 for holders in found]
    for holders, weight in zip(found, weights, strict=True):
        for ident, place in holders.items():
            scores[ident] += place * weight / sum(weights)
    for ident in scores:
        # Among equals, prefer the name with the least that wasn't asked for, and the user's own words.
        named, words = terms(ident), literal_words(ident)
        scores[ident] *= 0.85 + 0.1 * _share(named, asked) + 0.05 * _share(words, literal_words(text))
    if text.lower() in vocabulary.attributes:
        scores[text.lower()] = 1.0
    for ident, score in list(scores.items()):
        # Whoever looks for a replaced attribute needs its replacement, and needs it first.
        in_use = vocabulary.in_use_for(vocabulary.attributes[ident]).ident
        if in_use != ident:
            scores[in_use], scores[ident] = max(scores[in_use], score), score * _REPLACED

    wants_kernel = "fs" in asked
    ranked = sorted(
        (
            ident
            for ident in scores
            if scores[ident] >= _LEAST_SCORE and (wants_kernel or not ident.startswith("fs/"))
        ),
        key=lambda ident: (-scores[ident], ident != text.lower(), ident),
    )
    return [replace(vocabulary.attributes[ident], score=round(scores[ident], 3)) for ident in ranked[:limit]]


def _share(part: frozenset[str], whole: frozenset[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0
