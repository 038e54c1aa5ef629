"""Finds the names in a user's SQL, apart from its strings and comments."""

import re
from collections.abc import Mapping

# `current` is that schema before an attribute or `facts`. `kind` is the name that follows the schema `kinds`.
TOKENS = re.compile(
    r"""
    (?P<current> (?:current|"current") \s* \. \s* ) (?= "[^"]*/ | facts\b | "facts" )
    | (?:kinds|(?-i:"kinds")) \s* \. \s* (?P<kind> "(?:[^"]|"")*+" | [\w$]+ )
    | (?P<end> ; )
    | --[^\n]* | /\*.*?\*/
    | E'(?:[^'\\]|\\.|'')*+' | '(?:[^']|'')*+' | (?P<tag> \$(?:[^\W\d]\w*)?\$ ) .*? (?P=tag)
    | (?P<name> "(?:[^"]|"")*+" | [\w$]+ )
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if name.startswith('"') else name.lower()


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def names_in(sql: str) -> set[str]:
    return {unquoted(token["name"]) for token in TOKENS.finditer(sql) if token["name"]}


def kinds_in(sql: str) -> set[str]:
    """The names of the kinds that the SQL reads."""
    if "kinds" not in sql.lower():
        return set()
    return {unquoted(token["kind"]) for token in TOKENS.finditer(sql) if token["kind"]}


def names_current_and_asof(sql: str) -> bool:
    if "asof" not in sql.lower():
        return False
    tokens = list(TOKENS.finditer(sql))
    return any(token["current"] for token in tokens) and any(
        unquoted(token["name"] or "") == "asof" and sql[token.end() :].lstrip().startswith(".")
        for token in tokens
    )


def with_kinds_as(relations: Mapping[str, str], sql: str) -> str:
    """The SQL with each of these kinds replaced by another relation."""

    def replaced(token: re.Match[str]) -> str:
        name = token["kind"] and unquoted(token["kind"])
        return f" {relations[name]}" if name in relations else token[0]

    return TOKENS.sub(replaced, sql)


def with_relations(relations: list[str], sql: str) -> str:
    """The statement inside a WITH that defines these. It works for any SELECT, with or without its own WITH."""

    def without_last_semicolon(token: re.Match[str]) -> str:
        rest = sql[token.end() :] if token["end"] else "more"
        return token[0] if re.sub(r"--[^\n]*|/\*.*?\*/|[\s;]", "", rest, flags=re.DOTALL) else " "

    return f"with {', '.join(relations)} select * from (\n{TOKENS.sub(without_last_semicolon, sql)}\n) known"
