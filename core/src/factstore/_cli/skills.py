"""`factstore skills`: lists the packs' Agent Skills, or copies them to where a client looks."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from .._model.errors import FactstoreError
from .._plugins.manager import log
from ..cli import JsonOption, print_json, print_table

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable


class _Skill(NamedTuple):
    name: str
    pack: str
    description: str
    files: dict[Path, bytes]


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
    found = list(_available())
    if folder is not None:
        _copy({folder / path: data for skill in found for path, data in skill.files.items()}, force)
    if as_json:
        print_json(
            {"skills": [{"name": s.name, "pack": s.pack, "description": s.description} for s in found]}
        )
    elif folder is None:
        print_table(["skill", "pack", "description"], [skill[:3] for skill in found])
    else:
        print("\n".join(str(folder / skill.name) for skill in found))


def _available() -> Iterator[_Skill]:
    from .._packs.manifest import available_packs

    names = set()
    for pack in available_packs().values():
        for path in pack.manifest.skills:
            parts = [part for part in path.split("/") if part not in ("", ".", "SKILL.md")]
            home = pack.folder.joinpath(*parts) if parts else pack.folder
            if not (home / "SKILL.md").is_file():
                log.warning("The pack %s names the skill %s, which has no SKILL.md.", pack.name, path)
            elif not re.fullmatch(r"\w[\w.-]*", home.name) or home.name in names:
                log.warning("The skill %s of the pack %s needs a folder name of its own.", path, pack.name)
            else:
                names.add(home.name)
                text = (home / "SKILL.md").read_bytes().decode(errors="replace")
                about = re.search(r"^description: *(.*?)\s*$", text, re.MULTILINE)
                yield _Skill(home.name, pack.name, about[1] if about else "", dict(_files(home, Path())))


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
