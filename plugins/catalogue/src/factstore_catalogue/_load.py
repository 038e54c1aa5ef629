"""A load: each file in turn, then the links between what the store now holds."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from factstore import FactstoreError, QueryError, RegistrationRefused, Store
from factstore.files import printable_path

from ._files import Allows, find_files, hash_of
from ._identity import (
    account_for,
    account_named,
    match_lines,
    numbering_rows,
    refuse_lookalikes,
    refuse_other_keys,
)
from ._linking import ExportFiles, Links, apply_rules, link_by_email, usable_links
from ._mapping import (
    Layout,
    Mapping,
    MappingError,
    Remembered,
    as_remembered,
    explain_unknown,
    open_for,
    pack_mappings,
    read_mapping,
    recognise,
    register_attributes,
)
from ._records import Batch, Builder, Lookup, Recipe, Scan, attributes_for, for_installed_pack
from ._report import FileReport, Problems, Report
from ._tables import Formats, ReadOptions, Table, TableError
from ._tables.options import zone_named
from ._writing import Citation, DocumentErased, Exports, LoadLock, Writer, write_all

PACK = "factstore-catalogue"
_READING_SHARE = 0.15  # of a file's progress bar

Pathlike = str | os.PathLike[str]


def load(
    store: Store,
    paths: Pathlike | Iterable[Pathlike],
    *,
    mappings: Pathlike | Iterable[Pathlike] = (),
    exported_at: datetime | date | str | None = None,
    dry_run: bool = False,
    charset: str | None = None,
    day_first: bool | None = None,
    decimal_comma: bool | None = None,
    timezone: str | None = None,
    account: str | None = None,
) -> Report:
    """Load exports from files and folders, link what they hold, and report on each.

    `mappings` are TOML files, tried before those that the store remembers and those that packs bring.
    `exported_at` dates every file, in place of the date in its content. `account` names whose files they are, and
    keeps their records apart from other accounts'. The other four settle what a file leaves open.

    A file or row that can't be loaded is no exception: see the report's `ok`.
    """
    options = ReadOptions(charset, day_first, decimal_comma, timezone)
    own = [read_mapping(file) for file in _as_paths(mappings)]
    return Load(store, own, options, exported_at, dry_run, account=account).run(_as_paths(paths))


def _as_paths(given: Pathlike | Iterable[Pathlike]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def _instant(given: datetime | date | str, timezone: str | None) -> datetime:
    try:
        moment = datetime.fromisoformat(given.strip() if isinstance(given, str) else given.isoformat())
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone_named(timezone or "UTC"))).astimezone(
            UTC
        )
    except (ValueError, AttributeError, OverflowError):
        raise FactstoreError(
            f"The export date {given!r} is not one such as 2026-03-31 or 2026-03-31T18:00:00+01:00."
        ) from None


@dataclass
class Load:
    """`progress` is told what is being done, and the share of it that is.

    `step` is told, before each file and before linking, how many such steps are done, and of how many.
    """

    store: Store
    own_mappings: Sequence[Mapping]
    options: ReadOptions
    exported_at: datetime | date | str | None = None
    dry_run: bool = False
    allows: Allows = lambda path: True
    progress: Callable[[str, float], object] = lambda doing, share: None
    step: Callable[[int, int], object] = lambda done, total: None
    account: str | None = None
    _rehearsed: set[Lookup] = field(default_factory=set, init=False)
    _used: set[str] = field(default_factory=set, init=False)  # mappings, by the names that they came with
    _loaded: dict[str, list[Layout]] = field(default_factory=dict, init=False)  # by the file's hash

    def __post_init__(self) -> None:
        self._stated = None if self.exported_at is None else _instant(self.exported_at, self.options.timezone)
        names = {mapping.name for mapping in self.own_mappings}
        if len(names) < len(self.own_mappings):
            raise MappingError("Two of the mappings have the same name. Give each its own.")
        self._given, self._account = names, account_named(self.account)
        self._lock = LoadLock(self.store, lambda: self.progress("Waiting for another load", 0))
        self._report = Report(dry_run=self.dry_run)

    def run(self, paths: Iterable[Path]) -> Report:
        report = self._report
        files, ignored = find_files(paths, self.allows, Formats(self.store.packs()))
        report.ignored = list(map(printable_path, ignored))
        if PACK not in self.store.packs():
            raise FactstoreError(
                f"The store lacks {PACK}. Run: factstore install {self.store.name} catalogue"
            )
        self.store.require_claims("Loading exports")
        self._gather_mappings()
        with closing(self._lock):
            steps = len(files) + (not self.dry_run)
            for done, path in enumerate(files):
                self.step(done, steps)
                self._load_file(path)
            if self.dry_run:
                report.notes.append(
                    "Nothing was written or linked, and each file was compared with the store as it is."
                )
            elif self._loaded:
                self.step(len(files), steps)
                self._link()
        report.notes += [f"No file has the layout {name}." for name in sorted(self._given - self._used)]
        for file in report.files:
            file.problems.sort(key=lambda problem: problem.row or 0)
        report.ok = not any(file.error or file.problems for file in report.files)
        return report

    def _gather_mappings(self) -> None:
        self._remembered = Remembered(self.store)
        self._users = [
            *self.own_mappings,
            *(m for m in self._remembered.mappings if m.name not in self._given),
        ]
        self._pack_mappings = [mapping for mapping in pack_mappings() if mapping.name not in self._given]
        self._mappings = [*self._users, *self._pack_mappings]

    def _recognise(self, table: Table) -> Layout | None:
        return (
            recognise(table, self.own_mappings)
            or self._remembered.recognise(table, lambda mapping: mapping.name not in self._given)
            or recognise(table, self._pack_mappings)
        )

    def _placed(self, layout: Layout, report: FileReport) -> Layout:
        """The layout as this store takes it."""
        mapping = layout.mapping
        self._used.add(mapping.name)
        if self._is_of_a_pack(mapping):
            return Layout(for_installed_pack(mapping, self.store, report.notes), layout.table)
        if mapping.name not in self._given:
            report.notes.append("It was read with the mapping that the store remembers from an earlier file.")
        elif mapping.draft:
            layout = self._remembered.place(layout, self.store.attributes(), report.notes)
        return Layout(numbering_rows(layout.mapping), layout.table)

    def _is_of_a_pack(self, mapping: Mapping) -> bool:
        return any(mapping.text is other.text for other in self._pack_mappings)  # also of an adapted copy

    def _load_file(self, path: Path) -> None:
        files, name = self._report.files, printable_path(path)
        try:
            modified = path.stat().st_mtime_ns
            digest = hash_of(path)
            tables = open_for(path, [*self._mappings, *self._remembered.every_version], self.options)
            layouts = list(map(self._recognise, tables))
        except (OSError, TableError) as error:
            files.append(FileReport(name, error=_explained(error)))
            return
        names = Counter(layout.mapping.name for layout in layouts if layout)
        sheets: dict[str, set[Lookup]] = {name: set() for name, count in names.items() if count > 1}
        for table, layout in zip(tables, layouts, strict=True):
            files.append(report := FileReport(name, table.name, charset=table.charset, notes=table.notes))
            if layout is None and any(layouts):
                report.notes.append(f"Left out. {explain_unknown(table, self._mappings)}")
            elif layout is None:
                report.error = explain_unknown(table, self._mappings)
            else:
                earlier = sheets.get(layout.mapping.name)
                try:
                    layout = self._placed(layout, report)
                    self._load_table(path, digest, modified, layout, earlier, report)
                    self._loaded.setdefault(digest, []).append(layout)
                except DocumentErased:
                    report.erased += 1
                    report.notes.append("Left out: this file's document was erased from the store.")
                except (OSError, TableError, MappingError, RegistrationRefused, QueryError) as error:
                    report.error = _explained(error)

    def _load_table(
        self,
        path: Path,
        digest: str,
        modified: int,
        layout: Layout,
        earlier: set[Lookup] | None,
        report: FileReport,
    ) -> None:
        mapping, problems = layout.mapping, Problems(report)
        report.layout, report.personal_columns = mapping.name, layout.personal_columns
        attributes = attributes_for(mapping, self.store)
        for fault in layout.table.faults:
            problems.flag(None, None, fault)
        account = account_for(self.store, mapping, digest, self._account, report.notes)
        recipe = Recipe(layout, attributes, self.store.mask_personal_data, account)
        with closing(Scan(recipe, report, problems)) as scan:
            scan.read(lambda share: self.progress(path.name, share * _READING_SHARE))
            if path.stat().st_mtime_ns != modified:
                raise TableError("It changed while it was being read. Load it again once it is complete.")
            if not self.dry_run:
                self._lock.acquire()
            renamed = self._identify(recipe, scan, digest, report, problems, is_only_sheet=earlier is None)
            if not self.dry_run:
                register_attributes(self.store, mapping)
            text = None if self._is_of_a_pack(mapping) else as_remembered(self.store, layout, report.notes)
            citation = Citation(path, digest, self._stated or scan.latest, self._stated is not None, text)
            links = usable_links(self._mappings, self.store.attributes())
            lock = None if self.dry_run else self._lock
            writer = Writer(self.store, lock, recipe, citation, links, report, problems, self._rehearsed)
            builder = Builder(recipe, problems, scan.lost_rows, earlier, renamed)
            write_all(
                writer,
                builder.batches(scan.groups()),
                lambda done: self.progress(
                    path.name, _READING_SHARE + (1 - _READING_SHARE) * done / (scan.rows or 1)
                ),
            )
        if builder.repeats and mapping.draft:
            report.skipped["repeats"] = builder.repeats
        report.notes += _notes(report, layout, writer)

    def _identify(
        self,
        recipe: Recipe,
        scan: Scan,
        digest: str,
        report: FileReport,
        problems: Problems,
        *,
        is_only_sheet: bool,
    ) -> dict[Lookup, Lookup]:
        """Compares the file's records with the store's. Returns the keys that some must take in place of their own."""

        def batches() -> Iterator[Batch]:  # their problems are reported when they are built for writing
            yield from Builder(recipe, Problems(FileReport("")), scan.lost_rows, None, {}).batches(
                scan.groups()
            )

        key = recipe.record.key.ident
        if self._is_of_a_pack(recipe.mapping) or key not in self.store.attributes():
            return {}
        known = Exports(self.store).with_hash(digest)
        is_again = bool(known and known.stands and recipe.mapping.name in known.layouts)
        if not recipe.mapping.record.fingerprint:
            return refuse_lookalikes(self.store, recipe, batches(), is_again=is_again)
        records = [record for batch in batches() for record in batch.records if record.kind is recipe.record]
        renamed = match_lines(self.store, recipe, records, digest, report, problems)
        if is_again and is_only_sheet:
            refuse_other_keys(self.store, key, digest, (renamed.get(r.lookup, r.lookup)[1] for r in records))
        return renamed

    def _link(self) -> None:
        self.progress("Linking", 0)
        self._lock.acquire()
        files = ExportFiles(self.store, self._users, self._pack_mappings, self._loaded, self.allows)
        documents = [export.e for export in files.newest_first if export.e and files.is_of_this_run(export)]
        links = Links(self.store, self._lock, documents, self._report)
        link_by_email(links, files)
        if files.missing:
            self._report.notes.append(
                f"Earlier exports that are no longer where they were loaded from: {len(files.missing):,}. "
                "To match their e-mail addresses with these files', load them together."
            )
        self.progress("Linking", 0.5)
        apply_rules(links, self._mappings)


def _explained(error: Exception) -> str:
    return f"Cannot read it: {error.strerror}." if isinstance(error, OSError) else str(error)


def _notes(report: FileReport, layout: Layout, writer: Writer) -> list[str]:
    notes = [f"Optional columns that it lacks: {', '.join(layout.lacking)}."] if layout.lacking else []
    if titles := len(layout.table.preamble):
        notes.append(f"Rows above the table, taken for its title: {titles:,}.")
    if not report.rows_read:
        notes.append("It has a header and no records.")
    elif report.exported_at is None:
        notes.append(
            "It is undated, so it counts from when it was first loaded. --exported-at gives it a date."
        )
    elif report.exported_at > datetime.now(UTC) + timedelta(days=1):
        notes.append(
            "Its date is in the future, so it counts from when it was first loaded. --exported-at corrects it."
        )
    if writer.is_tied and (report.entities_changed or report.entities_removed or report.outdated):
        notes.append(
            "Another export has the same date and differs, so only their hashes decide between them. "
            "Load the later one again with its own --exported-at."
        )
    if writer.also_read_as_of:
        notes.append(
            f"It was also loaded as of {writer.also_read_as_of:%Y-%m-%d}, and still counts from then too. "
            "If that date was wrong, run `factstore revert --file` on it, and load it again."
        )
    if writer.with_foreign_parts:
        notes.append(
            f"Records that also have parts which no export wrote: {writer.with_foreign_parts:,}. "
            "Check that their lines are not counted twice."
        )
    return notes
