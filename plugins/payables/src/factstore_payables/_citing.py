"""Invoices and payments as an answer shows them, each with the files that its amount comes from."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Any

from factstore import Store

from ._ledger import Invoice, Payment, Share, Suggestion

_CLAIMS = """
    select e, source, tx from factstore.claims(%s, %s::bigint[]) claim
    where kind = 'stated' and v = (select v from facts where e = claim.e and a = claim.a) order by rank desc
"""
_PASSAGES = """
    select about.v, (select v from "statement/quote" where e = about.e),
           (select v from "statement/basis" where e = about.e)
    from unnest(%s::bigint[]) given, lateral (select e, v from "statement/entity" where v = given offset 0) about
    where (select v from "statement/attribute" where e = about.e) = %s
      and (select v from "statement/withdrawn" where e = about.e) is not true
"""
_MOST_SOURCES, _LONGEST_TEXT = 3, 200


class Citations:
    """Describes things, and then fills in all their sources with a few queries."""

    def __init__(self, store: Store, as_of: int) -> None:
        self._store, self._as_of = store, as_of
        self._wanted: dict[str, dict[int, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))

    def cited(self, attribute: str, e: int, values: dict[str, Any]) -> dict[str, Any]:
        shown = {"e": e} | {
            name: value for name, value in values.items() if value is not None and value != []
        }
        self._wanted[attribute][e].append(shown)
        return shown

    def invoice(self, invoice: Invoice, today: date) -> dict[str, Any]:
        late = (today - invoice.due_on).days if invoice.due_on and invoice.open > 0 else 0
        values = {
            "number": invoice.number,
            "type": invoice.type,
            "issued_on": invoice.issued_on,
            "due_on": invoice.due_on,
            "days_overdue": late if late > 0 else None,
            "total": invoice.total,
            "open": invoice.open,
            "says_paid": invoice.said_paid or None,
            "written_off": invoice.written_off or None,
            "replaces": [f"{old.type} {old.number}" for old in invoice.replaces],
            "settled_by": list(map(self._share, invoice.shares)),
        }
        return self.cited("trade_invoice/total", invoice.e, values)

    def _share(self, share: Share) -> dict[str, Any]:
        if isinstance(other := share.of, Payment):
            return self.payment(other, amount=share.amount, how=share.how)
        return self.cited(
            "trade_invoice/total", other.e, {"number": other.number, "amount": share.amount, "how": share.how}
        )

    def payment(self, payment: Payment, **more: object) -> dict[str, Any]:
        values = {
            "on": payment.day,
            "payment": payment.amount,
            "fee": payment.fee or None,
            "currency": payment.currency,
            "text": payment.wording[:_LONGEST_TEXT],
            "also_in": [copy.source.name for copy in payment.copies],
        }
        return self.cited(payment.source.amount_attribute, payment.e, values | more)

    def suggestion(self, suggestion: Suggestion) -> dict[str, Any]:
        payment, invoice, reason = suggestion
        about = {"e": invoice.e, "party": invoice.party.name, "number": invoice.number, "open": invoice.open}
        return {"invoice": about, "payment": self.payment(payment), "reason": reason}

    def fill_in(self) -> None:
        for attribute, shown in self._wanted.items():
            claims = self._store.rows(_CLAIMS, [attribute, list(shown)], as_of=self._as_of)
            names = self._store.names({source or tx for _, source, tx in claims}, as_of=self._as_of)
            for e, source, tx in claims:
                for one in shown[e]:
                    one["sources"] = _with(one.get("sources", []), names[source or tx])
            for e, passage, basis in self._store.rows(_PASSAGES, [list(shown), attribute], as_of=self._as_of):
                for one in shown[e]:
                    one.setdefault("passage", passage and passage[:_LONGEST_TEXT])
                    one |= {"basis": basis} if basis != "quoted" else {}


def _with(names: Iterable[str], name: str) -> list[str]:
    return list(dict.fromkeys([*names, name]))[:_MOST_SOURCES]
