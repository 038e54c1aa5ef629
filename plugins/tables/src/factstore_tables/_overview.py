"""What a store holds, short enough to be a model's first call."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from factstore import Attribute, Column, FactstoreError, Kind, Stats, Store, collect
from factstore.replies import size_of, to_json

from ._questions import ATTRIBUTES, questions

_ROOM = 4_500
_MOST_QUESTIONS, _MOST_LOOSE, _EXAMPLES = 20, 30, 8
_WHOSE = re.compile(r"^On an? [^:.]{1,60}: ")  # "On a purchase order: ", which its kind says already
_TO_WRITE = "Before you write, call this with kinds, for their attributes."
_LEGEND = (
    "Query kinds.NAME, which also has e. Columns with no values are left out. * is a key, > a ref to that kind's e, "
    f"[] an array. {_TO_WRITE}"
)


def overview(store: Store) -> dict[str, Any]:
    kinds, attributes = _without_bookkeeping(store), store.attributes()
    stats = store.stats(limit=100_000)
    used, targets, loose = _usage(stats, list(store.kinds().values()), attributes)

    def described(kind: Kind, column: Column) -> str:
        mark = "*" * (column.attribute in kind.keys and attributes[column.attribute].unique == "identity")
        pointed_at = "|".join(name for name, _ in targets[kind.name, column.attribute].most_common(3))
        kind_of_value = (
            f">{pointed_at or 'e'}" if column.type == "ref" else f":{column.type}" * (column.type != "string")
        )
        return column.name + mark + "[]" * column.is_array + kind_of_value

    filled = sorted((kind for kind in kinds if kind.count), key=lambda kind: -kind.count)
    listed: dict[str, dict[str, Any]] = {
        kind.name: {
            "count": kind.count,
            "columns": " ".join(described(kind, c) for c in kind.columns if c.attribute in used[kind.name]),
        }
        for kind in filled
    }
    asked = list(questions(store).values()) if filled else []
    parts: dict[str, Any] = {
        "empty_kinds": " ".join(kind.name for kind in kinds if not kind.count),
        "attributes_outside_kinds": dict(loose.most_common(_MOST_LOOSE)),
        "questions": {
            q.name + f"({', '.join(q.parameters)})" * bool(q.parameters): (q.description or "").partition(
                ". "
            )[0][:120]
            for q in asked[:_MOST_QUESTIONS]
        },
        "more_questions": max(0, len(asked) - _MOST_QUESTIONS),
        "waiting": [found.item for found in collect("overview_waiting", store=store)],
    }
    result = (
        {"kinds": listed}
        | {name: part for name, part in parts.items() if part}
        | {"note": _LEGEND if filled else _TO_WRITE}
    )
    for name in reversed(listed):
        if size_of(to_json(result)) <= _ROOM:
            break
        del listed[name]["columns"]
        result["note"] = f"{_LEGEND} That also gives the columns that are left out here for room."
    return result


def _without_bookkeeping(store: Store) -> list[Kind]:
    return [kind for kind in store.kinds().values() if not ATTRIBUTES.keys() & kind.keys]


def _usage(
    stats: Stats, kinds: list[Kind], attributes: dict[str, Attribute]
) -> tuple[dict[str, set[str]], dict[tuple[str, str], Counter[str]], Counter[str]]:
    """Each kind's attributes in use, the kinds that its refs point at, and the attributes of entities of no kind."""
    used: dict[str, set[str]] = defaultdict(set)
    loose: Counter[str] = Counter()
    kinds_of = {}
    for signature in stats.signatures:
        kinds_of[signature.id] = [kind for kind in kinds if kind.includes(signature.attributes)]
        roles = {ident: attributes[ident].role or "" for ident in signature.attributes}
        shown = {a for a, role in roles.items() if role != "description" or a.startswith("document/")}
        for kind in kinds_of[signature.id]:
            used[kind.name] |= shown
        if not (
            kinds_of[signature.id]
            or any(role == "bookkeeping" or role.startswith("shape") for role in roles.values())
        ):
            loose.update(dict.fromkeys(shown, signature.entities))
    targets: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for ref in stats.refs:
        for source in kinds_of.get(ref.source, ()):
            # The kind that a pack or a key gives, before any shape of it.
            for target in sorted(
                kinds_of.get(ref.target, ()), key=lambda kind: (bool(kind.needs), -kind.count)
            )[:1]:
                targets[source.name, ref.attribute][target.name] += ref.count
    return used, targets, loose


def details(store: Store, names: Sequence[str]) -> dict[str, Any]:
    """For a writer: each kind's attributes with their docs, and how its newest keys are spelled."""
    kinds, attributes = store.kinds(), store.attributes()
    chosen = [name.removeprefix("kinds.") for name in names]
    if unknown := [name for name in chosen if name not in kinds]:
        raise FactstoreError(
            f"No kind is named {unknown[0][:100]!r}. There are: {', '.join(kinds) or 'none'}."
        )
    told: set[str] = set()

    def described(column: Column) -> str:
        attribute = attributes[column.attribute]
        traits = ["key"] * (attribute.unique == "identity") + ["many"] * column.is_array
        traits += [column.type] * (column.type != "string")
        traits += [f"column {column.name}"] * (column.name != column.attribute.partition("/")[2])
        doc = "" if attribute.ident in told else _WHOSE.sub("", attribute.doc)
        told.add(attribute.ident)
        return f"{', '.join(traits)}: {doc}".strip(": ")

    result: dict[str, dict[str, Any]] = {}
    for kind in (kinds[name] for name in dict.fromkeys(chosen)):
        columns = [column for column in kind.columns if not attributes[column.attribute].replaced_by]
        result[kind.name] = {column.attribute: described(column) for column in columns}
        if kind.count:
            result[kind.name]["newest"] = _newest(store, kind)
    return {"attributes": result}


def _newest(store: Store, kind: Kind) -> list[str]:
    """Each as attribute=key, with its name if it has one."""
    keys = [column for column in kind.columns if column.attribute in (kind.keys or kind.needs)]
    keys.sort(key=lambda column: (kind.keys or kind.needs).index(column.attribute))
    key = ", ".join(f"""'{column.attribute}=' || left("{column.name}"::text, 80)""" for column in keys)
    name = next((f'left("{c.name}"::text, 60)' for c in kind.columns if c.name in ("name", "title")), "null")
    sql = f"""select concat_ws(' ', coalesce({key}), '(' || {name} || ')') from kinds."{kind.name}" order by e desc"""
    return [text for (text,) in store.rows(f"{sql} limit {_EXAMPLES}")]
