"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any

import factstore

if TYPE_CHECKING:
    from pathlib import Path
    from xml.etree.ElementTree import Element

    import typer


class DocumentsHooks:
    @factstore.hookspec(firstresult=True)
    def documents_parse(self, store: "factstore.Store", root: "Element") -> Mapping[str, Any] | None:
        """Return what a document's XML states, if you know its kind. Tags and attributes have no namespaces.

        The result has a one-line `summary`, the day it was `issued_on`, perhaps `notes`, and `statements`: tuples of
        a lookup, an attribute, a value and the element that states it. It may have `gaps`: tuples of a lookup, an
        attribute and the op `blank` or `all_parts`, which end what earlier parsed documents gave and this one lacks.
        Or else it has only what the store `needs` first, as a sentence. Raise ValueError, with the cause and the fix,
        if the XML is of your kind but faulty.
        """


@factstore.hookimpl
def register_hookspecs() -> Iterable[object]:
    return [DocumentsHooks]


@factstore.hookimpl(optionalhook=True)
def sync_files(
    store: "factstore.Store",
    files: "MutableMapping[Path, dict[str, Any]]",
    options: Mapping[str, Any],
    progress: Callable[[str, float], object],
) -> list[tuple[str, str]]:
    from ._syncing.plan import sync_documents

    return sync_documents(store, files, options, progress)


@factstore.hookimpl
def register_validators() -> Iterable["factstore.Validator"]:
    from ._statements.writing import ONLY_THROUGH_RECORD

    return [ONLY_THROUGH_RECORD]


@factstore.hookimpl
def register_tools() -> Iterable["factstore.Tool"]:
    from . import _folder_tools, _reading_tools, _statement_tools

    return [*_folder_tools.TOOLS, *_reading_tools.TOOLS, *_statement_tools.TOOLS]


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._archive_commands import archive, find, original
    from ._commands import documents
    from ._statement_commands import disagreements, withdraw

    for command in (documents, find, original, archive, disagreements, withdraw):
        cli.command()(command)


@factstore.hookimpl
def annotate_entity(store: "factstore.Store", entity: "factstore.Entity") -> None:
    from ._statements.sources import add_sources

    add_sources(store, entity)


@factstore.hookimpl
def name_entities(store: "factstore.Store", entities: Sequence[int], as_of: int) -> Iterable[tuple[int, str]]:
    from ._archive.names import names_of

    return names_of(store, entities, as_of).items()


@factstore.hookimpl(optionalhook=True)
def overview_waiting(store: "factstore.Store") -> Iterable[str]:
    from ._waiting import waiting

    return waiting(store)


@factstore.hookimpl(optionalhook=True)
def explorer_attributes() -> Iterable[tuple[str, str]]:
    from ._statements.writing import ATTRIBUTES

    yield from ((ident, "metadata") for ident in ATTRIBUTES)
    # A statement is shown with the value that it states, and not as a link to the entity.
    yield from ((f"statement/{name}", "hidden") for name in ("document", "entity", "ref", "settled"))


@factstore.hookimpl(optionalhook=True)
def explorer_passages(
    store: "factstore.Store", statements: Sequence[int], as_of: int
) -> dict[int, tuple[str, str, str]]:
    from ._statements.sources import quotes_in_context

    return quotes_in_context(store, statements, as_of)


@factstore.hookimpl(optionalhook=True)
def explorer_titles(store: "factstore.Store", entities: Sequence[int]) -> dict[int, str] | None:
    from ._archive import titles_of

    return titles_of(store, entities)


@factstore.hookimpl(optionalhook=True)
def explorer_search(store: "factstore.Store", text: str) -> list[dict[str, Any]] | None:
    from ._archive.showing import matches_at_hand

    return matches_at_hand(store, text)


@factstore.hookimpl(optionalhook=True)
def explorer_statements(store: "factstore.Store", by: str, entity: int, as_of: int) -> list[dict[str, Any]]:
    from ._statements.sources import said

    return said(store, by, entity, as_of)


@factstore.hookimpl(optionalhook=True)
def explorer_document(store: "factstore.Store", entity: int) -> dict[str, Any] | None:
    from ._archive.showing import described

    return described(store, entity)


@factstore.hookimpl(optionalhook=True)
def explorer_file(store: "factstore.Store", entity: int, page: int | None) -> tuple[bytes, str] | None:
    from ._archive.showing import file_of

    return file_of(store, entity, page)


@factstore.hookimpl(optionalhook=True)
def explorer_place(store: "factstore.Store", statement: int) -> tuple[bytes, str] | None:
    from ._archive.marking import marked_page

    image = marked_page(store, statement)
    return (image.data, image.mime_type) if image else None


@factstore.hookimpl(optionalhook=True)
def review_items(store: "factstore.Store", kind: str | None) -> Iterable[dict[str, Any]]:
    from ._statements.keys import key_items
    from ._statements.reviewing import unsure_items

    yield from key_items(store) if kind in (None, "key") else ()
    yield from unsure_items(store) if kind in (None, "value") else ()


@factstore.hookimpl(optionalhook=True)
def review_contested(store: "factstore.Store") -> Iterable[Sequence[Any]]:
    from ._statements.reviewing import contested

    return contested(store)


@factstore.hookimpl(optionalhook=True)
def review_statements(store: "factstore.Store", entity: int, attribute: str) -> list[dict[str, Any]] | None:
    from ._statements.reviewing import statements_on

    return statements_on(store, entity, attribute)


@factstore.hookimpl
def extend_excision(
    reader: "factstore.Reader", entity: int, attributes: Sequence[str] | None
) -> Iterable["factstore.Erasure"]:
    from ._statements.erasing import erased_with

    return erased_with(reader, entity, attributes)


@factstore.hookimpl
def find_mentions(store: "factstore.Store", going: "Sequence[factstore.ToErase]") -> Iterable[dict[str, Any]]:
    from ._statements.erasing import mentions

    return mentions(store, going)


@factstore.hookimpl
def drop_erased(store: "factstore.Store") -> None:
    from . import _archive
    from ._reading import cache

    _archive.drop_erased(store)
    cache.clear()


@factstore.hookimpl
def check_store(store: "factstore.Store") -> Iterable["factstore.Finding"]:
    from ._archive.upkeep import check

    return check(store)


@factstore.hookimpl
def extend_revert(store: "factstore.Store", reversal: "factstore.Reversal") -> Iterable["factstore.Fact"]:
    from ._statements.revert import require_claims_for_statements

    require_claims_for_statements(store, reversal)
    return []


@factstore.hookimpl
def after_revert(store: "factstore.Store", result: "factstore.RevertResult") -> None:
    from ._statements.revert import revert_mending

    revert_mending(store, result)


@factstore.hookimpl
def find_sources(store: "factstore.Store", path: "Path") -> Iterable[int]:
    from ._statements.sources import documents_in

    return documents_in(store, path)
