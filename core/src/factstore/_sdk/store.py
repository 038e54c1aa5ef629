"""`Store`, the SDK's main class. The commands and the MCP tools are thin layers over its calls."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path
from typing import Any, Self

from .._home import STORE_ID, store_folder
from .._model import limits
from .._model.errors import ConnectionFailed, ExcisionError, FactstoreError, QueryError
from .._model.results import (
    Attribute,
    Changes,
    Entity,
    EntityRef,
    Fact,
    Guard,
    Kind,
    LoadResult,
    MoveResult,
    Point,
    QueryResult,
    RegisterResult,
    RevertResult,
    Stats,
    ToErase,
    TransactResult,
)
from .._model.values import show
from .._plugins.calling import collect
from .._plugins.manager import plugin_manager
from .._postgres.replica import session_for
from .._reading.arguments import point_text, positive, settled_transaction_at, transaction_at
from .._reading.changes import read_changes
from .._reading.duplicates import with_duplicates
from .._reading.entity import read_entity
from .._reading.kinds import caveats_on, read_kinds
from .._reading.names import checked_ids, read_names
from .._reading.query import Parameters, all_rows, bind, run_query, run_query_known_at
from .._reading.reader import Reader
from .._reading.stats import read_stats
from .._writing.checks import Checks
from .._writing.excise import excise, lift_erasure, preview
from .._writing.revert import revert
from .._writing.transact import check, transact

Facts = Iterable[Mapping[str, Any] | Fact]


def connect(dsn: str | None = None, *, read_dsn: str | None = None) -> "Store":
    """Open the store that a credential names; by default, the one in FACTSTORE_DSN.

    `read_dsn` names a streaming replica, which serves `query`, `entity` and `changes` whenever it is up to
    date. Its host and port are enough. The default is FACTSTORE_READ_DSN, and "" means none.
    """
    store = Store(dsn if dsn is not None else dsn_from_environment(), read_dsn=read_dsn)
    try:
        store._session.connect()
    except BaseException:
        store.close()
        raise
    return store


def as_it_is(dsn: str) -> "Store":
    """For checking or copying a store, which must not set off its upgrade."""
    store = Store(dsn, read_dsn="")
    store._session.offers_upgrade = False
    return store


def dsn_from_environment() -> str:
    if dsn := os.environ.get("FACTSTORE_DSN"):
        return dsn
    raise ConnectionFailed("Set FACTSTORE_DSN to a credential. `factstore actor STORE NAME` prints one.")


class Store:
    """A store, as one credential sees it. Threads may share it, and it reconnects by itself."""

    _is_remote = False

    def __init__(self, dsn: str, *, read_dsn: str | None = None) -> None:
        self._session = session_for(dsn, read_dsn)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Store {self.name}>"

    @property
    def name(self) -> str:
        return self._session.name

    @property
    def is_remote(self) -> bool:
        """Whether it acts for a bearer token, whose holder has no right to this machine's files."""
        return self._is_remote

    def folder(self) -> Path:
        """Where plugins keep this store's files on this machine, each in a folder of its own. It may not exist yet.

        A backup with `archive` holds them, except for names that start with a dot, and `drop` deletes them.
        """
        return store_folder(self._session.value(STORE_ID))

    def close(self) -> None:
        """Close the connections, once any counting after a bulk write is done."""
        self._session.close()

    def head(self, *, as_of: Point | None = None) -> int:
        """The newest transaction's ID, now or at that point. It is 0 before the store existed."""
        return settled_transaction_at(self._session, as_of)

    def require_same_store(self, usual: "Store") -> None:
        """Call it on an excise credential's store before erasing an ID that was looked up in `usual`."""
        if self._session.value(STORE_ID) != usual._session.value(STORE_ID):
            raise ExcisionError(
                f"Nothing was erased: FACTSTORE_EXCISE_DSN opens another store ({self.name}) than the one in use "
                f"({usual.name}). Make a credential for this one: factstore actor {usual.name} NAME --excise"
            )

    def require_claims(self, action: str) -> None:
        """Raise FormatMismatch, which names the upgrade that `action` needs, if the store's format has no claims."""
        self._session.require_claims(action)

    def transact(
        self,
        facts: Facts,
        *,
        dry_run: bool = False,
        guard: Guard | None = None,
        source: EntityRef | None = None,
        issued_at: datetime | date | str | None = None,
        series: str | None = None,
    ) -> TransactResult:
        """Write facts as one transaction, or raise a TransactError that lists every problem.

        The result has `tx` (None if nothing changed), `at`, `tempids`, `lookups`, the `facts` that
        were logged, and the indexes of those `unchanged`. A dry run writes nothing, and reports
        `errors` instead of raising.

            {"e": ["po/number", "PO-7"], "a": "po/status", "v": "sent"}     # find or create by identity
            {"e": "tmp:line", "a": "core/part_of", "v": ["po/number", "PO-7"]}  # a new entity, and a ref
            {"e": 1042, "a": "po/status", "v": "ready", "was": "sent"}      # compare and set
            {"e": 1042, "a": "po/etd", "v": "2026-05-01", "op": "retract"}
            {"e": "tmp:tx", "a": "core/evidence", "v": ["document/hash", sha256]}

        With a `source`, usually a document/hash lookup, the facts are its claims as of `issued_at`, or else of the
        source's own date. They are kept whether or not they change anything, and take effect unless a later
        claim outranks them. Such a fact may have a `valid_from`. `series` names a run of exports that restate
        the same records, for the ops `blank` and `all_parts`. docs/claims.md has the rule.
        """
        return transact(self._session, facts, dry_run, guard, source, issued_at, series)

    def put(
        self,
        entities: Mapping[str, Any] | Iterable[Mapping[str, Any]],
        *,
        dry_run: bool = False,
        guard: Guard | None = None,
        source: EntityRef | None = None,
        issued_at: datetime | date | str | None = None,
    ) -> TransactResult:
        """Write an entity, or several, as dicts by attribute, in one transaction.

            {"po/number": "PO-7", "po/status": "sent", "po/etd": None, "po/supplier": {"supplier/code": "HEXI"}}

        Its first identity attribute finds or creates the entity, unless "e" names it as in `transact`. Each attribute
        that is given then has those values and no others, so None removes one. Indexes in the result count dicts.
        """
        from .._writing.put import put

        return put(self._session, entities, dry_run, guard, source, issued_at)

    def load(
        self,
        batches: Iterable[Facts],
        *,
        guard: Guard | None = None,
        on_written: Callable[[TransactResult], object] | None = None,
        source: EntityRef | None = None,
        issued_at: datetime | date | str | None = None,
        series: str | None = None,
    ) -> LoadResult:
        """Write each batch as `transact` would, in order, preparing the next while Postgres writes this one.

        It stops at the first error, whose `batch` counts those that were written. Leave a batch's facts
        as they are once you have yielded them. `guard` protects every batch against other writers.
        `on_written` is given each batch's result, in order and in the caller's thread. The next batch
        is under way by then, and is the last if `on_written` raises.
        """
        from .._writing.load import load

        return load(self._session, batches, guard, on_written, source, issued_at, series)

    def check(self, facts: Facts) -> list[dict[str, Any]]:
        """The problems that types, validators and personal-data rules find, as dicts of `index` and `message`.

        Unlike a dry run it takes no lock, works with any credential, and ignores conflicts with what is stored.
        """
        return check(self._session, facts)

    def mask_personal_data(self, text: str, attribute: str | None = None) -> str:
        """The text, with placeholders for what the store's rules find. `attribute` adds the rules kept to that one."""
        return Checks.of(self.name, self._session.cached_vocabulary()).mask(text, attribute)

    def register_attribute(
        self, attributes: Mapping[str, Any] | Sequence[Mapping[str, Any]]
    ) -> RegisterResult:
        """Register one spec or a list of them, all or none, or raise RegistrationRefused.

        A spec has `ident`, `type` and `doc`, and may have `cardinality`, `unique`, `distinct_from` and `writable_by`.
        """
        from .._vocabulary.register import register

        result = register(self._session, attributes)
        self._session.define_kinds()
        return result

    def move_attribute(self, old: str, new: str, *, dry_run: bool = False) -> MoveResult:
        """Move an attribute's values and claims to another that is registered, or raise MoveError.

        Values are converted to its type, and keep their sources and dates. `old` is then replaced by `new`, for good.
        """
        from .._writing.move import move_attribute

        return move_attribute(self._session, old, new, dry_run)

    def search_attributes(self, text: str, *, limit: int = 10) -> list[Attribute]:
        """The attributes whose name or doc fits the text, best first."""
        from .._vocabulary.search import search

        if not isinstance(text, str):
            raise QueryError(f"Search for some words, not {show(text)}.")
        return search(self._session.vocabulary(), text, positive("limit", limit))

    def attributes(self) -> dict[str, Attribute]:
        """Every registered attribute, by ident."""
        return dict(self._session.vocabulary().attributes)

    def kinds(self) -> dict[str, Kind]:
        """Every kind of thing, by the name of its relation in the schema `kinds`."""
        return {kind.name: kind for kind in read_kinds(self._session)}

    def packs(self) -> dict[str, str]:
        """The version of each installed pack, by name."""
        return {name: manifest["version"] for name, manifest in self._session.vocabulary().packs.items()}

    def manifests(self) -> dict[str, dict[str, Any]]:
        """The manifest of each installed pack, by name, as the store keeps it."""
        return deepcopy(self._session.vocabulary().packs)

    def query(
        self,
        sql: str,
        params: Parameters = None,
        *,
        as_of: Point | None = None,
        known_at: datetime | date | str | None = None,
        max_rows: int = limits.QUERY_ROWS,
        max_bytes: int = limits.QUERY_BYTES,
    ) -> QueryResult:
        """Run one SQL statement, read-only, for at most 10 s.

        Each kind is a relation, `select * from kinds.purchase_orders`, and each attribute a view,
        `select e, v, tx from "po/status"`. `params` fills `%s` or `%(name)s`; without it, `%` is just
        a character. Past `max_rows` or `max_bytes` the result is cut, and says so in `truncated`.
        """
        bounds = point_text("as_of", as_of), positive("max_rows", max_rows), positive("max_bytes", max_bytes)
        statement = bind(self._session, sql, params)
        if known_at is None:
            result = run_query(self._session, statement, *bounds)
        else:
            moment = _instant_of(known_at)
            hook = partial(plugin_manager().hook.rewrite_for_known_at, store=self, known_at=moment)
            result = run_query_known_at(self._session, statement, *bounds, moment, lambda sql: hook(sql=sql))
        result.notes.extend(caveats_on(self._session, statement))
        return result

    def rows(self, sql: str, params: Parameters = None, *, as_of: Point | None = None) -> list[list[Any]]:
        """Every row of a query, for code that would go wrong on only some. Past 512 MB it raises QueryError."""
        result = self.query(
            sql, params, as_of=as_of, max_rows=limits.LARGEST_ID, max_bytes=limits.ALL_ROWS_BYTES
        )
        return all_rows(result).rows

    def entity(
        self,
        ref: EntityRef,
        *,
        as_of: Point | None = None,
        history: bool = False,
        limit: int | None = 1000,
        duplicates: bool = True,
    ) -> Entity:
        """An entity's values, each with who wrote it, when and on what evidence, and who refers to it.

        `history` adds earlier values and their retractions. `limit` keeps the newest for each attribute.
        `duplicates` adds the values and referrers of the entities that are merged into this one, marked as theirs.
        """

        def read(ref: EntityRef, as_of: Point | None) -> Entity:
            entity = read_entity(self._session, ref, as_of, history, limit)
            collect("annotate_entity", store=self, entity=entity)
            return entity

        if as_of is None and self._session.has_claims():
            self._session.settle()
        entity = read(ref, as_of)
        return (
            with_duplicates(self._session, entity, lambda e: read(e, entity.as_of)) if duplicates else entity
        )

    def resolve(self, refs: Iterable[EntityRef], *, as_of: Point | None = None) -> list[int | None]:
        """The ID that each lookup finds, or None."""
        return Reader(self._session, transaction_at(self._session, as_of)).resolve(refs)

    def names(
        self,
        entities: Iterable[int],
        *,
        as_of: Point | None = None,
        known_at: datetime | date | str | None = None,
    ) -> dict[int, str]:
        """What people call each of these IDs, such as "PO-7" or "new-etd.eml". Names need not be unique.

        It is a plugin's name for it, or else its kind's first key, its name or title, or "Entity 1042".
        With `known_at`, what the sources had said by then comes first.
        """
        wanted, tx = checked_ids(entities), transaction_at(self._session, as_of)
        if not wanted:
            return {}
        names = read_names(self._session, wanted, tx, None if known_at is None else _instant_of(known_at))
        for found in reversed(collect("name_entities", store=self, entities=wanted, as_of=tx)):
            match found.item:
                case (int(e), str(name)) if name and e in names:
                    names[e] = name
        return names

    def suggest_duplicates(self, *, kind: str | None = None) -> list[dict[str, Any]]:
        """Pairs of entities that may be one thing, likeliest first. Nothing is merged.

        Each has the IDs `duplicate` and `survivor`, `duplicate_name`, `survivor_name`, a `kind` and the `reason`.
        """
        found = plugin_manager().hook.suggest_duplicates(store=self, kind=kind)
        return [dict(pair) for pairs in reversed(found) for pair in pairs]

    def changes(
        self,
        since: Point = 0,
        *,
        actor: int | str | None = None,
        limit: int = 100,
        max_facts: int | None = None,
    ) -> Changes:
        """Up to `limit` transactions after `since`, in order. A date counts from its start, in UTC.

        `actor` is an ID or a name. `max_facts` limits the facts shown for each transaction.
        """
        return read_changes(self._session, since, actor, limit, max_facts)

    def stats(
        self, *, namespaces: Sequence[str] | None = None, limit: int = 50, include_kernel: bool = False
    ) -> Stats:
        """How much each attribute is used, the commonest sets of attributes, and the refs between those."""
        return read_stats(self._session, namespaces, limit, include_kernel)

    def revert(
        self,
        *,
        tx: int | None = None,
        actor: int | str | None = None,
        since: Point | None = None,
        file: str | os.PathLike[str] | None = None,
        source: EntityRef | None = None,
        dry_run: bool = False,
    ) -> RevertResult:
        """Undo one transaction, an actor's after `since`, or all that rest on a `file` or a `source`.

        The revert is a new transaction, which can itself be reverted.
        Values that others have changed since are `left`. A writer may revert its own work, an owner anyone's.
        """
        return revert(self, self._session, tx, actor, since, file, source, dry_run)

    def excise(
        self, entity: EntityRef, attributes: Sequence[str] | None = None, *, duplicates: bool = False
    ) -> int:
        """Erase an entity's facts, or those of some attributes, for good. Returns the recording transaction.

        It needs an excise credential. `duplicates` adds the entities merged with it. Erased keys are
        refused from then on.
        """
        tx = excise(self._session, entity, attributes, duplicates)
        collect("drop_erased", store=self)
        return tx

    def preview_excision(
        self, entity: EntityRef, attributes: Sequence[str] | None = None, *, duplicates: bool = False
    ) -> list[ToErase]:
        """What `excise` would erase, for each entity that it would reach. Any credential may ask."""
        going = preview(self._session, entity, attributes, duplicates)
        going[0].mentioned_in.extend(
            found.item for found in collect("find_mentions", store=self, going=going)
        )
        return going

    def lift_erasure(self, lookup: Sequence[Any]) -> int:
        """Let an erased key be written again. It needs an owner credential."""
        return lift_erasure(self._session, lookup)

    def retire_check(self, name: str) -> int:
        """Let writes go on without a check whose plugin is gone. It needs an owner credential."""
        required = [check.name for check in self._session.vocabulary().checks if not check.retired]
        denied = "Only an owner credential may retire a check."
        if name in required:
            [(tx,)] = self._session.write("SELECT factstore.retire_check(%s)", [name], denied=denied)
            if tx is not None:
                return int(tx)
        raise FactstoreError(
            f"The store requires no check {show(name)}. It requires: {', '.join(required) or 'none'}."
        )

    def call(self, function: str, *arguments: object) -> list[tuple[Any, ...]]:
        """Call a function in a pack's own schema, named as `schema.function`, and return its rows."""
        name = re.fullmatch(r"([a-z0-9_]+)\.([a-z0-9_]+)", function)
        if name is None or not (
            name[1] in self._session.cached_vocabulary().schemas
            or name[1] in self._session.vocabulary().schemas
        ):
            raise QueryError(f"{show(function)} is not schema.function for the schema of an installed pack.")
        sql = f'SELECT * FROM "{name[1]}"."{name[2]}"({", ".join(["%s"] * len(arguments))})'
        return self._session.write(sql, arguments, denied=f"This credential may not call {function}.")


def _instant_of(known_at: object) -> datetime:
    text = point_text("known_at", known_at) or ""
    if text.isdecimal():
        raise QueryError("known_at is an instant or a date. For a transaction ID, use as_of.")
    if "T" in text:
        return datetime.fromisoformat(text)
    return datetime.combine(date.fromisoformat(text), time.max, UTC)
