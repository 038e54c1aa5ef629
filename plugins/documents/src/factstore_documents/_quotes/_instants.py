"""Reading a date together with its time and zone."""

import re
from dataclasses import replace
from datetime import datetime, time, timedelta, timezone, tzinfo

from factstore_formats import ZONE_ABBREVIATIONS, parse_offset

from ._calendar import Written
from ._dates import Clues, meanings, quoted_dates
from ._types import Context, Found, Passage

_ZONES = {
    **ZONE_ABBREVIATIONS,
    **dict.fromkeys(["北京时间", "Beijing time", "China time"], timezone(timedelta(hours=8))),
    "日本時間": ZONE_ABBREVIATIONS["JST"],
}
_CLOCK = (
    r"(?P<half>上午|早上|凌晨|中午|下午|晚上|午前|午後)? ?(?<![\d:])(?P<h>\d\d?)"
    r"(?:[:h](?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,](?P<f>\d{1,9}))?)?(?: ?Uhr| ?uur)?"
    r"|(?:\.(?P<dm>\d\d))?(?: ?Uhr| ?uur|(?= ?(?i:[ap](?:\. ?)?m\b)))|h\b"
    r"|[点时時](?:(?P<cm>\d\d?)分?(?:(?P<cs>\d\d?)秒)?|(?P<thirty>半))?(?![一二三四五十多])"
    r"|(?<=T\d\d)(?P<bm>\d\d)(?P<bs>\d\d)?)(?![\d]|:\d)"
    r"(?: ?(?P<ampm>(?i:[ap]))(?i:(?:\. ?)?m\b\.?))?"
)
_ZONE = (
    r"(?: ?\(?(?:(?:UTC|GMT) ?(?=[-+−]\d)|(?=[-+−]\d\d))(?P<sign>[-+−])(?P<zh>\d\d?)(?::?(?P<zm>\d\d))?(?!\d)"
    rf"|,? ?\(?(?P<zone>{'|'.join(_ZONES)}|[A-Z]{{1,3}}T|(?!local)(?:[A-Za-z]+ ){{1,2}}[Tt]ime|Pacific|Eastern"
    r"|\w{2,3}时间)(?![A-Za-z]))?"
)
_AFTER = re.compile(
    r"(?:\s?\((?:\w{1,9})\))?[\s,，]{0,4}(?:T|(?:at|um|à|a las|alle|ore|om|às|@|-)\s)?"
    rf"(?P<all>(?P<early>北京时间)?{_CLOCK}{_ZONE})"
)
_BEFORE = re.compile(rf"(?P<all>{_CLOCK}{_ZONE})\)?,? (?:(?:on|am|le) )?(?:[A-Z][a-z]+day,? )?\Z")
TIME = re.compile(
    r"(?<![\d.,])\d\d?(?::\d\d(?::\d\d(?:\.\d+)?)?(?: ?[-+]\d{4})?|h\d\d"
    r"|(?:\.\d\d)? ?(?:Uhr|uur|[apAP](?:\. ?)?[mM]\b)|[点时時](?:\d\d?分?)?)"
)


def _clock(parts: dict[str, str | None]) -> time | None:
    """None for a time that does not exist, or a zone that is unknown or ambiguous (CST, IST)."""

    def number(*names: str) -> int:
        return next((int(digits) for name in names if (digits := parts[name])), 0)

    hour, half = number("h"), (parts["ampm"] or parts["half"] or "").lower()
    if (half == "晚上" and not 5 <= hour < 24) or (half, hour) == ("晚上", 12):
        return None
    if half in ("p", "下午", "晚上", "午後") or (half == "中午" and hour < 3):
        hour += 12 if hour < 12 else 0
    elif half in ("a", "凌晨", "午前") and hour == 12:
        hour = 0
    try:
        zone = None
        if parts["sign"]:
            sign = "+" if parts["sign"] == "+" else "-"
            if not (zone := parse_offset(f"{sign}{number('zh')}:{number('zm'):02}")):
                return None
        elif name := parts["zone"] or parts.get("early"):
            zone = _ZONES[name]
        minute = 30 if parts["thirty"] else number("m", "dm", "cm", "bm")
        return time(hour, minute, number("s", "cs", "bs"), int((parts["f"] or "").ljust(6, "0")[:6]), zone)
    except (KeyError, ValueError):
        return None


def _time_of(passage: Passage, written: Written) -> time | None:
    text = passage.text
    match = _AFTER.match(text, written.end) or _BEFORE.search(text, max(written.start - 60, 0), written.start)
    if match is None:
        # A time nearby in a form not known here means that the date is not bare.
        return None if TIME.search(text[written.end : written.end + 30].split("\n")[0]) else time()
    parts = match.groupdict()
    if not passage.holds(
        match.start("h"), match.start("h") + len(re.split(r"[^\d:]", text[match.start("h") :])[0])
    ):
        return None
    if parts["sign"] == "-" and parts["zm"] and re.search(r"(?<![T:\d])\d\d?:\d\d ?-\d\d?:", match[0]):
        return None  # "09:00-11:00" is a range
    if text[max(written.start - 5, 0) : written.start].rstrip().endswith("北京时间"):
        parts["early"] = "北京时间"
    return _clock(parts)


def _zones(clock: time, value: datetime, context: Context) -> list[tzinfo | None]:
    """The zones in which the clock may be read. If nothing names one, the value's own offset does."""
    if clock.tzinfo:
        return [clock.tzinfo]
    if context.timezone is None:
        return [value.tzinfo]
    return [context.timezone, value.tzinfo] if clock == time() else [context.timezone]


def instants(passage: Passage, value: datetime, context: Context, clues: Clues) -> list[Found]:
    passage = replace(passage, text=passage.text.replace("\xa0", " "))
    stated = [
        (written, datetime.combine(day, clock, zone))
        for written in quoted_dates(passage)
        if (clock := _time_of(passage, written)) is not None
        for zone in _zones(clock, value, context)
        for day in meanings(passage, written, context, clues)
    ]
    # Across zones, == is always false in the hour that a clock change repeats.
    return [Found(at.start, at.end, each.isoformat(), not each - value) for at, each in stated]
