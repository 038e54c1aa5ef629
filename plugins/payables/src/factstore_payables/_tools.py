"""The tools as a client sees them. Their work is imported at the first call."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from factstore import Tool, ToolContext
from factstore.replies import LIST_CHARACTERS, first_that_fit, size_of, to_json

_INVOICES = 40


class DueArguments(BaseModel):
    party: str | None = None
    on: str | None = None
    within_days: Annotated[int, Field(ge=0)] | None = None


class OwedArguments(BaseModel):
    party: str | None = None
    on: str | None = None
    currency: str | None = None


def _fitted(answer: dict[str, Any], *lists: str) -> dict[str, Any]:
    """Without what is empty, and with its lists cut to one reply. The totals count everything."""
    kept = {
        name: value for name, value in answer.items() if (value or name == "totals") and name not in lists
    }
    for place, name in enumerate(lists):
        room = (LIST_CHARACTERS - size_of(to_json(kept))) // (len(lists) - place)
        kept[name] = first_that_fit(answer[name], room)
        if more := len(answer[name]) - len(kept[name]) + answer.get(f"more_{name}", 0):
            kept |= {f"more_{name}": more, "note": "Totals count everything. Give party to see the rest."}
    return kept


def _owed(context: ToolContext, given: OwedArguments) -> dict[str, Any]:
    from ._owed import owed

    return _fitted(owed(context.store, **given.model_dump(), limit=_INVOICES), "parties")


def _due(context: ToolContext, given: DueArguments) -> dict[str, Any]:
    from ._due import due

    answer = due(context.store, within=given.within_days, party=given.party, on=given.on, limit=_INVOICES)
    return _fitted(answer, "contracts", "invoices")


TOOLS = [
    Tool(
        "owed",
        "Open invoices after payments and credit notes, by party, with ageing and sources. totals is what we owe. "
        "on is a day; currency adds a sum at recorded rates. Pass on the warnings. Suggestions are not counted.",
        OwedArguments,
        _owed,
        read_only=True,
    ),
    Tool(
        "due",
        "Open invoices by due date, and contracts' notice and renewal dates.",
        DueArguments,
        _due,
        read_only=True,
    ),
]
