"""Writes small files of each format, and reads them back through the public API."""

import io
import struct
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import docx
import openpyxl
import pytest

import factstore_documents


def read_all(content, name="file.txt", **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(factstore_documents.read(path, **options))


def read_one(content, name="file.txt", **options):
    [document] = read_all(content, name, **options)
    return document


def refusal(content, name="file.txt", **options):
    """The reason why the file is refused, which must name it."""
    with pytest.raises(factstore_documents.UnreadableDocument) as caught:
        read_all(content, name, **options)
    assert name in str(caught.value)
    return str(caught.value)


def times(documents):
    """Issue times in UTC, to the second."""
    return [document.issued_at and f"{document.issued_at:%Y-%m-%d %H:%M:%S}" for document in documents]


def bodies(messages):
    return [message.text.partition("\n")[2] for message in messages]


def hashes(documents):
    return [document.hash for document in documents]


def saved(thing, *arguments, **options):
    """The bytes of a workbook, Word document or picture."""
    stream = io.BytesIO()
    thing.save(stream, *arguments, **options)
    return stream.getvalue()


def with_part(package, name, change):
    """An Office file with one part passed through `change`, as text."""
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(package)) as old,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        parts = {part: old.read(part) for part in old.namelist()}
        parts[name] = change(parts.get(name, b"").decode())
        for part, content in parts.items():
            new.writestr(part, content)
    return stream.getvalue()


@cache
def _empty_word():
    return saved(docx.Document())


def word_with(xml):
    """A Word file whose body is this XML."""
    return with_part(
        _empty_word(), "word/document.xml", lambda old: old.replace("<w:body>", "<w:body>" + xml)
    )


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def workbook_of(*rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def raw_pdf(drawing, *, font="", page="", catalog="", objects=()):
    """One page, for what fpdf2 doesn't write. `objects` are numbered from 6."""
    bodies = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>{page}>>",
        stream(drawing),
        f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica{font}>>",
        *objects,
    ]
    numbered = "".join(f"{number} 0 obj\n{body}\nendobj\n" for number, body in enumerate(bodies, 1))
    return f"%PDF-1.7\n{numbered}trailer<</Root 1 0 R>>\n%%EOF".encode()


def stream(content):
    return f"<</Length {len(content)}>>stream\n{content}\nendstream"


def at(x, text, y=800):
    return f"BT/F 10 Tf {x} {y} Td({text})Tj ET "


def compound_file(stream_name, content=b""):
    """The container of old Office files, with one stream: a header, allocation table, directory and data."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, child, start, size):
        name = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, free, free, child, start, size)

    header = bytes.fromhex("d0cf11e0a1b11ae1")
    header += struct.pack("<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0)
    table = struct.pack("<10I", 0xFFFFFFFD, end, *range(3, 10), end)
    directory = entry("Root Entry", 5, 1, end, 0) + entry(stream_name, 2, free, 2, 4096)
    sectors = header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory.ljust(512, b"\0")
    return sectors + content.ljust(4096, b"\0")


def ubl(root="Invoice", issued="2026-03-15"):
    return (
        f'<{root} xmlns="urn:oasis:names:specification:ubl:schema:xsd:{root}-2">'
        "<OrderReference><ID>PO-7</ID><IssueDate>2026-01-02</IssueDate></OrderReference>"
        f'<IssueDate>{issued}</IssueDate><PayableAmount currencyID="EUR">41.50</PayableAmount></{root}>'
    )


def factur_x(type_code=380):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        '<r:CrossIndustryInvoice xmlns:r="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100">'
        f"<r:ExchangedDocument><r:TypeCode>{type_code}</r:TypeCode><r:IssueDateTime>"
        '<r:DateTimeString format="102">20260315</r:DateTimeString></r:IssueDateTime></r:ExchangedDocument>'
        "<r:GrandTotalAmount>41.50</r:GrandTotalAmount></r:CrossIndustryInvoice>"
    )
