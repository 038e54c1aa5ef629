"""The text that WeChat shares: a rule for each day, then "Name  16:21" above each message."""

import re
from dataclasses import replace
from datetime import date, datetime, time
from typing import NamedTuple

from ..options import Options
from .chats import NEEDS_ZONE, Chat, Entry, chat_of, clock_time, instants, plain
from .extracted import Refusal
from .text import clean

_INTRO = re.compile(
    r"在\s?(?:微信|WeChat)\s?上的聊天[记記紀][录錄]|chat history.*WeChat|WeChat.*chat history", re.IGNORECASE
)
_RULE = re.compile(r"[—―–─-]{2,}\s*(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?\s*[—―–─-]{2,}")
_SPEAKER = re.compile(
    r"(?P<name>\S.{0,63}?)(?P<gap>[ \t\u3000]{1,4})(?P<stamp>(?:(?P<before>[上下中]午|[早晚]上|凌晨|清晨|傍晚) ?)?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?: ?(?P<after>[AP]M|[ap]m))?)"
)
_LINES_ABOVE = 3  # a greeting or subject, and the introduction


class _Speaker(NamedTuple):
    name: str
    gap: str
    stamp: str
    clock: time


def _speaker(line: str) -> _Speaker | None:
    match = _SPEAKER.fullmatch(line.strip())
    if not match:
        return None
    clock = clock_time(match["hour"], match["minute"], match["second"], match["before"] or match["after"])
    return _Speaker(match["name"].strip(), match["gap"], match["stamp"], clock) if clock else None


def opens_chat(start: str) -> bool:
    """A day rule comes first, or after the app's introduction; a speaker follows it."""
    lines = [line.strip() for line in plain(start).split("\n") if line.strip()][: _LINES_ABOVE + 2]
    for index, line in enumerate(lines[:-1]):
        if _RULE.fullmatch(line) and (speaker := _speaker(lines[index + 1])):
            return bool(_INTRO.search(lines[index - 1])) if index else speaker.gap == "  "
    return False


def read(text: str, name: str, options: Options) -> Chat:
    entries: list[Entry] = []
    clocks: list[datetime] = []
    senders: set[str] = set()
    day = gap = None
    is_spaced, after_break = False, True
    left_out = 0
    lines = plain(clean(text)).split("\n")
    for number, line in enumerate(lines, 1):
        if rule := _RULE.fullmatch(line.strip()):
            day, after_break = _day(rule, number), True
            continue
        speaker = _speaker(line) if day else None
        if speaker and not entries:
            gap, is_spaced = speaker.gap, not "".join(lines[number : number + 1]).strip()
        elif speaker and speaker.name not in senders:
            # "Truck comes at 16:30" is no speaker. A new one is laid out like the first, and follows some text.
            stands_apart = after_break or not (is_spaced or gap == " ")
            if speaker.gap != gap or not stands_apart or not entries[-1].lines:
                speaker = None
        if day and speaker:
            senders.add(speaker.name)
            entries.append(Entry(speaker.name, f"{day} {speaker.stamp}", []))
            clocks.append(datetime.combine(day, speaker.clock))
        elif entries and (line.strip() or entries[-1].lines):
            entries[-1].lines.append(line)
        else:
            left_out += bool(line.strip())
        after_break = not line.strip()
    return replace(chat_of("wechat", entries, instants(clocks, options), NEEDS_ZONE), lines_left_out=left_out)


def _day(rule: re.Match[str], line_number: int) -> date:
    try:
        return date(int(rule[1]), int(rule[2]), int(rule[3]))
    except ValueError:
        raise Refusal(f"has an impossible date on line {line_number}. Export the chat again.") from None
