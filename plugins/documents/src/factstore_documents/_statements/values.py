"""Values between their native form and the text that statements keep."""

import unicodedata
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from factstore import Attribute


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
