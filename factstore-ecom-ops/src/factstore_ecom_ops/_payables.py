"""Asks the payables pack, through its hooks. Without it there are no answers."""

from collections.abc import Mapping
from typing import Any

from factstore import plugin_manager

from ._snapshot import Snapshot


def ask_payables(snapshot: Snapshot, hook: str, **arguments: object) -> list[Mapping[str, Any]]:
    call = getattr(plugin_manager().hook, hook, None)
    answers = call(store=snapshot.store, as_of=snapshot.as_of, **arguments) if call else []
    return [row for rows in answers for row in rows]
