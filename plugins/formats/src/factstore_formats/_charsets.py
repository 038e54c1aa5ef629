"""Which codec turns some bytes into text. chardet decides, and labels go through Python's and the web's tables."""

import codecs
from contextlib import suppress
from functools import lru_cache, partial
from io import BytesIO
from typing import IO

# What a guess chooses from, besides Unicode. Each further one makes short texts likelier to be misread:
# with cp1250, "Hélène" comes out as "Hélčne".
_GUESSED = ("cp1252", "gb18030", "cp932", "cp950", "cp949", "euc_jp", "cp1251")

# These show themselves: by a byte-order mark, zero bytes, escapes, or sequences that are never valid by chance.
_SELF_EVIDENT = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("iso2022_jp_2", "iso2022_jp_ext"),
)
# Programs label text with the old standard's name, and write its superset.
_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso8859-1": "cp1252",
    "iso2022_jp": "iso2022_jp_ext",
    "utf-8-sig": "utf-8",
}
_OUR_NAMES = {"ascii": None, "utf-8-sig": "utf-8", "big5hkscs": "cp950"}
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}
_EVIDENT = (
    0.8  # chardet's least confidence in real UTF-8; it gives less to a "Café" that might be cut-off UTF-8
)
_SAMPLE_BYTES = 16_384  # as much as chardet's statistics use


def parse_charset(label: str) -> str | None:
    """Python's codec for a name that a person, a mail or a web page gives; None if it names no charset."""
    import webencodings

    label = label.strip(" \"'")
    with suppress(LookupError, ValueError):
        try:
            codec = codecs.lookup(label.lower().removeprefix("x-")).name
        except LookupError:
            if not (on_the_web := webencodings.lookup(label)):
                return None
            codec = on_the_web.codec_info.name.removesuffix("-le")  # "unicode" gives no byte order
        b"a".decode(codec, "ignore")  # refuses codecs such as zlib
        return None if codec in _NOT_CHARSETS else _SUPERSETS.get(codec, codec)
    return None


def detect_charset(content: bytes | IO[bytes], declared: str | None = None) -> str:
    """The codec for these bytes, or this open file, which is read in bounded memory.

    `declared` is the codec that they came labelled with. It replaces a guess, but not evident Unicode. A guess can
    be wrong, so tell the user which it was. Under "utf-8" a byte-order mark is decoded as U+FEFF.
    """
    sample = _sample(BytesIO(content) if isinstance(content, bytes) else content)
    return (_detect(sample, declared is not None) if sample else None) or declared or "utf-8"


@lru_cache(maxsize=32)  # a document is decoded again for each of its pages and passages
def _detect(sample: bytes, only_evident: bool) -> str | None:
    import chardet

    found = chardet.detect(
        sample if only_evident else _without_damage(sample),
        max_bytes=_SAMPLE_BYTES,
        include_encodings=_SELF_EVIDENT if only_evident else _SELF_EVIDENT + _GUESSED,
        no_match_encoding=None,
        compat_names=False,
    )
    if not found["encoding"] or (only_evident and found["confidence"] < _EVIDENT):
        return None
    return _OUR_NAMES.get(found["encoding"], found["encoding"])


def _sample(file: IO[bytes]) -> bytes:
    """The first lines that are not plain ASCII, wherever they are. chardet itself would read only the start."""
    sample, needs_next = b"", False
    for line in iter(partial(file.readline, 4_096), b""):
        if needs_next or not line.isascii() or 0 in line or 0x1B in line:
            sample += line
            if len(sample) > _SAMPLE_BYTES:
                break
            # A gap must not cut a character: after an unfinished line, or anywhere in what may be UTF-16.
            needs_next = line[-1] > 0x7F or 0 in sample or 0xFE in sample[:2]
    return sample


def _without_damage(sample: bytes) -> bytes:
    """chardet rules UTF-8 out at one bad byte, so a few are left out: they must not garble all the rest."""
    intact = sample.decode(errors="ignore")
    foreign, bad = len(intact) - len(intact.encode("ascii", "ignore")), len(sample) - len(intact.encode())
    return intact.encode() if foreign >= 2 * bad and 0 not in sample else sample
