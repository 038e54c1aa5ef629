"""Adds the commands. None of their modules imports psycopg or pydantic until a command runs."""

import typer

import factstore

from . import _access, _admin, _reading, _skills, _undoing, _upkeep, _writing


@factstore.hookimpl(tryfirst=True)  # they lead the help
def register_commands(cli: typer.Typer) -> None:
    for module in (_admin, _access, _reading, _writing, _undoing, _upkeep, _skills):
        for command in module.COMMANDS:
            cli.command()(command)
