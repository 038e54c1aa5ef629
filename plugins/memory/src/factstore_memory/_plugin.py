"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import factstore

if TYPE_CHECKING:
    import typer


@factstore.hookimpl
def register_tools() -> Iterable["factstore.Tool"]:
    from . import _tools
    from ._capture import tools as capture
    from ._read_smart import tool as read_smart

    return [*_tools.TOOLS, *capture.TOOLS, *read_smart.TOOLS]


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from . import _commands

    _commands.register(cli)


@factstore.hookimpl(optionalhook=True)
def explorer_pages(store: "factstore.Store") -> dict[str, object]:
    from ._model import PACK
    from ._page import page

    return {"Memory": page} if PACK in store.packs() else {}


@factstore.hookimpl(optionalhook=True)
def explorer_links(
    store: "factstore.Store", entity: int, as_of: int
) -> list[tuple[str, str, dict[str, int]]]:
    from ._page import links

    return links(store, entity, as_of)


@factstore.hookimpl(optionalhook=True)
def explorer_attributes() -> list[tuple[str, str]]:
    hashes = [
        (f"{kind}/hash", "internal") for kind in ("memory", "memory_entity", "memory_link", "memory_edit")
    ]
    names = ("memory/content", "memory_entity/name", "memory_link/relation", "memory_edit/path")
    return [*hashes, *((ident, "name") for ident in names)]


@factstore.hookimpl
def verify_tables(store: "factstore.Store", repair: bool) -> dict[str, int]:
    from ._search.verifying import wrong_rows

    return wrong_rows(store, repair)


@factstore.hookimpl
def extend_excision(
    reader: "factstore.Reader", entity: int, attributes: Sequence[str] | None
) -> Iterable["factstore.Erasure"]:
    from ._excision import further_erasures

    return further_erasures(reader, entity, attributes)


@factstore.hookimpl
def find_mentions(store: "factstore.Store", going: "Sequence[factstore.ToErase]") -> list[dict[str, object]]:
    from ._excision import memories_quoting

    return memories_quoting(store, going)
