"""Speaks MCP. It uses the low-level server, because the high-level one drops unknown arguments silently."""

import os
import signal
import sys
from base64 import b64encode
from collections.abc import Callable, Collection
from contextlib import closing, redirect_stdout, suppress
from functools import partial
from importlib.resources import files
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server

from factstore import FactstoreError, Tool, __version__, connect
from factstore.cli import open_store

from ._arguments import input_schema
from ._instructions import instructions_for
from ._list_changes import ListChanges
from ._progress import Progress
from ._roots import roots_for, workspace_for
from ._toolbox import Toolbox, UnknownTool
from ._tools import SQL_GUIDE

# Clients give up on a slow greeting, and Postgres may be starting or down.
_GREETING_SECONDS = 3


def _describe(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=tool.destructive, open_world_hint=False
    )
    if not tool.read_only:
        hints.read_only_hint = None  # the default
    elif not tool.destructive:
        hints.destructive_hint = None  # it means nothing there
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=input_schema(tool.arguments),
        annotations=hints,
    )


async def _instructions(toolbox: Toolbox) -> str:
    with anyio.move_on_after(_GREETING_SECONDS), suppress(FactstoreError):
        tools = await run_sync(toolbox.available, abandon_on_cancel=True)
        return instructions_for([tool.name for tool in tools])
    return instructions_for(toolbox.names())


async def _list_templates(context: object, request: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


def build_server(
    toolbox_of: Callable[[Any], Toolbox],
    threads_of: Callable[[Any], anyio.CapacityLimiter | None] = lambda context: None,
    *,
    changes: ListChanges | None = None,
) -> Server[Any]:
    """`toolbox_of` and `threads_of`, the threads that a tool may run on, are given each request's context.

    `changes` is for a server with one lasting client.
    """

    async def instruct(ctx: Any, call_next: Any) -> Any:
        result = await call_next(ctx)
        if ctx.method in ("initialize", "server/discover"):
            return result | {"instructions": await _instructions(toolbox_of(ctx))}
        return result

    async def list_tools(context: Any, request: object) -> types.ListToolsResult:
        tools = await run_sync(toolbox_of(context).listed)
        if changes:
            changes.note_listing(context.session, tools)
        return types.ListToolsResult(tools=list(map(_describe, tools)))

    async def call_tool(
        context: Any, request: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        toolbox = toolbox_of(context)
        roots = await roots_for(context.session, request) if toolbox.reads_files(request.name) else []
        if isinstance(roots, types.InputRequiredResult):
            return roots
        workspace = (
            await workspace_for(context.session, request) if toolbox.uses_workspace(request.name) else None
        )
        if isinstance(workspace, types.InputRequiredResult):
            return workspace
        progress = Progress(context.session)
        try:
            reply = await run_sync(
                toolbox.call,
                request.name,
                request.arguments or {},
                roots,
                progress,
                workspace,
                limiter=threads_of(context),
            )
        except UnknownTool as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        finally:
            if changes:
                changes.note_call()
        images = [
            types.ImageContent(type="image", data=b64encode(image.data).decode(), mime_type=image.mime_type)
            for image in reply.images
        ]
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=reply.json), *images], is_error=reply.failed
        )

    async def list_resources(context: object, request: object) -> types.ListResourcesResult:
        guide = types.Resource(
            uri=SQL_GUIDE,
            name="sql-guide",
            mime_type="text/markdown",
            description="How to query the store, with examples.",
        )
        return types.ListResourcesResult(resources=[guide])

    async def read_resource(
        context: object, request: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if str(request.uri) != SQL_GUIDE:
            raise MCPError(types.INVALID_PARAMS, f"There is no such resource. The SQL guide is {SQL_GUIDE}.")
        text = (files("factstore_mcp") / "sql_guide.md").read_text("utf-8")
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=SQL_GUIDE, mime_type="text/markdown", text=text)]
        )

    server = Server(
        "factstore",
        version=__version__,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=_list_templates,
        on_read_resource=read_resource,
        on_subscriptions_listen=changes.listen if changes else None,
    )
    server.middleware.append(instruct)
    return server


def serve_stdio(store: str | None, actor: str, groups: Collection[str] | None) -> None:
    excise_dsn = os.environ.get("FACTSTORE_EXCISE_DSN")

    open_usual = connect if store is None else partial(open_store, store, actor)
    open_for_excision = partial(connect, excise_dsn) if excise_dsn else None

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            # The transport diverts the descriptor, but what a plugin's print() left in Python's buffer
            # would reach the client at exit.
            with (
                redirect_stdout(sys.stderr),
                closing(Toolbox(open_usual, open_for_excision, groups=groups)) as toolbox,
            ):
                changes = ListChanges(toolbox)
                server = build_server(lambda context: toolbox, changes=changes)
                options = server.create_initialization_options(NotificationOptions(tools_changed=True))
                async with anyio.create_task_group() as background:
                    background.start_soon(changes.watch)
                    await server.run(incoming, outgoing, options)
                    background.cancel_scope.cancel()

    if sys.stdin.isatty():
        print(
            "Waiting for an MCP client on stdin. Put this command in the client's settings.", file=sys.stderr
        )
    # Python's own handler would wait for the thread that is reading stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(serve)
