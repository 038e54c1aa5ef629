"""The store's payments: those that documents report, banks' own formats, and statements that the catalogue loaded."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from factstore import Store, plugin_manager

from .bulk import read_rows
from .model import Ledger, Payment, Source
from .words import tokens_of

_REPORTED = """
    select e, key, paid_on, abs(amount), currency, payee, payer, array_to_string(reference, ', ') from kinds.payments
"""
_BANK_LINES = [
    ("coalesce(format, 'bank lines')", "text"),
    ("original_amount", "numeric"),
    ("original_currency", "text"),
    ("e", "bigint"),
    ("coalesce(key, e::text)", "text"),
    ("booked_on", "date"),
    ("amount + coalesce(fee, 0)", "numeric"),
    ("currency", "text"),
    ("account", "text"),
    ("concat_ws(' | ', reference, counterparty_iban) || ' '", "text"),
    ("counterparty", "text"),
]
_ROLES = ("key", "date", "amount", "currency", "account")
# A cell with only one of these says that no money moved, or that the line is a ledger's entry for the invoice itself.
_NO_PAYMENT = tokens_of(
    "failed declined denied rejected reverted cancelled canceled pending storniert abgelehnt vorgemerkt "
    "invoice bill rechnung facture factuur"
)


def read_payments(store: Store, ledger: Ledger, until: date | None) -> None:
    found = [*_reported(store, ledger), *_bank_lines(store, ledger.as_of)]
    for layouts in plugin_manager().hook.payables_statements(store=store):
        for layout in layouts:
            found += _statement_lines(store, layout, ledger)
    ledger.payments = (
        [one for one in found if not (until and one.day and one.day > until)] if until else found
    )
    pairs = 'select core.survivor(e), core.survivor(v) from "match/{}"'
    for payment, invoice in store.rows(pairs.format("settles"), as_of=ledger.as_of):
        ledger.settles.setdefault(payment, []).append(invoice)
    if refused := store.rows(pairs.format("does_not_settle"), as_of=ledger.as_of):
        by_entity = {payment.e: payment for payment in ledger.payments}
        for e, invoice in refused:
            if e in by_entity:
                by_entity[e].not_for = {*by_entity[e].not_for, invoice}


def _reported(store: Store, ledger: Ledger) -> Iterator[Payment]:
    """Each is taken for one that we made. `choose_sides` turns those round whose other party is the payer."""
    source, lacking = Source("documents", "trade_payment/amount", is_document=True), []
    for e, key, day, amount, currency, payee, payer, references in store.rows(_REPORTED, as_of=ledger.as_of):
        if amount is None:
            lacking.append(key)
            continue
        payment = Payment(source, e, key or f"entity {e}", day, -amount, currency, None, references or "")
        ledger.sides[payment] = ledger.parties.get(payee), ledger.parties.get(payer)
        yield payment
    ledger.warn("Payments that are not counted, for want of an amount", lacking)


def _bank_lines(store: Store, as_of: int) -> Iterator[Payment]:
    sources: dict[str, Source] = {}
    rows = read_rows(store, as_of, _BANK_LINES, "kinds.bank_lines where amount is not null")
    for format, amount, currency, *values in rows:
        if format not in sources:
            sources[format] = Source(format, "bank_entry/amount")
        payment = Payment(sources[format], *values)
        if amount is not None and currency:
            payment.original = amount.copy_sign(payment.amount), currency
        yield payment


def _statement_lines(store: Store, layout: Mapping[str, Any], ledger: Ledger) -> list[Payment]:
    kind = next((kind for kind in store.kinds().values() if layout["key"] in kind.keys), None)
    columns = {column.attribute: column for column in kind.columns} if kind else {}
    if kind is None or not {layout["amount"], layout["date"]} <= columns.keys():
        ledger.warnings.append(
            f"The lines of {layout['name']} are not counted: they are in no kind. Run doctor."
        )
        return []

    def column(ident: str | None) -> str:
        return f'"{columns[ident].name}"' if ident in columns else "null"

    key, day, amount, currency, account = (column(layout[role]) for role in _ROLES)
    texts = [f"{column(ident)}::text" for ident in layout["texts"]] or ["''"]
    wanted = [
        ("e", "bigint"),
        (key, "text"),
        (day, "date"),
        (amount, "numeric"),
        (f"coalesce(upper({currency}::text), %s)", "text"),
        (account, "text"),
        (f"concat_ws(' | ', {', '.join(texts)}) || ' '", "text"),
    ]
    is_none = " or ".join(
        f"(octet_length({text}) < 12 and lower({text}) = any (%s::text[]))" for text in texts
    )
    lines = f"""kinds."{kind.name}" where {key} is not null and {day} is not null and {amount} <> 0
                and ({is_none}) is not true"""
    params = [layout["usual_currency"], *[_NO_PAYMENT] * len(texts)]
    rows = list(read_rows(store, ledger.as_of, wanted, lines, params))
    source = Source(layout["name"], layout["amount"], layout["is_bank"] or any(row[3] < 0 for row in rows))
    return [Payment(source, *row) for row in rows]
