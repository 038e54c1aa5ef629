"""Finds the date that a question names: "3 May 2026", "in May", "2026-05-03", "5月3日", "last week"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from factstore_formats import ENGLISH_MONTHS, MONTHS

_SHORT = "|".join(["sept", *(name[:3] for name in ENGLISH_MONTHS)])
_MONTH = rf"(?P<month>{'|'.join(ENGLISH_MONTHS)}|(?:{_SHORT})\.?)(?![a-z])"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        rf"\b{_YEAR}[-/](?P<month>[01]?\d)(?:[-/](?P<day>[0-3]?\d))?\b",
        rf"(?:{_YEAR} ?年 ?)?(?P<month>[01]?\d) ?月(?: ?(?P<day>[0-3]?\d) ?[日号])?",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR}\b)?",
        rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR}\b)?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}\b",
        # Alone, "May" and "March" are often other words.
        rf"\b(?:in|during|of|since|from|last|this|early|late|mid)[ -]{_MONTH}",
        rf"\b(?:in|during|of|since|from) {_YEAR}\b",
        rf"{_YEAR}年",
    )
]
_RELATIVE = re.compile(
    r"(?P<today>\btoday\b|今天|今日)|(?P<yesterday>\byesterday\b|昨天|昨日)"
    r"|(?P<this_week>\bthis week\b|本周|这周|今週)|(?P<last_week>\b(?:last|past) week\b|上周|先週)"
    r"|(?P<this_month>\bthis month\b|本月|这个月|今月)|(?P<last_month>\b(?:last|past) month\b|上个月|先月)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Period:
    """`text` is how the question put it."""

    text: str
    holds: Callable[[date], bool]


def period_in(question: str, today: date) -> Period | None:
    for form in _FORMS:
        if found := form.search(question):
            return Period(found[0], _calendar_test(found.groupdict()))
    if found := _RELATIVE.search(question):
        first, last = _relative_span(str(found.lastgroup), today)
        return Period(found[0], lambda day: first <= day <= last)
    return None


def _calendar_test(parts: dict[str, str | None]) -> Callable[[date], bool]:
    wanted = {
        name: int(text) if text.isdecimal() else MONTHS[text[:3].lower()]
        for name, text in parts.items()
        if text
    }
    return lambda day: all(getattr(day, name) == value for name, value in wanted.items())


def _relative_span(name: str, today: date) -> tuple[date, date]:
    """Generous, as "last week" means the calendar's to some people and the last seven days to others."""
    yesterday, monday, first = today - timedelta(1), today - timedelta(today.weekday()), today.replace(day=1)
    return {
        "today": (today, today),
        "yesterday": (yesterday, yesterday),
        "this_week": (monday, today),
        "last_week": (monday - timedelta(7), yesterday),
        "this_month": (first, today),
        "last_month": ((first - timedelta(1)).replace(day=1), yesterday),
    }[name]
