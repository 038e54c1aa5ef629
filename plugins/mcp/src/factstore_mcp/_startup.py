"""Shortens the wait for the first `tools/list`, most of which goes on importing `mcp`."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_imports() -> Iterator[None]:
    """`mcp` defines hundreds of models and a server uses a few, so each is built at its first use instead."""
    was_collecting = gc.isenabled()
    gc.disable()  # imports make many objects and little garbage
    from pydantic import BaseModel

    usual = BaseModel.model_config
    BaseModel.model_config = usual | {"defer_build": True}
    try:
        yield
    finally:
        BaseModel.model_config = usual
        gc.freeze()
        if was_collecting:
            gc.enable()
