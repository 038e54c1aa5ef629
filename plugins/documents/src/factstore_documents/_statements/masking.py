"""A quote as the store may keep it."""

import re

from factstore import Store

from .places import Place

_CONTEXT = 40


def masked_quote(store: Store, text: str, place: Place, attribute: str) -> str:
    """A number may be a phone's only by the label before the quote. Then the quote is widened, and masked with that."""
    quote = store.mask_personal_data(text[place.start : place.end], attribute)
    before, after = text[max(0, place.start - _CONTEXT) : place.start], text[place.end : place.end + _CONTEXT]
    if place.start > _CONTEXT:
        before = re.sub(r"^[!-~]+ ", "", before)  # no half of a word
    if len(after) == _CONTEXT:
        after = re.sub(r" [!-~]+$", "", after)
    wider = before.rpartition("\n")[2] + text[place.start : place.end] + after.partition("\n")[0]
    masked = store.mask_personal_data(wider, attribute)
    return quote if masked == wider or _letters(quote) in _letters(masked) else masked.strip()


def _letters(text: str) -> str:
    """Masking also evens out spaces and punctuation."""
    return "".join(filter(str.isalnum, text))
