"""What every chat app shares: a message's identity, and its time."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta

from ..options import Options

NEEDS_ZONE = "The chat gives no time zone: pass timezone, that of the phone it was exported from."
_DIRECTION_MARKS = re.compile(r"[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]")
_NARROW_SPACES = re.compile(r"[\u00a0\u202f\u2009]")
# Each word for a part of the day, with the first of the twelve hours that it can mean.
_PERIODS = {
    word: first_hour
    for first_hour, words in {
        0: "am vorm 上午 早上 清晨 凌晨 午前 오전 ص öö sa pg πμ fm dop de morgens vormittags"
        " damanhã damadrugada",
        6: "中午 mittags",
        12: "pm nachm 下午 傍晚 午後 오후 م ös ch ptg μμ em odp du nachmittags abends datarde",
        17: "晚上 半夜 nachts danoite",
    }.items()
    for word in words.split()
}


@dataclass(frozen=True, slots=True)
class ChatMessage:
    hash: str
    text: str = field(repr=False)
    issued_at: datetime | None
    needs: str | None
    title: str


@dataclass(frozen=True)
class Chat:
    app: str
    senders: tuple[str, ...]
    messages: tuple[ChatMessage, ...] = field(repr=False)
    charset: str | None = None
    charset_in_doubt: bool = False
    lines_left_out: int = 0  # the app's notices
    was_plain_text: bool = False  # to earlier releases, which didn't know its layout


@dataclass(slots=True)
class Entry:
    """A message as the export writes it."""

    sender: str
    written_time: str
    lines: list[str]
    display_name: str = ""  # where the sender is an account's ID


def plain(text: str) -> str:
    """Without the invisible differences between two exports of one message."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _NARROW_SPACES.sub(" ", _DIRECTION_MARKS.sub("", text)))


def clock_time(hour: str, minute: str, second: str | None, period: str | None) -> time | None:
    """None if it is no time of day, or `period` is no known word such as "p. m." or "下午"."""
    hours, word = int(hour), (period or "").lower().replace(".", "").replace(" ", "")
    if word not in _PERIODS and word not in ("", "h", "uhr"):
        return None
    if word in _PERIODS and hours <= 12:
        hours = (_PERIODS[word] + (hours - _PERIODS[word]) % 12) % 24
    try:
        return time(hours, int(minute), int(second or 0))
    except ValueError:
        return None


def instants(clock_times: Iterable[datetime], options: Options) -> Iterator[datetime | None]:
    """Wall-clock times in UTC. In the hour that repeats, a step back marks the start of its second pass."""
    previous = None
    for clock in clock_times:
        moment = options.instant(clock)
        if moment and previous and moment < previous:
            second_pass = options.instant(clock.replace(fold=1))
            # Late delivery puts a message a minute or two out of order; that is no change of the clocks.
            if second_pass and second_pass > moment and previous - moment > timedelta(minutes=2):
                moment = second_pass
        previous = moment
        yield moment


def chat_of(
    app: str,
    entries: Sequence[Entry],
    times: Iterable[datetime | None],
    needs: str | None,
    other_names: Iterable[str] = (),
) -> Chat:
    """Identity comes from a message's own text alone, so no option and no other message can change it."""
    copies: Counter[str] = Counter()
    earlier: Counter[datetime] = Counter()
    messages = []
    for entry, moment in zip(entries, times, strict=True):
        body = "\n".join(line.rstrip() for line in entry.lines).strip()
        text = f"{entry.sender} ({entry.written_time}):\n{body}"
        copies[text] += 1
        digest = hashlib.sha256(f"{app}\n{copies[text]}\n{text}".encode()).hexdigest()
        issued_at = None
        if moment:
            # A later message overrides an earlier one, also within the minute.
            issued_at = moment + timedelta(microseconds=earlier[moment])
            earlier[moment] += 1
        title = entry.display_name or entry.sender
        messages.append(ChatMessage(digest, text, issued_at, None if moment else needs, title))
    names = dict.fromkeys([*(entry.sender for entry in entries), *other_names])
    return Chat(app, tuple(filter(None, names)), tuple(messages))
