"""Finding the header among a table's first rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from .cells import header_key
from .dates import is_date
from .errors import NoHeader, TableError
from .numbers import is_number
from .rows import Cells

IsHeader = Callable[[Sequence[str]], bool]

SEARCHED_ROWS = 100
MAX_COLUMNS = 2_000

_NEVER_A_NAME = re.compile(
    r"[-+]?[$€£]?(?:\d[\d.,]*)?\d[.,]\d\d|-\d+|\d{4}-\d\d-\d\d[T ]\d\d:.*|\d{9,}|[^@\s]+@[^@\s]+\.\w+"
).fullmatch


def filled(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple(text for cell in cells if (text := cell.strip()))


def tidy(cells: Sequence[str]) -> tuple[str, ...]:
    """A header row's names, each on one line."""
    if len(cells) > MAX_COLUMNS:
        raise TableError(f"The table has {len(cells):,} columns; at most {MAX_COLUMNS:,} can be read.")
    return tuple(" ".join(re.sub("[\ufeff\0\ud800-\udfff]", "", cell).split()) for cell in cells)


def known_header(rows: Sequence[Cells], is_header: IsHeader | None) -> int | None:
    """The place of the first row that `is_header` accepts."""
    for place, row in enumerate(rows[:SEARCHED_ROWS] if is_header else ()):
        if is_header and any(row.cells) and is_header([header_key(cell) for cell in row.cells]):
            return place
    return None


def likely_header(rows: Sequence[Cells], unit: str) -> int:
    """The place of the header. Raises NoHeader."""
    rows = rows[:SEARCHED_ROWS]
    if (place := _header_at_or_above(rows, first := _first_wide(rows))) is None:
        raise NoHeader(
            f"The table has no header: {unit} {rows[first].line} already holds values. Add a first row that names "
            f"its {_width(rows[first:])} columns, or name them in `factstore profile FILE` with --columns, as in "
            '"Date,Details,Amount".'
        )
    return place


def first_record(rows: Sequence[Cells], names: Sequence[str], unit: str) -> int:
    """The place where the records start, in a table whose columns the user has named."""
    rows = rows[:SEARCHED_ROWS]
    first = _first_wide(rows)
    place = _header_at_or_above(rows, first)
    if place is not None and any(
        _class_of(cell) for row in rows[first + 1 : first + 2] for cell in row.cells
    ):
        raise TableError(f"The table has a header, on {unit} {rows[place].line}. Leave --columns out.")
    while first and _is_record_too(rows[first - 1].cells, rows[first].cells):
        first -= 1
    if not _width(rows[first:]) <= len(names) <= max(len(row.cells) for row in rows[first:]):
        raise TableError(f"The table has {_width(rows[first:])} columns, but --columns names {len(names)}.")
    return first


def _is_record_too(cells: Sequence[str], below: Sequence[str]) -> bool:
    pairs = [
        (_class_of(a), _class_of(b)) for a, b in zip(cells, below, strict=False) if a.strip() and b.strip()
    ]
    return len(pairs) > 1 and all(one == other for one, other in pairs) and any(one for one, _ in pairs)


def _width(rows: Sequence[Cells]) -> int:
    """How far the usual rows are filled."""
    usual = Counter(len(row.cells) for row in rows if any(row.cells)).most_common(1)[0][0]
    cells = (enumerate(row.cells, 1) for row in rows if len(row.cells) == usual)
    return max(number for row in cells for number, cell in row if cell)


def _first_wide(rows: Sequence[Cells]) -> int:
    """The place of the first row that is about as full as the fullest, since titles above it are narrow."""
    counts = [len(filled(row.cells)) for row in rows]
    # The first column often has no name: it holds the groups' headings, or a row number.
    counts = [
        count + (count > 1 and not row.cells[0].strip()) for count, row in zip(counts, rows, strict=True)
    ]
    usual_width = Counter(len(row.cells) for row in rows if any(row.cells)).most_common(1)[0][0]
    wide = [
        place for place, count in enumerate(counts) if count >= 0.8 * max(counts) or count == usual_width > 2
    ]
    return next((place for place in wide if not _is_detail(rows, counts, place)), wide[0])


def _header_at_or_above(rows: Sequence[Cells], first: int) -> int | None:
    """A header is narrower than the fullest record if a column of rare remarks has no name."""
    for place in range(first, -1, -1):
        names, below = (
            filled(rows[place].cells),
            [row.cells for row in rows[place + 1 :] if any(row.cells)][:5],
        )
        if names and not _holds_values(rows[place].cells, below):
            usual = min((len(filled(cells)) for cells in below), default=0)
            is_plain = not any(map(_class_of, names)) and not names[0].endswith((":", "："))
            is_wide = len(names) >= max(usual, 2) and 2 * len(names) > len(filled(rows[first].cells))
            return place if place == first or (is_plain and is_wide) else None
    return None


def _holds_values(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row is a record. A year or a date can be a header, but not over more of its kind."""
    names = filled(cells)
    if any(map(_NEVER_A_NAME, names)) or all(map(is_number, names)):
        return True
    classes = [_class_of(cell) for cell in cells]
    alike = {
        own
        for column, own in enumerate(classes)
        if own and any(_class_of(row[column]) == own for row in below if column < len(row))
    }
    return "date" in alike or len(alike) > 1 or (not below and {"date", "number"} <= set(classes))


def _class_of(cell: str) -> str:
    """date, number, the shape of a code such as MUG-1, or nothing for words."""
    text = cell.strip()
    if is_date(text) or is_number(text):
        return "date" if is_date(text) else "number"
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text)) if re.fullmatch(r"\S*\d\S*", text) else ""


def _is_detail(rows: Sequence[Cells], counts: Sequence[int], place: int) -> bool:
    """Whether the row is a pair such as "Exported by: Ann", which is as wide as a table of two columns."""
    if counts[place] != 2:
        return False
    if filled(rows[place].cells)[0].endswith((":", "：")):
        return True
    if 0 not in counts[place : place + 8]:
        return False
    below = next((row for row in rows[counts.index(0, place) :] if filled(row.cells)), None)
    # After the gap comes a header, not more of this table, if it is all words and numbers follow it.
    return (
        below is not None
        and not any(map(is_number, below.cells))
        and any(is_number(cell) for row in rows if row.line > below.line for cell in row.cells)
    )
