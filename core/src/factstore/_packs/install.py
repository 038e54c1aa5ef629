"""Installs packs into a store, all or none."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from packaging.version import Version

from .._admin.kinds import define_kinds
from .._admin.locks import lock_out_changes
from .._admin.server import Roles
from .._model.errors import InstallRefused
from .._model.values import BadValue
from .._plugins.manager import own_pack, plugin_manager
from .._postgres.connections import Connection
from .._postgres.format import CLAIMS_FORMAT
from .._vocabulary.specs import Spec, parse_spec
from .._writing.checks import provided_checks
from .._writing.declared import value_check
from .kinds import kind_problems
from .manifest import DeclaredValidator, Pack
from .order import in_dependency_order
from .schema import rewritten_history, update_schema

_WIDER = {"cardinality": "many", "unique": "identity"}
_TYPES_FOR_RULE = {
    "one_of": ("string", "decimal", "boolean", "date", "instant"),
    "min": ("decimal", "date", "instant"),
    "max": ("decimal", "date", "instant"),
    "pattern": ("string",),
    "points_at": ("ref",),
}
# The roles that one attribute of a store has, with the type that it must be.
_SOLE_ROLES = {"evidence": "ref", "issued_at": "instant", "part_of": "ref", "same_as": "ref"}
_SOLE_ROLES |= {"shape_name": "string", "shape_signature": "ref", "shape_doc": "string"}
_OBSTACLES = {
    "values_collide": "entities share values of it",
    "unusable_identity": "it has blank or very long values",
}


@dataclass(frozen=True)
class Installed:
    """What installing one pack did. `tx` is None if the store had this version already.

    `allowed_personal` lists the attributes that it exempted from the personal-data rules. `left_out` has the
    optional ones whose idents the store uses for something else.
    """

    name: str
    version: str
    tx: int | None
    registered: list[str]
    changed: list[str]
    allowed_personal: list[str]
    left_out: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Held:
    """An attribute as the store has it, and the pack that it belongs to, if any."""

    spec: Spec
    pack: str | None


def install(
    connection: Connection, roles: Roles, wanted: Sequence[str | os.PathLike[str]]
) -> list[Installed]:
    """Call it in a transaction: a pack is judged against what the ones before it wrote."""
    [(version,)] = connection.execute("SELECT factstore.format()")
    lock_out_changes(connection, version)
    connection.execute("SET LOCAL lock_timeout = '15s'")
    stored: dict[str, dict[str, Any]] = dict(
        connection.execute("SELECT name, manifest FROM fs.pack").fetchall()
    )
    problems: list[str] = []
    packs = in_dependency_order(wanted, stored, problems)
    results = []
    for pack in packs:
        try:
            with connection.transaction():
                results.append(_install_one(connection, roles, pack, stored.get(pack.name)))
        except InstallRefused as error:
            problems += [f"{pack.name}: {problem}" for problem in error.problems]
    if problems := problems or _check_problems(connection, [pack.name for pack in packs]):
        raise InstallRefused(problems)
    record_checks(connection, upgraded=[result.name for result in results if result.tx])
    return results


def _install_one(
    connection: Connection, roles: Roles, pack: Pack, earlier: dict[str, Any] | None
) -> Installed:
    version, held = pack.manifest.version, _attributes_held(connection)
    before = _specs_of(earlier) if earlier else {}
    left_out = _clashing(connection, pack, before, held)
    pack = pack.without(left_out)
    if earlier and Version(version) < Version(earlier["version"]):
        raise InstallRefused(
            [f"the store has {earlier['version']}, and {version} is older. Packs never go back."]
        )
    if earlier and Version(version) == Version(earlier["version"]):
        [(ran,)] = connection.execute(
            "SELECT migrations FROM fs.pack WHERE name = %s", [pack.name]
        ).fetchall()
        if _substance(earlier) != _substance(pack.stored) or ran != pack.migrations:
            raise InstallRefused([f"this differs from the {version} that the store has. Raise its version."])
        return Installed(pack.name, version, None, [], [], [], left_out)

    problems = [
        f"{version} drops {ident}, and attributes are never removed. Keep it in the manifest."
        for ident in before
        if ident not in pack.specs
    ]
    updates = []
    for ident, spec in pack.specs.items():
        if ident in held:
            updates += _updates(connection, pack.name, spec, before.get(ident), held[ident], problems)
    types = {ident: attribute.spec.type for ident, attribute in held.items()} | {
        i: s.type for i, s in pack.specs.items()
    }
    problems += filter(None, (_validator_problem(rule, types) for rule in pack.manifest.validators))
    problems += [
        f"{key} names {ident}, which is not its attribute."
        for key in ("optional", "personal", "allows_personal")
        for ident in getattr(pack.manifest, key)
        if ident not in pack.specs
        or (ident in held and held[ident].pack not in (None, pack.name) and key == "allows_personal")
    ]
    problems += _role_problems(connection, pack)
    problems += kind_problems(connection, pack, earlier, types)
    problems += rewritten_history(connection, pack)
    if problems:
        raise InstallRefused(problems)

    new = [spec for ident, spec in pack.specs.items() if ident not in held]
    actor = _record(connection, pack)
    # Only those that this version adds: an owner may have switched the others off again.
    exempt = sorted(set(pack.manifest.allows_personal) - set((earlier or {}).get("allows_personal", ())))
    switch = plugin_manager().hook.personal_data_switch()
    if exempt and (switch is None or switch.attribute not in held):
        raise InstallRefused(["allows_personal needs factstore-core. Add it to depends_on."])
    specs = json.dumps([asdict(spec) for spec in new])
    [(tx,)] = connection.execute(
        "SELECT fs.install_attributes(%s, %s, %s, %s, %s, %s)",
        [actor, f"{pack.name} {version}", specs, json.dumps(updates), switch and switch.attribute, exempt],
    ).fetchall()
    # An attribute that an agent registered under the same ident becomes the pack's.
    adopted = [ident for ident in pack.specs if ident in held and held[ident].pack is None]
    connection.execute("UPDATE fs.attribute SET registrant = %s WHERE ident = ANY (%s)", [actor, adopted])
    if pack.manifest.roles:
        connection.execute("SELECT fs.assign_roles()")
    define_kinds(connection)  # the pack's own SQL may read them
    update_schema(connection, roles, pack, tx)
    changed = sorted({update["ident"] for update in updates})
    return Installed(pack.name, version, tx, [spec.ident for spec in new], changed, exempt, left_out)


def _clashing(
    connection: Connection, pack: Pack, before: dict[str, Spec], held: dict[str, _Held]
) -> list[str]:
    """An ident is taken for good, so without this an agent's attribute could block a pack's upgrades for ever."""
    found = []
    for ident in pack.manifest.optional:
        if ident in pack.specs and ident in held and ident not in before:
            problems: list[str] = []
            _updates(connection, pack.name, pack.specs[ident], None, held[ident], problems)
            found += [ident] * bool(problems)
    return found


def _role_problems(connection: Connection, pack: Pack) -> list[str]:
    if not pack.manifest.roles:
        return []
    [(version,)] = connection.execute("SELECT factstore.format()")
    if version < CLAIMS_FORMAT:
        return [f"this version needs a newer format. Run: factstore upgrade {connection.info.dbname}"]
    holders: dict[str, str] = dict(
        connection.execute("SELECT role, ident FROM fs.attribute WHERE role IS NOT NULL").fetchall()
    )
    problems = []
    for ident, role in pack.manifest.roles.items():
        if ident not in pack.specs:
            problems.append(f"roles names {ident}, which is not its attribute.")
        elif role in _SOLE_ROLES and holders.setdefault(role, ident) != ident:
            problems.append(f"{holders[role]} has the role {role}, and only one attribute can.")
        elif _SOLE_ROLES.get(role, pack.specs[ident].type) != pack.specs[ident].type:
            problems.append(
                f"the role {role} is for the type {_SOLE_ROLES[role]}, which {ident} does not have."
            )
    return problems


def _specs_of(manifest: dict[str, Any]) -> dict[str, Spec]:
    return {spec.ident: spec for spec, _ in map(parse_spec, manifest["attributes"]) if spec}


def _substance(manifest: dict[str, Any]) -> dict[str, Any]:
    prose = ("doc", "in_new_stores", "license", "skills", "version")
    return {key: value for key, value in manifest.items() if key not in prose} | {
        "attributes": _specs_of(manifest)
    }


def _attributes_held(connection: Connection) -> dict[str, _Held]:
    rows = connection.execute("""
        SELECT t.ident, t.type::text, d.v, CASE WHEN many THEN 'many' ELSE 'one' END,
               CASE WHEN is_identity THEN 'identity' ELSE 'none' END,
               CASE WHEN owner_only THEN 'owner' ELSE 'writer' END, p.name
        FROM fs.attribute t JOIN current."fs/doc" d USING (e) LEFT JOIN fs.pack p ON p.actor = t.registrant
    """)
    return {row[0]: _Held(Spec(*row[:-1]), row[-1]) for row in rows}


def _updates(
    connection: Connection, pack: str, spec: Spec, before: Spec | None, held: _Held, problems: list[str]
) -> list[dict[str, str]]:
    """What must change for an attribute that exists to match the manifest. Adds to `problems`."""
    may_change = held.pack in (None, pack)
    # Against the pack's last version where there is one: an owner may have widened the attribute since.
    basis, source = (before, "the installed version") if before else (held.spec, held.pack or "the store")
    updates = []
    for name in ("type", "writable_by", "cardinality", "unique"):
        wanted, had = getattr(spec, name), getattr(basis, name)
        if wanted == had or (wanted == _WIDER.get(name) == getattr(held.spec, name)):
            continue
        if wanted != _WIDER.get(name) or not may_change:
            problems.append(
                f"{spec.ident} has {name} {had} in {source}, and cannot become {wanted}. Use another ident."
            )
        elif name == "unique" and (obstacle := _identity_obstacle(connection, spec.ident)):
            problems.append(f"{spec.ident} cannot become an identity: {obstacle}. Correct those first.")
        else:
            updates.append({"ident": spec.ident, "field": name, "value": wanted})
    if may_change and spec.doc not in (basis.doc, held.spec.doc):
        updates.append({"ident": spec.ident, "field": "doc", "value": spec.doc})
    return updates


def _identity_obstacle(connection: Connection, ident: str) -> str | None:
    [(code,)] = connection.execute(
        "SELECT fs.identity_obstacle(t) FROM fs.attribute t WHERE ident = %s", [ident]
    ).fetchall()
    return _OBSTACLES.get(code)


def _validator_problem(rule: DeclaredValidator, types: dict[str, str]) -> str | None:
    if unknown := [ident for ident in (rule.attribute, *(rule.points_at or ())) if ident not in types]:
        return f"a validator names {' and '.join(unknown)}, which neither the pack nor the store has."
    if rule.attribute.startswith("fs/"):
        return f"a validator names {rule.attribute}, and the kernel's attributes take none."
    kind = types[rule.attribute]
    for key, kinds in _TYPES_FOR_RULE.items():
        if getattr(rule, key) is not None and kind not in kinds:
            return (
                f"the validator of {rule.attribute} has {key}, which is for {', '.join(kinds)}, not {kind}."
            )
    try:
        if kind != "ref":
            value_check(rule.model_dump(mode="json", exclude_defaults=True), kind)
    except (BadValue, re.error, ValueError, OverflowError) as problem:
        return f"in the validator of {rule.attribute}: {problem}."
    return None


def _record(connection: Connection, pack: Pack) -> int:
    """Notes the pack's version, and returns its actor."""
    row = connection.execute("SELECT actor FROM fs.pack WHERE name = %s", [pack.name]).fetchone()
    if row is None:
        # An actor that merely has the pack's name must not gain the pack's attributes.
        name = pack.name
        while connection.execute("SELECT fs.actor_named(%s)", [name]).fetchall()[0][0] is not None:
            name += " (pack)"
        [row] = connection.execute("SELECT fs.add_actor(%s)", [name]).fetchall()
    connection.execute(
        "INSERT INTO fs.pack (name, version, actor, manifest) VALUES (%s, %s, %s, %s) "
        "ON CONFLICT (name) DO UPDATE SET version = excluded.version, manifest = excluded.manifest",
        [pack.name, pack.manifest.version, row[0], json.dumps(pack.stored)],
    )
    return int(row[0])


def _check_problems(connection: Connection, packs: Sequence[str]) -> list[str]:
    """A check that fails to load, or names no attribute, would leave its pack unchecked without a word."""
    failed: set[str] = set()
    idents = {ident for (ident,) in connection.execute("SELECT ident FROM fs.attribute")}
    problems = [
        f"{check.pack}: the check {check.name} names {ident}, which neither the pack nor the store has."
        for check in provided_checks(failed)
        if check.pack in packs
        for ident in check.item.attributes or ()
        if ident not in idents
    ]
    return problems + [
        f"{pack}: the checks of its plugin {plugin} failed to load. The warning above says why."
        for plugin in sorted(failed)
        if (pack := own_pack(plugin)) in packs
    ]


def record_checks(connection: Connection, upgraded: Sequence[str] = ()) -> None:
    """Requires each check that a plugin here provides for one of the store's packs."""
    failed: set[str] = set()
    provided = provided_checks(failed)
    working = [name for name, _ in plugin_manager().list_name_plugin() if name not in failed]
    # Only a new version of a pack can drop a check, and only one whose plugin is here to say so.
    changed = connection.execute(
        "DELETE FROM fs.required_check WHERE pack = ANY (%s) "
        "AND split_part(name, ':', 1) = ANY (%s) AND name <> ALL (%s)",
        [list(upgraded), working, [check.name for check in provided]],
    ).rowcount
    for check in provided:
        attributes = None if check.item.attributes is None else sorted(check.item.attributes)
        changed += connection.execute(
            """INSERT INTO fs.required_check AS c (name, pack, attributes)
               SELECT %s, name, %s FROM fs.pack WHERE name = %s
               ON CONFLICT (name) DO UPDATE SET pack = excluded.pack, attributes = excluded.attributes, retired = false
               WHERE (c.pack, c.attributes, c.retired) IS DISTINCT FROM (excluded.pack, excluded.attributes, false)""",
            [check.name, attributes, check.pack],
        ).rowcount
    if changed:
        connection.execute("UPDATE fs.store SET revision = revision + 1")
