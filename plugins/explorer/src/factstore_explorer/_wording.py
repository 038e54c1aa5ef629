"""Values and entities in words. Nothing here makes markup: the templates escape all of it."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import unquote


class Name(NamedTuple):
    """What to call an entity, and the attribute that this comes from."""

    text: str
    attribute: str | None = None
    title: str | None = None


def name_from(e: int, values: Mapping[str, str], keys: Mapping[str, int], locations: Iterable[str]) -> Name:
    if "fs/at" in values:
        return Name(f"Transaction {e}")
    if url := values.get("document/url"):
        location = next(filter(None, map(values.get, locations)), None)
        return Name(_document_name(url, location), "document/url")
    # A hash or a long ID says least to a person.
    held = sorted((len(values[key]) >= 40, keys[key], len(values[key]), key) for key in keys if key in values)
    title = next((value for ident, value in sorted(values.items()) if ident not in keys), None)
    if title and (not held or held[0][0]):
        return Name(title)
    return Name(values[held[0][-1]], held[0][-1], title) if held else Name(f"Entity {e}")


def _document_name(url: str, location: str | None) -> str:
    """A message's own URL is only a hash or an ID, so it goes by the file that it was found in."""
    place = location or url
    if not place.startswith("file:"):
        return url
    name = unquote(place.partition("#")[0].rpartition("/")[2])
    part = re.match("urn:factstore:([a-z]+):", url)
    if part and name.startswith("*"):  # masked, since it may name a person
        return f"{part[1]} {url[part.end() :][:6]}"
    return f"{part[1]} in {name}" if part else name


def shown(value: object, most: int = 2000) -> str:
    if isinstance(value, datetime) and value.tzinfo:
        return f"{value.astimezone(UTC).replace(tzinfo=None).isoformat(' ', 'seconds')} UTC"
    if isinstance(value, bool):
        return str(value).lower()
    text = "" if value is None else format(value, "f") if isinstance(value, Decimal) else str(value)
    return text if len(text) <= most else f"{text[:most]}… ({len(text):,} characters)"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"
