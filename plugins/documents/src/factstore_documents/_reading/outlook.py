"""Outlook's formats: a .msg file as the mail that it stands for, and the files inside a winmail.dat."""

from email.header import Header
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.message import MIMEMessage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime
from typing import Any

from .._document import UnreadableDocument
from .formats import decode_text, rtf, shows_more

TNEF = b"\x78\x9f\x3e\x22"

_MESSAGE_STREAM = "__properties_version1.0"
_ATTACHED_MESSAGE = "__substg1.0_3701000D"
# Properties, by their IDs in Microsoft's specification MS-OXPROPS
_MESSAGE_ID, _DELIVERED_AT, _RTF_BODY, _RECIPIENT_TYPE = 0x1035, 0x0E06, 0x1009, 0x0C15
_SHORT_FILE_NAME, _DISPLAY_NAME = 0x3704, 0x3001


def is_msg(content: bytes) -> bool:
    """A Word file or workbook can have a mail embedded in it, so the stream must be at the top."""
    from olefile import OleFileIO

    if _MESSAGE_STREAM.encode("utf-16-le") not in content:
        return False
    with OleFileIO(content) as file:
        return bool(file.exists(_MESSAGE_STREAM))


def msg_as_mail(content: bytes) -> tuple[bytes, str | None]:
    """The mail, and a better text for its body if only the RTF form shows that words are struck out."""
    from oxmsg import Message as Msg

    msg = Msg.load(content)
    rich = None if msg.html_body else msg.properties.binary_prop_value(_RTF_BODY)
    return _mail(msg).as_bytes(), rtf.marked_text(rich) if rich else None


def _mail(msg: Any) -> Message:
    mail = MIMEMultipart()
    for name, value in _headers(msg).items():
        if value := " ".join((value or "").split()):
            mail[name] = value if value.isascii() else Header(value, "utf-8").encode()
    rich = None if msg.body or msg.html_body else msg.properties.binary_prop_value(_RTF_BODY)
    forms = {"plain": rtf.plain_text(rich) if rich else msg.body, "html": msg.html_body}
    if bodies := [MIMEText(text.rstrip("\0"), kind, "utf-8") for kind, text in forms.items() if text]:
        mail.attach(MIMEMultipart("alternative", _subparts=bodies))
    for attachment in msg.attachments:
        mail.attach(_attachment(attachment))
    return mail


def _headers(msg: Any) -> dict[str, str | None]:
    """Those that the mail travelled with, so that it has the hash of its .eml. One that was sent from here has none."""

    def recipients(kind: int) -> str:
        chosen = [one for one in msg.recipients if one.properties.int_prop_value(_RECIPIENT_TYPE) == kind]
        return ", ".join(f"{one.name} <{one.email_address}>" for one in chosen)

    sent = msg.sent_date or msg.properties.date_prop_value(_DELIVERED_AT)
    own = {
        "From": msg.sender,
        "To": recipients(1),
        "Cc": recipients(2),
        "Date": sent and format_datetime(sent),
        "Subject": msg.subject,
        "Message-ID": msg.properties.str_prop_value(_MESSAGE_ID),
    }
    travelled = {name.lower(): value for name, value in msg.message_headers.items()}
    return {name: (travelled.get(name.lower()) or value or "").rstrip("\0") for name, value in own.items()}


def _attachment(attachment: Any) -> Message:
    from oxmsg import Message as Msg
    from oxmsg.properties import Properties

    # The library reads only a file's outermost mail. An attached one differs in the length of one header.
    if inner := next((one for one in attachment._storage.storages if one.name == _ATTACHED_MESSAGE), None):
        attached = Msg(inner)
        vars(attached)["_properties"] = Properties(inner, properties_header_offset=24)
        return MIMEMessage(_mail(attached))
    part = MIMEApplication(attachment.file_bytes or b"")
    if attachment.mime_type == "multipart/signed":  # the whole of a signed mail's content
        part.replace_header("Content-Type", "message/rfc822")
    names = (
        attachment.file_name,
        *map(attachment.properties.str_prop_value, (_SHORT_FILE_NAME, _DISPLAY_NAME)),
    )
    name = next(filter(None, names), "").rstrip("\0")
    part.add_header("Content-Disposition", "attachment", filename=("utf-8", "", name))
    return part


def tnef_files(content: bytes, with_body: bool) -> list[tuple[str, bytes]]:
    """The name and bytes of each attachment, then of the mail's text if it is asked for or has marks."""
    from tnefparse import TNEF as Tnef  # noqa: N811

    found = Tnef(content)
    if not all(one.good_checksum for one in found.objects if one.name == Tnef.ATTATTACHDATA):
        raise UnreadableDocument("It is damaged or cut off. Get a new copy.")
    files = []
    for one in found.attachments:
        # The library takes a short name for UTF-8, though it is in the sender's code page.
        one._name = decode_text(one._name, one.codepage) if isinstance(one._name, bytes) else one._name
        files.append((one.long_filename() or "unnamed", bytes(one.data)))
    body = found.body or found.htmlbody or (found._rtfbody and rtf.plain_text(found._rtfbody))
    text = decode_text(body, found.codepage) if isinstance(body, bytes) else body or ""
    if with_body and text.strip("\0 \r\n"):
        files.append(("body", text.encode()))
    html = found.htmlbody
    html = decode_text(html, found.codepage) if isinstance(html, bytes) else html
    if html and (found.body or not with_body) and shows_more(html, text if found.body else ""):
        files.append(("body", html.encode()))
    elif not html and found._rtfbody and (marked := rtf.marked_text(found._rtfbody)):
        files.append(("body", marked.encode()))
    if with_body and not files:
        raise UnreadableDocument("It holds no text and no file.")
    return files
