"""A draft loads into any store, whatever that store has under names like the draft's."""

import re
from collections.abc import Iterable
from collections.abc import Mapping as ByName
from itertools import count
from typing import Any

from factstore import Attribute, RegistrationRefused, Store

from .files import parse_mapping
from .model import Mapping


def clashes(namespace: str, specs: Iterable[ByName[str, Any]], registered: ByName[str, Attribute]) -> bool:
    """Whether another layout has the namespace: it has another key, or a name there means something else."""
    wanted = {spec["ident"]: spec for spec in specs}
    for ident, known in registered.items():
        if ident.startswith(f"{namespace}/") and (spec := wanted.get(ident)):
            is_told_by_doc = known.unique == "identity" or re.search(r"/column_\d", ident)
            if (known.type, known.unique) != (spec.get("type"), spec.get("unique", "none")):
                return True
            if is_told_by_doc and known.doc != spec.get("doc"):
                return True
        elif ident.startswith(f"{namespace}/") and known.unique == "identity":
            return True
    return False


def _namespace(mapping: Mapping) -> str:
    return mapping.name.replace("-", "_")


def moved_if_taken(mapping: Mapping, registered: ByName[str, Attribute]) -> Mapping:
    """A draft under the first namespace that no other layout has. Drafts of two files called export.csv share one."""
    first, moved, numbers = _namespace(mapping), mapping, count(2)
    while clashes(_namespace(moved), moved.attribute, registered):
        number = next(numbers)
        text = mapping.text.replace(f"{first}/", f"{first.rstrip('0123456789')}{number}/")
        name = f"{mapping.name.rstrip('0123456789')}{number}"
        moved = parse_mapping(re.sub(f"""(["']){re.escape(mapping.name)}\\1""", f'"{name}"', text))
    return moved


def register_attributes(store: Store, mapping: Mapping) -> None:
    """A draft's attributes are one file's columns, so they are distinct from any that they resemble."""
    registered = store.attributes()
    specs = [spec for spec in mapping.attribute if spec["ident"] not in registered]
    if not specs:
        return
    try:
        store.register_attribute(specs)
    except RegistrationRefused as refusal:
        near = refusal.near_matches
        if not (
            mapping.draft and near and all(ident.startswith(f"{_namespace(mapping)}/") for ident in near)
        ):
            raise
        excused = [
            spec
            | {
                "distinct_from": [
                    *spec.get("distinct_from", ()),
                    *(m.ident for m in near.get(spec["ident"], ())),
                ]
            }
            for spec in specs
        ]
        # A refusal lists only the nearest few, so this may take several rounds.
        register_attributes(store, mapping.model_copy(update={"attribute": excused}))
