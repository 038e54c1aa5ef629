"""The attributes that a mapping writes: the store's, or those that the mapping would register."""

from typing import NamedTuple

from factstore import Store

from .._mapping import Mapping, MappingError

_TYPES = ("string", "decimal", "boolean", "date", "instant", "ref")


class AttributeKind(NamedTuple):
    type: str
    many: bool
    identity: bool


def for_installed_pack(mapping: Mapping, store: Store, notes: list[str]) -> Mapping:
    """A pack's mapping, less the optional values that the store's version of the pack has no attribute for."""
    manifests = store.manifests()
    if mapping.pack not in manifests:
        return mapping
    declared = {spec["ident"] for pack in manifests.values() for spec in pack["attributes"]}
    declared |= {spec["ident"] for spec in mapping.attribute}
    required = set(mapping.required_columns)
    newer = [
        ident
        for ident, value in mapping.record.values.items()
        if ident not in declared and value.columns and required.isdisjoint(value.columns)
    ]
    if not newer:
        return mapping
    notes.append(
        f"Left out, since the store has an earlier version of {mapping.pack}: {', '.join(newer)}. "
        f"Run `factstore install {store.name} {mapping.pack.removeprefix('factstore-')}`, and load it again."
    )
    values = {ident: value for ident, value in mapping.record.values.items() if ident not in newer}
    record = {next(iter(mapping.entity)): mapping.record.model_copy(update={"values": values})}
    return mapping.model_copy(update={"entity": mapping.entity | record})


def attributes_for(mapping: Mapping, store: Store) -> dict[str, AttributeKind]:
    kinds = {
        ident: AttributeKind(known.type, known.cardinality == "many", known.unique == "identity")
        for ident, known in store.attributes().items()
    }
    for spec in mapping.attribute:
        ident, type_ = spec["ident"], spec.get("type")
        if type_ not in _TYPES:
            raise MappingError(f"In the mapping {mapping.name}, {ident} needs a type: {', '.join(_TYPES)}.")
        own = AttributeKind(type_, spec.get("cardinality") == "many", spec.get("unique") == "identity")
        if kinds.setdefault(ident, own).type != type_:
            raise MappingError(
                f"The mapping {mapping.name} declares {ident} as a {type_}, but the store has it as a "
                f"{kinds[ident].type}. Use that type, or another name."
            )
    used = [ident for entity in mapping.entity.values() for ident in entity.values]
    for email in (entity.email for entity in mapping.entity.values() if entity.email):
        used += filter(None, (email.ref, email.to))
    if missing := [ident for ident in dict.fromkeys(used) if ident not in kinds]:
        if mapping.pack:
            raise MappingError(
                f"The layout {mapping.name} needs the pack {mapping.pack}. "
                f"Run: factstore install {store.name} {mapping.pack.removeprefix('factstore-')}"
            )
        raise MappingError(
            f"The mapping {mapping.name} uses attributes that the store lacks: {', '.join(missing)}. "
            "Declare each under [[attribute]], or install the pack that has it."
        )
    return kinds
