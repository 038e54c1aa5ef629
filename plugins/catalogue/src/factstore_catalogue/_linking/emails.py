"""Links by e-mail address. The store has no addresses, so the exports that can matter are read again."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from .._mapping import Entity, Mapping
from .._writing import Export
from .addresses import addresses_in
from .codes import EXACT
from .directory import Directory, Holder
from .export_files import ExportFiles, Unseen
from .links import Links, Stored, Wanted

_CHUNK = 10_000


class _Rule(NamedTuple):
    """Records keyed by `key`, such as orders, get a `ref` to the account, keyed by `to`, with their address."""

    key: str
    ref: str
    to: str

    @property
    def name(self) -> str:
        return f"{self.key} {self.ref} by e-mail"

    def fits(self, entity: Entity) -> bool:
        return bool(entity.email and (entity.key, entity.email.ref, entity.email.to) == self)


def _rules(mappings: Iterable[Mapping]) -> tuple[list[str], list[_Rule]]:
    """The keys of accounts, and the rules that point at accounts."""
    found = [(one.key, one.email) for mapping in mappings for one in mapping.entity.values() if one.email]
    return (
        sorted({key for key, email in found if not email.ref}),
        sorted({_Rule(key, email.ref, email.to) for key, email in found if email.ref and email.to}),
    )


def email_rule_names(mappings: Iterable[Mapping]) -> set[str]:
    keys, rules = _rules(mappings)
    return {f"{key} core/same_as by e-mail" for key in keys} | {rule.name for rule in rules}


def link_by_email(links: Links, files: ExportFiles, *, afresh: bool = False) -> None:
    """Works out what this run's files can change, or with `afresh` every link."""
    keys, rules = _rules(files.mappings)
    for key in keys:
        directory = Directory(links, files, key)
        has_changed = afresh or any(map(files.is_of_this_run, directory.exports))
        due = [
            rule
            for rule in rules
            if rule.to == key and (has_changed or any(map(files.is_of_this_run, files.having(rule.fits))))
        ]
        if not directory.exports or not (has_changed or due):
            continue
        directory.read()
        directory.link_duplicates()
        # A newer export only adds to what the links were made from. An older one, or a revert, changes that.
        thoroughly = afresh or files.has_late_arrival(directory.exports)
        for rule in due:
            records = _Records(links, files, directory, rule)
            records.read(every_one=has_changed, thoroughly=thoroughly)
            records.settle()


class _Match(NamedTuple):
    holder: Holder
    document: int  # the oldest export that was seen to give the record this holder


class _Records:
    """The records of one rule. Each has the address that the newest export to list it gives."""

    def __init__(self, links: Links, files: ExportFiles, directory: Directory, rule: _Rule) -> None:
        self._links, self._files, self._directory, self._rule = links, files, directory, rule
        self._matches: dict[int, _Match] = {}

    def read(self, *, every_one: bool, thoroughly: bool) -> None:
        """Without `every_one`, only this run's records count, and only newer exports can speak for those."""
        links, files, rule = self._links, self._files, self._rule
        exports = files.having(rule.fits)
        ours = list(filter(files.is_of_this_run, exports))

        def wanted() -> Iterable[int]:
            if every_one:
                return links.having(rule.key)
            return {e for one in ours for e, _, _ in addresses_in(links.store, files.open(one), rule.fits)}

        unseen = Unseen(links.store, rule.key, wanted, self._matches)
        for export in exports if every_one else exports[: exports.index(ours[-1]) + 1]:
            if export in ours or unseen.are_in(export):
                self._read(export, thoroughly or export in ours)

    def _read(self, export: Export, thoroughly: bool) -> None:
        shared: dict[_Match, _Match] = {}  # there may be millions of records, and far fewer accounts
        for e, _, address in addresses_in(self._links.store, self._files.open(export), self._rule.fits):
            newer = self._matches.get(e)
            holder = self._directory.find(address, thoroughly=thoroughly and newer is None)
            if newer is None or (holder.e, holder.how) == (newer.holder.e, newer.holder.how):
                match = _Match(newer.holder if newer else holder, export.e or 0)
                self._matches[e] = shared.setdefault(match, match)

    def _may_change(self, link: Stored, holder: Holder) -> bool:
        """Not if its account's file is gone. Nor may a guess replace an exact link, which may come from
        an address in an older export that was not read again."""
        if holder.e is None and int(link.v) not in self._directory:
            return False
        return not self._files.missing and (holder.is_sure or link.confidence != EXACT)

    def settle(self) -> None:
        links, rule, matches = self._links, self._rule, iter(self._matches.items())
        while chunk := dict(islice(matches, _CHUNK)):
            stored = links.stored(rule.ref, chunk)
            kept = {e for e, link in stored.items() if not self._may_change(link, chunk[e].holder)}
            wanted = {
                e: Wanted(holder.e, rule.name, holder.confidence, holder.how, (), (document, holder.document))
                for e, (holder, document) in chunk.items()
                if holder.e and e not in kept
            }
            links.settle(rule.ref, {e: stored[e] for e in stored.keys() - kept}, wanted, [rule.name])
