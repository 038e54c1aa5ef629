"""Parsing in a worker, with its refusal worded like any other."""

from collections.abc import Callable
from typing import TypeVar

from factstore_formats import TooCostly, run_isolated

from .._document import UnreadableDocument

Result = TypeVar("Result")

# Up to this size, text that holds nothing compressed can cost little, and a mailbox has thousands of such mails.
_HARMLESS_BYTES = 200_000


class Exhausted(UnreadableDocument):
    """The worker ran out of time or memory, which may not happen on another try."""


def isolated(parse: Callable[..., Result], content: bytes, *arguments: object, seconds: float = 0) -> Result:
    try:
        return run_isolated(parse, content, *arguments, size=len(content), seconds=seconds)
    except TooCostly as error:
        raise Exhausted(f"It {error.reason}") from None


def isolated_if_long(parse: Callable[..., Result], text: bytes, *arguments: object) -> Result:
    return parse(text, *arguments) if len(text) <= _HARMLESS_BYTES else isolated(parse, text, *arguments)
