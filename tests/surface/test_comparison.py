"""Each case describes two versions of something as the snapshot would, and compares them."""

from dataclasses import field, make_dataclass
from typing import Annotated, Literal

import pluggy
import pytest
import typer

import factstore
from public_surface import commands, python, servers, sql
from public_surface.snapshot import COMMAND, additions, breaks, complaints, lines_of, parse, surface_of


def named(**names):
    return surface_of(python.described(names))


def record(*fields):
    return named(R=make_dataclass("R", fields, namespace={"__module__": "factstore._anywhere"}))


def error(*bases, **members):
    cls = type("E", bases, {"__module__": "factstore._anywhere", **members})
    return named(E=cls, QueryError=factstore.QueryError)


def hook(function, name="sample", **options):
    manager = pluggy.PluginManager("factstore")
    manager.add_hookspecs(type("Hooks", (), {name: staticmethod(factstore.hookspec(**options)(function))}))
    return surface_of(python.hook_items(manager))


def command(function):
    cli = typer.Typer(add_completion=False)
    cli.command()(function)
    return surface_of(commands.described("run", typer.main.get_command(cli)))


def plain(file: str, size: int = 1): ...
def no_size(file: str): ...
def needs_size(file: str, size: Annotated[int, typer.Option()]): ...
def size_first(size: int, file: str): ...
def size_last(file: str, size: int): ...
def two_modes(mode: Literal["a", "b"] = "a"): ...
def one_mode(mode: Literal["a"] = "a"): ...


def tool(*required, **properties):
    schema = {"type": "object", "properties": properties, "required": required}
    return surface_of(servers.arguments_of("tool", schema))


def result(**keys):
    return surface_of(servers.keys_of("result", keys))


def view(**types):
    return surface_of(sql.columns_of("view", list(types.items())))


TEXT, NUMBER = {"type": "string"}, {"type": "number"}
ROWS = {"type": "array", "items": {"type": "object", "properties": {"a": TEXT}, "required": ["a"]}}

BREAKS = {
    "name gone": (named(f=lambda: 0), named(), "f"),
    "parameter renamed": (named(f=lambda a=1: 0), named(f=lambda b=1: 0), "f(a)"),
    "new required parameter": (named(f=lambda: 0), named(f=lambda *, a: 0), "f(a)"),
    "parameters reordered": (named(f=lambda a, b: 0), named(f=lambda b, a: 0), "f(a) f(b)"),
    "default changed": (named(f=lambda a=1: 0), named(f=lambda a=2: 0), "f(a)"),
    "default gone": (named(f=lambda a=print: 0), named(f=lambda a: 0), "f(a)"),
    "now only by name": (named(f=lambda a: 0), named(f=lambda *, a: 0), "f(a)"),
    "now only by position": (named(f=lambda a: 0), named(f=lambda a, /: 0), "f(a)"),
    "parameter before the rest": (named(f=lambda *rest: 0), named(f=lambda a=1, *rest: 0), "f(*)"),
    "base gone": (error(factstore.QueryError), error(factstore.FactstoreError), "E"),
    "method now a property": (error(x=lambda self: 0), error(x=property(lambda self: 0)), "E.x"),
    "attribute gone": (
        error(__init__=factstore.InstallRefused.__init__),
        error(__init__=lambda self, problems: None),
        "E.problems",
    ),
    "fields reordered": (record("a", "b"), record("b", "a"), "R(a) R(b) R.a R.b"),
    "new required field": (record("a"), record("a", "b"), "R(b)"),
    "hook's argument gone": (hook(lambda a: 0), hook(lambda: 0), "sample(a)"),
    "hook now first result": (hook(lambda: 0), hook(lambda: 0, firstresult=True), "sample"),
    "new argument of a hook that plugins call": (
        hook(lambda: 0, "connect_client"),
        hook(lambda a: 0, "connect_client"),
        "connect_client(a)",
    ),
    "flag gone": (command(plain), command(no_size), "run(--size)"),
    "new required flag": (command(no_size), command(needs_size), "run(--size)"),
    "arguments reordered": (command(size_last), command(size_first), "run(0) run(1)"),
    "choice gone": (command(two_modes), command(one_mode), "run(--mode)"),
    "new required argument": (tool(), tool("a", a=TEXT), "tool(a)"),
    "argument now required": (tool(a=TEXT), tool("a", a=TEXT), "tool(a)"),
    "argument narrowed": (tool(a=TEXT), tool(a=TEXT | {"enum": ["x"]}), "tool(a)"),
    "new required key in an argument": (tool(rows={"type": "array"}), tool(rows=ROWS), "tool(rows)(a)"),
    "nested key gone": (result(rows=[{"a": 1, "b": 2}]), result(rows=[{"a": 1}]), "result.rows[].b"),
    "key's type changed": (result(a=1), result(a="1"), "result.a"),
    "column's type changed": (view(a="bigint"), view(a="text"), "view.a"),
    "column put in front": (view(a="text"), view(b="text", a="text"), "view.a"),
}

ADDITIONS = {
    "new function": (named(), named(f=lambda a: 0)),
    "new optional parameter": (named(f=lambda a: 0), named(f=lambda a, b=1, *, c="x | y": 0)),
    "parameter now optional": (named(f=lambda a: 0), named(f=lambda a=1: 0)),
    "now also by position": (named(f=lambda *, a: 0), named(f=lambda a: 0)),
    "base put between": (error(factstore.FactstoreError), error(factstore.QueryError)),
    "new method": (error(), error(x=lambda self, a: 0)),
    "new last field": (record("a"), record("a", ("b", int, field(default=0)))),
    "new argument of a hook": (hook(lambda a: 0), hook(lambda b, a: 0)),
    "new flag": (command(no_size), command(plain)),
    "flag now optional": (command(needs_size), command(plain)),
    "new choice": (command(one_mode), command(two_modes)),
    "new optional argument with required keys": (tool(), tool(rows=ROWS)),
    "choice now any text": (tool(a=TEXT | {"enum": ["x"]}), tool(a=TEXT)),
    "integer now any number": (tool(a={"type": "integer"}), tool(a=NUMBER)),
    "new key": (result(rows=[{"a": 1}]), result(rows=[{"a": 2, "b": 3}])),
    "new last column": (view(a="text"), view(a="text", b="text")),
}


@pytest.mark.parametrize(("released", "current", "broken"), BREAKS.values(), ids=BREAKS)
def test_a_break_is_caught_and_recording_does_not_hide_it(released, current, broken):
    assert list(breaks(released, current)) == broken.split()
    assert list(breaks({**released, **additions(released, current)}, current)) == broken.split()


@pytest.mark.parametrize(("released", "current"), ADDITIONS.values(), ids=ADDITIONS)
def test_an_addition_is_allowed_and_then_guarded(released, current):
    assert breaks(released, current) == {}
    [complaint] = complaints("part", released, current)
    assert COMMAND in complaint

    recorded = parse("\n".join(lines_of({**released, **additions(released, current)})))
    assert complaints("part", recorded, current) == []
    assert breaks(recorded, released)


def test_the_complaint_names_what_went_and_what_to_do():
    [complaint] = complaints("python", named(f=lambda a=1: 0, g=lambda: 0), named(f=lambda a=2: 0))
    assert "f(a) has lost: default 1 (it now has: by name, default 2," in complaint
    assert "g is gone" in complaint
    assert "Put back what went" in complaint


def test_moving_a_class_changes_nothing():
    assert error(Exception, __module__="factstore._here") == error(Exception, __module__="factstore._there")
