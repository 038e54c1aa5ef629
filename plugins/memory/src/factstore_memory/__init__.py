"""One memory for all of a person's agents.

acme = factstore_memory.Entity("Acme", "company")
factstore_memory.remember_all(store, [factstore_memory.Memory(acme, "caveat", "Pays 30 days late")])
factstore_memory.recall(store, "does Acme pay on time?")["memories"]
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._consolidate import consolidate
    from ._forget import forget
    from ._model import Entity, Link, Memory, MemoryRefused, Remembered, Status
    from ._recall import recall
    from ._redaction import redact
    from ._remember import remember_all

__all__ = [
    "Entity",
    "Link",
    "Memory",
    "MemoryRefused",
    "Remembered",
    "Status",
    "consolidate",
    "forget",
    "recall",
    "redact",
    "remember_all",
]

# Imported on first use, because every run of the CLI loads this package.
_HOMES = {
    "consolidate": "_consolidate",
    "forget": "_forget",
    "recall": "_recall",
    "redact": "_redaction",
    "remember_all": "_remember",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'factstore_memory' has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES.get(name, '_model')}", __name__), name)
