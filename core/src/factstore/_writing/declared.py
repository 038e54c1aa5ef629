"""Checks declared in manifests. The store keeps the manifests, so these hold without the pack's code."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from .._model.values import DECODERS, BadValue, encoder, show
from .._plugins.extension import PersonalDataRule, Validator
from .._vocabulary.catalog import Vocabulary
from .batch import Batch


def declared_validators(vocabulary: Vocabulary) -> Iterator[Validator]:
    for pack, manifest in vocabulary.packs.items():
        for rule in manifest.get("validators", ()):
            ident = rule["attribute"]
            name = f"{pack}:{ident}"
            if "points_at" in rule:
                yield Validator(name, [ident], check_batch=partial(_check_targets, ident, rule["points_at"]))
            else:
                yield Validator(
                    name, [ident], check_value=value_check(rule, vocabulary.attributes[ident].type)
                )


def declared_rules(vocabulary: Vocabulary) -> Iterator[PersonalDataRule]:
    for pack, manifest in vocabulary.packs.items():
        if "personal" in manifest:
            yield PersonalDataRule(f"{pack}:personal", "a person's details", attributes=manifest["personal"])


def value_check(rule: Mapping[str, Any], value_type: str) -> Callable[[Any], str | None]:
    """Raises BadValue, or what re.compile does, if the rule doesn't fit the type."""

    def native(given: object) -> Any:
        return DECODERS[value_type](encoder(value_type, "none")(given))

    choices = {native(choice) for choice in rule["one_of"]} if "one_of" in rule else None
    lowest = native(rule["min"]) if "min" in rule else None
    highest = native(rule["max"]) if "max" in rule else None
    if lowest is not None and highest is not None and lowest > highest:
        raise BadValue("min is above max, so no value could pass")
    matches = re.compile(rule["pattern"], re.ASCII).fullmatch if "pattern" in rule else None
    allowed = _describe(rule)

    def check(value: Any) -> str | None:
        fails = (
            (choices is not None and value not in choices)
            or (lowest is not None and value < lowest)
            or (highest is not None and value > highest)
            or (matches is not None and not matches(value))
        )
        return allowed if fails else None

    return check


def _describe(rule: Mapping[str, Any]) -> str:
    if "expected" in rule:
        return f"it must be {rule['expected']}"
    wording = {"min": "be at least {}", "max": "be at most {}", "pattern": "match {}"}
    parts = [phrase.format(rule[key]) for key, phrase in wording.items() if key in rule]
    if "one_of" in rule:
        parts.insert(0, f"be one of {', '.join(map(str, rule['one_of']))}")
    return f"it must {' and '.join(parts)}"


def _is_lookup_by(marks: Sequence[str], target: object) -> bool:
    """Such a lookup finds or creates an entity that has the mark."""
    return isinstance(target, tuple) and target[0] in marks


def _check_targets(ident: str, marks: Sequence[str], batch: Batch) -> Iterator[tuple[int, str]]:
    """A ref must point at an entity that has one of the attributes in `marks`, once the call is done."""
    marking = [fact for _, fact in batch.facts(*marks)]
    marked = {fact.e for fact in marking if fact.op == "assert"}
    unmarking = [fact for fact in marking if fact.op == "retract"]
    doubtful = [
        (index, fact.v)
        for index, fact in batch.facts(ident)
        if fact.op == "assert" and fact.v not in marked and (unmarking or not _is_lookup_by(marks, fact.v))
    ]
    if not doubtful:
        return
    # The call may name one entity in two ways, so both sides are resolved.
    references = [*{target for _, target in doubtful}, *marked, *(fact.e for fact in unmarking)]
    ids = dict(zip(references, batch.reader.resolve(references), strict=True))
    fitting = {ids[entity] for entity in marked} - {None}
    targets = {e for _, target in doubtful if (e := ids[target]) is not None}
    lost = {(ids[fact.e], fact.a, fact.v) for fact in unmarking}
    for mark in marks:
        held = batch.reader.values(targets, mark)
        fitting |= {e for e, values in held.items() if any((e, mark, v) not in lost for v in values)}
    for index, target in doubtful:
        if ids[target] not in fitting and not (ids[target] is None and _is_lookup_by(marks, target)):
            shown = show(list(target) if isinstance(target, tuple) else target)
            yield (
                index,
                f"{ident} cannot point at {shown}: it must point at an entity with {' or '.join(marks)}.",
            )
