"""Whom a memory belongs to: a project, named by its key, or the user as a whole.

The attribute `memory/project` says so. A memory without it belongs to the project that it is about, else to the user.
The column `project` of the view memory.memories has the same rule as `implied_project`.
"""

import os
import re
from dataclasses import replace
from pathlib import Path

import factstore

from ._capture.projects import project_of
from ._cleaning import clean_key
from ._model import PACK, Link, Memory, MemoryRefused

USER = "user"
PREFIX = "project:"
is_folder_key = re.compile(r"project:/([^/]|$)").match


def project_key(folder: str | os.PathLike[str]) -> str | None:
    """The key of the project that a folder lies in. A repository's subfolders and worktrees all have the same.

    None for the home folder and those above it, where a client starts when no project is open.
    """
    folder = os.path.realpath(folder)
    is_above_projects = Path(os.path.realpath(Path.home())).is_relative_to(folder)
    return None if is_above_projects else clean_key(project_of(folder).key)


def checked_project(key: str | None) -> str | None:
    """Cleaned as an entity's key is, since the two are compared."""
    if key is None or key == USER or key.startswith(PREFIX):
        return clean_key(key)
    raise MemoryRefused(f'project cannot be {key[:40]!r}. Give "{USER}", or project_key(folder).')


def is_name_key(key: str) -> bool:
    return key != USER and not is_folder_key(key)


def without_folders(projects: set[str]) -> set[str]:
    """Those known only by a name that no folder has, such as earlier releases' "Billing revamp"."""
    placed = {key for folder in projects if is_folder_key(folder) for key in keys_of(folder)}
    return set(filter(is_name_key, projects)) - placed


def with_its_key(memory: Memory) -> Memory:
    """A project named as the folder is, is that folder's, and not a namesake elsewhere."""
    entity, project = memory.entity, memory.project or ""
    is_named_so = entity.kind == "project" and entity.name.casefold() == project_name(project).casefold()
    if is_named_so and is_folder_key(project) and not entity.key:
        keyed = replace(entity, key=project)
        ends = [
            (keyed if end == entity else end for end in (link.source, link.target)) for link in memory.links
        ]
        links = [Link(a, link.relation, b) for link, (a, b) in zip(memory.links, ends, strict=True)]
        return replace(memory, entity=keyed, links=links)
    return memory


def project_name(key: str) -> str:
    return key.rpartition("/")[2] if is_folder_key(key) else key.removeprefix(PREFIX)


def keys_of(key: str) -> set[str]:
    """A project's key, and that of the memories which know it only by its name."""
    return {key, PREFIX + project_name(key).lower()} if is_folder_key(key) else {key}


def implied_project(name: str, kind: str, key: str | None) -> str:
    """For a memory about this entity that names no project."""
    if kind != "project":
        return USER
    return key if key and is_folder_key(key) else PREFIX + name.lower()


def has_projects(store: factstore.Store) -> bool:
    """False while a store has the pack's first version, which keeps neither projects nor vectors."""
    return store.packs().get(PACK, "0.1.0") != "0.1.0"
