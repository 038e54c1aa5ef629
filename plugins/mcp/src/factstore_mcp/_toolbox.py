"""The tools that one client has, and running them. Nothing here knows the transport."""

import logging
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from factstore import FactstoreError, Image, Store, Tool, ToolContext, collect

from ._arguments import input_schema, parse_arguments
from ._bounds import bounded_json
from ._tools import EXCISE_TOOL, KERNEL_TOOLS

log = logging.getLogger("factstore")

KERNEL_GROUP = "kernel"
# This plugin's own, which would otherwise be in a group called mcp.
OWN_TOOLS = tuple(replace(tool, group=tool.group or KERNEL_GROUP) for tool in KERNEL_TOOLS)


class Reply(NamedTuple):
    """A tool's answer, as the client is sent it."""

    json: str
    images: Sequence[Image] = ()
    failed: bool = False


class UnknownTool(Exception):
    """The client's mistake, and so no tool's result."""


def parse_groups(text: str) -> frozenset[str]:
    """The value of --tools. A misspelt group would otherwise just be missing."""
    known = {found.group for found in collect("register_tools")}
    groups = frozenset(group.strip() for group in text.split(","))
    if unknown := sorted(groups - known):
        raise FactstoreError(
            f"There is no group of tools {unknown[0][:80]!r}. "
            f"--tools takes some of these, with commas between: {', '.join(sorted(known))}."
        )
    return groups


def _reply(result: Mapping[str, Any]) -> Reply:
    images = result.get("images")
    if isinstance(images, list) and images and all(isinstance(image, Image) for image in images):
        return Reply(bounded_json({**result, "images": len(images)}), images)
    return Reply(bounded_json(result))


class _OnDemand:
    """A store that is opened at first use, so that the server starts, and says why, when Postgres is down."""

    def __init__(self, open_store: Callable[[], Store]) -> None:
        self._open = open_store
        self._store: Store | None = None
        self._opening = threading.Lock()

    def get(self) -> Store:
        with self._opening:
            self._store = self._store or self._open()
            return self._store

    def close(self) -> None:
        if self._store:
            self._store.close()


class Toolbox:
    """One client's tools and store. If `stateless`, tools keep nothing from one call to the next.

    With `groups`, it has only the tools of those.
    """

    def __init__(
        self,
        open_store: Callable[[], Store],
        open_for_excision: Callable[[], Store] | None,
        *,
        with_files: bool = True,
        stateless: bool = False,
        groups: Collection[str] | None = None,
    ) -> None:
        self._store = _OnDemand(open_store)
        self._eraser = _OnDemand(open_for_excision) if open_for_excision else None
        self._state: dict[str, Any] | None = None if stateless else {}
        self._warmed: set[str] = set()
        self._tools: dict[str, list[tuple[Tool, str | None]]] = {}
        reserved = {tool.name: tool for tool in (*OWN_TOOLS, EXCISE_TOOL)}
        for found in collect("register_tools"):
            if groups is not None and found.group not in groups:
                continue
            try:
                input_schema(found.item.arguments)
                if reserved.get(found.item.name, found.item) is not found.item:
                    raise ValueError(f"the name {found.item.name} is the kernel's")
                if with_files or not found.item.reads_files:
                    self._tools.setdefault(found.item.name, []).append((found.item, found.pack))
            except Exception as error:
                log.warning(
                    "The plugin %s has a faulty tool: %s: %s", found.plugin, type(error).__name__, error
                )
        if self._eraser and (groups is None or KERNEL_GROUP in groups):
            self._tools[EXCISE_TOOL.name] = [(EXCISE_TOOL, None)]

    def _offered(self, name: str, packs: Callable[[], dict[str, str]]) -> Tool | None:
        """Two packs may use one name, as long as no store has both; then the first loaded wins."""
        return next(
            (tool for tool, pack in self._tools.get(name, ()) if pack is None or pack in packs()), None
        )

    def names(self) -> list[str]:
        """Those of every tool that it could list, whichever packs the store has."""
        return list(self._tools)

    def available(self) -> list[Tool]:
        """Raises FactstoreError if the store cannot say which packs it has."""
        return self._given(self._store.get().packs())

    def listed(self) -> list[Tool]:
        try:
            return self._warm_up(self.available())
        except FactstoreError as error:
            log.warning("Packs' tools are not listed: %s", error)
            return self._given({})

    def _warm_up(self, tools: list[Tool]) -> list[Tool]:
        for tool in tools:
            if tool.warm_up and self._state is not None and tool.name not in self._warmed:
                self._warmed.add(tool.name)
                threading.Thread(target=tool.warm_up, args=[self._store.get()], daemon=True).start()
        return tools

    def _given(self, packs: dict[str, str]) -> list[Tool]:
        return [tool for name in self._tools if (tool := self._offered(name, lambda: packs))]

    def _store_for(self, tool: Tool) -> Store:
        if tool is EXCISE_TOOL and self._eraser:
            self._eraser.get().require_same_store(self._store.get())
            return self._eraser.get()
        return self._store.get()

    def reads_files(self, name: str) -> bool:
        return any(tool.reads_files for tool, _ in self._tools.get(name, ()))

    def uses_workspace(self, name: str) -> bool:
        """A stateless server is elsewhere than its clients."""
        return self._state is not None and any(tool.uses_workspace for tool, _ in self._tools.get(name, ()))

    def call(
        self,
        name: str,
        arguments: dict[str, Any],
        roots: Sequence[Path] = (),
        progress: Callable[[float, float | None, str], object] = lambda *_: None,
        workspace: Path | None = None,
    ) -> Reply:
        """Raises only UnknownTool."""
        try:
            tool = self._offered(name, lambda: self._store.get().packs())
            if tool is None:
                raise UnknownTool(
                    f"There is no tool {name[:80]!r}. There are: {', '.join(t.name for t in self.listed())}."
                )
            parsed = parse_arguments(name, tool.arguments, arguments)
            state = {} if self._state is None else self._state
            context = ToolContext(self._store_for(tool), state, roots, progress=progress, workspace=workspace)
            reply = _reply(tool.run(context, parsed))
            self._warm_up([tool])
            return reply
        except UnknownTool:
            raise
        except FactstoreError as error:
            return Reply(bounded_json(error.details()), failed=True)
        except Exception as error:
            log.warning("The tool %s failed: %s: %s", name, type(error).__name__, error)
            log.debug("Its traceback:", exc_info=error)
            message = f"{name} failed unexpectedly: {type(error).__name__}: {error}"
            return Reply(bounded_json({"error": message}), failed=True)

    def close(self) -> None:
        self._store.close()
        if self._eraser:
            self._eraser.close()
