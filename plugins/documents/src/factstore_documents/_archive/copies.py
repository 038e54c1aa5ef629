"""The archive's files, named by their document's hash: HASH.json with the text, and HASH.original with the bytes.

HASH.json has `format` (1), the document's fields and pages, and the other fields of `Copy`.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from factstore.files import atomic_write

from .._document import Document
from .._reading.ocr import with_sections

# Raise it when the readers make a better text of the same files, and copies are read again.
_TEXT_VERSION = 2
_FIELDS = ("hash", "url", "text", "kind", "title", "sender", "file_name")
_PAGE_FIELDS = ("page_starts", "scanned_pages", "picture_pages")


@dataclass(frozen=True)
class Copy:
    """A document, its entity in the store, and the hashes of the attachments that are inside its original.

    It has no issue time or location: those can change, and the store has them.
    """

    document: Document
    entity: int
    carries: list[str] = field(default_factory=list)
    is_original_erased: bool = False  # because one of those attachments was
    original_sha256: str | None = None  # None if the file was never at hand
    text_version: int = _TEXT_VERSION

    @property
    def is_outdated(self) -> bool:
        """Whether an earlier release made its text. That of a chat or a plain text is as it was written."""
        return self.text_version < _TEXT_VERSION and self.document.kind not in ("chat", "text", "xml")

    def updated(self, document: Document, entity: int, *, is_from_file: bool) -> "Copy":
        """With a later reading, which keeps what OCR has read. One that is not from the file may be this very copy."""
        held = self.document
        if held.text.startswith(document.text) and not (is_from_file and self.is_outdated):
            document = held
        elif not document.ocr_spans:
            pages = {page: held.text[start:end].replace(" | ", "\t") for page, start, end in held.ocr_spans}
            document = with_sections(document, pages)
        version = _TEXT_VERSION if is_from_file else self.text_version
        return replace(self, document=document, entity=entity, text_version=version)


class Copies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, hash: str, suffix: str) -> Path:
        name = quote(hash, safe="").replace(".", "%2E")
        return self._folder / name[:2] / f"{name}.{suffix}"

    def has_original(self, hash: str) -> bool:
        return self._path(hash, "original").exists()

    def is_whole(self, hash: str) -> bool:
        """Whether the copy can be read, and any original that it had is unchanged."""
        copy = self.get(hash)
        return bool(copy and (copy.is_original_erased or not copy.original_sha256 or self.original(hash)))

    def get(self, hash: str) -> Copy | None:
        return _read(self._path(hash, "json"))

    def original(self, hash: str) -> bytes | None:
        """None if it is missing or damaged."""
        if not ((copy := self.get(hash)) and self.has_original(hash)):
            return None
        content = self._path(hash, "original").read_bytes()
        return content if hashlib.sha256(content).hexdigest() == copy.original_sha256 else None

    def __iter__(self) -> Iterator[Copy]:
        return filter(None, map(_read, sorted(self._folder.glob("*/*.json"))))

    def put(self, copy: Copy, original: bytes = b"") -> None:
        copy = replace(copy, original_sha256=hashlib.sha256(original).hexdigest()) if original else copy
        document = copy.document
        saved = {name: getattr(document, name) for name in (*_FIELDS, *_PAGE_FIELDS, "ocr_spans")}
        saved |= {
            "entity": copy.entity,
            "carries": copy.carries,
            "original_sha256": copy.original_sha256,
            "is_original_erased": copy.is_original_erased,
            "text_version": copy.text_version,
        }
        self._path(document.hash, "json").parent.mkdir(0o700, exist_ok=True)
        if copy.is_original_erased:
            self._path(document.hash, "original").unlink(missing_ok=True)
        for suffix, content in (("original", original), ("json", json.dumps({"format": 1} | saved).encode())):
            if content:
                with atomic_write(self._path(document.hash, suffix)) as draft:
                    draft.write_bytes(content)

    def remove(self, hash: str) -> None:
        for suffix in ("original", "json"):
            self._path(hash, suffix).unlink(missing_ok=True)


def _read(path: Path) -> Copy | None:
    """A damaged file counts as missing, so listing its document writes it again."""
    try:
        saved = json.loads(path.read_bytes())
        fields: dict[str, Any] = {name: saved[name] for name in _FIELDS} | {
            name: tuple(saved[name]) for name in _PAGE_FIELDS
        }
        document = Document(issued_at=None, ocr_spans=tuple(map(tuple, saved["ocr_spans"])), **fields)
        return Copy(
            document,
            saved["entity"],
            saved["carries"],
            saved["is_original_erased"],
            saved["original_sha256"],
            saved.get("text_version", 1),
        )
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
