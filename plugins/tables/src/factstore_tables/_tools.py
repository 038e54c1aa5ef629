"""The MCP tool `ask`."""

from typing import Any

from pydantic import BaseModel

from factstore import Tool, ToolContext
from factstore.replies import query_reply

from ._questions import ask, questions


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


ASK = Tool(
    "ask",
    "Run a saved question by name, as query would. With no name, list them, with their params' defaults.",
    AskArguments,
    _ask,
    read_only=True,
    pack="factstore-core",
)
