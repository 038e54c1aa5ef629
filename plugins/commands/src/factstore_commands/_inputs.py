"""Reads what people type and save: entity references, and files of JSON."""

import json
import re
from decimal import Decimal
from typing import Annotated, Any

import typer

from factstore import FactstoreError
from factstore.cli import read_text

RefArgument = Annotated[
    str,
    typer.Argument(metavar="REF", help='An ID, or a lookup: po/number=PO-7 or \'["po/number", "PO-7"]\'.'),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Report what would happen, and write nothing.")]

_FENCE = re.compile(r"(\s*)```\w* *(?=\n)").match


def parse_ref(text: str) -> Any:
    if text.isascii() and text.isdecimal() and len(text) < 100:
        return int(text)
    if text.startswith("["):
        try:
            return json.loads(text, parse_float=Decimal)
        except (ValueError, ArithmeticError, RecursionError):
            pass
    elif "=" in text:
        return text.split("=", 1)
    raise typer.BadParameter(f"{text!r} is not an entity. Give an ID, or a lookup such as po/number=PO-7.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"an object has the key {next(key for key in keys if keys.count(key) > 1)!r} twice")
    return found


def _without_fence(text: str) -> str:
    """Models wrap JSON in a Markdown fence. Its first line stays, blank, so that line numbers hold."""
    opening, closed = _FENCE(text), text.rstrip()
    if opening and closed.endswith("\n```"):
        return opening[1] + closed[opening.end() : -3]
    return text


def _advice(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("]", "}"))):
        return "Remove the comma before the closing bracket."
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove this one."
    if rest.startswith(tuple("'‘’“”")):
        return 'Use straight double quotes: ".'
    if not rest.strip():
        return "It ends too early, and may have been cut off."
    return f"The text there is {rest[:30].splitlines()[0] or rest[0]!r}."


def read_items(file: str, key: str) -> list[Any]:
    """The objects in a file, or on stdin for "-": a JSON list, that list under `key`, or JSON Lines."""
    name, text = "The input" if file == "-" else file, _without_fence(read_text(file))
    # Numbers with a point are read as decimals, so they stay exact.
    decoder = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=_object)
    items: list[Any] = []
    place, end = 0, len(text.rstrip())
    if not end:
        raise FactstoreError(f"{name} is empty. It should hold a JSON list of {key}.")
    try:
        while place < end:
            while text[place].isspace():
                place += 1
            value, place = decoder.raw_decode(text, place)
            if isinstance(value, dict) and list(value) == [key]:
                value = value[key]
            items += value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        raise FactstoreError(
            f"{name} is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}). "
            + _advice(error)
        ) from None
    except ArithmeticError:
        raise FactstoreError(f"{name} holds a number whose exponent is too large.") from None
    except (ValueError, RecursionError) as error:
        raise FactstoreError(f"{name} is not valid JSON: {error}.") from None
    return items
