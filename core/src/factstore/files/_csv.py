"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TextIO

from .._model.json import plain, to_json

# An apostrophe is marked too, so that taking one off always gives the value back.
_COULD_BE_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|['\t\r\n]").match


def write_csv(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """Text that could be taken for a formula gets an apostrophe in front. Numbers keep their sign."""
    csv.writer(file).writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    shown = plain(value)
    if shown is None or isinstance(value, Decimal):
        return shown
    if not isinstance(shown, str):
        return to_json(shown)
    return f"'{shown}" if _COULD_BE_FORMULA(shown) else shown
