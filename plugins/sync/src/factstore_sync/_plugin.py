"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

import factstore

if TYPE_CHECKING:
    from pathlib import Path

    import typer


class SyncHooks:
    @factstore.hookspec
    def sync_files(
        self,
        store: "factstore.Store",
        files: "MutableMapping[Path, dict[str, Any]]",
        options: Mapping[str, Any],
        progress: Callable[[str, float], object],
        save: Callable[[], object],
    ) -> list[tuple[str, str]] | None:
        """Load the files that are yours, and delete them from `files`, which the next plugin then gets.

        Return pairs of `changed`, `waiting` or `problems`, and a sentence. Each file has a dict that lasts while the
        file is unchanged: keep JSON there under your plugin's name, or say `why_left`. `save()` writes the dicts now.
        `options` has `timezone`, `day_first`, and `since`: the newest transaction when the run began.
        """


@factstore.hookimpl
def register_hookspecs() -> Iterable[object]:
    return [SyncHooks]


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._command import sync

    cli.command()(sync)


@factstore.hookimpl
def drop_erased(store: "factstore.Store") -> None:
    from ._folder import forget_all

    forget_all(store)  # the notes have files' names
