"""Calls a hook through pluggy, with each plugin isolated so that its failure spares the rest."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import pluggy

from .._model.errors import FormatMismatch
from .manager import own_pack, plugin_manager, warn_of
from .markers import hookimpl


@dataclass(frozen=True)
class Contribution:
    """One item that a hook returned, with the name of the plugin that it came from."""

    plugin: str
    item: Any

    @property
    def name(self) -> str:
        """`plugin:name`, for an item that has a name."""
        return f"{self.plugin}:{self.item.name}"

    @property
    def pack(self) -> str | None:
        """The pack that a store must have for the item to apply: the one that it names, else its plugin's."""
        named = getattr(self.item, "pack", None)
        return own_pack(self.plugin) if named is None else str(named)

    @property
    def group(self) -> str:
        """A tool's group: the one that it names, else its plugin's name."""
        return getattr(self.item, "group", None) or self.plugin.removeprefix("factstore-")


def collect(hook: str, failed: set[str] | None = None, /, **arguments: object) -> list[Contribution]:
    """Call a hook whose implementations return an iterable or None, and return all of their items.

    Plugins run in load order, apart from `tryfirst` and `trylast`. A wrapper gets a list from each.
    A plugin that raises is logged, added to `failed` and left out, and the others still run.
    """
    implementations = getattr(plugin_manager().hook, hook).get_hookimpls()
    if not implementations:
        return []
    # pluggy ends a call at the first error, so it is given guarded copies. It calls the last registered first.
    call, guarded = _Call(hook, set() if failed is None else failed), pluggy.PluginManager("factstore")
    for one in reversed(implementations):
        run = partial(one.function, *(arguments[name] for name in one.argnames))
        is_wrapper = one.wrapper or one.hookwrapper
        mark = hookimpl(wrapper=is_wrapper, tryfirst=one.tryfirst, trylast=one.trylast)
        guard = call.guard_wrapper if is_wrapper else call.guard
        guarded.register(_Guarded(run=mark(guard(one, run))))
    return [call.credit(items, item) for items in guarded.hook.run() for item in items]


class _Guarded(SimpleNamespace):
    """A plugin with one hook. pluggy inspects every name that `dir` gives, which would take most of a call's time."""

    def __dir__(self) -> list[str]:
        return ["run"]


class _Items(list[Any]):
    """What one plugin returned."""

    def __init__(self, plugin: str, items: Iterable[Any]) -> None:
        super().__init__(items)
        self.plugin = plugin


class _Call:
    """One call of a hook. It notes which plugins fail, and where each item came from."""

    def __init__(self, hook: str, failed: set[str]) -> None:
        self._hook, self._failed = hook, failed
        self._returned: list[_Items] = []

    def guard(self, implementation: pluggy.HookImpl, run: Callable[[], Any]) -> Callable[[], Any]:
        def guarded() -> _Items | None:
            with self._isolated(implementation):
                if (items := run()) is not None:
                    self._returned.append(_Items(implementation.plugin_name, items))
                    return self._returned[-1]
            return None

        return guarded

    def guard_wrapper(self, implementation: pluggy.HookImpl, run: Callable[[], Any]) -> Callable[[], Any]:
        """A wrapper that fails, before or after its `yield`, leaves the results as they were."""

        def guarded() -> Generator[None, list[Any], list[Any]]:
            started = None
            with self._isolated(implementation):
                next(steps := run())
                started = steps
            results = yield
            if started:
                with self._isolated(implementation):
                    changed = _resume(started, results, implementation.hookwrapper)
                    results = [items if isinstance(items, _Items) else list(items) for items in changed]
                    every = (item for items in results for item in items)
                    self._returned.append(_Items(implementation.plugin_name, every))
            return results

        return guarded

    def credit(self, items: list[Any], item: object) -> Contribution:
        """An item in a list that a wrapper made belongs to whichever plugin returned it first."""
        if not isinstance(items, _Items):
            items = next(first for first in self._returned if any(one is item for one in first))
        return Contribution(items.plugin, item)

    @contextmanager
    def _isolated(self, implementation: pluggy.HookImpl) -> Iterator[None]:
        try:
            yield
        except FormatMismatch:
            raise  # no fault of the plugin's, and it names the fix
        except Exception as error:
            warn_of(implementation.plugin_name, f"failed in {self._hook}", error)
            self._failed.add(implementation.plugin_name)


def _resume(wrapper: Generator[None, Any, Any], results: list[Any], is_old_style: bool) -> Any:
    """Run a wrapper from its `yield` to its end, and return the results as it leaves them."""
    outcome = pluggy.Result.from_call(lambda: list(results))
    try:
        wrapper.send(outcome if is_old_style else outcome.get_result())
    except StopIteration as end:
        return outcome.get_result() if is_old_style else end.value
    raise RuntimeError("a wrapper may yield only once")
