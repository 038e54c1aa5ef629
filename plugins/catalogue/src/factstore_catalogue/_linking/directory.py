"""Accounts by e-mail address, from as few exports as will do."""

from collections import defaultdict, deque
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from .._mapping import Entity
from .._report import Doubt
from .addresses import addresses_in, mailbox_of
from .codes import EXACT, RESPELT
from .export_files import ExportFiles, Unseen
from .links import Links, Wanted
from .rules import SAME_AS

# More accounts than this with one address are walk-in customers under a shop's placeholder.
_MOST_ACCOUNTS = 5
_SAME_ADDRESS, _SAME_MAILBOX = "the same e-mail address", "the same Gmail mailbox"


@dataclass(order=True, slots=True)
class _Account:
    """An account with one address, and the positions of the `newest` and `oldest` exports that gave it."""

    rank: tuple[int, str]  # the lowest ID is the oldest account
    e: int
    address: str
    newest: int
    oldest: int


class Holder(NamedTuple):
    """The account that an address belongs to, if any. Unless it `is_sure`, an unread export may know better."""

    e: int | None
    is_sure: bool = True
    confidence: Decimal = EXACT
    how: str = _SAME_ADDRESS
    document: int = 0


class Directory:
    """An account's address is the one in the newest export that lists it. A former one still finds its orders."""

    def __init__(self, links: Links, files: ExportFiles, key: str) -> None:
        self._links, self._files, self._key = links, files, key
        self.exports = files.having(self._fits)
        self._accounts: dict[int, _Account] = {}
        self._mailboxes: dict[str, list[_Account]] = defaultdict(list)
        self._former: dict[str, dict[int, _Account]] = defaultdict(dict)
        self._skipped: deque[int] = deque()

    def __contains__(self, e: int) -> bool:
        return e in self._accounts

    def _fits(self, entity: Entity) -> bool:
        return bool(entity.email and not entity.email.ref and entity.key == self._key)

    def read(self) -> None:
        """Reads this run's exports, and any other that is the newest to list some account."""
        links = self._links
        unseen = Unseen(links.store, self._key, lambda: links.having(self._key), self._accounts)
        for place, export in enumerate(self.exports):
            if self._files.is_of_this_run(export) or unseen.are_in(export):
                self._read(place)
            else:
                self._skipped.append(place)

    def _read(self, place: int) -> None:
        layouts = self._files.open(self.exports[place])
        for e, key, address in addresses_in(self._links.store, layouts, self._fits):
            found = _Account((len(key), key), e, address, place, place)
            account = self._accounts.setdefault(e, found)
            if not address:
                continue
            if account is found:
                self._mailboxes[mailbox_of(address)].append(account)
            elif account.address != address:
                account = self._former[address].setdefault(e, found)
            account.newest, account.oldest = min(account.newest, place), max(account.oldest, place)

    def find(self, address: str, *, thoroughly: bool) -> Holder:
        """`thoroughly` reads the skipped exports too, for as long as the answer is not sure."""
        while not (holder := self._find(address)).is_sure and thoroughly:
            self._read(self._skipped.popleft())
        return holder

    def _find(self, address: str) -> Holder:
        accounts = self._mailboxes.get(mailbox_of(address), [])
        if not address or len(accounts) > _MOST_ACCOUNTS:
            return Holder(None)
        if exact := [account for account in accounts if account.address == address]:
            return self._holder(min(exact), True, EXACT, _SAME_ADDRESS)
        if former := self._former.get(address):
            last = min(account.newest for account in former.values())
            holders = [account for account in former.values() if account.newest == last]
            is_sure = not self._skipped or last < self._skipped[0]
            if len(holders) > _MOST_ACCOUNTS:
                return Holder(None, is_sure)
            return self._holder(min(holders), is_sure, EXACT, _SAME_ADDRESS)
        if accounts:
            return self._holder(min(accounts), not self._skipped, RESPELT, _SAME_MAILBOX)
        return Holder(None, not self._skipped)

    def _holder(self, account: _Account, is_sure: bool, confidence: Decimal, how: str) -> Holder:
        return Holder(account.e, is_sure, confidence, how, self._document(account))

    def _document(self, account: _Account) -> int:
        """The oldest, since a link is known from the date of what it cites."""
        return self.exports[account.oldest].e or 0

    def link_duplicates(self) -> None:
        links, rule, wanted = self._links, f"{self._key} {SAME_AS} by e-mail", {}
        for accounts in self._mailboxes.values():
            survivor, *duplicates = sorted(accounts)
            if len(accounts) > _MOST_ACCOUNTS:
                reason = f"{len(accounts):,} accounts share its e-mail address, which may be a placeholder"
                others = [account.rank[1] for account in duplicates[:5]]
                links.doubt(survivor.e, Doubt([self._key, survivor.rank[1]], SAME_AS, reason, others))
                continue
            for account in duplicates:
                is_exact = account.address == survivor.address
                confidence, how = (EXACT, _SAME_ADDRESS) if is_exact else (RESPELT, _SAME_MAILBOX)
                documents = self._document(account), self._document(survivor)
                wanted[account.e] = Wanted(survivor.e, rule, confidence, how, (), documents)
        # A link to an account whose file is gone can't be judged, so it stays.
        stored = {e: link for e, link in links.stored(SAME_AS).items() if e in self and int(link.v) in self}
        unjudged = links.stored(SAME_AS, wanted).keys() - stored.keys()
        links.settle(SAME_AS, stored, {e: link for e, link in wanted.items() if e not in unjudged}, [rule])
