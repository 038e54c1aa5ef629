"""Reads the model-labelled tables in cases/. A file's name is the kind of value that it is about.

A row is `text | quote | accepted values | refused values | context`. An empty quote is the whole text.
Values are separated by `;`, and a bar in the text is `\\u007c`.
A context is `day_first`, `month_first`, an issue date or a zone's name.
"""

import re
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from factstore_documents._quotes import Context, Source

TABLES = Path(__file__).parent / "cases"
NATIVE = {
    "decimal": Decimal,
    "date": date.fromisoformat,
    "instant": datetime.fromisoformat,
    "boolean": {"true": True, "false": False}.__getitem__,
    "string": str,
    "identifier": str,
    "name": str,
    "currency": str,
}


class Case(NamedTuple):
    text: str
    quote: str
    kind: str
    value: str
    accepted: bool
    context: str

    def outcome(self):
        return states(self.text, self.quote, self.kind, NATIVE[self.kind](self.value), _context(self.context))


def states(text, quote, kind, value, context=None):
    source = Source(text)
    places = source.find(quote)
    assert places or source.inside_a_word(quote), f"{quote!r} is not in {text!r}"
    return any(source.reading(at, value, kind=kind, context=context or Context()).readable for at in places)


def _context(words):
    if not words:
        return Context()
    if words.endswith("_first"):
        return Context(day_first=words == "day_first")
    if words[0].isdigit():
        return Context(issued_at=datetime.fromisoformat(words).replace(tzinfo=UTC))
    return Context(timezone=ZoneInfo(words))


def _unescaped(cell):
    cell = cell.strip().replace(r"\n", "\n").replace(r"\t", "\t")
    return re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), cell)


def read_table(path):
    cases = []
    for row in path.read_text(encoding="utf-8").splitlines():
        if not row or row.startswith("# "):
            continue
        text, quote, accepted, refused, context = [*map(_unescaped, row.split("|")), "", ""][:5]
        for values, label in ((accepted, True), (refused, False)):
            cases += [
                Case(text, quote or text, path.stem, value.strip(), label, context)
                for value in values.split(";")
                if value
            ]
    return cases
