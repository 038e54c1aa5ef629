"""What names a record in a draft. Being unique in one file is not enough: the next must not collide with it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .. import _headers as headers
from .columns import Column
from .keys import can_name
from .payments import Payments, main_date
from .survey import Survey

_MOST_PARTS = 20
_NAMES_A_BEGINNING = re.compile("created|added|since|sign|regist|launch|join|start|angelegt|创建").search


@dataclass
class Identity:
    columns: list[Column]
    is_fingerprint: bool = False
    is_numbered: bool = True  # rows with one key are records each
    is_statement: bool = False  # each row is a payment
    alike: list[Column] = field(default_factory=list)
    preamble: list[str] = field(default_factory=list)  # labels above the header that name the account
    notes: list[str] = field(default_factory=list)

    @property
    def is_own_column(self) -> bool:
        """Whether the key's attribute is simply that column's."""
        return not self.is_fingerprint and len(self.columns) == 1 and self.columns[0].type == "identifier"


def identity_of(survey: Survey, payments: Payments | None) -> Identity | None:
    keys = [list(key.columns) for key in survey.keys]
    if survey.exploded:
        return Identity(keys[0], is_numbered=False) if keys else None
    columns = [column for column in survey.columns if column.is_kept]
    if not columns:
        return None
    counters = [
        column for column in columns if _counts_rows(column, survey, is_statement=payments is not None)
    ]
    columns = [column for column in columns if column not in counters] or columns
    keys = [key for key in keys if all(column in columns for column in key)]
    if real := _real_key(keys, columns, payments):
        is_id = len(real) == 1 and bool(headers.names_its_own_id(real[0].words))
        is_statement = payments is not None and (is_id or not headers.names_a_document(real[0].words))
        is_statement |= bool(payments and (payments.balance or payments.sign or payments.debit))
        alike = _lasting([column for column in columns if column not in real], payments)
        return Identity(real, is_numbered=not is_id, is_statement=is_statement, alike=alike)
    if payments:
        return _for_statement(survey, columns, payments)
    return _for_things(columns, keys)


def _counts_rows(column: Column, survey: Survey, *, is_statement: bool) -> bool:
    """1, 2, 3 starts again in every file, unless it is a database's ID."""
    is_named = re.fullmatch(r"(?:s[lr]?_|serial_|lfd_)?(?:no|nr)|row|line|index|序号|\d*|id", column.words)
    if not is_named or (column.words == "id" and not is_statement):
        return False
    cells = [row.cells[column.index].strip() for row in survey.sample]
    counted = ([str(number) for number in range(start, start + len(cells))] for start in (0, 1))
    return any(cells in (numbers, numbers[::-1]) for numbers in counted)


def _real_key(
    keys: Sequence[list[Column]], columns: Sequence[Column], payments: Payments | None
) -> list[Column]:
    """The record's own ID, or the number of its document, perhaps with the item that tells its lines apart."""
    codes = [key for key in keys if key[0].type == "identifier"]
    if own := next((key for key in codes if len(key) == 1 and headers.names_its_own_id(key[0].words)), None):
        return own
    if (
        payments and payments.balance
    ):  # on a bank statement, an invoice's number comes again with each instalment
        return []
    first = next((column for column in columns if column.type == "identifier"), None)
    for key in (key for key in codes if key[0] is first):
        is_document = headers.names_a_document(key[0].words) and not headers.names_a_subject(key[0].words)
        if key[1:]:
            if is_document and (
                headers.names_a_product(key[1].words) or headers.names_a_line_number(key[1].words)
            ):
                return key
        elif payments:
            if not headers.names_a_subject(key[0].words) and key[0] is columns[0]:
                return key
        elif is_document:
            return key
    return []


def _lasting(columns: Sequence[Column], payments: Payments | None) -> list[Column]:
    """A few values that a later export of the same record would mostly keep."""
    if (date := payments.date if payments else main_date(columns)) is None:
        return []
    labels = [
        column
        for column in columns
        if column.type in ("text", "identifier") and headers.is_lasting(column.words)
    ]
    telling = max(labels, key=lambda column: (len(column.values), sum(map(len, column.values))), default=None)
    amounts = payments.amounts if payments else [column for column in columns if column.type == "decimal"][:1]
    return [date, *amounts, *filter(None, [telling])]


def _for_statement(survey: Survey, columns: Sequence[Column], payments: Payments) -> Identity:
    labels = [
        column
        for column in columns
        if column.type in ("text", "identifier")
        and headers.is_lasting(column.words)
        and not column.bad
        and column.name != payments.sign.get("sign")
    ]
    # An account's number may be personal, but its share in a fingerprint is not.
    accounts = [
        column
        for column in survey.columns
        if column.personal
        and not column.masked
        and headers.names_an_account(column.words)
        and len(column.values) == 1
    ]
    parts = [
        payments.date,
        *payments.amounts,
        *filter(None, [payments.counterpart]),
        *labels[:_MOST_PARTS],
        *accounts,
        *filter(None, [payments.balance]),
    ]
    rows = (row for row in survey.table.preamble if len(row) > 1 and re.search(r"\d{4}", row[1]))
    preamble = [label for row in rows if _names_the_account(label := row[0].rstrip(": "))][:1]
    note = "The rows have no ID, so each is known by what it says. Overlapping exports count it once"
    has_account = (
        payments.balance or preamble or any(headers.names_an_account(column.words) for column in parts)
    )
    note += "." if has_account else "; if you have several such accounts, load each with --account NAME."
    return Identity(parts, is_fingerprint=True, is_statement=True, preamble=preamble, notes=[note])


def _names_the_account(label: str) -> bool:
    words = headers.words_of(label)
    return (
        bool(headers.names_an_account(words))
        and not headers.names_a_balance(words)
        and not re.search(r"\d", label)
    )


def _is_reported_on(key: Column, columns: Sequence[Column], date: Column | None) -> bool:
    """Whether the column names something that other rows may be about too, though none here is."""
    words = key.words
    if headers.names_a_code(words) and not headers.names_a_subject(words):
        return False
    is_measured = any(column.type == "decimal" for column in columns)
    return is_measured or (date is not None and (date is columns[0] or bool(headers.names_a_product(words))))


def _for_things(columns: Sequence[Column], keys: Sequence[list[Column]]) -> Identity:
    """Stock, prices, lists: the thing, and the place and day that it is reported for."""
    date = main_date(columns)
    labels = [column for column in columns if can_name(column) and column.type in ("identifier", "text")]
    key = keys[0] if keys else [column for column in labels[:1] if headers.names_a_document(column.words)]
    if not key:
        parts = [column for column in columns if headers.is_lasting(column.words) and not column.bad] or list(
            columns
        )
        note = "No column or pair is unique, so each row is known by all that it says. A changed row is a new one."
        return Identity(parts[:_MOST_PARTS], is_fingerprint=True, notes=[note])
    notes = [
        f"No column or pair is unique, so each row is a record, numbered within its {key[0].name}. "
        "If rows are lines of one record, give the record and its parts an entity each."
    ]
    if not keys:
        return Identity(key, notes=notes, alike=_lasting([c for c in columns if c not in key], None))
    if key[0] is date:
        key = key + [column for column in labels if column not in key and headers.is_lasting(column.words)]
    elif _is_reported_on(key[0], columns, date):
        places = [column for column in labels if headers.names_a_place(column.words)]
        is_dated = date and not _NAMES_A_BEGINNING(date.words)
        key = list(dict.fromkeys([*key, *places, *([date] if date and is_dated else [])]))
    # A date is spelled in many ways, which a fingerprint doesn't mind.
    if any(column.type in ("date", "instant") for column in key):
        return Identity(key[:_MOST_PARTS], is_fingerprint=True)
    return Identity(key, alike=_lasting([column for column in columns if column not in key], None))
