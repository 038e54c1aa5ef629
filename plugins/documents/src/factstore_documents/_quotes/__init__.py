"""Whether a quote stands in a document, and whether a value can be read from it."""

from ._clauses import is_wrap
from ._source import Source
from ._types import Context, Place, Reading

__all__ = ["Context", "Place", "Reading", "Source", "is_wrap"]
