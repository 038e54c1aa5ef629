"""In a table of payments, which columns hold the date, the amount and its sign, and the running balance."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise
from typing import Any

from .. import _headers as headers
from .._tables import (
    BadValue,
    Row,
    is_currency_code,
    is_number,
    marks_on,
    number_readings,
    read_mark,
    side_of,
)
from .columns import Column
from .survey import Survey


@dataclass
class Payments:
    """The amount is one column, or else `debit` and `credit`."""

    date: Column
    amount: Column | None = None
    debit: Column | None = None
    credit: Column | None = None
    sign: dict[str, Any] = field(default_factory=dict)  # the options that give the amount its sign
    # Filled where the amount is blank: the other side, under a header that doesn't say which it is.
    counterpart: Column | None = None
    balance: Column | None = None
    fee: Column | None = None
    per: list[Column] = field(default_factory=list)  # the accounts or currencies that have a balance each
    notes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)

    @property
    def amounts(self) -> list[Column]:
        return [column for column in (self.amount, self.debit, self.credit) if column]

    def gives_sign_to(self, column: Column) -> bool:
        """A sign column holds for the other amounts too, such as the one paid beside the one ordered."""
        if not self.sign or self.amount is None or column is self.amount:
            return bool(self.sign) and column is self.amount
        words = column.words
        is_amount = headers.names_money(words) and not (
            headers.names_a_fee(words) or headers.names_a_balance(words)
        )
        has_no_signs = all(
            is_number(cell) and not read_mark(cell) and "-" not in cell for cell in column.values
        )
        return (
            bool(is_amount)
            and column.type == "decimal"
            and has_no_signs
            and self.sign["sign"] != self.amount.name
        )

    @property
    def columns(self) -> list[Column]:
        return [self.date, *self.amounts, *filter(None, (self.balance, self.fee))]


def main_date(columns: Sequence[Column]) -> Column | None:
    """When the thing happened, as opposed to when it is due or was changed."""
    dates = [
        c
        for c in columns
        if c.type in ("date", "instant") and c.is_kept and not headers.names_a_side_date(c.words)
    ]
    fullest = max((column.values.total() for column in dates), default=0)
    return next((column for column in dates if column.values.total() >= 0.9 * fullest), None)


def payments_of(survey: Survey) -> Payments | None:
    """None unless each row has a date and an amount of money."""
    columns = [column for column in survey.columns if column.is_kept or not column.values]
    dates = [column for column in columns if column.type in ("date", "instant")]
    value_dates = (column for column in dates if re.search("val|wert|rente", column.words))
    if (date := main_date(columns) or next(value_dates, None)) is None:
        return None
    numbers = [column for column in columns if column.type == "decimal"]
    balances = [column for column in numbers if headers.names_a_balance(column.words)]
    found = Payments(date)
    found.debit, found.credit = _debit_and_credit([c for c in columns if c not in balances], survey.sample)
    if found.debit is None:
        found.amount = _amount(
            [column for column in numbers if column not in balances], columns, bool(balances)
        )
        if found.amount is None:
            return None
        _find_counterpart(found, found.amount, [c for c in numbers if c not in balances], survey.sample)
        if not found.counterpart:
            _find_sign(found, found.amount, columns, survey.sampled)
    _find_balance(found, balances, columns, survey.sample)
    return found


def _number(row: Row, column: Column | None) -> Decimal | None:
    """Under either decimal mark, as this is only for telling columns apart."""
    with suppress(BadValue):
        readings = number_readings(row.cells[column.index]) if column else None
        return next((number for number in readings or () if number is not None), None)
    return None


def _debit_and_credit(
    columns: Sequence[Column], sample: Sequence[Row]
) -> tuple[Column | None, Column | None]:
    """A pair that no row fills both of. One of them may be empty all month."""

    def named(test: headers.Test, other: headers.Test) -> list[Column]:
        fitting = (column for column in columns if column.type in ("decimal", "empty") or _is_blank(column))
        return [
            c
            for c in fitting
            if test(c.words) and not other(c.words) and not headers.names_a_quantity(c.words)
        ]

    for debit in named(headers.names_a_debit, headers.names_a_credit):
        credits = named(headers.names_a_credit, headers.names_a_debit)
        for credit in sorted(credits, key=lambda column: abs(column.index - debit.index)):
            filled = [bool(_number(row, debit)) + bool(_number(row, credit)) for row in sample]
            if 10 * filled.count(2) <= len(filled) <= 2 * filled.count(1):
                return debit, credit
    return None, None


def _is_blank(column: Column) -> bool:
    return all(cell.strip() in ("-", "--") for cell in column.values)


def _amount(numbers: Sequence[Column], columns: Sequence[Column], has_balance: bool) -> Column | None:
    def is_no_payment(words: str) -> bool:
        tests = (
            headers.names_a_quantity,
            headers.names_a_rate,
            headers.names_a_fee,
            headers.names_a_line_number,
        )
        return any(test(words) for test in tests)

    def has_cents(column: Column) -> bool:
        return any(
            re.search(r"[.,]\d\d?\D*$", cell) or marks_on(cell) != (None, None) for cell in column.values
        )

    def promise(column: Column) -> tuple[object, ...]:
        is_foreign = re.search("orig|foreign|fremd|ursprung|local", column.words) is not None
        is_named = headers.names_money(column.words) or re.search(
            "^(?:gross|brutto|net|netto|total|value)", column.words
        )
        return not is_named, is_foreign, -round(column.values.total() / fullest, 1), not has_cents(column)

    candidates = [column for column in numbers if not is_no_payment(column.words)]
    fullest = max((column.values.total() for column in candidates), default=1)
    if not (best := min(candidates, key=promise, default=None)):
        return None
    has_labels = any(column.type in ("text", "identifier") for column in columns)
    return (
        best if headers.names_money(best.words) or has_balance or (has_labels and has_cents(best)) else None
    )


def _find_counterpart(
    found: Payments, amount: Column, numbers: Sequence[Column], sample: Sequence[Row]
) -> None:
    for column in numbers:
        if abs(column.index - amount.index) != 1:
            continue
        filled = {(bool(_number(row, amount)), bool(_number(row, column))) for row in sample}
        if filled - {(False, False)} == {(True, False), (False, True)}:
            found.counterpart = column
            found.questions.append(
                f"Each row fills either {amount.name} or {column.name}, so they seem to be debits and credits. "
                'For one signed amount, make the value of the draft\'s amount { debit = "…", credit = "…" }.'
            )
            return


def _find_sign(found: Payments, amount: Column, columns: Sequence[Column], rows: int) -> None:
    """A sign column, or a mark on only the credits. Amounts that have their own minus need neither."""
    cells = list(filter(is_number, amount.values))
    own = {read_mark(cell) for cell in cells}
    if own == {"credit", ""}:
        found.sign = {"sign": amount.name, "minus": [""]}
    if own != {""} or any(number and number < 0 for cell in cells for number in number_readings(cell) or ()):
        return
    for column in sorted(columns, key=lambda column: abs(column.index - amount.index)):
        if column.type not in ("text", "identifier") or any(map(is_number, column.values)):
            continue
        sides = set(map(side_of, column.values))
        unknown = sorted({cell.strip() for cell in column.values if not side_of(cell)})
        is_named = headers.names_a_sign(column.words) or not column.name.strip("#0123456789")
        is_next = abs(column.index - amount.index) == 1
        hints = (all(len(cell.strip()) > 1 for cell in column.values), sides == {"debit", "credit"}, is_next)
        if sides == {None} or not (is_named or (sum(hints) > 1 and not unknown)):
            continue
        if len(unknown) > 20:
            continue
        found.sign = {"sign": column.name}
        if column.values.total() < rows and len(sides) == 1:
            found.sign["minus" if "credit" in sides else "plus"] = [""]
        if unknown:
            found.questions.append(
                f"{column.name} gives {amount.name} its sign. Which of these are debits: {', '.join(unknown)[:200]}? "
                "List each under `minus` or `plus` beside `sign` in the draft, or their rows are rejected."
            )
        return
    kinds = [
        c for c in columns if c.type == "text" and headers.names_a_sign(c.words) and 1 < len(c.values) <= 20
    ]
    kinds = kinds or [
        c
        for c in columns
        if c.type == "text" and len(c.values) == 2 < rows and abs(c.index - amount.index) == 1
    ]
    if kinds:
        # A type may be that of a sale, as likely as of a debit.
        is_doubtful = re.search("typ|tipo|тип", kinds[0].words) or not headers.names_a_sign(kinds[0].words)
        (found.notes if is_doubtful else found.questions).append(
            f"No {amount.name} is below zero. If {kinds[0].name} says which are debits, add "
            f'sign = "{kinds[0].name}" to that value in the draft, and list its words under `minus` and `plus`.'
        )


def _find_balance(
    found: Payments, balances: Sequence[Column], columns: Sequence[Column], sample: Sequence[Row]
) -> None:
    """A running balance moves by each row's amount. What is still owed on each row doesn't."""
    fees = [column for column in columns if column.type == "decimal" and headers.names_a_fee(column.words)]
    groups = [
        column
        for column in columns
        if (
            headers.names_an_account(column.words)
            or all(is_currency_code(c.strip().upper()) for c in column.values)
        )
        and 0 < len(column.values) <= 20
        and column.values.total() == len(sample)
        and column.type in ("text", "identifier")
    ]
    fee = fees[0] if fees else None

    def fit(balance: Column, per: Column | None) -> float:
        rows = [row for row in sample if _number(row, balance) is not None]
        rows.sort(key=lambda row: row.cells[per.index] if per else "")
        steps = [(a, b) for a, b in pairwise(rows) if not per or a.cells[per.index] == b.cells[per.index]]
        return (
            sum(_moves_by_amount(found, balance, fee, *step) for step in steps) / len(steps) if steps else 0.5
        )

    tried = [(fit(balance, per), balance, per) for balance in balances for per in (None, *groups)]
    share, balance, per = max(tried, key=lambda one: one[0], default=(0, None, None))
    if balance and (share >= 0.3 or balance.values.total() < 0.8 * len(sample)):
        # With one currency or account in this file, the next may still have several.
        constant = [column for column in groups if len(column.values) == 1 and len(sample) > 2]
        found.balance, found.fee, found.per = (
            balance,
            fee,
            list(dict.fromkeys(filter(None, [per, *constant]))),
        )
    elif balance:
        found.notes.append(
            f"{balance.name} does not follow from the amounts, so the draft makes no check of it. "
            "If it is a running balance, the file lacks rows or has them out of order."
        )


def _moves_by_amount(found: Payments, balance: Column, fee: Column | None, one: Row, other: Row) -> bool:
    change = abs((_number(one, balance) or Decimal()) - (_number(other, balance) or Decimal()))
    for row in (one, other):
        amount = sum((abs(_number(row, column) or Decimal()) for column in found.amounts), Decimal())
        if change in (abs(amount + sign * (_number(row, fee) or Decimal())) for sign in (0, 1, -1)):
            return True
    return False
