"""Which of the store's records a file's rows are, where the key alone can't be trusted to say.

All of it runs before anything is written, and raises TableError if a load would lose or double records.
"""

from .accounts import account_for, account_named
from .lookalikes import numbering_rows, refuse_lookalikes
from .statements import match_lines, refuse_other_keys

__all__ = [
    "account_for",
    "account_named",
    "match_lines",
    "numbering_rows",
    "refuse_lookalikes",
    "refuse_other_keys",
]
