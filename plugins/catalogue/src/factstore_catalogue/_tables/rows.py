"""Rows, and telling records from the totals, notes and repeated headers among them."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from itertools import takewhile, tee
from typing import NamedTuple

from .cells import Unreadable, header_key
from .dates import is_date
from .numbers import is_number
from .rollups import rolled_columns, summed_rows_below
from .sums import Sums


class RowKind(Enum):
    RECORD = "record"  # also a group's heading, which headings.py tells from a sparse record
    BROKEN = "broken"  # a record that cannot be trusted: report its `problem`
    TOTAL = "total"  # a check on the records, not one of them. It has a `problem` if it is no sum of theirs.
    BALANCE = "balance"  # an account's opening or closing balance
    NOTE = "note"  # a footer or a comment
    HEADER = "header"  # the header again
    EMPTY = "empty"


class Row(NamedTuple):
    line: int  # where it starts, from 1, in the table's `unit`
    cells: list[str]  # exactly one for each header, untrimmed: read them with a reader
    kind: RowKind = RowKind.RECORD
    problem: str | None = None  # for a BROKEN row: "has 5 cells, but the header has 4"


class Cells(NamedTuple):
    """A row as the format gives it, before it is judged."""

    line: int
    cells: list[str]
    problem: str | None = None


_TOTAL = "totals?|totaux|totale|totaal|totalt|summe|summa|gesamt|sum|ergebnis|razem|celkem|итого|всего"
_SURE_TOTAL = (
    "grand total|sub-?total|sous-total|total général|gesamtsumme|gesamtergebnis|zwischensumme|小计|小計"
)
_UNSPACED_TOTAL = "合计|合計|总计|總計|総計|汇总|集計|합계|소계"
_IS_LABEL = re.compile(
    rf"(?:(?P<sure>{_SURE_TOTAL})|{_TOTAL}|{_UNSPACED_TOTAL})(?: ?\(.*\))? ?[:：]?", re.IGNORECASE
).fullmatch
_IS_GROUP_LABEL = re.compile(r"total (?P<sure>for )?(?P<group>.+)", re.IGNORECASE).fullmatch
_TOTAL_WORD = re.compile(
    rf"(?<![\w-])(?:{_SURE_TOTAL}|{_TOTAL})(?![\w-])|{_UNSPACED_TOTAL}|小计|小計", re.IGNORECASE
)
_IS_ALL = re.compile(r"alle?|\(alle?\)", re.IGNORECASE).fullmatch
_IS_BALANCE = re.compile(
    r"""(?: (?:opening|closing|beginning|ending|starting|previous|final|new|available|ledger)\ balance
        | (?:balance\ )?(?:brought|carried)\ forward | balance(?:\ (?:forward|[bc]/[fd]))?
        | (?:anfangs|end|schluss|begin|eind|start)(?:saldo|bestand) | (?:(?:alter|neuer)\ )?(?:kontostand|saldo)
        | saldo\ (?:anterior|inicial|final|iniziale|finale|do\ dia) | (?:(?:ancien|nouveau)\ )?solde
        | 期[初末]余额 | 繰越(?:残高)?
    ) (?:\ (?:as\ (?:of|at)|at|on|am|per|vom|au)\b.{1,25})? \ ?[:：]?""",
    re.IGNORECASE | re.VERBOSE,
).fullmatch
# Every label of a total or a balance holds one of these. Looking for them is quicker than the patterns above.
_MAY_HOLD_LABEL = re.compile(
    "tota|sum|gesamt|ergebnis|razem|celkem|итого|всего|计|計|汇总|계|balance|forward|saldo|stand|solde|余额|繰越"
    r"|all(?<![a-z]all)e?\b"
).search
_IS_FOOTER = re.compile(
    r"""^(?: \#\s | \* | // | -{3} | ={3} | ``` | © | \x1a | (?:notes?|source|filters?)\ ?: )
    | \b(?:accrual|cash)\ basis\b | \bpage\ \d | \bend\ of\ (?:report|file|data|statement)\b
    | ^\(?[\d,]+\ (?:rows?|records?|results?)\b | ^total\ (?:rows|records)\b | \bno\ (?:data|results|records)\b
    | contains?\ any\ data | \b(?:generated|exported|printed|downloaded|created|run)(?::|\ (?:on|at|by|from)\b)
    | 导出时间 | 制表""",
    re.IGNORECASE | re.VERBOSE,
).search
_IS_COUNT_LABEL = re.compile(
    r"(?:total |(?:total )?number of |no\. of )(?:rows|records|lines|entries|transactions) ?:?", re.IGNORECASE
).fullmatch
_IS_STATISTIC = re.compile(
    r"(?:average|avg|mean|median|count|minimum|maximum|durchschnitt|mittelwert|anzahl|moyenne|promedio|平均值?)"
    r" ?[:：]?",
    re.IGNORECASE,
).fullmatch
_NAMES_A_SUMMARY = re.compile(
    rf"\b(?:summary|balance|saldo|solde|{_TOTAL})\b|{_UNSPACED_TOTAL}", re.IGNORECASE
).search
_IS_STAMP = re.compile(r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*, .*\d:\d\d").match
_IS_WHOLE_STAMP = re.compile(
    r"[A-Z][a-z]+, (?:[A-Z][a-z]+ \d+|\d+ [A-Z][a-z]+),? \d{4} \d+:\d\d[^,]*"
).fullmatch
_IS_UNIT = re.compile(
    r"[\[(]\D{1,12}[\])]|[-$€£¥%]|USD|EUR|GBP|CNY|[mk]?g|lbs?|oz|[cm]?m|pcs|units|days"
).fullmatch
_IS_RULE = re.compile(r"[-=*_ ]{3,}").fullmatch
_RULE_STARTS = ("---", "===", "***", "___")
_HAS_DIGIT = re.compile(r"\d").search
_WORDS = re.compile("[\u3040-\u9fff]{1,2}|[^\\W\\d]+").findall
_TAIL_ROWS = 20
_LABEL_COLUMNS = 4
_SENTENCE_WORDS = 4


def classify(
    rows: Iterable[tuple[int, list[str], str | None]],
    headers: Sequence[str],
    again: Callable[[], Iterable[tuple[int, list[str], str | None]]],
) -> Iterator[Row]:
    """Judge rows that have one cell for each header. `again` reads them anew, to add up what a total claims."""
    tail, record = deque[Row](), RowKind.RECORD
    [rows] = tee(rows, 1)  # so that a copy can read ahead
    judge = _Judge(headers, Sums(again), tail, lambda: (cells for _, cells, _ in tee(rows)[1]))
    first, second = headers[0].casefold(), min(1, len(headers) - 1)
    make = tuple.__new__  # as Row(...), in half the time
    for line, cells, problem in rows:
        lead = cells[0]
        # Nearly every row passes this test, which is kept cheap.
        if (
            lead
            and tail
            and problem is None
            and not lead[0].isspace()
            and not lead.startswith(_RULE_STARTS)
            and not _MAY_HOLD_LABEL(" ".join(cells[:_LABEL_COLUMNS]).lower())
            and (
                "" not in cells
                or (
                    _HAS_DIGIT(lead)
                    and (cells[second] or cells.count("") < len(cells) - 1)
                    and (lead != tail[-1].cells[0] or cells.count("") <= tail[-1].cells.count(""))
                )
                or len(cells) - cells.count("") > 12
            )
            and lead.casefold().strip("\ufeff ") != first
        ):
            tail.append(make(Row, (line, cells, record, None)))
        else:
            tail.append(judge(line, cells, problem))
        if len(tail) > _TAIL_ROWS:
            yield tail.popleft()
    yield from judge.ending()


class _Judge:
    """`above` holds the latest rows that have been judged, and `below` gives those that are to come."""

    def __init__(
        self, headers: Sequence[str], sums: Sums, above: deque[Row], below: Callable[[], Iterable[list[str]]]
    ) -> None:
        self._keys = [header_key(header) for header in headers]
        self._sums, self._above, self._below = sums, above, below
        self._headings: set[str] = set()
        self._total_shapes: set[tuple[object, ...]] = set()  # of the totals that only arithmetic has shown

    def __call__(self, line: int, cells: list[str], problem: str | None) -> Row:
        texts = _filled(cells)
        if len(texts) == 1 and len(self._headings) < 100_000:
            self._headings.add(texts[0].casefold())
        if not problem and self._heads_its_parts(cells, texts):
            self._sums.set_aside(line, ends_group=True)
            return Row(line, cells, RowKind.TOTAL)
        row = Row(line, cells, self._kind(line, cells, texts, problem), problem)
        if row.kind is RowKind.RECORD and len(texts) == 1 < len(cells) and not _is_amount(texts[0]):
            self._sums.set_aside(line, ends_group=True)  # a heading
        return row if row.kind in (RowKind.RECORD, RowKind.BROKEN) else self._set_aside(row, row.kind)

    def _kind(self, line: int, cells: list[str], texts: list[str], problem: str | None) -> RowKind:
        if not texts:
            return RowKind.BROKEN if problem else RowKind.EMPTY
        if all(header_key(cell) == key for cell, key in zip(cells, self._keys, strict=True)):
            return RowKind.HEADER
        if _is_balance(texts, has_blanks=len(texts) < len(cells)):
            return RowKind.BALANCE
        if self._is_labelled_total(texts, has_blanks=len(texts) < len(cells)) or self._is_total(line, cells):
            return RowKind.TOTAL
        if self._is_rollup(line, cells, texts):
            return RowKind.TOTAL
        is_comment = problem and len(texts) == 1 and texts[0].startswith(("# ", "// "))
        if is_comment or all(map(_IS_RULE, texts)) or (not self._above and all(map(_IS_UNIT, texts))):
            return RowKind.NOTE
        is_statistic = len(texts) > 1 and _IS_STATISTIC(texts[0]) and all(map(_is_amount, texts[1:]))
        if is_statistic and _lacked(cells, self._records(line)):
            return RowKind.NOTE
        return RowKind.BROKEN if problem else RowKind.RECORD

    def _set_aside(self, row: Row, kind: RowKind) -> Row:
        problem = None
        if kind is RowKind.TOTAL and (numbers := _numbers(row.cells)):
            match = self._sums.compare(row.line, numbers)
            if match and match.differing and not match.summed:
                problem = "is a total, but the rows above it don't add up to it; export the file again"
        self._sums.set_aside(row.line, ends_group=kind is not RowKind.NOTE)
        return Row(row.line, row.cells, kind, problem)

    def _is_labelled_total(self, texts: Sequence[str], *, has_blanks: bool) -> bool:
        """A label and then only amounts. A vendor called Total, or a product called Total Gym, is a record."""
        if label := _IS_LABEL(texts[0]):
            is_total = len(texts) > 1 and (bool(label["sure"]) or has_blanks)
        elif label := _IS_GROUP_LABEL(texts[0]):
            has_heading = label["group"].casefold() in self._headings
            is_total = has_heading or (bool(label["sure"]) and has_blanks)
            is_total &= len(texts) > 1 or (has_heading and bool(label["sure"]))
        else:
            return False
        return is_total and all(map(_is_amount, texts[1:]))

    def _is_total(self, line: int, cells: list[str]) -> bool:
        """Two of three signs make a total: a word for one, a shape unlike the records', and the arithmetic."""
        labels: dict[int, str] = {}
        for column, cell in enumerate(cells):
            if (text := cell.strip()) and not _is_amount(cell) and not _is_aside(text):
                labels[column] = text
                if len(labels) > 2:
                    return False
        if not (numbers := _numbers(cells)):
            return False
        has_word = any(map(_TOTAL_WORD.search, labels.values()))
        group = self._group(line)
        is_unlike = _is_unlike(cells, labels, group or self._records(line))
        if has_word and is_unlike:
            return True
        shape = (*(bool(cell.strip()) for cell in cells), *filter(_TOTAL_WORD.search, labels.values()))
        is_habit = shape in self._total_shapes
        if not (has_word or is_unlike or _only_names_group(cells, labels, group, is_habit=is_habit)):
            return False
        match = self._sums.compare(line, numbers)
        is_zero = not any(re.search("[1-9]", cell) for cell in numbers.values())
        if not match or not match.summed or is_zero or (match.differing and not has_word):
            return False
        # One row is its own sum, which proves nothing unless earlier groups ended in the same way.
        if match.rows > 1:
            self._total_shapes.add(shape)
        return match.rows > 1 or is_habit

    def _heads_its_parts(self, cells: list[str], texts: list[str]) -> bool:
        if not (
            _has_total_word(texts) and (rows := summed_rows_below(cells, self._below(), _without_total_word))
        ):
            return False
        shape = ("above", *(_without_total_word(cell.strip()) is None for cell in cells))
        if rows > 1:
            self._total_shapes.add(shape)
        return shape in self._total_shapes

    def _is_rollup(self, line: int, cells: list[str], texts: list[str]) -> bool:
        """Like the record above, but for a word such as Total or All, and with the sums."""
        if not (_has_total_word(texts) and (records := self._records(line))):
            return False
        rolled, numbers = rolled_columns(cells, records[-1], _without_total_word), _numbers(cells)
        match = self._sums.compare(line, numbers) if rolled and numbers else None
        if not match or not match.summed or match.differing:
            return False
        shape = tuple(cells[column] if column in rolled else None for column in range(len(cells)))
        if match.rows > 1:
            self._total_shapes.add(shape)
        is_named = (
            0 not in rolled and not is_date(cells[0]) and any(_IS_LABEL(cells[c].strip()) for c in rolled)
        )
        return is_named or shape in self._total_shapes

    def _records(self, line: int) -> list[list[str]]:
        return [row.cells for row in self._above if row.line < line and row.kind is RowKind.RECORD]

    def _group(self, line: int) -> list[list[str]]:
        """The records just above a line, as far back as a total or a gap."""
        above = (row for row in reversed(self._above) if row.line < line)
        group = takewhile(lambda row: row.kind is RowKind.RECORD, above)
        return [row.cells for row in group if len(_filled(row.cells)) > 1]

    def ending(self) -> list[Row]:
        """Look harder at the last rows, where totals and footers are usual."""
        rows = list(self._above)
        for place in range(_summary_start(rows), len(rows)):
            if rows[place].kind in (RowKind.RECORD, RowKind.BROKEN):
                rows[place] = self._set_aside(rows[place], RowKind.NOTE)
        for place in reversed(range(len(rows))):
            row = rows[place]
            if row.kind in (RowKind.RECORD, RowKind.BROKEN):
                if (kind := self._kind_at_the_end(row)) is None:
                    break
                rows[place] = self._set_aside(row, kind)
        return rows

    def _kind_at_the_end(self, row: Row) -> RowKind | None:
        texts = _filled(row.cells)
        words = [text for text in texts if not _is_amount(text)]
        labels = [word for word in words if _IS_LABEL(word)]
        if labels and len(words) < len(texts) and all(_is_aside(word) for word in words if word != labels[0]):
            return RowKind.TOTAL
        if words and len(texts) <= 2 and _IS_COUNT_LABEL(texts[0]):
            return RowKind.NOTE
        if _is_labelled_remark(texts):
            records = [one for one in self._records(row.line) if not _is_labelled_remark(_filled(one))]
            if _lacked(row.cells, records):
                return RowKind.NOTE
        if words and len(texts) < len(row.cells):
            is_broken = row.kind is RowKind.BROKEN
            if _is_footer(texts, is_broken=is_broken) or _is_prose(row.cells, texts, self._records(row.line)):
                return RowKind.NOTE
        if (
            texts
            and not words
            and not row.cells[0].strip()
            and any(re.search("[1-9]", text) for text in texts)
        ):
            match = self._sums.compare(row.line, _numbers(row.cells))
            return (
                RowKind.TOTAL if match and match.summed and not match.differing and match.rows > 1 else None
            )
        return None


def _filled(cells: Sequence[str]) -> list[str]:
    return [
        cell if isinstance(cell, Unreadable) else text for cell in cells if cell and (text := cell.strip())
    ]


def _numbers(cells: Sequence[str]) -> dict[int, str]:
    return {column: cell for column, cell in enumerate(cells) if cell and is_number(cell)}


def _has_total_word(texts: Sequence[str]) -> bool:
    return _MAY_HOLD_LABEL(" ".join(texts[:_LABEL_COLUMNS]).lower()) is not None and any(
        _without_total_word(text) is not None for text in texts[:_LABEL_COLUMNS]
    )


def _without_total_word(text: str) -> str | None:
    if _IS_ALL(text):
        return ""
    bare, count = _TOTAL_WORD.subn("", text)
    return bare.strip(" :：-") if count else None


def _is_amount(text: str) -> bool:
    return isinstance(text, Unreadable) or is_number(text)


def _is_aside(word: str) -> bool:
    """What a total may hold beside its amounts: a currency, a dash, a share."""
    return word in ("-", "–", "—") or is_number(word.removesuffix("%")) or is_number(f"{word} 1")


def _is_balance(texts: Sequence[str], *, has_blanks: bool) -> bool:
    """A label, one amount and perhaps a date. With an amount and a balance too, it is an opening deposit."""
    labels = [text for text in texts if _IS_BALANCE(text)]
    if not labels or (not has_blanks and len(labels[0]) < 9):  # a shop may be called Balance
        return False
    others = [text for text in texts if text not in labels and not is_date(text)]
    amounts = list(filter(is_number, others))
    return (
        bool(amounts)
        and sum(re.search("[1-9]", amount) is not None for amount in amounts) <= 1
        and all(len(text) <= 2 or _is_aside(text) for text in others)
    )


def _lacked(cells: Sequence[str], records: Sequence[Sequence[str]]) -> list[int]:
    """The columns that are blank in a row, and filled in all the records."""
    blanks = (column for column, cell in enumerate(cells) if not cell.strip())
    return [column for column in blanks if records and all(record[column].strip() for record in records)]


def _only_names_group(
    cells: Sequence[str], labels: dict[int, str], group: Sequence[Sequence[str]], *, is_habit: bool
) -> bool:
    """Whether a row repeats what the group's records share, and leaves out what tells them apart."""
    named = {0: cells[0].strip()} | labels
    if not all(record[column].strip() == label for record in group for column, label in named.items()):
        return False
    for column, cell in _numbers(cells).items():
        if all(("-" in record[column]) != ("-" in cell) for record in group):
            return False  # it settles the group, as a sweep does
    lacked = (column for column in _lacked(cells, group) if not is_number(group[0][column]))
    return any(is_habit or len({record[column] for record in group}) > 1 for column in lacked)


def _is_labelled_remark(texts: Sequence[str]) -> bool:
    """Such as "Records:" and a count, or "Printed by Ann" and a date."""
    if len(texts) != 2:
        return False
    return texts[0].endswith((":", "：")) or bool(_IS_FOOTER(texts[0]) and is_date(texts[1]))


def _summary_start(rows: Sequence[Row]) -> int:
    """Where a summary starts under dated records: after a gap, with no such date, and with headers of its own."""
    dated = [p for p, row in enumerate(rows) if row.kind is RowKind.RECORD and is_date(row.cells[0])]
    start = dated[-1] + 1 if dated else len(rows)
    if start == len(rows) or rows[start].kind in (RowKind.RECORD, RowKind.BROKEN):
        return len(rows)
    amounts = _numbers(rows[start - 1].cells).keys()
    has_headers = any(
        not _numbers(row.cells)
        and any(row.cells[column].strip() for column in amounts)
        and _NAMES_A_SUMMARY(" ".join(row.cells))
        for row in rows[start:]
        if row.kind in (RowKind.RECORD, RowKind.BROKEN)
    )
    is_undated = not any(is_date(cell) for row in rows[start:] if _numbers(row.cells) for cell in row.cells)
    return start if has_headers and is_undated else len(rows)


def _is_unlike(cells: Sequence[str], labels: dict[int, str], records: Sequence[Sequence[str]]) -> bool:
    """Whether a row lacks what all the records have, and has labels that could name no record."""
    if not _lacked(cells, records):
        return False
    columns = [[cell.strip() for cell in column] for column in zip(*records, strict=True)]
    if not labels:  # a number in the first column is an ID
        return all(columns[0]) and not cells[0].strip()
    shared = {column[0].casefold() for column in columns if len(set(column)) == 1}

    def is_out_of_place(column: int, label: str) -> bool:
        bare = _TOTAL_WORD.sub("", label).strip(" :：-").casefold()
        if all(columns[column]) and _IS_LABEL(label) and not is_date(cells[0]):
            return True
        if all(map(_HAS_DIGIT, columns[column])) and not _HAS_DIGIT(label):
            return True
        return bare in shared and (label != columns[column][0] or (all(columns[0]) and not cells[0].strip()))

    return all(is_out_of_place(column, label) for column, label in labels.items())


def _is_footer(texts: Sequence[str], *, is_broken: bool) -> bool:
    # A footer's own commas split it into cells, which mostly leaves its row with the wrong number of them.
    whole = ", ".join(texts)
    if len(texts) <= (4 if is_broken else 1):
        return bool(_IS_FOOTER(texts[0]) or _IS_STAMP(whole))
    return bool(_IS_WHOLE_STAMP(whole))


def _is_prose(cells: Sequence[str], texts: Sequence[str], records: Sequence[Sequence[str]]) -> bool:
    """Whether a row is only words: a sentence where the records have none, or anything where they have a date."""
    if not cells[0].strip() or any(is_number(text) or is_date(text) for text in texts):
        return False
    firsts = [record[0] for record in records if len(_filled(record)) > len(texts)]
    words = len(_WORDS(texts[0]))
    is_sentence = words >= _SENTENCE_WORDS and all(len(_WORDS(first)) < words - 1 for first in firsts)
    return bool(firsts) and (is_sentence or (len(texts) == 1 and all(map(is_date, firsts))))
