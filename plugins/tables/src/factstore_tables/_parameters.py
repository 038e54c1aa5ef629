"""Finds a question's parameters. They are written as for `query`, but any other % is just a character."""

import re

_PARTS = re.compile(
    r"""
    %\( (?P<name> \w+ ) \)s | %
    | --[^\n]* | /\*.*?\*/
    | \bE'(?:[^'\\]|\\.|'')*+' | '(?:[^']|'')*+' | "(?:[^"]|"")*+" | (?P<tag> \$(?:[^\W\d]\w*)?\$ ) .*? (?P=tag)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_PARAMETER = re.compile(r"%\(\w+\)s")


def parameters_in(sql: str) -> list[str]:
    return list(dict.fromkeys(part["name"] for part in _PARTS.finditer(sql) if part["name"]))


def quoted_parameter(sql: str) -> str | None:
    """One that stands inside a string, where it would be taken as text."""
    strings = (part[0] for part in _PARTS.finditer(sql) if part["tag"] or part[0][0] in "Ee'")
    return next((found[0] for string in strings if (found := _PARAMETER.search(string))), None)


def with_percents_doubled(sql: str) -> str:
    return _PARTS.sub(lambda part: part[0] if part["name"] else part[0].replace("%", "%%"), sql)
