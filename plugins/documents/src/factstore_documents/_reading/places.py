"""URLs that name a document, or lead back to it, and name no person."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from factstore.files import holds_personal_data, printable_path, url_of

from .mail import Mail

# The way from a file to a document in it, such as (("byte", 5120), ("part", 2)).
Route = tuple[tuple[str, int], ...]

_STEP = re.compile(r"(byte|part|member|message)=([0-9]{1,18})").fullmatch
_ABOUT_A_CHAT = re.compile(r"whatsapp|wechat|weixin|wxid_|微信|聊天|(?<![a-z])chat(?![a-z])", re.IGNORECASE)
_CHAT_MEDIA = re.compile(r"-WA\d{4}|^\d{8}-(?:PHOTO|VIDEO|AUDIO|STICKER|GIF)-")
_DOMAIN = re.compile(r"@([\w.-]++)")
_NAME_OR_NUMBER = re.compile(r"[^\W\d_]{3,}+|\d{5,}+")


def location(file_url: str, route: Route) -> str:
    return file_url + ("#" if route else "") + ";".join(f"{step}={number}" for step, number in route)


def route_in(location: str) -> Route | None:
    steps = [_STEP(step) for step in location.partition("#")[2].split(";") if step]
    return tuple((step[1], int(step[2])) for step in steps if step) if all(steps) else None


def file_url(path: Path, names: Iterable[str] = (), *, may_hold_chat: bool = False) -> str:
    """A file or folder that is called after one of the `names` is masked.

    A chat's file and its folder always are: they may be called after a group, or a nickname that no sender has.
    """
    of_a_chat = may_hold_chat or _CHAT_MEDIA.search(path.name) or _has_chat_beside(path)
    private = {printable_path(path.name), printable_path(path.parent.name)} if of_a_chat else set()
    people = {word for name in names for word in _words(_DOMAIN.sub(" ", name)) if len(word) > 1}
    unspaced = [word for word in people if not word.isascii()]

    def is_private(name: str) -> bool:
        return bool(
            name in private
            or _ABOUT_A_CHAT.search(name)
            or people.intersection(_words(name))
            or any(word in name.casefold() for word in unspaced)
        )

    return url_of(path, is_private=is_private)


def _has_chat_beside(path: Path) -> bool:
    try:
        return (path.parent / "_chat.txt").exists()
    except OSError:
        return False


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def urn(kind: str, hash: str) -> str:
    return f"urn:factstore:{kind}:{hash}"


def mail_url(mail: Mail) -> str:
    """Its mid: URL, unless the Message-ID is missing, or was made from someone's name, address or number."""
    url = "mid:" + quote(mail.message_id, safe="@$+=")
    if (
        not mail.message_id
        or len(url) > 300
        or _names_someone(mail.message_id.casefold(), mail.people.casefold())
    ):
        return urn("mail", mail.hash)
    # The rules let any mid: URL through, so they are asked about what it holds too.
    return urn("mail", mail.hash) if holds_personal_data(url, mail.message_id.rpartition("@")[0]) else url


def _names_someone(message_id: str, people: str) -> bool:
    if message_id in re.split(r"[\s<>,;]", people):
        return True
    for domain in set(_DOMAIN.findall(people)):  # a company's, not a person's
        message_id = message_id.replace(domain, " ")
    words = set(_NAME_OR_NUMBER.findall(_DOMAIN.sub(" ", people)))
    # "Anns-MacBook" names Ann.
    return any(
        word in words or word.removesuffix("s") in words for word in _NAME_OR_NUMBER.findall(message_id)
    )
