"""The documents in one file, through mailboxes, attachments and archives."""

import codecs
import hashlib
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from factstore.files import printable_path

from .._document import Document, UnreadableDocument
from . import cache, formats, issue_times, mbox, outlook, places
from .disk import OnSkip, is_litter, open_regular, reason_for
from .isolation import Exhausted, isolated, isolated_if_long
from .mail import Attachment, as_lines, parse_mail
from .options import MAX_ARCHIVE_MEMBERS, MAX_FILE_BYTES, MAX_NESTING, MAX_UNPACKED_BYTES, Options, day_start
from .parsed import parse_file
from .places import Route
from .rereading import other_chat_readings, other_mail_hashes

_NEEDS_DATE = "The mail has no Date that can be read: pass issued_at."
_NEEDS_ZONE = "The mail's Date has no certain time zone: pass timezone."
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}


class Found(NamedTuple):
    document: Document
    route: Route
    content: bytes = b""  # the file or mail itself. A chat message has none.


# Documents, and the name and reason of each thing skipped.
_Results = Iterator[Found | tuple[str, str]]


@dataclass(frozen=True)
class _Item:
    """A file, or something inside one."""

    name: str
    label: str  # for messages: its name after those of what holds it
    route: Route = ()
    depth: int = 0
    charset: str | None = None
    is_mail: bool = False
    carried_at: datetime | None = None
    carrier_needs: str | None = None
    carrier_has_body: bool = False

    def inner(self, step: str, number: int, name: str, **changes: Any) -> "_Item":
        inner = replace(self, name=name, label=f"{self.label} > {name}", charset=None, is_mail=False)
        return replace(inner, route=(*self.route, (step, number)), depth=self.depth + 1, **changes)


class Walk:
    """One pass over a file. With `only`, it parses nothing that isn't on that route.

    `is_repeatable` turns false if something was skipped that another pass might read. `lines_left_out` counts
    chat apps' notices and stray lines among mail headers.
    """

    def __init__(self, path: Path, options: Options, on_skip: OnSkip, only: Route | None = None) -> None:
        self._path, self._real = path, Path(os.path.realpath(path))
        self._options, self._on_skip, self._only = options, on_skip, only
        self._url: str | None = None
        self._expanded = self._members = 0
        self.is_repeatable = True
        self.lines_left_out = 0

    def __iter__(self) -> Iterator[Found]:
        """Raises UnreadableDocument, with the reason alone, if the file as a whole can't be read."""
        for found in self._or_reason(self._top):
            if isinstance(found, str):
                raise UnreadableDocument(found)
            if isinstance(found, Found):
                yield found
            else:
                self._on_skip(*found)

    # Skips are yielded, and reported above, so that what the caller's on_skip raises is not caught here.
    def _or_reason(self, read: Callable[[], _Results]) -> Iterator[Found | tuple[str, str] | str]:
        try:
            yield from read()
        except Exception as error:  # parsers raise all kinds on damaged input
            self.is_repeatable &= not isinstance(error, Exhausted | OSError | MemoryError)
            yield reason_for(error)

    def inside(self, content: bytes, is_mail: bool = True) -> list[Document]:
        """The documents in a mail or file that was found in this file, itself included."""
        found = self._or_reason(
            partial(self._any, BytesIO(content), _Item("", "", (("part", 0),), is_mail=is_mail))
        )
        return [one.document for one in found if isinstance(one, Found)]

    def _or_skip(self, item: _Item, read: Callable[[], _Results]) -> _Results:
        if self._only is None or self._only[: len(item.route)] == item.route:
            for found in self._or_reason(read):
                yield (item.label, found) if isinstance(found, str) else found

    def _top(self) -> _Results:
        with open_regular(self._path) as stream:
            yield from self._any(stream, _Item(printable_path(self._path.name), printable_path(self._path)))

    def _any(self, stream: IO[bytes], item: _Item) -> _Results:
        if item.depth > MAX_NESTING:
            raise UnreadableDocument(f"It is nested over {MAX_NESTING} deep. Save it as a file of its own.")
        start = stream.read(1 << 16)
        stream.seek(0)
        head, suffix = as_lines(start), PurePosixPath(item.name).suffix.lower()
        if start.startswith(formats.COMPOUND_FILE):
            content = _whole(stream)
            if isolated(outlook.is_msg, content):
                mail, body = isolated(outlook.msg_as_mail, content)
                yield from self._mail(mail, item, original=content, body=body)
            else:
                yield from self._file(content, item)
        elif start.startswith(outlook.TNEF):
            yield from self._tnef(_whole(stream), item)
        elif mbox.is_mbox(head) and not item.is_mail:
            is_resaved = not start.removeprefix(codecs.BOM_UTF8).startswith(head)
            yield from self._mailbox(BytesIO(as_lines(_whole(stream))) if is_resaved else stream, item)
        elif start.startswith((b"PK\3\4", b"PK\5\6")) and suffix not in (".docx", ".xlsx", ".pptx"):
            yield from self._archive(BytesIO(_whole(stream)) if item.route else stream, item)
        elif item.is_mail or suffix == ".eml" or mbox.is_mail(head):
            yield from self._mail(_whole(stream), item)
        elif mbox.is_mail_with_stray_lines(head):
            content = _whole(stream)  # earlier releases took it for a text file
            yield from self._mail(content, item, file_hash=hashlib.sha256(content).hexdigest())
        elif suffix in (".mbox", ".mbx"):
            if head.strip():
                raise UnreadableDocument(
                    'It does not start with a "From " line and headers, as an mbox does.'
                )
        else:
            yield from self._file(_whole(stream), item)

    def _mailbox(self, stream: IO[bytes], item: _Item) -> _Results:
        if self._only is not None and len(self._only) > len(item.route):
            stream.seek(self._only[len(item.route)][1])
        for offset, content in mbox.messages(stream, MAX_FILE_BYTES):
            if not item.route:
                self._expanded = self._members = 0  # each mail has the limits of a file
            message = item.inner("byte", offset, f"the message at byte {offset}")
            yield from self._or_skip(message, partial(self._mail, content, message))
            if self._only is not None:
                return

    def _mail(
        self,
        content: bytes | None,
        item: _Item,
        *,
        original: bytes = b"",
        body: str | None = None,
        file_hash: str = "",
    ) -> _Results:
        """`body` is a better text for the body, and `file_hash` another hash that a store may have for it."""
        if content is None:
            raise _too_large()
        mail = isolated_if_long(parse_mail, content, formats.Decoder(self._options.charset))
        if mail.is_deleted and item.route and item.route[-1][0] == "byte":
            raise UnreadableDocument("It was deleted or moved in Thunderbird. Compact the folder to drop it.")
        if not item.route or (item.depth == 1 and self._real.suffix.lower() in (".eml", ".msg")):
            self._url = places.file_url(self._real, [mail.people])  # mail programs name the file after them
        self.lines_left_out += mail.stray_lines
        has_others = mail.charset_in_doubt or mail.stray_lines
        others = isolated_if_long(other_mail_hashes, content, mail) if has_others else ()
        sent, needs = self._if_possible(mail.sent, _NEEDS_DATE)
        has_own_date = sent is not None
        if sent and not sent.tzinfo:
            sent, needs = self._options.instant(sent), _NEEDS_ZONE
        document = Document(
            mail.hash,
            places.mail_url(mail),
            sent,
            "\n\n".join([mail.text.partition("\n\n")[0], body]) if body else mail.text,
            kind="mail",
            title=mail.subject,
            sender=mail.sender,
            needs=needs,
            charset=mail.charset,
            charset_in_doubt=mail.charset_in_doubt,
            other_hashes=(*others, file_hash) if file_hash else others,
        )
        found = self._placed(document, item, has_own_date)
        yield found._replace(content=original or content)
        carrier = {
            "carried_at": found.document.issued_at,
            "carrier_needs": found.document.needs,
            "carrier_has_body": "\n\n" in mail.text,
        }
        for number, part in enumerate(mail.attachments, 1):
            inner = item.inner(
                "part", number, part.name, charset=part.charset, is_mail=part.is_mail, **carrier
            )
            yield from self._or_skip(inner, partial(self._attachment, part, inner))
        if mail.is_cut_off:
            yield f"{item.label} > its end", "The mail stops in the middle of a part. Get a new copy."

    def _attachment(self, part: Attachment, item: _Item) -> _Results:
        if part.is_encrypted:
            raise UnreadableDocument("It is encrypted or sealed. Open it and save a copy.")
        yield from self._any(BytesIO(part.content), item)

    def _tnef(self, content: bytes, item: _Item) -> _Results:
        """A winmail.dat has the mail's text again, which is worth reading only where the mail itself lacks it."""
        for number, (name, inside) in enumerate(
            isolated(outlook.tnef_files, content, not item.carrier_has_body), 1
        ):
            inner = item.inner("part", number, name, carrier_has_body=False)
            yield from self._or_skip(inner, partial(self._any, BytesIO(inside), inner))

    def _archive(self, stream: IO[bytes], item: _Item) -> _Results:
        if (
            stream.seek(0, os.SEEK_END) > MAX_UNPACKED_BYTES
        ):  # its list of members alone could fill the memory
            raise _unpacks_too_far()
        with zipfile.ZipFile(stream) as archive:
            if _OFFICE_MEMBERS.intersection(archive.namelist()):
                stream.seek(0)
                yield from self._file(_whole(stream), item)
                return
            members = archive.infolist()
            # zipfile stops at a member's declared size, so the declared sizes are a true bound.
            expanded = self._expanded + sum(member.file_size for member in members)
            if expanded > MAX_UNPACKED_BYTES or self._members + len(members) > MAX_ARCHIVE_MEMBERS:
                raise _unpacks_too_far()
            self._expanded, self._members = expanded, self._members + len(members)
            if not item.route:  # it may be a chat with its pictures
                self._url = places.file_url(self._real, may_hold_chat=True)
            for number, member in enumerate(members, 1):
                name = _name_of(member)
                if not name.endswith("/") and not any(map(is_litter, name.split("/"))):
                    inner = item.inner("member", number, name)
                    yield from self._or_skip(inner, partial(self._member, archive, member, inner))

    def _member(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, item: _Item) -> _Results:
        if member.flag_bits & 1:
            raise UnreadableDocument("It is encrypted. Unpack the archive with its password.")
        # With other methods, zipfile unpacks a whole block in memory, however large.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableDocument("It is compressed in an unusual way. Unpack the archive first.")
        with archive.open(member) as stream:
            yield from self._any(stream, item)

    def _file(self, content: bytes, item: _Item) -> _Results:
        digest, name = hashlib.sha256(content).hexdigest(), item.name.rpartition("/")[2]
        # The carrier's time comes before the one that was given, so the formats don't get that.
        parsed = parse_file(content, digest, name, item.charset, replace(self._options, issued_at=None))
        if isinstance(parsed, formats.Chat):
            whole = None
            if parsed.was_plain_text:
                text = formats.extract(content, name, Options(charset=self._options.charset), item.charset)
                whole = self._extracted(text, digest, item)
                if self._only == item.route:
                    yield Found(whole, item.route, content)
                    return
            yield from self._chat(parsed, other_chat_readings(content, digest, name, parsed), item, whole)
        else:
            yield Found(self._extracted(parsed, digest, item), item.route, content)

    def _extracted(self, parsed: formats.Extracted, digest: str, item: _Item) -> Document:
        day, needs = self._if_possible(parsed.issued_at, parsed.needs)  # a file gives only its day
        steps = {step for step, _ in item.route}
        url = places.urn("attachment" if "part" in steps else "file", digest) if steps else self._file_url()
        document = Document(
            digest,
            url,
            day and day_start(day.date(), self._options.timezone),
            parsed.text,
            kind=parsed.kind,
            title=item.name.rpartition("/")[2],
            needs=needs,
            page_starts=tuple(parsed.page_starts),
            scanned_pages=tuple(parsed.scanned_pages),
            picture_pages=parsed.picture_pages,
            charset=parsed.charset,
            charset_in_doubt=parsed.charset_in_doubt,
        )
        return self._placed(document, item, has_own_date=False).document

    def _chat(
        self, chat: formats.Chat, others: list[formats.Chat], item: _Item, whole: Document | None
    ) -> _Results:
        self.lines_left_out += chat.lines_left_out
        file_url = places.file_url(self._real, chat.senders, may_hold_chat=True)
        numbers = range(len(chat.messages))
        if self._only is not None:
            numbers = numbers[max(0, self._only[-1][1] - 1) :][:1] if self._only else numbers[:0]
        for number in numbers:
            said = chat.messages[number]
            route = (*item.route, ("message", number + 1))
            sent, needs = self._if_possible(said.issued_at, said.needs)
            # One time for messages that each have their own would lose their order.
            given = self._options.issued_at if "issued_at" in (needs or "") else None
            document = Document(
                said.hash,
                places.urn("chat", said.hash),
                sent or given,
                said.text,
                kind="chat",
                title=said.title,
                sender=said.title,
                file_name=printable_path(self._path.name),
                location=places.location(file_url, route),
                needs=None if given else needs,
                charset=chat.charset,
                charset_in_doubt=chat.charset_in_doubt,
                other_hashes=tuple(dict.fromkeys(other.messages[number].hash for other in others)),
                whole_chat=whole,
            )
            yield Found(document, route)

    def _if_possible(self, own: datetime | None, needs: str | None) -> tuple[datetime | None, str | None]:
        """The time that a document gives and what it needs without one, or else no time and why."""
        if own is None or issue_times.is_possible(own):
            return own, needs
        self.is_repeatable &= not issue_times.is_possible(own, after=timedelta(seconds=cache.KEPT_SECONDS))
        return None, issue_times.NEEDS_POSSIBLE

    def _placed(self, document: Document, item: _Item, has_own_date: bool) -> Found:
        """With its location, and its time: its own, else its carrier's, else the one given."""
        carried_at = None if has_own_date or document.issued_at else item.carried_at
        issued_at = document.issued_at or carried_at or self._options.issued_at
        needs = document.needs if has_own_date else item.carrier_needs or document.needs
        document = replace(
            document,
            issued_at=issued_at,
            needs=None if issued_at else needs,
            dated_by_carrier=carried_at is not None,
            file_name=printable_path(self._path.name),
            location=places.location(self._file_url(), item.route),
        )
        return Found(document, item.route)

    def _file_url(self) -> str:
        self._url = self._url or places.file_url(self._real)
        return self._url


def _too_large() -> UnreadableDocument:
    return UnreadableDocument(
        f"It is over {MAX_FILE_BYTES >> 20} MB. Split it, or save the part that you need."
    )


def _unpacks_too_far() -> UnreadableDocument:
    return UnreadableDocument(
        f"It unpacks to over {MAX_UNPACKED_BYTES >> 20:,} MB or {MAX_ARCHIVE_MEMBERS:,} files. "
        "Unpack it and read the folder."
    )


def _whole(stream: IO[bytes]) -> bytes:
    pieces, size = [], 0
    while piece := stream.read(1 << 20):
        if (size := size + len(piece)) > MAX_FILE_BYTES:
            raise _too_large()
        pieces.append(piece)
    return b"".join(pieces)


def _name_of(member: zipfile.ZipInfo) -> str:
    """Windows writes names in its own code page, which zipfile takes for code page 437."""
    name = member.filename
    if not member.flag_bits & 0x800 and not name.isascii():
        with suppress(UnicodeError, UnreadableDocument):
            name = formats.decode_text(name.encode("cp437"))
    return name.replace("\\", "/")
