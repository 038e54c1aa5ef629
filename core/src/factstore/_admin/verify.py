"""Compares everything that is derived with the log, and rebuilds what differs."""

from collections.abc import Iterator
from dataclasses import dataclass

from .._plugins.manager import plugin_manager
from .._postgres.connections import Connection
from .._postgres.format import CLAIMS_FORMAT, KINDS_FORMAT
from .._sdk.store import Store
from .kinds import refresh_kinds, wrong_rows
from .locks import lock_out_changes


@dataclass(frozen=True)
class Fault:
    """A kind of damage that `verify` found `count` times. Faults in the log itself are not `repairable`."""

    what: str
    count: int
    repairable: bool


@dataclass(frozen=True)
class Verification:
    """The result of `verify`: `ok` if no fault remains. `unchecked` names tables that no plugin here can check."""

    ok: bool
    tx: int
    facts: int
    faults: list[Fault]
    repaired: list[Fault]
    unchecked: list[str]


_WRONG_ATTRIBUTES = "SELECT count(*) FROM (TABLE fs.attribute EXCEPT SELECT * FROM fs.folded_attributes()) t"
_MEND_ATTRIBUTES = """
    UPDATE fs.attribute t SET (type, many, is_identity, owner_only, replaced_by)
                            = (f.type, f.many, f.is_identity, f.owner_only, f.replaced_by)
    FROM fs.folded_attributes() f WHERE f.id = t.id AND f IS DISTINCT FROM t;
    UPDATE fs.store SET revision = revision + 1
"""


def verify(connection: Connection, store: Store, repair: bool) -> Verification:
    [(version,)] = connection.execute("SELECT factstore.format()")
    with connection.transaction():
        if repair:
            lock_out_changes(connection, version)
        else:
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        found = list(_derived_faults(connection, repair))
        found += (
            _ranking_faults(connection, repair) if version >= CLAIMS_FORMAT and (repair or not found) else ()
        )
        if version >= KINDS_FORMAT and (repair or not found):
            wrong = wrong_rows(connection, repair).items()
            found += [Fault(f"wrong rows in kinds.{name}", count, True) for name, count in wrong]
        logged = connection.execute("SELECT * FROM fs.log_faults() WHERE total > 0")
        in_log = [Fault(what, count, False) for what, count in logged]
        [(tx, facts)] = connection.execute("SELECT max(id), (SELECT count(*) FROM factstore.log) FROM fs.tx")
        derived = connection.execute("SELECT schema || '.' || name FROM fs.pack_table WHERE kind = 'derived'")
        unchecked = {name for (name,) in derived}
    if repair:
        refresh_kinds(connection)
    # Plugins compare their tables with the views, which must be right first.
    can_ask = repair or not found
    for counts in plugin_manager().hook.verify_tables(store=store, repair=repair) if can_ask else ():
        unchecked -= counts.keys()
        found += [Fault(f"wrong rows in {table}", count, True) for table, count in counts.items() if count]
    faults, repaired = (in_log, found) if repair else (found + in_log, [])
    return Verification(not faults, tx, facts, faults, repaired, sorted(unchecked) if can_ask else [])


def _derived_faults(connection: Connection, repair: bool) -> Iterator[Fault]:
    """Each rests on the one before, so that is repaired first."""
    if entities := [e for (e,) in connection.execute("SELECT fs.misfolded_entities()")]:
        yield Fault("entities whose values or history differ from the log", len(entities), True)
        if repair:
            connection.execute("SELECT fs.refold(%s::bigint[])", [entities])
    for what, count_wrong, mend in [
        ("attributes whose settings differ from their facts", _WRONG_ATTRIBUTES, _MEND_ATTRIBUTES),
        ("wrong counts behind stats", "SELECT fs.wrong_counts()", "SELECT fs.count_afresh()"),
    ]:
        [(count,)] = connection.execute(count_wrong)
        if count:
            yield Fault(what, count, True)
            if repair:
                connection.execute(mend)


def _ranking_faults(connection: Connection, repair: bool) -> Iterator[Fault]:
    """A value that is noted in fs.due is no fault, though a repair settles it too."""
    noted = "" if repair else "EXCEPT SELECT pair FROM fs.due WHERE at IS NULL OR at <= clock_timestamp()"
    if pairs := [pair for (pair,) in connection.execute(f"SELECT fs.unsettled_pairs() {noted}")]:
        yield Fault("values that are not the ones that their claims give", len(pairs), True)
    if repair:
        connection.execute("DELETE FROM fs.due WHERE at IS NULL")
        connection.execute("SELECT fs.settle(%s::bigint[], admin_actor) FROM fs.store", [pairs])
