"""A new store with the memory pack, MCP clients of real servers on it, and the model that they use."""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import mcp
from anyio.from_thread import start_blocking_portal

import factstore
from arena import server

Agent = Callable[..., dict[str, Any]]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="as for `factstore memory model`, such as english. Default: none")
    parser.add_argument("--admin-dsn", help="a server to use in place of a throw-away one")


@contextmanager
def setting(options: argparse.Namespace) -> Iterator[str]:
    """A home of its own that has the model, and a server's admin connection string."""
    with (
        nullcontext(options.admin_dsn) if options.admin_dsn else server() as admin_dsn,
        tempfile.TemporaryDirectory() as home,
    ):
        os.environ["FACTSTORE_HOME"] = home
        if options.model:
            subprocess.run([sys.executable, "-m", "factstore", "memory", "model", options.model], check=True)
        yield admin_dsn


@contextmanager
def new_store(admin_dsn: str) -> Iterator[str]:
    """A writer's credential."""
    admin, name = factstore.Admin(admin_dsn), f"benchmark_{secrets.token_hex(4)}"
    admin.init(name)
    try:
        admin.install(name, "memory")
        yield admin.actor(name, "benchmark").dsn
    finally:
        admin.drop(name)


@contextmanager
def agent_on(dsn: str, folder: Path | None = None) -> Iterator[Agent]:
    """A function that calls a tool of a server that runs in that folder."""
    environment = {"FACTSTORE_DSN": dsn, "FACTSTORE_HOME": os.environ["FACTSTORE_HOME"]}
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "factstore", "mcp"], env=environment, cwd=folder
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(command)) as client,
    ):

        def call(tool: str, **arguments: Any) -> dict[str, Any]:
            result = portal.call(client.call_tool, tool, arguments)
            reply: dict[str, Any] = json.loads(result.content[0].model_dump()["text"])
            if result.is_error:
                raise SystemExit(f"{tool} failed: {reply}")
            return reply

        yield call


def wait_for_vectors(agent: Agent) -> None:
    """Until the server's model, if it has one, has been through every memory."""
    while any(sign in agent("recall", query="ready?").get("note", "") for sign in ("loading", "vectors")):
        time.sleep(0.5)
