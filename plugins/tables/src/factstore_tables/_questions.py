"""Lists, saves and runs questions. A person's are facts, and a pack's are in its manifest."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rapidfuzz import process

from factstore import FactstoreError, QueryError, QueryResult, RegistrationRefused, Store
from factstore.replies import to_json

from ._parameters import parameters_in, quoted_parameter, with_percents_doubled

ATTRIBUTES = {
    "saved_question/name": "What `factstore ask` calls a saved SQL query.",
    "saved_question/sql": "On a saved question: the statement that answers it.",
    "saved_question/description": "On a saved question: what it tells, in a sentence.",
    "saved_question/defaults": "On a saved question: its parameters' default values, as a JSON object.",
}
_NAME, _SQL, _DESCRIPTION, _DEFAULTS = ATTRIBUTES
_SAVED = f"""
    select name.v, sql.v, description.v, defaults.v, who.v
    from "{_NAME}" name join "{_SQL}" sql using (e)
    left join "{_DESCRIPTION}" description using (e) left join "{_DEFAULTS}" defaults using (e)
    join factstore.transactions t on t.tx = sql.tx left join "fs/name" who on who.e = t.actor
"""
_IS_NAME = re.compile(r"\w[\w-]{0,99}").fullmatch


class QuestionError(FactstoreError):
    """There is no such question, or it cannot be saved or run in that way."""


@dataclass(frozen=True)
class Question:
    """`parameters` has each one's default, or None if it must be given. `author` is an actor's name or a pack's."""

    name: str
    description: str | None
    sql: str
    parameters: dict[str, Any]
    author: str
    is_from_pack: bool


def questions(store: Store) -> dict[str, Question]:
    """By name. One that was saved stays in place of any that a pack later brings under its name."""
    found = {}
    for pack, manifest in store.manifests().items():
        for name, declared in manifest.get("questions", {}).items():
            sql = declared["sql"] if isinstance(declared["sql"], str) else "\n".join(declared["sql"])
            parameters = _with_defaults(sql, declared.get("defaults", {}))
            found[name] = Question(name, declared["doc"], sql, parameters, pack, True)
    if ATTRIBUTES.keys() <= store.attributes().keys():
        for name, sql, description, defaults, author in store.rows(_SAVED):
            found[name] = Question(
                name, description, sql, _with_defaults(sql, _parsed(defaults)), author, False
            )
    return dict(sorted(found.items()))


def _with_defaults(sql: str, defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {name: defaults.get(name) for name in parameters_in(sql)}


def _parsed(defaults: str | None) -> dict[str, Any]:
    """Any writer can change the fact. If it is spoilt, the parameters must be given."""
    try:
        parsed = json.loads(defaults or "{}", parse_float=str)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def ask(store: Store, name: str, parameters: Mapping[str, Any] | None = None, **options: Any) -> QueryResult:
    """Run a question as `store.query` would, with the same `options`, such as `as_of`."""
    asked, given = question(store, name), dict(parameters or {})
    _refuse_unknown(asked.sql, given)
    values = asked.parameters | given
    if missing := [key for key, default in asked.parameters.items() if default is None and key not in given]:
        raise QuestionError(f"{name} needs a value for {' and '.join(missing)}, as in: {missing[0]}=VALUE")
    return _run(store, asked.sql, values, **options)


def _run(store: Store, sql: str, values: Mapping[str, Any], **options: Any) -> QueryResult:
    return (
        store.query(with_percents_doubled(sql), values, **options) if values else store.query(sql, **options)
    )


def question(store: Store, name: str) -> Question:
    """The one of that name, or a QuestionError that suggests another."""
    known = questions(store)
    if name in known:
        return known[name]
    close = process.extractOne(str(name)[:100], list(known), score_cutoff=75)
    advice = (
        f"Did you mean {close[0]}?"
        if close
        else f"The questions are: {', '.join(list(known)[:40]) or 'none yet'}."
    )
    raise QuestionError(f"No question is named {str(name)[:100]!r}. {advice}")


def _refuse_unknown(sql: str, given: Mapping[str, Any]) -> None:
    known = parameters_in(sql)
    if unknown := [key for key in given if key not in known]:
        takes = f"It takes: {', '.join(known)}." if known else "It takes none: its SQL has no %(name)s."
        raise QuestionError(f"The question has no parameter {unknown[0]!r}. {takes}")


def save_question(
    store: Store,
    name: str,
    sql: str,
    *,
    description: str | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> int | None:
    """Save a question, once its SQL has run. Returns the transaction, or None if nothing changed.

    `%(name)s` in the SQL is a parameter. Saving again keeps the description and defaults, unless others are given.
    """
    if not _IS_NAME(name):
        raise QuestionError(
            f"{name[:100]!r} cannot name a question. Use letters, digits, - and _, as in late-orders."
        )
    earlier = questions(store).get(name)
    if earlier and earlier.is_from_pack:
        raise QuestionError(f"{earlier.author} has a question named {name}. Choose another name.")
    if quoted := quoted_parameter(sql):
        raise QuestionError(f"{quoted} is inside quotes. Leave them off, as in: like '%' || {quoted} || '%'")
    _refuse_unknown(sql, defaults or {})
    values = _with_defaults(sql, (earlier.parameters if earlier else {}) | dict(defaults or {}))
    try:
        _run(store, sql, values, max_rows=1)
    except QueryError as error:
        raise QuestionError(f"The question was not saved, because its SQL does not run: {error}") from None
    kept = {key: value for key, value in values.items() if value is not None}
    entity = {_NAME: name, _SQL: sql, _DEFAULTS: to_json(kept) if kept else None}
    _register(store)
    return store.put(entity if description is None else entity | {_DESCRIPTION: description or None}).tx


def delete_question(store: Store, name: str) -> int | None:
    """Retract a saved question. Its history stays. Returns the transaction."""
    if (found := question(store, name)).is_from_pack:
        raise QuestionError(f"{name} comes with {found.author}, and cannot be deleted.")
    return store.put({"e": [_NAME, name], **dict.fromkeys(ATTRIBUTES)}).tx


def _register(store: Store) -> None:
    """On first use, so that saving needs no admin and a store without questions has no such attributes."""
    known = store.attributes()
    specs = [
        {"ident": ident, "type": "string", "unique": "identity" if ident == _NAME else "none", "doc": doc}
        for ident, doc in ATTRIBUTES.items()
        if ident not in known
    ]
    near: dict[str, list[str]] = {}
    while specs:
        try:
            store.register_attribute(
                [spec | {"distinct_from": near.get(spec["ident"], [])} for spec in specs]
            )
            return
        except RegistrationRefused as refusal:
            if refusal.errors:
                raise
            for ident, matches in refusal.near_matches.items():
                near.setdefault(ident, []).extend(match.ident for match in matches)
