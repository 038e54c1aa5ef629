"""`due`: open invoices by their due dates, and the days on which contracts need notice, renew or end."""

from datetime import date
from typing import Any

from factstore import FactstoreError, Point, Store
from factstore_formats import without_garbage_collection

from ._contracts import contract_dates
from ._ledger import Invoice, suggest
from ._ledger.invoices import grouped
from ._view import UNKNOWN, View, direction_of, totals_of


@without_garbage_collection()
def due(
    store: Store,
    *,
    within: int | None = None,
    party: str | None = None,
    on: date | str | None = None,
    as_of: Point | None = None,
    limit: int = 100,
) -> dict[str, Any]:
    """`invoices` to pay or to collect, and `contracts`' next dates, earliest first.

    `within` keeps those up to so many days ahead. What is overdue, or has no due date, is always there. Up to `limit`
    invoices are shown, and the totals count them all. The other arguments are as for `owed`.
    """
    if within is not None and within < 0:
        raise FactstoreError("within is a number of days from today, 0 or more.")
    view = View(store, party, on, as_of)

    def is_near(day: date | None) -> bool:
        return day is None or within is None or (day - view.today).days <= within

    invoices = [invoice for invoice in view.invoices if invoice.open > 0 and is_near(invoice.due_on)]
    invoices.sort(key=lambda invoice: (invoice.due_on or date.max, invoice.place))
    credits = sorted(
        {one.party.name for one in view.invoices if one.open < 0} & {one.party.name for one in invoices}
    )
    view.ledger.warn("These also have credit, which is not deducted here", credits, "See owed.")
    _warn_of_payments(view, invoices)
    answer: dict[str, Any] = {
        "as_of": view.ledger.as_of,
        "on": view.today,
        "totals": totals_of(invoice for invoice in invoices if not invoice.is_ours),
        "owed_to_us": totals_of(invoice for invoice in invoices if invoice.is_ours),
        "contracts": [row for row in contract_dates(store, view) if is_near(row["on"])],
        "warnings": view.ledger.warnings,
        "invoices": [],
        "more_invoices": len(invoices[max(0, limit) :]),
    }
    for invoice in invoices[: max(0, limit)]:
        shown = view.citations.invoice(invoice, view.today)
        shown |= {"party": invoice.party.name, "direction": direction_of(invoice)}
        shown["currency"] = invoice.currency or UNKNOWN
        answer["invoices"].append(shown)
    view.citations.fill_in()
    return answer


def _warn_of_payments(view: View, invoices: list[Invoice]) -> None:
    """Lest someone pay twice, or remind a customer who has paid."""
    suggested = {one.invoice for one in suggest(view.ledger)}
    doubtful = [one.name for one in invoices if one in suggested]
    view.ledger.warn("These may be paid already", doubtful, "See the suggestions in owed.")
    by_side = grouped((one for one in invoices if one not in suggested), lambda one: (one.party, one.is_ours))
    parties = [own[0].party.name for own in by_side.values() if view.unmatched(own)]
    view.ledger.warn("These have payments that name no invoice, and are not deducted", parties, "See owed.")
