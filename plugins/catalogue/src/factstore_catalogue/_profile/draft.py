"""A first mapping for a table: every useful column that is not personal, under attributes of its own."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from factstore import Attribute
from factstore.files import holds_personal_data

from .._headers import names_a_currency
from .._tables import date_readings, is_date, marks_on
from .columns import Column, Overlap
from .identity import Identity, identity_of
from .keys import by_promise
from .naming import are_alike, free_namespace, slug_of
from .payments import Payments, payments_of
from .personal import keep_descriptions
from .survey import Survey
from .times import Clock, clocks_of

MOST_COLUMNS = 60
_LONG_TEXT = 120


@dataclass(frozen=True)
class Draft:
    toml: str
    registers: list[str]  # the attributes that its first load adds
    notes: list[str]
    questions: list[str]


@dataclass
class _Field:
    """One attribute of the draft, and where its value comes from."""

    name: str
    type: str
    doc: str
    origin: str | dict[str, Any]
    is_key: bool = False
    of_item: bool = False


@dataclass
class _Plan:
    survey: Survey
    subject: str
    identity: Identity
    payments: Payments | None
    clocks: list[Clock]
    fields: list[_Field] = field(default_factory=list)
    targets: dict[str, tuple[str, Column]] = field(default_factory=dict)  # entities that refs point at
    notes: list[str] = field(default_factory=list)
    # The fields that hold each column's value, by its index: one, or a date and a time.
    holding: dict[int, list[str]] = field(default_factory=dict)
    amount: str = ""  # the field with a payment's signed amount
    currency: str | None = None  # and the one with the currency that is written beside it

    @property
    def export(self) -> str:
        return f"the {self.subject.replace('_', ' ')} export"

    def add(self, wanted: str, type: str, doc: str, origin: str | dict[str, Any], **roles: bool) -> str:
        name, number = wanted, 1
        while any(other.name == name for other in self.fields):
            name = f"{wanted}_{(number := number + 1)}"
        self.fields.append(_Field(name, type, doc, origin, **roles))
        return name


def draft_mapping(survey: Survey, subject: str, registered: Mapping[str, Attribute]) -> Draft | None:
    """None if no column could name a record."""
    clocks, payments = clocks_of(survey), None if survey.exploded else payments_of(survey)
    if (identity := identity_of(survey, payments)) is None:
        return None
    if payments and identity.is_statement:
        keep_descriptions(survey.columns, f"{subject}_export")
        identity = identity_of(survey, payments) or identity
    plan = _Plan(survey, subject, identity, payments if identity.is_statement else None, clocks)
    _add_key(plan)
    for column in _useful(plan):
        _add_column(plan, column, payments)
    if payments:
        _add_amount(plan, payments)
    for clock in clocks:
        _add_instant(plan, clock)
    namespace = free_namespace(subject, lambda namespace: _specs(plan, namespace), registered)
    idents = [f"{namespace}/{one.name}" for one in plan.fields]
    toml = "\n".join(_lines(plan, namespace)) + "\n"
    notes, questions = (payments.notes, payments.questions) if payments else ([], [])
    return Draft(toml, [ident for ident in idents if ident not in registered], plan.notes + notes, questions)


def _add_key(plan: _Plan) -> None:
    identity = plan.identity
    names = [column.name for column in identity.columns]
    plan.notes += identity.notes
    if identity.is_fingerprint:  # its origin follows once the other fields have their names
        doc = f"Names a record of {plan.export}, by a fingerprint of its {', '.join(names)}."
        plan.add("fingerprint", "string", doc[:2000], {}, is_key=True)
        return
    doc = f"Names a record of {plan.export}, by its {' and '.join(names)}."
    name = slug_of(identity.columns[0]) if identity.is_own_column else "key"
    plan.add(name, "string", doc, {"join": names} if names[1:] else names[0], is_key=True)
    items = [
        column for column in plan.survey.columns if plan.survey.is_of_item(column) and not column.personal
    ]
    if any(column.values for column in items):
        # A record with no items has a row too, so the fullest column tells whether there is one.
        fullest = max([*by_promise(items), *items], key=lambda column: column.values.total())
        origin = {
            "join": [*names, *(column.name for column in by_promise(items)[:1])],
            "when": [{"column": fullest.name, "is_not": [""]}],
        }
        doc = f"Names one of the {plan.survey.exploded} of a record of {plan.export}."
        plan.add("item_key", "string", doc, origin, is_key=True, of_item=True)


def _useful(plan: _Plan) -> list[Column]:
    has_items = any(one.of_item for one in plan.fields)
    needed = [*plan.identity.columns, *(plan.payments.columns if plan.payments else ())]
    kept: list[Column] = []
    left_out: list[Column] = []
    for column in plan.survey.columns:
        if column.is_kept:
            is_prose = not plan.payments and sum(map(len, column.values)) > _LONG_TEXT * len(column.values)
            is_homeless = plan.survey.is_of_item(column) and not has_items
            is_spare = (is_prose or is_homeless or len(kept) >= MOST_COLUMNS) and column not in needed
            (left_out if is_spare else kept).append(column)
    if left_out:
        names = ", ".join(column.name for column in left_out[:10]) + (", …" if left_out[10:] else "")
        plan.notes.append(f"Left out, as long text or beyond {MOST_COLUMNS} columns: {names}.")
    return kept


def _add_column(plan: _Plan, column: Column, payments: Payments | None) -> None:
    slug, of_item = slug_of(column), plan.survey.is_of_item(column)
    is_held = plan.identity.is_own_column and column is plan.identity.columns[0]
    if target := _target_of(column, plan.subject):
        name = f"{slug}_{column.index + 1}" if slug in (*plan.targets, "record", "item") else slug
        plan.targets[name] = target.attribute, column
        doc = f"What {column.name} refers to in {plan.export}."
        plan.add(f"{slug}_link" if is_held else slug, "ref", doc, {"entity": name}, of_item=of_item)
        if target.found < target.tried:
            plan.notes.append(
                f"{target.tried - target.found} of {target.tried} values tried from {column.name} are no "
                f"{target.attribute} yet. A load creates them."
            )
        return
    if is_held:
        return
    type, options = _reading(plan, column)
    doc = f"{column.name}, as {plan.export} gives it."
    if payments and payments.gives_sign_to(column):
        options, doc = options | payments.sign, f"{column.name} in {plan.export}, below zero for a debit."
    origin = {"column": column.name, **options} if options else column.name
    plan.holding[column.index] = [plan.add(slug, type, doc, origin, of_item=of_item)]
    if column in plan.survey.zoneless:
        doc = f"The time of day in {column.name}, in the zone of {plan.export}."
        origin = {"column": column.name, **options, "read_as": "time"}
        plan.holding[column.index].append(plan.add(f"{slug}_clock", "string", doc, origin, of_item=of_item))
        plan.notes.append(
            f"{column.name} names no time zone, so its date and time are kept apart. Give --timezone for an instant."
        )
    if column.type == "decimal" and any(marks_on(cell)[0] for cell in column.values):
        doc = f"The currency that is written with {column.name} in {plan.export}."
        origin = {"column": column.name, "read_as": "currency"}
        name = plan.add(f"{slug}_currency", "string", doc, origin, of_item=of_item)
        plan.currency = name if payments and column is payments.amount else plan.currency


def _reading(plan: _Plan, column: Column) -> tuple[str, dict[str, Any]]:
    """The attribute's type, and the options of its value."""
    if column.type in ("date", "instant"):
        options = {"blank": column.blanks} if column.blanks else {}
        return "date" if column in plan.survey.zoneless else column.type, options
    if column.type not in ("identifier", "text"):
        return column.type, {}
    if any(column is clock.time for clock in plan.clocks):
        return "string", {"read_as": "time"}
    if names_a_currency(column.words) and all(len(cell.strip()) <= 3 for cell in column.values):
        return "string", {"read_as": "currency"}
    # Any text may hold a phone number next month.
    return "string", {"read_as": "identifier"} if column.type == "identifier" else {"mask": True}


def _add_amount(plan: _Plan, payments: Payments) -> None:
    if payments.debit and payments.credit:
        debit, credit = payments.debit.name, payments.credit.name
        doc = f"{credit} less {debit} in {plan.export}: below zero for money that went out."
        plan.amount = plan.add("amount", "decimal", doc, {"debit": debit, "credit": credit})
    elif payments.amount:
        plan.amount = next(iter(plan.holding.get(payments.amount.index, ())), "")


def _add_instant(plan: _Plan, clock: Clock) -> None:
    if clock.has_zone and clock.date.index in plan.holding:
        origin: dict[str, Any] = {"column": clock.date.name, "time": clock.time.name}
        origin |= {"zone": clock.zone.name} if clock.zone else {}
        origin |= {"blank": clock.date.blanks} if clock.date.blanks else {}
        doc = f"{clock.date.name} and {clock.time.name} of {plan.export}, as one instant."
        plan.add("instant", "instant", doc, origin, of_item=plan.survey.is_of_item(clock.date))


def _target_of(column: Column, subject: str) -> Overlap | None:
    """The identity that most of the column's values have, unless that may be chance or an earlier load of it."""
    others = [one for one in column.overlaps if not re.match(rf"{subject}_export\d*/", one.attribute)]
    if (
        not others
        or 2 * others[0].found <= others[0].tried
        or (others[1:] and others[1].found == others[0].found)
    ):
        return None
    is_named_alike = set(column.words.split("_")) & set(re.split("[_/]", others[0].attribute)) - {
        "id",
        "number",
    }
    # Every system numbers its records from 1 or 1001.
    is_distinctive = any(len(value) > 6 or not value.strip().isdigit() for value in column.values)
    return others[0] if is_distinctive or is_named_alike else None


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {as_toml(inner)}" for name, inner in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _settings(plan: _Plan, namespace: str) -> dict[str, object]:
    options = plan.survey.table.options
    personal = [column.name for column in plan.survey.columns if column.personal and not column.masked]
    return {
        "name": namespace.replace("_", "-"),
        "source": f"The {plan.subject.replace('_', ' ')} export",
        "draft": True,
        "columns": list(options.columns) or None,
        # In this list * stands for any text, and ? for one character.
        "personal": [name.replace("*", "?") for name in personal if not holds_personal_data(name)] or None,
        "heading": plan.survey.heading,
        "explode": plan.survey.exploded,
        "day_first": options.day_first,
        "decimal_comma": options.decimal_comma,
        "timezone": options.timezone,
        "usually_day_first": _day_order(plan.survey) if options.day_first is None else None,
        "preamble": plan.identity.preamble or None,
        "exported_at": [plan.payments.date.name] if plan.payments else None,
        "statement": _statement(plan, plan.payments, namespace) if plan.payments else None,
    }


def _day_order(survey: Survey) -> bool | None:
    """Whether the day comes first, if some dates show it. Next month's may not."""
    cells = (
        cell for column in survey.columns if column.type in ("date", "instant") for cell in column.some(1000)
    )
    readings = filter(None, map(date_readings, filter(is_date, cells)))
    orders = {month_first is None for month_first, day_first in readings if None in (month_first, day_first)}
    return orders.pop() if len(orders) == 1 else None


def _statement(plan: _Plan, payments: Payments, namespace: str) -> dict[str, object]:
    columns = {"date": payments.date, "balance": payments.balance, "fee": payments.fee}
    names = {"amount": plan.amount} | {
        role: plan.holding[one.index][0] for role, one in columns.items() if one
    }
    per = {"per": [column.name for column in payments.per]} if payments.per else {}
    return {**{role: f"{namespace}/{name}" for role, name in names.items()}, **per}


def _parts(plan: _Plan, columns: Sequence[Column], namespace: str, *, as_fields: bool = False) -> list[str]:
    """The fields that hold these columns. A text is named by its column, since its field may be masked."""
    parts = []
    for column in columns:
        names = plan.holding.get(column.index, [])
        is_text = column.type in ("text", "identifier") and not any(
            column is clock.time for clock in plan.clocks
        )
        if plan.payments and column in plan.payments.amounts:
            names, is_text = [plan.amount, *filter(None, [plan.currency])], False
        parts += [column.name] if is_text and not as_fields else [f"{namespace}/{name}" for name in names]
    return list(dict.fromkeys(parts))


def _specs(plan: _Plan, namespace: str) -> list[dict[str, Any]]:
    specs = []
    for place, one in enumerate(plan.fields):
        spec = {
            "ident": f"{namespace}/{one.name}",
            "type": one.type,
            "unique": "identity" if one.is_key else None,
            "doc": one.doc,
            "distinct_from": [
                f"{namespace}/{other.name}"
                for other in plan.fields[:place]
                if are_alike(one.name, other.name)
            ],
        }
        specs.append({name: value for name, value in spec.items() if value})
    return specs


def _lines(plan: _Plan, namespace: str) -> Iterator[str]:
    yield "# A draft. Name the source, check the key, and delete the columns that nobody will ask about."
    yield from (
        f"{name} = {as_toml(value)}"
        for name, value in _settings(plan, namespace).items()
        if value is not None
    )
    yield "\n# The first load registers these, for good. Where the store has one that fits, use that instead."
    yield "attribute = ["
    yield from (f"  {as_toml(spec)}," for spec in _specs(plan, namespace))
    yield "]"
    identity = plan.identity
    for key in (one for one in plan.fields if one.is_key):
        yield f"\n[entity.{'item' if key.of_item else 'record'}]"
        yield f'key = "{namespace}/{key.name}"'
        if key.of_item:
            yield 'part_of = "record"'
        elif identity.is_numbered:
            yield "numbered = true"
        alike = [] if key.of_item else _parts(plan, identity.alike, namespace, as_fields=True)
        if len(alike := [ident for ident in alike if not ident.endswith(("_currency", "_clock"))]) > 1:
            yield f"alike = {as_toml(alike)}"
        for one in plan.fields:
            if one.of_item == key.of_item:
                origin = one.origin or {
                    "fingerprint": [*_parts(plan, identity.columns, namespace), *identity.preamble]
                }
                yield f'values."{namespace}/{one.name}" = {as_toml(origin)}'
    for name, (ident, column) in plan.targets.items():
        yield f'\n[entity.{name}]\nkey = "{ident}"\nvalues."{ident}" = {as_toml(column.name)}'
