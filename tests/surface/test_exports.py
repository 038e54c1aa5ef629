"""A program can name every type that the public interface hands it, takes from it or raises."""

import ast
import inspect
import pkgutil
import re
import sys
import textwrap
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import get_args, get_origin

import factstore
from public_surface.python import PACKAGES, is_ours, members_of, public_names

# These become a tool's reply, a page or a line of a report before any Python caller could catch them.
# NoHeader is caught as the public TableError.
NEVER_REACH_A_CALLER = {"Ambiguous", "BadArguments", "Exhausted", "NoHeader", "NotFound", "_NotLoaded"}


@cache
def namespace_of(module):
    """With what the module imports only for type checkers."""
    namespace = dict(vars(sys.modules[module]))
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(compile(ast.Module(node.body, []), module, "exec"), namespace)
    return namespace


def words_in(annotation):
    """From the source, since an alias has no name at run time."""
    if isinstance(annotation, ast.Name | ast.Attribute):
        yield ast.unparse(annotation)
    elif isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        yield from words_in(ast.parse(annotation.value, mode="eval"))
    elif not (isinstance(annotation, ast.Subscript) and ast.unparse(annotation.value) == "Literal"):
        for child in ast.iter_child_nodes(annotation):
            yield from words_in(child)


def types_used_by(owner):
    """The name and value of each type in a function's signature, or in a class's public fields."""
    [node] = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
    if isinstance(node, ast.ClassDef):
        fields = [one for one in node.body if isinstance(one, ast.AnnAssign) and one.target.id[0] != "_"]
        annotations = [field.annotation for field in fields]
    else:
        annotations = [
            node.returns,
            *(one.annotation for one in ast.walk(node.args) if isinstance(one, ast.arg)),
        ]
    for annotation in filter(None, annotations):
        yield from ((word, eval(word, namespace_of(owner.__module__))) for word in words_in(annotation))


def signatures_of(name, value):
    if inspect.isclass(value):
        yield from filter(is_ours, value.__mro__)
    for member in members_of(name, value).values() if inspect.isclass(value) else [value]:
        for wrapped in ("fget", "func", "__func__"):
            member = getattr(member, wrapped, member)
        # A dataclass's constructor has no source, and its fields say the same.
        if inspect.isfunction(member) and not member.__code__.co_filename.startswith("<"):
            yield inspect.unwrap(member)


def classes_within(value):
    for inner in value if isinstance(value, list) else get_args(value):
        yield from classes_within(inner)
    if inspect.isclass(value) and is_ours(value):
        yield value


@cache
def our_modules():
    return [
        import_module(module.name)
        for package in map(import_module, PACKAGES)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        if not module.name.endswith("__main__")
    ] + list(map(import_module, PACKAGES))


@cache
def assigned_names():
    """An alias with one of these names is the project's, and not a library's."""
    source = "\n".join(Path(module.__file__).read_text("utf-8") for module in our_modules())
    return set(re.findall(r"^(\w+)(?:: TypeAlias)? = ", source, re.MULTILINE))


def unnamed_types(names):
    exported = [(name.rpartition(".")[2], value) for name, value in names.items()]
    missing = set()
    for name, value in names.items():
        for word, used in (pair for owner in signatures_of(name, value) for pair in types_used_by(owner)):
            alias = word.rpartition(".")[2]
            if get_origin(used) and alias in assigned_names() and (alias, used) not in exported:
                missing.add(alias)
            missing |= {cls.__name__ for cls in classes_within(used) if cls not in names.values()}
    return missing


def all_public():
    hooks = vars(factstore.plugin_manager().hook).items()
    specs = {name: hook.spec.function for name, hook in hooks if hook.spec and is_ours(hook.spec.function)}
    return public_names() | specs


def test_every_type_in_a_public_signature_or_field_is_public():
    assert unnamed_types(all_public()) == set(), "Export these from a public module."


def test_a_class_or_an_alias_that_is_not_public_is_noticed():
    hidden = {"Point", "Referrers", "Reader", "Status"}
    rest = {name: value for name, value in all_public().items() if name.rpartition(".")[2] not in hidden}
    assert unnamed_types(rest) == hidden


def test_every_error_that_a_caller_can_catch_is_public():
    errors = {
        value
        for module in our_modules()
        for value in vars(module).values()
        if inspect.isclass(value) and issubclass(value, factstore.FactstoreError)
    }
    public = list(public_names().values())
    assert {error.__name__ for error in errors if error not in public} == NEVER_REACH_A_CALLER, (
        "Export it, or list it above."
    )
