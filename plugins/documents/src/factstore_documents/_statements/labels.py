"""The keys and names by which a text may speak of entities, from the store and from one call.

The store is asked for many at once, because a call has up to 5,000 statements and a round trip may take 20 ms.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from factstore import Attribute, Store

from .values import Node, as_text, is_a_name, tells_apart

Label = tuple[str, str]  # an attribute and its value
Span = tuple[int, int]

_BLOCK = 20_000  # characters of the text that are looked up together
_TOKEN = re.compile(r"#?[A-Za-z\d]+(?:[-/._][A-Za-z\d]+)*")
_HELD = """
    with given as (
        select e, coalesce(survivor, e) as survivor from unnest(%s::bigint[]) e left join core.duplicates using (e)
    )
    select given, a, v from (
        select e, e from given union select e, survivor from given
        union select given.e, d.e from given join core.duplicates d using (survivor)
    ) family (given, e), lateral (select a, v from facts where e = family.e offset 0) held
    where a = any (%s::text[])
"""
_NAMES_IN = 'select v from "{}" where length(v) > 3 and strpos(%s, lower(v)) > 0'
_KEYS_LIKE = """
    select v from "{0}" where v like %(digits)s and regexp_replace(lower(v), '[^[:alnum:]]', '', 'g') = %(bare)s
      and core.survivor(e) not in (select core.survivor(e) from "{0}" where v = %(key)s)
"""


class Labels:
    """`statements` are the call's, as entity, attribute and value. They may name entities that the store lacks."""

    def __init__(
        self,
        store: Store,
        attributes: Mapping[str, Attribute],
        text: str,
        statements: Iterable[tuple[Node, str, Any]],
    ) -> None:
        self._store, self._attributes, self._text = store, attributes, text
        idents = {
            ident
            for ident, one in attributes.items()
            if tells_apart(one) or (one.type == "string" and is_a_name(ident))
        }
        self._of: dict[Node, set[Label]] = defaultdict(set)
        self._in_call: dict[str, set[str]] = defaultdict(set)
        for e, a, v in statements:
            for node in (e, v) if attributes[a].type == "ref" else (e,):
                self._of[node] |= (
                    {(node[0], as_text(node[1]))} if isinstance(node, tuple) and node[0] in idents else set()
                )
            if a in idents:
                self._of[e].add((a, as_text(v)))
        for ident, label in set().union(*self._of.values()):
            self._in_call[ident].add(label)

        nodes = list(self._of)
        self.ids = dict(zip(nodes, store.resolve(nodes) if nodes else [], strict=True))
        held: dict[int | None, set[Label]] = defaultdict(set)
        if known := list(filter(None, self.ids.values())):
            for e, a, v in store.rows(_HELD, [known, list(idents)]):
                held[e].add((a, v))
        for node, found in self.ids.items():
            self._of[node] |= held[found]
        self._in_block, self._numbered_in_block = cache(self._read_block), cache(self._read_numbered)
        self.rivals = cache(self._read_rivals)

    def of(self, node: Node, *, with_titles: bool = False) -> frozenset[Label]:
        """Its keys and names, with those of the entities that it is merged with."""
        return frozenset(
            one for one in self._of[node] if with_titles or tells_apart(self._attributes[one[0]])
        )

    def within(self, ident: str, line: Span) -> list[str]:
        """The attribute's keys or names that the line has, perhaps in another case or as a part of a word."""
        text = self._text[line[0] : line[1]].lower()
        return [label for label, lower in self._in_block(ident, *_blocks(line)) if lower in text]

    def numbered(self, ident: str, prefix: str, digits: int, line: Span) -> set[str]:
        """The line's numbers of that many digits that are keys once they have the prefix."""
        numbers = self._numbers(digits, line)
        return (
            numbers & self._numbered_in_block(ident, prefix, digits, *_blocks(line)) if numbers else numbers
        )

    def _numbers(self, digits: int, span: Span) -> set[str]:
        return set(re.findall(rf"(?<!\d)\d{{{digits}}}(?!\d)", self._text[span[0] : span[1]]))

    def _read_block(self, ident: str, start: int, end: int) -> list[tuple[str, str]]:
        text, attribute = self._text[start:end], self._attributes[ident]
        found = {label for label in self._in_call[ident] if label in text}
        if attribute.unique == "identity":
            tokens = {spelling for token in _TOKEN.findall(text) for spelling in (token, token.lstrip("#"))}
            fitting = (
                t
                for t in tokens - found
                if 2 < len(t) < 100 and (attribute.type == "string" or t.isdecimal())
            )
            found |= self._stored(ident, fitting)
        else:
            found |= {name for (name,) in self._store.rows(_NAMES_IN.format(ident), [text.lower()])}
        return [(label, label.lower()) for label in found]

    def _read_numbered(self, ident: str, prefix: str, digits: int, start: int, end: int) -> set[str]:
        keys = {prefix + number for number in self._numbers(digits, (start, end))}
        known = (keys & self._in_call[ident]) | self._stored(ident, keys - self._in_call[ident])
        return {key.removeprefix(prefix) for key in known}

    def _stored(self, ident: str, candidates: Iterable[str]) -> set[str]:
        keys = list(candidates)
        ids = self._store.resolve([ident, key] for key in keys) if keys else []
        return {key for key, e in zip(keys, ids, strict=True) if e}

    def _read_rivals(self, ident: str, key: str) -> set[str]:
        """The keys of other entities, in the store or the call, that differ from it only in case and separators."""
        digits = max(re.findall(r"\d+", key), key=len, default="")
        rows = self._store.rows(
            _KEYS_LIKE.format(ident), {"digits": f"%{digits}%", "bare": bare(key), "key": key}
        )
        alike = {text for text in self._in_call[ident] - {key} if digits in text and bare(text) == bare(key)}
        return {text for (text,) in rows} | (alike - self._stored(ident, alike))


def bare(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _blocks(line: Span) -> Span:
    return line[0] // _BLOCK * _BLOCK, (line[1] // _BLOCK + 1) * _BLOCK
