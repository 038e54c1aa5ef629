"""`register_attribute`: a batch of attributes, all or none."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from .._model import limits
from .._model.errors import RegistrationRefused
from .._model.results import Attribute, NearMatch, RegisterResult
from .._model.values import show
from .._postgres.session import Session
from .catalog import Vocabulary
from .similarity import Neighbours, Profile
from .specs import Spec, parse_spec

_DENIED = "This credential may not register attributes. Use a writer credential."


def register(session: Session, given: object) -> RegisterResult:
    batch = [given] if isinstance(given, Mapping) else given
    if not isinstance(batch, list | tuple):
        raise RegistrationRefused([_problem(None, f"Expected a spec or a list of specs, got {show(given)}.")])
    if len(batch) > limits.ATTRIBUTES_PER_CALL:
        raise RegistrationRefused([_problem(None, "A call takes at most 2,000 attributes. Split the batch.")])
    while True:
        vocabulary = session.vocabulary()
        new, existing, notes = _sort_out(vocabulary, batch)
        if not new:
            return RegisterResult(None, [], existing, notes)
        specs = json.dumps([asdict(spec) for spec in new])
        [(tx,)] = session.write(
            "SELECT factstore.register(%s, %s)", [vocabulary.revision, specs], denied=_DENIED
        )
        # None: somebody registered something meanwhile, which may be a near match.
        if tx is not None:
            return RegisterResult(tx, [spec.ident for spec in new], existing, notes)


def _problem(index: int | None, message: str) -> dict[str, Any]:
    return {"index": index, "message": message}


def _sort_out(
    vocabulary: Vocabulary, batch: list[Any] | tuple[Any, ...]
) -> tuple[list[Spec], list[str], list[str]]:
    """The new specs, the idents that exist already, and notes on those."""
    errors: list[dict[str, Any]] = []
    specs: dict[str, tuple[int, Spec]] = {}
    for index, given in enumerate(batch):
        spec, problems = parse_spec(given)
        if spec and specs.setdefault(spec.ident, (index, spec))[1] != spec:
            problems = [f"{spec.ident} is in this batch twice, with different specs. Keep one."]
        errors += [_problem(index, problem) for problem in problems]

    new, existing, notes = [], [], []
    for ident, (index, spec) in specs.items():
        if attribute := vocabulary.attributes.get(ident):
            existing.append(ident)
            errors += [_problem(index, problem) for problem in _incompatibilities(spec, attribute)]
            notes += _differences(spec, attribute)
            continue
        new.append(spec)
        errors += [
            _problem(index, f"distinct_from names {show(other)}, which is not another registered attribute.")
            for other in spec.distinct_from
            if other == ident or (other not in vocabulary.attributes and other not in specs)
        ]

    near_matches = _near_matches(vocabulary, new)
    if errors or near_matches:
        raise RegistrationRefused(sorted(errors, key=lambda error: error["index"]), near_matches)
    return new, existing, notes


def _how_to_change(ident: str, field: str, value: str) -> str:
    fact = json.dumps({"e": ["fs/ident", ident], "a": f"fs/{field}", "v": value})
    return f"Its registrant or an owner can change that with transact: {fact}"


def _incompatibilities(spec: Spec, attribute: Attribute) -> list[str]:
    problems = [
        f"{spec.ident} exists with {field} {getattr(attribute, field)}, which never changes. Choose another ident."
        for field in ("type", "writable_by")
        if getattr(spec, field) != getattr(attribute, field)
    ]
    return problems + [
        f"{spec.ident} exists with {field} {getattr(attribute, field)}. {_how_to_change(spec.ident, field, wider)}"
        for field, wider in (("cardinality", "many"), ("unique", "identity"))
        if getattr(spec, field) == wider != getattr(attribute, field)
    ] + [
        f"{spec.ident} exists with {field} {wider}, which cannot be undone. Give that, or choose another ident."
        for field, wider in (("cardinality", "many"), ("unique", "identity"))
        if getattr(attribute, field) == wider != getattr(spec, field)
    ]  # fmt: skip


def _differences(spec: Spec, attribute: Attribute) -> list[str]:
    notes = []
    if spec.doc != attribute.doc:
        change = _how_to_change(spec.ident, "doc", "...")
        notes.append(f"{spec.ident} keeps its doc: {attribute.doc!r}. {change}")
    if attribute.replaced_by:
        notes.append(f"{spec.ident} takes no new values: it is replaced by {attribute.replaced_by}.")
    return notes


def _in_use(vocabulary: Vocabulary, match: NearMatch) -> NearMatch:
    """A replaced attribute takes no values, so its replacement is the one to offer."""
    if match.ident not in vocabulary.attributes:
        return match
    attribute = vocabulary.in_use_for(vocabulary.attributes[match.ident])
    return replace(match, ident=attribute.ident, doc=attribute.doc)


def _near_matches(vocabulary: Vocabulary, new: list[Spec]) -> dict[str, list[NearMatch]]:
    if not new:
        return {}
    registered = Neighbours(
        Profile.of(attribute.ident, attribute.type, attribute.doc)
        for attribute in vocabulary.attributes.values()
        if not attribute.ident.startswith("fs/")
    )
    excused = {frozenset((spec.ident, other)) for spec in new for other in spec.distinct_from}
    # Whoever wrote a batch saw all its docs, so within it only names are compared.
    earlier = Neighbours(names_only=True)
    found: dict[str, list[NearMatch]] = {}
    for spec in new:
        profile = Profile.of(spec.ident, spec.type, spec.doc)
        matches: dict[str, NearMatch] = {}
        for match in registered.near(profile) + earlier.near(profile):
            offered = _in_use(vocabulary, match)
            if excused.isdisjoint(frozenset((spec.ident, other.ident)) for other in (match, offered)):
                matches.setdefault(offered.ident, offered)
        if matches:
            found[spec.ident] = list(matches.values())
        earlier.add(profile)
    return found
