"""The CSV that WeChat export tools write, also after a spreadsheet has saved it again."""

import csv
import html
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ..options import Options
from .chats import Chat, Entry, chat_of, clock_time, plain
from .extracted import Refusal
from .text import clean

_OWNER = "Me"
_COLUMNS = {"type", "issender", "createtime", "strcontent"}
_NAMES = ("remark", "nickname", "sender")
_NUMBERS = {
    "createtime": (r"\d{9,10}|\d{13}", "CreateTime, in Unix seconds,"),
    "issender": ("[01]", "IsSender, 0 or 1,"),
    "type": (r"\d+", "Type, a number,"),
}
_SYSTEM_TYPES = {"10000", "10002"}
_MEDIA = {"3": "[图片]", "34": "[语音]", "42": "[名片]", "43": "[视频]", "47": "[表情]", "48": "[位置]"}
_LINES_ABOVE = 5
_LOCAL_TIME = re.compile(
    r"(.{0,12}\d[^:]{0,12}?)[ T]+(\d\d?):(\d\d)(?::\d\d(?:\.0+)?)? ?([AP]M)?", re.IGNORECASE
)
_SERIAL_TIME = re.compile(r"\d{5}\.\d+")  # a spreadsheet's days, of which 1970 began on number 25,569
_SERVER_ID = re.compile(r"-?\d{15,}|-?\d\.\d+E\+1\d")
_TITLE = re.compile(r"<title>(?:<!\[CDATA\[)?([^<]+?)(?:\]\]>)?</title>")


def _column(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _header(lines: Iterator[str]) -> tuple[int, str, list[str]] | None:
    """The header's line number, delimiter and columns. A spreadsheet may have put a few lines above it."""
    for number, line in zip(range(1, _LINES_ABOVE + 2), lines, strict=False):
        for delimiter in (", ", "; ", ",", ";", "\t", "|"):
            columns = [_column(cell) for cell in line.split(delimiter)]
            if set(columns) >= _COLUMNS:
                return number, delimiter, columns
    return None


def opens_chat(start: str) -> bool:
    return _header(io.StringIO(start)) is not None


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    # Only cells are cleaned: a message can hold line separators that CSV writers don't quote.
    lines = io.StringIO(text.replace("\r\r\n", "\n"), newline=None)
    above, delimiter, columns = _header(lines) or (0, ",", [])
    reader = csv.reader(lines, delimiter=delimiter[0], strict=True, skipinitialspace=len(delimiter) > 1)
    try:
        for written in reader:
            line, cells = above + reader.line_num, [plain(clean(cell)) for cell in written]
            if not "".join(cells).strip() or _is_header(cells, columns):
                continue
            row = _row(cells, columns, delimiter)
            if not row.keys() >= _COLUMNS:
                raise Refusal(f"has too few cells on line {line}. Export the chat again.")
            yield line, row
    except csv.Error as error:
        line = above + reader.line_num
        raise Refusal(f"is damaged CSV at line {line} ({error}). Export the chat again.") from None


def _is_header(cells: list[str], columns: list[str]) -> bool:
    return all(_column(cell) == column for cell, column in zip(cells, columns, strict=False))


def _row(cells: list[str], columns: list[str], delimiter: str) -> dict[str, str]:
    """Older tools write more cells than headers, in two ways."""
    content = columns.index("strcontent")
    if len(cells) > len(columns) and columns[content + 1 : content + 2] == ["strtime"]:
        # A message whose commas were not quoted runs up to the time.
        ends = range(content + 1 + len(cells) - len(columns), content, -1)
        if end := next((end for end in ends if _LOCAL_TIME.fullmatch(cells[end].strip())), None):
            cells = [*cells[:content], delimiter.join(cells[content:end]), *cells[end:]]
    row = {column: cell.strip() for column, cell in zip(columns, cells, strict=False)}
    if _SERVER_ID.fullmatch(row.get("remark", "")) and len(cells) > len(columns):
        # The server's message ID and raw bytes come before the three names, which only groups have.
        last = [cell.strip() for cell in cells[-3:]]
        are_names = not any(cell.startswith(("b'", 'b"')) for cell in last)
        row.update(zip(_NAMES, last if are_names else ("", "", ""), strict=True))
    return row


def read(text: str, name: str, options: Options) -> Chat:
    entries, times, everyone = [], [], []
    left_out = 0
    for line, row in _rows(text):
        for column, (pattern, meaning) in _NUMBERS.items():
            if not (number := re.fullmatch(rf"({pattern})(?:\.0+)?", row[column])):
                raise Refusal(
                    f"has {row[column][:40]!r} on line {line} where {meaning} belongs. "
                    "Export the chat again, and don't save it from a spreadsheet."
                )
            row[column] = number[1]
        if row["type"] in _SYSTEM_TYPES:
            left_out += 1
            continue
        moment = datetime.fromtimestamp(int(row["createtime"][:10]), UTC)  # some tools add milliseconds
        names = [row[column] for column in _NAMES if row.get(column)]
        everyone += names
        # Older files name the other party as the sender of one's own messages.
        names = [_OWNER] if row["issender"] == "1" else names or ["Other party"]
        # The account goes into the text, and so the hash, because a contact can be renamed.
        entries.append(Entry(names[-1], _written_time(row.get("strtime", ""), moment), _body(row), names[0]))
        times.append(moment)
    return replace(chat_of("wechat", entries, times, None, everyone), lines_left_out=left_out)


def _written_time(local: str, moment: datetime) -> str:
    """The local time in one spelling, however a spreadsheet rewrote it: `moment` tells day from month."""
    if _SERIAL_TIME.fullmatch(local):
        quarter_hours = round(((float(local) - 25_569) * 86_400 - moment.timestamp()) / 900)
        return f"{moment + timedelta(minutes=15 * quarter_hours):%Y-%m-%d %H:%M:%S}"
    match = _LOCAL_TIME.fullmatch(local)
    if match and (clock := clock_time(match[2], match[3], str(moment.second), match[4])):
        numbers = sorted(int(number) % 100 for number in re.findall(r"\d+", match[1]))
        for shift in (0, 1, -1):
            day = moment.date() + timedelta(days=shift)
            year = day.year % 100
            if numbers in (
                sorted((year, day.month, day.day)),
                sorted((year, day.day)),
            ):  # or the month is a word
                return f"{day} {clock}"
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def _body(row: dict[str, str]) -> list[str]:
    kind, content = row["type"], row["strcontent"]
    if kind != "1" and (not content or content.startswith("<")):
        # Links, files and replies are XML whose title is what the chat shows.
        title = _TITLE.search(content)
        content = _MEDIA.get(kind) or (
            plain(clean(html.unescape(title[1]))) if title else f"[message of type {kind}]"
        )
    return content.split("\n")
