"""SWIFT's MT940."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

import mt940

from .table import Entry, Table, damaged, joined

_WIDTH = 65  # of a line of details. A full one goes on in the middle of a word.
_DETAILS = ("purpose", "additional_purpose", "end_to_end_reference", "customer_reference", "extra_details")


def read(text: str) -> dict[str, Any]:
    text = re.sub("\r\n?", "\n", text)
    try:
        statements = mt940.parse_statements(text, options=mt940.Options.all())
    except Exception as error:  # it raises all kinds on damaged input
        raise damaged("MT940", str(error).partition("\n")[0]) from None
    table = Table("MT940")
    for statement in statements:
        about = statement.data
        opening, closing = _balance(about, "opening"), _balance(about, "closing")
        name = str(about.get("transaction_reference", ""))
        if opening is not None and closing is None:
            raise damaged("MT940", f"statement {name} has no closing balance")
        entries = [_entry(about.get("account_identification", ""), line.data) for line in statement]
        table.add_statement(name, entries, opening, closing)
    if len(table.entries) != (count := len(re.findall(r"^:61:", text, re.MULTILINE))):
        raise damaged("MT940", f"{len(table.entries):,} of its {count:,} lines could be read")
    return table.result()


def _balance(about: dict[str, Any], which: str) -> Decimal | None:
    names = (f"final_{which}_balance", f"intermediate_{which}_balance", f"{which}_balance")
    return next((about[name].amount.amount for name in names if name in about), None)


def _entry(account: str, line: dict[str, Any]) -> Entry:
    rows = (line.get("transaction_details") or "").splitlines()
    details = "".join(
        row if len(row) in (_WIDTH, _WIDTH - 4 * (n == 0)) else f"{row} " for n, row in enumerate(rows)
    )
    reference = joined([details, *map(line.get, _DETAILS)])
    day = line.get("entry_date") or line["date"]
    return Entry(
        account,
        date(day.year, day.month, day.day),
        line["amount"].amount,
        line["amount"].currency or "",
        joined([line.get("bank_reference"), reference, line.get("applicant_name")]),
        reference,
        line.get("applicant_name") or "",
        line.get("applicant_iban") or line.get("gvc_applicant_iban") or "",
    )
