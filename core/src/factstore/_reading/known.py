"""`known_at`: the same SQL, with each attribute's name standing for what was known at that moment.

Whatever this misses, such as history or a view built on an attribute, refuses to be read.
"""

import re
from collections.abc import Iterable
from datetime import datetime

from .._model.results import Attribute, Kind
from .._vocabulary.catalog import Vocabulary
from .kinds import over_attributes
from .tokens import TOKENS, names_in, quoted, with_kinds_as, with_relations

_SQL_TYPES = {"string": "text", "instant": "timestamptz", "ref": "bigint"}


def with_kinds_expanded(vocabulary: Vocabulary, kinds: Iterable[Kind], sql: str) -> str:
    """The SQL with each of these kinds defined over the attributes' views, which `rewrite` then takes back in time."""
    same_as = vocabulary.with_role("same_as")
    names, relations = {}, []
    for kind in kinds:
        # Its own name lets the statement write `orders.total`, but a WITH of the statement's might hide it.
        may_be_defined = rf'(?<![\w."])"?{re.escape(kind.name)}"?\s*(\(|as\b|--|/\*)'
        is_taken = kind.name == "facts" or re.search(may_be_defined, sql, re.IGNORECASE)
        names[kind.name] = quoted(f"kinds.{kind.name}" if is_taken else kind.name)
        relations.append(f"{names[kind.name]} as not materialized ({over_attributes(kind, same_as)})")
    return with_relations(relations, with_kinds_as(names, sql)) if relations else sql


def rewrite(vocabulary: Vocabulary, sql: str, moment: datetime, *, whole: bool) -> str:
    """With `whole`, each attribute is ranked for all entities at once, and else only for those that the query meets."""
    names = names_in(sql)
    shadows = [
        f'"{ident}" as {_shadow(vocabulary, vocabulary.attributes[ident], moment, whole)}'
        for ident in sorted(names & vocabulary.attributes.keys())
        if vocabulary.roles.get(ident) != "bookkeeping"
    ]
    if "facts" in names:
        ranked = f"materialized (select * from factstore.known(null, '{moment.isoformat()}'))"
        shadows.append(f"facts as {ranked if whole else 'not materialized (table fs_known.facts)'}")
    body = TOKENS.sub(lambda token: " " if token["current"] else token[0], sql)
    return with_relations(shadows, body) if shadows else sql


def _shadow(vocabulary: Vocabulary, attribute: Attribute, moment: datetime, whole: bool) -> str:
    typed = f"select e, v::{_SQL_TYPES.get(attribute.type, attribute.type)} as v, tx"
    if attribute.ident.startswith("fs/"):
        return f"not materialized ({typed} from fs_known.kernel where a = '{attribute.ident}')"
    if whole:
        return f"materialized ({typed} from factstore.known('{attribute.ident}', '{moment.isoformat()}'))"
    view = "key" if (attribute.type, attribute.unique) == ("string", "identity") else attribute.type
    return f'not materialized (select e, v, tx from fs_known."{view}" where a = {vocabulary.numbers[attribute.ident]})'
