"""The commands that undo a transaction, or an actor's whole run."""

import shlex
from dataclasses import dataclass
from datetime import datetime

from ._visit import Visit

# A run ends when its actor writes nothing for half an hour. Newest first, each with its standing transactions.
_RUNS = """
    select min(tx), min(at), count(*) filter (where tx not in (select factstore.voided())) from (
        select tx, at, count(*) filter (where is_after_a_pause) over (order by tx) as run from (
            select tx, at, at - lag(at) over (order by tx) > '30 minutes' as is_after_a_pause
            from factstore.transactions where actor = %s and tx > %s
        ) paused
    ) numbered group by run order by run desc
"""
_FINAL_MARKS = ("fs/installed", "fs/retired_check", "fs/excised_entity", "fs/lifted_erasure")


@dataclass
class Offer:
    """Undoing an actor's `count` transactions from the time `start` on."""

    title: str
    count: int
    start: datetime
    command: str


def command(visit: Visit, *arguments: object) -> str:
    return shlex.join(["factstore", "revert", *map(str, arguments), "--store", visit.store.name])


def command_from(visit: Visit, actor: int, tx: int) -> str:
    """For that transaction and the actor's later ones. It names the actor by ID, since a name is someone's text."""
    return command(visit, "--actor", actor, "--since", tx - 1)


def last_final(visit: Visit, actor: int) -> int:
    """The actor's last transaction that cannot be reverted, or 0. A revert that includes it is refused whole."""
    marked = (f'select e from "{ident}"' for ident in _FINAL_MARKS if ident in visit.attributes)
    final = " union all ".join([*marked, 'select tx from history."fs/replaced_by"'])
    sql = f"select coalesce(max(tx), 0) from factstore.transactions where actor = %s and tx in ({final})"
    return int(visit.recorded(sql, [actor])[0][0])


def offers(visit: Visit, actor: int, after: int) -> list[Offer]:
    """The actor's latest run that still stands, and all of its work if there is more."""
    runs = [run for run in visit.recorded(_RUNS, [actor, after]) if run[2]]
    spans = {"Its latest run": runs[:1], "All its runs": runs if runs[1:] else []}
    return [
        Offer(title, sum(count for *_, count in span), span[-1][1], command_from(visit, actor, span[-1][0]))
        for title, span in spans.items()
        if span
    ]
