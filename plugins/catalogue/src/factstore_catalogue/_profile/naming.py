"""Names for a draft's attributes, which must not be mistaken for those that a store has."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz

from factstore import Attribute
from factstore.files import holds_personal_data
from factstore_formats import ENGLISH_MONTHS

from .._headers import words_of
from .._mapping import clashes
from .columns import Column

_CHANGES_WITH_EACH_EXPORT = re.compile(
    r".*\d\d.*|[qv]?\d|export|report|copy|final|" + "|".join(f"{name}|{name[:3]}" for name in ENGLISH_MONTHS)
).fullmatch


def _shortened(words: str, limit: int) -> str:
    return "_".join(re.findall("[a-z0-9]+", words))[:limit].strip("_")


def subject_of(path: Path) -> str:
    """What the file is about, by its name: "Returns 2026-03 (1).csv" is about returns."""
    stem = path.stem.encode(errors="replace").decode()
    words = [] if holds_personal_data(stem, stem.replace("_", " ")) else words_of(stem).split("_")
    return _shortened("_".join(word for word in words if not _CHANGES_WITH_EACH_EXPORT(word)), 16) or "data"


def slug_of(column: Column) -> str:
    slug = _shortened(column.words, 28)
    return slug if re.search("[a-z]", slug) else f"column_{column.index + 1}"


def free_namespace(
    subject: str, specs: Callable[[str], Sequence[Mapping[str, Any]]], registered: Mapping[str, Attribute]
) -> str:
    """The first namespace that is unused, or that holds what an earlier draft for this layout registered."""
    for number in count(1):
        namespace = f"{subject}_export{number if number > 1 else ''}"
        wanted = specs(namespace)
        there = {ident for ident in registered if ident.startswith(f"{namespace}/")}
        if there <= {spec["ident"] for spec in wanted} and not clashes(namespace, wanted, registered):
            break
    return namespace


def are_alike(one: str, other: str) -> bool:
    """Whether a store might take two names for one, and refuse the second unless it is said to differ."""
    if (
        re.findall(r"\d+", one) != re.findall(r"\d+", other)
        and re.search(r"\d", one)
        and re.search(r"\d", other)
    ):
        return False
    short, long = sorted((one, other), key=len)
    letters = iter(long)
    is_abbreviation = short[0] == long[0] and all(letter in letters for letter in short)
    return is_abbreviation or fuzz.token_set_ratio(one.replace("_", " "), other.replace("_", " ")) >= 75
