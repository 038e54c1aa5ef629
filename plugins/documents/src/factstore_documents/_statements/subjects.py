"""Whether a quote is about the entity that it is recorded for. A mail about two orders has a date for each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from factstore import Attribute, Store

from .._quotes import Reading
from .values import Node, as_text, tells_apart

Span = tuple[int, int]

_REACH = 600  # a longer line counts only this far from the quote
_SENTENCE_END = re.compile(r"[.!?;]\s+(?![a-z\d])|[。！？；\n]")
_TOKEN = re.compile(r"#?[A-Za-z\d]+(?:[-/._][A-Za-z\d]+)*")
_NUMBER_LABEL = r"(?:#|\b(?:no|nr|number|order|invoice|{})\b[.:]?)\s*"
_NAMES_IN = 'select e, v from "{}" where length(v) > 3 and strpos(%s, lower(v)) > 0'
_KEYS_LIKE = """
    select v from "{0}" where v like %(digits)s and regexp_replace(lower(v), '[^[:alnum:]]', '', 'g') = %(bare)s
      and core.survivor(e) not in (select core.survivor(e) from "{0}" where v = %(key)s)
"""


class Mention(NamedTuple):
    start: int
    end: int
    other: str | None  # how the text names another entity, or None where it names the subject


class Subjects:
    """`statements` are the call's, as entity, attribute and value. They may name entities that the store lacks."""

    def __init__(
        self,
        store: Store,
        attributes: Mapping[str, Attribute],
        text: str,
        statements: Iterable[tuple[Node, str, Any]],
    ) -> None:
        self._store, self._attributes, self._text = store, attributes, text
        self._in_call: dict[Node, set[tuple[str, str]]] = defaultdict(set)
        for e, a, v in statements:
            for node in (e, v):
                if isinstance(node, tuple) and self._is_label(node[0]):
                    self._in_call[node].add((node[0], as_text(node[1])))
            if self._is_label(a):
                self._in_call[e].add((a, as_text(v)))
        self.labels, self._others = cache(self._read_labels), cache(self._find_others)
        self.rivals = cache(self._find_rivals)

    def _is_label(self, ident: str) -> bool:
        return ident in self._attributes and tells_apart(self._attributes[ident])

    def _read_labels(self, node: Node) -> frozenset[tuple[str, str]]:
        """Its keys and names, with those of the entities that it is merged with."""
        [e] = self._store.resolve([node])
        family = "select %(e)s::bigint union select survivor from core.duplicates where e = %(e)s union "
        family += "select e from core.duplicates where survivor = core.survivor(%(e)s)"
        sql = (
            f"select a, v from ({family}) f (e), lateral (select a, v from facts where e = f.e offset 0) held"
        )
        held = self._store.rows(sql, {"e": e}) if e else []
        return frozenset(self._in_call[node] | {(a, v) for a, v in held if self._is_label(a)})

    def _find_rivals(self, ident: str, key: str) -> set[str]:
        """The keys of other entities, in the store or the call, that differ from it only in case and separators."""
        digits = max(re.findall(r"\d+", key), key=len, default="")
        rows = self._store.rows(
            _KEYS_LIKE.format(ident), {"digits": f"%{digits}%", "bare": _bare(key), "key": key}
        )
        in_call = {text for labels in self._in_call.values() for a, text in labels if a == ident}
        alike = [text for text in in_call - {key} if digits in text and _bare(text) == _bare(key)]
        stored = self._store.resolve([ident, text] for text in alike) if alike else []
        return {text for (text,) in rows} | {text for text, e in zip(alike, stored, strict=True) if e is None}

    def another_named(
        self, node: Node, value: Any, quote: Span, read: Callable[[Span], Reading] | None
    ) -> str | None:
        """The other entity of this kind that the quote seems to be about, as the text names it.

        The narrowest of quote, sentence and line that names either decides. `read` is for a date or a number.
        """
        own = self.labels(node)
        is_entity = type(value) in (tuple, int)
        exempt = {text for _, text in self.labels(value)} if is_entity else {as_text(value)}
        sentence, line = self._around(quote)
        mentions = sorted(self._mentions(own, exempt, line), key=lambda one: one[:2])
        for start, end in (quote, sentence, line):
            if within := [one for one in mentions if start <= one.start and one.end <= end]:
                if all(one.other for one in within):
                    return within[0].other
                return _with_the_value(within, (start, end), read) if read else None
        return None

    def _around(self, quote: Span) -> tuple[Span, Span]:
        text, (start, end) = self._text, quote
        first, last = max(0, start - _REACH), min(len(text), end + _REACH)
        line_end = text.find("\n", end - 1, last)
        line = text.rfind("\n", first, start) + 1 or first, max(end, last if line_end < 0 else line_end)
        before = [
            found.end() for found in _SENTENCE_END.finditer(text, line[0], start + 1) if found.end() <= start
        ]
        after = _SENTENCE_END.search(text, end - 1, line[1])
        return (max(before, default=line[0]), max(end, after.start()) if after else line[1]), line

    def _mentions(self, own: frozenset[tuple[str, str]], exempt: set[str], line: Span) -> list[Mention]:
        """A key's number alone names the subject: "1042" for PO-1042."""
        numbers = {found[1] for _, text in own if (found := re.fullmatch(r"\D*?(\d{3,})", text))}
        spellings = {text for _, text in own} | numbers
        mentions = [Mention(*span, None) for text in spellings for span in self._places(_loosely(text), line)]
        rivals = self._rivals_in(own, mentions)
        mentions = [
            one
            for one in mentions
            if not any(start <= one.start and one.end <= end for start, end, _ in rivals)
        ] + rivals
        taken = [
            *((one.start, one.end) for one in mentions),
            *(span for text in exempt for span in self._places(_loosely(text), line)),
        ]
        for start, end in self._others(own, line):
            if not any(one[0] <= start and end <= one[1] for one in taken):
                mentions.append(Mention(start, end, self._text[start:end]))
        return mentions

    def _rivals_in(self, own: frozenset[tuple[str, str]], mentions: list[Mention]) -> list[Mention]:
        """Those that look like the subject's key, and are exactly another's."""
        keys = [
            (a, key) for a, key in own if self._attributes[a].unique == "identity" and not key.isdecimal()
        ]
        written = [one._replace(other=self._text[one.start : one.end]) for one in mentions]
        return [
            one
            for one in written
            for a, key in keys
            if one.other != key and _bare(one.other or "") == _bare(key)
            if self._attributes[a].type == "string" and one.other in self.rivals(a, key)
        ]

    def _places(self, pattern: str, line: Span) -> list[Span]:
        whole = re.compile(rf"(?<![A-Za-z\d])(?:{pattern})(?![A-Za-z\d])")
        return [found.span() for found in whole.finditer(self._text, *line)] if pattern else []

    def _find_others(self, own: frozenset[tuple[str, str]], line: Span) -> set[Span]:
        """Where the line has a key or name of this kind, from the store or the call, or a code of the same series."""
        idents, text = {ident for ident, _ in own}, self._text[line[0] : line[1]]
        namespaces = {ident.partition("/")[0] for ident in idents}
        known = {
            label
            for labels in self._in_call.values()
            for label in labels
            if label[0] in idents and label[1] in text
        }
        for ident, attribute in self._attributes.items():
            if attribute.unique == "identity":
                known |= self._keys_in(attribute, text) if ident in idents else set()
            elif ident.partition("/")[0] in namespaces and tells_apart(attribute):
                known |= {
                    (ident, name) for _, name in self._store.rows(_NAMES_IN.format(ident), [text.lower()])
                }
        patterns = {_as_another(*label) for label in known - own} | {_series_of(key) for _, key in own}
        return {span for pattern in patterns for span in self._places(pattern, line)}

    def _keys_in(self, attribute: Attribute, text: str) -> set[tuple[str, str]]:
        tokens = {spelling for token in _TOKEN.findall(text) for spelling in (token, token.lstrip("#"))}
        fitting = [t for t in tokens if 2 < len(t) < 100 and (attribute.type == "string" or t.isdecimal())]
        found = self._store.resolve([attribute.ident, token] for token in fitting)
        return {(attribute.ident, token) for token, e in zip(fitting, found, strict=True) if e}


def _bare(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _loosely(label: str) -> str:
    """A pattern for it in any case, whatever stands between its words and numbers."""
    parts = re.findall(r"\d+|[^\W\d_]+", label[:200])
    return "(?i:{})".format(r"[\W_]{0,3}".join(map(re.escape, parts))) if parts else ""


def _as_another(ident: str, label: str) -> str:
    """A pattern for another's key or name. A short number needs a word before it, or it might be a year."""
    if label.isdecimal() and len(label) < 6:
        return f"(?i:{_NUMBER_LABEL.format(re.escape(ident.partition('/')[0]))}){label}"
    if label.isalpha() and label.islower():  # it might be an ordinary word
        return ""
    return _loosely(label) if " " in label else re.escape(label)


def _series_of(key: str) -> str:
    """A pattern for codes like this one, such as PO-1043 for PO-1042."""
    if not re.fullmatch(r"(?:#|[A-Z]{2,6}[-/ ]?)\d[\d/-]{2,}", key):
        return ""
    prefix = key.rstrip("0123456789/- ")
    return re.escape(prefix) + "[-/ ]?" + re.sub(r"\d", r"\\d", key[len(prefix) :].lstrip("/- "))


def _with_the_value(mentions: list[Mention], scope: Span, read: Callable[[Span], Reading]) -> str | None:
    """Where each is followed by a value of its own, the other entity that is followed by this one."""

    def reading(start: int, end: int) -> Reading:
        return read((start, end)) if start < end else Reading(False)

    ends = [*(one.start for one in mentions[1:]), scope[1]]
    followed = [(one.other, reading(one.end, end)) for one, end in zip(mentions, ends, strict=True)]
    own = [found for other, found in followed if other is None]
    if reading(scope[0], mentions[0].start).has_values or any(found.readable for found in own):
        return None
    others = (other for other, found in followed if other and found.readable)
    return next(others, None) if any(found.has_values for found in own) else None
