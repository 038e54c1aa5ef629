"""Where psycopg's way of reading a value would change it without a word."""

import json
from decimal import Decimal
from typing import Any

from psycopg.abc import Buffer
from psycopg.types.datetime import IntervalLoader
from psycopg.types.json import set_json_loads

from .._postgres.connections import Connection


def _loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal)


class _Interval(IntervalLoader):
    def load(self, data: Buffer) -> Any:
        """A month has no fixed length, so an interval that has any stays text."""
        text = bytes(data).decode()
        return text if "mon" in text or "year" in text else super().load(data)


def load_exactly(connection: Connection) -> Connection:
    set_json_loads(_loads, connection)
    connection.adapters.register_loader("interval", _Interval)
    return connection
