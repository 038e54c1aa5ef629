"""Public Python names and hooks, by where a program imports them from and not by where they are defined."""

import dataclasses
import dis
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

import pluggy

import factstore

from .snapshot import ROOT, Item, need

PACKAGES = sorted(
    file.parent.name
    for project in ("core", "plugins/*", "factstore-*")
    for file in ROOT.glob(f"{project}/src/*/__init__.py")
)
# Programs are handed these, and never make one.
_MADE_BY_THE_KERNEL = {"factstore.AsyncStore", "factstore.Batch", "factstore.Reader"}
# A hook may gain an argument, since implementations take only those they want, unless plugins also call it.
_HOOKS_THAT_PLUGINS_CALL = {"connect_client"}
_SPECIAL_METHODS = {
    "__aenter__",
    "__aexit__",
    "__await__",
    "__call__",
    "__contains__",
    "__enter__",
    "__exit__",
    "__getitem__",
    "__iter__",
    "__len__",
}


def is_ours(value: object) -> bool:
    return str(getattr(value, "__module__", "")).partition(".")[0] in PACKAGES


def public_modules() -> Iterator[ModuleType]:
    for package in map(import_module, PACKAGES):
        yield package
        for inner in pkgutil.iter_modules(package.__path__):
            if not inner.name.startswith("_"):
                yield import_module(f"{package.__name__}.{inner.name}")


def names_in(module: ModuleType) -> dict[str, Any]:
    """Those in `__all__`, or else what the module has from the project under a name without an underscore."""
    own = [name for name, value in vars(module).items() if not name.startswith("_") and is_ours(value)]
    return {f"{module.__name__}.{name}": getattr(module, name) for name in getattr(module, "__all__", own)}


def public_names() -> dict[str, Any]:
    return {name: value for module in public_modules() for name, value in names_in(module).items()}


def members_of(name: str, cls: type) -> dict[str, Any]:
    """What a public class has from itself and the project's other classes, its constructor included."""
    special = _SPECIAL_METHODS | (set() if name in _MADE_BY_THE_KERNEL else {"__init__"})
    return {
        key: member
        for base in filter(is_ours, reversed(cls.__mro__))
        for key, member in vars(base).items()
        if key in special or not key.startswith("_")
    }


def python_items() -> Iterator[Item]:
    yield from ((module.__name__, ["module"]) for module in public_modules())
    yield from described(public_names() | {"factstore.__version__": factstore.__version__})


def described(names: Mapping[str, Any]) -> Iterator[Item]:
    for name, value in names.items():
        if inspect.isclass(value):
            yield from _class(name, value, names)
        elif hasattr(value, "factstore_spec") or hasattr(value, "factstore_impl"):
            yield name, ["hook"]
        elif type(value).__module__ == "_pytest.fixtures":
            yield name, ["fixture"]
        elif inspect.isfunction(value):
            yield from _function(name, value)
        else:
            yield name, []


def _function(name: str, function: Callable[..., Any], skipped: int = 0) -> Iterator[Item]:
    yield name, ["async" if inspect.iscoroutinefunction(function) else "callable"]
    for position, parameter in enumerate(list(inspect.signature(function).parameters.values())[skipped:]):
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield f"{name}(*)", [f"position {position}"]
        elif parameter.kind is parameter.VAR_KEYWORD:
            yield f"{name}(**)", []
        else:
            traits = need(parameter.default is parameter.empty, parameter.default)
            traits += [] if parameter.kind is parameter.KEYWORD_ONLY else [f"position {position}"]
            traits += [] if parameter.kind is parameter.POSITIONAL_ONLY else ["by name"]
            yield f"{name}({parameter.name})", traits


def _class(name: str, cls: type, names: Mapping[str, Any]) -> Iterator[Item]:
    bases = cls.__mro__[1:-1]
    yield name, ["class", *(f"is a {other}" for other, value in names.items() if value in bases)]
    yield name, [f"is a {base.__name__}" for base in bases if base.__module__ == "builtins"]
    for key, member in members_of(name, cls).items():
        if key == "__init__":
            yield from _function(name, member, skipped=1)
        elif isinstance(member, classmethod | staticmethod):
            yield from _function(f"{name}.{key}", getattr(cls, key))
            yield f"{name}.{key}", ["on the class"]
        elif inspect.isfunction(member):
            yield from _function(f"{name}.{key}", member, skipped=1)
        else:
            yield f"{name}.{key}", ["attribute"]
    yield from ((f"{name}.{key}", ["attribute"]) for key in _set_by_constructors(cls))
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    yield from ((f"{name}.{field.name}", ["attribute"]) for field in fields if field.name[0] != "_")
    in_order = getattr(cls, "_fields", [field.name for field in fields if not field.kw_only])
    yield from ((f"{name}.{key}", [f"field {place}"]) for place, key in enumerate(in_order) if key[0] != "_")


def _set_by_constructors(cls: type) -> Iterator[str]:
    for base in filter(is_ours, cls.__mro__):
        if inspect.isfunction(constructor := vars(base).get("__init__")):
            stored = (
                step.argval for step in dis.get_instructions(constructor) if step.opname == "STORE_ATTR"
            )
            yield from (key for key in stored if not key.startswith("_"))


def hook_items(manager: pluggy.PluginManager) -> Iterator[Item]:
    for name, hook in vars(manager.hook).items():
        if hook.spec:
            yield name, ["first result" if hook.spec.opts.get("firstresult") else "all results"]
            for argument in hook.spec.argnames:
                yield f"{name}({argument})", ["required"] if name in _HOOKS_THAT_PLUGINS_CALL else []
            yield from ((f"{name}({argument})", ["optional"]) for argument in hook.spec.kwargnames)
