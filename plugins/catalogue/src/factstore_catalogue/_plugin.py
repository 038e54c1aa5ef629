"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

import factstore

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable
    from pathlib import Path

    import typer


class CatalogueHooks:
    @factstore.hookspec
    def catalogue_mappings(self) -> "Iterable[Traversable] | None":
        """Return mapping files, for `factstore catalogue` to recognise exports by."""

    @factstore.hookspec
    def catalogue_formats(
        self,
    ) -> Iterable[tuple[Callable[[str], object], Callable[[str], Mapping[str, Any]]]] | None:
        """Return a pair of functions for each text format that you can turn into a table.

        The first tells from the start of a file's text whether it is in that format. The second, which runs in a
        worker, takes all the text and returns the `format`'s name, `headers`, `rows` of text, `notes` and `problems`.
        It raises ValueError, with the cause and the fix, for a file that it can't read.
        """


@factstore.hookimpl
def register_hookspecs() -> Iterable[object]:
    return [CatalogueHooks]


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._command import catalogue
    from ._profile.command import profile

    cli.command()(profile)
    cli.command()(catalogue)


@factstore.hookimpl
def extend_revert(store: "factstore.Store", reversal: "factstore.Reversal") -> Iterable["factstore.Fact"]:
    from ._reverting import require_claims_for_exports

    require_claims_for_exports(store, reversal)
    return []


@factstore.hookimpl
def after_revert(store: "factstore.Store", result: "factstore.RevertResult") -> None:
    from ._reverting import has_exports

    if has_exports(store):
        from ._relinking import link_again

        link_again(store, result)


@factstore.hookimpl(optionalhook=True, tryfirst=True)
def sync_files(
    store: "factstore.Store",
    files: "MutableMapping[Path, dict[str, Any]]",
    options: Mapping[str, Any],
    progress: Callable[[str, float], object],
    save: Callable[[], object],
) -> list[tuple[str, str]]:
    from ._syncing import sync_exports

    return sync_exports(store, files, options, progress, save)


@factstore.hookimpl(optionalhook=True)
def payables_statements(store: "factstore.Store") -> list[dict[str, Any]]:
    from ._mapping.statements import statement_layouts

    return list(statement_layouts(store))


@factstore.hookimpl(optionalhook=True)
def explorer_attributes() -> Iterable[tuple[str, str]]:
    return [("catalogue/link_rule", "hidden")]  # catalogue/matched_by says the same in words


@factstore.hookimpl
def register_tools() -> Iterable["factstore.Tool"]:
    from ._profile.tool import PROFILE_EXPORT
    from ._tool import CATALOGUE_EXPORT

    return [PROFILE_EXPORT, CATALOGUE_EXPORT]


@factstore.hookimpl(optionalhook=True)
def review_items(store: "factstore.Store", kind: str | None) -> Iterable[dict[str, Any]]:
    from ._reverting import has_exports

    if kind not in (None, "link") or not has_exports(store):
        return ()
    from ._reviewing import unlinked_items

    return unlinked_items(store)


@factstore.hookimpl(optionalhook=True)
def review_contested(store: "factstore.Store") -> Iterable[tuple[str, None]]:
    from ._reverting import has_exports

    if not has_exports(store):
        return ()
    from ._reviewing import contested

    return contested(store)
