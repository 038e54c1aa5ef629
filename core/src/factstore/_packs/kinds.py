"""Checks the kinds that a manifest declares."""

from collections.abc import Collection, Iterator
from typing import Any

from packaging.requirements import Requirement

from .._postgres.connections import Connection
from .manifest import Pack


def kind_problems(
    connection: Connection, pack: Pack, earlier: dict[str, Any] | None, idents: Collection[str]
) -> Iterator[str]:
    """`earlier` is the manifest of the version that the store has, and `idents` the attributes that it will have."""
    manifests: dict[str, dict[str, Any]] = dict(
        connection.execute("SELECT name, manifest FROM fs.pack ORDER BY actor").fetchall()
    )
    manifests[pack.name] = pack.stored
    roles = {ident: role for held in manifests.values() for ident, role in held.get("roles", {}).items()}
    needed = {Requirement(text).name for text in pack.manifest.depends_on}
    for name in sorted((earlier or {}).get("kinds", {}).keys() - pack.manifest.kinds.keys()):
        yield f"this version drops the kind {name}, which queries rely on. Keep it in the manifest."
    for name, kind in pack.manifest.kinds.items():
        first = next(owner for owner, held in manifests.items() if name in held.get("kinds", {}))
        if first == pack.name and not kind.keys:
            yield f"the kind {name} has no keys. List the attributes of which its entities have at least one."
        elif first != pack.name and first not in needed:
            yield f"{first} has a kind named {name}. Choose another name, or to add to it, put {first} in depends_on."
        for ident in (*kind.keys, *kind.attributes):
            if ident not in idents:
                yield f"the kind {name} names {ident}, which neither the pack nor the store has."
            elif ident.startswith("fs/") or roles.get(ident) in ("bookkeeping", "same_as"):
                yield f"the kind {name} names {ident}, which cannot be a column."
