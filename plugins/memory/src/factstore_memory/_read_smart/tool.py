"""The MCP tool."""

from typing import Any

from pydantic import BaseModel, Field

import factstore

from .reader import Reader

_DESCRIPTION = (
    "Read a text file that you may need again. The first call gives its text. Later calls give `unchanged`, or "
    "a unified diff against the text as you last had it, labelled with the enclosing function or heading. "
    "A long file comes in pages: follow next_page. Always pass version."
)


class Arguments(BaseModel):
    path: str = Field(min_length=1, description="The file: absolute, or relative to the project.")
    version: str | None = Field(
        None, description='From your last reply for this file. "none" if you have none, or it was cut.'
    )
    reader: str | None = Field(None, description="Not needed with version.")
    force: bool = Field(False, description="Give the whole text, as when you no longer have it.")
    page: int = Field(1, ge=1, description="A reply's next_page.")
    charset: str | None = Field(None, description="In place of a wrong guess.")


def read_smart(context: factstore.ToolContext, arguments: Arguments) -> dict[str, Any]:
    reader: Reader = context.state.setdefault("memory.reader", Reader())
    path = context.path(arguments.path)
    who = None if arguments.reader is None else reader.identify(arguments.reader)
    reply = reader.read(path, reader=who, **arguments.model_dump(exclude={"path", "reader"}))
    return reply if who is None else {"reader": who} | reply


TOOLS = [factstore.Tool("read_smart", _DESCRIPTION, Arguments, read_smart, read_only=True, reads_files=True)]
