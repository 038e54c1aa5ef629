"""A load's report in words."""

from collections.abc import Iterator, Sequence

from ._report import FileReport, Report

_MOST_SHOWN = 20


def summary(report: Report) -> Iterator[str]:
    for file in report.files:
        yield f"{file.path} ({file.table})" if file.table else file.path
        yield from (f"  {line}" for line in _about_file(file))
    if report.links or report.links_removed:
        yield "Links"
        for made in report.links:
            yield f"  {made.count:,} {made.attribute} at confidence {made.confidence}: {made.matched_by}"
        if report.links_removed:
            yield f"  {report.links_removed:,} taken back, as they no longer follow from the exports"
    if report.review:
        yield "Not linked, for review"
        lines = [
            f"  {' '.join(doubt.entity)}: {doubt.reason}"
            + (f". Candidates: {', '.join(doubt.candidates)}" if doubt.candidates else "")
            for doubt in report.review
        ]
        yield from _some(lines, report.review_omitted, "  ")
    if report.ignored:
        more = f" and {len(report.ignored) - 5:,} more" if report.ignored[5:] else ""
        yield f"Not tables, so ignored: {', '.join(report.ignored[:5])}{more}"
    yield from report.notes


def _about_file(file: FileReport) -> Iterator[str]:
    if file.layout:
        dated = f"exported {file.exported_at:%Y-%m-%d %H:%M} UTC" if file.exported_at else None
        yield ", ".join(filter(None, [f"layout {file.layout}", file.charset, dated]))
    if file.layout and (file.entities_new or file.entities_changed or not file.error):
        skipped = "".join(f", {count:,} skipped ({reason})" for reason, count in file.skipped.items())
        yield f"rows: {file.rows_read:,} read, {file.rows_rejected:,} rejected{skipped}"
        further = {
            "removed": file.entities_removed,
            "left as a later source has them": file.outdated,
            "left out as erased": file.erased,
        }
        others = "".join(f", {count:,} {what}" for what, count in further.items() if count)
        yield f"entities: {file.entities_new:,} new, {file.entities_changed:,} changed{others}"
        yield f"personal columns left out: {', '.join(file.personal_columns) or 'none'}"
    if file.error:
        first, *rest = file.error.split("\n")
        yield from (f"not loaded: {first}", *rest)
    lines = []
    for problem in sorted(file.problems, key=lambda problem: not problem.rejected):
        place = [
            f"row {problem.row}" if problem.row else "",
            f"column {problem.column}" if problem.column else "",
        ]
        verdict = "rejected" if problem.rejected else "problem"
        lines.append(f"{verdict}: {', '.join(filter(None, place))}: {problem.reason}")
    yield from _some(lines, file.problems_omitted, "")
    yield from file.notes


def _some(lines: Sequence[str], omitted: int, indent: str) -> Iterator[str]:
    yield from lines[:_MOST_SHOWN]
    if more := len(lines[_MOST_SHOWN:]) + omitted:
        yield f"{indent}and {more:,} more; --json lists up to 1,000"
