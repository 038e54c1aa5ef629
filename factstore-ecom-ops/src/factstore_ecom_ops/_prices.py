"""The price that held for each shipment line. An order line's claims tell of its earlier prices."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal

from ._model import Money, OrderLine, Price, ShipmentLine
from ._snapshot import Snapshot
from ._supply import Supply

_UNDER_WAY = ("departed", "arrived", "delivered")
# No agreed price halves or doubles within one order, but a slipped digit or decimal point does that.
_TYPO_RATIO = 2
_ADVICE = "To settle it, record shipment_line/unit_price."
_CLAIMS = """
    select c.e, c.kind, c.v, c.tx, c.counts_from, c.valid_from,
           c.counts_from <> t.at and c.counts_from is distinct from r.read_at
    from factstore.claims(%s, %s::bigint[]) c
    join factstore.transactions t using (tx) left join factstore.readings r using (tx)
    where not c.upcoming and c.kind in ('stated', 'cleared') order by c.rank collate "C", c.kind = 'stated'
"""


@dataclass(frozen=True)
class _Claim:
    """Unless it `is_dated` by its source, its `day` is only when it was written."""

    v: str
    tx: int
    day: date
    is_dated: bool
    has_valid_from: bool
    corrected_in: int | None = None

    @property
    def amount(self) -> Decimal:
        return Decimal(self.v)


@dataclass(frozen=True)
class _Departure:
    """The `day` is exact only if the shipment has an ETD. `tx` is when the store first knew that it had left."""

    day: date | None
    is_exact: bool
    tx: int
    packed_on: date | None


def settle_prices(supply: Supply) -> None:
    """Sets each shipment line's `price`, and each order line's `first_price`. Apply the receipts first."""
    snapshot = supply.snapshot
    holders = {e: held.holder for e, held in snapshot.held("po_line/unit_price").items()}
    claims = _read_claims(snapshot, "po_line/unit_price", holders.values())
    merged_prices = snapshot.all_held("po_line/unit_price")
    histories = {
        line: past
        for e, line in supply.order_lines.items()
        if e in holders and len({claim.amount for claim in claims[holders[e]]}) > 1
        if (past := _without_typos(claims[holders[e]]))
    }
    departures = _departures(snapshot, [cargo for line in histories for cargo in line.cargo])
    unsteady = _with_changed_currency(snapshot, histories)
    for cargo in supply.shipment_lines:
        line = cargo.order_line
        if cargo.own_price:
            cargo.price = Price(cargo.own_price, "shipment_line")
        elif line and line.price:
            history, held = histories.get(line), None
            if history and cargo in departures and line not in unsteady:
                held = _price_held(cargo, line, line.price, history, departures)
            others = sorted({other.v for other in merged_prices[line.e]} - {line.price.amount})
            reason = None
            if line in unsteady:
                reason = f"{line.name} has changed its price and its currency"
            elif history and cargo not in departures and _changed_after_etd(cargo, history):
                reason = "that came after the ETD of its shipment, which is still marked booked"
            elif others:
                reason = f"a duplicate of {line.name} has {others[0]}"
            doubt = (
                reason and f"{cargo.name} has the current price, {line.price.amount}, but {reason}. {_ADVICE}"
            )
            cargo.price = held or Price(line.price, "order_line", doubt=doubt)
    for line, past in histories.items():
        line.first_price = past[0].amount


def _read_claims(snapshot: Snapshot, attribute: str, entities: Iterable[int]) -> dict[int, list[_Claim]]:
    """Each entity's, lowest first. A value that someone retracted, and did not just replace, was a mistake."""
    found: dict[int, list[_Claim]] = defaultdict(list)
    wanted = sorted(entities)
    rows = snapshot.query(_CLAIMS, [attribute, wanted]) if wanted and snapshot.has_claims() else []
    stated_in = {(e, tx) for e, kind, _, tx, *_ in rows if kind == "stated"}
    for e, kind, v, tx, since, valid_from, is_dated in rows:
        if kind == "stated":
            day = (valid_from or since).date()
            found[e].append(_Claim(v, tx, day, is_dated or bool(valid_from), bool(valid_from)))
        elif (e, tx) not in stated_in:
            retracted = found[e][-1].v if found[e] else None
            found[e] = [claim for claim in found[e] if claim.v != retracted]
    return found


def _without_typos(claims: list[_Claim]) -> list[_Claim]:
    """A claim that an undated one replaced with a wholly different figure keeps its time, and takes that figure."""
    history = list(claims)
    for place in reversed(range(1, len(history))):
        wrong, later = history[place - 1].amount, history[place]
        low, high = sorted((wrong, later.amount))
        if low != high and high >= _TYPO_RATIO * low and not claims[place].is_dated:
            while place and history[place - 1].amount == wrong:
                place -= 1
                history[place] = replace(
                    history[place], v=later.v, corrected_in=later.corrected_in or later.tx
                )
    return history


def _with_changed_currency(snapshot: Snapshot, histories: dict[OrderLine, list[_Claim]]) -> set[OrderLine]:
    """An earlier price of these may have been in another currency."""
    bearers = {one.e for line in histories for one in (line, line.order) if one}
    claims = _read_claims(snapshot, "core/currency", bearers)

    def currencies(line: OrderLine, first: _Claim) -> set[str]:
        own = claims[line.e]
        always_had_one = own and (own[0].day, own[0].tx) <= (first.day, first.tx)
        inherited = claims[line.order.e] if line.order and not always_had_one else []
        return {claim.v for claim in (*own, *inherited)}

    return {line for line, history in histories.items() if len(currencies(line, history[0])) > 1}


def _departures(snapshot: Snapshot, lines: list[ShipmentLine]) -> dict[ShipmentLine, _Departure]:
    """Of the lines that have left. Without an ETD, the earliest date by which they had stands in for it."""
    shipments = {line: line.shipment for line in lines if line.shipment and line.has_left}

    def by_survivor(attribute: str, survivors: set[int]) -> dict[int, list[_Claim]]:
        found: dict[int, list[_Claim]] = defaultdict(list)
        for e, claims in _read_claims(snapshot, attribute, snapshot.with_duplicates(survivors)).items():
            found[snapshot.survivor(e)] += claims
        return found

    packed = by_survivor("shipment_line/quantity", {line.e for line in shipments})
    statuses = by_survivor("shipment/status", {shipment.e for shipment in shipments.values()})
    departures = {}
    for line, shipment in shipments.items():
        moved = [claim for claim in statuses[shipment.e] if claim.v in _UNDER_WAY]
        tx = max(min((claim.tx for claim in claims), default=0) for claims in (packed[line.e], moved))
        days = [claim.day for claim in (*packed[line.e], *moved) if claim.is_dated]
        days += map(datetime.date, filter(None, (shipment.eta, shipment.delivered_at)))
        day = shipment.etd.date() if shipment.etd else min(days, default=None)
        # They had left by the time that anyone said so, whatever the ETD.
        day = day and min([day, *(claim.day for claim in moved)])
        packed_on = min((claim.day for claim in packed[line.e] if claim.is_dated), default=None)
        departures[line] = _Departure(day, shipment.etd is not None, tx, packed_on)
    return departures


def _changed_after_etd(cargo: ShipmentLine, history: list[_Claim]) -> bool:
    if not (cargo.shipment and cargo.shipment.etd):
        return False
    place = _in_force(history, _Departure(cargo.shipment.etd.date(), is_exact=True, tx=0, packed_on=None))
    return history[place].amount != history[-1].amount


def _in_force(history: list[_Claim], left: _Departure) -> int:
    """The place of the highest claim from before the departure. Where dates can't tell, the order of writing does."""
    has_earlier = left.day is not None and any(claim.day < left.day for claim in history)

    def is_before(claim: _Claim) -> bool:
        if left.day is None or (not claim.is_dated and (claim.day == left.day or not has_earlier)):
            return claim.tx < left.tx
        # A document from the day of sailing may well say: these have left, and the rest cost more.
        return claim.day <= left.day if claim.has_valid_from else claim.day < left.day

    if earlier := [place for place, claim in enumerate(history) if is_before(claim)]:
        return earlier[-1]
    first = history[0]
    return max(
        n for n, c in enumerate(history) if n == 0 or (c.is_dated and first.is_dated and c.day == first.day)
    )


def _price_held(
    cargo: ShipmentLine,
    line: OrderLine,
    current: Money,
    history: list[_Claim],
    departures: dict[ShipmentLine, _Departure],
) -> Price | None:
    """None if the current price needs no explaining."""
    left = departures[cargo]
    place = _in_force(history, left)
    held = history[place]
    changes = [claim for claim in history[place + 1 :] if claim.amount != held.amount]
    if changes and _concern_no_other_units(cargo, line, history, changes, departures):
        note = f"{current.amount} came after all of {line.name} had left, so it is taken to correct {held.amount}."
        return Price(current, "corrected", note, f"{cargo.name}: {note} {_ADVICE}")
    money, tx = replace(current, amount=held.amount), held.corrected_in or held.tx
    if held.corrected_in and held.corrected_in > left.tx:
        note = f"{held.amount} replaced a figure so different that it is taken for a typo."
        return Price(money, "corrected", note, f"{cargo.name}: {note} {_ADVICE}", tx)
    if len({claim.amount for claim in history}) == 1:
        return None

    when = f" on {left.day}" if left.day and left.is_exact else ""
    note = f"The order line's price when these units left{when}."
    if held.amount != current.amount:
        note += f" It is now {current.amount}."
    doubt = None
    if not _is_certain(history, place, left):
        others = sorted({claim.amount for claim in history} - {held.amount})
        doubt = (
            f"{cargo.name} is priced at {held.amount}, not {' or '.join(map(str, others))}, "
            f"but no dates show which held when it left. If one was a mistake, revert or withdraw it. {_ADVICE}"
        )
    return Price(money, "at_departure", note, doubt, tx)


def _concern_no_other_units(
    cargo: ShipmentLine,
    line: OrderLine,
    history: list[_Claim],
    changes: list[_Claim],
    departures: dict[ShipmentLine, _Departure],
) -> bool:
    """Whether nothing was left to ship when the price changed, so that it can only be meant for what had gone.

    A document is then taken to speak of the last shipment, and an undated write of all.
    """
    gone = [other for other in line.cargo if other in departures]
    if line.quantity is None or sum(other.quantity or 0 for other in gone) < line.quantity:
        return False
    first = history.index(changes[0])
    if any(claim.has_valid_from for claim in changes) or any(
        _in_force(history, departures[other]) >= first for other in gone
    ):
        return False
    days = [departures[other].day or date.min for other in gone]
    return not changes[-1].is_dated or (departures[cargo].day or date.min) == max(days)


def _is_certain(history: list[_Claim], place: int, left: _Departure) -> bool:
    held = history[place]
    changes = [claim for claim in history[place + 1 :] if claim.amount != held.amount]
    if left.day is None:
        return not changes and not any(claim.is_dated for claim in history)
    is_first = all(claim.amount == held.amount for claim in history[:place])
    began = min(claim.day for claim in history[: place + 1] if claim.amount == held.amount)
    # Without an ETD the units may have left sooner, which matters only if the price had changed by then.
    has_begun = is_first or (left.is_exact and began <= left.day)
    # Goods leave the factory some days before they sail.
    if not is_first and left.packed_on and left.packed_on < began and not held.has_valid_from:
        return False
    return has_begun and all(claim.is_dated and claim.day > left.day for claim in changes[:1])
