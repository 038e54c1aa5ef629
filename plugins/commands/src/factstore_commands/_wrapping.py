"""Prints stored text safely, in lines that fit the terminal."""

import shutil
import sys
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells

from factstore.cli import printable

_WITHOUT_A_TERMINAL = 100
_NARROWEST = 40


def print_wrapped(*phrases: str, indent: int = 0) -> None:
    """A phrase is broken only if it is longer than a line. Further lines are indented more."""
    width = max(_NARROWEST, shutil.get_terminal_size((_WITHOUT_A_TERMINAL, 0)).columns)
    has_arrows = "→".encode(sys.stdout.encoding or "utf-8", "ignore")
    hanging = " " * (indent + 6)
    line, gap = " " * indent, ""
    for phrase in phrases:
        text = printable(phrase if has_arrows else phrase.replace("→", "->"))
        for piece in _pieces(text, width - len(hanging)):
            if gap and cell_len(f"{line} {piece}") > width:
                print(line.rstrip())
                line = hanging + piece.lstrip()
            else:
                line, gap = line + gap + piece, " "
    print(line.rstrip())


def _pieces(text: str, room: int) -> Iterator[str]:
    if cell_len(text) <= room:
        yield text
        return
    for word in text.split(" "):
        yield from chop_cells(word, room) or [""]


def joined(items: list[str], mark: str) -> list[str]:
    """Phrases with a mark between them, such as a comma."""
    return [item + mark for item in items[:-1]] + items[-1:]
