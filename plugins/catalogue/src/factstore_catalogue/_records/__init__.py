"""From a table's rows to records, in two passes and without the store's facts.

The first pass (scan.py) reads every cell that the mapping uses (cells.py) and sorts the rows by key on disk.
So a file that can't be read fails before anything is written, and the order of its rows means nothing.
The second (build.py) turns each key's rows into entities, as the recipe (recipe.py) says.
"""

from .attributes import attributes_for
from .build import Batch, Builder, Thing
from .fingerprints import content_of
from .recipe import ACCOUNT, Field, Kind, Lookup, Recipe
from .scan import Scan

__all__ = [
    "ACCOUNT",
    "Batch",
    "Builder",
    "Field",
    "Kind",
    "Lookup",
    "Recipe",
    "Scan",
    "Thing",
    "attributes_for",
    "content_of",
]
