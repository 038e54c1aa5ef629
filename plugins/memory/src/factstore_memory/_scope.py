"""Whom a memory belongs to: a project, named by its key, or the user as a whole.

The attribute `memory/project` says so. A memory without it belongs to the project that it is about, else to the user.
The column `project` of the view memory.memories has the same rule as `implied_project`.
"""

import os
import re
from pathlib import Path

import factstore

from ._capture.projects import project_of
from ._model import PACK, MemoryRefused

USER = "user"
PREFIX = "project:"
is_folder_key = re.compile(r"project:/([^/]|$)").match


def project_key(folder: str | os.PathLike[str]) -> str | None:
    """The key of the project that a folder lies in. A repository's subfolders and worktrees all have the same.

    None for the home folder and those above it, where a client starts when no project is open.
    """
    folder = os.path.realpath(folder)
    return None if Path(os.path.realpath(Path.home())).is_relative_to(folder) else project_of(folder).key


def checked_project(key: str | None) -> str | None:
    if key is None or key == USER or key.startswith(PREFIX):
        return key and key.encode(errors="replace").decode()  # a folder's name need not be Unicode
    raise MemoryRefused(f'project cannot be {key[:40]!r}. Give "{USER}", or project_key(folder).')


def project_name(key: str) -> str:
    return key.removeprefix(PREFIX).rpartition("/")[2]


def keys_of(key: str) -> set[str]:
    """A project's key, and that of the memories which know it only by its name."""
    return {key, PREFIX + project_name(key).lower()}


def implied_project(name: str, kind: str, key: str | None) -> str:
    """For a memory about this entity that names no project."""
    if kind != "project":
        return USER
    return key if key and is_folder_key(key) else PREFIX + name.lower()


def has_projects(store: factstore.Store) -> bool:
    """False while a store has the pack's first version, which keeps neither projects nor vectors."""
    return store.packs().get(PACK, "0.1.0") != "0.1.0"
