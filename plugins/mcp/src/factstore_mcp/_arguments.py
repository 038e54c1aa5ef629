"""A tool's argument model as a schema that every client accepts, and arguments checked against it."""

import json
from contextlib import suppress
from functools import cache, partial
from typing import Any

from pydantic import BaseModel, ValidationError
from rapidfuzz import fuzz, process

from factstore import FactstoreError

_NULL = {"type": "null"}
_SCALARS = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]
_ANYTHING = {"anyOf": [*_SCALARS, _NULL, {"type": "object"}, {"type": "array", "items": {"anyOf": _SCALARS}}]}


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
    """It leaves out rules that only cost tokens, or that some clients reject. `parse_arguments` applies them all."""
    schema = model.model_json_schema()
    flat = _flatten(schema, schema.get("$defs", {}), ())
    flat.pop("description", None)
    return {"properties": {}, **flat}


def _flatten(schema: Any, definitions: dict[str, Any], within: tuple[str, ...]) -> dict[str, Any]:
    """With no $ref, no boolean for a schema and none without a type, which Google's SDK cannot convert."""
    node = {key: value for key, value in _keywords(schema).items() if not _is_idle(key, value)}
    if reference := node.pop("$ref", None):
        name = reference.rsplit("/", 1)[-1]
        inlined = {"type": "object"} if name in within else definitions[name]
        return _flatten(inlined | node, definitions, (*within, name))
    _respell(node)
    flatten = partial(_flatten, definitions=definitions, within=within)
    if any(_keywords(part).get("type") == "string" for part in node.get("anyOf", ())):
        node["anyOf"] = list(map(_of_scalars, node["anyOf"]))  # a value or a list of them, such as a lookup
    if node.get("minItems") == node.get("maxItems") == 2:  # a pair
        del node["minItems"], node["maxItems"]
        node = _of_scalars(node)
    if node.get("type") == "array":
        node.setdefault("items", {})
    for key in node.keys() & {"items", "additionalProperties"}:
        node[key] = flatten(node[key])
    if "properties" in node:
        node["properties"] = {name: flatten(part) for name, part in node["properties"].items()}
    for key in node.keys() & {"anyOf", "allOf"}:
        parts = [flatten(part) for part in node.pop(key) if part != _NULL] or [_NULL]
        node = parts[0] | node if len(parts) == 1 else node | {key: parts}
    return node if node.keys() & {"type", "anyOf", "allOf", "enum"} else node | _ANYTHING


def _keywords(schema: Any) -> dict[str, Any]:
    return schema if isinstance(schema, dict) else {}


def _of_scalars(schema: Any) -> dict[str, Any]:
    """A list that names no type for its items gets the short one."""
    node = _keywords(schema)
    is_untyped = node.get("type") == "array" and not node.get("items") and "prefixItems" not in node
    return node | {"items": {"anyOf": _SCALARS}} if is_untyped else node


def _is_idle(key: str, value: Any) -> bool:
    match key:
        case "title" | "$defs" | "discriminator" | "propertyNames":
            return True
        case "default":
            return value in (None, [], {})
        case "additionalProperties":
            return not _keywords(value)
        case "minimum" | "minLength" | "minItems":
            return value in (0, 1)
        case "maxLength":
            return bool(value >= 1000)
    return False


def _respell(node: dict[str, Any]) -> None:
    """Puts keywords that some clients drop or refuse in terms of those that all know."""
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if isinstance(node.get("type"), list):
        kinds = node.pop("type")
        items = {"items": node.pop("items")} if "items" in node else {}
        node["anyOf"] = [{"type": kind} | (items if kind == "array" else {}) for kind in kinds]
    if parts := node.pop("prefixItems", None):
        node["items"] = {"anyOf": [part for place, part in enumerate(parts) if part not in parts[:place]]}
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if not all(isinstance(choice, str) for choice in node.get("enum", ())):
        choices = ", ".join(map(json.dumps, node.pop("enum")))
        node["description"] = f"{node.get('description', '')} One of: {choices}.".strip()


def _takes_text(schema: dict[str, Any]) -> bool:
    if branches := schema.get("anyOf"):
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
