"""`known_at`: the same SQL, with each attribute's name standing for what was known at that moment.

Whatever this misses, such as history or a view built on an attribute, refuses to be read.
"""

import re
from datetime import datetime

from .._model.results import Attribute
from .._vocabulary.catalog import Vocabulary

_SQL_TYPES = {"string": "text", "instant": "timestamptz", "ref": "bigint"}
_TOKENS = re.compile(
    r"""
    (?P<schema> (?:current|"current") \s* \. \s* ) (?= "[^"]*/ | facts\b | "facts" )
    | (?P<end> ; )
    | --[^\n]* | /\*.*?\*/
    | E'(?:[^'\\]|\\.|'')*+' | '(?:[^']|'')*+' | (?P<tag> \$(?:[^\W\d]\w*)?\$ ) .*? (?P=tag)
    | (?P<name> "(?:[^"]|"")*+" | [\w$]+ )
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def rewrite(vocabulary: Vocabulary, sql: str, moment: datetime, *, whole: bool) -> str:
    """With `whole`, each attribute is ranked for all entities at once, and else only for those that the query meets."""
    names = set()

    def plain(token: re.Match[str]) -> str:
        if name := token["name"]:
            names.add(name[1:-1] if name.startswith('"') else name.lower())
        is_last = token["end"] and not re.sub(
            r"--[^\n]*|/\*.*?\*/|[\s;]", "", sql[token.end() :], flags=re.DOTALL
        )
        return " " if token["schema"] or is_last else token[0]

    body = _TOKENS.sub(plain, sql)
    shadows = [
        f'"{ident}" as {_shadow(vocabulary, vocabulary.attributes[ident], moment, whole)}'
        for ident in sorted(names & vocabulary.attributes.keys())
        if vocabulary.roles.get(ident) != "bookkeeping"
    ]
    if "facts" in names:
        ranked = f"materialized (select * from factstore.known(null, '{moment.isoformat()}'))"
        shadows.append(f"facts as {ranked if whole else 'not materialized (table fs_known.facts)'}")
    return f"with {', '.join(shadows)} select * from (\n{body}\n) known" if shadows else sql


def _shadow(vocabulary: Vocabulary, attribute: Attribute, moment: datetime, whole: bool) -> str:
    typed = f"select e, v::{_SQL_TYPES.get(attribute.type, attribute.type)} as v, tx"
    if attribute.ident.startswith("fs/"):
        return f"not materialized ({typed} from fs_known.kernel where a = '{attribute.ident}')"
    if whole:
        return f"materialized ({typed} from factstore.known('{attribute.ident}', '{moment.isoformat()}'))"
    view = "key" if (attribute.type, attribute.unique) == ("string", "identity") else attribute.type
    return f'not materialized (select e, v, tx from fs_known."{view}" where a = {vocabulary.numbers[attribute.ident]})'
