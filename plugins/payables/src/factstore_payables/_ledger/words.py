"""A payment's text, an invoice's number or a name, as the words and numbers that are compared."""

import re
import unicodedata

from factstore_formats import name_words

TOKEN = re.compile(r"([0-9]+|[a-z]+|[^\W\d_a-z])")  # other scripts count by the character
_ASCII_TOKENS = re.compile("[0-9]+|[a-z]+").findall  # the same, in half the time
_ACCENTS = re.compile("[\u0300-\u036f]")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "æ": "ae"})
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae"})


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN)))


def tokens_of(text: str) -> list[str]:
    return _ASCII_TOKENS(text.lower()) if text.isascii() else TOKEN.findall(folded(text))


def bare(text: str) -> str:
    return "".join(tokens_of(text))


def unpadded(tokens: list[str]) -> tuple[str, ...]:
    return tuple([token.lstrip("0") or "0" for token in tokens])


def number_key(number: str) -> tuple[str, ...]:
    """The same for INV-7, inv 7 and INV007."""
    return unpadded(tokens_of(number))


def spellings_of(name: str) -> set[tuple[str, ...]]:
    """Without its legal form. A bank writes Müller as MULLER or as MUELLER."""
    spelled = {name, unicodedata.normalize("NFC", name).casefold().translate(_UMLAUTS)}
    return {tuple(tokens_of(" ".join(name_words(one)))) for one in spelled} - {()}
