"""Values in words. Nothing here makes markup: the templates escape all of it."""

from datetime import UTC, datetime
from decimal import Decimal


def shown(value: object, most: int = 2000) -> str:
    if isinstance(value, datetime) and value.tzinfo:
        return f"{value.astimezone(UTC).replace(tzinfo=None).isoformat(' ', 'seconds')} UTC"
    if isinstance(value, bool):
        return str(value).lower()
    text = "" if value is None else format(value, "f") if isinstance(value, Decimal) else str(value)
    return text if len(text) <= most else f"{text[:most]}… ({len(text):,} characters)"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"
