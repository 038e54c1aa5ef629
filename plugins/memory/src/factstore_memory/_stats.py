"""How much a store remembers."""

from typing import Any

from factstore import Store

from ._model import KINDS, LAYERS

_TOTALS = """
    select (select count(*) from memory.links) as links, count(*) as edits,
           count(distinct path) as edited_files, count(distinct session) as sessions_with_edits
    from memory.edits
"""
_LAYERS = "select layer, count(*) from memory.memories where superseded_by is null group by 1"
_KINDS = "select kind, count(*) from memory.entities group by 1"
_LEARNERS = """
    select learned_by, count(*) from memory.memories where superseded_by is null group by 1 order by 2 desc, 1
"""


def counts(store: Store) -> dict[str, Any]:
    """Numbers only, under keys that no stored text can affect: telemetry sends these."""
    totals = store.query(_TOTALS)
    layers, kinds = (_tally(store, sql, totals.as_of) for sql in (_LAYERS, _KINDS))
    return {
        "memories": sum(layers.values()),
        "layers": {layer: layers.get(layer, 0) for layer in LAYERS},
        "entities": sum(kinds.values()),
        "kinds": {kind: kinds.get(kind, 0) for kind in KINDS},
        **dict(zip(totals.columns, totals.rows[0], strict=True)),
    }


def learned_by(store: Store) -> dict[str, int]:
    return _tally(store, _LEARNERS)


def _tally(store: Store, sql: str, as_of: int | None = None) -> dict[str, int]:
    return {row[0]: row[1] for row in store.rows(sql, as_of=as_of)}
