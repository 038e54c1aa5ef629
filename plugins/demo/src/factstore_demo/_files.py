"""Writes PDFs, scans, mails and chat exports: the same bytes every time, so that a second run finds nothing new."""

from collections.abc import Sequence
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime
from io import BytesIO
from itertools import groupby

from PIL import Image, ImageDraw, ImageFont


def pdf(title: str, *lines: str) -> bytes:
    """One page of Latin text. No library that we depend on writes a PDF without a time or a random ID in it."""

    def shown(text: str) -> str:
        return "(" + text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)") + ") Tj T*"

    page = " ".join(["BT 56 780 Td 22 TL /F 16 Tf", shown(title), "/F 11 Tf", *map(shown, lines), "ET"])
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        f"<< /Length {len(page)} >>\nstream\n{page}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + trailer).encode("cp1252")


def scan(*lines: str) -> bytes:
    """A slip of paper that lay a little askew, as a PNG with no text in it."""
    slip = Image.new("L", (900, 130 + 70 * len(lines)), 244)
    for place, line in enumerate(lines):
        ImageDraw.Draw(slip).text((70, 70 + 70 * place), line, fill=60, font=ImageFont.load_default(36))
    slip.rotate(1, Image.Resampling.BICUBIC, fillcolor=244).save(saved := BytesIO(), "png")
    return saved.getvalue()


def mail(
    sender: str, sent: str, subject: str, *lines: str, attached: tuple[str, bytes] | None = None
) -> bytes:
    moment = datetime.fromisoformat(sent)
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "buying@larkspur.example", subject
    message["Date"] = format_datetime(moment)
    message["Message-ID"] = f"<{moment:%Y%m%d%H%M}.a7f3@mx.example>"
    message.set_content("\n".join(lines))
    if attached:
        message.add_attachment(attached[1], maintype="application", subtype="pdf", filename=attached[0])
        message.set_boundary("part")
    return message.as_bytes()


def wechat(*messages: tuple[str, str, str]) -> bytes:
    """As WeChat shares a chat by mail. Each message is its sender, local date and time, and text."""
    lines: Sequence[str] = ["Larkspur 和 禾溪陶瓷 在微信上的聊天记录如下，请查收。"]
    for day, of_the_day in groupby(messages, key=lambda message: message[1][:10]):
        lines = [*lines, f"—————  {day}  —————"]
        lines += [part for sender, sent, text in of_the_day for part in (f"{sender}  {sent[11:]}", text)]
    return "\n\n".join([*lines, ""]).encode()
