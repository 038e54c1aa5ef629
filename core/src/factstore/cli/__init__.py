"""The `factstore` command, and what plugins' commands share: options, and output in one style."""

from ._input import read_text
from ._main import main
from ._options import (
    ActorOption,
    AdminDsnOption,
    AsOfOption,
    CsvOption,
    JsonOption,
    KnownAtOption,
    StoreArgument,
    StoreOption,
    open_store,
    open_store_as_person,
)
from ._output import print_json, print_result, print_table, printable, progress_bar
from ._queries import print_query

__all__ = [
    "ActorOption",
    "AdminDsnOption",
    "AsOfOption",
    "CsvOption",
    "JsonOption",
    "KnownAtOption",
    "StoreArgument",
    "StoreOption",
    "main",
    "open_store",
    "open_store_as_person",
    "print_json",
    "print_query",
    "print_result",
    "print_table",
    "printable",
    "progress_bar",
    "read_text",
]
