"""Exports into one linked index.

report = factstore_catalogue.load(store, "exports/")
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._load import load
    from ._mapping import MappingError
    from ._report import Doubt, FileReport, Linked, Problem, Report
    from ._tables import TableError

__all__ = ["Doubt", "FileReport", "Linked", "MappingError", "Problem", "Report", "TableError", "load"]

_HOMES = {"MappingError": "_mapping", "TableError": "_tables", "load": "_load"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imported on first use, because every run of the CLI loads this package."""
        if name not in __all__:
            raise AttributeError(f"module 'factstore_catalogue' has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES.get(name, '_report')}", __name__), name)
