"""Small files that would fill the memory of whatever reads them."""

import zlib

import openpyxl

from formats_support import saved, with_part


def pdf_bomb():
    """One page, whose content is 3 GB of spaces compressed twice."""
    packer = zlib.compressobj(9)
    first, again = (packer.compress(b" " * 10**7) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    stream = zlib.compress(first + again * 300)
    return (
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents[4 0 R 4 0 R]>>endobj\n"
        b"4 0 obj<</Filter[/FlateDecode/FlateDecode]/Length %d>>stream\n%s\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>\n%%%%EOF"
    ).replace(b"%PDF", b"%%PDF") % (len(stream), stream)


def workbook_bomb():
    """150,000 cells that share one string of 32,000 characters."""
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "x" * 32_000
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(2, 150_000))
    content = with_part(
        saved(workbook),
        "xl/worksheets/sheet1.xml",
        lambda xml: xml.replace("</sheetData>", f"{rows}</sheetData>"),
    )
    return with_part(content, "xl/sharedStrings.xml", lambda _: f"<sst><si><t>{'x' * 32_000}</t></si></sst>")
