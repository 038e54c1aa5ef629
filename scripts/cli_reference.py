"""Rewrites the command reference in docs/cli.md from the commands' own help."""

import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import typer

from factstore.cli import ActorOption, AdminDsnOption, JsonOption, StoreOption
from factstore.cli._main import build_cli

PAGE = Path(__file__).parents[1] / "docs" / "cli.md"
MARK = "<!-- The rest is written by scripts/cli_reference.py. -->\n"
# The page explains these once, above the mark.
SHARED = {get_args(option)[1].help for option in (ActorOption, AdminDsnOption, JsonOption, StoreOption)}


def commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each command with its full name, such as `local start`."""
    group = group or typer.main.get_command(build_cli())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        elif not command.hidden:
            yield prefix + name, command


def _label(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = str(parameter.metavar or parameter.name.upper())
        return name if parameter.required or name.startswith("[") else f"[{name}]"
    flags = " / ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {parameter.metavar or 'VALUE'}"


def _row(parameter: Any) -> str:
    default = parameter.default
    is_shown = isinstance(default, str | int) and not isinstance(default, bool) and default != ""
    meaning = (parameter.help or "") + (f" Default: {default}." if is_shown else "")
    return f"| `{_label(parameter)}` | {meaning.strip().replace('|', '&#124;')} |"


def _section(name: str, command: Any) -> str:
    description, _, example = inspect.cleandoc(command.help).replace("\b\n", "").partition("\nExample")
    usage = [f"factstore {name}"] + [
        _label(p) if p.required or p.param_type_name == "argument" else f"[{_label(p)}]"
        for p in command.params
    ]
    rows = [_row(parameter) for parameter in command.params if parameter.help not in SHARED]
    parts = [
        f"### {name}",
        f"`{' '.join(usage)}`",
        description.strip(),
        "\n".join(["| Argument | Meaning |", "|---|---|", *rows]) if rows else "",
        f"```sh\n{textwrap.dedent(example.partition(':')[2]).strip()}\n```",
    ]
    return "\n\n".join(filter(None, parts))


def updated(page: str) -> str:
    sections = [_section(name, command) for name, command in sorted(commands(), key=lambda pair: pair[0])]
    return page[: page.index(MARK)] + MARK + "\n" + "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
