"""Tells Office files apart, and refuses those that are encrypted or unpack too far."""

import io
import zipfile
import zlib

from ..options import MAX_ARCHIVE_MEMBERS, MAX_UNPACKED_BYTES, MEGABYTE
from . import sheets, slides, word
from .extracted import Extracted, Refusal, broken, encrypted, too_large

_ZIP = b"PK\x03\x04"
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def is_container(content: bytes) -> bool:
    return content.startswith((_ZIP, COMPOUND_FILE))


def read(content: bytes) -> Extracted:
    if content.startswith(COMPOUND_FILE):
        return _read_compound(content)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            names = package.namelist()
            main = next((name for name in names if word.MAIN_PART.fullmatch(name)), None)
            if not main and not {"xl/workbook.xml", slides.MAIN_PART}.intersection(names):
                raise Refusal(
                    "is an archive, but no DOCX, XLSX or PPTX file. Unpack it, or save it as one or as PDF."
                )
            _check_size(package)
            if slides.MAIN_PART in names:
                return slides.read(content)
            return word.read(package, main) if main else sheets.read(content, "xlsx")
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, OSError):
        raise broken("Office file or archive") from None


def _check_size(package: zipfile.ZipFile) -> None:
    members = package.infolist()
    if len(members) > MAX_ARCHIVE_MEMBERS:
        raise too_large("parts", MAX_ARCHIVE_MEMBERS)
    if any(member.flag_bits & 1 for member in members):
        raise encrypted()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise too_large("bytes when unpacked", MAX_UNPACKED_BYTES)
    for member in members:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise broken("Office file")
        # A part that is longer than it declares fails its checksum here, before another library unpacks it.
        with package.open(member) as part:
            while part.read(MEGABYTE):
                pass


def _read_compound(content: bytes) -> Extracted:
    def has_stream(name: str) -> bool:
        return (name + "\0").encode("utf-16-le") in content

    if has_stream("EncryptedPackage"):
        raise encrypted()
    if has_stream("PowerPoint Document"):
        raise Refusal("is in PowerPoint's old .ppt format. Save it as PPTX or PDF.")
    if has_stream("WordDocument"):
        raise Refusal("is in Word's old .doc format. Save it as DOCX or PDF.")
    if has_stream("Workbook") or has_stream("Book"):
        return sheets.read(content, "xls")
    raise Refusal("is damaged, or an Office file of no known kind. Save it as PDF, DOCX or XLSX.")
