"""Finds the days that a question names: "3 May 2026", "in May", "2026-05-03", "5月3日", "last week", "since Monday"."""

import math
import re
from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from factstore_formats import ENGLISH_MONTHS, MONTHS

_SHORT = "|".join(["sept", *(name[:3] for name in ENGLISH_MONTHS)])
_MONTH = rf"(?P<month>{'|'.join(ENGLISH_MONTHS)}|(?:{_SHORT})\.?)(?![a-z])"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_AFTER_A_BOUND = "(?<=since )|(?<=after )|(?<=before )|(?<=until )"
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        rf"\b{_YEAR}[-/](?P<month>[01]?\d)(?:[-/](?P<day>[0-3]?\d))?\b",
        rf"(?:{_YEAR} ?年 ?)?(?P<month>[01]?\d) ?月(?: ?(?P<day>[0-3]?\d) ?[日号])?",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR}\b)?",
        rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR}\b)?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}\b",
        # Alone, "May" and "March" are often other words.
        rf"(?:\b(?:in|during|of|from|last|this|early|late|mid)[ -]|{_AFTER_A_BOUND}){_MONTH}",
        rf"(?:\b(?:in|during|of|from) |{_AFTER_A_BOUND}){_YEAR}\b",
        rf"{_YEAR}年",
    )
]
_RELATIVE = re.compile(
    r"(?P<day_before>\bday before yesterday\b|前天|一昨日)"
    r"|(?P<today>\b(?:today|this (?:morning|afternoon|evening))\b|今天|今日)|(?P<yesterday>\byesterday\b|昨天|昨日)"
    r"|(?P<this_week>\bthis week\b|本周|这周|今週)|(?P<last_week>\blast week\b|上周|先週)"
    r"|(?P<this_month>\bthis month\b|本月|这个月|今月)|(?P<last_month>\blast month\b|上个月|先月)",
    re.IGNORECASE,
)
_NUMBERS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3} | {
    word: number
    for number, word in enumerate("one two three four five six seven eight nine ten".split(), 1)  # noqa: SIM905
}
_DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_DAYS_IN |= {"天": 1, "日": 1, "周": 7, "週間": 7, "个月": 30, "ヶ月": 30}
_AMOUNT = rf"(?P<count>\d{{1,4}}|{'|'.join(_NUMBERS)}) ?(?P<unit>{'|'.join(_DAYS_IN)})s?"
_AGO = re.compile(rf"(?<![a-z\d]){_AMOUNT}(?: ago\b|前)", re.IGNORECASE)
_LAST = re.compile(
    rf"(?:\b(?:last|past) |最近|过去|過去){_AMOUNT}(?![a-z])(?! (?:of|before)\b)", re.IGNORECASE
)
# Unlike "last week", "the past week" runs up to now.
_LAST_ONE = re.compile(
    r"\b(?:past|(?:in|over|during) the last) (?P<count>)(?P<unit>hour|day|week|month|year)\b(?! (?:of|before)\b)",
    re.IGNORECASE,
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = re.compile(rf"(?:\blast |(?<=since ))({'|'.join(_WEEKDAYS)})\b", re.IGNORECASE)
_BOUND = re.compile(r"\b(since|after|before|until|between|from) (?:the )?$", re.IGNORECASE)
# "The week before 3 May" is near that day, and is no open range.
_NEAR = re.compile(r"(?:day|week|weekend|month|night)s? $", re.IGNORECASE)
_SECOND_END = re.compile(r" (?:and|to|until) (?:the )?", re.IGNORECASE)
_YEARS_BACK = 8  # enough to meet a 29 February


@dataclass(frozen=True)
class Period:
    """`text` is how the question put it. A range, such as "since 1 March", rules out all other days."""

    text: str
    holds: Callable[[date], bool]
    is_range: bool = False


class _Named(NamedTuple):
    """A date where the question has it. One with no year holds in every year, and its span is the latest."""

    start: int
    end: int
    holds: Callable[[date], bool]
    span: tuple[date, date] | None


def period_in(question: str, today: date) -> Period | None:
    if found := _LAST.search(question) or _LAST_ONE.search(question):
        first = _before(today, math.ceil(_days_in(found)))
        return Period(found[0], lambda day: first <= day <= today, is_range=True)
    if (named := _named_in(question, today)) is None:
        return None
    bound = _BOUND.search(question, 0, named.start)
    if bound and named.span and not _NEAR.search(question, 0, bound.start()):
        (first, last), word = named.span, bound[1].lower()
        joint = _SECOND_END.match(question, named.end)
        other = joint and _named_in(question[joint.end() :], today)
        if joint and other and other.span and other.start == 0:
            text, last = question[bound.start() : joint.end() + other.end], other.span[1]
            end = (
                last if last >= first else today
            )  # with no year, a day still to come was taken for last year's
            return Period(text, lambda day: first <= day <= end, is_range=True)
        tests: dict[str, Callable[[date], bool]] = {
            "since": lambda day: day >= first,
            "after": lambda day: day > last,
            "before": lambda day: day < first,
            "until": lambda day: day <= last,
        }
        if word in tests:
            return Period(question[bound.start() : named.end], tests[word], is_range=True)
    return Period(question[named.start : named.end], named.holds)


def _named_in(question: str, today: date) -> _Named | None:
    if matches := [*filter(None, (form.search(question) for form in _FORMS))]:
        # Of two dates the first, and of two readings of one date the fuller.
        best = next((other for other in matches if other.end() < matches[0].start()), matches[0])
        return _Named(*best.span(), *_on_the_calendar(best.groupdict(), today))
    if found := _AGO.search(question):
        # "2 weeks ago" is rough by half a week.
        days, leeway = round(_days_in(found)), int(_DAYS_IN[found["unit"].lower()] / 2)
        first, last = _before(today, days + leeway), _before(today, days - leeway)
    elif found := _WEEKDAY.search(question):
        first = last = _before(today, (today.weekday() - _WEEKDAYS.index(found[1].lower())) % 7 or 7)
    elif found := _RELATIVE.search(question):
        first, last = _relative_span(str(found.lastgroup), today)
    else:
        return None
    return _Named(*found.span(), lambda day: first <= day <= last, (first, last))


def _days_in(amount: re.Match[str]) -> float:
    count = amount["count"].lower() or "one"
    return (_NUMBERS.get(count) or int(count)) * _DAYS_IN[amount["unit"].lower()]


def _before(today: date, days: int) -> date:
    return date.fromordinal(max(1, today.toordinal() - days))


def _on_the_calendar(
    parts: dict[str, str | None], today: date
) -> tuple[Callable[[date], bool], tuple[date, date] | None]:
    wanted = {
        name: int(text) if text.isdecimal() else MONTHS[text[:3].lower()]
        for name, text in parts.items()
        if text
    }

    def holds(day: date) -> bool:
        return all(getattr(day, name) == value for name, value in wanted.items())

    for year in [wanted["year"]] if "year" in wanted else range(today.year, today.year - _YEARS_BACK, -1):
        with suppress(ValueError):
            first, month = date(year, wanted.get("month", 1), wanted.get("day", 1)), wanted.get("month", 12)
            if "year" in wanted or first <= today:
                return holds, (first, date(year, month, wanted.get("day", monthrange(year, month)[1])))
    return holds, None


def _relative_span(name: str, today: date) -> tuple[date, date]:
    """Generous, as "last week" means the calendar's to some people and the last seven days to others."""
    yesterday, monday, first = today - timedelta(1), today - timedelta(today.weekday()), today.replace(day=1)
    return {
        "today": (today, today),
        "yesterday": (yesterday, yesterday),
        "day_before": (today - timedelta(2), today - timedelta(2)),
        "this_week": (monday, today),
        "last_week": (monday - timedelta(7), yesterday),
        "this_month": (first, today),
        "last_month": ((first - timedelta(1)).replace(day=1), yesterday),
    }[name]
