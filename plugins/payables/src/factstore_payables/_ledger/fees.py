"""A bank's fee pays no invoice. Some exports count it in a line's amount, and others beside it."""

from collections import defaultdict

from .model import Ledger, Payment, Source


def take_out_fees(ledger: Ledger) -> None:
    charged: dict[Source, list[Payment]] = defaultdict(list)
    for payment in ledger.payments:
        if payment.fee:
            charged[payment.source].append(payment)
    unknown = []
    for source, payments in charged.items():
        answers = (source.includes_fees, _by_invoices(payments), source.balances_include_fees)
        includes_fees = next((answer for answer in answers if answer is not None), None)
        if includes_fees is None and any(payment.link for payment in payments):
            unknown.append(source.name)
        if includes_fees:
            for payment in payments:
                payment.amount += payment.fee
    ledger.warn(
        "Amounts count as written, since nothing shows whether they include the fee beside them",
        unknown,
        "Give the mapping statement.includes_fee = true or false, and load a file with that.",
    )


def _by_invoices(payments: list[Payment]) -> bool | None:
    """Whichever pays more invoices exactly.

    It goes before the balances, which can't tell an included fee from one that has a line of its own.
    """
    votes = 0
    for payment in payments:
        invoices = payment.link.invoices if payment.link else ()
        wanted = {abs(one.open) for one in invoices} | {abs(sum(one.open for one in invoices))}
        votes += (abs(payment.amount + payment.fee) in wanted) - (abs(payment.amount) in wanted)
    return votes > 0 if votes else None
