"""Checks a statement's lines against its running balance, and against its opening and closing balances."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain, groupby, product
from typing import NamedTuple

from .._report import Problems
from .._tables import Row, is_date, is_number, number_readings
from .cells import Cell
from .recipe import Recipe

_ADVICE = "a row may be missing, repeated or have the wrong sign"


class _Line(NamedTuple):
    line: int
    day: str
    amount: Decimal
    fee: Decimal
    balance: Decimal | None


class Balances:
    def __init__(self, recipe: Recipe, problems: Problems) -> None:
        self._statement, self._problems = recipe.mapping.statement, problems
        self._fields, self._per = recipe.record.fields, recipe.balance_per
        self._accounts: dict[str, list[_Line]] = defaultdict(list)
        self._stated: dict[int, set[Decimal]] = {}  # by line, under either decimal mark

    def add(self, line: int, cells: list[Cell]) -> None:
        if (statement := self._statement) is None:
            return
        idents = (statement.date, statement.amount, statement.fee, statement.balance)
        day, *numbers = (self._fields[i].get(cells) if i and i in self._fields else None for i in idents)
        if any(type(number) is list for number in numbers):
            self.give_up()
            return
        amount, fee, balance = (None if number is None else Decimal(number) for number in numbers)
        account = repr([cells[place] for place in self._per]).casefold()
        self._accounts[account].append(
            _Line(line, str(day)[:10], amount or Decimal(), fee or Decimal(), balance)
        )

    def add_stated(self, row: Row) -> None:
        if not any(
            re.search("available", cell, re.IGNORECASE) for cell in row.cells
        ):  # that one counts holds too
            cells = [cell for cell in row.cells if is_number(cell) and not is_date(cell)]
            numbers = {abs(number) for cell in cells for number in number_readings(cell) or () if number}
            self._stated[row.line] = numbers or {Decimal()}

    def give_up(self) -> None:
        """A row that can't be read is reported anyway, and would only break the sums."""
        self._statement = None

    def check(self) -> None:
        if self._statement is None:
            return
        balance = self._fields.get(self._statement.balance or "")
        if len(self._accounts) > 1 and not _breaks(sorted(chain.from_iterable(self._accounts.values()))):
            return  # several cards may share one balance
        for lines in self._accounts.values():
            for line, stated, expected in _breaks(lines):
                reason = f"the balance is {stated}, but the amounts lead to {expected}; {_ADVICE}"
                self._problems.flag(line, balance.column if balance else None, reason)
        if len(self._accounts) == 1:
            self._check_stated(*self._accounts.values())

    def _check_stated(self, lines: Sequence[_Line]) -> None:
        reason = f"the rows don't lead to or from this balance; {_ADVICE}"
        if known := [(one.balance, one.amount) for one in lines if one.balance is not None]:
            reached = {abs(balance + sign * amount) for balance, amount in known for sign in (0, 1, -1)}
            for line, stated in self._stated.items() if len(known) == len(lines) else ():
                if stated.isdisjoint(reached):
                    self._problems.flag(line, None, reason)
        elif len(self._stated) == 2:
            total = abs(sum(one.amount for one in lines))
            if not any(
                total in (abs(one - other), one + other) for one, other in product(*self._stated.values())
            ):
                self._problems.flag(max(self._stated), None, reason)


def _breaks(lines: Sequence[_Line]) -> list[tuple[int, Decimal, Decimal]]:
    """Where the balance jumps, under the reading that has the fewest jumps.

    The newest line may come first, a card's balance counts what is owed, and a fee may be part of the amount.
    """
    if all(one.balance is None for one in lines):
        return []
    found = []
    for sign, fee_sign in product((1, -1), (0, 1, -1) if any(one.fee for one in lines) else (0,)):
        steps = [(one, sign * (one.amount + fee_sign * one.fee)) for one in lines]
        if _chain_in_some_order(steps):
            return []
        found += [_jumps(order, by_day) for order in (steps, steps[::-1]) for by_day in (False, True)]
    return min(found, key=len)


def _chain_in_some_order(steps: Sequence[tuple[_Line, Decimal]]) -> bool:
    """Whether each line but one starts from another's balance, as after sorting the rows."""
    known = [(one.balance, change) for one, change in steps if one.balance is not None]
    starts = Counter(balance - change for balance, change in known)
    return len(known) == len(steps) and (starts - Counter(balance for balance, _ in known)).total() <= 1


def _jumps(steps: Sequence[tuple[_Line, Decimal]], by_day: bool) -> list[tuple[int, Decimal, Decimal]]:
    """`by_day` is for banks that repeat a day's closing balance on each of its lines."""
    found, expected = [], None
    for _, group in groupby(steps, lambda step: (step[0].day, step[0].balance) if by_day else step[0].line):
        for one, change in group:  # noqa: B007 - the last one is wanted
            expected = None if expected is None else expected + change
        if one.balance is not None:
            if expected is not None and expected != one.balance:
                found.append((one.line, one.balance, expected))
            expected = one.balance
    return found
