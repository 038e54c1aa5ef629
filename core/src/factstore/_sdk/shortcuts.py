"""The SDK's calls at module level, on the store that FACTSTORE_DSN names."""

import atexit
import functools
import inspect
import threading
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from .store import Store, connect, dsn_from_environment

P = ParamSpec("P")
T = TypeVar("T")

_stores: dict[str, Store] = {}
_opening = threading.Lock()


def _default_store() -> Store:
    dsn = dsn_from_environment()
    with _opening:
        if dsn not in _stores:
            _stores[dsn] = connect(dsn)
            atexit.register(_stores[dsn].close)
        return _stores[dsn]


def _on_default_store(method: Callable[Concatenate[Store, P], T]) -> Callable[P, T]:
    def shortcut(*arguments: P.args, **options: P.kwargs) -> T:
        return method(_default_store(), *arguments, **options)

    functools.update_wrapper(shortcut, method)
    signature = inspect.signature(method)
    shortcut.__dict__["__signature__"] = signature.replace(parameters=list(signature.parameters.values())[1:])
    return shortcut


transact = _on_default_store(Store.transact)
put = _on_default_store(Store.put)
check = _on_default_store(Store.check)
query = _on_default_store(Store.query)
register_attribute = _on_default_store(Store.register_attribute)
search_attributes = _on_default_store(Store.search_attributes)
stats = _on_default_store(Store.stats)
entity = _on_default_store(Store.entity)
changes = _on_default_store(Store.changes)
excise = _on_default_store(Store.excise)
revert = _on_default_store(Store.revert)
head = _on_default_store(Store.head)
move_attribute = _on_default_store(Store.move_attribute)
