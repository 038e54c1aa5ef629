"""The snapshot's text, and what counts as breaking it.

A line is an item's name and then its traits: `factstore.connect(dsn) | by name | optional | position 0`.
Every trait but `required` is a promise, so an item may gain traits and never lose one. A name that ends in
brackets is a parameter of the item before them.
"""

from collections.abc import Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import TypeAlias

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tests" / "surface"
COMMAND = "./run python scripts/record_surface.py"

Item: TypeAlias = tuple[str, Iterable[str]]
Surface: TypeAlias = Mapping[str, frozenset[str]]

_IF_BROKEN = """\
Programs written against a release must keep working. Put back what went: keep an old name beside the new one, give a
new parameter a default, and add parameters, fields and columns at the end. Edit tests/surface by hand only for
something that was never released."""


def surface_of(items: Iterable[Item]) -> Surface:
    """An item that comes more than once has the traits of all."""
    surface: dict[str, frozenset[str]] = {}
    for name, traits in items:
        surface[name] = surface.get(name, frozenset()).union(traits)
    return surface


def need(is_required: bool, *default: object) -> list[str]:
    """A parameter's traits, given its default if it has one. Only a simple value is recorded."""
    if is_required:
        return ["required"]
    values = [one.value if isinstance(one, Enum) else one for one in default]
    simple = [one for one in values if one in (None, ()) or isinstance(one, int | float | str)]
    return ["optional", *(f"default {one!r}".replace("|", r"\x7c") for one in simple)]


def parse(text: str) -> Surface:
    return surface_of((name, traits) for name, *traits in (line.split(" | ") for line in text.splitlines()))


def lines_of(surface: Surface) -> list[str]:
    return [" | ".join([name, *sorted(surface[name])]) for name in sorted(surface)]


def read(part: str) -> Surface:
    path = FOLDER / f"{part}.txt"
    return parse(path.read_text("utf-8") if path.exists() else "")


def write(part: str, surface: Surface) -> None:
    (FOLDER / f"{part}.txt").write_text("".join(f"{line}\n" for line in lines_of(surface)), "utf-8")


def breaks(released: Surface, current: Surface) -> dict[str, str]:
    """What would stop a program that was written against `released`, by item."""
    found = {name: "is gone" for name in released if name not in current}
    for name, traits in current.items():
        if name not in released:
            if "required" in traits and name.rpartition("(")[0] in released:
                found[name] = "is new and required"
        elif lost := sorted(trait for trait in released[name] if not _is_kept(trait, traits)):
            found[name] = f"has lost: {', '.join(lost)} (it now has: {', '.join(sorted(traits))})"
    return dict(sorted(found.items()))


def _is_kept(trait: str, traits: frozenset[str]) -> bool:
    is_widened = (trait.startswith("takes '") and "takes string" in traits) or (
        trait == "takes integer" and "takes number" in traits
    )
    return trait in traits or trait == "required" or is_widened


def additions(released: Surface, current: Surface) -> Surface:
    """The items that are new or promise more. A broken one is left out, so that recording cannot hide it."""
    broken = breaks(released, current)
    return {
        name: traits
        for name, traits in current.items()
        if traits != released.get(name) and name not in broken
    }


def complaints(part: str, released: Surface, current: Surface) -> list[str]:
    """A paragraph on what is broken, and one on what is not recorded, each with what to do about it."""
    paragraphs = []
    if broken := [f"  {name} {how}" for name, how in breaks(released, current).items()]:
        paragraphs.append([f"These changes break tests/surface/{part}.txt:", *broken, _IF_BROKEN])
    if added := [f"  {line}" for line in lines_of(additions(released, current))]:
        advice = f"If they are meant to be public for good, run: {COMMAND}"
        paragraphs.append([f"These are not yet in tests/surface/{part}.txt:", *added, advice])
    return ["\n".join(paragraph) for paragraph in paragraphs]
