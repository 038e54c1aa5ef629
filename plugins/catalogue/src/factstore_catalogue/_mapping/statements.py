"""Where the statements that users' own mappings have loaded keep their dates, amounts and texts."""

import re
from collections.abc import Iterator
from typing import Any

from factstore import Store

from .._headers import names_a_currency, names_a_fee, words_of
from .._tables import is_currency_code
from .model import Mapping, Statement, Value
from .remembered import Remembered

_NAMES_A_BANK = re.compile("bank|statement|konto|account|releve|afschrift|流水").search
_IS_FOREIGN = re.compile("orig|foreign|fremd|ursprung|local|fee|target|source").search


def statement_layouts(store: Store) -> Iterator[dict[str, Any]]:
    attributes = store.attributes()

    def current(ident: str) -> str:
        while ident in attributes and (successor := attributes[ident].replaced_by):
            ident = successor
        return ident

    for mapping in Remembered(store).mappings:
        if (statement := mapping.statement) is None or statement.is_bank is False:
            continue
        record = mapping.record
        types = {
            ident: attributes[current(ident)].type
            for ident in record.values
            if ident != record.key and current(ident) in attributes
        }
        strings = [ident for ident, type in types.items() if type == "string"]
        currencies = [ident for ident in strings if _is_currency(ident, record.values[ident])]
        currencies.sort(key=lambda ident: not ident.startswith(statement.amount))
        named_fees = (
            ident
            for ident, type in types.items()
            if type == "decimal"
            and ident != statement.amount
            and names_a_fee(words_of(ident.partition("/")[2]))
        )
        fee = statement.fee or next(named_fees, None)
        yield {
            "name": mapping.name,
            "key": current(record.key),
            "date": current(statement.date),
            "amount": current(statement.amount),
            "fee": fee and current(fee),
            "includes_fee": statement.includes_fee,
            "balance": statement.balance and current(statement.balance),
            "currency": next((current(ident) for ident in currencies if not _IS_FOREIGN(ident)), None),
            "usual_currency": statement.currency or _currency_in_header(record.values[statement.amount]),
            "account": "catalogue/account" if "catalogue/account" in attributes else None,
            "texts": [current(ident) for ident in strings if ident not in currencies],
            "refs": [current(ident) for ident, type in types.items() if type == "ref"],
            "is_bank": _is_a_banks(mapping, statement),
        }


def _is_currency(ident: str, value: Value) -> bool:
    return value.read_as == "currency" or bool(names_a_currency(words_of(ident.partition("/")[2])))


def _currency_in_header(amount: Value) -> str | None:
    header = " ".join(amount.columns[:1]).replace("€", " EUR").replace("£", " GBP")
    return next(filter(is_currency_code, re.findall(r"\b[A-Z]{3}\b", header)), None)


def _is_a_banks(mapping: Mapping, statement: Statement) -> bool:
    """A list of sales or of expenses has dates and amounts too."""
    amount = mapping.record.values[statement.amount]
    return bool(
        statement.is_bank or statement.balance or amount.sign or amount.debit or _NAMES_A_BANK(mapping.name)
    )
