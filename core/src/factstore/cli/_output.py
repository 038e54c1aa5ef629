"""Prints JSON and tables so that stored text cannot control the terminal."""

import codecs
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from .._model.json import plain, to_json

# Stored text must not move the cursor, recolour the terminal or reverse a line.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7e]")


def print_json(value: object) -> None:
    """One JSON value: indented on a terminal, else on one line. Decimals become strings."""
    text = to_json(value, indent=2 if sys.stdout.isatty() else None)
    # JSON's own escapes keep the value whole where stdout isn't UTF-8, and keep a terminal safe.
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    risky = _UNPRINTABLE if is_utf8 else _BEYOND_ASCII
    print(risky.sub(lambda found: "\n" if found[0] == "\n" else json.dumps(found[0])[1:-1], text))


def print_result(as_json: bool, value: object, text: str) -> None:
    """A command's result: the value under --json, and else the text."""
    if as_json:
        print_json(value)
    else:
        print(text)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], object]]:
    """A bar on stderr, if that is a terminal. Call what it gives with a label and the share that is done."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda label, share: bar.update(task, description=escape(printable(label)), completed=share)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, one line a row, with nothing cut."""
    from rich.cells import cell_len

    cells = [[_cell(value) for value in row] for row in (columns, *rows)]
    widths = [min(60, max(cell_len(row[column]) for row in cells)) for column in range(len(columns))]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print(
            "  ".join(
                text + " " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)
            ).rstrip()
        )


def _cell(value: object) -> str:
    shown = plain(value)
    return printable("" if shown is None else shown if isinstance(shown, str) else to_json(shown))


def printable(text: str, *, keep: str = "") -> str:
    """Text that is safe on a terminal: control characters, but for those in `keep`, appear as escapes."""

    def escaped(found: re.Match[str]) -> str:
        return found[0] if found[0] in keep else found[0].encode("unicode_escape").decode()

    return _UNPRINTABLE.sub(escaped, text)
