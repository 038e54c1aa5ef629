"""The pack's MCP tools. Every store lists them, so their descriptions are short and their results explain."""

from typing import Annotated, Any

from pydantic import BaseModel, WithJsonSchema

from factstore import Tool, ToolContext
from factstore.replies import LIST_CHARACTERS, cut, first_that_fit, plain

from ._merging import merge
from ._sorts import DISTINCT

_Entity = Annotated[int | str | list[Any], WithJsonSchema({"type": ["integer", "string"]})]


class DuplicatesArguments(BaseModel):
    kind: str | None = None


class MergeArguments(BaseModel):
    duplicate: _Entity
    survivor: _Entity
    dry_run: bool = False


def _duplicates(context: ToolContext, given: DuplicatesArguments) -> dict[str, Any]:
    found = context.store.suggest_duplicates(kind=given.kind)
    shown = first_that_fit(found, LIST_CHARACTERS // 4)
    note = f"These are guesses: ask the user. If two differ, transact {DISTINCT} from one to the other."
    return {"suggestions": shown, "omitted": len(found) - len(shown)} | ({"note": note} if found else {})


def _merge(context: ToolContext, given: MergeArguments) -> dict[str, Any]:
    result = merge(context.store, given.duplicate, given.survivor, dry_run=given.dry_run)
    return dict(cut(plain(result), 200))


TOOLS = (
    Tool(
        "duplicates", "Suggests entities that may be one.", DuplicatesArguments, _duplicates, read_only=True
    ),
    Tool("merge", "Makes two entities count as one. By ID, key or name.", MergeArguments, _merge),
)
