"""What the MCP server lists and answers, as a client sees it, and the HTTP routes."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import mcp
from anyio.from_thread import BlockingPortal, start_blocking_portal

import factstore
from factstore_explorer import _app as explorer
from factstore_mcp import _http as http
from factstore_mcp._server import build_server
from factstore_mcp._toolbox import Toolbox

from .calls import DATA_AS_KEYS, call_every_tool
from .snapshot import COMMAND, Item, need

_CALLS = "scripts/public_surface/calls.py"
_JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def mcp_items(dsn: str, excise_dsn: str, folder: Path) -> list[Item]:
    """Fills the store and `folder`, which must be within the tools' roots."""
    with (
        closing(Toolbox(partial(factstore.connect, dsn), partial(factstore.connect, excise_dsn))) as toolbox,
        factstore.connect(dsn) as store,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(build_server(lambda context: toolbox))) as client,
    ):
        try:
            results = _results(portal, client, store, folder)
            return results + list(_listed(portal, client, {name for name, _ in results}))
        except _Incomplete as error:  # the client would bury it in exception groups
            problem = str(error)
    raise SystemExit(problem)


class _Incomplete(Exception):
    """The calls don't give every tool's results."""


def _results(portal: BlockingPortal, client: mcp.Client, store: factstore.Store, folder: Path) -> list[Item]:
    items: list[Item] = []

    def call(tool: str, /, *, fails: bool = False, **arguments: Any) -> Any:
        reply = portal.call(client.call_tool, tool, arguments)
        assert reply.content[0].type == "text"
        result = json.loads(reply.content[0].text)
        if bool(reply.is_error) != fails:
            raise _Incomplete(
                f"A call in {_CALLS} must still {'fail' if fails else 'work'}, as programs rely on it.\n"
                f"  {tool} {arguments!s:.300}\n  gave {result}"
            )
        items.extend(keys_of(f"tool {tool} {'error' if fails else 'result'}", result))
        return result

    call_every_tool(call, store, folder)
    return items


def _listed(portal: BlockingPortal, client: mcp.Client, answered: set[str]) -> Iterator[Item]:
    for tool in portal.call(client.list_tools).tools:
        if f"tool {tool.name} result" not in answered:
            raise _Incomplete(f"Add calls of the tool {tool.name} to {_CALLS}, then run: {COMMAND}")
        yield (
            f"tool {tool.name}",
            ["read-only"] if tool.annotations and tool.annotations.read_only_hint else [],
        )
        yield from arguments_of(f"tool {tool.name}", tool.input_schema)
    for resource in portal.call(client.list_resources).resources:
        yield f"resource {resource.uri}", [str(resource.mime_type)]
    for prompt in portal.call(client.list_prompts).prompts if client.server_capabilities.prompts else ():
        yield f"prompt {prompt.name}", []
        for argument in prompt.arguments or ():
            yield f"prompt {prompt.name}({argument.name})", need(bool(argument.required))


def arguments_of(name: str, schema: dict[str, Any]) -> Iterator[Item]:
    """`tool(a)(b)` is the key `b` of the object that the argument `a` takes, or of those in its list."""
    for branch in schema.get("anyOf") or schema.get("oneOf") or ():
        yield from arguments_of(name, branch)
    if choices := schema.get("enum", [schema["const"]] if "const" in schema else []):
        yield name, [f"takes {choice!r}" for choice in choices]
    elif "type" in schema:
        yield name, [f"takes {schema['type']}"]
    shape = schema.get("items", schema)
    for key, inner in shape.get("properties", {}).items():
        default = [inner["default"]] if "default" in inner else []
        yield f"{name}({key})", need(key in shape.get("required", ()), *default)
        yield from arguments_of(f"{name}({key})", inner)


def keys_of(name: str, value: object) -> Iterator[Item]:
    """Each path of keys, with the type found there. `[]` is any item of a list, and `*` a key that is data."""
    if name.endswith("[][]") and not isinstance(value, dict):
        return  # a row's cells have the types of their data
    yield name, [] if value is None else [_JSON_TYPES[type(value)]]
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from keys_of(f"{name}.{'*' if name in DATA_AS_KEYS else key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from keys_of(f"{name}[]", inner)


def route_items(store: factstore.Store, dsn: str) -> Iterator[Item]:
    with closing(factstore.TokenStores(dsn)) as stores:
        apps = {"server": http.build_app(stores, [], []), "explorer": explorer.build_app(store, "token")}
    for name, app in apps.items():
        for route in app.routes:
            path = re.sub(r"\{.*?\}", "*", getattr(route, "path", ""))
            yield f"{name} {path}", getattr(route, "methods", None) or []
