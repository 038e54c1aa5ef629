"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import factstore

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

    import typer


class CatalogueHooks:
    @factstore.hookspec
    def catalogue_mappings(self) -> "Iterable[Traversable] | None":
        """Return mapping files, for `factstore catalogue` to recognise exports by."""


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


@factstore.hookimpl(optionalhook=True)
def explorer_attributes() -> Iterable[tuple[str, str]]:
    return [("catalogue/link_rule", "hidden")]  # catalogue/matched_by says the same in words


@factstore.hookimpl
def register_tools() -> Iterable["factstore.Tool"]:
    from ._profile.tool import PROFILE_EXPORT
    from ._tool import CATALOGUE_EXPORT

    return [PROFILE_EXPORT, CATALOGUE_EXPORT]
