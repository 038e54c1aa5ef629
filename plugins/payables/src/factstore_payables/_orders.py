"""What other packs ask: what is invoiced and paid on our orders, and the duty that forwarders bill again."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate
from typing import Any

from factstore import Store

from ._deposits import Key, deposits, order_of, wanted_order
from ._ledger import Invoice, Payment, ledger_of
from ._ledger.invoices import relate_invoices
from ._ledger.model import ZERO
from ._ledger.reading import read_ledger
from ._ledger.words import number_key
from ._pack import is_installed

_PASSED_ON = """
    select e, passes_on, net, reference, part_of from kinds.invoice_lines
    where passes_on is not null and part_of is not null
"""


def orders(store: Store, order_numbers: Sequence[str], as_of: int) -> list[dict[str, Any]]:
    if not is_installed(store):
        return []
    ledger = ledger_of(store, as_of, with_order_payments=False)
    wanted = {number_key(number): number for number in order_numbers}
    rows: dict[Key, dict[str, Any]] = defaultdict(
        lambda: {
            "invoiced": ZERO,
            "credited": ZERO,
            "invoices": [],
            "entities": [],
            "text": "",
            "warnings": [],
        }
    )
    paid: dict[Key, dict[Payment | Invoice, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    billed: dict[Key, list[Invoice]] = defaultdict(list)
    for invoice in ledger.counted:
        if not invoice.is_ours and (number := wanted_order(invoice, wanted)):
            billed[Key((number,), invoice.currency, invoice.party.name)].append(invoice)
    for key, invoices in billed.items():
        row = rows[key]
        payments = [share for one in invoices for share in one.shares if isinstance(share.of, Payment)]
        twice = _deposits_invoiced(invoices, row["warnings"])
        row["invoiced"] = sum(
            one.total - one.written_off - one.said_paid * (one in twice) for one in invoices
        )
        row["credited"] = sum(one.written_off - min(ZERO, one.total) for one in invoices)
        for share in payments:
            paid[key][share.of] += share.amount
        paid[key] |= {one: one.said_paid for one in invoices if one not in twice}
        row["invoices"] += [one.number for one in invoices]
        row["entities"] += dict.fromkeys([*(one.e for one in invoices), *(share.of.e for share in payments)])
    for key, amount, payment in deposits(ledger, wanted, {key.numbers[0] for key in billed}):
        paid[key][payment] += amount
        rows[key]["entities"].append(payment.e)
        rows[key]["text"] += f"{payment.counterparty or ''} {payment.text} " * (key.party is None)
    for key, row in rows.items():
        row |= {"order_number": key.numbers[0], "currency": key.currency, "party": key.party}
        payments_of_row = [
            {"amount": amount} | ({"on": one.day} if isinstance(one, Payment) else {"by": one.issued_on})
            for one, amount in paid[key].items()
            if amount
        ]
        if key.numbers[1:]:
            row |= {"paid": ZERO, "payments": [], "shared": payments_of_row, "shared_by": list(key.numbers)}
        else:
            row |= {"paid": sum(paid[key].values(), ZERO), "payments": payments_of_row}
    return list(rows.values())


def _deposits_invoiced(invoices: list[Invoice], warnings: list[str]) -> list[Invoice]:
    """Those that deduct deposits which have invoices of their own. One deposit may be spread over several."""
    deducting = [one for one in invoices if one.said_paid > 0]
    plain = [one for one in invoices if one.total > 0 and not one.said_paid]
    totals = {one.total for one in invoices} | set(accumulate(one.total for one in plain))
    if sum(one.said_paid for one in deducting) in totals - {one.total for one in deducting}:
        return deducting
    found = [one for one in deducting if any(one.said_paid == o.total for o in invoices if o is not one)]
    warnings += [
        f"Invoice {one.number} says that {one.said_paid} was paid, which counts beside what was paid on "
        f"{earlier.number}. If that is the deposit's own invoice, so much less is paid."
        for one in deducting
        if one not in found
        for earlier in [o for o in plain if o.place < one.place and o.total > one.said_paid][:1]
    ]
    return found


def passed_on(store: Store, as_of: int) -> list[dict[str, Any]]:
    if not (is_installed(store) and (lines := store.rows(_PASSED_ON, as_of=as_of))):
        return []
    relate_invoices(ledger := read_ledger(store, as_of, None))
    invoices = {invoice.e: invoice for invoice in ledger.counted if not invoice.is_ours}
    return [
        {
            "e": e,
            "passes_on": what,
            "amount": -abs(amount) if amount is not None and invoice.total < 0 else amount,
            "currency": invoice.currency,
            "reference": reference,
            "invoice": invoice.number,
            "issuer": invoice.issuer.name,
            "order_number": order_of(invoice) or None,
        }
        for e, what, amount, reference, wholes in lines
        if (invoice := invoices.get(wholes[0]))
    ]
