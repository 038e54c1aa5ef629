"""The `factstore` command, and what plugins' commands share: options, and output in one style."""

from ._main import main
from ._options import ActorOption, AdminDsnOption, JsonOption, StoreArgument, StoreOption, open_store
from ._output import print_json, print_table, printable

__all__ = [
    "ActorOption",
    "AdminDsnOption",
    "JsonOption",
    "StoreArgument",
    "StoreOption",
    "main",
    "open_store",
    "print_json",
    "print_table",
    "printable",
]
