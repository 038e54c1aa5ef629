"""Text into search terms, and a question into the phrases to look for.

A term is an English stem, a run of digits, or one character of a script that has no spaces. A code or a Chinese word is
then a phrase, so "po1042" finds "PO-1042", and words of any length are found without a dictionary.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import Stemmer

from factstore_formats import CJK_QUESTION_WORDS, STOP_WORDS

_HIRAGANA = "\u3041-\u309f"
_UNSPACED = f"々{_HIRAGANA}\u30a1-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f\uac00-\ud7af\u0e01-\u0e4e"
_TOKEN = re.compile(rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+")
_PIECE = re.compile(rf'"([^"]+)"|([{_HIRAGANA}]+|(?:(?![{_HIRAGANA}])[{_UNSPACED}])+)|([^\s"{_UNSPACED}]+)')
_PARTICLE = re.compile(f"[{_HIRAGANA}]{{1,3}}").fullmatch
_QUESTION_WORD = re.compile("|".join(CJK_QUESTION_WORDS))
_FRAMING_WORDS = {"document", "documents", "mention", "mentions", "mentioned", "say", "says", "said"}
_ACCENT = re.compile("[\u0300-\u036f]")
_AMOUNT = re.compile(r"(?:[0-9]{4,15}|[0-9]{1,3}(?:,[0-9]{3}){1,4})(?:\.[0-9]+)?").fullmatch
_HALF_WIDTH, _INVISIBLE = re.compile("[\uff66-\uff9f]+"), re.compile("[\u00ad\u200b\u2060]")
_MOST_PHRASES = 40

_stemmer, _stemming = Stemmer.Stemmer("english"), threading.Lock()


class Phrase(NamedTuple):
    """Terms that must follow each other, and how they were typed."""

    typed: str
    terms: tuple[str, ...]

    @property
    def forms(self) -> set[tuple[str, ...]]:
        """An amount is found with or without its thousands separators."""
        if not _AMOUNT(self.typed) or self.typed[0] == "0":
            return {self.terms}
        whole, *decimals = terms_of(self.typed.replace(",", ""))
        return {(whole, *decimals), (*f"{int(whole):,}".split(","), *decimals)}


def evened(text: str) -> str:
    """Without soft hyphens and the like, and with half-width katakana in their usual form."""
    text = _HALF_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", text)


@lru_cache(maxsize=100_000)
def _term(token: str) -> str:
    folded = _ACCENT.sub("", unicodedata.normalize("NFKD", token[:64]).casefold())
    with _stemming:
        return str(_stemmer.stemWord(folded)) or "0"


def terms_of(text: str) -> list[str]:
    return list(map(_term, _TOKEN.findall(text)))


def places_of(text: str) -> list[tuple[int, int]]:
    """Where each of `terms_of(text)` is."""
    return [token.span() for token in _TOKEN.finditer(text)]


def phrase(text: str) -> Phrase:
    return Phrase(text, tuple(terms_of(text)))


def phrases_of(question: str) -> list[Phrase]:
    """Without the words that only frame a question, unless it has no others."""
    pieces = _PIECE.findall(evened(question))
    telling = [one for piece in pieces for one in map(phrase, _telling(*piece)) if one.terms]
    every = [one for piece in pieces if (one := phrase("".join(piece))).terms]
    return list(dict.fromkeys(telling or every))[:_MOST_PHRASES]


def _telling(quoted: str, unspaced: str, word: str) -> Iterator[str]:
    if unspaced and not _PARTICLE(unspaced):
        for run in [unspaced] if len(unspaced) <= 2 else _QUESTION_WORD.split(unspaced):
            yield from (run[start : start + 2] for start in range(max(1, len(run) - 1)))
    word = re.sub(r"^\W+|(?:['’]s)?\W*$", "", word)
    is_framing = word.casefold() in STOP_WORDS or word.casefold() in _FRAMING_WORDS
    yield quoted or ("" if is_framing and not (word.isupper() and len(word) > 1) else word)
