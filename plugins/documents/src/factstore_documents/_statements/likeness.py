"""Warns of a new entity whose key or name is like another's. A second spelling would quietly split one thing in two."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from factstore import Store
from factstore_formats import key_likeness, name_likeness

from .values import is_a_name

_MOST_COMPARED = 20_000


def notes_on_likeness(store: Store, labels: Iterable[tuple[str, str]], as_of: int) -> Iterator[str]:
    """`labels` are the new entities' keys and names, each with its attribute."""
    by_attribute = defaultdict(list)
    for ident, text in dict.fromkeys(labels):
        by_attribute[ident].append(text)
    for ident, texts in by_attribute.items():
        is_like = name_likeness if is_a_name(ident) else key_likeness
        patterns = {"%" if is_a_name(ident) else f"%{_longest_number(text)}%" for text in texts[:200]}
        sql = f'select v from "{ident}" where v like any (%s::text[]) limit {_MOST_COMPARED}'
        held = [v for (v,) in store.rows(sql, [list(patterns)], as_of=as_of)]
        for text in texts[:200]:
            number = "" if is_a_name(ident) else _longest_number(text)
            if like := next((other for other in held if number in other and is_like(text, other)), None):
                yield (
                    f"{ident} {text} is new, and like {like}, which the store has. "
                    "If they are one, withdraw this and record it for that, or merge them."
                )


def _longest_number(text: str) -> str:
    return max((number.lstrip("0") for number in re.findall(r"[0-9]+", text)), key=len, default="")
