"""How every format writes what plain text would hide: cells, tick boxes, and struck-out or hidden words."""

import re

CELL = "\t"
TICKED, UNTICKED = "☒", "☐"
STRUCK = "[struck out: "

_STRETCH = re.compile(r"\S(?:[^\t\n]*\S)?")
_IN_A_ROW = re.compile(r"(\[(?:struck out|hidden): )[^\]]*+\](?: *+\1[^\]]*+\])+")
_BRACKETS = str.maketrans("[]", "()")
# What these fonts draw in place of a letter. Programs store the letter's code, or that plus 0xF000.
_SYMBOLS = {
    "wingdings": {"opqr¨": UNTICKED, "xýþ": TICKED, "ü": "✓", "û": "✗"},
    "wingdings2": {"£*": UNTICKED, "QRST": TICKED, "P": "✓", "O": "✗"},
    "webdings": {"c": UNTICKED, "a": "✓", "r": "✗"},
}
_TABLES = {
    font: {
        base + ord(one): shown for codes, shown in symbols.items() for one in codes for base in (0, 0xF000)
    }
    for font, symbols in _SYMBOLS.items()
}
_SYMBOL_FONT = re.compile(r"(?:wing|web)dings[ _-]?\d?", re.IGNORECASE)


def box(is_ticked: object) -> str:
    return TICKED if is_ticked else UNTICKED


def in_font(text: str, font: str) -> str:
    """With the boxes and ticks that a symbol font draws for its letters."""
    found = _SYMBOL_FONT.search(font)
    return text.translate(_TABLES.get(re.sub("[ _-]", "", found[0].lower()), {})) if found else text


def struck(text: str) -> str:
    """Marked as struck out. Unmarked, an old price would read as a current one."""
    return _marked(STRUCK, text)


def hidden(text: str) -> str:
    return _marked("[hidden: ", text)


def _marked(opening: str, text: str) -> str:
    """A mark stays in its cell and line, and holds no bracket."""
    return _STRETCH.sub(lambda words: f"{opening}{words[0].translate(_BRACKETS)}]", text)


def joined(text: str) -> str:
    """With one mark for marked pieces that follow each other: editors split words anywhere."""
    return _IN_A_ROW.sub(lambda row: re.sub(r"\]( *)" + re.escape(row[1]), r"\1", row[0]), text)


def in_one_cell(text: str) -> str:
    """On one line. Numbers that stood under each other stay apart: 100 over 200 is not 100 200."""
    return " ".join(re.sub(r"(?<=\d) *+[\n\t\v]\s*+(?=\d)", "; ", text).split())
