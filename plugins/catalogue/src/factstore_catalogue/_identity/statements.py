"""Matches a statement's lines with those that overlapping exports gave.

A line's fingerprint usually finds it. But a bank may put a day's lines in another order, which changes their
balances, or book a pending line; and without balances, two accounts can have lines that read the same.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import count
from typing import Any, NamedTuple

from factstore import Store

from .._mapping import Statement
from .._records import ACCOUNT, Lookup, Recipe, Thing, content_of
from .._report import FileReport, Problems
from .._tables import TableError
from .stored import select, values_of

_KEYS_BY_FILE = """
    select hash.v, array_agg(distinct claim.v) from factstore.claims(%s, null) claim
    join "document/hash" hash on hash.e = claim.source
    where claim.kind in ('stated', 'named') group by hash.v
"""
_DAYS_TO_BOOK = 5
_ENOUGH_TO_TELL = 3  # equal lines that show two files with no balances to be one account's


class _Line(NamedTuple):
    key: str
    day: date | None
    amount: Decimal | None
    balance: Decimal | None
    account: str | None

    @classmethod
    def of(cls, key: str, at: date | None, *others: Any) -> "_Line":
        return cls(key, at.astimezone(UTC).date() if isinstance(at, datetime) else at, *others)

    @property
    def content(self) -> str:
        return content_of(self.key)

    @property
    def before(self) -> Decimal | None:
        return None if self.balance is None else self.balance - (self.amount or 0)


def _keys_by_file(store: Store, key: str) -> dict[str, set[str]]:
    return {digest: set(keys) for digest, keys in store.rows(_KEYS_BY_FILE, [key])}


def refuse_other_keys(store: Store, key: str, digest: str, keys: Iterable[str]) -> None:
    """Fingerprints follow the values, so a file that is read in another way would count twice."""
    if not _keys_by_file(store, key).get(digest, set()) <= set(keys):
        raise TableError(
            "It was loaded before, and now reads differently, so its rows would count twice. "
            "Run `factstore revert --file` on it, and load it again."
        )


def match_lines(
    store: Store,
    recipe: Recipe,
    records: Sequence[Thing],
    digest: str,
    report: FileReport,
    problems: Problems,
) -> dict[Lookup, Lookup]:
    """The keys that records must take in place of their own."""
    statement, key = recipe.mapping.statement, recipe.record.key.ident
    if statement is None:
        return {}
    idents = [statement.date, statement.amount, statement.balance or "", ACCOUNT]
    given = [_Line.of(record.lookup[1], *values_of(record, idents)) for record in records]
    if not (stored := _stored_lines(store, key, statement, idents, given)):
        return {}
    files = [keys for other, keys in _keys_by_file(store, key).items() if other != digest]
    matching = _Matching(given, stored, [[line for line in stored if line.key in keys] for keys in files])
    matching.run(recipe.account)
    if missing := matching.missing():
        reason = (
            f"an earlier export of these days has lines that this one lacks ({len(missing):,}, the first of "
            f"{missing[0].day}), and lacks some of these; if the bank has reworded them, they now count twice"
        )
        problems.flag(None, None, reason)
    if matching.taken_on_trust:
        report.notes.append(
            f"Lines that an earlier export has too, and that count once: {matching.taken_on_trust:,}. "
            "If that was another account's, revert this file and load it with --account."
        )
    if matching.kept_apart:
        report.notes.append(
            f"Lines that read like ones loaded with no account, and count beside them: {matching.kept_apart:,}. "
            "If that is the same account, revert its files and load them with --account."
        )
    return {(key, own): (key, other) for own, other in matching.keys().items() if own != other}


def _stored_lines(
    store: Store, key: str, statement: Statement, idents: Sequence[str], given: Sequence[_Line]
) -> list[_Line]:
    """From the day before the file's first on, and those with no date."""
    sql, days = select(store, key, idents), [line.day for line in given if line.day]
    if days and statement.date in store.attributes():
        sql += f' where not exists (select from "{statement.date}" where e = k.e and v < %s::date - 1)'
        return sorted((_Line.of(*row) for row in store.rows(sql, [min(days)])), key=_in_order)
    return sorted((_Line.of(*row) for row in store.rows(sql)), key=_in_order)


def _in_order(line: _Line) -> tuple[date, int, str]:
    return line.day or date.max, len(line.key), line.key


class _Matching:
    """`files` has the stored lines of each earlier export."""

    def __init__(
        self, given: Sequence[_Line], stored: Sequence[_Line], files: Sequence[Sequence[_Line]]
    ) -> None:
        self._given, self._stored, self._files = sorted(given, key=_in_order), stored, files
        self._found: dict[str, str] = {}  # the stored key for a given one
        self.taken_on_trust = self.kept_apart = 0

    def run(self, account: str | None) -> None:
        ours = [line for line in self._stored if line.account == account]
        open_to_us = {line.key for line in self._stored if account is None or line.account in (None, account)}
        has_balances = any(line.balance is not None for line in self._given)
        self._pair(ours, lambda line: (line.content, line.day, line.balance))
        for file in self._files:
            lines = [line for line in file if line.key in open_to_us]
            if has_balances:
                self._match_by_balances(lines)
            elif lines and lines[0].account == account:
                self._refuse_another_account(lines)
            elif lines:
                self._match_across_naming(lines)
        if not has_balances and account is None:
            self.taken_on_trust = len(
                set(self._found.values()) & {line.key for file in self._files for line in file}
            )
        self._match_pending(ours)

    def _pair(
        self, stored: Iterable[_Line], alike: Callable[[_Line], Hashable], given: Sequence[_Line] = ()
    ) -> None:
        """Matches lines that are left, one to one and in order. `alike` gives None for a line to pass over."""
        taken, waiting = set(self._found.values()), defaultdict(list)
        for line in reversed(list(stored)):
            if line.key not in taken and (likeness := alike(line)) is not None:
                waiting[likeness].append(line.key)
        for line in given or self._given:
            if line.key not in self._found and (keys := waiting.get(alike(line))):
                self._found[line.key] = keys.pop()

    def _match_by_balances(self, lines: Sequence[_Line]) -> None:
        """An export is of this account if it has a balance that this file has."""
        self._pair(
            lines, lambda line: None if line.balance is None else (line.content, line.day, line.balance)
        )
        ends, starts = (
            {getattr(line, side) for line in self._given} - {None} for side in ("balance", "before")
        )
        if not any({line.balance, line.before} & (ends | starts) - {0} for line in lines):
            return
        self._pair(
            lines, lambda line: None if line.balance is None else (line.day, line.amount, line.balance)
        )
        # A twin that ends where the file starts, or starts where it ends, is the line before it or after it.
        opening, closing = starts - ends, ends - starts
        inside = [line for line in lines if line.balance not in opening and line.before not in closing]
        self._pair(inside, lambda line: (line.content, line.day))

    def _overlap(self, lines: Sequence[_Line], found: dict[str, str]) -> tuple[int, list[_Line], list[_Line]]:
        """The lines in both, and those that only the export has, or only this file, though both should."""
        keys, taken = {line.key for line in lines}, set(found.values())

        def within(others: Sequence[_Line], some: Iterable[_Line]) -> list[_Line]:
            days = [line.day for line in others if line.day]  # the last one may not have been over
            first, last = min(days, default=date.max), max(days, default=date.min)
            return [line for line in some if line.day and first <= line.day < last]

        theirs = within(self._given, (line for line in lines if line.key not in taken))
        ours = within(lines, (line for line in self._given if found.get(line.key) not in keys))
        return len(keys & taken), theirs, ours

    def _refuse_another_account(self, lines: Sequence[_Line]) -> None:
        shared, theirs, ours = self._overlap(lines, self._found)
        if shared and theirs and ours and shared < len(theirs) + len(ours) - 1 and lines[0].account is None:
            raise TableError(
                f"It looks like another account's: of the days that an earlier export covers too, {shared:,} of its "
                f"lines are in that one and {len(ours):,} are not. Equal lines would count once. Give --account NAME."
            )

    def _match_across_naming(self, lines: Sequence[_Line]) -> None:
        """One of the two files names its account. They are one account's if they plainly agree."""
        before = dict(self._found)
        self._pair(lines, lambda line: (line.content, line.day))
        shared, theirs, ours = self._overlap(lines, self._found)
        if shared < _ENOUGH_TO_TELL or theirs or ours:
            self.kept_apart += (len(self._found) - len(before)) * (
                lines[0].account is None and not (theirs or ours)
            )
            self._found = before

    def _match_pending(self, stored: Sequence[_Line]) -> None:
        """A line with no date is the first like it that is booked on or after its export's last day."""
        keys = {line.key for line in stored}
        for file in self._files:
            if pending := [line for line in file if line.day is None and line.key in keys]:
                last = max((line.day for line in file if line.day), default=date.min)
                if booked := [line for line in self._given if line.day and line.day >= last]:
                    self._pair(pending, lambda line: line.content, booked)
        if pending := [line for line in self._given if line.day is None]:
            last = max((line.day for line in self._given if line.day), default=date.min)
            self._pair(
                (line for line in stored if line.day and line.day >= last), lambda line: line.content, pending
            )

    def missing(self) -> list[_Line]:
        """The lines that an export of the same account has and this file lacks, if it has others instead."""
        new = [(line.amount, line.day) for line in self._given if line.day and line.key not in self._found]
        replaced = {(amount, day - timedelta(days)) for amount, day in new for days in range(_DAYS_TO_BOOK)}
        for file in self._files:
            shared, theirs, ours = self._overlap(file, self._found)
            if shared and theirs and (ours or any((line.amount, line.day) in replaced for line in theirs)):
                return theirs
        return []

    def keys(self) -> dict[str, str]:
        """Each given line's key. A new line takes the next number if its own key is another line's."""
        keys, stored = dict(self._found), {line.key for line in self._stored}
        taken = stored | {line.key for line in self._given}
        for line in self._given:
            if line.key not in keys and line.key in stored:
                numbered = (f"{line.key.partition('/')[0]}/{number}" for number in count(2))
                keys[line.key] = next(key for key in numbered if key not in taken)
                taken.add(keys[line.key])
        return keys
