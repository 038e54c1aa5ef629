"""The store's parties and invoices, as of one transaction."""

from collections import defaultdict
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from factstore import Store

from .bulk import read_rows
from .model import ZERO, Invoice, Ledger, Party
from .parties import assign_families, choose_sides
from .payments import read_payments
from .rates import Rates
from .reissues import Amounts, amounts_of_one_issue, first_issued_by
from .words import number_key

_PARTIES = "select e, name, other_name, vat_number || legal_id, iban, is_us from kinds.parties"
_INVOICES = [
    ("e", "bigint"),
    ("key", "text"),
    ("number", "text"),
    ("coalesce(type, 'invoice')", "text"),
    ("issuer", "bigint"),
    ("issuer_name", "text"),
    ("buyer", "bigint"),
    ("issued_on", "date"),
    ("due_on", "date"),
    ("payment_days", "numeric"),
    ("currency", "text"),
    ("coalesce(total, net + tax, payable + coalesce(prepaid, 0))", "numeric"),
    ("coalesce(rounding, 0)", "numeric"),
    ("prepaid", "numeric"),
    ("payable", "numeric"),
    ("coalesce(written_off, 0)", "numeric"),
    *((name, "text") for name in ("order_number", "contract_number", "payment_reference")),
    *((name, "text[]") for name in ("preceding_number", "payee_iban")),
]
# A supplier of another pack may be an invoice's issuer too, and a merged party keeps all of its names.
_NAMES = r"""
    select given, v from unnest(%s::bigint[]) given, lateral (
        select given as e union all select e from core.duplicates where survivor = given
    ) family, lateral (select a, v from facts where e = family.e offset 0) held
    where a ~ '/(\w+_)?name(_\w+)?$' order by family.e <> given, a !~ '/name$', a
"""
_MERGED = """select survivor, v from core.duplicates join "trade_party/name" using (e)"""


def read_ledger(store: Store, as_of: int, until: date | None) -> Ledger:
    ledger = Ledger(as_of, Rates(store, as_of))
    rows = list(read_rows(store, as_of, _INVOICES, "kinds.invoices"))
    if until:
        rows = _issued_by(store, as_of, until, rows)
    reported = store.rows("select payee, payer from kinds.payments", as_of=as_of)
    named = {e for row in rows for e in (row[4], row[6])} | {e for row in reported for e in row}
    _read_parties(store, ledger)
    add_other_parties(store, ledger, named - {None})
    uneven = {row[0]: row[13:15] for row in rows if not _adds_up(*row[11:15])}
    by_name = _read_invoices(ledger, rows, amounts_of_one_issue(store, as_of, uneven))
    assign_families([*ledger.parties.values(), *by_name])
    read_payments(store, ledger, until)
    choose_sides(ledger, store.name)
    return ledger


def _issued_by(store: Store, as_of: int, day: date, rows: list[Any]) -> list[Any]:
    """An invoice that was issued again after that day counts as it stood then."""
    later = {row[0] for row in rows if row[7] and row[7] > day}
    rows = [row for row in rows if row[0] not in later]
    if earlier := first_issued_by(store, as_of, day, later):
        columns = ", ".join(column for column, _ in _INVOICES)
        sql = f"select {columns} from kinds.invoices where e = any(%s::bigint[])"
        rows += map(tuple, store.query(sql, [earlier], as_of=as_of, known_at=day, max_rows=len(earlier)).rows)
    return rows


def _read_parties(store: Store, ledger: Ledger) -> None:
    names = defaultdict(list)
    for e, name in store.rows(_MERGED, as_of=ledger.as_of):
        names[e].append(name)
    for e, name, others, ids, ibans, is_us in store.rows(_PARTIES, as_of=ledger.as_of):
        ledger.parties[e] = Party(e, name, [*(others or ()), *names[e]], ids or (), ibans or (), bool(is_us))


def add_other_parties(store: Store, ledger: Ledger, wanted: set[int]) -> None:
    """Those of these entities that have no trade_party/name."""
    names = defaultdict(list)
    if strangers := list(wanted - ledger.parties.keys()):
        for e, name in store.rows(_NAMES, [strangers], as_of=ledger.as_of):
            names[e].append(name)
        for e, label in store.names(strangers, as_of=ledger.as_of).items():
            first, *others = names[e] or [label]
            ledger.parties[e] = Party(e, first, others)


def _adds_up(
    total: Decimal | None, rounding: Decimal, prepaid: Decimal | None, payable: Decimal | None
) -> bool:
    return total is None or payable is None or total + rounding - (prepaid or ZERO) == payable


def _read_invoices(ledger: Ledger, rows: list[Any], mended: dict[int, Amounts]) -> list[Party]:
    """Returns the issuers that are only a name, with no entity."""
    known = {party.name: party for party in ledger.parties.values()}
    by_name: dict[str, Party] = {}
    lacking = defaultdict(list)
    for e, key, number, type, issuer, name, buyer, issued_on, due_on, days, currency, total, *rest in rows:
        rounding, prepaid, payable, written_off, order, contract, reference, preceding, ibans = rest
        if issuer is None or number is None:
            in_key = (key or "").removesuffix(f"/{type}")
            in_key_name, _, in_key_number = (
                in_key.rpartition(f"/{number}")
                if number and f"/{number}" in in_key
                else in_key.partition("/")
            )
            name, number = name or in_key_name, number or in_key_number
        label = key or number or f"entity {e}"
        if total is None:
            lacking["total"].append(label)
            continue
        if (party := ledger.parties.get(issuer) or known.get(name)) is None:
            party = by_name.setdefault(name, Party(None, name or "an unknown party"))
            lacking["issuer"] += [] if name else [label]
        if currency is None:
            lacking["currency"].append(label)
        if due_on is None and issued_on and days is not None:
            with suppress(OverflowError):  # past the calendar, and so never
                due_on = issued_on + timedelta(int(days))
        prepaid, payable = mended.get(e) or (prepaid, payable)
        prepaid = _paid_before(total + rounding, prepaid, payable)
        sign = -1 if total < 0 or type == "credit_note" else 1
        invoice = Invoice(
            e=e,
            key=label,
            number=number or "",
            number_key=number_key(number or ""),
            type=type,
            issuer=party,
            buyer=ledger.parties.get(buyer),
            party=party,
            issued_on=issued_on,
            due_on=due_on,
            currency=currency,
            total=sign * abs(total + rounding),
            open=sign * (abs(total + rounding) - prepaid - abs(written_off)),
            said_paid=sign * prepaid,
            written_off=sign * abs(written_off),
            order_number=order,
            contract_number=contract,
            payment_reference=reference,
            preceding=preceding or (),
            payee_ibans=ibans or (),
        )
        ledger.invoices.append(invoice)
    ledger.invoices.sort(key=lambda invoice: invoice.place)
    ledger.warn("Not counted, for want of a total", lacking["total"], "Record trade_invoice/total.")
    ledger.warn(
        "With no issuer, so no payment can find them", lacking["issuer"], "Record trade_invoice/issuer."
    )
    ledger.warn("With no currency, and so under `unknown`", lacking["currency"], "Record core/currency.")
    return list(by_name.values())


def _paid_before(total: Decimal, prepaid: Decimal | None, payable: Decimal | None) -> Decimal:
    """What the invoice takes off the size of its total. A deposit's sign counts only if the amount due bears it out."""
    if prepaid is None:
        return ZERO if payable is None else max(ZERO, abs(total) - abs(payable))
    if total - prepaid == payable:
        return -prepaid if total < 0 else prepaid
    return abs(prepaid)
