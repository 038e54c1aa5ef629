"""Stops a load that would drop what is written beside its amounts, where that changes their meaning."""

from .._tables import TableError
from .recipe import Recipe


def check_marks(recipe: Recipe) -> None:
    """Call it once the rows are read."""
    layout, statement = recipe.layout, recipe.mapping.statement
    values = [pair for entity in recipe.mapping.entity.values() for pair in entity.values.items()]
    has_currency = any(
        value.columns and (value.read_as == "currency" or ident.endswith("currency"))
        for ident, value in values
    )
    for ident, value in values:
        for column in value.columns:
            index = layout.index(column)
            marks = set() if index is None else recipe.marks[index]
            if len(currencies := sorted({mark for mark, _ in marks if mark})) > 1 and not has_currency:
                raise TableError(
                    f"Column {column!r} mixes currencies ({', '.join(currencies[:5])}), and the mapping keeps "
                    f'none. Add a value such as {{ column = "{column}", read_as = "currency" }} to it.'
                )
            is_plain_amount = statement and ident == statement.amount and not (value.sign or value.debit)
            if is_plain_amount and {side for _, side in marks} == {"credit", None}:
                raise TableError(
                    f"Column {column!r} marks only some amounts CR, so the others seem to be debits. "
                    f'Add sign = "{column}", minus = [""] to its value in the mapping.'
                )
