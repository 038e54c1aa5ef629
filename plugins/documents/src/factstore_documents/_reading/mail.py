"""One mail message: its text, its attachments, and a hash that every copy of it shares."""

import binascii
import codecs
import hashlib
import json
import mimetypes
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from functools import cached_property
from typing import Any, NamedTuple

from .._document import UnreadableDocument
from .formats import Decoder, clean, html_to_text, shows_more
from .headers import MAIL_HEADERS, decode_addresses, decode_header, parse_date, raw_bytes, without_stray_lines
from .options import MAX_TEXT_CHARACTERS

MOST_PARTS = 1000
DEEPEST_PART = 30
MOST_LINES = 2_000_000  # the parser keeps an object for each

_KNOWN_TYPES = mimetypes.MimeTypes()  # without this machine's additions
_CARRIED = "carried/"
_MAIL_TYPES = (f"{_CARRIED}rfc822", f"{_CARRIED}global")
_BODY_TYPES = ("text/plain", "text/html", f"{_CARRIED}delivery-status")
_SIGNATURE = re.compile(r"application/(x-)?(pkcs7|pgp)-signature").fullmatch
_SEALED = re.compile(r"multipart/encrypted|application/(x-)?pkcs7-mime").fullmatch
_ENVELOPE = re.compile(rb"\A\s*+(?:>?From (?!\s*:)[^\n]*+\n)*+")
_MARKUP = re.compile(r"(?s)<(?:(?i:(style|script)\b.*?(?:</\1>|\Z))|!--.*?(?:-->|\Z)|[^<>]*+>)|&#?\w{1,8};")
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/=]++")
# Thunderbird leaves a deleted mail, or an outdated draft, in the file and sets this bit of its status.
_DELETED = re.compile(r"[0-9a-f]{3}[89a-f]", re.IGNORECASE).fullmatch
# Most mailboxes don't record whether they added the ">", so no copy keeps any.
_ESCAPED_FROM = re.compile(r"^>++(?=From )", re.MULTILINE)


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes
    charset: str | None
    is_mail: bool
    is_encrypted: bool


@dataclass(frozen=True)
class Mail:
    """A parsed mail. `identity` is what its hash covers."""

    identity: tuple[object, ...]
    text: str
    subject: str
    sender: str
    message_id: str
    people: str
    sent: datetime | None  # naive if the header has no certain zone
    attachments: list[Attachment]
    is_cut_off: bool
    is_deleted: bool
    charset: str
    charset_in_doubt: bool
    stray_lines: int

    @cached_property
    def hash(self) -> str:
        return hash_of(self.identity)


def hash_of(identity: tuple[object, ...]) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()


class _RawHeaders(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        # The time to split a header into parameters grows with the square of its length.
        return value[:8000] if name.lower().startswith("content-") else value


class _Part(Message):
    """Keeps the parser within limits, and out of attached messages, which it misreads if they are in base64."""

    depth = 0
    descendants = 0
    root: "_Part | None" = None

    def get_content_type(self) -> str:
        return super().get_content_type().replace("message/", _CARRIED)

    def attach(self, payload: Any) -> None:
        root = self if self.root is None else self.root
        root.descendants += 1
        payload.root, payload.depth = root, self.depth + 1
        if root.descendants > MOST_PARTS or payload.depth > DEEPEST_PART:
            raise UnreadableDocument(
                f"The mail has over {MOST_PARTS:,} parts, or parts nested over {DEEPEST_PART} deep. "
                "Save the attachments that you need as files."
            )
        super().attach(payload)

    def content(self) -> bytes:
        """The sender's bytes. Where the transport chose the line ends, they are LF."""
        encoding = self.get("content-transfer-encoding", "").strip().lower()
        if encoding:
            self.replace_header("content-transfer-encoding", encoding)
        if encoding in ("base64", "quoted-printable"):
            self.replace_header("content-transfer-encoding", "binary")
        content = self._decoded()
        if encoding == "base64":
            return _from_base64(content)
        if encoding == "quoted-printable":
            return binascii.a2b_qp(content.replace(b"\r\n", b"\n"))
        if encoding in ("", "7bit", "8bit") and b"\0" not in content and not content.startswith(b"%PDF"):
            return content.replace(b"\r\n", b"\n")
        return content

    def _decoded(self) -> bytes:
        content = self.get_payload(decode=True)
        return content if isinstance(content, bytes) else b""

    def file_name(self, decoder: Decoder, charset: str | None) -> str:
        given = []
        for header, wanted in (("content-disposition", "filename"), ("content-type", "name")):
            with suppress(TypeError):  # the library's, on a name given both whole and in numbered pieces
                given += [value for key, value in self.get_params([], header) if key.lower() == wanted]
        # Beside an encoded name, a plain one is a stand-in for old programs.
        name: Any = max(filter(None, given), key=lambda value: isinstance(value, tuple), default="")
        if not isinstance(name, tuple):
            return decode_header(name, decoder, charset)
        label, _, text = name
        if not label:
            return decode_header(text, decoder, charset)
        return " ".join(clean(decoder.decode(raw_bytes(text), label)).split())


def _from_base64(encoded: bytes) -> bytes:
    """The library's decoder stops at padding in the middle, and gives a part that is cut short back undecoded."""
    runs = re.findall(rb"[^=]++", _NOT_BASE64.sub(b"", encoded))
    return b"".join(binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs)


def _tidy(text: str) -> str:
    """Without what mailboxes and servers change."""
    text = "\n".join(map(str.rstrip, text.splitlines()))
    return (_ESCAPED_FROM.sub("", text) if ">From " in text else text).strip("\n")


class _Text(NamedTuple):
    """Rendering HTML is slow, so it waits until this is known to be the form that is shown."""

    source: str
    is_html: bool

    def rough_size(self) -> int:
        return len("".join((_MARKUP.sub("", self.source) if self.is_html else self.source).split()))

    def rendered(self) -> str:
        return _ESCAPED_FROM.sub("", html_to_text(self.source)) if self.is_html else self.source


def _best_form(forms: list[list[_Text]]) -> list[_Text]:
    """The plain form, which comes first, unless it says only "view this in a browser", or would mislead."""
    sizes = [sum(text.rough_size() for text in form) for form in forms]
    first = next(form for form, size in zip(forms, sizes, strict=True) if 2 * size >= max(sizes))
    if any(text.is_html for text in first):
        return first
    plain = "\n".join(text.source for text in first)
    return next(
        (form for form in forms if any(t.is_html and shows_more(t.source, plain) for t in form)), first
    )


class _Contents:
    """Sorts a mail's parts into body and attachments."""

    def __init__(self, decoder: Decoder, charset: str | None, levels: int) -> None:
        self.decoder, self.charset, self.levels = decoder, charset, levels
        self.attachments: list[Attachment] = []
        # The hash covers what was sent, not our rendering of it, so that better rendering changes no hash.
        self.identity: list[tuple[str, ...]] = []

    def body_of(self, part: Any) -> list[_Text]:
        kind = part.get_content_type()
        if part.is_multipart() and _SEALED(kind):
            self._attach(part.get_payload()[-1], kind, "encrypted part")
            return []
        if part.is_multipart():
            bodies = [self.body_of(child) for child in part.get_payload()]
            return (
                _best_form(bodies)
                if kind == "multipart/alternative"
                else [t for body in bodies for t in body]
            )
        if _SIGNATURE(kind):
            return []
        name = part.file_name(self.decoder, self.charset)
        is_body = kind in _BODY_TYPES or kind.startswith("multipart/")  # one whose boundary never came
        if is_body and not name and part.get_content_disposition() != "attachment":
            return [self._text(part, kind)]
        self._attach(part, kind, name)
        return []

    def _text(self, part: _Part, kind: str) -> _Text:
        content = part.content()
        text = clean(self.decoder.decode(content, part.get_content_charset())) if content.strip() else ""
        if str(part.get_param("delsp", "")).lower() == "yes":
            text = re.sub(r" \r?\n", "", text)
        text = _tidy(text)
        self.identity.append(("html" if kind == "text/html" else "text", text))
        return _Text(text, is_html=kind == "text/html")

    def _attach(self, part: _Part, kind: str, name: str) -> None:
        is_mail = kind in _MAIL_TYPES or name.lower().endswith(".eml")
        suffix = ".eml" if is_mail else _KNOWN_TYPES.guess_extension(kind) or ""
        attachment = Attachment(
            name or f"unnamed{suffix}",
            part.content(),
            part.get_content_charset(),
            is_mail,
            bool(_SEALED(kind)),
        )
        self.attachments.append(attachment)
        self.identity.append(("file", name, self._digest(attachment)))

    def _digest(self, attachment: Attachment) -> str:
        if attachment.is_mail and self.levels:
            try:
                return parse_mail(attachment.content, self.decoder, self.levels - 1, strict=True).hash
            except UnreadableDocument:
                pass  # it is reported when its own turn comes
        content = attachment.content.replace(b"\r\n", b"\n").rstrip(b"\n")
        if b">From " in content:
            content = re.sub(rb"(?m)^>++(?=From )", b"", content)
        return hashlib.sha256(content).hexdigest()


def as_lines(content: bytes) -> bytes:
    """Undoes what an editor does when it saves a mail or a mailbox again."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", "replace").encode()
    content = content.removeprefix(codecs.BOM_UTF8)
    if content[:4096].partition(b"\n")[0].endswith(b"\r\r"):  # converted to CRLF twice
        content = content.replace(b"\r\r\n", b"\r\n")
    return content if b"\n" in content[:4096] else content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _parsed(content: bytes) -> Message:
    if max(content.count(b"\n"), content.count(b"\r")) > MOST_LINES:
        raise UnreadableDocument(f"The mail has over {MOST_LINES:,} lines. Save the part that you need.")
    message = BytesParser(_Part, policy=_RawHeaders()).parsebytes(content)
    if not any(name in message for name in MAIL_HEADERS):
        raise UnreadableDocument("It has no mail headers. Save the message again as .eml.")
    return message


def parse_mail(content: bytes, decoder: Decoder, levels: int = 3, strict: bool = False) -> Mail:
    """`levels` is how many mails within mails are hashed as mails, not as bytes. It is part of the hash.

    If `strict`, a stray line ends the headers, as it did in the releases whose hashes stores hold.
    """
    content = _ENVELOPE.sub(b"", as_lines(content), count=1)
    content, stray_lines = (content, 0) if strict else without_stray_lines(content)
    message = _parsed(content)
    charset = next(filter(None, message.get_charsets()), None)
    contents = _Contents(decoder, charset, levels)
    texts = contents.body_of(message)
    if sum(len(text.source) for text in texts) > MAX_TEXT_CHARACTERS:
        raise UnreadableDocument(
            f"The mail has over {MAX_TEXT_CHARACTERS:,} characters. Save the part that you need."
        )
    body = "\n\n".join(filter(None, (text.rendered() for text in texts)))
    subject = decode_header(message.get("subject", ""), decoder, charset)
    if _SEALED(message.get_content_type()) or body.startswith("-----BEGIN PGP MESSAGE-----"):
        raise UnreadableDocument(
            f"The mail {subject[:100]!r} is encrypted or sealed. Save an opened copy from your mail program."
        )

    def addresses(name: str) -> str:
        return decode_addresses(", ".join(message.get_all(name, ())), decoder, charset)

    head = {
        "From": addresses("from"),
        "To": addresses("to"),
        "Date": decode_header(message.get("date", ""), decoder, charset),
        "Subject": subject,
    }
    more = {"Cc": addresses("cc"), "Attachments": ", ".join(found.name for found in contents.attachments)}
    lines = [f"{name}: {value}".rstrip() for name, value in (head | more).items() if value or name in head]
    given_id = "".join(decode_header(message.get("message-id", ""), decoder).split())
    message_id = given_id.partition(">")[0].rpartition("<")[2]
    return Mail(
        identity=("mail", message_id, *head.values(), more["Cc"], *contents.identity),
        text="\n".join([*lines, "", body]).rstrip(),
        subject=subject,
        sender=head["From"],
        message_id=message_id,
        people=" ".join((head["From"], head["To"], more["Cc"])),
        sent=parse_date(head["Date"]),
        attachments=contents.attachments,
        is_cut_off=any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects),
        is_deleted=bool(_DELETED(message.get("x-mozilla-status", "").strip())),
        charset=decoder.charset,
        charset_in_doubt=decoder.in_doubt,
        stray_lines=stray_lines,
    )
