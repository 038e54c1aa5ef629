"""Finds plugins by entry point and loads them. One that fails to load is reported, and skipped."""

import json
import logging
import threading
from types import ModuleType
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

log = logging.getLogger("factstore")

# The carried copies come last, and a name that is taken is skipped: an installed pack wins.
_GROUPS = ("factstore", "factstore.carried")

_loading = threading.RLock()
_manager: pluggy.PluginManager | None = None
_failures: dict[str, str] = {}


def plugin_manager() -> pluggy.PluginManager:
    """The pluggy manager with every installed plugin. An application may register its own with it."""
    global _manager
    with _loading:
        if _manager is None:
            from .. import hookspecs
            from .calling import collect

            _manager = pluggy.PluginManager("factstore")
            _manager.add_hookspecs(hookspecs)
            _load_entry_points(_manager)
            for found in collect("register_hookspecs"):
                try:
                    _manager.add_hookspecs(found.item)
                except Exception as error:
                    warn_of(found.plugin, "has faulty hook specifications", error)
            _warn_of_misspelt_hooks(_manager)
        return _manager


def _load_entry_points(manager: pluggy.PluginManager) -> None:
    from importlib_metadata import entry_points

    installed = entry_points()
    for group in _GROUPS:
        for entry in sorted(installed.select(group=group), key=lambda entry: entry.name):
            if manager.has_plugin(entry.name):
                continue
            try:
                manager.register(entry.load(), entry.name)
            except (Exception, SystemExit) as error:
                if manager.has_plugin(entry.name):
                    manager.unregister(name=entry.name)
                warn_of(entry.name, "failed to load", error)
                _failures[entry.name] = f"{type(error).__name__}: {error}"


def built_in_plugins() -> list[str]:
    """The names of the plugins and packs that come with factstore."""
    from importlib_metadata import distribution

    return [
        entry.name for entry in distribution("factstore-framework").entry_points if entry.group in _GROUPS
    ]


def load_failures() -> dict[str, str]:
    plugin_manager()
    return _failures


def _warn_of_misspelt_hooks(manager: pluggy.PluginManager) -> None:
    """Nothing would ever call them. A hook of a plugin that may be absent is marked `optionalhook`."""
    for name, hook in vars(manager.hook).items():
        for implementation in () if hook.has_spec() else hook.get_hookimpls():
            if not implementation.optionalhook:
                log.warning(
                    "The plugin %s implements %s, which is no hook.", implementation.plugin_name, name
                )


def warn_of(plugin: str, what_happened: str, error: BaseException) -> None:
    log.warning("The plugin %s %s: %s: %s", plugin, what_happened, type(error).__name__, error)
    log.debug("Its traceback:", exc_info=error)


def own_pack(plugin: str) -> str | None:
    """The name of the pack whose manifest lies beside a plugin's module."""
    folder = own_pack_folder(plugin_manager().get_plugin(plugin))
    try:
        return None if folder is None else str(json.loads((folder / "manifest.json").read_bytes())["name"])
    except (ValueError, KeyError, TypeError):
        # No store can have installed a broken manifest under another name than the plugin's.
        return plugin


def own_pack_folder(plugin: object) -> "Traversable | None":
    """The package that a plugin is, or is in, if it holds a manifest."""
    from importlib.resources import files

    if not isinstance(plugin, ModuleType) or not plugin.__package__:
        return None
    folder = files(plugin.__package__)
    return folder if (folder / "manifest.json").is_file() else None
