"""Results as JSON, with decimals as strings so that no digit is lost."""

import dataclasses
import json
import math
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any


def plain(value: object) -> Any:
    """The value in JSON's own types."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)


def to_json(value: object, indent: int | None = None) -> str:
    text = json.dumps(
        plain(value), ensure_ascii=False, indent=indent, separators=None if indent else (",", ":")
    )
    # Only an echo of bad input can hold a lone surrogate, and UTF-8 can't carry one.
    return text.encode(errors="backslashreplace").decode()
