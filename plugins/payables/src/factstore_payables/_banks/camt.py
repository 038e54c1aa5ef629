"""ISO 20022's camt.053, and its reports during the day, camt.052 and camt.054, in any version.

It is read by paths. Of the small packages for it, pycamt leaves out structured references, accounts and some amounts,
and okane reads only some banks' files. The others are under the GPL, or bring a web server, pandas or all of ISO 20022.
"""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from .table import Entry, Table, damaged, joined

_STATEMENTS = {"Stmt": "camt.053", "Rpt": "camt.052", "Ntfctn": "camt.054"}
_REFERENCES = (
    "RmtInf/Ustrd",
    "RmtInf/Strd/CdtrRefInf/Ref",
    "RmtInf/Strd/RfrdDocInf/Nb",
    "RmtInf/Strd/AddtlRmtInf",
    "Refs/EndToEndId",
    "AddtlTxInf",
)


def read(text: str) -> dict[str, Any]:
    try:
        root: Element = ElementTree.fromstring(text.lstrip())
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return _table(root).result()
    except DefusedXmlException:
        raise ValueError("It declares XML entities, which are never expanded. Download it again.") from None
    except ArithmeticError:
        raise damaged("CAMT", "an amount is no number") from None
    except (ParseError, ValueError) as error:
        raise damaged("CAMT", error) from None


def _table(root: Element) -> Table:
    table, pending = Table("camt.053"), 0
    for statement in (one for one in root.iter() if one.tag in _STATEMENTS):
        table.format, account = _STATEMENTS[statement.tag], _account(statement, "Acct")
        lines = statement.findall("Ntry")
        booked = [line for line in lines if _text(line, "Sts/Cd", "Sts") in ("BOOK", "")]
        pending += len(lines) - len(booked)
        entries = [entry for line in booked for entry in _entries(account, line)]
        opening, closing = _balance(statement, "OPBD", "PRCD"), _balance(statement, "CLBD")
        table.add_statement(_text(statement, "Id"), entries, opening, closing)
    if pending:
        table.notes.append(f"Left out, since the bank has not booked them yet: {pending:,} lines.")
    return table


def _text(element: Element, *paths: str) -> str:
    return next(filter(None, (element.findtext(path, "").strip() for path in paths)), "")


def _account(element: Element, path: str) -> str:
    return _text(element, f"{path}/Id/IBAN", f"{path}/Id/Othr/Id")


def _signed(element: Element, amount: str, usual_side: str = "") -> Decimal:
    if (side := _text(element, "CdtDbtInd") or usual_side) not in ("CRDT", "DBIT"):
        raise ValueError("an amount is marked neither as a credit nor as a debit")
    return Decimal(amount) if side == "CRDT" else -Decimal(amount)


def _balance(statement: Element, *codes: str) -> Decimal | None:
    found = (one for one in statement.iterfind("Bal") if _text(one, "Tp/CdOrPrtry/Cd") in codes)
    return next((_signed(one, _text(one, "Amt")) for one in found), None)


def _entries(account: str, line: Element) -> Iterator[Entry]:
    """A batch that is booked as one line gives an entry for each payment, if their amounts add up to it."""
    amount, side = _signed(line, _text(line, "Amt")), _text(line, "CdtDbtInd")
    day = date.fromisoformat(_text(line, "BookgDt/Dt", "BookgDt/DtTm", "ValDt/Dt", "ValDt/DtTm")[:10])
    currency = next(one.get("Ccy", "") for one in line.iterfind("Amt"))
    details = line.findall("NtryDtls/TxDtls")
    shares = [_signed(one, _text(one, "Amt", "AmtDtls/TxAmt/Amt") or "0", side) for one in details]
    is_batch = len(details) > 1 and sum(shares) == amount
    for share, own in (
        zip(shares, ([one] for one in details), strict=True) if is_batch else [(amount, details)]
    ):
        texts = [found.text for one in own for path in _REFERENCES for found in one.iterfind(path)]
        reference = joined([*texts, None if is_batch else _text(line, "AddtlNtryInf")])
        # A payment that comes back keeps its debtor and creditor.
        is_back = _text(line, "RvslInd") in ("true", "1") or any(
            one.find("RtrInf") is not None for one in own
        )
        other, ours = ("Cdtr", "Dbtr") if (share < 0) != is_back else ("Dbtr", "Cdtr")
        name, iban = _party(own, other)
        id = joined([_text(line, "AcctSvcrRef"), reference, name])
        if not (name or iban) and (turned := _party(own, ours))[1] not in ("", account):
            name, iban = turned  # some banks turn the roles round instead, and the account shows it
        entry = Entry(account, day, share, currency, id, reference, name, iban)
        yield (
            _with_conversion(entry, own if is_batch else [*own, line]) if is_batch or len(own) < 2 else entry
        )


def _party(details: list[Element], role: str) -> tuple[str, str]:
    """The name and the account of the debtor or the creditor."""
    paths = [f"RltdPties/{one}{name}" for one in (role, f"Ultmt{role}") for name in ("/Nm", "/Pty/Nm")]
    name = joined(_text(one, path) for one in details for path in paths)
    return name, _account(details[0], f"RltdPties/{role}Acct") if len(details) == 1 else ""


def _with_conversion(entry: Entry, holders: list[Element]) -> Entry:
    """What was instructed in another currency, or else the bank's charge that the amount includes."""
    instructed = next((one for holder in holders for one in holder.iterfind("AmtDtls/InstdAmt/Amt")), None)
    if instructed is None:
        return entry
    amount = Decimal(instructed.text or "").copy_sign(entry.amount)
    if (currency := instructed.get("Ccy", entry.currency)) != entry.currency:
        return entry._replace(original_amount=amount, original_currency=currency)
    has_charges = any(holder.find("Chrgs") is not None for holder in holders)
    return entry._replace(fee=amount - entry.amount) if has_charges and amount > entry.amount else entry
