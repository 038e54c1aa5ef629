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
        "page": {"type": "integer", "description": "For a reading from a scanned page."},
        "valid_from": {
            "type": "string",
            "description": "The date from which the value holds, if the quote gives one.",
        },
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
        """Record what one document says, all or none. Use this, not transact, for anything read from a document. \
A statement is a fact (e, a, v as in transact) plus quote: the document's exact words that state the value. An \
invented quote, or a value that the quote doesn't state, is refused. If you worked the value out ("two weeks later", \
a status), give a confidence below 1. Record confirmations too; an empty list marks the document as read. Order \
doesn't matter and repeats write nothing: the latest-issued statement is current. Afterwards entity shows each \
value's passages, query takes known_at, and the views documents.statements and documents.disagreements list them.""",
        RecordArguments,
        _record,
        reads_files=True,
    ),
    Tool(
        "withdraw_statements",
        "Withdraw misreadings, by the statement IDs that record_statements and entity give. They then count nowhere, "
        "and each value goes back to what the other sources say. Not for what a document really said, "
        "which a later one outdates by itself.",
        WithdrawArguments,
        _withdraw,
    ),
]
