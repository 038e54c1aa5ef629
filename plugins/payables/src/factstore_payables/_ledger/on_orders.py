"""A payment that another pack keeps on an order may have no day, sum up several transfers, or be a part of one."""

from collections import defaultdict
from decimal import Decimal
from functools import cached_property

from .copies import are_near
from .model import Invoice, Payment


def is_only_on_an_order(payment: Payment) -> bool:
    return payment.source.is_on_orders and not payment.copies


class Repeats:
    """Finds those that may repeat other sources' payments. Ask once the others are shared out."""

    def __init__(self, linked: list[Payment]) -> None:
        self._linked = linked

    @cached_property
    def _others(self) -> dict[Invoice, list[Payment]]:
        naming = defaultdict(list)
        for payment in self._linked:
            if payment.link and not any(one.source.is_on_orders for one in (payment, *payment.copies)):
                for invoice in payment.link.invoices:
                    naming[invoice].append(payment)
        return naming

    def doubt(self, payment: Payment, invoices: list[Invoice], amount: Decimal) -> str | None:
        if not is_only_on_an_order(payment) or (payment.link and payment.link.by == "person"):
            return None
        near = {one for invoice in invoices for one in self._others[invoice] if are_near(payment, one)}
        left = sum(invoice.open for invoice in invoices)
        stated = [] if payment.day else [invoice.said_paid for invoice in invoices if invoice.said_paid]
        others = [*(abs(one.amount) for one in near if one.is_applied), *stated]
        is_the_deposit = amount in stated and amount != left
        is_the_balance = amount == left and amount not in (*others, sum(others))
        if others and not (is_the_deposit or is_the_balance):
            return "it is recorded on the order, and may be a payment that counts already"
        return None
