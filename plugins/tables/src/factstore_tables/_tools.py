"""The MCP tools `overview` and `ask`."""

from typing import Any

from pydantic import BaseModel

from factstore import Tool, ToolContext
from factstore.replies import query_reply

from ._overview import details, overview
from ._questions import ask, questions


class OverviewArguments(BaseModel):
    kinds: list[str] | None = None


def _overview(context: ToolContext, given: OverviewArguments) -> dict[str, Any]:
    return details(context.store, given.kinds) if given.kinds else overview(context.store)


class AskArguments(BaseModel):
    name: str | None = None
    params: dict[str, Any] | None = None
    as_of: int | str | None = None
    known_at: str | None = None


def _ask(context: ToolContext, given: AskArguments) -> dict[str, Any]:
    if given.name is None:
        listed = questions(context.store).values()
        return {
            "questions": [
                {"name": q.name, "description": q.description, "params": q.parameters} for q in listed
            ]
        }
    return query_reply(
        ask(context.store, given.name, given.params, as_of=given.as_of, known_at=given.known_at)
    )


OVERVIEW = Tool(
    "overview",
    "Call this first: the kinds of thing with their columns and counts, saved questions, and what awaits reading. "
    "With kinds, it gives those kinds' attributes, docs and newest keys, which you need for writing.",
    OverviewArguments,
    _overview,
    read_only=True,
    pack="factstore-core",
)
ASK = Tool(
    "ask",
    "Run a saved question by name, as query would. With no name, list them, with their params' defaults.",
    AskArguments,
    _ask,
    read_only=True,
    pack="factstore-core",
)
