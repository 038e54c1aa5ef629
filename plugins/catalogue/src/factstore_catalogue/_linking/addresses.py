"""Reads a file's e-mail addresses. They serve only to link, and never leave memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from operator import itemgetter

from factstore import Store

from .._mapping import Entity, Layout
from .._tables import BadValue, RowKind, read_identifier, read_text

_CHUNK = 10_000

_ENTITIES = """
    select code, holder.e from unnest(%s::text[]) code,
         lateral (select e from "{key}" where v = code offset 0) holder
"""


def addresses_in(
    store: Store, layouts: Iterable[Layout], fits: Callable[[Entity], bool]
) -> Iterator[tuple[int, str, str]]:
    """The entity, key and address of each record that the store has.

    Those with no address come last, with "", since another row may give them one.
    """
    blank = []
    for layout in layouts:
        for entity in filter(fits, layout.mapping.entity.values()):
            pairs = (pair for pair, _ in groupby(_keys_and_addresses(layout, entity)))
            while chunk := list(islice(pairs, _CHUNK)):
                keys = list(map(itemgetter(0), chunk))
                ids = dict(map(tuple, store.rows(_ENTITIES.format(key=entity.key), [keys])))
                yield from ((ids[key], key, address) for key, address in chunk if address and key in ids)
                blank += [ids[key] for key, address in chunk if not address and key in ids]
    yield from ((e, "", "") for e in blank)


def _keys_and_addresses(layout: Layout, entity: Entity) -> Iterator[tuple[str, str]]:
    key_place = layout.index(entity.values[entity.key].columns[0])
    place = layout.index(entity.email.column) if entity.email else None
    if key_place is None or place is None:
        return
    for row in layout.table.rows():
        if row.kind is RowKind.RECORD:
            try:
                key = read_identifier(row.cells[key_place])
                address = read_text(row.cells[place]) if "@" in row.cells[place] else None
            except BadValue:
                continue  # the load has reported it
            if key and "\0" not in key:
                yield key, (address or "").casefold()


def mailbox_of(address: str) -> str:
    """Gmail ignores dots, and whatever follows a +. Elsewhere they may tell two people apart."""
    name, _, domain = address.rpartition("@")
    if domain not in ("gmail.com", "googlemail.com"):
        return address
    return f"{name.partition('+')[0].replace('.', '')}@gmail.com"
