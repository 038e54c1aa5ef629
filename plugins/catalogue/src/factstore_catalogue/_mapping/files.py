"""Mappings from their TOML files: the user's, and those that packs bring."""

import logging
import os
import tomllib
from importlib.resources.abc import Traversable
from pathlib import Path

from pydantic import ValidationError

import factstore
from factstore_formats import detect_charset

from .model import Mapping

log = logging.getLogger("factstore")

_LARGEST = 1_000_000


class MappingError(factstore.FactstoreError):
    """A mapping cannot be used. Nothing was loaded with it."""


def parse_mapping(text: str, origin: str = "The mapping") -> Mapping:
    try:
        return Mapping.from_toml(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MappingError(f"{origin} is not valid TOML: {error}.") from None
    except ValidationError as error:
        lines = [
            f"  {_explain(problem['loc'], problem['type'], problem['msg'])}" for problem in error.errors()
        ]
        raise MappingError("\n".join([f"{origin} is not a valid mapping:", *lines])) from None


def _explain(place: tuple[int | str, ...], kind: str, message: str) -> str:
    message = "unknown key" if kind == "extra_forbidden" else message.removeprefix("Value error, ")
    return f"{'.'.join(map(str, place))}: {message}" if place else message


def read_mapping(file: str | os.PathLike[str] | Traversable) -> Mapping:
    source = Path(file) if isinstance(file, str | os.PathLike) else file
    try:
        with source.open("rb") as opened:
            content = opened.read(_LARGEST + 1)
        if len(content) > _LARGEST:
            raise MappingError(f"{source} is over 1 MB, so it is not a mapping.")
        text = content.decode(detect_charset(content, "utf-8")).removeprefix("\ufeff")
    except OSError as error:
        raise MappingError(f"Cannot read the mapping {source}: {error.strerror}.") from None
    except ValueError:
        raise MappingError(f"{source} is not UTF-8 text. Save the mapping as UTF-8.") from None
    return parse_mapping(text, str(source))


def pack_mappings() -> list[Mapping]:
    """Every mapping that a plugin brings, by name. A faulty one is named in a warning."""
    found = []
    for file in factstore.collect("catalogue_mappings"):
        try:
            found.append(read_mapping(file.item))
        except Exception as error:
            log.warning("The plugin %s failed in catalogue_mappings: %s", file.plugin, error)
    return sorted(found, key=lambda mapping: mapping.name)
