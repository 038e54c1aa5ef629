"""Every extension point. A plugin is a module in the entry-point group `factstore` that implements
some of these with `@factstore.hookimpl`; docs/plugins.md has an example of each.

The module is imported at every start, `--help` included, so it should import anything heavy inside
its hooks. The `register_*` hooks are called once, never per fact.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from . import hookspec

if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from importlib.resources.abc import Traversable
    from pathlib import Path

    import typer

    import factstore


@hookspec
def register_validators() -> "Iterable[factstore.Validator]":
    """Return checks on attributes' values. They run on every write through the SDK, CLI or MCP server."""


@hookspec
def register_personal_data_rules() -> "Iterable[factstore.PersonalDataRule]":
    """Return rules that keep personal data out of values and lookup keys."""


@hookspec(firstresult=True)
def personal_data_switch() -> "factstore.PersonalDataSwitch | None":
    """Name the attribute by which an owner exempts another from the personal-data rules."""


@hookspec
def register_tools() -> "Iterable[factstore.Tool]":
    """Return MCP tools."""


@hookspec
def register_packs() -> "Iterable[Traversable]":
    """Return folders that hold a manifest.json. A plugin that is such a package needs no hook."""


@hookspec
def register_commands(cli: "typer.Typer") -> None:
    """Add commands to the CLI. `factstore.cli` has the shared options."""


@hookspec
def register_hookspecs() -> Iterable[object]:
    """Return modules or classes of further hooks, marked with `@factstore.hookspec`.

    Call them through `factstore.plugin_manager().hook`.
    """


@hookspec(firstresult=True)
def rewrite_for_known_at(store: "factstore.Store", sql: str, known_at: datetime) -> str | None:
    """Return SQL that answers `sql` from what was known at that instant, or None for the kernel's answer from claims.

    While it runs, the views in `current` and `history` refuse to be read, so whatever the rewrite
    misses is an error and not today's answer. `factstore.log` and `factstore.transactions` work.
    """


@hookspec
def annotate_entity(store: "factstore.Store", entity: "factstore.Entity") -> None:
    """Add to the `notes` of an entity's values before `entity` returns it."""


@hookspec
def name_entities(store: "factstore.Store", entities: Sequence[int], as_of: int) -> Iterable[tuple[int, str]]:
    """For `names`: return pairs of an entity and a short name, for those of these entities that are yours."""


@hookspec
def extend_excision(
    reader: "factstore.Reader", entity: int, attributes: Sequence[str] | None
) -> "Iterable[factstore.Erasure]":
    """Return what must be erased along with this, in the same transaction.

    If something read through `reader` changes before the excision, the hook is called again.
    """


@hookspec
def find_mentions(
    store: "factstore.Store", going: "Sequence[factstore.ToErase]"
) -> Iterable[Mapping[str, object]]:
    """For an excision's preview: the `e` and `title` of each document that stays and speaks of what goes."""


@hookspec
def drop_erased(store: "factstore.Store") -> None:
    """Remove what has been excised from your files. Called after an excision, and before a backup copies them."""


@hookspec
def after_install(store: str) -> None:
    """This process has installed packs into the store of that name."""


@hookspec
def check_store(store: "factstore.Store") -> "Iterable[factstore.Finding]":
    """Return findings for `doctor`. It is called for every store in this format, with or without your pack."""


@hookspec
def find_duplicates(reader: "factstore.Reader", entity: int) -> Iterable[int]:
    """Return the other entities that stand for the same thing, for an excision with `duplicates`."""


@hookspec
def suggest_duplicates(store: "factstore.Store", kind: str | None) -> Iterable[Mapping[str, object]]:
    """For `Store.suggest_duplicates`: return pairs of entities that may be one, of that kind or of any."""


@hookspec
def extend_revert(store: "factstore.Store", reversal: "factstore.Reversal") -> "Iterable[factstore.Fact]":
    """Return facts that the revert must hold. Each takes the place of any planned for the same value.

    For a one-valued attribute, that is any planned for the same entity and attribute.
    """


@hookspec
def after_revert(store: "factstore.Store", result: "factstore.RevertResult") -> None:
    """A revert has been written. Work out again whatever you had derived from what it took away.

    A key that the revert left only for the sake of values that you retract here goes afterwards.
    """


@hookspec
def find_sources(store: "factstore.Store", path: "Path") -> Iterable[int]:
    """Return the entities that stand for this file or the documents in it, for a revert of a file."""


@hookspec
def verify_tables(store: "factstore.Store", repair: bool) -> Mapping[str, int]:
    """Compare your derived tables with the facts, and return how many rows are wrong in each `schema.table`.

    With `repair`, also mend them. It is called for every store, with or without your pack.
    """


@hookspec(firstresult=True)
def provide_admin_dsn() -> str | None:
    """Return an admin connection string, for when the user has named no server."""


@hookspec(firstresult=True)
def start_server(host: str, port: int) -> bool | None:
    """A connection failed. If this server is yours to start, start it and return True."""


@hookspec(firstresult=True)
def upgrade_store(host: str, port: int, store: str) -> bool | None:
    """A store in an earlier format is being opened. If it is yours to upgrade, do so and return True."""


@hookspec(firstresult=True)
def provide_test_server(folder: "Path") -> "AbstractContextManager[str] | None":
    """For the pytest fixtures: a throw-away server under `folder`, which gives its admin connection string."""
