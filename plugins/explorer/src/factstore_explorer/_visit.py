"""One request: its parameters, and the store at the time that it asks for."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlencode

from starlette.requests import Request

from factstore import (
    Attribute,
    FactstoreError,
    FormatMismatch,
    Kind,
    Parameters,
    QueryResult,
    Store,
    collect,
    plugin_manager,
)

_LARGEST_ID = 2**62
_SQL_TYPES = {"string": "text", "instant": "timestamptz", "ref": "bigint"}
_VOID = """select tx from factstore.voided() tx
           where tx = any (%s::bigint[]) and tx not in (select e from "fs/reverts")"""
_REVERTED_REVERTS = 'select e, v from "fs/reverts" where v in (select e from "fs/reverts") order by e desc'


class NotFound(FactstoreError):
    pass


class Visit:
    """`time` is now, as_of or known_at. `tx` is the last transaction that the page may show.

    `notes` are what its queries have said about their answers.
    """

    def __init__(self, store: Store, request: Request) -> None:
        self.store, self.path = store, request.url.path
        self.parameters = {key: value for key, value in request.query_params.items() if key != "token"}
        self._all: dict[str, str] = self.parameters | request.path_params
        self.when = self.text("when")
        # Typing a time and leaving the choice at "now" can only mean as of then.
        self.time = "now" if not self.when else "known_at" if self.text("time") == "known_at" else "as_of"
        self.tx, self.status = 0, 200
        self.known_at: datetime | None = None
        self.is_settled = self.is_a_date = False
        self.notes: list[str] = []

    def settle_time(self) -> None:
        point = self.when and _point(self.when)
        if self.time == "known_at":
            if not isinstance(point, datetime):
                raise FactstoreError(
                    "What was known needs a date, such as 2026-03-15, and not a transaction."
                )
            self.store.require_claims("What was known on a date")
            self.known_at = point
        then = self.store.query("select", as_of=point if self.time == "as_of" else None)
        self.tx, self.is_settled = then.as_of, True
        self.is_a_date = isinstance(point, datetime)
        self._note(then)

    def _note(self, result: QueryResult) -> None:
        self.notes += result.notes if self.tx else []  # before the store existed, the base template says so

    def text(self, name: str) -> str:
        return self._all.get(name, "").strip()

    def number(self, name: str) -> int:
        """0 if it is not given."""
        text = self.text(name) or "0"
        if not (text.isascii() and text.isdecimal() and len(text) < 20 and int(text) < _LARGEST_ID):
            raise NotFound(f"{text[:40]!r} is not an ID.")
        return int(text)

    def most(self, usual: int) -> int:
        """How long the page's lists may be. The macro `more` links to the page with a larger `show`."""
        return max(usual, self.number("show"))

    def url(self, path: str, /, **parameters: object) -> str:
        """A link that keeps the time."""
        timed = {"time": self.time, "when": self.when} if self.when and self.is_settled else {}
        return f"{path}?{urlencode({k: v for k, v in (timed | parameters).items() if v})}".rstrip("?")

    def here(self, **changes: object) -> str:
        return self.url(self.path, **(self.parameters | changes))

    def query(self, sql: str, params: Parameters = None, max_rows: int = 1000) -> QueryResult:
        """At the page's time, whichever kind that is."""
        as_of = self.tx if self.time == "as_of" else None
        result = self.store.query(sql, params, as_of=as_of, known_at=self.known_at, max_rows=max_rows)
        self._note(result)
        return result

    def rows(self, sql: str, params: Parameters = None) -> list[list[Any]]:
        return self.query(sql, params, max_rows=100_000).rows

    def values_of(self, ident: str, entities: Iterable[int]) -> str:
        """A subquery for a page of entities' values at the page's time."""
        ids = f"array[{','.join(map(str, entities))}]::bigint[]"
        if not self.known_at:
            return f'(select e, v, tx from "{ident}" where e = any ({ids}))'
        # Past a few dozen values, the attribute's view would be ranked for every entity.
        kind = self.attributes[ident].type
        known = f"factstore.known('{ident}', '{self.known_at.isoformat()}', {ids})"
        return f"(select e, v::{_SQL_TYPES.get(kind, kind)} as v, tx from {known})"

    def recorded(self, sql: str, params: Parameters = None) -> list[list[Any]]:
        """What the store holds, for views that know nothing of sources' dates."""
        return self.store.rows(sql, params, as_of=self.tx)

    @cached_property
    def has_claims(self) -> bool:
        try:
            self.store.require_claims("The explorer")
        except FormatMismatch:
            return False
        return True

    @cached_property
    def attributes(self) -> dict[str, Attribute]:
        return self.store.attributes()

    @cached_property
    def kinds(self) -> list[Kind]:
        """A store in an earlier format has none."""
        try:
            return list(self.store.kinds().values())
        except FormatMismatch:
            return []

    @cached_property
    def shown_as(self) -> dict[str, set[str]]:
        """The attributes that plugins want shown in each special way. See the hook `explorer_attributes`."""
        idents = defaultdict(set)
        for found in collect("explorer_attributes"):
            ident, way = found.item
            idents[way].add(ident)
        return idents

    def can_read(self, ident: str) -> bool:
        """Whether an attribute has values at the page's time. Bookkeeping has none under known_at."""
        return not (self.known_at and self.attributes[ident].role == "bookkeeping")

    @cached_property
    def keys(self) -> list[str]:
        """The identity attributes that are not refs."""
        return [a.ident for a in self.attributes.values() if a.unique == "identity" and a.type != "ref"]

    @cached_property
    def titles(self) -> list[str]:
        strings = (
            a.ident for a in self.attributes.values() if a.type == "string" and a.ident not in self.keys
        )
        return [ident for ident in strings if ident.endswith(("/name", "/title")) or ident == "document/url"]

    @cached_property
    def places(self) -> set[str]:
        """The attributes that hold a document's URL."""
        return {"document/url", *self.shown_as["location"]} & self.attributes.keys()

    def names(self, entities: Iterable[int]) -> dict[int, str]:
        """The store's names, but for those that plugins name by an attribute, and for documents."""
        names = self.store.names(entities, as_of=self.tx, known_at=self.known_at)
        names |= self._first_values(self.shown_as["name"] & self.attributes.keys(), list(names))
        if documents := list(self._recorded_values("document/url", names)):
            for ident in self.shown_as["location"]:
                for e, place in self._recorded_values(ident, documents).items():
                    if str(place).startswith("file:"):
                        names[e] = unquote(place.partition("#")[0].rpartition("/")[2])
            names.update(self.ask("explorer_titles", entities=documents) or {})
        return names

    def _recorded_values(self, ident: str, entities: Iterable[int]) -> dict[int, Any]:
        sql = f'select e, v from "{ident}" where e = any (%s::bigint[])'
        rows = self.recorded(sql, [list(entities)]) if ident in self.attributes else []
        return {row[0]: row[1] for row in rows}

    def subtitles(self, entities: Sequence[int]) -> dict[int, str]:
        """The name or title to show beside an entity's key."""
        return self._first_values([a for a in self.titles if a != "document/url"], entities)

    def _first_values(self, idents: Iterable[str], entities: Sequence[int]) -> dict[int, str]:
        """The start of each entity's value of the first of these attributes that it has."""
        parts = [
            f"select e, left(v::text, 300) as v, '{a}' as a from {self.values_of(a, entities)} one"
            for a in idents
            if self.can_read(a)
        ]
        if not (parts and entities):
            return {}
        return {e: v for e, v, _ in self.rows(f"{' union all '.join(parts)} order by a desc, v desc")}

    @cached_property
    def refs(self) -> set[str]:
        return {ident for ident, attribute in self.attributes.items() if attribute.type == "ref"}

    def known_documents(self, documents: Iterable[int]) -> set[int]:
        """Those of them that there were at the page's time."""
        return {e for (e,) in self.rows(f"select e from {self.values_of('document/hash', documents)} one")}

    def reverted(self, transactions: Iterable[int]) -> set[int]:
        """Those of them that are undone. `factstore.voided` also lists every revert, undone or not."""
        undone = {tx for (tx,) in self.recorded(_VOID, [list(transactions)])}
        for revert, earlier in self.recorded(_REVERTED_REVERTS):
            if revert not in undone:
                undone.add(earlier)
        return undone

    def ask(self, hook: str, **arguments: object) -> Any:
        """The first answer to a hook that a page can do without, or None."""
        try:
            return getattr(plugin_manager().hook, hook)(store=self.store, **arguments)
        except Exception as error:
            logging.getLogger("factstore").warning("A plugin failed in %s: %s", hook, error)
            return None


def _point(text: str) -> int | datetime:
    """A date or time stands for its end, so that a time copied from a page includes what happened in it.

    Pages show times in UTC, so one without a zone is taken to be in it.
    """
    if transaction := re.fullmatch(r"(?i)(?:transaction |#)?([0-9]{1,18})", text):
        return int(transaction[1])
    try:
        if len(text) <= len("2026-03-15"):
            return datetime.combine(date.fromisoformat(text), time.max, UTC)
        moment = datetime.fromisoformat(text.removesuffix(" UTC"))
        clock = re.match(r".{11}\d\d:\d\d(:\d\d)?([.,]\d)?", text)
        if clock and not clock[2]:
            moment = moment.replace(second=moment.second if clock[1] else 59, microsecond=999_999)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise FactstoreError(
            f"{text[:40]!r} is not a time. Give a date such as 2026-03-15, 2026-03-15 09:30, or a transaction's ID."
        ) from None
