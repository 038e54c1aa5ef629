"""The users' mappings that a store has loaded files with. Each is kept on the documents that it read."""

import json
import logging
from collections.abc import Callable
from collections.abc import Mapping as ByName
from itertools import islice
from typing import Any

from factstore import Attribute, Store

from .._headers import changes_amounts, words_of
from .._tables import RowKind, Table, header_key, side_of
from .drafts import moved_if_taken
from .files import MappingError, parse_mapping
from .layouts import Layout, recognise
from .model import Mapping

log = logging.getLogger("factstore")

ATTRIBUTE = "catalogue/mapping"
_HEADERS = "# Headers: "
_SIGN_ROWS = 200

# Newest first. The document of a reverted load stays while a link cites it, and its mapping must not.
_TEXTS = f"""
    select v from "{ATTRIBUTE}" kept
    where exists (select from "document/hash" where e = kept.e)
      and exists (select from factstore.readings
                  where source = kept.e and series is not null and tx not in (select factstore.voided()))
    group by v order by max(tx) desc
"""


def as_remembered(store: Store, layout: Layout, notes: list[str]) -> str | None:
    """The mapping's text, under a comment with the table's headers. None if the store can't keep it."""
    keys = sorted(set(filter(None, layout.table.keys)))
    text = f"{_HEADERS}{json.dumps(keys, ensure_ascii=False)}\n{layout.mapping.text}"
    if ATTRIBUTE not in store.attributes():
        notes.append(f"For the store to remember mappings, run: factstore install {store.name} catalogue")
    elif store.check([{"e": "tmp:document", "a": ATTRIBUTE, "v": text}]):
        notes.append("The store won't remember the mapping: it, or a header, seems to hold personal data.")
    else:
        return text
    return None


def remembering(store: Store, digest: str, text: str) -> list[dict[str, Any]]:
    """The facts that put the text on a document, in place of one for the same headers."""
    sql = f'select kept.v from "document/hash" hash join "{ATTRIBUTE}" kept using (e) where hash.v = %s'
    held = [one for [one] in store.rows(sql, [digest])]
    if text in held:
        return []
    stale = [one for one in held if one.partition("\n")[0] == text.partition("\n")[0]]
    fact = {"e": ("document/hash", digest), "a": ATTRIBUTE}
    return [*(fact | {"v": one, "op": "retract"} for one in stale), fact | {"v": text}]


class Remembered:
    def __init__(self, store: Store | None) -> None:
        self._kept: list[tuple[Mapping, set[str]]] = []
        for [text] in store.rows(_TEXTS) if store and ATTRIBUTE in store.attributes() else ():
            first, _, toml = text.partition("\n")
            try:
                self._kept.append((parse_mapping(toml), set(json.loads(first.removeprefix(_HEADERS)))))
            except (MappingError, ValueError, TypeError):
                log.warning("A mapping that the store remembers cannot be read, and is passed over.")

    @property
    def every_version(self) -> list[Mapping]:
        return [mapping for mapping, _ in self._kept]

    @property
    def mappings(self) -> list[Mapping]:
        """The newest under each name."""
        return list({mapping.name: mapping for mapping in reversed(self.every_version)}.values())

    def recognise(
        self, table: Table, wanted: Callable[[Mapping], bool] = lambda mapping: True
    ) -> Layout | None:
        """The newest mapping for these headers. Failing that, one for a few more or fewer."""
        keys = set(filter(None, table.keys))
        for mapping, known in sorted(self._kept, key=lambda kept: len(kept[1] ^ keys)):
            further = [header for header in table.headers if header and header_key(header) not in known]
            is_alike = 2 * len(further) <= len(known) and not any(
                changes_amounts(words_of(h)) for h in further
            )
            layout = recognise(table, [mapping]) if is_alike and wanted(mapping) else None
            if layout and not (further and _holds_signs(table, further)):
                return layout
        return None

    def place(self, draft: Layout, registered: ByName[str, Attribute], notes: list[str]) -> Layout:
        """A draft as this store takes it: beside other layouts of its name, and with the key that its own has."""
        mapping, table = draft.mapping, draft.table
        earlier = self.recognise(table, lambda other: other.draft and other.name == mapping.name)
        if earlier is None:
            moved = moved_if_taken(mapping, registered)
            if moved is not mapping:
                notes.append(f"Another layout is called {mapping.name}, so this one is {moved.name}.")
            return Layout(moved, table)
        if _key_of(earlier.mapping) == _key_of(mapping):
            return draft
        notes.append(
            f"Earlier files of {mapping.name} were loaded under another key, so it was read with their mapping, "
            "and its rows don't count twice. To change the key, revert those files first."
        )
        return earlier


def _holds_signs(table: Table, headers: list[str]) -> bool:
    """Whether one of these columns says debit or credit, whatever it is called."""
    rows = [row.cells for row in islice(table.rows(), _SIGN_ROWS) if row.kind is RowKind.RECORD]
    for index in map(table.headers.index, headers):
        sides = [side_of(cells[index]) for cells in rows if cells[index].strip(" -")]
        if 2 * sides.count(None) < len(sides):
            return True
    return False


def _key_of(mapping: Mapping) -> list[str]:
    record = mapping.record
    return [record.key, *map(header_key, record.fingerprint or record.values[record.key].columns)]
