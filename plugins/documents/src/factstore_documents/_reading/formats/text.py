"""Decoding bytes, and cleaning the text."""

import re
from contextlib import suppress

from factstore_formats import detect_charset, parse_charset

# Programs write these labels whatever follows, and real Unicode shows itself.
_EMPTY_LABELS = ("ascii", "utf-8", "utf-16", "utf-32")
_HEAD = 4_000
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufeff]")
_LINE_ENDS = re.compile(r"\r{1,2}\n|\r|[\x0b\x0c\x85\u2028\u2029]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def clean(text: str) -> str:
    """Valid Unicode, with \\n line ends and no control characters but tabs."""
    if text.replace("\n", " ").isprintable():
        return text
    if _SURROGATE.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _LINE_ENDS.sub("\n", _CONTROLS.sub("", text))


def is_binary(content: bytes) -> bool:
    head = Decoder().decode(content[:_HEAD])
    return len(_BINARY.findall(head.rstrip("\0") or head)) > 2 + len(content[:_HEAD]) // 50


def decode_text(content: bytes, label: str | None = None) -> str:
    return clean(Decoder().decode(content, label))


class Decoder:
    """Decodes a file, or the parts of one mail, and remembers the charset that it used.

    A charset is in doubt if it was guessed, or some bytes don't fit it. `given` replaces only such a one, so that
    one option for a folder leaves its other documents, and their hashes, as they are.
    """

    def __init__(self, given: str | None = None) -> None:
        self.given, self.charset, self.in_doubt = given, "utf-8", False

    def decode(self, content: bytes, label: str | None = None) -> str:
        """Bytes that don't fit are shown as U+FFFD."""
        declared = parse_charset(label) if label else None
        # Most mail is labelled so, and there is nothing to detect if the label fits.
        if declared == "utf-8" and not content.isascii():
            with suppress(UnicodeError):
                return content.decode("utf-8-sig")
        declared = None if declared in _EMPTY_LABELS else declared
        charset = detect_charset(content, declared)
        try:
            text = content.decode(charset)
            in_doubt = not declared and not charset.startswith(("utf", "iso2022"))
        except UnicodeError:
            in_doubt = True
        if in_doubt:
            charset = self.given or charset
            text = content.decode(charset, "replace")
        if in_doubt or not (self.in_doubt or charset == "utf-8"):
            self.charset, self.in_doubt = charset, in_doubt
        return text.removeprefix("\ufeff")
