"""The ways in which dates are written, and where a text has them."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from factstore_formats import MONTHS

from ._fold import IS_CJK, WORD
from ._types import Place

# Also everyday words ("2 set", "9 out of 10"), so they are months only beside a year.
_EVERYDAY = {"set", "out", "ago", "gen", "mag", "lug", "marco"}
_NUMERALS = {**{c: n for n, c in enumerate("〇一二三四五六七八九")}, "零": 0}

# A tab parts two cells, such as a date and an amount. Only a Chinese form spreads one date over several.
_GAP = r"(?:[^\S\n\t]{0,3}(?:\n[^\S\n]{0,4})?)"
_HAN_GAP = r"(?:[^\S\n]{0,3}(?:\n[^\S\n]{0,4})?)"
_NAME = rf"(?:{'|'.join(sorted(MONTHS, key=lambda name: (-len(name), name)))})(?![a-zà-ÿ])"
_MONTH = rf"(?P<m>{_NAME})"
_DAY = r"(?P<d>\d\d?)(?!\d)(?:st|nd|rd|th|er|re|ste|de|e|\.?[o°])?"
_START = rf"(?<!{WORD})(?<!{WORD}[-/_])(?<!\d[.,:'])(?<![$€£¥#])"
_END = rf"(?=T\d|(?!{WORD}))(?![-/_]{WORD}|[.,:]\d|%)"
_NOT_COUNT = r"(?! ?(?:pcs|pieces|units|sets|cartons|ctns|boxes|kg|hrs|usd|eur|[€件个箱])(?![a-z]))"
_COUNTED_NOUN = r"(?!(?:was|has|this|plus|works|suits|looks|seems|as|is|thanks|unless)\b)[a-z]{2,}s\b"
_YEAR = rf"(?P<y>(?:19|20)\d\d){_NOT_COUNT}"
_DAY_MONTH = rf"{_DAY}(?:\.?{_GAP}(?:(?:of|de|day of)\s)?|[-/]){_MONTH}"
_MONTH_DAY = rf"{_MONTH}(?:\.?{_GAP}(?:the )?|[-/]){_DAY}"
_TO_YEAR = rf"(?:\.?{_GAP}[,，]?{_GAP}(?:(?:de|del|of)\s)?|[-/])"
_SHORT_YEAR = r"(?:\.? ?'|(?<=[a-z])|\.? (?=\d\d[ \t]*(?:$|\n|[.,;)](?!\d)|\d\d?:\d\d)))(?P<y>\d\d)"
_HAN = "[〇零一二三四五六七八九十廿]"
_FORMS = {
    "han": rf"(?<![\d〇零一二三四五六七八九十])(?:(?P<era>令和|平成|民国|民國)?(?P<y>\d{{1,4}}|{_HAN}{{2,4}}|元)"
    rf"{_HAN_GAP}[年년]{_HAN_GAP})?"
    rf"(?P<core>(?P<m>\d\d?|{_HAN}{{1,2}}){_HAN_GAP}[月월]{_HAN_GAP}(?P<d>\d\d?|{_HAN}{{1,3}})"
    rf"(?:{_HAN_GAP}[日号號일]|(?=~\d\d?[日号號])"
    r"|(?<=\d)(?![-.,:~]?\d|\n\d| ?[a-z%个件箱套只台柜单批款吨元块万千百多天周])))",
    "iso": rf"{_START}(?P<y>(?:19|2\d)\d\d)(?P<s>[-/.])(?P<m>\d\d?)(?P=s)(?P<d>\d\d?){_END}",
    "numeric": rf"{_START}(?P<d>\d\d?)(?P<s>[-/.]|\. | / )(?P<m>\d\d?)(?P=s)(?P<y>(?:19|2\d)\d\d|(?<! )\d\d){_END}",
    "compact": rf"{_START}(?P<y>(?:19|20)\d\d)(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d){_END}",
    "day month year": rf"{_START}(?P<core>{_DAY_MONTH}){_TO_YEAR}{_YEAR}{_END}",
    "month day year": rf"{_START}(?P<core>{_MONTH_DAY}){_TO_YEAR}{_YEAR}{_END}",
    "year month day": rf"{_START}{_YEAR}(?P<s>[-/. ]){_MONTH}(?P=s){_DAY}{_END}",
    "day-month-yy": rf"{_START}(?P<core>{_DAY}[-/]{_MONTH})[-/](?P<y>\d\d){_END}",
    "month-day-yy": rf"{_START}(?P<core>{_MONTH}[-/]{_DAY})[-/](?P<y>\d\d){_END}",
    "day month yy": rf"{_START}(?P<core>{_DAY_MONTH}){_SHORT_YEAR}{_END}",
    "month day yy": rf"{_START}(?P<core>{_MONTH_DAY}),? '(?P<y>\d\d){_END}",
    "day month": rf"{_START}{_DAY_MONTH}{_END}",
    "month day": rf"{_START}{_MONTH_DAY}{_END}{_NOT_COUNT}",
    "chinese pair": rf"{_START}(?P<m>\d\d?)[./](?P<d>\d\d?){_END}(?! ?[个件箱元块万天周月年])",
    "pair": rf"{_START}(?P<d>\d\d?)(?:/|\.(?=\d\d?\.))(?P<m>\d\d?){_END}{_NOT_COUNT}",
}
_PATTERNS = {form: re.compile(pattern, re.IGNORECASE) for form, pattern in _FORMS.items()}
_DATE_CUE = re.compile(
    r"(?:\b(?:et[ad]|on|by|due|until|dated?|datum|am|bis|vom|zum|le|el|ready|delivery|ships?|shipped"
    r"|to|from|till|before|after"
    r"|op|tot|au|hasta|(?:mon|tues|wednes|thurs|fri|satur|sun)day)|交期|日期|船期)(?: is| to)?[\s:,]*\Z",
    re.IGNORECASE,
)
_GERMAN_CUE = re.compile(r"(?:\b(?:am|ab|bis|vom|zum|den|et[ad])|datum|termin|tag)[\s:,]*\Z", re.IGNORECASE)
_CHINESE_CUE = re.compile(r"(?:交期|日期|船期|货期)(?:是|为|改到|改为|推迟到|延到)?[\s:]*\Z")
_CODE_CUE = re.compile(r"(?:\b(?:no|nr|number|ref|sku|version|tel)|单号|编号)[\s.:#]*\Z", re.IGNORECASE)
_PAPER_CUE = re.compile(r"\b(?:po|order|invoice)[\s.:#]*\Z", re.IGNORECASE)
# The dash in "01/03/2026-31/03/2026", "12-19 May" or "May 12-19" joins no code. A match ends with it.
_ORDINAL = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_RANGE_DASH = re.compile(
    r"[./]\d\d(?:\d\d)?-(?=\d{1,4}[./]\d\d?[./]\d)"
    rf"|{_START}(?:\d\d?/\d\d?-(?=\d\d?/\d)|\d\d?\.(?:\d\d?\.)?-(?=\d\d?\.\d)|\d\d?-(?=\d\d?/\d\d?/\d)"
    rf"|{_ORDINAL}(?: {_NAME}\.?(?: \d{{4}})?)?-(?={_ORDINAL} ?(?:(?:de|of) )?{_NAME})"
    rf"|{_NAME}\.? {_ORDINAL}(?:, \d{{4}})?-(?={_NAME}|\d\d?(?!\d)))|月\d\d?-(?=\d\d?[日号號月])",
    re.IGNORECASE,
)
UNTIL = (
    r"\.?[ \n]?(?:[-—~&至到]|to|till|until|through|thru|and|und|bis(?: zum)?|(?:jusqu')?au|et(?: le)?|al?"
    r"|(?:hasta|y) el|y|tot(?: en met)?|t/m|en)[ \n]?(?:the )?"
)
_UNTIL = re.compile(UNTIL, re.IGNORECASE)
_FIRST_DAY = re.compile(rf"{_START}{_DAY}(?:\.(?P<m>\d\d?)(?=\.))?{UNTIL}\Z", re.IGNORECASE)
_LAST_DAY = re.compile(
    rf"{UNTIL}{_DAY}(?:[日号號]|{_TO_YEAR}{_YEAR}{_END}|{_END}{_NOT_COUNT}(?! ?(?:{_COUNTED_NOUN}|[ap]m\b)))",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    r"(?:\b(?:pages?|p|seite|p[aá]gina|blad|sheet|items?|lines?|pos|step|parts?|teil|no|nr|number|ref|sku|po|order"
    r"|invoice|lot|batch|qty|quantity|cartons?|ctns?|box|pallets?|sizes?|größe|taille|talla|maat|ratio|scored?|rated"
    r"|version|week|kw|terms|exp(?:iry|ires)?|thru)|[第页箱])[\s.:#]*\Z",
    re.IGNORECASE,
)
_OF_A_SCHEDULE = re.compile(
    r"\b(?:et[ad]|date|due|now|new|(?:arriv|deliver|sail|ship|depart|load|mov|chang|delay|push|postpon|resched)\w*"
    r"|ready|leaves|pick-?up|inspection|cut-?off|deadline)\b|交期|出货|发货|到港|开船|改到|推迟",
    re.IGNORECASE,
)
_VERB_AFTER_MAY = re.compile(r"\s+(?:be|not|have|need|also|still|arrive|ship|take|come|vary|change|apply)\b")


@dataclass(frozen=True)
class Written:
    """A date as written. `core` is the part that a quote must hold: all but a separate year.

    A pair such as 5/6 `is_doubtful` if nothing near it shows that it is a date.
    """

    start: int
    end: int
    core: Place
    year: int | None
    month: int
    day: int
    either_order: bool
    is_doubtful: bool = False


def _number(text: str) -> int:
    if text.isdigit():
        return int(text)
    tens, ten, ones = text.replace("廿", "二十").replace("元", "一").partition("十")
    if ten:
        return _NUMERALS.get(tens, 1) * 10 + _NUMERALS.get(ones, 0)
    return int("".join(str(_NUMERALS[character]) for character in tens))


def _year(match: re.Match[str]) -> int | None:
    parts = match.groupdict()
    if not parts.get("y"):
        return None
    year = _number(parts["y"])
    if parts.get("era"):
        return year + {"令和": 2018, "平成": 1988}.get(parts["era"], 1911)
    return year if year >= 100 else year + (2000 if year < 70 else 1900)


def _is_date(form: str, match: re.Match[str]) -> bool:
    before = match.string[max(match.start() - 24, 0) : match.start()]
    if form == "pair" and "." in match[0]:  # else a price that ends a sentence
        return bool(_GERMAN_CUE.search(before)) and int(match["m"]) <= 12
    if form == "pair":  # else a fraction or a page number
        after = match.string[match.end() : match.end() + 20]
        if re.match(r' ?(?:"|inch|in\b(?! [A-Za-z]{3})|of\b|mm\b|net\b)', after) or match[0] == "24/7":
            return False
        is_fraction = re.fullmatch(r"1/[2348]|2/3|3/4|[357]/8", match[0])
        is_count = re.match(rf" (?:{_COUNTED_NOUN}|defect|fail|pass|damag|reject)", after)
        return bool(_DATE_CUE.search(before)) or not (is_fraction or is_count or _NUMBERED.search(before))
    if form == "chinese pair":
        return bool(_CHINESE_CUE.search(before)) or match.string.startswith(("号", "日"), match.end())
    if form == "compact":
        return not (_CODE_CUE.search(before) or _PAPER_CUE.search(before))
    if form == "numeric" and len(match["y"]) == 2:  # else a version or a part number
        looks_it = match["s"] == "/" or len(match[0]) == 8 or (match["s"] == "-" and len(match[0]) > 5)
        is_code = _CODE_CUE.search(before) or (match["s"] != "/" and _PAPER_CUE.search(before))
        return bool(looks_it or _DATE_CUE.search(before)) and not is_code
    if form in ("day month", "month day", "day month yy") and match["m"].lower() in _EVERYDAY:
        return form == "day month yy" and " " not in match[0]
    return not (
        form == "day month" and match["m"] == "may" and _VERB_AFTER_MAY.match(match.string, match.end())
    )


def _is_doubtful(pair: re.Match[str]) -> bool:
    """Without a word such as "ETD", 5/26 is a date if it opens its line or that line is about a schedule."""
    before = pair.string[max(pair.start() - 60, 0) : pair.start()]
    if "." in pair[0] or _DATE_CUE.search(before):
        return False
    before, after = before.rpartition("\n")[2], pair.string[pair.end() : pair.end() + 30].partition("\n")[0]
    is_one_day = max(int(pair["d"]), int(pair["m"])) > 12
    return not (is_one_day and (_OF_A_SCHEDULE.search(before + after) or not re.search("[a-z]", before)))


def written_dates(text: str) -> list[Written]:
    """Fuller forms come first and claim their characters."""
    text = _RANGE_DASH.sub(lambda start: start[0][:-1] + "~", text.replace("\xa0", " "))
    taken = bytearray(len(text))
    dates = []
    for form, pattern in _PATTERNS.items():
        for match in pattern.finditer(text):
            start, end = match.span()
            if any(taken[start:end]) or not _is_date(form, match):
                continue
            name = match["m"].lower()
            if not (name in MONTHS or name.isdigit() or form == "han"):
                continue  # a letter such as the dotless i, which matches only when case is ignored
            taken[start:end] = b"\1" * (end - start)
            year, month, day = _year(match), MONTHS.get(name) or _number(name), _number(match["d"])
            core = match.span("core" if "core" in pattern.groupindex else 0)
            if (
                form == "numeric"
                and len(match["y"]) == 2
                and IS_CJK.search(text, max(start - 20, 0), end + 20)
            ):
                month = day = 0  # the year may come first here, so no reading is safe
            is_doubtful = form == "pair" and _is_doubtful(match)
            dates.append(
                Written(start, end, core, year, month, day, form in ("numeric", "pair"), is_doubtful)
            )
    dates += [other for written in dates if (other := _other_end(text, written, taken))]
    dates.sort(key=lambda written: written.start)
    return _with_shared_years(text, dates)


def _other_end(text: str, written: Written, taken: bytearray) -> Written | None:
    """The end of a range that has only its day, and takes the month from this one: "12 to 19 May", "May 12-19"."""
    start, end = written.start, written.end
    if re.match(r"\d\d?(?![\d年月]|/\d\d?(?![\d/]))", text[start : start + 6]):
        first = _FIRST_DAY.search(text, max(start - 30, 0), start)
        if not first or taken[first.start()] or _NUMBERED.search(text, max(start - 50, 0), first.start()):
            return None
        month, day = int(first["m"] or written.month), int(first["d"])
        if not (0, 0) < (month, day) < (written.month, written.day) or written.month > 12:
            return None
        return Written(first.start(), end, (first.start(), written.core[1]), written.year, month, day, False)
    last = _LAST_DAY.match(text, end)
    if not last or taken[last.start("d")] or written.core[1] != end or int(last["d"]) <= written.day:
        return None
    core, year = (written.core[0], last.end("d")), _year(last) or written.year
    return Written(start, last.end(), core, year, written.month, int(last["d"]), False)


def _with_shared_years(text: str, dates: list[Written]) -> list[Written]:
    """In "10 May to 12 May 2027" and "2027年5月10日至5月12日", one year serves both ends."""
    shared = list(dates)
    for index, (first, last) in enumerate(pairwise(dates)):
        is_range = last.start < first.end or _UNTIL.fullmatch(text, first.end, last.start)
        if first.either_order or last.either_order or not is_range:
            continue
        new_year = (first.month, first.day) > (last.month, last.day)
        if last.year and not first.year:
            shared[index] = replace(first, year=last.year - new_year)
        elif first.year and not last.year:
            shared[index + 1] = replace(last, year=first.year + new_year)
    return shared
