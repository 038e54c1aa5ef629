"""Values, entities and transactions in an operator's words."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from factstore import Attribute, Fact

_LONGEST = 300
_LISTED = 5
# Text that could be taken for the punctuation around it.
_NEEDS_QUOTES = re.compile(r'^$|^[\s"]|^removed |\s$|[;→]|->').search


def day(when: date) -> str:
    when = when.astimezone(UTC) if isinstance(when, datetime) else when
    return f"{when.day} {when:%b} {when.year:04}"


def moment(when: datetime) -> str:
    clock = when.astimezone(UTC).time()
    shown = clock.isoformat("auto" if clock.second or clock.microsecond else "minutes")
    return f"{day(when)} {shown} UTC"


def dated(when: datetime) -> str:
    """A date alone means its start in UTC."""
    return day(when) if when.astimezone(UTC).time() == time.min else moment(when)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def first_few(items: Sequence[str], total: int = 0) -> list[str]:
    """The last of them says how many more of the `total` there are."""
    shown = list(items[:_LISTED])
    if rest := max(total, len(items)) - len(shown):
        shown[-1] += f" and {rest:,} more"
    return shown


def listed(items: Sequence[str], total: int = 0) -> str:
    return ", ".join(first_few(items, total))


def refs_in(attributes: Mapping[str, Attribute], facts: Iterable[Any]) -> set[int]:
    """The entities that are the values of these facts, values or claims."""
    return {fact.v for fact in facts if attributes[fact.a].type == "ref"}


class Words:
    def __init__(self, attributes: Mapping[str, Attribute], names: Mapping[int, str]) -> None:
        self.attributes, self.names = attributes, names
        self._uses = Counter(names.values())

    def name(self, e: int) -> str:
        """With its ID, if another entity on show has the same name."""
        name = self.names[e]
        return name if self._uses[name] == 1 else f"{name} [{e}]"

    def value(self, a: str, v: Any) -> str:
        if self.attributes[a].type == "ref":
            return self.name(v)
        if isinstance(v, bool):
            return str(v).lower()
        if isinstance(v, date):
            return moment(v) if isinstance(v, datetime) else day(v)
        if isinstance(v, Decimal):
            return format(v, "f")
        shown = json.dumps(v[:_LONGEST], ensure_ascii=False) if _NEEDS_QUOTES(v) else v[:_LONGEST]
        return shown if len(v) <= _LONGEST else f"{shown}… ({len(v):,} characters)"

    def replacement(self, a: str, old: Any, new: Any) -> str:
        return f"{self.value(a, old)} → {self.value(a, new)}"

    def about(self, facts: Iterable[Fact], citing: str, but: Collection[int] = ()) -> list[str]:
        """What the facts about a transaction say, less the bookkeeping and the sources in `but`."""
        said: dict[str, list[str]] = {}
        for fact in facts:
            role = self.attributes[fact.a].role
            if role == "evidence":
                if fact.v not in but:
                    said.setdefault(citing, []).append(self.name(fact.v))
            elif role == "inferred":
                said["inferred"] = []
            elif fact.a == "fs/reverts":
                said.setdefault("reverts tx", []).append(str(fact.v))
            elif role != "bookkeeping" and (fact.a, fact.v) != ("core/confidence", 1):
                label = fact.a.partition("/")[2].replace("_", " ")
                said.setdefault(label, []).append(self.value(fact.a, fact.v))
        labels = sorted(said, key=lambda label: label != citing)
        return [f"{label} {listed(said[label])}".rstrip() for label in labels]
