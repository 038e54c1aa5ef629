"""Values between their native form and the text that statements keep."""

import re
import unicodedata
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from factstore import Attribute

# An ID, "tmp:name", or a lookup as a tuple with its native value.
Node = int | str | tuple[str, Any]


def is_a_name(ident: str) -> bool:
    return ident.split("/")[1].split("_")[0] in ("name", "title")


def tells_apart(attribute: Attribute) -> bool:
    """Whether it is a key or a name. A title is neither, since a product's variants share it."""
    if attribute.unique == "identity":
        return attribute.type in ("string", "decimal")
    return attribute.type == "string" and is_a_name(attribute.ident) and "/title" not in attribute.ident


def native(attribute: Attribute, given: Any) -> Any:
    """From text, or from a value that `Store.check` has passed. Equal values come out equal."""
    if attribute.type == "string" and attribute.unique == "identity":
        return unicodedata.normalize("NFC", given)
    if attribute.type == "decimal":
        return Decimal(given)
    return attribute.parse(given) if isinstance(given, str) else given


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def with_part_replaced(key: str, part: str, other: str) -> str:
    """For a key that was put together from others: PO-7/2 has the part PO-7, and PO-77/2 has not."""
    return re.sub(rf"(?<![^/:]){re.escape(part)}(?![^/:])", lambda _: other, key)
