"""Text into search terms: English stems, and pairs of characters for Chinese, Japanese and Korean."""

import json
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import Stemmer

from factstore_formats import STOP_WORDS

from .._redaction import MASK
from .words import BASE_FORMS, SHAPE_KEYS

# Raise it with any change to the terms that a text gives, and stored indexes rebuild themselves.
VERSION = 1

HAN = "々\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
HIRAGANA = "\u3041-\u309f"
_KATAKANA_AND_HANGUL = "\u30a1-\u30fa\u30fc\uac00-\ud7af"
_THAI = "\u0e01-\u0e4e"
_UNSPACED = HAN + HIRAGANA + _KATAKANA_AND_HANGUL + _THAI
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"  # Indic vowel signs are no \w

# A run of one unspaced script, or a word: also "don't", "C++", "1,200" and "3.11".
TOKEN = re.compile(
    rf"(?P<unspaced>[{HAN}]+|[{HIRAGANA}]+|[{_KATAKANA_AND_HANGUL}]+|[{_THAI}]+)"
    rf"|(?P<word>\d+(?:[.,]\d+)+|{_LETTER}+(?:'[A-Za-z]{{1,2}}\b|(?:\+\+|#)(?!\w))?)"
)
IS_HAN = re.compile(f"[{HAN}]").match
_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST_TERM = 64

_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()  # a stemmer has state


def normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("’", "'")


def terms_of(text: str) -> list[str]:
    terms: list[str] = []
    for unspaced, word in TOKEN.findall(normalized(text.replace(MASK, " "))):
        if word:
            terms += terms_of_word(word)
        else:
            terms += pairs_in(unspaced)
            if len(unspaced) > 1 and IS_HAN(unspaced):
                terms += unspaced  # many words are one character long
    return terms


def pairs_in(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


@lru_cache(maxsize=100_000)
def terms_of_word(word: str) -> tuple[str, ...]:
    """The word's own term, then those of its parts: "parseOrder" is also "parse" and "order"."""
    if word.lower().endswith("n't"):
        return ()
    word = word.partition("'")[0]
    if _THOUSANDS.fullmatch(word):
        return (word.replace(",", ""),)
    parts = _PARTS.findall(word) if word.isascii() and len(word) <= 32 else []
    is_compound = len(parts) > 1 and (word.isalpha() or len(parts) == 2) and "." not in word
    return tuple(filter(None, map(_stem, [word, *parts] if is_compound else [word])))


def _stem(word: str) -> str | None:
    if word.endswith("s") and len(word) > 2 and word[:-1].isupper():
        word = word[:-1]  # "PRs"
    folded = word.casefold()[:_LONGEST_TERM]
    if folded in STOP_WORDS and word not in ("IT", "US", "WHO"):
        return None
    if not folded.isascii():
        folded = _ACCENTS.sub("", unicodedata.normalize("NFD", folded))
    with _stemming:
        return str(_stemmer.stemWord(BASE_FORMS.get(folded, folded)))


def parsed(content: str) -> Any:
    """Content that is a JSON object as that object, and any other as it is."""
    if content.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(content)
    return content


def prose_of(content: str) -> str:
    """What a memory says. In JSON, the keys of the layers' shapes say nothing."""
    try:
        return "\n".join(_values_in(parsed(content)))
    except RecursionError:
        return content


def _values_in(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        for key, value in data.items():
            if key not in SHAPE_KEYS:
                yield key
            yield from _values_in(value)
    elif isinstance(data, list):
        for item in data:
            yield from _values_in(item)
    elif data is not None:
        yield str(data)
