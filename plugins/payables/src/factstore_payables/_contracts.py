"""The next days on which each contract needs notice, renews or ends."""

import calendar
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from itertools import count
from typing import Any

from factstore import Store

from ._ledger import Party
from ._ledger.reading import add_other_parties
from ._view import View

_DAY = timedelta(1)
_DATES = ("terminated_on", "notice_by", "ends_on", "term_months")
_LENGTHS = ("term_months", "renewal_months")

Event = tuple[date, str, date | None]  # its day, what it is, and the last day of the term that it concerns


def contract_dates(store: Store, view: View) -> list[dict[str, Any]]:
    found = store.query("select * from kinds.contracts", as_of=view.ledger.as_of, max_rows=10**6).dicts()
    add_other_parties(store, view.ledger, {one["party"] for one in found} - {None})
    rows, unclear, uneven = [], [], []
    for contract in found:
        name = contract["title"] or contract["number"] or contract["key"]
        party = view.ledger.parties.get(contract["party"]) or Party(
            None, (contract["key"] or "").partition("/")[0]
        )
        if not view.includes(party):
            continue
        if any(months and months % 1 for months in map(contract.get, _LENGTHS)):
            uneven.append(f"{name} with {party.name}")
            contract |= dict.fromkeys(_LENGTHS)
        events: list[Event] = []
        with suppress(OverflowError, ValueError):  # past the year 9999, which stands for never
            events.extend(_events(contract, view.today))
        if not (contract["ends_on"] or contract["terminated_on"] or contract["notice_by"] or events):
            unclear += (
                [] if contract["starts_on"] and contract["term_months"] else [f"{name} with {party.name}"]
            )
        for day, what, term_end in events:
            values = {"on": day, "what": what, "days_left": (day - view.today).days, "term_ends_on": term_end}
            values |= {"party": party.name, "contract": name}
            values |= {
                one: contract[one] for one in ("number", "renewal_months", "fee", "currency", "fee_months")
            }
            basis = next((one for one in _DATES if contract[one]), "starts_on")
            rows.append(view.citations.cited(f"trade_contract/{basis}", contract["e"], values))
    view.ledger.warn(
        "Contracts with no end of term, so no notice date", unclear, "Record one if they have one."
    )
    view.ledger.warn("Terms that are no whole number of months, so renewals are not worked out", uneven)
    return sorted(rows, key=lambda row: (row["on"], row["party"], row["contract"]))


def _months_on(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _term_ends(contract: Mapping[str, Any]) -> Iterator[date]:
    """Counted from one day, so that a short month doesn't move the later ones."""
    renewal, term = int(contract["renewal_months"] or 0), int(contract["term_months"] or 0)
    if contract["ends_on"]:
        start, first = contract["ends_on"] + _DAY, 0
    elif contract["starts_on"] and (term or renewal):
        start, first = contract["starts_on"], term or renewal
    else:
        return
    for months in count(first, renewal) if renewal else [first]:
        yield _months_on(start, months) - _DAY


def _notice_day(contract: Mapping[str, Any], end: date) -> date | None:
    """The whole period must lie between the notice and the end: three months to 31 December is 30 September."""
    months, days = contract["notice_months"], contract["notice_days"]
    if months is None and days is None:
        return None
    return _months_on(end + _DAY, -int(months or 0)) - timedelta(
        int(days or 0) + 1 + round((months or 0) % 1 * 31)
    )


def _events(contract: Mapping[str, Any], today: date) -> Iterator[Event]:
    if last := contract["terminated_on"]:
        yield from [(last, "ends", last)] * (last >= today)
        return
    named, renews = contract["notice_by"], bool(contract["renewal_months"])
    ends = _term_ends(contract)
    if (end := next((end for end in ends if end >= today), None)) is None:
        yield from [(named, "notice", None)] if named and named >= today else []
        return
    yield (end + _DAY, "renews", end) if renews else (end, "ends", end)
    if named and named >= today:
        yield named, "notice", end if named <= end else None
        return
    if named and renews and _notice_day(contract, end) is None:  # it comes again with each term
        step = int(contract["renewal_months"])
        days = (_months_on(named + _DAY, months) - _DAY for months in count(step, step))
        yield next(day for day in days if day >= today), "notice", None
        return
    # Once this term's notice date has passed, the next chance is the following term's.
    while end and (day := _notice_day(contract, end)):
        if day >= today:
            yield day, "notice", end
            return
        end = next(ends, None)
