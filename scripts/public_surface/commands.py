"""The console scripts, and each command's arguments and flags."""

import tomllib
from collections.abc import Iterator
from enum import Enum
from typing import Any, Literal, get_args, get_origin

import typer

from factstore.cli._main import build_cli

from .snapshot import ROOT, Item, need


def command_items() -> Iterator[Item]:
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]
    yield from ((name, ["script"]) for name in scripts)
    yield from described("factstore", typer.main.get_command(build_cli()))


def described(name: str, command: Any) -> Iterator[Item]:
    yield name, ["command"]
    yield from (
        (f"{name}({flag})", ["flag", "optional"])
        for flag in command.context_settings.get("help_option_names", ())
    )
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        traits = need(parameter.required, parameter.default)
        traits += ["repeats"] if parameter.multiple or parameter.nargs == -1 else []
        traits += [f"or ${parameter.envvar}"] if parameter.envvar else []
        if getattr(parameter, "is_flag", False):
            traits.append("flag")
        elif choices := _choices(parameter.type_descriptor.annotation):
            traits += [f"takes {choice!r}" for choice in choices]
        else:
            traits.append("takes string")
        if parameter in arguments:
            shown = (parameter.metavar or parameter.name).strip("[].").upper()
            yield f"{name}({arguments.index(parameter)})", [*traits, f"shown as {shown}"]
        else:
            yield from ((f"{name}({flag})", traits) for flag in (*parameter.opts, *parameter.secondary_opts))
    for word, inner in getattr(command, "commands", {}).items():
        yield from described(f"{name} {word}", inner)


def _choices(annotation: Any) -> list[str]:
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [str(member.value) for member in annotation]
    if get_origin(annotation) is Literal:
        return list(map(str, get_args(annotation)))
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]
