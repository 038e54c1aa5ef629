"""Documents into checked statements.

for document in factstore_documents.read("mail/"):
    factstore_documents.record(store, document, [
        {"e": ["po/number", "PO-7"], "a": "po/etd", "v": "2026-05-10", "quote": "ETD is now 10 May"},
    ])
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._document import Document, UnreadableDocument
    from ._reading import open_document, read
    from ._reading.disk import OnSkip
    from ._statements.given import Problem, StatementsRefused
    from ._statements.record import Outcome, Recorded, record
    from ._statements.sources import disagreements
    from ._statements.withdraw import withdraw

__all__ = [
    "Document",
    "OnSkip",
    "Outcome",
    "Problem",
    "Recorded",
    "StatementsRefused",
    "UnreadableDocument",
    "disagreements",
    "open_document",
    "read",
    "record",
    "withdraw",
]

# Imported on first use, because every run of the CLI loads this package.
_HOMES = {
    "Document": "_document",
    "UnreadableDocument": "_document",
    "open_document": "_reading",
    "read": "_reading",
    "OnSkip": "_reading.disk",
    "Problem": "_statements.given",
    "StatementsRefused": "_statements.given",
    "Outcome": "_statements.record",
    "Recorded": "_statements.record",
    "record": "_statements.record",
    "disagreements": "_statements.sources",
    "withdraw": "_statements.withdraw",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'factstore_documents' has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
