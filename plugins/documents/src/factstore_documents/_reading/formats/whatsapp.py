"""WhatsApp's "Export chat" text, from Android and iOS, and messages that were copied from it."""

import re
from dataclasses import replace
from datetime import datetime
from itertools import compress

from ..options import Options
from .chats import NEEDS_ZONE, Chat, Entry, chat_of, instants, plain
from .day_order import dates_of
from .extracted import Refusal
from .text import clean
from .whatsapp_stamps import USUAL, Stamp, is_year_first, period, shape, stamp_of

_NEEDS_ORDER = "The chat's dates fit day-first and month-first order: pass day_first."
_NEEDS_BOTH = "The chat gives no time zone, and its dates fit either order: pass timezone and day_first."
_NEEDS_YEAR = "The chat's dates have no year: pass issued_at, or export the chat."

_SENDER = re.compile(r"(?:~ ?)?(.{1,100}?) ?(?:: |:$|：)(.*)")
# With no space after the colon, which is then not that of a time or a link.
_CLOSE_SENDER = re.compile(r"(?:~ ?)?([^:]{1,100}?):(?!//|(?<=\b\d:)\d\d\b|(?<=[ (]\d\d:)\d\d\b)(.*)")
_OPEN_QUOTE = re.compile(r"""(?: "|[“„«])[^"“”»]*$""")
_QUOTED = re.compile(r"„[^“]*“[^“]*$")  # German closes with the mark that English opens with
_NOTICE = re.compile(
    r"(?:Messages (?:and calls|to this \w+)|Nachrichten und Anrufe|Los mensajes y las llamadas"
    r"|Les messages et les appels|As mensagens e|I messaggi e le chiamate|Berichten en (?:oproepen|gesprekken)"
    r"|消息和通话|訊息[和與及]通話).{0,60}(?:end-to-end|ende-zu-ende|extremo a|bout en bout|ponta a|端[到對对]端)",
    re.IGNORECASE,
)
_TRACE = re.compile(
    r"whatsapp|end-to-end encrypt|<Medi\w+ \w+>|(?:image|video|audio|sticker) omitted|<attached: |\(file attached\)"
    r"|\u200e",
    re.IGNORECASE,
)
_LOG_LEVEL = re.compile(
    r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|SEVERE|LOG)\b"
    r"|^(?i:trace|debug|info|notice|warn|warning|error|fatal|critical)$"
)
_PROGRAM = re.compile(r"[a-z0-9_./-]+|\S*[\[\]_=/]\S*|\w+(?:\.\w+)+")


def _has_unreadable_time(line: str, first: re.Match[str]) -> bool:
    """Such a message would otherwise pass for part of the one before, with its sender and time."""
    match = first.re.match(line)
    if not match or not _SENDER.match(match["rest"]):
        return False
    return shape(match) == shape(first) and bool(period(match)) == bool(period(first))


def opens_chat(start: str) -> bool:
    return stamp_of(plain(start.lstrip().partition("\n")[0])) is not None


def _entry(header: Stamp, raw_line: str) -> Entry | None:
    """None for WhatsApp's own notices. On iOS, the one about encryption carries a person's name."""
    said = _SENDER.match(header.match["rest"]) or _CLOSE_SENDER.match(header.match["rest"])
    # In 'Ann changed the subject to "PO 7: samples"' the colon ends no name.
    if not said or (_OPEN_QUOTE.search(said[1]) and not _QUOTED.search(said[1])):
        return None
    if _NOTICE.match(said[2]) or (": \u200e" in raw_line[:200] and "WhatsApp," in said[2]):
        return None
    return Entry(said[1].strip(), header.match["stamp"], [said[2]])


def _is_conversation(text: str, name: str, first: Stamp, entries: list[Entry]) -> bool:
    """Logs have the same layout, so look at who speaks."""
    senders = {entry.sender for entry in entries}
    if sum(bool(_LOG_LEVEL.search(entry.sender)) for entry in entries) * 2 > len(entries):
        return False
    if _NOTICE.search(plain(text[:1000])):
        return True
    # Old iPhones ended the stamp with a colon. Otherwise, only logs have seconds and no brackets.
    has_colon = first.match.string.startswith(":", first.match.end("stamp"))
    if not entries or (first.match["second"] and not (first.match["bracket"] or has_colon)):
        return False
    if re.search(r"whatsapp|(?:^|/)_chat", name, re.IGNORECASE) or _TRACE.search(text):
        return True
    people = [sender for sender in senders if not _PROGRAM.fullmatch(sender)]
    if not people or any(_LOG_LEVEL.search(sender) for sender in senders):
        return False
    is_iso = first.match["separator"] == "-" and is_year_first(first.match)
    if not first.match["comma"] and (is_iso or first.match["second"]):  # the usual stamps of logs
        return len(senders) > 1 and any(" " in person or not person.isascii() for person in people)
    return True


def read(text: str, name: str, options: Options) -> Chat | None:
    entries: list[Entry] = []
    headers: list[Stamp] = []
    spoken: list[bool] = []
    first = entry = unreadable = None
    left_out = 0
    for number, raw_line in enumerate(clean(text).split("\n"), 1):
        line = plain(raw_line)
        header = stamp_of(line, first.match.re if first else None)
        first = first or header
        # Lines pasted from another phone's chat have another shape, and stay inside their message.
        if header and first and shape(header.match) == shape(first.match):
            headers.append(header)
            if entry := _entry(header, raw_line):
                entries.append(entry)
            spoken.append(entry is not None)
            left_out += entry is None
        elif first and _has_unreadable_time(line, first.match):
            unreadable = unreadable or number
        elif entry:
            entry.lines.append(line)
        else:
            left_out += bool(line.strip())
    if first is None or not _is_conversation(text, name, first, entries):
        return None
    if unreadable:
        raise Refusal(
            f"has a date or time on line {unreadable} that cannot be read. "
            "Correct it, or export the chat again with the phone on a 24-hour clock."
        )
    times, needs = _times(headers, options)
    chat = chat_of("whatsapp", entries, compress(times, spoken), needs)
    return replace(chat, lines_left_out=left_out, was_plain_text=first.match.re is not USUAL)


def _times(headers: list[Stamp], options: Options) -> tuple[list[datetime | None], str]:
    """And what those that are None need. Notices count as evidence for the order of day and month too."""
    if not (written := [header.day for header in headers if header.day]):
        return [None] * len(headers), _NEEDS_YEAR
    east_asian = bool(re.match(r"[\u3000-\ud7ff]", headers[0].match["before"] or ""))
    if (days := dates_of(written, options.day_first, east_asian=east_asian)) is None:
        return [None] * len(headers), _NEEDS_ORDER if options.timezone else _NEEDS_BOTH
    clocks = (datetime.combine(day, header.clock) for day, header in zip(days, headers, strict=True))
    return list(instants(clocks, options)), NEEDS_ZONE
