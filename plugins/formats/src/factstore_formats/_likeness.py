"""Whether two keys or two names may be spellings of one thing, and which of many may be.

The next number of a series is not alike, nor is another colour or size of a product.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate, chain, pairwise

Words = tuple[str, ...]

_LOOKALIKES = str.maketrans("oil", "011")
_LEGAL_FORMS = re.compile(
    r"\b(?:the|and|co|company|corp|corporation|inc|incorporated|llc|llp|ltd|limited|plc|pty|pte|gmbh|ag|kg|ug"
    r"|bv|nv|vof|sa|sarl|sas|srl|sl|ab|as|aps|oy|kk)\b|(?:股份|责任)?有限(?:责任)?公司|株式会社"
)
_INITIAL = re.compile(r"\b([a-z])[./ ] ?(?=[a-z]\b)")
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\d+|[{_CJK}]+|[^\W\d_{_CJK}]+")
_IS_CJK = re.compile(f"[{_CJK}]").match
_NUMBERING = re.compile(r"[a-z]|[ivx]+").fullmatch
_ACCENTS = re.compile("[\u0300-\u036f]")
_SHORTEST_WITH_TYPO = 5
# In a crowd of equal texts, each is paired with only so many others. A word that more texts share is no lead.
_NEIGHBOURS = 5
_COMMONEST_WORD = 200


class Likeness(StrEnum):
    """Why two texts are alike, from the strongest reason to the weakest."""

    SAME = "the same"
    SPELLING = "the same but for case, spaces, punctuation or look-alike characters"
    LEGAL_FORM = "the same but for the legal form"
    TYPO = "one letter apart"
    PART = "one is part of the other"


def key_likeness(one: str, other: str) -> Likeness | None:
    """`PO-1042` is like `po 01042`, `P0-1042`, `1042` and `PO-1042-B`, and unlike `PO-1043` or `SO-1042`."""
    if one == other:
        return Likeness.SAME
    words = _words(one), _words(other)
    if not all(words):
        return None
    if _unpadded(words[0]) == _unpadded(words[1]) or _look_the_same(*words):
        return Likeness.SPELLING
    numbers = _numbers(words[0])
    if numbers != _numbers(words[1]):
        return None
    short, long = sorted(map(_letters, words), key=lambda letters: len("".join(letters)))
    if not numbers and _has_a_typo(short, long):
        return Likeness.TYPO
    if one.count("/") != other.count("/"):  # a line's key extends its whole's in this way
        return None
    is_distinctive = bool(short) or len("".join(numbers)) > 2 if numbers else len("".join(short)) > 3
    return Likeness.PART if is_distinctive and short in _beginnings(long) else None


def name_likeness(one: str, other: str) -> Likeness | None:
    """`Hexi Ceramics` is like `Ningbo Hexi Ceramics Co., Ltd.`, and `Shop 2` is unlike `Shop 1` or `Shop`."""
    if one == other:
        return Likeness.SAME
    short, long = sorted((name_words(one), name_words(other)), key=lambda words: len("".join(words)))
    if not short or _numbers(short) != _numbers(long):
        return None
    if "".join(_words(one)) == "".join(_words(other)):
        return Likeness.SPELLING
    if "".join(short) == "".join(long):
        return Likeness.LEGAL_FORM
    if _has_a_typo(short, long):
        return Likeness.TYPO
    own, others = _pieces(short), _pieces(long)
    is_part = len("".join(short)) > 3 and own <= others and not any(map(_NUMBERING, others - own))
    return Likeness.PART if is_part else None


def alike_keys(keys: Iterable[str]) -> Iterator[tuple[str, str, Likeness]]:
    """The pairs that `key_likeness` accepts, in linear time. A key that several others extend is a family's."""
    words = {key: found for key in keys if (found := _words(key))}
    by_form = _grouped(words, lambda w: (_numbers(w), _letters(w)))
    extended = (
        (short, key)
        for key, found in words.items()
        for numbers in [_numbers(found)]
        for start in _beginnings(_letters(found))
        for short in by_form.get((numbers, start), ())[:_NEIGHBOURS]
    )
    candidates = chain(
        _within(_grouped(words, lambda w: "".join(w).translate(_LOOKALIKES))),
        _within(_grouped(words, _unpadded)),
        _with_typos({key: found for key, found in words.items() if not _numbers(found)}),
        extended,
    )
    return _judged(candidates, key_likeness, most_extensions=1)


def alike_names(names: Iterable[str]) -> Iterator[tuple[str, str, Likeness]]:
    """The pairs that `name_likeness` accepts, in linear time. A name that is part of many is too common to count."""
    words = {name: found for name in names if (found := name_words(name))}
    holders = defaultdict(list)
    for name, found in words.items():
        for piece in _pieces(found):
            holders[piece].append(name)

    def containing() -> Iterator[tuple[str, str]]:
        pieces = {name: _pieces(found) for name, found in words.items()}
        for name, own in pieces.items():
            if len(others := min(map(holders.__getitem__, own), key=len)) <= _COMMONEST_WORD:
                yield from ((name, other) for other in others if other != name and own <= pieces[other])

    in_full = {name: _words(name) for name in words}
    candidates = chain(
        *(_within(_grouped(w, "".join)) for w in (in_full, words)), _with_typos(words), containing()
    )
    return _judged(candidates, name_likeness, most_extensions=3)


def _folded(text: str) -> str:
    return (
        text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    )


def _words(text: str) -> Words:
    return tuple(_WORD.findall(_folded(text)))


@lru_cache(4096)
def name_words(name: str) -> Words:
    """A name's words and numbers, in lower case with no accents, and without its legal form unless that is all."""
    return _words(_LEGAL_FORMS.sub(" ", _INITIAL.sub(r"\1", _folded(name)))) or _words(name)


def _unpadded(words: Words) -> Words:
    return tuple(word.lstrip("0") or "0" for word in words)


def _numbers(words: Words) -> Words:
    return tuple(word.lstrip("0") or "0" for word in words if word.isdecimal())


def _letters(words: Words) -> Words:
    return tuple(word for word in words if not word.isdecimal())


def _pieces(words: Words) -> set[str]:
    """Chinese and Japanese have no spaces, so they count by pairs of characters."""
    return {
        piece
        for word in words
        for piece in (map("".join, pairwise(word)) if len(word) > 1 and _IS_CJK(word) else [word])
    }


def _beginnings(words: Words) -> Iterator[Words]:
    """What is left when the end is cut off at a word, or after three letters of one."""
    for place, word in enumerate(words):
        yield words[:place]
        yield from ((*words[:place], word[:end]) for end in range(3, len(word)))


def _look_the_same(one: Words, other: Words) -> bool:
    texts = "".join(one), "".join(other)
    if texts[0].translate(_LOOKALIKES) != texts[1].translate(_LOOKALIKES):
        return False
    if any(a != b and a.isalpha() and b.isalpha() for a, b in zip(*texts, strict=True)):
        return False
    # PO-1/11 is not PO-11/1 or PO-111, but PO-2026-014 may be written without its second hyphen.
    unshared = [_breaks(a, str.isdecimal) - _breaks(b, bool) for a, b in ((one, other), (other, one))]
    return not any(unshared) or (not all(unshared) and sum(map(str.isdecimal, texts[0])) > 5)


def _breaks(words: Words, between: Callable[[str], bool]) -> set[int]:
    """Where two words of some sort meet, counted in characters."""
    ends = accumulate(map(len, words))
    return {end for end, pair in zip(ends, pairwise(words), strict=False) if all(map(between, pair))}


def _may_have_a_typo(word: str) -> bool:
    return len(word) >= _SHORTEST_WITH_TYPO and word.isalpha() and not _IS_CJK(word)


def _has_a_typo(one: Words, other: Words) -> bool:
    differing = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    if len(one) != len(other) or len(differing) != 1:
        return False
    from rapidfuzz.distance import OSA  # late, since most users of this library compare nothing

    return any(map(_may_have_a_typo, differing[0])) and OSA.distance(*differing[0]) == 1


def _grouped(words: dict[str, Words], form: Callable[[Words], Hashable]) -> dict[Hashable, list[str]]:
    groups = defaultdict(list)
    for text, found in words.items():
        groups[form(found)].append(text)
    return groups


def _within(groups: dict[Hashable, list[str]]) -> Iterator[tuple[str, str]]:
    for texts in groups.values():
        for place in range(1, len(texts)):
            yield from ((earlier, texts[place]) for earlier in texts[max(0, place - _NEIGHBOURS) : place])


def _with_typos(words: dict[str, Words]) -> Iterator[tuple[str, str]]:
    """Words that are one edit apart become equal when each loses at most one letter."""
    by_remainder = defaultdict(set)
    for word in set(chain.from_iterable(words.values())):
        if word.isalpha():
            by_remainder[word].add(word)
        for place in range(len(word)) if _may_have_a_typo(word) else ():
            by_remainder[word[:place] + word[place + 1 :]].add(word)
    near: dict[str, set[str]] = defaultdict(set)
    for group in by_remainder.values():
        for word in group if len(group) > 1 else ():
            near[word] |= {other for other in group if other > word}
    texts = _grouped(words, lambda found: found)
    for text, found in words.items():
        for place, word in enumerate(found):
            for other in sorted(near.get(word, ())):
                respelled = (*found[:place], other, *found[place + 1 :])
                yield from ((text, like) for like in texts.get(respelled, ())[:_NEIGHBOURS])


def _judged(
    candidates: Iterable[tuple[str, str]], judge: Callable[[str, str], Likeness | None], most_extensions: int
) -> Iterator[tuple[str, str, Likeness]]:
    """Where one text of a candidate pair may be part of the other, it comes first."""
    found: dict[frozenset[str], tuple[str, str, Likeness]] = {}
    for one, other in candidates:
        if (pair := frozenset((one, other))) not in found and (likeness := judge(one, other)):
            found[pair] = one, other, likeness
    extensions = Counter(short for short, _, likeness in found.values() if likeness is Likeness.PART)
    return (
        (one, other, likeness)
        for one, other, likeness in found.values()
        if likeness is not Likeness.PART or extensions[one] <= most_extensions
    )
