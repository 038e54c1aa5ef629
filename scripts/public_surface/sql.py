"""What a query can use: views, packs' tables, the functions that the manual names, and built-in attributes."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import factstore

from .snapshot import ROOT, Item

_MANUAL = (
    "*.md",
    "docs/*.md",
    "core/src/**/*.md",
    "plugins/*/src/**/*.md",
    "factstore-*/README.md",
    "factstore-*/src/**/*.md",
)

_RELATIONS = """
    select n.nspname || '.' || c.relname, has_table_privilege(c.oid, 'select'),
           json_agg(json_build_array(a.attname, format_type(a.atttypid, null)) order by a.attnum)
    from pg_class c join pg_namespace n on n.oid = c.relnamespace join pg_attribute a on a.attrelid = c.oid
    where c.relkind in ('r', 'p', 'v', 'm') and a.attnum > 0 and not a.attisdropped
      and (n.nspname = any (%s::text[]) or n.nspname || '.' || c.relname = any (%s::text[]))
    group by 1, 2
"""
_FUNCTIONS = """
    select n.nspname || '.' || p.proname, has_function_privilege(p.oid, 'execute'), p.proretset,
           format_type(p.prorettype, null), (
        select json_agg(json_build_array(
            coalesce(p.proargnames[place], ''), coalesce(p.proargmodes[place], 'i'), format_type(type, null),
            pg_get_function_arg_default(p.oid, place::int)) order by place)
        from unnest(coalesce(p.proallargtypes, p.proargtypes::oid[])) with ordinality given (type, place))
    from pg_proc p join pg_namespace n on n.oid = p.pronamespace where n.nspname = any (%s::text[])
"""


def manifests() -> list[dict[str, Any]]:
    files = [*ROOT.glob("plugins/*/src/*/manifest.json"), *ROOT.glob("factstore-*/src/*/manifest.json")]
    return [json.loads(file.read_bytes()) for file in sorted(files)]


def attribute_items(store: factstore.Store) -> Iterator[Item]:
    attributes = store.attributes()
    idents = {"kernel": [ident for ident in attributes if ident.startswith("fs/")]}
    idents |= {pack["name"]: [spec["ident"] for spec in pack.get("attributes", ())] for pack in manifests()}
    for owner, own in idents.items():
        yield owner, []
        for attribute in map(attributes.__getitem__, own):
            yield (
                f"{owner} {attribute.ident}",
                [attribute.type, *(["identity"] * (attribute.unique == "identity"))],
            )


def sql_items(store: factstore.Store, released: Collection[str]) -> Iterator[Item]:
    """A function that is `released` stays public even if the manual drops it."""
    schemas = ["factstore", "kinds", *(pack["schema"]["name"] for pack in manifests() if "schema" in pack)]
    # One attribute of each type stands for all.
    of_type = {attribute.type: ident for ident, attribute in store.attributes().items()}
    views = {"facts": "facts"} | {ident: f'"<{kind} attribute>"' for kind, ident in of_type.items()}
    shown = {
        f"{schema}.{view}": f"{schema}.{views[view]}" for schema in ("current", "history") for view in views
    }
    for relation, is_readable, columns in _rows(store, _RELATIONS, schemas, list(shown)):
        name = shown.get(relation, relation)
        yield name, ["relation", *(["readable"] * is_readable)]
        for column, (position, kind) in columns_of(name, columns):
            # A kind's columns are in the order in which its store came by them.
            yield column, [kind] if name.startswith("kinds.") else [position, kind]

    documented = _named_in_the_manual()
    for name, is_allowed, gives_rows, kind, parameters in _rows(store, _FUNCTIONS, schemas):
        if name in documented or name in released:
            yield name, ["function", f"gives {'rows of ' * gives_rows}{kind}", *(["callable"] * is_allowed)]
            yield from _parameters(name, parameters or [])


def _rows(store: factstore.Store, sql: str, *parameters: list[str]) -> list[list[Any]]:
    return store.query(sql, parameters, max_rows=10**6).rows


def _named_in_the_manual() -> set[str]:
    text = "\n".join(file.read_text("utf-8") for pattern in _MANUAL for file in ROOT.glob(pattern))
    # The SDK's functions are written in the same way, and some have a private namesake in SQL.
    return set(re.findall(r"\b(\w+\.\w+)\(", text)) - {f"factstore.{name}" for name in factstore.__all__}


def _parameters(function: str, parameters: list[list[Any]]) -> Iterator[Item]:
    given = [parameter for parameter in parameters if parameter[1] in "ibv"]
    for position, (name, _, kind, default) in enumerate(given):
        need = ["required"] if default is None else ["optional", f"default {default}"]
        yield f"{function}({name or position})", [f"position {position}", kind, *need]
    yield from columns_of(function, [(name, kind) for name, mode, kind, _ in parameters if mode in "obt"])


def columns_of(relation: str, columns: list[tuple[str, str]]) -> Iterator[Item]:
    for position, (name, kind) in enumerate(columns):
        yield f"{relation}.{name}", [f"column {position}", kind]
