"""Warns of a new entity whose key or name is like another's. A second spelling would quietly split one thing in two."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz import fuzz

from factstore import Store

from .values import is_a_name

_MOST_COMPARED = 20_000
_LOOKALIKES = str.maketrans("oil", "011")
_LEGAL_FORMS = re.compile(
    r"\b(?:the|co|company|corp|corporation|inc|llc|llp|ltd|limited|plc|gmbh|ag|bv|nv|sa|sarl|sas|srl|pty|and)\b"
    r"|(?:股份|责任)?有限(?:责任)?公司"
)


def notes_on_likeness(store: Store, labels: Iterable[tuple[str, str]], as_of: int) -> Iterator[str]:
    """`labels` are the new entities' keys and names, each with its attribute."""
    by_attribute = defaultdict(list)
    for ident, text in dict.fromkeys(labels):
        by_attribute[ident].append(text)
    for ident, texts in by_attribute.items():
        is_like = _is_like_name if is_a_name(ident) else _is_like_key
        patterns = {"%" if is_a_name(ident) else f"%{_longest_number(text)}%" for text in texts[:200]}
        sql = f'select v from "{ident}" where v like any (%s::text[]) limit {_MOST_COMPARED}'
        held = [v for (v,) in store.rows(sql, [list(patterns)], as_of=as_of)]
        for text in texts[:200]:
            number = "" if is_a_name(ident) else _longest_number(text)
            if like := next((other for other in held if number in other and is_like(text, other)), None):
                yield (
                    f"{ident} {text} is new, and like {like}, which the store has. "
                    "If they are one, withdraw this and record it for that, or merge them with core/same_as."
                )


def _longest_number(text: str) -> str:
    return max((number.lstrip("0") for number in re.findall(r"[0-9]+", text)), key=len, default="")


def _is_like_key(one: str, other: str) -> bool:
    """The next number of a series is not alike, nor is another colour of a product."""
    bare = [re.sub(r"[\W_]", "", key.casefold()) for key in (one, other)]
    if bare[0].translate(_LOOKALIKES) == bare[1].translate(_LOOKALIKES):
        return True
    numbers = [[number.lstrip("0") for number in re.findall(r"\d+", key)] for key in (one, other)]
    short, long = sorted((re.sub(r"\d", "", key) for key in bare), key=len)
    if numbers[0] != numbers[1]:
        return False
    if numbers[0]:
        return long.startswith(short) and (bool(short) or len("".join(numbers[0])) > 2)
    return len(short) > 3 and (long.startswith(short) or fuzz.ratio(short, long) >= 88)


def _is_like_name(one: str, other: str) -> bool:
    bare = (
        re.findall(r"\w+", _LEGAL_FORMS.sub(" ", name.casefold().replace(".", ""))) for name in (one, other)
    )
    short, long = sorted(bare, key=len)
    is_part = len("".join(short)) > 3 and (set(short) <= set(long) or "".join(short) in "".join(long))
    return is_part or (bool(short) and fuzz.ratio(" ".join(short), " ".join(long)) >= 90)
