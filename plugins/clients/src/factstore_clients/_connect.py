"""Puts a store's MCP server, and hooks, into a client's settings."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import factstore
from factstore import FactstoreError

from . import _launch
from ._clients import Client
from ._documents import Json
from ._settings import Settings

_CREDENTIAL = "FACTSTORE_DSN"


def connect(
    client: Client,
    name: str,
    store: str | None,
    actor: str,
    hooks: Mapping[str, Sequence[str] | Sequence[Sequence[str]]],
    project: Path | None,
    write: bool,
    tools: str | None,
) -> str:
    _check_names(name, store, actor)
    if tools is not None:
        _check_groups(tools)
    if project is not None and not (project := project.expanduser().absolute()).is_dir():
        raise FactstoreError(f"There is no folder {project}. Name the project's own folder.")
    place = _launch.place()

    files = [servers := Settings(client.servers_file(project), client.format, blank=not write)]
    _add_server(servers, client, name, ["--store", store, "--actor", actor] if store else [], place, tools)
    if hooks and client.hooks_file:
        files.append(hook_settings := Settings(client.hooks_file(project), Json(), blank=not write))
        for event, given in hooks.items():
            words = [word for word in given if isinstance(word, str)]
            for arguments in [words] if words else given:
                _add_hook(hook_settings, event, arguments, place)

    # This proves that the store exists, and lets the client do without the admin's password.
    if store and (write or "FACTSTORE_ADMIN_DSN" in place):
        factstore.Admin().saved_credential(store, actor)
    if not write:
        return _shown(files)
    Settings.save_all(files)
    if any(file.changed for file in files):
        print(f"Restart {client.title} to connect.", file=sys.stderr)
    if client.about_hooks and any(file.changed for file in files[1:]):
        print(client.about_hooks, file=sys.stderr)
    return "\n".join(f"{'wrote' if file.changed else 'unchanged'} {file.path}" for file in files)


def _check_names(name: str, store: str | None, actor: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise FactstoreError(
            "A server's name takes up to 64 letters, digits, _ and -, such as factstore-acme."
        )
    # Not quoted, as the usual mistake is to give a credential.
    if store is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}", store):
        raise FactstoreError("--store takes a store's name, such as acme. `factstore stores` lists them.")
    # A client would expand ${...}.
    if not actor.strip() or actor.isdecimal() or not actor.isprintable() or "${" in actor:
        raise FactstoreError("An actor's name is printable text, without ${, that isn't just a number.")


def _check_groups(tools: str) -> None:
    """Now, since a client would only say that the server failed."""
    known = {found.group for found in factstore.collect("register_tools")}
    if not {group.strip() for group in tools.split(",")} <= known:
        raise FactstoreError(f"--tools takes some of these, with commas between: {', '.join(sorted(known))}.")


def _shown(files: Sequence[Settings]) -> str:
    """One file's settings come alone, so that they can be redirected."""
    if len(files) > 1:
        return "\n\n".join(f"In {file.path}:\n{file.text.strip()}" for file in files)
    print(f"Add this to {files[0].path}, or run again with --write:", file=sys.stderr)
    return files[0].text.strip()


def _add_server(
    settings: Settings,
    client: Client,
    name: str,
    options: Sequence[str],
    place: Mapping[str, str],
    tools: str | None,
) -> None:
    """An earlier entry of ours keeps whatever the user added to it."""
    keys = [client.servers_key, name]
    entry = settings.get(keys, dict)
    variables = settings.get([*keys, "env"], dict)

    def refusal(problem: str) -> FactstoreError:
        return FactstoreError(
            f"The server {name} in {settings.path} {problem}. Nothing was written. "
            "Remove that there, or give this one another name with `factstore setup --name`."
        )

    if entry and _launch.arguments_of([entry.get("command"), *settings.get([*keys, "args"], list)]) is None:
        raise refusal("runs something other than this machine's factstore")
    command, *arguments = _launch.program()
    entry |= {
        "command": command,
        "args": [*arguments, "mcp", *options, *(["--tools", tools] if tools else [])],
    }
    entry |= {key: value for key, value in client.defaults.items() if key not in entry}

    if options:
        if stray := [key for key in _launch.PLACE_VARIABLES if key in variables and key not in place]:
            raise refusal(f"sets {stray[0]} and this shell doesn't, so the two may mean different stores")
        variables |= place
    elif variables.get(_CREDENTIAL, client.credential) != client.credential:
        raise refusal(f"has a {_CREDENTIAL} of its own")
    elif client.credential:
        variables[_CREDENTIAL] = client.credential
    elif _CREDENTIAL not in (passed_on := settings.get([*keys, "env_vars"], list)):
        entry["env_vars"] = [*passed_on, _CREDENTIAL]
    settings.put(keys, entry | ({"env": variables} if variables else {}))


def _add_hook(settings: Settings, event: str, arguments: Sequence[str], place: dict[str, str]) -> None:
    groups = settings.get(["hooks", event], list)
    command = _launch.shell_command(arguments, place)
    earlier = [
        hook
        for group in groups
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for hook in group["hooks"]
        if _subcommand_of(hook) == _subcommand(arguments)
    ]
    for hook in earlier:
        hook["command"] = command
        hook.pop("args", None)
    if not earlier:
        groups.append({"hooks": [{"type": "command", "command": command}]})
    settings.put(["hooks", event], groups)


def _subcommand(arguments: Sequence[str]) -> list[str]:
    return list(takewhile(lambda word: not word.startswith("-"), arguments))


def _subcommand_of(hook: Any) -> list[str] | None:
    """None for a hook that does anything but run factstore: a user's longer script is not ours to replace."""
    try:
        if "args" in hook:
            words = [hook["command"], *hook["args"]]
        else:
            lexer = shlex.shlex(hook["command"] + "", posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = list(lexer)
    except (KeyError, TypeError, ValueError):
        return None
    if any(re.fullmatch(r"[();<>|&]+", str(word)) for word in words):
        return None
    arguments = _launch.arguments_of(words)
    return None if arguments is None else _subcommand(arguments)
