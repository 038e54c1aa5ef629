"""OFX and QFX, in SGML or XML."""

import re
import warnings
from datetime import date
from decimal import Decimal
from io import BytesIO
from typing import Any

from ofxparse import OfxParser

from .table import Entry, Table, damaged, joined

_FIELD = re.compile(r"<([\w.]+)>((?:<!\[CDATA\[.*?\]\]>|[^<])*+)(</\1>)?", re.DOTALL)
_OPTIONAL = (
    "NAME",
    "MEMO",
    "CHECKNUM",
    "SIC",
    "DTUSER",
    "BALAMT",
    "DTASOF",
    "CURDEF",
    "BRANCHID",
    "ACCTTYPE",
)


class _Parser(OfxParser):  # type: ignore[misc]
    @classmethod
    def parseOfxDateTime(cls, text: str) -> date | None:  # noqa: N802
        """The day as the bank gives it. In UTC it may be another."""
        return date.fromisoformat(text[:8]) if text[:8].strip("0") else None

    @classmethod
    def parseTransaction(cls, element: Any) -> Any:  # noqa: N802
        """A line with a CURRENCY of its own has not been converted into the account's."""
        line, own = super().parseTransaction(element), element.find("currency")
        line.currency = own and own.cursym and own.cursym.text
        return line


def _closed(field: re.Match[str]) -> str:
    """ofxparse refuses empty fields, and takes quadratic time over those that have no end tag."""
    if field[2].strip():
        return f"<{field[1]}>{field[2].strip()}</{field[1]}>"
    if field[1].upper() == "FITID":
        return "<FITID>NONREF</FITID>"
    return "" if field[1].upper() in _OPTIONAL else field[0]


def read(text: str) -> dict[str, Any]:
    if not (body := re.search(r"<OFX>.*</OFX>", text, re.IGNORECASE | re.DOTALL)):
        raise damaged("OFX", "it has no </OFX>")
    # The text is decoded already, so the header with its charset is left behind.
    content = _FIELD.sub(_closed, body[0]).encode("ascii", "xmlcharrefreplace")
    try:
        with warnings.catch_warnings(action="ignore"):
            accounts = _Parser.parse(BytesIO(content)).accounts
    except Exception as error:  # it raises all kinds on damaged input
        raise damaged("OFX", " ".join(str(error).split())) from None
    table = Table("OFX")
    for account in accounts:
        for line in getattr(account.statement, "transactions", ()):
            if hasattr(line, "payee"):  # and not a trade in securities
                reference = joined([line.memo, line.checknum])
                currency = (line.currency or account.curdef or "").upper()
                id = joined([line.id]) or joined([line.payee, reference])
                entry = Entry(account.account_id, line.date, Decimal(line.amount), currency, id, reference)
                table.entries.append(entry._replace(counterparty=line.payee))
    if len(table.entries) != (count := content.upper().count(b"<STMTTRN>")):
        raise damaged("OFX", f"{len(table.entries):,} of its {count:,} lines could be read")
    return table.result()
