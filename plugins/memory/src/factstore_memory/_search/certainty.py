"""Whether a memory answers a question, or only happens to share words or a subject with it."""

import math
from itertools import pairwise

from .asked import TELLING, Asked, Match

# The share of a question that one memory and its neighbours must cover.
_ENOUGH = 0.42
# Less will do if two telling words meet, or if the query is a list of keywords, some of which are guesses.
_ENOUGH_OF_SEVERAL = 0.33
_SHARE_OF_A_SYNONYM = 0.6
# Of a program's output most is beside the point. It is enough to have this much of it, word for word.
_ENOUGH_OF_A_PASTE = 2.3
# An error's code, such as EADDRINUSE, is nearly enough: it takes one more shared word.
_CODE = 1.6

# With a model, words and closeness add up. Alone, this much closeness is sure.
_CLOSE_ENOUGH = 0.65
_FEW_MEMORIES = 45
_MORE_FOR_A_DOUBLING = 0.07
_ALWAYS_CLOSE_ENOUGH = 0.85
# A shared word or two make texts close already, so only what is covered beyond this adds anything.
_BY_CHANCE = 0.8
_SHARE_OF_WORDS = 0.6
# Words that cover this much more than enough need no support.
_BEYOND_DOUBT = 1.8


def certainty_of(asked: Asked, match: Match) -> float:
    """From 1 on it is sure."""
    by_words = max(_coverage(asked, match), _quotation(asked, match))
    if match.closeness is None:
        return by_words
    closeness = 0 if asked.has_unknown_name and by_words < 1 else match.closeness
    by_meaning = closeness / _close_enough(asked, match)
    return max(by_words / _BEYOND_DOUBT, _SHARE_OF_WORDS * max(0, by_words - _BY_CHANCE) + by_meaning)


def _close_enough(asked: Asked, match: Match) -> float:
    """The more memories there are, the closer one comes by chance. Less so one about whom the question names."""
    if match.entry.entity in asked.named and asked.index.entity_of(match.entry).kind != "project":
        return _CLOSE_ENOUGH
    doublings = math.log2(max(1, len(asked.index.entries) / _FEW_MEMORIES))
    return min(_ALWAYS_CLOSE_ENOUGH, _CLOSE_ENOUGH + _MORE_FOR_A_DOUBLING * doublings)


def _coverage(asked: Asked, match: Match) -> float:
    question, has = asked.question, match.gains.keys() | match.borrowed.keys()
    met = []
    for term in question.terms:
        if term.text in has:
            met.append(asked.needs[term.text])
        elif not has.isdisjoint(asked.synonyms[term.text]):
            met.append(_SHARE_OF_A_SYNONYM * asked.needs[term.text])
    # In "caveats about Redis", no caveat need have the word.
    needed = (
        t for t in question.terms if t.text in has or not (t.is_in_a_frame or t.layer == match.entry.layer)
    )
    total = sum(asked.needs[term.text] for term in needed)
    if question.period:
        share = 1.0 if asked.is_quoting_the_date(match.entry) else asked.share_of_date(match.entry)
        if total < 1:
            return _BEYOND_DOUBT * (share == 1)
        total += 0.5
        met.append(0.5 * share)
    has_several = sum(need >= TELLING for need in met) >= 2 and not question.pasted
    is_lenient = has_several or (question.is_keywords and total <= 2)
    return sum(met) / total / (_ENOUGH_OF_SEVERAL if is_lenient else _ENOUGH) if total else 0.0


def _quotation(asked: Asked, match: Match) -> float:
    """How much of a paste the memory has: terms that stand side by side in both, and names from code."""
    if not asked.question.pasted:
        return 0.0
    shared = set(pairwise(asked.question.pasted)).intersection(pairwise(match.entry.terms.split()))
    quoted = {term for pair in shared for term in pair}
    need = sum(asked.needs.get(term, 0) * (1 if term in quoted else 0.4) for term in match.gains)
    codes = {term.word for term in asked.question.terms if term.is_code and term.text in match.gains}
    return (need + _CODE * len(codes)) / _ENOUGH_OF_A_PASTE if quoted or codes else 0.0


def is_more_than_chance(asked: Asked, match: Match, closeness: float) -> bool:
    terms = [*match.gains, *match.borrowed]
    has_words = not asked.telling.isdisjoint(terms) if asked.telling else bool(terms)
    return has_words or asked.share_of_date(match.entry) > 0 or (match.closeness or 0) >= closeness
