"""What plugins hand to the kernel through its hooks.

Wherever there is a `pack`, the item applies only to stores that have that pack. Left out, it is
the pack whose manifest lies beside the plugin's module; a plugin with none applies to every store.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._model.errors import FactstoreError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from .._model.results import Attribute, Fact
    from .._reading.reader import Reader
    from .._sdk.store import Store
    from .._writing.batch import Batch


@dataclass(frozen=True)
class Validator:
    """A check on the values of some attributes.

    `check_value(value)` gets each distinct asserted value, and returns None or a phrase that says
    what is allowed. `check_batch(batch)` gets every call that touches the attributes, and yields
    `(index, message)` for each fact that it refuses.

    `replaces_personal_data_rules` is for attributes that hold other attributes' values, which the
    plugin has judged as those with `Store.check`.
    """

    name: str
    attributes: Sequence[str]
    _: KW_ONLY
    check_value: Callable[[Any], str | None] | None = None
    check_batch: Callable[["Batch"], Iterable[tuple[int, str]]] | None = None
    replaces_personal_data_rules: bool = False
    pack: str | None = None


@dataclass(frozen=True)
class PersonalDataRule:
    """One kind of personal data to keep out. `what` names it in refusals: "an e-mail address".

    With `found_in(text)`, string values that hold it are refused. With `applies_to(attribute)` or
    `attributes`, the rule is narrowed to some attributes; without `found_in`, every value of those is
    refused. If the rule goes missing, the store refuses `attributes`, or else every string attribute.

    `mask(text)` puts a placeholder for each thing found. Without it, a quote that holds one is left out.
    """

    name: str
    what: str
    _: KW_ONLY
    found_in: Callable[[str], object] | None = None
    applies_to: Callable[["Attribute"], bool] | None = None
    attributes: Sequence[str] | None = None
    pack: str | None = None
    mask: Callable[[str], str] | None = None


@dataclass(frozen=True)
class PersonalDataSwitch:
    """The boolean attribute that, true on an attribute's own entity, exempts it from the rules.

    `advice` ends each refusal; `{store}` and `{attribute}` in it are filled in.
    """

    attribute: str
    advice: str


def _ignore_progress(done: float, total: float | None, message: str) -> None:
    pass


@dataclass(frozen=True)
class ToolContext:
    """What a tool runs with. `state` lasts as long as the client's connection.

    `roots` are the folders in which a tool marked `reads_files` may read.
    `workspace` is the folder that the client works in, for a tool marked `uses_workspace`. Over HTTP it is None.
    A long call says how far it is with `progress(done, total, message)`, where `total` may be None.
    It may do so often and from any thread. The client is told only when `done` has grown.
    """

    store: "Store"
    state: dict[str, Any] = field(default_factory=dict)
    roots: Sequence[Path] = ()
    progress: Callable[[float, float | None, str], object] = field(
        default_factory=lambda: _ignore_progress, kw_only=True
    )
    workspace: Path | None = field(default=None, kw_only=True)

    def allows(self, path: str | os.PathLike[str]) -> bool:
        """Whether the path lies inside the roots, once links are resolved. Ask for each file in a folder."""
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(root) for root in self.roots)

    def path(self, given: str) -> Path:
        """A path from a tool's arguments, with links resolved, or a FactstoreError if it is outside the roots.

        A relative one starts at the first root that has it.
        """
        try:
            wanted = Path(given).expanduser()
            inside = [Path(os.path.realpath(root / wanted)) for root in self.roots]
            inside = [path for path in inside if self.allows(path)]
        except (ValueError, RuntimeError):
            raise FactstoreError(f"{given[:200]!r} is not a path.") from None
        if not inside:
            raise FactstoreError(
                f"{given[:200]!r} is outside the folders that tools may read: "
                f"{', '.join(map(str, self.roots)) or 'none'}. The user can name others in FACTSTORE_ROOTS."
            )
        return next(filter(os.path.exists, inside), inside[0])


@dataclass(frozen=True)
class Image:
    """A picture for the model. A tool returns a list of them under `images`."""

    data: bytes = field(repr=False)
    mime_type: str = "image/png"


@dataclass(frozen=True)
class Tool:
    """An MCP tool. `run(context, arguments)` returns one JSON-like object, or raises a FactstoreError.

    `arguments` is a pydantic model. Arguments that it doesn't name are refused.
    `group` is its name in `factstore mcp --tools`: by default the plugin's, less any `factstore-` in front.
    A server on stdio calls `warm_up(store)` once, on another thread, when it first lists or runs the tool.
    """

    name: str
    description: str
    arguments: type["BaseModel"]
    run: Callable[[ToolContext, Any], Mapping[str, Any]]
    _: KW_ONLY
    read_only: bool = False
    destructive: bool = False
    reads_files: bool = False
    pack: str | None = None
    group: str | None = None
    uses_workspace: bool = False
    warm_up: Callable[["Store"], object] | None = None


@dataclass(frozen=True)
class Erasure:
    """An entity to excise: all of it, or the values of some attributes."""

    e: int
    attributes: Sequence[str] | None = None


@dataclass(frozen=True)
class Reversal:
    """A revert that is about to be written: the `transactions` that it names, and its `facts`.

    `reader` sees the store before it. If something read there changes first, the revert is planned again.
    """

    reader: "Reader"
    transactions: Sequence[int]
    facts: Sequence["Fact"]
