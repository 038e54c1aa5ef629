"""A tool's argument model as a schema that every client accepts, and arguments checked against it."""

import json
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError
from rapidfuzz import fuzz, process

from factstore import FactstoreError


class BadArguments(FactstoreError):
    def __init__(self, tool: str, problems: list[str]) -> None:
        super().__init__(f"{tool} was not run: {' '.join(problems)}")
        self.problems = problems

    def details(self) -> dict[str, Any]:
        return {
            "error": str(self),
            "problems": [{"index": None, "message": problem} for problem in self.problems],
        }


@cache
def input_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Some clients reject $ref, or an array with no items. Titles and null branches only cost tokens."""
    schema = model.model_json_schema()
    flat = _flatten(schema, schema.get("$defs", {}), ())
    flat.pop("description", None)
    return {"properties": {}, **flat, "additionalProperties": False}


def _flatten(node: dict[str, Any], definitions: dict[str, Any], within: tuple[str, ...]) -> dict[str, Any]:
    node = {key: value for key, value in node.items() if key not in ("title", "$defs", "discriminator")}
    if reference := node.pop("$ref", None):
        name = reference.rsplit("/", 1)[-1]
        inlined = {"type": "object"} if name in within else definitions[name]
        return _flatten(inlined | node, definitions, (*within, name))
    if "default" in node and node["default"] is None:
        del node["default"]
    for key in ("anyOf", "oneOf", "allOf", "prefixItems"):
        if key in node:
            node[key] = [
                _flatten(part, definitions, within) for part in node[key] if part != {"type": "null"}
            ]
    if len(node.get("anyOf", ())) == 1:
        node = node.pop("anyOf")[0] | node
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _flatten(node[key], definitions, within)
    if "properties" in node:
        node["properties"] = {
            name: _flatten(part, definitions, within) for name, part in node["properties"].items()
        }
    if node.get("type") == "array":
        node.setdefault("items", {})
    return node


def _takes_text(schema: dict[str, Any]) -> bool:
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return any(map(_takes_text, branches))
    return "string" in schema.get("type", "string")


def parse_arguments(tool: str, model: type[BaseModel], given: dict[str, Any]) -> BaseModel:
    schema = input_schema(model)
    known = schema["properties"]
    arguments, problems = {}, []
    for name, value in given.items():
        if name not in known:
            close = process.extractOne(name.lower(), list(known), scorer=fuzz.ratio, score_cutoff=60)
            advice = (
                f"Did you mean {close[0]}?" if close else f"The arguments are: {', '.join(known) or 'none'}."
            )
            problems.append(f"There is no argument {name[:80]!r}. {advice}")
            continue
        # Clients are known to send a list or a number as a string of JSON, and null for "not given".
        if isinstance(value, str) and not _takes_text(known[name]):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            value = int(value)  # JSON Schema counts 10.0 as an integer
        if value is not None or name in schema.get("required", ()):
            arguments[name] = value
    try:
        parsed = model.model_validate_json(json.dumps(arguments), strict=True, extra="forbid")
    except ValidationError as error:
        found = [
            f"{'.'.join(map(str, problem['loc'])) or 'arguments'}: {problem['msg']}."
            for problem in error.errors()
        ]
        raise BadArguments(tool, problems + found[:20]) from None
    if problems:
        raise BadArguments(tool, problems)
    return parsed
