"""Where the `factstore` command starts: a quick command if one is named, else the whole CLI.

A quick command is for a program that calls factstore and waits, as an editor's hook does. It runs before
typer and the plugins are imported. The entry point `a.b` in the group `factstore.quick` names a function
that takes the arguments after `factstore a b`, and returns the exit status.
"""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from importlib import import_module

_SECTION = "[factstore.quick]"


def main() -> None:
    words, rest = sys.argv[1:3], sys.argv[3:]
    if len(words) == 2 and not {"-h", "--help"} & {*rest} and (target := _find(".".join(words))):
        module, _, function = target.partition(":")
        sys.exit(getattr(import_module(module), function)(rest))
    # Imports and large answers make many objects and little garbage, so look for it seldom, and not at the end.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from .cli import main as whole_cli

    whole_cli()


def _find(name: str) -> str | None:
    """importlib.metadata would take as long as all the rest. What this misses, the whole CLI still runs."""
    for text in _entry_point_files():
        for line in text.partition(_SECTION)[2].partition("\n[")[0].splitlines():
            key, _, target = line.partition("=")
            if key.strip() == name:
                return target.strip()
    return None


def _entry_point_files() -> Iterator[str]:
    for folder in filter(os.path.isdir, sys.path):
        try:
            distributions = [entry.path for entry in os.scandir(folder) if entry.name.endswith(".dist-info")]
        except OSError:
            continue
        for distribution in distributions:
            try:
                with open(f"{distribution}/entry_points.txt", encoding="utf-8") as file:  # noqa: PTH123
                    yield file.read()
            except (OSError, UnicodeError):
                continue


if __name__ == "__main__":
    main()
