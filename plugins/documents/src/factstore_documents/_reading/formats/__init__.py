"""Bytes into text. Statements store offsets into that text, so a file's name must not change it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from factstore import Image

from ..._document import UnreadableDocument
from ..options import MAX_FILE_BYTES, MAX_TEXT_CHARACTERS, Options
from . import images, markup, office, pdf, rtf, wechat, wechat_csv, whatsapp
from .chats import Chat, ChatMessage
from .extracted import Extracted, Refusal, broken, too_large
from .html_text import html_to_text, shows_more
from .office import COMPOUND_FILE
from .text import Decoder, clean, decode_text, is_binary

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

__all__ = [
    "COMPOUND_FILE",
    "Chat",
    "ChatMessage",
    "Decoder",
    "Extracted",
    "chat_messages",
    "clean",
    "decode_text",
    "extract",
    "html_to_text",
    "page_image",
    "page_picture",
    "rtf",
    "shows_more",
]

_HEAD_CHARACTERS = 16_384
_NEVER_TEXT = {
    ".pdf": "PDF",
    ".docx": "Word file",
    ".xlsx": "workbook",
    ".pptx": "presentation",
} | dict.fromkeys((".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".webp"), "image")


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise UnreadableDocument(f"{name or 'The file'} {refusal}") from None


def extract(content: bytes, name: str, options: Options, label: str | None = None) -> Extracted:
    """The text of one file, judged by its content: `name` is only for messages. Raises UnreadableDocument."""
    with _naming(name):
        if len(content) > MAX_FILE_BYTES:
            raise too_large("bytes", MAX_FILE_BYTES)
        if office.is_container(content):
            found = office.read(content)
        elif images.is_image(content):
            found = images.read(content)
        elif pdf.is_pdf(content):
            found = pdf.read(content)
        else:
            found = _read_text(content, PurePosixPath(name).suffix.lower(), Decoder(options.charset), label)
        if len(found.text) > MAX_TEXT_CHARACTERS:
            raise too_large("characters of text", MAX_TEXT_CHARACTERS)
        return found


def _read_text(content: bytes, suffix: str, decoder: Decoder, label: str | None) -> Extracted:
    if suffix in _NEVER_TEXT and (is_binary(content) or not content.strip()):
        raise broken(_NEVER_TEXT[suffix])
    if is_binary(content) or content.startswith(rb"{\rtf"):
        raise Refusal("is of no known kind. Save it as PDF, DOCX, XLSX, HTML, text or an image.")
    text = clean(_decode_within_limit(content, decoder, label or markup.declared_charset(content)))
    if not text.strip():
        raise Refusal("is empty. Export or save it again.")
    found = markup.read(text) or Extracted("text", text)
    return replace(found, charset=decoder.charset, charset_in_doubt=decoder.in_doubt)


def _decode_within_limit(content: bytes, decoder: Decoder, label: str | None = None) -> str:
    text = decoder.decode(content, label)
    if len(text) > MAX_TEXT_CHARACTERS:
        raise too_large("characters of text", MAX_TEXT_CHARACTERS)
    return text


def page_image(content: bytes, page: int) -> Image:
    """A page of a PDF or an image file, counted from 1, at a size that a model accepts."""
    return images.encode(page_picture(content, page))


def page_picture(content: bytes, page: int) -> "Picture":
    with _naming("The document"):
        if len(content) > MAX_FILE_BYTES:
            raise too_large("bytes", MAX_FILE_BYTES)
        if images.is_image(content):
            return images.frame(content, page)
        if pdf.is_pdf(content):
            return pdf.render(content, page)
        raise Refusal("has no page images: only PDFs and image files do. Read its text.")


def chat_messages(content: bytes, name: str, options: Options) -> Chat | None:
    """The messages of a WhatsApp or WeChat export, or None if the file is something else."""
    if office.is_container(content) or images.is_image(content) or pdf.is_pdf(content) or is_binary(content):
        return None
    decoder = Decoder(options.charset)
    start = clean(decoder.decode(content)[:_HEAD_CHARACTERS])
    for recognises, read in (
        (whatsapp.opens_chat, whatsapp.read),
        (wechat_csv.opens_chat, wechat_csv.read),
        (wechat.opens_chat, wechat.read),
    ):
        if recognises(start):
            with _naming(name):
                if len(content) > MAX_FILE_BYTES:
                    raise too_large("bytes", MAX_FILE_BYTES)
                chat = read(_decode_within_limit(content, decoder), name, options)
                if chat and not chat.messages:
                    raise Refusal("is a chat with no messages. Export it again.")
                return chat and replace(chat, charset=decoder.charset, charset_in_doubt=decoder.in_doubt)
    return None
