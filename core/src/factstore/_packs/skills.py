"""The Agent Skills that packs bring."""

import re
from dataclasses import dataclass
from importlib.resources.abc import Traversable

from .._plugins.manager import log
from .manifest import available_packs


@dataclass(frozen=True)
class Skill:
    """An Agent Skill. `folder` holds its SKILL.md."""

    name: str
    pack: str
    description: str
    folder: Traversable


def available_skills() -> list[Skill]:
    """The skills of the packs that are available here. One that is faulty is logged and left out."""
    skills: dict[str, Skill] = {}
    for pack in available_packs().values():
        for path in pack.manifest.skills:
            parts = [part for part in path.split("/") if part not in ("", ".", "SKILL.md")]
            folder = pack.folder.joinpath(*parts) if parts else pack.folder
            if not (folder / "SKILL.md").is_file():
                log.warning("The pack %s names the skill %s, which has no SKILL.md.", pack.name, path)
            elif not re.fullmatch(r"\w[\w.-]*", folder.name) or folder.name in skills:
                log.warning("The skill %s of the pack %s needs a folder name of its own.", path, pack.name)
            else:
                text = (folder / "SKILL.md").read_bytes().decode(errors="replace")
                about = re.search(r"^description: *(.*?)\s*$", text, re.MULTILINE)
                skills[folder.name] = Skill(folder.name, pack.name, about[1] if about else "", folder)
    return list(skills.values())
