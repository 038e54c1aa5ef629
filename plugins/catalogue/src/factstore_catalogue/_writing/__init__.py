"""From batches of records to transactions: what an export claims, and what was refused."""

from .exports import Citation, Export, Exports
from .overlap import write_all
from .turn import Turn
from .writer import DocumentErased, Writer

__all__ = ["Citation", "DocumentErased", "Export", "Exports", "Turn", "Writer", "write_all"]
