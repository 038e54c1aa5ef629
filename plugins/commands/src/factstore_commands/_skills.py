"""`factstore skills`: lists the packs' Agent Skills, or copies them to where a client looks."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import factstore
from factstore import FactstoreError
from factstore.cli import JsonOption, print_json, print_table

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable


def skills(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Copy them into this folder.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the Agent Skills that packs bring, or copy them.

    \b
    Example:
      factstore skills .claude/skills
    """
    found = factstore.available_skills()
    if folder is not None:
        _copy(dict(file for skill in found for file in _files(skill.folder, folder)), force)
    if as_json:
        print_json(
            {"skills": [{"name": s.name, "pack": s.pack, "description": s.description} for s in found]}
        )
    elif folder is None:
        print_table(["skill", "pack", "description"], [(s.name, s.pack, s.description) for s in found])
    else:
        print("\n".join(str(folder / skill.name) for skill in found))


def _files(source: "Traversable", parent: Path) -> Iterator[tuple[Path, bytes]]:
    if source.is_file():
        yield parent / source.name, source.read_bytes()
    elif source.name != "__pycache__":
        for inner in source.iterdir():
            yield from _files(inner, parent / source.name)


def _copy(files: dict[Path, bytes], force: bool) -> None:
    try:
        differing = [path for path, data in files.items() if path.exists() and path.read_bytes() != data]
        if differing and not force:
            raise FactstoreError(
                f"Nothing was copied, because {differing[0]} is edited or from another version. "
                "Add --force to replace it."
            )
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise FactstoreError(
            f"Cannot write {error.filename}: {error.strerror}. Name another folder."
        ) from None


COMMANDS = (skills,)
