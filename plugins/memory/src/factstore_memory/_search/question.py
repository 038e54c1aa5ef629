"""A query, taken apart into weighted terms and a date."""

import re
from dataclasses import dataclass, replace
from datetime import date

from factstore_formats import CJK_QUESTION_WORDS, STOP_WORDS

from .dates import Period, period_in
from .terms import HIRAGANA, IS_HAN, TOKEN, normalized, pairs_in, terms_of, terms_of_word
from .words import LAYER_WORDS, LIGHT_WORDS, LISTING_WORDS, SYNONYMS

_LIGHT_TERMS = frozenset(terms_of(LIGHT_WORDS))
_LIGHT = 0.4
_CJK_QUESTION_WORD = re.compile("|".join(CJK_QUESTION_WORDS))
_IS_HIRAGANA = re.compile(f"[{HIRAGANA}]").match
_MOST_TERMS = 64
_LISTING_TERMS = _LIGHT_TERMS | frozenset(terms_of(LISTING_WORDS))
_LAYER_OF = {term: layer for layer, words in LAYER_WORDS.items() for term in terms_of(words)}
_SYNONYMS = {term: group for group in map(terms_of, SYNONYMS.split(",")) for term in group}
# What programs print and people seldom type: a second line, a::b, a.b.Name:, file.py:12, f(x), SomeError, ECONNRESET.
_PRINTED = re.compile(
    r"\n|::|\w\.[A-Z]\w{2,40}: |\w:\d|\w\(|[a-z](?:Error|Exception)\b|\b[A-Z_]{6,}\b"
    r"|(?i:error|fatal|panic)\S{0,20}:"
)
# A stack trace's frames say where it happened, mostly in other people's code.
_FRAME = re.compile(
    r'^[ \t]*(?:at \S.*\d\)?|File ".*|#\d+ .*|from \S+:\d+.*|Traceback \(most.*)[ \t\r]*$'
    r"|\bat [\w.$<>]+ ?(?:\[as \w+\] )?\([^()\n]{0,300}:\d+\)",
    re.MULTILINE,
)
_IN_A_FRAME = 0.25
_CODE = re.compile(r"E(?!RROR)[A-Z]{5,}|[A-Z]{1,4}\d{3,}|[A-Za-z][a-z]+(?:[A-Z]+[a-z]+){2,}")


@dataclass(frozen=True)
class Term:
    """`word` is the term as the question has it. `is_name` says that it has a capital in mid-sentence."""

    text: str
    word: str
    weight: float = 1.0
    is_name: bool = False
    # A pair of characters may straddle two words, and then its absence from a memory means nothing.
    is_pair: bool = False
    is_in_a_frame: bool = False

    @property
    def synonyms(self) -> list[str]:
        return [] if self.is_name else [other for other in _SYNONYMS.get(self.text, ()) if other != self.text]

    @property
    def layer(self) -> str | None:
        """The layer that it asks for. "Learn" has the stem of "learnings", and is an ordinary word."""
        return None if self.word.lower() in ("learn", "learned", "learning") else _LAYER_OF.get(self.text)

    @property
    def is_code(self) -> bool:
        """Whether it is the whole of a word such as ECONNRESET or LockTimeout. TypeError is in too many messages."""
        return (
            not self.is_in_a_frame
            and bool(_CODE.fullmatch(self.word))
            and self.text == terms_of_word(self.word)[0]
        )

    @property
    def only_frames(self) -> bool:
        return self.text in _LISTING_TERMS or self.weight < _LIGHT


@dataclass(frozen=True)
class Question:
    terms: list[Term]
    period: Period | None
    # The date's own words. A memory may quote a date and not be from it.
    date_terms: list[Term]
    is_keywords: bool
    # If it holds a program's output: all of its terms, in order.
    pasted: list[str]


def parse_question(query: str, today: date) -> Question:
    text = normalized(query)
    is_pasted = bool(_PRINTED.search(text.strip()))
    period = period_in(text.strip().partition("\n")[0], today)
    if is_pasted and period and period.text[:4].isdecimal():
        period = None  # a log's own time
    dated = period.text if period else ""
    is_keywords = STOP_WORDS.isdisjoint(text.lower().split())
    terms = (_terms_of_paste if is_pasted else _terms_in)(text.replace(dated, " ", 1))
    return Question(terms, period, _terms_in(dated), is_keywords, terms_of(text) if is_pasted else [])


def parse_statement(text: str) -> Question:
    """Text that was not written as a query. A date in it says nothing of when its memories were made."""
    text = normalized(text)
    is_pasted = bool(_PRINTED.search(text.strip()))
    return Question(
        (_terms_of_paste if is_pasted else _terms_in)(text),
        None,
        [],
        False,
        terms_of(text) if is_pasted else [],
    )


def without_frames(text: str) -> str:
    return " ".join(_FRAME.sub(" ", text).split()) or text


def _terms_of_paste(text: str) -> list[Term]:
    terms = {term.text: term for term in _terms_in(without_frames(text), has_names=False)}
    for term in _terms_in(text, has_names=False):
        terms.setdefault(term.text, replace(term, weight=_IN_A_FRAME * term.weight, is_in_a_frame=True))
    return list(terms.values())[:_MOST_TERMS]


def _terms_in(text: str, has_names: bool = True) -> list[Term]:
    found: dict[str, Term] = {}
    has_names = has_names and not text.istitle()
    for token in TOKEN.finditer(text):
        if word := token["word"]:
            opens_sentence = not re.search(
                r"[^\s.?!:] ?\W?$", text[max(0, token.start() - 3) : token.start()]
            )
            terms = _word_terms(word, is_name=has_names and word.istitle() and not opens_sentence)
        else:
            terms = _pair_terms(token["unspaced"])
        for term in terms:
            if term.text not in found or term.weight > found[term.text].weight:
                found[term.text] = term
    terms = list(found.values())
    # Both ends, as a program names its error first or last.
    return terms if len(terms) <= _MOST_TERMS else terms[: _MOST_TERMS // 2] + terms[-_MOST_TERMS // 2 :]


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
