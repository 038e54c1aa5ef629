"""From batches of records to transactions: what an export claims, and what was refused."""

from .exports import Citation, Export, Exports
from .lock import LoadLock
from .overlap import write_all
from .writer import DocumentErased, Writer

__all__ = ["Citation", "DocumentErased", "Export", "Exports", "LoadLock", "Writer", "write_all"]
