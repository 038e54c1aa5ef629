"""Mappings: their format (model.py), their files, and telling which one fits a table.

mappings = pack_mappings()
for table in open_for(path, mappings):
    layout = recognise(table, mappings)  # None if it is unknown; else see layout.mapping.name
"""

from .drafts import clashes, register_attributes
from .files import MappingError, pack_mappings, parse_mapping, read_mapping
from .layouts import Layout, explain_unknown, open_for, recognise
from .model import Condition, Entity, Label, Link, Mapping, Match, Statement, Value
from .remembered import Remembered, as_remembered, remembering

__all__ = [
    "Condition",
    "Entity",
    "Label",
    "Layout",
    "Link",
    "Mapping",
    "MappingError",
    "Match",
    "Remembered",
    "Statement",
    "Value",
    "as_remembered",
    "clashes",
    "explain_unknown",
    "open_for",
    "pack_mappings",
    "parse_mapping",
    "read_mapping",
    "recognise",
    "register_attributes",
    "remembering",
]
