"""The MCP tools that write statements."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import BaseModel, Field, WithJsonSchema

from factstore import Tool, ToolContext

from ._reading_tools import Which, open_which

_LOOKUP = {"type": "array", "items": {}}
_STATEMENT = {
    "type": "object",
    "properties": {
        "e": {"anyOf": [{"type": "integer"}, {"type": "string"}, _LOOKUP]},
        "a": {"type": "string"},
        "v": {"anyOf": [{"type": "string"}, {"type": "integer"}, {"type": "boolean"}, _LOOKUP]},
        "quote": {"type": "string"},
        "confidence": {"type": "number"},
        "page": {"type": "integer"},
        "valid_from": {"type": "string"},
    },
    "required": ["e", "a", "v", "quote"],
}


class RecordArguments(Which):
    statements: list[Annotated[Any, WithJsonSchema(_STATEMENT)]]
    restore: Annotated[bool, Field(description="Record again what was withdrawn.")] = False


def _record(context: ToolContext, given: RecordArguments) -> dict[str, Any]:
    from ._statements.record import record

    result = record(
        context.store,
        open_which(context, given),
        given.statements,
        issued_at=given.issued_at,
        timezone=given.timezone,
        day_first=given.day_first,
        restore=given.restore,
    )
    answer: dict[str, Any] = {"tx": result.tx, "document": result.document, "issued_at": result.issued_at}
    for status in ("recorded", "known", "withdrawn"):
        answer[status] = sum(one.status == status for one in result.statements)
    worth_a_look = [
        one for one in result.statements if one.basis not in ("quoted", "ocr") or not one.is_current
    ]
    listed = result.statements if len(result.statements) <= 20 else worth_a_look[:50]
    return (
        answer
        | {"statements": list(map(asdict, listed))}
        | ({"notes": result.notes[:20]} if result.notes else {})
    )


class WithdrawArguments(BaseModel):
    statements: list[int]


def _withdraw(context: ToolContext, given: WithdrawArguments) -> dict[str, Any]:
    from ._statements.withdraw import withdraw

    return {"tx": withdraw(context.store, given.statements)}


TOOLS = [
    Tool(
        "record_statements",
        "Record one document, as facts (e, a, v) that each have a quote. Prefer record_documents.",
        RecordArguments,
        _record,
        reads_files=True,
    ),
    Tool(
        "withdraw_statements",
        "Withdraw misreadings, by the statement IDs that why gives. Not for what a document really said, "
        "which a later one outdates by itself.",
        WithdrawArguments,
        _withdraw,
    ),
]
