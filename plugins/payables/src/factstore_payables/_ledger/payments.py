"""The store's payments: those that documents report, banks' own formats, and statements that the catalogue loaded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

from factstore import Store, plugin_manager

from .bulk import read_rows
from .model import NO_BANK, ZERO, Ledger, Payment, Source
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
    ("amount", "numeric"),
    ("currency", "text"),
    ("account", "text"),
    ("concat_ws(' | ', reference, counterparty_iban) || ' '", "text"),
    ("counterparty", "text"),
    ("coalesce(fee, 0)", "numeric"),
]
_ROLES = ("key", "date", "amount", "currency", "account")
# Words that fill a cell, to say that no money moved, or that the line may be a ledger's entry for the invoice itself.
_NOT_BOOKED = [
    *tokens_of(
        "failed declined denied rejected reverted cancelled canceled pending storniert abgelehnt vorgemerkt"
    ),
    "umsatz vorgemerkt",
]
_BILLED = tokens_of("invoice bill rechnung facture factuur")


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


def read_order_payments(store: Store, as_of: int, until: date | None) -> Iterator[Payment]:
    for rows in plugin_manager().hook.payables_order_payments(store=store, as_of=as_of):
        sources: dict[str, Source] = {}
        for row in (row for row in rows if not (until and row["on"] and row["on"] > until)):
            own = Source("orders' payments", row["attribute"], is_document=True, is_on_orders=True)
            values = row["e"], row["key"], row["on"], -row["amount"], row["currency"], None
            texts = " | ".join(row["order_numbers"]), " | ".join(row["party_names"]) or None
            yield Payment(sources.setdefault(row["attribute"], own), *values, *texts)


def _bank_lines(store: Store, as_of: int) -> Iterator[Payment]:
    sources: dict[str, Source] = {}
    rows = read_rows(store, as_of, _BANK_LINES, "kinds.bank_lines where amount is not null")
    for format, amount, currency, *values in rows:
        if format not in sources:
            sources[format] = Source(format, "bank_entry/amount", includes_fees=True)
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
    refs = [column(ident) for ident in layout.get("refs", ()) if ident in columns]

    def has_cell(words: list[str]) -> str:
        is_short = f"between {min(map(len, words))} and {max(map(len, words))}"
        tests = (f"(octet_length({text}) {is_short} and lower({text}) = any (%s::text[]))" for text in texts)
        return f"({' or '.join(tests)})"

    wanted = [
        (f"case when {has_cell(_BILLED)} then 1 end", "bigint"),
        (f"array[{', '.join(f'{ref}::text' for ref in refs)}]::text[]", "text[]"),
        ("e", "bigint"),
        (key, "text"),
        (day, "date"),
        (amount, "numeric"),
        (f"coalesce(upper({currency}::text), %s)", "text"),
        (account, "text"),
        (f"concat_ws(' | ', {', '.join(texts)}) || ' '", "text"),
    ]
    lines = f"""kinds."{kind.name}" where {key} is not null and {day} is not null and {amount} <> 0
                and {has_cell(_NOT_BOOKED)} is not true"""
    params = [*[_BILLED] * len(texts), layout["usual_currency"], *[_NOT_BOOKED] * len(texts)]
    rows = list(read_rows(store, ledger.as_of, wanted, lines, params))
    source = Source(layout["name"], layout["amount"], is_presumed=not layout["is_bank"])
    if source.is_presumed and not any(row[5] < 0 for row in rows):
        source.doubt = NO_BANK.format(source.name)
    fees: dict[int, Decimal] = {}
    if layout.get("fee") in columns:
        source.includes_fees = layout.get("includes_fee")
        numbers = amount, column(layout["fee"]), column(layout.get("balance"))
        fees, source.balances_include_fees = _fees(store, ledger.as_of, kind.name, *numbers)
    billed = replace(source, doubt="it is marked as an invoice, so it may be no payment")
    payments = [Payment(billed if row[0] else source, *row[2:]) for row in rows]
    for payment in payments if fees else ():
        payment.fee = fees.get(payment.e, ZERO)
    if refs:
        _add_names(store, ledger, payments, [row[1] or () for row in rows])
    return payments


def _fees(
    store: Store, as_of: int, kind: str, amount: str, fee: str, balance: str
) -> tuple[dict[int, Decimal], bool | None]:
    """Each line's fee, with a charge above zero, and whether the balances move by the amounts alone."""
    wanted = [("e", "bigint"), (amount, "numeric"), (fee, "numeric"), (balance, "numeric")]
    rows = list(read_rows(store, as_of, wanted, f'kinds."{kind}" where {amount} is not null'))
    balances, charged = {row[3] for row in rows}, [row for row in rows if row[2]]
    sign = 1 if 2 * sum(row[2] > 0 for row in charged) >= len(charged) else -1
    votes = sum(
        (after - moved in balances) - (after - moved + sign * charge in balances)
        for _, moved, charge, after in charged
        if after is not None
    )
    return {row[0]: sign * row[2] for row in charged}, votes > 0 if votes else None


def _add_names(store: Store, ledger: Ledger, payments: list[Payment], refs: list[Sequence[str]]) -> None:
    """A mapping makes a ref of a column whose values the store knows, such as parties' names or orders' numbers."""
    names = {e: party.name for e, party in ledger.parties.items()}
    names |= store.names({int(e) for own in refs for e in own} - names.keys(), as_of=ledger.as_of)
    for payment, own in zip(payments, refs, strict=True):
        payment.text = " | ".join([*(names[int(e)] for e in own), payment.text])
