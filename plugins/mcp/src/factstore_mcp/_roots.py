"""Where tools may read files: FACTSTORE_ROOTS, else the client's roots, else the working directory.

And which folder the client works in.
"""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
from mcp import MCPError, types
from pydantic import ValidationError

_QUESTION = "roots"
_SECONDS = 10


def configured_roots() -> list[Path] | None:
    named = [root for root in os.environ.get("FACTSTORE_ROOTS", "").split(os.pathsep) if root]
    return [Path(os.path.realpath(os.path.expanduser(root))) for root in named] or None  # noqa: PTH111


async def roots_for(
    session: Any, request: types.CallToolRequestParams
) -> list[Path] | types.InputRequiredResult:
    """The roots, or the reply that asks the client to repeat its call with them."""
    if (roots := configured_roots()) is not None:
        return roots
    return await _roots_of_client(session, request)


async def workspace_for(
    session: Any, request: types.CallToolRequestParams
) -> Path | types.InputRequiredResult | None:
    """The working directory, unless that lies outside the client's roots: some start their servers anywhere."""
    try:
        roots, here = await _roots_of_client(session, request), Path.cwd().resolve()
    except FileNotFoundError:  # it has been deleted
        return None
    if isinstance(roots, types.InputRequiredResult):
        return roots
    return here if not roots or any(map(here.is_relative_to, roots)) else roots[0]


async def _roots_of_client(
    session: Any, request: types.CallToolRequestParams
) -> list[Path] | types.InputRequiredResult:
    if session.client_capabilities is None or session.client_capabilities.roots is None:
        return [Path.cwd().resolve()]
    answer = (request.input_responses or {}).get(_QUESTION)
    if answer is None and session.protocol_version >= "2026-07-28":
        return types.InputRequiredResult(input_requests={_QUESTION: types.ListRootsRequest()})
    if answer is None:
        try:
            with anyio.fail_after(_SECONDS):
                answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        except (MCPError, TimeoutError, ValidationError):
            return []  # it has roots and won't say which, so nothing is known to be allowed
    if not isinstance(answer, types.ListRootsResult):
        return []
    if not answer.roots:
        return [Path.cwd().resolve()]
    urls = [urlsplit(str(root.uri)) for root in answer.roots]
    local = [unquote(url.path, errors="surrogateescape") for url in urls if url.netloc in ("", "localhost")]
    return [Path(os.path.realpath(path)) for path in local if "\0" not in path]
