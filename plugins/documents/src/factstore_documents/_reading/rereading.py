"""Reading a document in other charsets, to recognise one that a store has under another guess.

The hash of a mail or chat message covers its decoded text. Where the charset is in doubt, another release of factstore
or of the detector, or a user's option, may have given another text, and so another hash and other offsets.
"""

from contextlib import suppress
from itertools import islice, product

from .._document import UnreadableDocument
from .formats import Chat, Decoder
from .mail import Mail, hash_of, parse_mail
from .options import MEGABYTE, Options
from .parsed import parse_file

# Every charset that a guess can give, and those that users are likeliest to put in its place.
OTHER_CHARSETS = (
    *("utf-8", "gb18030", "cp932", "cp950", "cp949", "euc_jp", "big5hkscs", "cp874", "koi8-r", "iso8859-2"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
_MOST_MIXTURES = 27


def other_mail_hashes(content: bytes, mail: Mail) -> tuple[str, ...]:
    """In other charsets, and as earlier releases read a mail with stray lines among its headers."""
    hashes = _in_other_charsets(content, mail, strict=False)
    with suppress(UnreadableDocument):
        if mail.stray_lines:
            earlier = parse_mail(content, Decoder(), strict=True)
            hashes += [earlier.hash, *_in_other_charsets(content, earlier, strict=True)]
    return tuple(hash for hash in dict.fromkeys(hashes) if hash != mail.hash)


def _in_other_charsets(content: bytes, mail: Mail, strict: bool) -> list[str]:
    """With all of it in another charset, or only some fields, since each header and part is guessed by itself."""
    readings = {}
    for charset in OTHER_CHARSETS if mail.charset_in_doubt else ():
        with suppress(UnreadableDocument):
            readings[charset] = parse_mail(content, Decoder(charset), strict=strict).identity
    hashes: list[str] = []
    for other in readings.values():
        # cp1252 is what a guess falls back on, so any field may have been read in it.
        fields = zip(other, mail.identity, readings.get("cp1252", other), strict=False)
        hashes += map(hash_of, islice(product(*map(dict.fromkeys, fields)), _MOST_MIXTURES))
    return hashes


def other_chat_readings(content: bytes, digest: str, name: str, chat: Chat) -> list[Chat]:
    """Those with the same messages. A long chat is not read in them all: it leaves a guess little room."""
    readings = []
    for charset in OTHER_CHARSETS if chat.charset_in_doubt and len(content) < MEGABYTE else ():
        with suppress(UnreadableDocument):
            readings.append(parse_file(content, digest, name, None, Options(charset=charset)))
    return [one for one in readings if isinstance(one, Chat) and len(one.messages) == len(chat.messages)]
