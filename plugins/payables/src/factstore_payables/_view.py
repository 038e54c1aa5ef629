"""What `owed` and `due` share: their arguments, the ledger that those give, and its warnings."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property

from factstore import FactstoreError, Point, Store

from ._citing import Citations
from ._ledger import Invoice, Ledger, Party, Payment, ledger_of
from ._ledger.reissues import restated
from ._ledger.words import bare
from ._own_attributes import own_attributes_advice
from ._pack import require_pack

UNKNOWN = "unknown"
_DAYS_AHEAD = 45
# One number for two invoices, or a misreading.
_DISPUTED = """
    select e from unnest(array['total', 'payable', 'issued_on']) name,
                  factstore.claims('trade_invoice/' || name, %s::bigint[])
    where kind = 'stated' and source is not null group by e, name
    having count(distinct case when name = 'issued_on' then v else trim_scale(abs(v::numeric))::text end) > 1
"""
_UNREAD = """
    select count(*) from "document/is_unread" where e not in (
        select source from factstore.readings where source is not null and tx not in (select factstore.voided())
    )
"""


class View:
    """`on` is the day that ageing counts to. If it is given, later invoices and payments are left out."""

    def __init__(self, store: Store, party: str | None, on: date | str | None, as_of: Point | None) -> None:
        require_pack(store)
        until = _day(on)
        self.today = until or datetime.now().astimezone().date()
        self.ledger = ledger_of(store, store.head(as_of=as_of), until)
        self.citations = Citations(store, self.ledger.as_of)
        self._party = None if party is None else bare(party)
        self.invoices = [invoice for invoice in self.ledger.counted if self.includes(invoice.party)]
        parties = (*self.ledger.parties.values(), *(invoice.party for invoice in self.invoices))
        if party is not None and not (self._party and any(map(self.includes, parties))):
            raise FactstoreError(f"No party is called {party[:100]!r}. Leave the name out to see them all.")
        _add_warnings(store, self.ledger)

    def includes(self, party: Party) -> bool:
        return self._party is None or any(
            self._party in bare(name) for name in (party.name, *party.other_names)
        )

    def unmatched(self, invoices: list[Invoice]) -> list[Payment]:
        """The payments, newest first, that name these invoices' party and no invoice, so that less may be open."""
        since = min((one.issued_on or date.min for one in invoices if one.open), default=date.max)
        recent = [
            payment
            for payment in self._unapplied.get(invoices[0].party.family, ())
            if payment.toward(invoices[0]) > 0
            and (payment.day is None or (since - payment.day).days <= _DAYS_AHEAD)
        ]
        return sorted(recent, key=lambda payment: payment.place, reverse=True)

    @cached_property
    def _unapplied(self) -> dict[int, list[Payment]]:
        by_family = defaultdict(list)
        for payment in self.ledger.payments:
            if not payment.is_applied:
                for family in payment.families if payment.source.is_bank else ():
                    by_family[family].append(payment)
        return by_family


def _day(given: date | str | None) -> date | None:
    try:
        if given is None or isinstance(given, date):
            return given.date() if isinstance(given, datetime) else given
        return date.fromisoformat(given.strip())
    except (ValueError, AttributeError):
        raise FactstoreError(f"{given!r:.50} is not a day such as 2026-03-31.") from None


def totals_of(invoices: Iterable[Invoice]) -> dict[str, Decimal]:
    totals: dict[str, Decimal] = defaultdict(lambda: Decimal("0.00"))
    for invoice in invoices:
        totals[invoice.currency or UNKNOWN] += invoice.open
    return dict(sorted(totals.items()))


def direction_of(invoice: Invoice) -> str:
    return "owed_to_us" if invoice.is_ours else "we_owe"


def _add_warnings(store: Store, ledger: Ledger) -> None:
    if invoices := restated(store, ledger.as_of):
        disputed = {e for (e,) in store.rows(_DISPUTED, [invoices], as_of=ledger.as_of)}
        ledger.warn(
            "Documents give different amounts or dates, and the latest counts",
            [invoice.name for invoice in ledger.counted if invoice.e in disputed],
            "See `factstore disagreements`. Of two from one day, either may count: take the wrong one back with "
            "`factstore revert --file`, or choose in `factstore review`. "
            "Two invoices with one number need a key each.",
        )
    if ledger.invoices and not ledger.payments:
        ledger.warnings.append(
            "No payment or bank statement is recorded, so invoices may have been paid since."
        )
    if unread := store.rows(_UNREAD, as_of=ledger.as_of)[0][0]:
        ledger.warnings.append(
            f"Documents that no agent has read yet: {unread:,}. What they state is not counted."
        )
    ledger.warnings += own_attributes_advice(store)
