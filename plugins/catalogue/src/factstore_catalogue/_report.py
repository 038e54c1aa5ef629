"""What a load reports."""

import threading
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from factstore.files import holds_personal_data

MOST_LISTED = 1000


@dataclass(frozen=True)
class Problem:
    """Something that did not load. `rejected` is false if only this cell was left out, or a total is wrong."""

    row: int | None
    column: str | None
    reason: str
    rejected: bool


@dataclass
class FileReport:
    """One table: a file, or a sheet of one. With an `error`, it was not loaded, or not to its end."""

    path: str
    table: str = ""
    layout: str | None = None
    charset: str | None = None
    exported_at: datetime | None = None
    error: str | None = None
    rows_read: int = 0
    rows_rejected: int = 0
    skipped: dict[str, int] = field(default_factory=dict)  # rows left out on purpose, by reason
    entities_new: int = 0
    entities_changed: int = 0
    entities_removed: int = 0
    outdated: int = 0  # records with a value that a later source outranks
    erased: int = 0
    personal_columns: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    problems_omitted: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Linked:
    """How many links of one kind a load made."""

    attribute: str
    matched_by: str
    confidence: Decimal
    count: int


@dataclass(frozen=True)
class Doubt:
    """An entity that was left without its link, for a person to decide."""

    entity: list[str]  # as a lookup
    attribute: str
    reason: str
    candidates: list[str]


@dataclass
class Report:
    """`ok` is false if any file has an error or a problem. Entities for review don't count against it."""

    ok: bool = True
    dry_run: bool = False
    files: list[FileReport] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # files in a folder that are no kind of table
    links: list[Linked] = field(default_factory=list)
    links_removed: int = 0
    review: list[Doubt] = field(default_factory=list)
    review_omitted: int = 0
    notes: list[str] = field(default_factory=list)


def add_doubt(report: Report, doubt: Doubt) -> None:
    if len(report.review) < MOST_LISTED:
        report.review.append(doubt)
    else:
        report.review_omitted += 1


class Problems:
    """Adds problems to a file's report, from the thread that reads and the one that writes."""

    def __init__(self, report: FileReport) -> None:
        self._report = report
        self._rejected: set[int] = set()
        self._lock = threading.Lock()

    def reject(self, row: int, column: str | None, reason: str, discreetly: str | None = None) -> None:
        self._add(Problem(row, column, reason, True), discreetly)

    def flag(self, row: int | None, column: str | None, reason: str, discreetly: str | None = None) -> None:
        self._add(Problem(row, column, reason, False), discreetly)

    def _add(self, problem: Problem, discreetly: str | None) -> None:
        """`discreetly` is the reason without the cell's text: a shifted row can put anything anywhere."""
        report = self._report
        with self._lock:
            if problem.rejected and problem.row is not None:
                self._rejected.add(problem.row)
                report.rows_rejected = len(self._rejected)
            # Cells left out must not crowd out the rejected rows.
            if len(report.problems) >= (MOST_LISTED if problem.rejected else MOST_LISTED // 2):
                report.problems_omitted += 1
                return
            if discreetly and holds_personal_data(problem.reason):
                problem = Problem(problem.row, problem.column, discreetly, problem.rejected)
            if problem not in report.problems[-5:]:
                report.problems.append(problem)
