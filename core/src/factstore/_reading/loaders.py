"""Exact loaders for JSON numbers and intervals, which psycopg's own would round silently."""

import json
from decimal import Decimal
from typing import Any

import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format
from psycopg.types.json import set_json_loads

from .._postgres.connections import Connection


def _loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal)


class _Interval(Loader):
    """Leaves an interval with months as text, since a month has no fixed length."""

    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        usual = psycopg.adapters.get_loader(oid, Format.TEXT)
        assert usual
        self._usual = usual(oid, context)

    def load(self, data: Buffer) -> Any:
        text = bytes(data).decode()
        return text if "mon" in text or "year" in text else self._usual.load(data)


def load_exactly(connection: Connection) -> Connection:
    set_json_loads(_loads, connection)
    connection.adapters.register_loader("interval", _Interval)
    return connection
