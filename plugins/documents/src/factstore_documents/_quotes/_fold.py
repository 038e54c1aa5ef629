"""One spelling for the Unicode forms of a text, with a way back to the original offsets."""

import re
import unicodedata
from bisect import bisect_right

CJK = "\u0e00-\u0e7f\u2e80-\u2fdf\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
# Letters and digits of the scripts that put spaces between words.
WORD = rf"[^\W_{CJK}]"
LETTER = rf"[^\W\d_{CJK}]"
IS_CJK = re.compile(f"[{CJK}]")
IS_WORD = re.compile(WORD)
# Stands for the ">" of a reply. Python counts it as white space.
REPLY = "\x1f"

# The minus sign, em dash, no-break space and Chinese comma stay apart: they say how to read a number.
_SPECIAL = {
    **dict.fromkeys("‘’‚‛′ʼ´`", "'"),
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‐‑‒–﹣", "-"),
    **dict.fromkeys("—―", "—"),
    **dict.fromkeys("\u00a0\u2007\u2009\u202f", "\u00a0"),
    **dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\x02\ufffe", "-\n"),  # how PDFium marks hyphenation
    "º": "°",
    # PDFs often have a radical for the character that it looks like. NFKC knows only the Kangxi ones.
    **dict(
        zip(
            "⺁⺎⺒⺓⺝⺠⺩⻁⻄⻅⻆⻉⻋⻑⻓⻔⻗⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳⼾戶戸⾭靑黒",
            "厂兀巳幺月民王虎西见角贝车長长门雨青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟户户户青青黑",
            strict=True,
        )
    ),
    **{sign: sign for sign in "，№™℠"},  # as letters, the last three would join the word beside them
}
_REPLY_PREFIX = re.compile(r"^[ \t]*+>[> \t]*", re.MULTILINE)
_DASH_BETWEEN_NAMES = re.compile("–(?<=[a-z]–)(?=[A-Z][a-z])")
_WIDE_COMMA = re.compile("，(?<=[０-９]，)(?=[０-９]{3})")

# Bold and italics as Markdown and chats mark them. The stars in "60*40" and "2 * 3" are no such marks.
_EMPHASIS = re.compile(
    r"(?=[*_])(?:(?<!\*)(?:(?<!\d)\*{2,3}|\*{2,3}(?!\d))(?!\*)"
    r"|(?<![\w*)])(?:\*|__?)(?=[^\s*_])|(?<=[^\s*_])(?:\*|__?)(?![\w*($€£¥]))"
)


def _fold_character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    if category == "No":  # 10² is not 102, nor 1½ 11/2
        return character
    if category == "Nd":
        return str(unicodedata.digit(character))
    return unicodedata.normalize("NFKC", character)


def _combines(character: str) -> bool:
    return bool(unicodedata.combining(character)) or "\u1160" <= character <= "\u11ff"


class Folded:
    """`text` is the folded form. Only the places where the length changes are remembered."""

    def __init__(self, original: str) -> None:
        # These four keep every offset.
        original = _EMPHASIS.sub(lambda marks: "\u200b" * len(marks[0]), original)
        original = _DASH_BETWEEN_NAMES.sub("—", _WIDE_COMMA.sub(",", original)).replace("\r\n", "\u200b\n")
        table = {character: _fold_character(character) for character in set(original)}
        marks = "".join(sorted(c for c, to in table.items() if len(to) == 1 and _combines(to)))
        uneven = "".join(sorted(c for c, to in table.items() if len(to) != 1))
        patterns = ["\u00ad\u200b?\n"]
        patterns += [f"[^\n][{re.escape(marks)}]{{1,8}}"] if marks else []
        patterns += [f"[{re.escape(uneven)}]"] if uneven else []
        translation = str.maketrans(table)
        self._original_starts, self._original_ends = [0], [0]
        self._starts, self._ends = [0], [0]
        parts = []
        pieces = dict.fromkeys(["\u00ad\n", "\u00ad\u200b\n"], "-\n")  # a soft hyphen shows at a line's end
        for match in re.finditer("|".join(patterns), original):
            even = original[self._original_ends[-1] : match.start()].translate(translation)
            piece = pieces.get(match[0])
            if piece is None:
                piece = pieces[match[0]] = unicodedata.normalize("NFC", match[0].translate(translation))
            parts += [even, piece]
            self._original_starts.append(match.start())
            self._original_ends.append(match.end())
            self._starts.append(self._ends[-1] + len(even))
            self._ends.append(self._starts[-1] + len(piece))
        parts.append(original[self._original_ends[-1] :].translate(translation))
        self.text = _REPLY_PREFIX.sub(lambda prefix: prefix[0].replace(">", REPLY), "".join(parts))

    def to_original(self, start: int, end: int) -> tuple[int, int]:
        return _move(start, end, self._starts, self._ends, self._original_starts, self._original_ends)

    def from_original(self, start: int, end: int) -> tuple[int, int]:
        return _move(start, end, self._original_starts, self._original_ends, self._starts, self._ends)


def _move(
    start: int, end: int, starts: list[int], ends: list[int], new_starts: list[int], new_ends: list[int]
) -> tuple[int, int]:
    def character(offset: int) -> tuple[int, int]:
        piece = bisect_right(starts, offset) - 1
        if offset < ends[piece]:
            return new_starts[piece], new_ends[piece]
        moved = new_ends[piece] + offset - ends[piece]
        return moved, moved + 1

    return character(start)[0], character(end - 1)[1]


def fold(text: str) -> str:
    return Folded(text).text


def lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # the one letter that would grow and shift offsets
