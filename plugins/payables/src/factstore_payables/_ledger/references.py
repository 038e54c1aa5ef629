"""Finds invoices' numbers, and other references, in a payment's text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Generic, NamedTuple, TypeVar

from .words import TOKEN, bare, folded, number_key, tokens_of, unpadded

T = TypeVar("T")
Form = tuple[str, ...]

_INVOICE_WORDS = frozenset(
    tokens_of(
        "inv invoice invoices bill no nr num number ref re rg rnr renr rech rechnung rechnungen rechnungsnr "
        "rechnungsnummer fa fact facture factures factuur factuurnr factuurnummer factura fattura faktura 票 号"
    )
)
_OTHER_WORDS = frozenset(
    tokens_of(
        "po order bestellung auftrag customer cust client kunde kunden kd kdnr kundennr kundennummer account acct "
        "card check cheque chk store contract vertrag mref mandate eur usd gbp chf"
    )
)
_GLUE = ("", "-", "/", ".", "_", ":", ",")
_GROUPED_DIGITS = re.compile(r"(?<=[0-9])[ /](?=[0-9])")
_HAS_GROUPS = re.compile(r"[0-9][ /][0-9]{3,5}[ /][0-9]").search
_MAY_BE_SPELLED_OTHERWISE = re.compile(
    r"[0-9](?:(?<=0)(?<![0-9]0)[0-9]|[ /][0-9]{3})"
).search  # padded, or in groups
_IS_PLAIN = re.compile(
    r"[A-Za-z]*[ /#-]?[0-9]+"
).fullmatch  # so that it has the same tokens with no separators
_IS_YEAR = re.compile(r"(?:19|20)[0-9]{2}").fullmatch
LONG = 10  # characters, from which a reference may be printed in groups, and can hardly be met by chance


class Hit(NamedTuple, Generic[T]):
    """`strength` is 2 if the reference is plainly there, 1 if it is a short number that may be anything, and 0 if
    it is only the start or the end of a longer code."""

    items: list[T]
    strength: int
    start: int
    end: int


class References(Generic[T]):
    """INV-0042/7 is also found as `inv 42 7`, `INV00427` and, among its own party's, `0042/7`."""

    def __init__(self) -> None:
        self._forms: dict[Form, dict[int, list[T]]] = {}
        self._lengths: dict[str, list[int]] = defaultdict(list)  # of the forms that start with each token
        self._distinctive_starts: set[str] = set()

    def add(self, reference: str, family: int, item: T) -> None:
        whole = number_key(reference)
        for form in {whole, number_key(bare(reference))} if not _IS_PLAIN(reference) else [whole]:
            self._add_form(form, family, item)
            first = 0
            while first < len(form) and not form[first].isdecimal():
                first += 1
            if first and len("".join(form[first:])) >= 3:
                self._add_form(form[first:], family, item)

    def _add_form(self, form: Form, family: int, item: T) -> None:
        if form in self._forms:
            if item not in (items := self._forms[form].setdefault(family, []))[-1:]:
                items.append(item)
        elif form:
            self._forms[form] = {family: [item]}
            if len(form) not in (lengths := self._lengths[form[0]]):
                lengths.append(len(form))
                lengths.sort(reverse=True)
            if _is_distinctive(form):
                self._distinctive_starts.add(form[0])

    def find(self, text: str, tokens: list[str], families: Collection[int]) -> list[Hit[T]]:
        """Those of these families, or with none, anyone's that are distinctive."""
        if (
            not families
            and self._distinctive_starts.isdisjoint(tokens)
            and not _MAY_BE_SPELLED_OTHERWISE(text)
        ):
            return []  # as most lines of a statement are
        hits = list(self._hits(text, tokens, families))
        if not hits and _HAS_GROUPS(text):
            tokens = tokens_of(closed := _GROUPED_DIGITS.sub("", text))
            found = self._hits(closed, tokens, families)
            return [hit for hit in found if len("".join(tokens[hit.start : hit.end])) >= LONG]
        return hits

    def _hits(self, text: str, tokens: list[str], families: Collection[int]) -> Iterator[Hit[T]]:
        words, covered, listed_to = unpadded(tokens), 0, -1
        if self._lengths.keys().isdisjoint(words):
            return
        gaps: list[str] = []
        for start, word in enumerate(words):
            if start < covered or word not in self._lengths:
                continue
            for length in self._lengths[word]:
                form = words[start : (end := start + length)]
                if len(form) < length or (holders := self._forms.get(form)) is None:
                    continue
                if families:
                    items = [item for family in families for item in holders.get(family, ())]
                else:
                    is_distinctive = len(holders) == 1 and _is_distinctive(form)
                    items = next(iter(holders.values())) if is_distinctive else []
                if items:
                    gaps = gaps or TOKEN.split(folded(text))[::2]
                    strength = _strength(tokens, gaps, start, end, is_listed=start == listed_to)
                    covered, listed_to = end, end if strength == 2 else -1
                    yield Hit(items, strength, start, end)
                    break


def _is_distinctive(form: Form) -> bool:
    return len("".join(form)) >= 5 + form[0].isdecimal()


def _strength(tokens: list[str], gaps: list[str], start: int, end: int, *, is_listed: bool) -> int:
    """`gaps[n]` stands before `tokens[n]`. `is_listed` says that a reference ends just before this one."""
    before, after = tokens[start - 1] if start else "", tokens[end] if end < len(tokens) else ""
    first, last = tokens[start], tokens[end - 1]
    if after and gaps[end] in _GLUE and after.isascii():
        is_another = len(after) >= max(3, len(last)) if after.isdecimal() else after == first
        goes_on_as_list = gaps[end] in ("/", ",") and is_another
        if not goes_on_as_list and (len(after) < 3 or (after.isdecimal() and gaps[end] != ",")):
            return 0
    if not first.isdecimal():
        return 2 if any(map(str.isdecimal, tokens[start:end])) else 1
    if before in ("no", "nr", "number") and start > 1:
        before = tokens[start - 2] if tokens[start - 2] in _OTHER_WORDS else before
    if before in _INVOICE_WORDS or is_listed:
        return 2
    if before in _OTHER_WORDS or (before and before.isascii() and gaps[start] in _GLUE):
        return 0
    digits = "".join(tokens[start:end])
    return 2 if gaps[start].endswith("#") or (len(digits) >= 4 and not _IS_YEAR(digits)) else 1
