"""Whether a quote is about the entity that it is recorded for. A mail about two orders has a date for each."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from factstore import Attribute

from .._quotes import Reading, is_wrap
from .labels import Labels, Span, bare
from .values import Node, as_text, tells_apart

_REACH = 600  # a longer line counts only this far from the quote
_SENTENCE_END = re.compile(r"[.!?;]\s+(?![a-z\d])|[。！？；]")
_HEADING = re.compile(r"[^\n]*[:：] ?\n\Z")
_CLAUSE_END = re.compile(r"[.;，。；]|,? (?:but|while|whereas|aber|mais|pero|maar) |, and ")
_OF_SEVERAL = re.compile(
    r"\b(?:both|all|they|too|also|same|together|beide|auch|aussi)\b|[都也均]|一起", re.IGNORECASE
)
_IN_TURN = re.compile(r"\b(?:respectively|respectivement)\b|分别")
_LIST_GAP = re.compile(r" and | et |, (?!\d{4}\b)|[和、]")
_NUMBER_LABEL = r"(?:#|\b(?:no|nr|number|order|invoice|{})\b[.:]?)\s*"


class Mention(NamedTuple):
    start: int
    end: int
    other: str | None  # how the text names another entity, or None where it names the subject


class Subjects:
    def __init__(self, labels: Labels, attributes: Mapping[str, Attribute], text: str) -> None:
        self._labels, self._attributes, self._text = labels, attributes, text
        self._others = cache(self._find_others)

    def another_named(
        self, node: Node, value: Any, quote: Span, read: Callable[[Span], Reading] | None
    ) -> str | None:
        """The other entity of this kind that the quote seems to be about, as the text names it.

        The narrowest of quote, sentence, line and heading that names either decides. `read` is for a date or a number.
        """
        own = self._labels.of(node)
        is_entity = type(value) in (tuple, int)
        exempt = {text for _, text in self._labels.of(value)} if is_entity else {as_text(value)}
        scopes = self._around(quote)
        mentions: list[Mention] = []
        for one in sorted(self._mentions(own, exempt, scopes[-1]), key=lambda one: (one.start, -one.end)):
            if not mentions or one.end > mentions[-1].end:  # not a part of the last, as 1042 is of PO-1042
                mentions.append(one)
        for start, end in (quote, *scopes):
            if within := [one for one in mentions if start <= one.start and one.end <= end]:
                if all(one.other for one in within):
                    return within[0].other
                return _with_the_value(self._text, within, (start, end), read) if read else None
        return None

    def _around(self, quote: Span) -> tuple[Span, Span, Span]:
        """Its sentence, its line with those that it wraps onto, and that with a heading that ends in a colon."""
        text, (start, end) = self._text, quote
        first, last = max(0, start - _REACH), min(len(text), end + _REACH)
        opening, closing = text.rfind("\n", first, start), text.find("\n", end - 1, last)
        while opening >= 0 and is_wrap(text, opening):
            opening = text.rfind("\n", first, opening)
        while closing >= 0 and is_wrap(text, closing):
            closing = text.find("\n", closing + 1, last)
        line = opening + 1 or first, max(end, last if closing < 0 else closing)
        stops = list(_SENTENCE_END.finditer(text, *line))
        sentence = (
            max((stop.end() for stop in stops if stop.end() <= start), default=line[0]),
            max(end, min((stop.start() for stop in stops if stop.end() >= end), default=line[1])),
        )
        heading = _HEADING.search(text, max(0, line[0] - 100), line[0])
        return sentence, line, (heading.start() if heading else line[0], line[1])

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
            if one.other != key and bare(one.other or "") == bare(key)
            if self._attributes[a].type == "string" and one.other in self._labels.rivals(a, key)
        ]

    def _places(self, pattern: str, line: Span) -> list[Span]:
        whole = re.compile(rf"(?<![A-Za-z\d])(?:{pattern})(?![A-Za-z\d])")
        return [found.span() for found in whole.finditer(self._text, *line)] if pattern else []

    def _find_others(self, own: frozenset[tuple[str, str]], line: Span) -> set[Span]:
        """Where the line has a key or name of this kind, from the store or the call, or a code of the same series."""
        idents = {ident for ident, _ in own}
        namespaces = {ident.partition("/")[0] for ident in idents}
        idents |= {
            ident
            for ident, attribute in self._attributes.items()
            if attribute.unique != "identity"
            and ident.partition("/")[0] in namespaces
            and tells_apart(attribute)
        }
        known = {(ident, label) for ident in idents for label in self._labels.within(ident, line)}
        patterns = {_as_another(*label) for label in known - own} | {_series_of(key) for _, key in own}
        patterns |= {pattern for label in own for pattern in self._numbered_like(*label, line)}
        return {span for pattern in patterns for span in self._places(pattern, line)}

    def _numbered_like(self, ident: str, key: str, line: Span) -> list[str]:
        """Patterns for others that are named by their number alone: "order #1043" for PO-1043."""
        parts = re.fullmatch(r"(\D+)(\d{3,})", key)
        if not parts or self._attributes[ident].unique != "identity":
            return []
        numbers = self._labels.numbered(ident, parts[1], len(parts[2]), line) - {parts[2]}
        return [
            f"(?i:{_NUMBER_LABEL.format(re.escape(ident.partition('/')[0]))}#?){number}" for number in numbers
        ]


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


def _with_the_value(
    text: str, mentions: list[Mention], scope: Span, read: Callable[[Span], Reading]
) -> str | None:
    """Where the words of each entity can be told apart, the other one whose words have the value."""

    def reading(start: int, end: int) -> Reading:
        return read((start, end)) if start < end else Reading(False)

    gaps = list(
        zip(
            [scope[0], *(one.end for one in mentions)],
            [*(one.start for one in mentions), scope[1]],
            strict=True,
        )
    )
    stretches = gaps[1:]
    if _IN_TURN.search(text, *scope):
        cuts = [found.span() for found in _LIST_GAP.finditer(text, *gaps[-1])]
        starts, ends = [gaps[-1][0], *(end for _, end in cuts)], [*(start for start, _ in cuts), scope[1]]
        stretches = [item for item in zip(starts, ends, strict=True) if reading(*item).has_values]
    elif reading(*gaps[0]).has_values:  # "5 May for PO-1 and 9 May for PO-2"
        stretches = [] if reading(*gaps[-1]).has_values else gaps[:-1]
    if len(stretches) != len(mentions):
        return None
    read_of = [
        (one.other, stretch, reading(*stretch)) for one, stretch in zip(mentions, stretches, strict=True)
    ]
    own = [(stretch, found) for other, stretch, found in read_of if other is None]
    if any(found.readable for _, found in own):
        return None
    # "PO-1 and PO-2 ship on 9 May" speaks of both, and "PO-1 is on time, but PO-2 ships on 9 May" doesn't.
    is_apart = not _OF_SEVERAL.search(text, *scope) and all(
        _has_its_own_clause(text[a:b]) for (a, b), _ in own
    )
    others = (other for other, _, found in read_of if other and found.readable)
    return next(others, None) if is_apart or any(found.has_values for _, found in own) else None


def _has_its_own_clause(following: str) -> bool:
    said, *rest = _CLAUSE_END.split(following)
    return bool(rest and re.search(r"\w\w", said))
