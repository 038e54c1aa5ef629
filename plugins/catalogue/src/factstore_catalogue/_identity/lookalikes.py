"""Stops a load that would overwrite a record with another that happens to have its key."""

import re
from collections.abc import Iterable
from typing import Any

from factstore import Store

from .._headers import (
    is_lasting,
    names_a_balance,
    names_a_code,
    names_a_credit,
    names_a_debit,
    names_money,
    words_of,
)
from .._mapping import Mapping
from .._records import Batch, Lookup, Recipe
from .._tables import TableError
from .stored import stored_values, values_of


def _is_early_draft(mapping: Mapping) -> bool:
    """Drafts used to have no `draft` line, and took whatever was unique in one file for a key."""
    docs = (str(spec.get("doc")) for spec in mapping.attribute if spec["ident"] == mapping.record.key)
    return not mapping.draft and any(doc.startswith("Names a record of the ") for doc in docs)


def _columns_by_type(mapping: Mapping, *types: str) -> dict[str, str]:
    declared = {spec["ident"] for spec in mapping.attribute if spec.get("type") in types}
    values = mapping.record.values.items()
    return {ident: value.column for ident, value in values if value.column and ident in declared}


def _is_keyed_by_date(mapping: Mapping) -> bool:
    dates = _columns_by_type(mapping, "date", "instant")
    return not set(dates.values()).isdisjoint(mapping.record.values[mapping.record.key].columns)


def numbering_rows(mapping: Mapping) -> Mapping:
    """An early draft's key with a date in it names no record, so rows that share one are records each."""
    has_parts = any(entity.part_of or entity.email for entity in mapping.entity.values())
    if has_parts or not (_is_early_draft(mapping) and _is_keyed_by_date(mapping)):
        return mapping
    name = next(iter(mapping.entity))
    numbered = mapping.record.model_copy(update={"numbered": True})
    return mapping.model_copy(update={"entity": mapping.entity | {name: numbered}})


def _compared(mapping: Mapping) -> tuple[list[str], bool]:
    """The values that tell two records under one key apart, and whether a single difference does.

    They are `alike`. Without it, payments under a key that is only a date or a text are guarded all the same.
    """
    if mapping.record.alike or mapping.draft:
        return mapping.record.alike, False
    key_columns = mapping.record.values[mapping.record.key].columns

    def lasting(*types: str) -> list[str]:
        columns = _columns_by_type(mapping, *types).items()
        return [
            ident for ident, column in columns if column not in key_columns and is_lasting(words_of(column))
        ]

    amounts, dates, texts = lasting("decimal"), lasting("date", "instant"), lasting("string")
    tests = (names_money, names_a_debit, names_a_credit, names_a_balance)
    if not any(
        test(words_of(column)) for test in tests for column in _columns_by_type(mapping, "decimal").values()
    ):
        return [], False
    if _is_keyed_by_date(mapping):
        return (amounts, True) if _is_early_draft(mapping) else ([*amounts, *texts] if texts else [], False)
    if not (_is_early_draft(mapping) and dates):
        return [], False
    is_keyed_by_text = not any(names_a_code(words_of(column)) for column in key_columns)
    return (dates[:1], True) if is_keyed_by_text else ([*dates, *amounts, *texts], False)


def _differing(held: tuple[Any, ...], given: tuple[Any, ...]) -> list[int]:
    """The places of the values that both have and that differ. A debit also differs from a credit."""
    pairs = list(enumerate(zip(held, given, strict=True)))
    if both := [(place, pair) for place, pair in pairs if None not in pair]:
        return [place for place, (one, other) in both if one != other]
    return [place for place, pair in pairs if pair != (None, None)] if any(held) and any(given) else []


def _plain(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(re.sub(r"\W", "", value.casefold()) if isinstance(value, str) else value for value in values)


def refuse_lookalikes(
    store: Store, recipe: Recipe, batches: Iterable[Batch], *, is_again: bool
) -> dict[Lookup, Lookup]:
    """Returns the keys of records that the store has from before their account was named.

    A file that is loaded again, perhaps with a mended mapping, may replace what it gave.
    """
    key, fields = recipe.record.key.ident, recipe.record.fields
    compared, is_strict = _compared(recipe.mapping)
    idents = [i for i in compared if i in fields and not fields[i].attribute.many]
    idents = [ident for ident in idents if fields[ident].attribute.type != "ref"]
    if not idents or key not in store.attributes() or recipe.record.key.attribute.type != "string":
        return {}
    renamed, prefix = {}, f"{recipe.account}/" if recipe.account else ""
    for batch in batches:
        records = [record for record in batch.records if record.kind is recipe.record]
        given = {record.lookup[1]: _plain(values_of(record, idents)) for record in records}
        keys = [*given, *(name.removeprefix(prefix) for name in given if prefix)]
        stored = {name: _plain(values) for name, values in stored_values(store, key, idents, keys).items()}
        # Numbers follow the values, so with one more row under a key, the others' numbers move.
        firsts = {name: first if (first := name.rpartition("/")[0]) in given else name for name in given}
        restated = {(firsts[name], values) for name, values in given.items()}
        for record in records:
            name = record.lookup[1]
            if (held := stored.get(name)) is None:
                if (
                    len(idents) > 1
                    and not record.parts
                    and stored.get(name.removeprefix(prefix)) == given[name]
                ):
                    renamed[record.lookup] = key, name.removeprefix(prefix)
                continue
            differing = [
                fields[idents[place]].column or idents[place] for place in _differing(held, given[name])
            ]
            is_another = len(differing) > (0 if is_strict else len(idents) // 2)
            if is_another and (firsts[name], held) not in restated and not is_again:
                raise TableError(_explained(recipe, record.lines[0], differing))
    return renamed


def _explained(recipe: Recipe, line: int, differing: list[str]) -> str:
    mapping = recipe.mapping
    columns = " and ".join(mapping.record.values[mapping.record.key].columns)
    fix = (
        "If it is the same record, take those values out of `alike` in the mapping."
        if mapping.record.alike
        else "Otherwise the key names no record: run `factstore revert --file` on the earlier files, and load them "
        "all with a new draft from `factstore profile FILE`."
    )
    return (
        f"{recipe.layout.table.unit.capitalize()} {line} would overwrite what looks like another record: the store "
        f"has one with the same {columns}, but another {' and '.join(differing)}. If the file is another account's, "
        f"give --account NAME. {fix}"
    )
