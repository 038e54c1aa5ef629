"""Reading identifiers, strings and booleans."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ._fold import IS_CJK, IS_WORD, LETTER, WORD, fold, lower
from ._search import Index
from ._types import Found, Passage, Place

_TOKEN = re.compile(rf"{WORD}+(?:[-/._]+{WORD}+)*")
_LABEL = re.compile(rf"(?:(?<!{WORD})(?:no|r[eé]f|n[uú]m)|nr)\.\Z", re.IGNORECASE)
_BOUND_BEFORE = re.compile(rf"{WORD}(?:[-/._]|--|__|-\n)?\Z")
_BOUND_AFTER = re.compile(rf"(?:[-/._]|__|-\n)?{WORD}")
# Codes that are printed in groups. One group of them is not an identifier.
GROUPED_CODE = re.compile(
    r"\b[A-Z]{2}\d\d(?:[ \xa0](?=[A-Z]{0,3}\d|[A-Z]{4} \d)[A-Z\d]{4}){3,7}(?:[ \xa0]\d{1,3}\b)?"
    r"|\b[A-Z]{3}U ?\d{6}[ -]\d\b|\b1Z(?: [A-Z\d]{1,4}){5,6}(?<=\d)\b"
)
_CONTAINER = re.compile(r"[A-Z]{3}U\d{7}")
_FILE_ENDING = re.compile(r"\.(?:pdf|xlsx?|docx?|csv|xml|jpe?g|png|zip)\b", re.IGNORECASE)
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_TRUE = ("yes", "true", "ja", "oui", "sí", "是")
# "No. 5" and "no later than" are not answers.
_BOOLEAN = re.compile(
    rf"(?<!{WORD})(?<!{WORD}[-/])(?<!not )(?:yes|true|false|oui|sí|nein|nee"
    rf"|(?:no|non|ja)(?!\.?[ \xa0]*[:#\d]|\.? ?{WORD}*\d|[ \xa0]{LETTER}))(?![-/]?{WORD})"
    r"|(?<![\w/])[是否](?![\w/])",
    re.IGNORECASE,
)


def _matches(pattern: str, passage: Passage, flags: int = 0) -> Iterator[re.Match[str]]:
    """Overlapping matches too, as a refused one may hide a good one."""
    compiled, offset = re.compile(pattern, flags), passage.start
    while match := compiled.search(passage.text, offset, passage.end):
        yield match
        offset = match.start() + 1


def _cuts_number(text: str, start: int, end: int) -> bool:
    sides = text[max(start - 2, 0) : start + 1], text[end - 1 : end + 2]
    return any(re.fullmatch(r"\d[.,:']\d", side) for side in sides)


def _is_whole_token(text: str, start: int, end: int) -> bool:
    before, token = text[max(start - 40, 0) : start], text[start:end]
    if _CONTAINER.fullmatch(token):  # its shape is fixed, so a slash beside it starts the seal's number
        return not (IS_WORD.match(before[-1:]) or IS_WORD.match(text, end))
    # A slash between two codes of one series lists them: "PO-1042/PO-1043".
    sibling = (
        re.sub(r"\d", r"\\d", re.escape(token)) if re.fullmatch(r"[A-Z]{2,6}-?\d{3,9}", token) else "(?!)"
    )
    opens = IS_CJK.match(token) or token[0] == "#" or _LABEL.search(before)
    if not opens and _BOUND_BEFORE.search(before) and not re.search(rf"{sibling}/\Z", before):
        return False
    closes = IS_CJK.match(token[-1]) or _FILE_ENDING.match(text, end)
    if not closes and _BOUND_AFTER.match(text, end) and not re.match(f"/{sibling}", text[end : end + 20]):
        return False
    if text[start:end].isdigit() and len(text[start:end]) < 4 and _cuts_number(text, start, end):
        return False
    if text[start:end].isdigit() and re.match(r",\d\d(?![\d,])", text[end : end + 4]):
        return False
    window = max(start - 70, 0), end + 70
    larger = [
        found.span() for pattern in (GROUPED_CODE, _ADDRESS) for found in pattern.finditer(text, *window)
    ]
    return not any(a < end and start < b and (a < start or end < b) for a, b in larger)


def identifier_places(passage: Passage, value: str) -> list[Place]:
    value = " ".join(fold(value).split())
    if not 0 < len(value.replace(" ", "")) <= passage.end - passage.start:
        return []
    exact = "".join({" ": r"\s+", "-": r"-\n?"}.get(c) or re.escape(c) for c in value)
    flags = re.IGNORECASE if _ADDRESS.fullmatch(value) else 0
    places = [match.span() for match in _matches(exact, passage, flags)]
    return [place for place in places if _is_whole_token(passage.text, *place)] or [
        *_regrouped(passage, value)
    ]


def _is_iban(code: str) -> bool:
    """By its shape and its check digits."""
    if not re.fullmatch(r"[A-Z]{2}\d\d[A-Z\d]{11,30}", code):
        return False
    return int("".join(str(int(character, 36)) for character in code[4:] + code[:4])) % 97 == 1


def _regrouped(passage: Passage, value: str) -> Iterator[Place]:
    """Where a long code stands with other spaces than the value has."""
    text, compact = passage.text, value.replace(" ", "")
    if _is_iban(compact):  # its check digits show where it ends
        pattern = rf"(?<!{WORD})" + r"[\s.-]{0,3}".join(compact)
        matches = _matches(pattern, passage, re.IGNORECASE)
        yield from (match.span() for match in matches if not IS_WORD.match(text, match.end()))
        return
    value = compact if GROUPED_CODE.fullmatch(value) else value
    if not (re.fullmatch(r"[A-Z\d]{10,40}", value) and sum(map(str.isdigit, value)) >= 6):
        return
    gap = "[ \xa0-]?" if _CONTAINER.fullmatch(value) else "[ \xa0]?"
    for match in _matches(gap.join(value), passage):
        start, end = match.span()
        # Unless the code's shape is known, more digits beside it may be further groups.
        continued = re.match(r"[ \xa0]\d", text[end : end + 2]) or (
            value[0].isdigit() and re.fullmatch(r"\d[ \xa0]", text[max(start - 2, 0) : start])
        )
        known = "-" in gap or GROUPED_CODE.fullmatch(match[0])
        if _is_whole_token(text, start, end) and (known or not continued):
            yield start, end


def identifiers(passage: Passage, value: str) -> list[Found]:
    """The value, and the whole tokens of the quote that look like codes."""
    return [Found(*place, "", True) for place in identifier_places(passage, value)] + [
        Found(*token.span(), token[0], False)
        for token in _TOKEN.finditer(passage.text)
        if passage.holds(*token.span())
        and re.search(r"\d|[A-Z][-_/][A-Z]", token[0])
        and _is_whole_token(passage.text, *token.span())
    ]


def _is_whole_words(text: str, start: int, end: int) -> bool:
    before, after = text[max(start - 3, 0) : start], text[end : end + 3]
    # A hyphen binds: "non-refundable" does not say "refundable".
    if IS_WORD.match(text[start]) and re.search(rf"{WORD}(?:-\n?)?\Z", before):
        return False
    if IS_WORD.match(text[end - 1]) and re.match(rf"(?:-\n?|'(?=t))?{WORD}", after):
        return False
    words = text[start:end]
    if re.search(r"\d", words) and len(words.split()) == 1 and not _is_whole_token(text, start, end):
        return False
    return not _cuts_number(text, start, end)


def strings(passage: Passage, value: str) -> list[Found]:
    """Case does not matter, and an underscore is a space, so that "In production" states `in_production`."""
    quote, words = (lower(text).replace("_", " ") for text in (passage.quote, fold(value)))
    places = [(passage.start + start, passage.start + end) for start, end in Index(quote).matches(words)]
    whole = [place for place in places if _is_whole_words(passage.text, *place)]
    return [Found(*place, "", True) for place in whole or _regrouped(passage, fold(value))]


def verdicts(passage: Passage, value: str) -> list[Found]:
    """ "Result: PASSED" states PASS. With a word after it, as in "failed to ship", it says something else."""
    if not re.fullmatch("[A-Za-z]{4,20}", value):
        return []
    found = strings(passage, value + ("d" if value[-1] in "eE" else "ed"))
    return [one for one in found if not re.match(rf"[ \xa0]{WORD}", passage.text[one.end : one.end + 2])]


def booleans(passage: Passage, value: bool) -> list[Found]:
    answers = [(match.span(), match[0].lower() in _TRUE) for match in _BOOLEAN.finditer(passage.text)]
    return [Found(*at, str(answer).lower(), answer == value) for at, answer in answers if passage.holds(*at)]


def respelled(key: str) -> str | None:
    """A pattern for a key in lower case, with other separators or none. Two numbers never run together."""
    parts: list[str] = re.findall(rf"\d+|{LETTER}+", lower(fold(key)))
    if len(key) > 60 or IS_CJK.search(key) or len({part.isdigit() for part in parts}) < 2:
        return None
    gaps = ("[-_/.]" if a.isdigit() and b.isdigit() else "[-_/.# \xa0]{0,3}" for a, b in pairwise(parts))
    return parts[0] + "".join(gap + part for gap, part in zip(gaps, parts[1:], strict=True))
