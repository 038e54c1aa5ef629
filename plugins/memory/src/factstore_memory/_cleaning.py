"""Checks what a caller gives, and makes its texts fit to store."""

import json
import re
import unicodedata
from dataclasses import replace

from ._model import (
    CONTENT_CHARACTERS,
    KINDS,
    NAME_CHARACTERS,
    Entity,
    Link,
    Memory,
    MemoryRefused,
    layer_named,
)
from ._redaction import redact

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Without what Postgres cannot hold."""
    return _HALF_A_CHARACTER.sub("\ufffd", text.replace("\0", ""))


def clean_text(argument: str, text: str, most: int = NAME_CHARACTERS) -> str:
    if len(text) > most:
        raise MemoryRefused(
            f"{argument} has {len(text):,} characters, and takes at most {most:,}. Shorten it."
        )
    if cleaned := storable(redact(storable(text).strip())):
        return cleaned
    raise MemoryRefused(f"{argument} is blank. Give some text.")


def clean_name(argument: str, name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", clean_text(argument, name)).split())


def _optional(argument: str, text: str | None, most: int = NAME_CHARACTERS) -> str | None:
    return unicodedata.normalize("NFC", clean_text(argument, text, most)) if text and text.strip() else None


def clean_key(key: str | None) -> str | None:
    return _optional("entity_key", key)


def clean_entity(entity: Entity) -> Entity:
    kind = entity.kind.strip().lower()
    if kind not in KINDS:
        raise MemoryRefused(f"There is no entity kind {kind[:40]!r}. Use one of: {', '.join(KINDS)}.")
    return Entity(clean_name("entity_name", entity.name), kind, clean_key(entity.key))


def clean_link(link: Link) -> Link:
    relation = clean_name("relation", link.relation).lower().replace(" ", "_")
    return Link(clean_entity(link.source), relation, clean_entity(link.target))


def clean_memory(memory: Memory) -> Memory:
    layer, content = layer_named(memory.layer), memory.content
    if not isinstance(content, str):
        content = json.dumps(dict(content), ensure_ascii=False, default=str) if content else ""
    if memory.importance is not None and not 0 <= memory.importance <= 1:
        raise MemoryRefused(f"importance runs from 0 to 1, and cannot be {memory.importance}.")
    if memory.done and layer != "goal":
        raise MemoryRefused(f"Only a goal can be done, and this memory's layer is {layer}.")
    if memory.occurred_at and memory.occurred_at.utcoffset() is None:
        raise MemoryRefused("occurred_at needs a time zone.")
    return replace(
        memory,
        entity=clean_entity(memory.entity),
        layer=layer,
        content=clean_text("content", content, CONTENT_CHARACTERS),
        thread=_optional("thread", memory.thread),
        source=_optional("source", memory.source, CONTENT_CHARACTERS),
        links=[clean_link(link) for link in memory.links],
    )
