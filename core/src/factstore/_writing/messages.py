"""Puts the problems that Postgres found into words, each at the input index it belongs to."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from .._model.values import DECODERS, show
from .call import ID, Call

ERASED = "was erased, and stays out. An owner can allow it again with `factstore lift-erasure`."
_MESSAGES = {
    "erased": "this {a} " + ERASED,
    "not_own": "only an owner credential may revert another actor's work.",
    "irreversible": "this transaction cannot be reverted.",
    "two_values": "{a} takes one value, and this call gives the entity several. Keep one.",
    "not_a_claim": "this {a} describes a source, a transaction or an attribute, and so takes effect at once. "
    "Assert or retract it plainly.",
    "both_ways": "this call both asserts and retracts this value of {a}. Keep one of the two.",
    "claimed_twice": "two entities in this call claim {a} {v}. If they are one, name it by {lookup} throughout.",
    "taken": "{a} {v} already belongs to entity {holder}. Name that entity by the lookup {lookup}.",
    "was": "{a} is {current}, not {expected} as `was` says. Read it again, then retry.",
    "replaced": "{a} takes no new values. Use {replacement}, which replaces it.",
    "sealed": "transaction {e} is another actor's, and facts about it are sealed. State yours on tmp:tx.",
    "cited": "another actor's transaction cites entity {e}, so only an owner credential may change its {a}.",
    "owner_only": "only an owner credential may write {a}.",
    "not_registrant": "only the actor that registered this attribute, or an owner, may change its {a}.",
    "kernel_only": "this {a} is the kernel's, and cannot be written. Add attributes with register_attribute.",
    "one_way": "an attribute changes one way only: from one to many, from none to identity, to a better doc, "
    "or by fs/replaced_by. This change of {a} is none of those. Register a new attribute instead.",
    "not_an_actor": "{a} names actors only. Register an attribute for other names.",
    "not_an_attribute": '{a} describes attributes only. Name one by a lookup such as ["fs/ident", "po/etd"].',
    "bad_doc": "a doc takes from 1 to 2,000 characters.",
    "bad_target": "{a} must point at another attribute, and a replacement must itself be in use.",
    "changed_while_used": "make the attribute an identity in a call that doesn't also write its values.",
    "values_collide": "several entities share a value of this attribute, so it cannot become an identity. "
    "Find them with GROUP BY v HAVING count(*) > 1, and correct them first.",
    "unusable_identity": "this attribute has a value that is blank or over 512 characters, so it cannot become "
    "an identity. Retract that first.",
}
FORBIDDEN = frozenset({"sealed", "cited", "owner_only", "not_registrant", "kernel_only"})


class Explainer:
    """Finds the input index of each problem in a reply, and fills in its message."""

    def __init__(self, call: Call, ids: list[int], refused_keys: dict[int, str]) -> None:
        self._call = call
        self._ids = ids
        self._refused_keys = refused_keys

    def explain(self, problems: list[dict[str, Any]]) -> Iterator[tuple[int | None, str]]:
        call, stated = self._call, len(self._call.input_indexes())
        slots = {p.get("slot") or p["n"] - stated for p in problems if "slot" in p or (p["n"] or 0) > stated}
        uses = call.facts_using(slots)
        for problem in problems:
            if problem["code"] == "bad_source":
                yield (
                    None,
                    "A transaction, an attribute or an actor cannot be a source. Name the document or export.",
                )
            elif "slot" in problem:
                message = self._not_found(problem["slot"])
                yield from ((index, message) for index in uses.get(problem["slot"], ()))
            elif problem["n"] is None:  # the retraction of a replaced value: blame the new one
                for row in self._rows_by_subject[problem["e"], problem["a"]]:
                    yield call.indexes[row], self._about_row(problem, row)
            elif problem["n"] <= len(call.indexes):
                yield call.indexes[problem["n"] - 1], self._about_row(problem, problem["n"] - 1)
            elif problem["n"] <= stated:
                op = call.claim_ops[problem["n"] - len(call.indexes) - 1]
                yield (
                    op.input_index,
                    self._fill(problem, call.attributes[op.position - 1].ident, op.value),
                )
            elif indexes := uses.get(slot := problem["n"] - stated):
                message = self._fill(problem, call.key_attribute(slot).ident, call.key(slot))
                if problem["code"] == "erased":  # for every fact, and without repeating the key
                    yield from ((index, message) for index in indexes)
                else:
                    yield (
                        indexes[0],
                        f"the lookup {self._reference(slot)} would create an entity, but {message}",
                    )

    @cached_property
    def _rows_by_subject(self) -> dict[tuple[int, int], list[int]]:
        rows = defaultdict(list)
        for row, slot in enumerate(self._call.subjects):
            rows[self._ids[slot - 1], self._call.vocabulary.numbers[self._call.attribute(row).ident]].append(
                row
            )
        return rows

    def _reference(self, slot: int) -> str:
        reference = self._call.as_given(slot)
        return _as_json(list(reference) if isinstance(reference, tuple) else reference)

    def _not_found(self, slot: int) -> str:
        if slot in self._refused_keys:
            return self._refused_keys[slot]
        if self._call.kinds[slot - 1] == ID:
            return f'there is no entity {self._reference(slot)}. Create one with a lookup or with "tmp:name".'
        if self._call.key_attribute(slot).ident.startswith("fs/"):
            return f"the lookup {self._reference(slot)} finds nothing. Check its spelling."
        return (
            f"the lookup {self._reference(slot)} finds nothing, and only assertions create. Check its value."
        )

    def _about_row(self, problem: dict[str, Any], row: int) -> str:
        call = self._call
        fact = call.fact(row, lambda slot: call.as_given(slot))
        if problem["code"] != "was":
            return self._fill(problem, fact.a, fact.v)
        current, expected = problem["current"], call.expected[row]
        if call.attribute(row).type == "ref":
            current, expected = current and int(current), expected and call.as_given(int(expected))
        elif current is not None and call.attribute(row).type == "instant":
            current = DECODERS["instant"](current).isoformat()
        shown = {"current": current, "expected": expected}
        return self._fill(
            problem | {k: "empty" if v is None else show(v) for k, v in shown.items()}, fact.a, fact.v
        )

    def _fill(self, problem: dict[str, Any], ident: str, value: object) -> str:
        vocabulary = self._call.vocabulary
        replacement = vocabulary.in_use_for(vocabulary.attributes[ident]).ident
        details = {
            "a": ident,
            "v": show(value),
            "lookup": _as_json([ident, value]),
            "replacement": replacement,
        }
        return _MESSAGES[problem["code"]].format_map(problem | details)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
