"""Attribute specs, as `register_attribute` and manifests give them, and the kernel's own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from .._model import limits
from .._model.values import TYPES, BadValue, encode_string, show

_IDENT = re.compile(r"[a-z0-9_]+/[a-z0-9_]+").fullmatch
_CHOICES = {
    "type": TYPES,
    "cardinality": ("one", "many"),
    "unique": ("none", "identity"),
    "writable_by": ("writer", "owner"),
}
_DEFAULTS = {"cardinality": "one", "unique": "none", "writable_by": "writer", "distinct_from": ()}


@dataclass(frozen=True)
class Spec:
    """The definition of an attribute."""

    ident: str
    type: str
    doc: str
    cardinality: str = "one"
    unique: str = "none"
    writable_by: str = "writer"
    distinct_from: tuple[str, ...] = ()


def parse_spec(given: object) -> tuple[Spec | None, list[str]]:
    """The spec, or every reason why it isn't one."""
    if not isinstance(given, Mapping):
        return None, [f"expected an object with ident, type, cardinality and doc, got {show(given)}."]
    known = Spec.__dataclass_fields__
    problems = [
        f"unknown key {show(key)}. The keys are {', '.join(known)}." for key in given if key not in known
    ]
    fields = {key: _DEFAULTS.get(key) if given.get(key) is None else given[key] for key in known}
    problems += filter(None, [_ident_problem(fields["ident"]), _doc_problem(fields["doc"])])
    problems += [
        f"{key} must be one of {', '.join(choices)}, not {show(fields[key])}."
        for key, choices in _CHOICES.items()
        if fields[key] not in choices
    ]
    others = fields.pop("distinct_from")
    if not isinstance(others, list | tuple) or not all(isinstance(other, str) for other in others):
        return None, [*problems, "distinct_from must be a list of attributes' idents."]
    if problems:
        return None, problems
    return Spec(**{key: str(value) for key, value in fields.items()}, distinct_from=tuple(others)), []


def _ident_problem(ident: object) -> str | None:
    if not isinstance(ident, str) or not _IDENT(ident):
        return f"the ident {show(ident)} must be namespace/name in lowercase letters, digits and _, such as po/etd."
    if len(ident) > limits.IDENT_BYTES:
        return f"the ident {show(ident)} has {len(ident)} bytes, and the limit is 63. Shorten it."
    return (
        "the namespace fs/ is reserved for the kernel. Choose another." if ident.startswith("fs/") else None
    )


def _doc_problem(doc: object) -> str | None:
    if not isinstance(doc, str) or not doc.strip():
        return "doc is required: say in a sentence what the value means."
    if len(doc) > limits.DOC_CHARACTERS:
        return "doc takes at most 2,000 characters. Shorten it."
    try:
        encode_string(doc)
    except BadValue as problem:
        return f"in doc, {problem}."
    return None


# fs/ident must stay first: clients find it by its number.
KERNEL_ATTRIBUTES = (
    Spec("fs/ident", "string", "An attribute's name, as namespace/name.", unique="identity"),
    Spec("fs/type", "string", "An attribute's value type: string, decimal, boolean, date, instant or ref."),
    Spec("fs/cardinality", "string", "Whether an entity has one value of an attribute, or many."),
    Spec("fs/unique", "string", "identity if a value of the attribute names one entity, else none."),
    Spec("fs/doc", "string", "What an attribute means."),
    Spec("fs/writable_by", "string", "owner, on an attribute that only owner credentials may write."),
    Spec(
        "fs/distinct_from", "ref", "An attribute that looks like this one but means something else.", "many"
    ),
    Spec("fs/replaced_by", "ref", "The attribute to use instead of this one, which takes no new values."),
    Spec("fs/actor", "ref", "The actor whose credential wrote a transaction."),
    Spec("fs/at", "instant", "When a transaction was written, by the server's clock."),
    Spec("fs/name", "string", "An actor's name.", unique="identity"),
    Spec("fs/excised_entity", "ref", "The entity whose facts an excision erased."),
    Spec(
        "fs/excised_attribute",
        "ref",
        "An attribute that an excision erased, if it did not erase all.",
        "many",
    ),
    Spec("fs/installed", "string", "The pack and version that a transaction installed."),
    Spec("fs/retired_check", "string", "The check that a transaction stopped the store from requiring."),
    Spec("fs/reverts", "ref", "A transaction that this one undoes.", "many"),
    Spec("fs/lifted_erasure", "ref", "The excision, one of whose erased keys may be written again."),
)
