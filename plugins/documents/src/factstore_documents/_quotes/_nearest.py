"""Finding the passage most like a quote that is not in the text."""

import re
from collections import Counter

from rapidfuzz import fuzz

from ._fold import IS_CJK, lower
from ._types import Place

_NEAREST_LENGTH = 300
_BLOCK = 1000


def nearest(text: str, quote: str) -> Place | None:
    quote = " ".join(quote.split())[:_NEAREST_LENGTH]
    best: tuple[float, Place | None] = (0, None)
    for offset in _likely_blocks(text, quote):
        block = re.sub(r"\s", " ", text[offset : offset + _BLOCK + 2 * _NEAREST_LENGTH])
        match = fuzz.partial_ratio_alignment(lower(quote), lower(block), score_cutoff=45)
        if match and match.score > best[0]:
            best = match.score, (offset + match.dest_start, offset + match.dest_end)
    return best[1] and widened(text, *best[1])


def widened(text: str, start: int, end: int) -> Place:
    """To white space, since half a number would mislead."""
    start -= len(re.split(r"\s", text[max(start - 30, 0) : start + 1])[-1][:-1])
    end += len(re.split(r"\s", text[end - 1 : end + 30])[0][1:])
    return start, end


def _likely_blocks(text: str, quote: str) -> list[int]:
    """Where the quote's rarer fragments gather, so that fuzzy matching reads only a few blocks."""
    if len(text) <= 20 * _BLOCK:
        return list(range(0, len(text), _BLOCK))
    text, quote = lower(text), lower(quote)
    size = 2 if IS_CJK.search(quote) else 5
    scores: Counter[int] = Counter()
    for fragment in sorted({quote[i : i + size] for i in range(0, len(quote), len(quote) // 60 + 1)}):
        blocks, offset = [], text.find(fragment)
        while offset >= 0:
            blocks.append(offset // _BLOCK)
            offset = text.find(fragment, (blocks[-1] + 1) * _BLOCK)
        scores.update(dict.fromkeys(blocks, len(text) // (len(blocks) or 1)))
    return sorted({max(block - back, 0) * _BLOCK for block, _ in scores.most_common(10) for back in (0, 1)})
