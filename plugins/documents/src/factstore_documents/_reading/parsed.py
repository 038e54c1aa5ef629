"""Files and chats as they were parsed, remembered because each page or message is asked for separately."""

from threading import Lock

from cachetools import LRUCache, cached

from .._document import UnreadableDocument
from . import formats
from .isolation import isolated, isolated_if_long
from .options import MAX_TEXT_CHARACTERS, Options


def _characters(parsed: formats.Chat | formats.Extracted) -> int:
    """Its weight in the cache. It is capped, so that even the largest file is kept."""
    texts = [parsed.text] if isinstance(parsed, formats.Extracted) else [m.text for m in parsed.messages]
    return min(MAX_TEXT_CHARACTERS, 1000 + sum(500 + len(text) for text in texts))


@cached(LRUCache(MAX_TEXT_CHARACTERS, _characters), key=lambda content, *rest: rest, lock=Lock())
def parse_file(
    content: bytes, digest: str, name: str, charset: str | None, options: Options
) -> formats.Chat | formats.Extracted:
    try:
        chat = isolated_if_long(formats.chat_messages, content, name, options)
        return chat or isolated(formats.extract, content, name, Options(charset=options.charset), charset)
    except UnreadableDocument as error:
        # The reason is shown after the file's path, so it needn't start with the name again.
        reason = str(error)
        raise type(error)(f"It{reason[len(name) :]}" if reason.startswith(f"{name} ") else reason) from None
