"""From a path to its tables."""

import re
from pathlib import Path

from factstore_formats import detect_charset, parse_charset

from .delimited import open_delimited
from .errors import TableError
from .header import IsHeader
from .options import ReadOptions, codec_named
from .records import open_json
from .splitting import open_text
from .table import Table

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = frozenset({".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", *_JSON_SUFFIXES})

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_REFUSED = {
    b"%PDF-": "This is a PDF, not a table. Export the report as CSV or XLSX.",
    b"\x1f\x8b": "The file is compressed with gzip. Unpack it first.",
}
_IS_JSON = re.compile(r'\s*(?:\[\s*[{\]]|\{\s*["}])').match
_IS_MARKUP = re.compile(
    r"\s*<(?:\?xml|!doctype|html|head|meta|table|style|body|div|!--)", re.IGNORECASE
).match
_PAGES_CHARSET = re.compile(rb"""(?s)\s*<.*?<meta[^>]+charset=["']?([\w-]+)""", re.IGNORECASE).match


def open_tables(
    path: Path, options: ReadOptions | None = None, *, is_header: IsHeader | None = None
) -> list[Table]:
    """The tables in a file, at least one. The format is told from the content. Raises TableError.

    `is_header` is given the `header_key` of each cell of the first rows, and the first row that it accepts is
    the header. If it accepts none, the likeliest row is taken, so that an unknown layout can be named.
    """
    try:
        return _open(path, options or ReadOptions(), is_header)
    except OSError as error:
        raise TableError(f"The file can't be read: {(error.strerror or str(error)).lower()}.") from None


def _open(path: Path, options: ReadOptions, is_header: IsHeader | None) -> list[Table]:
    if path.exists() and not path.is_file():
        raise TableError(
            "This is a folder. Name a file in it."
            if path.is_dir()
            else "This is a pipe or a device. Save the export as a file first."
        )
    with path.open("rb") as file:
        start = file.read(4_096)
    if start.startswith((_ZIP, _OLE)):
        from .workbooks import open_workbook

        return open_workbook(path, options, is_header)
    for signature, reason in _REFUSED.items():
        if start.startswith(signature):
            raise TableError(reason)
    label = _PAGES_CHARSET(start)
    declared = codec_named(options.charset) if options.charset else label and parse_charset(label[1].decode())
    with path.open("rb") as file:  # one --charset covers a whole folder, so it leaves Unicode files alone
        charset = detect_charset(file, declared)
    try:
        with open_text(path, charset) as text_file:
            text = text_file.read(4_096)
    except UnicodeError:  # UTF-16 and UTF-32 insist on a byte-order mark
        raise TableError(f"The text is not {charset}. Leave --charset out, or give the right one.") from None
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", text)) > len(text) / 50:
        raise TableError("This is not a table. Export it as CSV, TSV, XLSX, XLS, JSON or JSON Lines.")
    if not text.strip():
        raise TableError("The file is empty. Export it again.")
    if _IS_MARKUP(text):
        from .workbooks import open_page

        return [open_page(path, charset, options, is_header)]
    if _IS_JSON(text) or path.suffix.lower() in _JSON_SUFFIXES:
        return open_json(path, charset, options)
    return [open_delimited(path, charset, options, is_header)]
