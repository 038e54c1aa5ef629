"""A query, taken apart into weighted terms and a date."""

import re
from dataclasses import dataclass
from datetime import date

from factstore_formats import CJK_QUESTION_WORDS, STOP_WORDS

from .dates import Period, period_in
from .terms import HIRAGANA, IS_HAN, TOKEN, normalized, pairs_in, terms_of, terms_of_word
from .words import LIGHT_WORDS

_LIGHT_TERMS = frozenset(terms_of(LIGHT_WORDS))
_LIGHT = 0.4
_CJK_QUESTION_WORD = re.compile("|".join(CJK_QUESTION_WORDS))
_IS_HIRAGANA = re.compile(f"[{HIRAGANA}]").match
_MOST_TERMS = 64


@dataclass(frozen=True)
class Term:
    """`word` is the term as the question has it. `is_name` says that it has a capital in mid-sentence."""

    text: str
    word: str
    weight: float = 1.0
    is_name: bool = False
    # A pair of characters may straddle two words, and then its absence from a memory means nothing.
    is_pair: bool = False


@dataclass(frozen=True)
class Question:
    terms: list[Term]
    period: Period | None
    # The date's own words. A memory may quote a date and not be from it.
    date_terms: list[Term]
    is_keywords: bool


def parse_question(query: str, today: date) -> Question:
    text = normalized(query)
    period = period_in(text, today)
    dated = period.text if period else ""
    is_keywords = STOP_WORDS.isdisjoint(text.lower().split())
    return Question(_terms_in(text.replace(dated, " ", 1)), period, _terms_in(dated), is_keywords)


def _terms_in(text: str) -> list[Term]:
    found: dict[str, Term] = {}
    for token in TOKEN.finditer(text):
        if word := token["word"]:
            opens_sentence = not re.search(
                r"[^\s.?!:] ?\W?$", text[max(0, token.start() - 3) : token.start()]
            )
            terms = _word_terms(word, is_name=word.istitle() and not opens_sentence and not text.istitle())
        else:
            terms = _pair_terms(token["unspaced"])
        for term in terms:
            if term.text not in found or term.weight > found[term.text].weight:
                found[term.text] = term
    return list(found.values())[:_MOST_TERMS]


def _word_terms(word: str, is_name: bool) -> list[Term]:
    texts = terms_of_word(word)
    if len(texts) > 1:
        return [Term(text, word, 1.5 / len(texts)) for text in texts]
    is_light = not is_name and word != "Go"
    return [Term(text, word, _LIGHT if is_light and text in _LIGHT_TERMS else 1.0, is_name) for text in texts]


def _pair_terms(run: str) -> list[Term]:
    if _IS_HIRAGANA(run):  # mostly particles and endings
        return [Term(pair, pair, 0.1, is_pair=True) for pair in pairs_in(run) if len(pair) > 1]
    terms = []
    for piece in filter(None, _CJK_QUESTION_WORD.split(run)):
        pairs = pairs_in(piece)
        weight = 1.0 if IS_HAN(piece) else min(1.0, 1.5 / len(pairs))
        terms += [Term(pair, pair, weight, is_pair=len(pairs) > 1) for pair in pairs]
        if IS_HAN(piece) and len(piece) > 1:
            terms += [Term(character, "", 0.15, is_pair=True) for character in piece]
    # "目的" and "其他" are words, although "的" and "他" are cut out.
    return [*terms, *(Term(pair, pair, 0.3, is_pair=True) for pair in pairs_in(run) if len(pair) > 1)]
