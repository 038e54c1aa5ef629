"""From the packs that were asked for to the list to install, dependencies first."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from .._model.errors import InstallRefused
from .._plugins.manager import log
from .manifest import Pack, available_packs, read_directory


def in_dependency_order(
    wanted: Sequence[str | os.PathLike[str]], stored: Mapping[str, Mapping[str, Any]], problems: list[str]
) -> list[Pack]:
    """Adds to `problems`. A dependency that the store has in a fitting version is left as it is."""
    available = available_packs()
    installed = {name: manifest["version"] for name, manifest in stored.items()}
    chosen: dict[str, Pack] = {}
    for name in wanted:
        try:
            pack = _find(name, available)
        except InstallRefused as error:
            problems += error.problems
        else:
            if chosen.setdefault(pack.name, pack) != pack:
                problems.append(f"Two different packs named {pack.name} were given. Give one.")

    needs: dict[str, list[Requirement]] = {}
    while pending := [pack for name, pack in chosen.items() if name not in needs]:
        for pack in pending:
            needs[pack.name] = [Requirement(text) for text in pack.manifest.depends_on]
            for need in needs[pack.name]:
                if need.name in available and not _fits(need, installed.get(need.name)):
                    chosen.setdefault(need.name, available[need.name])

    # The packs that stay as they are keep their needs, which an upgrade may not break.
    for name in sorted(stored.keys() - chosen.keys()):
        needs[name] = [Requirement(text) for text in stored[name].get("depends_on", ())]
    versions = {**installed, **{name: pack.manifest.version for name, pack in chosen.items()}}
    for name, requirements in needs.items():
        for need in requirements:
            if not _fits(need, found := versions.get(need.name)):
                state = (
                    f"but the version at hand is {found}"
                    if found
                    else "which is neither in the store nor available"
                )
                fix = (
                    "Give its whole name, install its distribution, or name its directory"
                    if name in chosen
                    else f"Upgrade {name} in the same command"
                )
                problems.append(f"{name} depends on {need}, {state}. {fix}.")
    graph = {name: [need.name for need in requirements] for name, requirements in needs.items()}
    try:
        return [chosen[name] for name in TopologicalSorter(graph).static_order() if name in chosen]
    except CycleError as error:
        problems.append(
            f"These packs depend on each other in a cycle: {' -> '.join(reversed(error.args[1]))}."
        )
        return list(chosen.values())


def _fits(need: Requirement, version: str | None) -> bool:
    return version is not None and need.specifier.contains(version, prereleases=True)


def _find(wanted: str | os.PathLike[str], available: Mapping[str, Pack]) -> Pack:
    if isinstance(wanted, str) and (pack := available.get(wanted) or available.get(f"factstore-{wanted}")):
        return pack
    with suppress(OSError, RuntimeError):  # a name too long for a path, or ~nobody
        path = Path(wanted).expanduser()
        if wanted and (path.is_dir() or path.name == "manifest.json"):
            folder = path if path.is_dir() else path.parent
            pack = read_directory(folder)
            if pack.name not in available and (folder / "pyproject.toml").exists():
                log.warning(
                    "Any Python checks and tools of %s stay off until you pip install %s and install it again.",
                    pack.name,
                    folder,
                )
            return pack
    names = ", ".join(sorted(available)) or "none"
    raise InstallRefused([f"{wanted} is neither an available pack nor a directory. Available: {names}."])
