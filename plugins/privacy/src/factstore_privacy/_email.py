"""Finds e-mail addresses."""

import re
from collections.abc import Iterator

from ._text import masked, plain

_SPELLED_AT = re.compile(r" ?[\[(](?:at|AT)[\])] ?")
_SPELLED_DOT = re.compile(r" ?[\[(](?:dot|DOT)[\])] ?")

# Written like an address, but naming a message, a part of one, or a login on a server.
_LOOK_ALIKE = re.compile(
    r"""
      (?<![a-z0-9]) [mc]id: <? [!#-'*+\--9=?-~]++
    | (?:message-id|content-id|in-reply-to|references): (?:\s?<[^\s<>]{1,250}+>)++
    | (?<!mailto) :// [\w.~%+:-]{1,250}+ @
    | \b git@ [\w.-]{1,250}+ [:/]
    | @ [\w.-]{1,250}+ : [\w~.-]{0,64}+ /
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)

# It starts at the @ and looks back one character, so that a long word is never scanned twice.
_DOMAIN = re.compile(
    r"""
    @ (?<=[\w"+-]@)
    (?! v?\d{1,9}\.\d | \d(?:\.\d)?x[.-] )  # pkg@1.2.3.tgz, logo@2x.png
    (?: [\w-]{1,63}+ \. ){1,8}
    (?P<top> [a-z]{2,24}+ (?![0-9]) | 中国|中國|公司|网络|香港|台灣|台湾|рф|укр|бг|срб|ελ|ею )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Chinese puts no space before an address, so a name in ASCII ends where the ASCII does.
_LOCAL_PART = re.compile(r"""(?: "[^"]*" | [0-9A-Za-zÀ-ž._%+'-]+ | [\w.+-]+(?<![ -ž]) ) \Z""", re.VERBOSE)
# None of these is a top-level domain in use for mail.
_FILE_TYPE = re.compile(
    r"png|jpe?g|gif|svg|webp|avif|heic|tiff?|pdf|csv|tsv|txt|xlsx?|docx?|json|xml|html?|css|js|zip|service",
    re.IGNORECASE,
)


def holds_email(text: str) -> bool:
    if "@" not in text and "%" not in text and "(" not in text and "[" not in text and text.isascii():
        return False
    return "@" in (text := _spelled_plainly(text)) and any(_domains(text))


def mask_emails(text: str) -> str:
    text, spans = _spelled_plainly(text), []
    for at, end in _domains(text):
        name = _LOCAL_PART.search(text, max(0, at - 70), at)
        spans.append((name.start() if name else at, end))
    return masked(text, spans, "[e-mail address]")


def _spelled_plainly(text: str) -> str:
    text = plain(text)
    return _SPELLED_DOT.sub(".", _SPELLED_AT.sub("@", text)) if "(" in text or "[" in text else text


def _domains(text: str) -> Iterator[tuple[int, int]]:
    """Where each address is, from its @ on."""
    domains = _DOMAIN.finditer(_LOOK_ALIKE.sub(lambda found: " " * len(found[0]), text))
    return (domain.span() for domain in domains if not _FILE_TYPE.fullmatch(domain["top"]))
