"""Parses a list of facts into the columns that factstore.transact takes, finding every problem on the way."""

import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any

from .._model import limits
from .._model.results import Attribute, Fact
from .._model.values import (
    DECODERS,
    BadValue,
    encode_id,
    encode_moment,
    encode_string,
    encoder,
    integer_array,
    plain_array,
    show,
    text_array,
    text_array_with_nulls,
)
from .._vocabulary.catalog import UnknownAttribute, Vocabulary
from .sourcing import CLAIM_OPS, ClaimOp, Sourcing

# The kinds of entity, as in sql/routines/40_transact.sql.
ID, TEMPORARY, THIS_TX, LOOKUP, CREATING_LOOKUP = "itxlc"

_Encoder = Callable[[object], str]
_IS_PLAIN_KEY = re.compile(f"[!-~][ -~]{{0,{limits.IDENTITY_CHARACTERS - 1}}}").fullmatch
_KEYS = ("e", "a", "v", "op", "was", "valid_from", "source")


def listed(facts: object) -> list[Any]:
    """The facts as a list, read no further than the limit."""
    if isinstance(facts, str | bytes | Mapping) or not isinstance(facts, Iterable):
        raise BadValue('Expected a list of facts, such as [{"e": "tmp:a", "a": "po/status", "v": "sent"}].')
    taken = list(islice(facts, limits.FACTS_PER_TRANSACTION + 1))
    if len(taken) > limits.FACTS_PER_TRANSACTION:
        raise BadValue("A transaction takes at most 500,000 facts. Split them over several calls.")
    return taken


class Call:
    """One call's facts as parallel arrays. Attributes and entities are listed once, and facts name them by position.

    Positions count from 1, as in SQL, and an entity's is its `slot`. A fact with a problem is left out of the columns.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        facts: list[Any],
        is_revert: bool = False,
        sourcing: Sourcing | None = None,
    ) -> None:
        self.vocabulary = vocabulary
        self.sourcing = sourcing
        self.is_revert = is_revert
        self.problems: list[tuple[int | None, str]] = []
        self.unknown_attributes: dict[str, None] = {}

        self.attributes: list[Attribute] = []
        self._used: dict[str, tuple[int, _Encoder | None]] = {}

        self.kinds: list[str] = []
        self.key_attributes: list[int] = []
        self.keys: list[str] = []
        self.references: list[Any] = []  # as the caller wrote them, but each lookup as a tuple
        self._slots: dict[object, int] = {}
        # For each string identity that lookups have used so far: its position, and their slots by key.
        self._lookups: dict[str, tuple[int, dict[object, int]]] = {}
        self._described: set[int] = set()  # entities whose assertion was refused, and needs no second error

        # For each fact: its place in the input, its entity's slot, its attribute's position, and its value.
        self.indexes: list[int] = []
        self.subjects: list[int] = []
        self.positions: list[int] = []
        self.values: list[str] = []
        self.retractions: set[int] = set()  # rows of the columns above, from 0
        self.expected: dict[int, str | None] = {}  # the same rows, for facts with a `was`
        self.valid_from: dict[int, str] = {}
        self.claim_ops: list[ClaimOp] = []  # sent as further rows

        self._add_all(facts)
        self.source_slot = sourcing and self._try(None, "In source: ", self._slot, sourcing.source)
        self._decide_creation()

    @property
    def has_claims(self) -> bool:
        return bool(self.sourcing or self.claim_ops)

    def input_indexes(self) -> list[int]:
        """For each row that is sent, its fact's place in the input."""
        return self.indexes + [op.input_index for op in self.claim_ops] if self.claim_ops else self.indexes

    def _add_all(self, facts: list[Any]) -> None:
        used, slot_of = self._used, self._slot
        indexes, subjects, positions, values = self.indexes, self.subjects, self.positions, self.values
        last_entity: object = self
        slot = 0
        has_series = bool(self.sourcing and self.sourcing.series)
        for index, fact in enumerate(facts):
            # The fast path, for a plain assertion with nothing wrong.
            if type(fact) is dict and len(fact) == 3:
                try:
                    position, encode = used.get(fact["a"]) or self._use(fact["a"])
                    if (entity := fact["e"]) is not last_entity:
                        slot = slot_of(entity)
                        last_entity = entity
                    values.append(encode(fact["v"]) if encode else f"{slot_of(fact['v'])}")
                except (KeyError, TypeError, BadValue):
                    if has_series and self._add_blank_or_parts(index, fact):
                        continue
                else:
                    indexes.append(index)
                    subjects.append(slot)
                    positions.append(position)
                    continue
            if isinstance(fact, Fact):
                fact = {"e": fact.e, "a": fact.a, "v": fact.v, "op": fact.op}
            self._add(index, fact)

    def _add_blank_or_parts(self, index: int, fact: dict[Any, Any]) -> bool:
        """The fast path for these, of which an export has many. False if the fact needs a closer look."""
        try:
            if fact["op"] in ("blank", "all_parts"):
                position = self._use(fact["a"])[0]
                self.claim_ops.append(ClaimOp(index, self._slot(fact["e"]), position, CLAIM_OPS[fact["op"]]))
                return True
        except (KeyError, TypeError, BadValue):
            pass
        return False

    def _add(self, index: int, fact: object) -> None:
        if not isinstance(fact, Mapping):
            self.problems.append((index, f"expected an object with e, a and v, got {show(fact)}."))
            return
        if "a" not in fact and any(key in self.vocabulary.attributes for key in fact):
            self.problems.append(
                (index, "a fact has e, a and v. To write an entity as one dict, use the SDK's put.")
            )
            return
        before = len(self.problems)
        self.problems += [(index, problem) for problem in _shape_problems(fact, self.sourcing)]
        retracts = fact.get("op") == "retract"

        slot = self._try(index, "", self._slot, fact["e"]) if "e" in fact else None
        use = self._try(index, "", self._use, fact["a"]) if "a" in fact else None
        value = expected = None
        if use and fact.get("v") is not None:
            position, encode = use[0], use[1] or self._encode_ref
            attribute = self.attributes[position - 1]
            value = self._try(index, f"{attribute.ident}: ", encode, fact["v"])
            if "was" in fact and attribute.cardinality == "many":
                self.problems.append(
                    (index, f"{attribute.ident} has many values, and `was` compares one. Drop it.")
                )
            elif fact.get("was") is not None:
                expected = self._try(index, f"{attribute.ident}, in `was`: ", encode, fact["was"])

        valid_from, withdraws = (
            None if fact.get(key) is None else self._try(index, f"in {key}: ", parse, fact[key])
            for key, parse in (("valid_from", encode_moment), ("source", self._slot))
        )

        if len(self.problems) > before:
            if slot and not retracts:
                self._described.add(slot)
            return
        assert slot is not None and use is not None  # noqa: PT018
        if kind := CLAIM_OPS.get(fact.get("op", "")):
            self.claim_ops.append(ClaimOp(index, slot, use[0], kind, value, valid_from, withdraws))
            return
        assert value is not None
        if valid_from:
            self.valid_from[len(self.indexes)] = valid_from
        if retracts:
            self.retractions.add(len(self.indexes))
        if "was" in fact:
            self.expected[len(self.indexes)] = expected
        self.indexes.append(index)
        self.subjects.append(slot)
        self.positions.append(use[0])
        self.values.append(value)

    def _try(self, index: int | None, context: str, parse: Callable[[Any], Any], given: object) -> Any:
        try:
            return parse(given)
        except BadValue as problem:
            self.problems.append((index, f"{context}{problem}."))
            if isinstance(problem, UnknownAttribute) and isinstance(problem.ident, str):
                self.unknown_attributes[problem.ident[:200].encode(errors="replace").decode()] = None
            return None

    def _use(self, ident: Any) -> tuple[int, _Encoder | None]:
        """The attribute's position, and its encoder unless it is a ref."""
        attribute = self.vocabulary.named(ident)
        if ident not in self._used:
            if ident == "fs/reverts" and not self.is_revert:
                raise BadValue("fs/reverts is written by `revert`, which also undoes the facts")
            self.attributes.append(attribute)
            encode = None if attribute.type == "ref" else encoder(attribute.type, attribute.unique)
            self._used[ident] = len(self.attributes), encode
        return self._used[ident]

    def _encode_ref(self, reference: object) -> str:
        return str(self._slot(reference))

    def _slot(self, reference: Any) -> int:
        kind = type(reference)
        # The fast path, for a lookup by a string that needs no closer look.
        if kind is list or kind is tuple:
            try:
                ident, key = reference
                position, slots = self._lookups[ident]
                if slot := slots.get(key):
                    return slot
                if type(key) is str and _IS_PLAIN_KEY(key):
                    self.kinds.append(CREATING_LOOKUP)
                    self.key_attributes.append(position)
                    self.keys.append(key)
                    self.references.append((ident, key))
                    slot = slots[key] = len(self.keys)
                    return slot
            except (KeyError, TypeError, ValueError):
                pass
        # Only exact types are cached as written: True and 1.0 would hash like 1.
        elif kind is str or kind is int:
            return self._slots.get(reference) or self._slots.setdefault(reference, self._new_slot(reference))
        return self._new_slot(reference)

    def _new_slot(self, reference: Any) -> int:
        position, slots = 0, self._slots
        identity: object
        if isinstance(reference, int):
            kind, key = ID, encode_id(reference)
            identity = reference = int(reference)
        elif isinstance(reference, str) and reference.startswith("tmp:") and reference != "tmp:":
            kind, key = THIS_TX if reference == "tmp:tx" else TEMPORARY, ""
            identity = encode_string(reference)
        else:
            attribute, key = self.vocabulary.lookup(reference)
            kind = LOOKUP if attribute.ident.startswith("fs/") else CREATING_LOOKUP
            position = (self._used.get(attribute.ident) or self._use(attribute.ident))[0]
            identity = (position, Decimal(key) if attribute.type == "decimal" else key)
            if kind == CREATING_LOOKUP and attribute.type == "string":
                identity, (_, slots) = key, self._lookups.setdefault(attribute.ident, (position, {}))
            reference = tuple(reference)  # the caller may fill the same list again
        if identity not in slots:
            self.kinds.append(kind)
            self.key_attributes.append(position)
            self.keys.append(key)
            self.references.append(reference)
            slots[identity] = len(self.keys)
        return slots[identity]

    def _decide_creation(self) -> None:
        """An entity is created only if something is asserted through it, or a source speaks of it."""
        if not (
            self.retractions or self.expected or self.claim_ops or self.problems or TEMPORARY in self.kinds
        ):
            return
        described = self._described | {
            s for row, s in enumerate(self.subjects) if row not in self.retractions
        }
        pointed_at = {slot for row, slot in self._ref_values() if row not in self.retractions}
        undescribed = set()
        for slot, kind in enumerate(self.kinds, 1):
            if kind == TEMPORARY and slot not in described:
                undescribed.add(slot)
            elif kind == CREATING_LOOKUP and not (self.sourcing or slot in described or slot in pointed_at):
                self.kinds[slot - 1] = LOOKUP
        for slot, indexes in self.facts_using(undescribed).items():
            name = show(self.references[slot - 1])
            message = f"nothing is asserted about {name}. Check its spelling, or give it a value."
            self.problems += [(index, message) for index in indexes]

    def _ref_values(self) -> list[tuple[int, int]]:
        refs = {position for position, attribute in enumerate(self.attributes, 1) if attribute.type == "ref"}
        return [
            (row, int(self.values[row])) for row, position in enumerate(self.positions) if position in refs
        ]

    def facts_using(self, slots: set[int]) -> dict[int, list[int | None]]:
        """For each slot, the input indexes of the facts that name it, after None if it is the call's source."""
        if not slots:
            return {}
        uses = [*enumerate(self.subjects), *self._ref_values()]
        uses += [
            (row, int(was)) for row, was in self.expected.items() if was and self.attribute(row).type == "ref"
        ]
        uses = [(self.indexes[row], slot) for row, slot in uses if slot in slots]
        for op in self.claim_ops:
            is_ref = self.attributes[op.position - 1].type == "ref"
            named = op.slot, op.withdraws, int(op.value or 0) if is_ref else 0
            uses += [(op.input_index, slot) for slot in named if slot in slots]
        found: dict[int, list[int | None]] = {slot: [None] for slot in slots & {self.source_slot}}
        for index, slot in sorted(set(uses)):
            found.setdefault(slot, []).append(index)
        return found

    def as_given(self, slot: int) -> Any:
        reference = self.references[slot - 1]
        return list(reference) if type(reference) is tuple else reference

    def attribute(self, row: int) -> Attribute:
        return self.attributes[self.positions[row] - 1]

    def key_attribute(self, slot: int) -> Attribute:
        return self.attributes[self.key_attributes[slot - 1] - 1]

    def key(self, slot: int) -> Any:
        return DECODERS[self.key_attribute(slot).type](self.keys[slot - 1])

    def fact(self, row: int, entity: Callable[[int], Any]) -> Fact:
        """A row with native values. `entity` says how to show a slot."""
        attribute = self.attribute(row)
        value = DECODERS[attribute.type](self.values[row])
        op = "retract" if row in self.retractions else "assert"
        return Fact(
            entity(self.subjects[row]),
            attribute.ident,
            entity(value) if attribute.type == "ref" else value,
            op,
        )

    def arrays(self) -> list[object]:
        """The parameters of factstore.transact, or of factstore.transact_claims, between `dry_run` and the guard."""
        assertion, retraction = ("stated", "retracted") if self.has_claims else ("t", "f")
        ops = [assertion] * len(self.indexes)
        for row in self.retractions:
            ops[row] = retraction
        claim_ops, values = self.claim_ops, text_array(self.values)
        if claim_ops:
            more = text_array_with_nulls(op.value for op in claim_ops)
            values = f"{values[:-1]},{more[1:]}" if self.values else more
        return [
            text_array([attribute.ident for attribute in self.attributes]),
            "{" + ",".join(self.kinds) + "}",
            integer_array(self.key_attributes),
            text_array(self.keys),
            integer_array(self.subjects + [op.slot for op in claim_ops]),
            integer_array(self.positions + [op.position for op in claim_ops]),
            values,
            "{" + ",".join(ops + [op.kind for op in claim_ops]) + "}",
            integer_array([row + 1 for row in self.expected]),
            text_array_with_nulls(self.expected.values()),
            *(self._claim_parameters() if self.has_claims else ()),
        ]

    def _claim_parameters(self) -> list[object]:
        """The arrays are left out where they would hold only NULL."""
        rows, sourcing = range(len(self.indexes)), self.sourcing or Sourcing(None, None, None)
        valid_from = withdraws = None
        if self.valid_from or any(op.withdraws for op in self.claim_ops):
            valid_from = text_array_with_nulls(
                [*map(self.valid_from.get, rows), *(r.valid_from for r in self.claim_ops)]
            )
            withdraws = plain_array(["NULL"] * len(rows) + [r.withdraws or "NULL" for r in self.claim_ops])
        return [self.source_slot, sourcing.issued_at, sourcing.series, valid_from, withdraws]


def _shape_problems(fact: Mapping[Any, Any], sourcing: Sourcing | None) -> list[str]:
    op = fact.get("op")
    problems = [
        f"unknown key {show(key)}. A fact has e, a and v, and may have op and was."
        for key in fact
        if key not in _KEYS
    ]
    if op in ("blank", "all_parts"):
        if not (sourcing and sourcing.series):
            problems.append(
                f"op {op} is about what a series of exports said before. Give the call a source and a series."
            )
        if fact.keys() != {"e", "a", "op"}:
            problems.append(f"a fact with op {op} has e and a, and nothing else.")
        return problems
    if missing := [key for key in "eav" if key not in fact]:
        problems.append(f"the fact has no {' or '.join(missing)}. It needs e, a and v, also to retract.")
    elif fact["v"] is None:
        problems.append('v is null. Leave the fact out, or remove a value by giving it with "op": "retract".')
    if op not in (None, "assert", "retract", "withdraw"):
        problems.append(f'op must be "assert" or "retract", not {show(op)}.')
    if (op == "withdraw") != (fact.get("source") is not None):
        problems.append(
            "only a fact with op withdraw has a source, and it needs one. Give other facts' source to the call."
        )
    if fact.get("valid_from") is not None and op != "withdraw" and not sourcing:
        problems.append(
            "valid_from needs a source, since a write without one takes effect at once. Give the call one."
        )
    if "was" in fact and op == "withdraw":
        problems.append("a withdrawal takes no `was`. Drop it.")
    return problems
