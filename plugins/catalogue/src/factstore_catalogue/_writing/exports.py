"""The exports that a store has loaded, and the facts that describe one more."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from factstore import Store
from factstore.files import paths_of, url_of

from .._mapping import remembering
from .._records import ACCOUNT, Recipe

Fact = dict[str, Any]

# Newest first, as the kernel ranks their readings.
_EXPORTS = """
    select layout.e, hash.v, (select v from "document/url" where e = layout.e), issued.v, layout.names,
           array(select v from "catalogue/covers" where e = layout.e), readings.stand is not false, {account}
    from (select e, array_agg(v) as names from "catalogue/layout" group by e) layout
    cross join lateral (select v from "document/hash" where e = layout.e offset 0) hash
    left join lateral (select v from "document/issued_at" where e = layout.e offset 0) issued on true
    left join (
        select source, bool_or(stands) as stand, max(issued_or_read) filter (where stands) as dated,
               max(read_at) filter (where stands and issued_at is null) as read_undated
        from (select *, tx not in (select factstore.voided()) as stands,
                     case when issued_at is not null then least(issued_at, read_at) end as issued_or_read
              from factstore.readings where series is not null) reading
        group by source
    ) readings on readings.source = layout.e
    order by greatest(dated, case when read_undated is not null then least(issued.v, read_undated) end)
             desc nulls last, hash.v desc
"""
_AUTHORITIES = """
    select ident.v, source.v, (select series from factstore.readings where tx = source.tx) is not null
    from "core/authoritative_source" source join "fs/ident" ident using (e)
"""


@dataclass(frozen=True)
class Export:
    """An export file's document in the store."""

    e: int | None  # None until it is written
    hash: str
    url: str | None
    exported_at: datetime | None
    layouts: frozenset[str]
    covers: frozenset[str]
    stands: bool = True  # the document of a reverted load stays while a link cites it
    account: str | None = None


class Exports:
    """The store's exports, without those whose load was reverted or erased."""

    def __init__(self, store: Store) -> None:
        account = (
            f'(select v from "{ACCOUNT}" where e = layout.e)' if ACCOUNT in store.attributes() else "null"
        )
        self.newest_first = [
            Export(e, digest, url, exported_at, frozenset(layouts), frozenset(covers), *rest)
            for e, digest, url, exported_at, layouts, covers, *rest in store.rows(
                _EXPORTS.format(account=account)
            )
        ]

    def with_hash(self, digest: str) -> Export | None:
        return next((export for export in self.newest_first if export.hash == digest), None)

    def tied_with(self, export: Export) -> list[Export]:
        """The other files of its layout that have the same date."""
        return [
            other
            for other in self.newest_first
            if export.exported_at
            and other.stands
            and other.exported_at == export.exported_at
            and other.hash != export.hash
            and other.layouts & export.layouts
        ]


@dataclass(frozen=True)
class Citation:
    """The file that is being loaded. A date that the user `stated` replaces the one that its document has."""

    path: Path
    hash: str
    exported_at: datetime | None
    stated: bool
    mapping: str | None  # the text to remember

    def describe(self, store: Store, exports: Exports, recipe: Recipe) -> tuple[Export, list[Fact]]:
        """The export as it will be, and the facts that the store lacks about it."""
        known = exports.with_hash(self.hash) or Export(None, self.hash, None, None, frozenset(), frozenset())
        exported_at = self.exported_at if self.stated else known.exported_at or self.exported_at
        url = known.url if known.url and paths_of(known.url) else url_of(self.path)
        layout = recipe.mapping.name
        values: list[tuple[str, object]] = [
            ("catalogue/covers", c) for c in sorted(recipe.covers - known.covers)
        ]
        if url != known.url:
            values.append(("document/url", url))
        if exported_at != known.exported_at:
            values.append(("document/issued_at", exported_at))
        if layout not in known.layouts:
            values += [
                ("catalogue/layout", layout),
                ("catalogue/indexed_by", ("fs/ident", recipe.record.key.ident)),
            ]
        if recipe.account and recipe.account != known.account:
            values.append((ACCOUNT, recipe.account))
        facts = [{"e": ("document/hash", self.hash), "a": a, "v": v} for a, v in values]
        if self.mapping:
            facts += remembering(store, self.hash, self.mapping)
        export = Export(known.e, self.hash, url, exported_at, frozenset([layout]), known.covers)
        return export, facts + _authorities(store, recipe)


def later_reading(store: Store, export: Export) -> datetime | None:
    """The latest date at which the file has been loaded, if that is later than this one."""
    sql = """select max(issued_at) from factstore.readings
             where source = %s and issued_at > %s and tx not in (select factstore.voided())"""
    return store.rows(sql, [export.e, export.exported_at])[0][0] if export.e and export.exported_at else None


def _authorities(store: Store, recipe: Recipe) -> list[Fact]:
    """Names the source on each attribute that it supplies, beside other exports' sources but never over a person's."""
    home = recipe.record.key.ident.partition("/")[0]
    idents = {
        ident for kind in recipe.kinds for ident in kind.fields if not ident.startswith(("core/", ACCOUNT))
    }
    idents |= {k.key.ident for k in recipe.kinds if k.fields or k.key.ident.startswith(f"{home}/")}
    named = {ident: (sources, by_export) for ident, sources, by_export in store.rows(_AUTHORITIES)}
    source, facts = recipe.mapping.source, []
    for ident in sorted(idents):
        sources = named[ident][0].split("; ") if ident in named else []
        if not set(source.split("; ")) <= set(sources) and (ident not in named or named[ident][1]):
            joined = "; ".join(sorted([*sources, source]))
            facts.append({"e": ("fs/ident", ident), "a": "core/authoritative_source", "v": joined})
    return facts
