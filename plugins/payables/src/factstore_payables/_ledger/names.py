"""Finds the parties that a payment's text names."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from .model import Invoice, Party
from .words import bare, spellings_of, tokens_of

_SHORTEST_CUT, _SHORTEST_WORD, _SHORTEST_ACCOUNT = 9, 4, 8
# What a bank writes beside a name. Any other word after a part of a name suggests another company.
_BANK_WORDS = frozenset(
    tokens_of(
        "inv invoice invoices bill ref reference no nr payment pmt paid ach sepa wire transfer debit credit dd for re "
        "rg rechnung facture factuur remi eref svwz com net inc llc ltd limited plc co corp gmbh ag bv b sa sarl"
    )
)


class Names:
    """A name is *sure* if all of it is there but for the legal form, or an account of the party's is.

    It is *likely* if the bank has cut it short, or gives only words of it that no other party has.
    """

    def __init__(self, invoices: Iterable[Invoice], parties: Iterable[Party], us: Collection[int]) -> None:
        self._whole: dict[str, set[int]] = defaultdict(set)
        self._beginnings: dict[str, set[int]] = defaultdict(set)
        self._words: dict[str, set[int]] = defaultdict(set)
        self._own_words: dict[int, set[str]] = defaultdict(set)
        invoices = list(invoices)
        accounts = [(iban, invoice.party.family) for invoice in invoices for iban in invoice.payee_ibans]
        billed = {invoice.party.family for invoice in invoices}
        others = [
            one
            for one in {*parties, *(invoice.party for invoice in invoices)}
            if one.family and one.family not in us
        ]
        self._add_all([one for one in others if one.family in billed], accounts)
        # A statement's mapping makes a party of each of the bank's spellings, which must not hide the real one.
        self._add_all(
            [one for one in others if one.family not in billed and not any(self.find(tokens_of(one.name)))],
            [],
        )

    def _add_all(self, parties: list[Party], accounts: list[tuple[str, int]]) -> None:
        for party in parties:
            accounts += [(iban, party.family) for iban in party.ibans]
            for name in (party.name, *party.other_names):
                self._add(bare(name), party.family)
                for words in spellings_of(name):
                    self._add("".join(words), party.family)
                    self._own_words[party.family].update(words)
        for iban, family in accounts:
            if len(account := bare(iban)) >= _SHORTEST_ACCOUNT:
                self._add(account, family, may_be_cut=False)
        for family, own in self._own_words.items():
            for word in own - _BANK_WORDS:
                if len(word) >= _SHORTEST_WORD and word.isalpha():
                    self._words[word].add(family)
        self._starts = self._beginnings.keys() | self._words.keys()

    def _add(self, name: str, family: int, *, may_be_cut: bool = True) -> None:
        self._whole[name].add(family)
        for end in range(1, len(name) + 1):
            holders = self._beginnings[name[:end]]
            if may_be_cut and end >= (_SHORTEST_CUT if name.isascii() else _SHORTEST_WORD):
                holders.add(family)

    def find(self, tokens: list[str]) -> tuple[Collection[int], Collection[int]]:
        """The families that are sure, or else those that are likely."""
        if self._starts.isdisjoint(tokens):
            return (), ()
        sure: set[int] = set()
        likely: set[int] = set()
        beginnings, whole, count, covered = self._beginnings, self._whole, len(tokens), 0
        for start, token in enumerate(tokens):
            if start < covered or token not in self._starts:
                continue
            joined, end, longest = "", start, None
            while end < count and joined + tokens[end] in beginnings:
                joined, end = joined + tokens[end], end + 1
                if joined in whole:
                    longest, covered = joined, end
            if longest:  # Acme Logistics is not Acme
                sure |= whole[longest]
            elif not sure:
                likely |= self._likely(tokens, start, end, joined)
        return (sure, ()) if sure else ((), likely)

    def _likely(self, tokens: list[str], start: int, end: int, joined: str) -> set[int]:
        families = self._beginnings.get(joined) or self._words.get(tokens[start], set())
        if len(families) != 1:
            return set()
        own = self._own_words[next(iter(families))]

        def is_own(token: str) -> bool:
            return any(word.startswith(token) for word in own) and not token.isdecimal()

        end = max(end, start + 1)
        while end < len(tokens) and is_own(tokens[end]):
            end += 1
        # Short ones are a number's prefix, or abbreviations.
        beside = [token for token in (*tokens[start - 1 : start], *tokens[end : end + 1]) if len(token) > 3]
        is_other = any(not (token.isdecimal() or token in _BANK_WORDS or is_own(token)) for token in beside)
        return set() if is_other else families
