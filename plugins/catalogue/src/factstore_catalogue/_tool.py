"""The MCP tool `catalogue_export`. The loader is imported at the first call."""

import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Field

from factstore import FactstoreError, Tool, ToolContext
from factstore.cli import printable

if TYPE_CHECKING:
    from ._report import FileReport

_MOST_SHOWN = 20
_TOOL_TERMS = {
    "`factstore profile FILE`": "profile_export",
    "--exported-at": "exported_at",
    "--day-first": "day_first=true",
    "--month-first": "day_first=false",
    "--decimal-comma": "decimal_comma=true",
    "--decimal-point": "decimal_comma=false",
    "--timezone": "timezone",
    "--charset": "charset",
    "--account": "account",
    "--columns": "columns",
}


class CatalogueArguments(BaseModel):
    path: Annotated[str, Field(min_length=1, description="An export, or a folder of them.")]
    mapping: Annotated[str | None, Field(description="For a new layout: TOML text, or its file's path.")] = (
        None
    )
    exported_at: Annotated[str | None, Field(description="When it was exported: 2026-03-31.")] = None
    dry_run: bool = False
    charset: str | None = None
    day_first: Annotated[bool | None, Field(description="Whether 3/4 is 3 April.")] = None
    decimal_comma: Annotated[bool | None, Field(description="Whether 1,250 is 1.25.")] = None
    timezone: Annotated[str | None, Field(description="For times without one: Asia/Shanghai.")] = None
    account: Annotated[str | None, Field(description="Keeps two accounts' rows apart: savings.")] = None


class _NotLoaded(FactstoreError):
    """No file loaded, which a model must not take for a success."""

    def __init__(self, problems: list[dict[str, Any]]) -> None:
        super().__init__(f"Nothing was loaded. {problems[0]['path']}: {problems[0]['error']}")
        self._problems = problems

    def details(self) -> dict[str, Any]:
        return {"error": str(self), "problems": self._problems[:_MOST_SHOWN]}


class _Progress:
    """The shares of a load's steps as one rising number. A workbook's later sheets start again from nothing."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._done, self._total = 0, 1

    def step(self, done: int, total: int) -> None:
        self._done, self._total = done, total

    def share(self, doing: str, share: float) -> None:
        self._context.progress(self._done + min(share, 1), self._total, printable(doing))


def _catalogue_export(context: ToolContext, given: CatalogueArguments) -> dict[str, Any]:
    from ._load import Load
    from ._mapping import parse_mapping, read_mapping
    from ._tables import ReadOptions

    mappings = []
    if text := given.mapping:
        mappings.append(parse_mapping(text) if "\n" in text else read_mapping(context.path(text)))
    options = ReadOptions(given.charset, given.day_first, given.decimal_comma, given.timezone)
    progress = _Progress(context)
    load = Load(
        context.store,
        mappings,
        options,
        given.exported_at,
        given.dry_run,
        context.allows,
        progress.share,
        progress.step,
        given.account,
    )
    report = load.run([context.path(given.path)])
    files = list(map(_about_file, report.files))
    if all(file.error and not (file.entities_new or file.entities_changed) for file in report.files):
        raise _NotLoaded(files)
    answer = asdict(report) | {"files": files, "ignored": report.ignored[:_MOST_SHOWN]}
    return {"ok": report.ok} | _filled(_shortened(answer, "review"))


def _about_file(file: "FileReport") -> dict[str, Any]:
    about = _shortened(asdict(file), "problems")
    about["error"] = file.error and _in_tool_terms(file.error)
    about["notes"] = list(map(_in_tool_terms, file.notes))
    counts = ("rows_read", "rows_rejected", "entities_new", "entities_changed")
    return _filled(about) | ({} if file.error else {name: about[name] for name in counts})


def _in_tool_terms(message: str) -> str:
    return re.sub("|".join(_TOOL_TERMS), lambda found: _TOOL_TERMS[found[0]], message)


def _shortened(answer: dict[str, Any], name: str) -> dict[str, Any]:
    omitted = answer[f"{name}_omitted"] + len(answer[name][_MOST_SHOWN:])
    return answer | {name: answer[name][:_MOST_SHOWN], f"{name}_omitted": omitted}


def _filled(answer: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in answer.items() if value}


CATALOGUE_EXPORT = Tool(
    "catalogue_export",
    "Load an export, or a folder of them, and link what it holds. Use this, not transact, for tables. Known "
    "layouts need no mapping; for others profile_export drafts one. Order doesn't matter and repeats write "
    "nothing. If ok is false, tell the user what did not load. Entities under review are not linked: ask.",
    CatalogueArguments,
    _catalogue_export,
    reads_files=True,
)
