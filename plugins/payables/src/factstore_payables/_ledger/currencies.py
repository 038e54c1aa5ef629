"""An export may not say what its account is kept in. That is the currency of the invoices that it pays exactly."""

from collections import Counter, defaultdict

from .model import Payment, Source

Account = tuple[Source, str | None]


def assume_currencies(payments: list[Payment], warnings: list[str]) -> dict[Account, str | None]:
    exact: dict[Account, Counter[str | None]] = defaultdict(Counter)
    named: dict[Account, Counter[str | None]] = defaultdict(Counter)
    for payment in payments:
        if (
            payment.currency is None
            and payment.link
            and payment.link.invoices
            and not payment.source.is_document
        ):
            account, invoices = (payment.source, payment.account), payment.link.invoices
            named[account][invoices[0].currency] += 1
            exact[account][invoices[0].currency] += abs(payment.amount) == sum(one.open for one in invoices)
    assumed = {}
    for account, counts in named.items():
        assumed[account] = best = max(
            sorted(counts, key=str), key=lambda one: (exact[account][one], counts[one])
        )
        if len(counts) > 1 or not exact[account][best]:
            warnings.append(
                f"The statement {account[0].name} names no currency, and is taken to be in {best}. "
                'To settle it, give its mapping statement.currency, such as "USD", and load a file with that.'
            )
    return assumed
