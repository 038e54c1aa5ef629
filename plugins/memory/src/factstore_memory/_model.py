"""What is remembered: entities, typed links between them, and memories in six layers."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Any, Literal

from factstore import FactstoreError

PACK = "factstore-memory"
KINDS = ("person", "company", "project", "concept", "file", "other")
LAYERS = ("goal", "context", "emotion", "implementation", "caveat", "learning")
# These tell of an occasion. The other layers hold statements that stand until they are corrected.
EPISODIC_LAYERS = ("context", "emotion", "implementation")
NAMES_OF_THE_USER = ("user", "the user", "me")

CONTENT_CHARACTERS = 20_000
NAME_CHARACTERS = 500

_ALIASES = {
    "goal": "why intent target",
    "context": "background reason situation timing",
    "emotion": "tone mood feeling",
    "implementation": "how impl tried attempt success failure",
    "caveat": "warning rule pitfall pain dont",
    "learning": "decision insight learned growth",
}
_LAYER_OF = {
    name + plural: layer
    for layer, aliases in _ALIASES.items()
    for name in (layer, *aliases.split())
    for plural in ("", "s")
}


class MemoryRefused(FactstoreError):
    """A call about memories was refused, and nothing was changed."""

    def details(self) -> dict[str, Any]:
        return {"ok": False, "error": str(self)}


@dataclass(frozen=True)
class Entity:
    """Something to keep memories about.

    It is found by `key`, else by kind and name in any case, else created. Namesakes with different
    keys are different entities.
    """

    name: str
    kind: str
    key: str | None = None


@dataclass(frozen=True)
class Link:
    """A typed link, read as a sentence: Link(ana, "works_at", acme)."""

    source: Entity
    relation: str
    target: Entity


@dataclass(frozen=True)
class Memory:
    """A memory to store. Secrets in its texts are redacted on the way.

    `content` is text, or a mapping that is stored as JSON. `occurred_at` needs a time zone.
    `supersedes` holds the IDs of the memories that this one corrects. `done` is for goals.
    `project` is the `project_key` of where it was written, or "user" if it holds everywhere. Without one it belongs
    to the project that it is about, else to the user.
    `facts` gives the values of further attributes, by ident, for a memory that is new. A set is many values.
    """

    entity: Entity
    layer: str
    content: str | Mapping[str, Any]
    _: KW_ONLY
    importance: float | None = None
    thread: str | None = None
    occurred_at: datetime | None = None
    source: str | None = None
    protected: bool = False
    done: bool | None = None
    supersedes: Sequence[int] = ()
    links: Sequence[Link] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    project: str | None = None


Status = Literal["created", "duplicate", "updated", "restored", "superseded", "forgotten", "erased"]


@dataclass(frozen=True)
class Remembered:
    """What became of one memory. The IDs are None only if it is `erased`. `redacted` says that it has a mask.

    created     it is new
    duplicate   it was there already
    updated     it was there, and its importance, protection, `done` or `supersedes` changed
    restored    it had been forgotten or superseded, and is back
    superseded  it was corrected by the memory `superseded_by`, and stays so
    forgotten   it was forgotten, and stays so
    erased      it or its entity was excised, and cannot be stored again
    """

    memory_id: int | None
    entity_id: int | None
    status: Status
    superseded_by: int | None = None
    redacted: bool = False


def layer_named(name: str) -> str:
    """The layer that a name or an alias, such as "warning", stands for."""
    if layer := _LAYER_OF.get(name.strip().lower().replace("'", "")):
        return layer
    raise MemoryRefused(f"There is no layer {name[:40]!r}. Use one of: {', '.join(LAYERS)}.")
