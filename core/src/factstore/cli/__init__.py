"""The `factstore` command, and what plugins' commands share: options, and output in one style."""

from ._main import main
from ._options import ActorOption, AdminDsnOption, JsonOption, StoreArgument, StoreOption, open_store
from ._output import print_json, print_result, print_table, printable, progress_bar

__all__ = [
    "ActorOption",
    "AdminDsnOption",
    "JsonOption",
    "StoreArgument",
    "StoreOption",
    "main",
    "open_store",
    "print_json",
    "print_result",
    "print_table",
    "printable",
    "progress_bar",
]
